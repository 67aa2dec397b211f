//! A real window, on a display of its own. What that display cannot be made to do is handed to the swapchain as if it had.

use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use wgpu::CurrentSurfaceTexture::{Lost, Occluded, Outdated, Timeout, Validation};
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::EventLoop;
use winit::platform::x11::EventLoopBuilderExtX11;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, ImageFormat, PropMode};
use x11rb::wrapper::ConnectionExt as _;

use crate::glam::{Affine3A, Vec2, Vec3};
use crate::window::{Window, WindowError};
use crate::*;

type Outcome<T = ()> = Result<T, Failure>;

/// Runs the calling test again under Xvfb, and passes `test` a window there. A process can open only one.
fn with_window(test: impl FnOnce(Window) -> Outcome) -> Outcome {
    const MARK: &str = "RENDERQ_HAS_OWN_DISPLAY";
    if std::env::var_os(MARK).is_some() {
        return test(Window::open_in(EventLoop::builder().with_any_thread(true).build()?, "test", 64, 48)?);
    }
    // Two of these could choose the same display.
    static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let (_turn, mut again) = (TURN.lock(), Command::new("xvfb-run"));
    again.arg("-a").arg(std::env::current_exe()?).args(["--exact", std::thread::current().name().unwrap()]);
    let output = again.env(MARK, "").env_remove("WAYLAND_DISPLAY").output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(" 1 passed"), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Draws frames until the display shows `color` at a pixel.
fn draw_until([x, y]: [i16; 2], color: Vec3, mut draw: impl FnMut() -> Outcome) -> Outcome {
    let ((display, screen), began) = (x11rb::connect(None)?, Instant::now());
    loop {
        draw()?;
        let image =
            display.get_image(ImageFormat::Z_PIXMAP, display.setup().roots[screen].root, x, y, 1, 1, !0)?.reply()?;
        let shown = Vec3::from([2, 1, 0].map(|channel| f32::from(image.data[channel]) / 255.0));
        if shown.abs_diff_eq(color, 0.2) {
            return Ok(());
        }
        assert!(began.elapsed() < Duration::from_secs(30), "({x}, {y}) is {shown}, not {color}");
    }
}

/// An unlit white wall that fills the picture of a default camera.
fn add_wall(scene: &mut Scene) -> Outcome<ObjectHandle> {
    let mesh = scene.add_mesh(&MeshData::rectangle(Vec2::splat(100.0)))?;
    let white = scene.add_material(StandardMaterial { shading: Shading::Unlit, ..Default::default() })?;
    Ok(scene.insert(Object::new(mesh, white, Affine3A::from_translation(Vec3::NEG_Z)))?)
}

struct Game {
    window: Window,
    scene: Scene,
    process: RenderingProcess,
    wall: ObjectHandle,
    turns: usize,
    scale: f64,
}

impl Game {
    /// Checks that a colour other than the last one arrives at a pixel.
    fn show_next_color(&mut self, pixel: [i16; 2]) -> Outcome {
        self.turns += 1;
        let color = Vec3::AXES[self.turns % 3];
        self.scene.set_tint(self.wall, color.extend(1.0))?;
        draw_until(pixel, color, || {
            let frame = self.window.next_frame()?.ok_or_else(|| Failure::msg("the window has closed"))?;
            for event in frame.events() {
                if let WindowEvent::ScaleFactorChanged { scale_factor, .. } = event {
                    self.scale = *scale_factor;
                }
            }
            self.process.render(&mut self.scene, &[View::new(Camera::default(), frame.target())])?;
            frame.present();
            Ok(())
        })
    }
}

#[test]
fn a_games_own_loop_outlasts_each_fault_of_the_surface_and_of_the_device() -> Outcome {
    with_window(|window| {
        let Gpu { device, queue, .. } = window.gpu().clone();
        let (mut scene, process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
        let mut game = Game { wall: add_wall(&mut scene)?, window, scene, process, turns: 0, scale: 1.0 };
        game.show_next_color([60, 40])?;

        for fault in [Lost, Outdated, Occluded, Timeout, Validation] {
            assert!(game.window.swapchain.react(fault, None)?.is_none());
            game.show_next_color([60, 40])?;
        }
        let mut refusals = std::iter::repeat_with(|| game.window.swapchain.react(Validation, None)).take(100);
        assert!(refusals.any(|outcome| matches!(outcome, Err(WindowError::CannotPresent(_)))));

        for is_visible in [false, true] {
            game.window.winit().set_visible(is_visible);
            game.window.next_frame()?.ok_or_else(|| Failure::msg("the window has closed"))?.present();
        }
        game.show_next_color([60, 40])?;
        _ = game.window.winit().request_inner_size(PhysicalSize::new(100, 80));
        game.show_next_color([95, 75])?;

        let (display, screen) = x11rb::connect(None)?;
        let (root, property) = (display.setup().roots[screen].root, AtomEnum::RESOURCE_MANAGER);
        let doubled = format!("Xft.dpi:\t{}\n", 192.0 * game.window.winit().scale_factor());
        // winit reads it from the root, but hears of changes only on its own window.
        for window in [root, u64::from(game.window.winit().id()) as u32] {
            display
                .change_property8(PropMode::REPLACE, window, property, AtomEnum::STRING, doubled.as_bytes())?
                .check()?;
        }
        game.show_next_color([190, 150])?;
        assert!(game.scale > 1.9, "the scale is {}", game.scale);

        device.destroy();
        assert!(matches!(game.window.next_frame(), Err(WindowError::DeviceLost)));
        let gpu = game.window.gpu().reopen()?;
        game.process.recover(&game.scene.recover(&gpu.device, &gpu.queue)?);
        game.window.set_gpu(gpu)?;
        game.show_next_color([190, 150])
    })
}

#[test]
fn an_apps_window_comes_back_after_a_loss_between_frames_or_during_one() -> Outcome {
    with_window(|window| {
        let mut app = App::standard(Recipe::forward()).plugin(window).build()?;
        let (wall, (doom, is_doomed)) = (add_wall(&mut app.world.scene)?, mpsc::channel());
        app.each_frame(move |app| {
            is_doomed.try_iter().for_each(|()| app.gpu.device.destroy());
            Ok(())
        });
        for (turn, color) in Vec3::AXES.into_iter().enumerate() {
            // The first is before the surface has ever been configured.
            let before = app.gpu.device.clone();
            if turn == 2 {
                doom.send(())?
            } else {
                before.destroy()
            }
            app.world.scene.set_tint(wall, color.extend(1.0))?;
            draw_until([60, 40], color, || Ok(app.step().map(drop)?))?;
            assert_ne!(app.gpu.device, before);
        }
        Ok(())
    })
}
