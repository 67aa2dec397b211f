//! Plugins, and the loop around them.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use renderq::window::winit::dpi::PhysicalPosition;
use renderq::window::winit::event::{DeviceId, ElementState, MouseButton, MouseScrollDelta, TouchPhase, WindowEvent};
use renderq::window::{FlyCamera, OrbitCamera};

use crate::stage::*;

type Diary = Rc<RefCell<Vec<String>>>;

/// Notes its hooks, and sends its number in its update.
struct Noting<const N: u8>(Diary, &'static [Phase]);

impl<const N: u8> Plugin for Noting<N> {
    fn phases(&self) -> &'static [Phase] {
        self.1
    }

    fn set_up(&mut self, app: &mut App) -> Result<(), Failure> {
        self.0.borrow_mut().push(format!("{N} is set up, and finds 2: {}", app.plugin::<Noting<2>>().is_ok()));
        Ok(())
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        self.0.borrow_mut().push(format!("{N} in {:?}", app.phase()));
        app.send(N);
        Ok(())
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        self.0.borrow_mut().extend(event.downcast_ref().map(|sender: &u8| format!("{N} hears {sender}")));
        Ok(())
    }
}

fn bare() -> AppBuilder {
    App::builder().gpu(GPU.clone()).size(8, 8)
}

#[test]
fn hooks_run_by_phase_and_then_in_the_order_added() {
    let diary = Diary::default();
    let mut app = bare()
        .plugin(Noting::<1>(diary.clone(), &[Phase::Late]))
        .plugin(Noting::<2>(diary.clone(), &[Phase::Game]))
        .build()
        .unwrap();
    app.each_frame(|app| {
        app.exit();
        Ok(())
    });
    app.run().unwrap();
    let expected = "1 is set up, and finds 2: true|2 is set up, and finds 2: false|2 in Game|1 hears 2|2 hears 2|1 in Late|1 hears 1|2 hears 1";
    assert_eq!(diary.borrow().join("|"), expected);
}

#[test]
fn a_missing_doubled_or_failing_plugin_is_named() {
    let message = |builder: AppBuilder| builder.build().and_then(|mut app| app.step()).unwrap_err().to_string();
    let (missing, doubled) = (
        message(bare().plugin(FlyCamera::default())),
        message(bare().plugin(FlyCamera::default()).plugin(FlyCamera::default())),
    );
    assert!(missing.contains("FlyCamera failed in its update") && missing.contains("Input is needed"), "{missing}");
    assert!(doubled.ends_with("FlyCamera has been added twice"), "{doubled}");
    assert!(message(bare().plugin(Inspector::default())).contains("Renderer is needed"));
    assert_eq!(message(bare().set_up(|_| Err(Failure::msg("no map")))), "the game failed in its set-up: no map");
}

#[test]
fn a_headless_app_keeps_time_calls_hooks_and_survives_a_failed_frame() {
    let mut app = staged_app();
    let scene = &mut app.world.scene;
    let (mesh, material) =
        (scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap(), scene.add_material(unlit(WHITE)).unwrap());
    let object = scene.insert(Object::new(mesh, material, Affine3A::IDENTITY)).unwrap();
    app.world
        .set_hook(object, |looks, seconds| {
            (looks.tint, looks.parameters) = (RED * seconds * 10.0, Vec4::splat(seconds))
        })
        .unwrap();
    (0..2).for_each(|_| assert!(app.step().unwrap()));
    app.view.exposure = f32::NAN;
    assert!(app.step().unwrap_err().to_string().contains("exposure"));
    app.view.exposure = 1.0;
    app_picture(&mut app).assert_shows(0.0, 0.0, RED / 2.0);
    assert!((app.world.scene.object(object).unwrap().parameters.x - 0.05).abs() < 1e-6);
    app.world.scene.remove(object).unwrap();
    assert_eq!(app_picture(&mut app).coverage(), 0);
}

#[test]
fn a_failed_frame_leaves_no_input_or_lines_behind_and_the_world_can_be_replaced() {
    let mut app = staged_app();
    app.each_frame(|app| {
        app.lines.line(Vec3::X * -9.0, Vec3::X * 9.0, Pen { color: RED.with_w(0.5), width: 4.0, tests_depth: true });
        let input = app.plugin::<renderq::window::Input>()?;
        if input.motion() == Vec2::ZERO { Ok(()) } else { Err(anyhow::anyhow!("moved {}", input.motion())) }
    });
    app.send(renderq::window::winit::event::DeviceEvent::MouseMotion { delta: (3.0, 4.0) });
    assert!(app.step().unwrap_err().to_string().ends_with("moved [3, 4]"));
    for _ in 0..2 {
        app_picture(&mut app).assert_shows(0.0, 0.0, RED / 2.0);
        app.world = World::new(Scene::new(&GPU.device, &GPU.queue)).unwrap();
    }
}

#[test]
fn switches_are_undone_only_if_that_mends_the_frame() {
    let mut app = staged_app();
    let renderer = app.plugin_mut::<Renderer>().unwrap();
    renderer.try_switching(|recipe| recipe.set_enabled("bloom", false)).unwrap();
    renderer.try_switching(|recipe| recipe.show(Some("behind")));
    app.step().unwrap();
    assert!(app.plugin::<Renderer>().unwrap().refusal().is_some());
    assert_eq!(process_of(&mut app).recipe.shown(), None);

    let renderer = app.plugin_mut::<Renderer>().unwrap();
    renderer.try_switching(|recipe| recipe.set_enabled("bloom", true)).unwrap();
    app.view.exposure = f32::NAN;
    assert!(app.step().is_err());
    assert_eq!(process_of(&mut app).recipe.is_enabled("bloom"), Ok(true));
}

#[test]
fn the_orbit_camera_circles_zooms_and_pans() {
    let (mut app, device_id) = (staged_app(), DeviceId::dummy());
    app.add(OrbitCamera::default()).unwrap();
    app.view.camera = Camera::looking_at(Vec3::Z * 6.0, Vec3::ZERO);
    let drag = |app: &mut App, button, x: f64| {
        app.send(WindowEvent::CursorMoved { device_id, position: PhysicalPosition::new(0.0, 0.0) });
        app.send(WindowEvent::MouseInput { device_id, state: ElementState::Pressed, button });
        app.send(WindowEvent::CursorMoved { device_id, position: PhysicalPosition::new(x, 0.0) });
        app.send(WindowEvent::MouseInput { device_id, state: ElementState::Released, button });
        app.step().and(app.step()).unwrap();
        app.view.camera.transform
    };
    let quarter_turn = std::f64::consts::FRAC_PI_2 / 0.006;
    assert!(
        drag(&mut app, MouseButton::Left, quarter_turn)
            .abs_diff_eq(Camera::looking_at(Vec3::X * -6.0, Vec3::ZERO).transform, 1e-4)
    );
    app.send(WindowEvent::MouseWheel {
        device_id,
        delta: MouseScrollDelta::LineDelta(0.0, 1.0),
        phase: TouchPhase::Moved,
    });
    assert!(drag(&mut app, MouseButton::Left, 0.0).translation.abs_diff_eq(glam::Vec3A::X * -5.0, 1e-4));
    assert!(drag(&mut app, MouseButton::Right, 100.0).translation.abs_diff_eq([-5.0, 0.0, -0.6].into(), 1e-4));
    assert!(app.plugin::<OrbitCamera>().unwrap().focus.abs_diff_eq(Vec3::Z * -0.6, 1e-4));
}
