//! Scenes far from the origin, and shifting that.

use std::f32::consts::FRAC_PI_2;

use renderq::glam::DVec3;

use crate::shadows::sunlit_wall;
use crate::stage::*;

const FAR: Vec3 = Vec3::new(100_000.0, 0.0, -30_000.0);

fn shift(stage: &mut Stage, offset: Vec3) {
    stage.scene.shift_origin(offset).unwrap();
    stage.view.camera.transform.translation -= glam::Vec3A::from(offset);
}

#[test]
fn far_away_objects_and_shadows_stay_while_the_camera_turns() {
    let pictures = |home: Vec3, offset: Vec3| {
        let mut stage = Stage::new();
        stage
            .scene
            .set_lighting(Lighting {
                sun_direction: Vec3::new(1.0, -1.0, 0.0),
                sun: Vec3::splat(3.0),
                sun_shadows: true,
                ..DARK
            })
            .unwrap();
        let (there, red, blue) =
            (Affine3A::from_translation(home), stage.material(unlit(RED)), stage.material(unlit(BLUE)));
        stage.pane(matt(), there * Affine3A::from_rotation_x(-FRAC_PI_2) * scaled(400.0, 400.0, 1.0));
        stage.place(stage.cube, red, there * at(-4.0, 6.0, -40.0) * scaled(4.0, 4.0, 4.0));
        stage.place(stage.cube, blue, there * at(0.0, 8e4, -9e5) * scaled(9e4, 9e4, 9e4));
        stage.scene.shift_origin(offset).unwrap();
        [-0.2, -0.07, 0.0, 0.13, 0.2].map(|yaw| {
            let transform = Affine3A::from_translation(home - offset)
                * at(0.0, 12.0, 0.0)
                * Affine3A::from_rotation_y(yaw)
                * Affine3A::from_rotation_x(-0.1);
            stage.view.camera =
                Camera { transform, projection: Projection::Perspective { vertical_fov: 0.9, near: 10.0, far: 1e6 } };
            let picture = stage.picture();
            let seen = |x, y, z| seen_at(&picture, &stage.view, home - offset + Vec3::new(x, y, z));
            assert_eq!(
                [seen(-4.0, 6.0, -38.0), seen(0.0, 8e4, -9e5), seen(2.0, 0.0, -40.0)],
                [Vec3::X, Vec3::Z, Vec3::ZERO]
            );
            assert!(seen(9.0, 0.0, -40.0).x > 0.3 && seen(2.0, 0.0, -30.0).x > 0.3);
            picture
        })
    };
    let [here, far, shifted] =
        [(Vec3::ZERO, Vec3::ZERO), (FAR, Vec3::ZERO), (FAR, FAR)].map(|(home, by)| pictures(home, by));
    for ((here, far), shifted) in here.iter().zip(&far).zip(&shifted) {
        assert!(here.differences(far) < 100 && far.differences(shifted) < 10);
    }
}

#[test]
fn a_shift_changes_no_pixel_and_redraws_no_map_or_probe() {
    for mut stage in both_recipes() {
        ["motion blur", "fog"].into_iter().for_each(|effect| stage.switch(effect, true));
        stage.view.camera = Camera::looking_at(Vec3::new(1.0, 2.0, 10.0), Vec3::ZERO);
        stage.scene.set_time(1.0).unwrap();
        sunlit_wall(&mut stage);
        stage.pane(unlit(RED), at(-2.0, 0.0, 2.0));
        stage.scene.add_light(Light::point(Vec3::new(-2.1, 1.3, 4.0), 20.0, 9.0).with_shadow()).unwrap();
        let probe =
            Probe::new(&mut stage.scene, &ProbeDescriptor { position: Vec3::Z * 2.0, size: 16, ..Default::default() })
                .unwrap();
        let chrome = stage.material(probe.on(StandardMaterial { metallic: 1.0, roughness: 0.1, ..matt() }).unwrap());
        let ball = stage.mesh(MeshData::sphere(1.0, 16));
        stage.place(ball, chrome, at(0.0, 0.0, 2.0));
        let skin = vec![Influence { joints: [0; 4], weights: [1.0, 0.0, 0.0, 0.0] }; 4];
        let (skinned, pose) =
            (stage.mesh(MeshData { skin, ..MeshData::rectangle(Vec2::ONE) }), stage.scene.add_pose(1, 0).ok());
        let green = stage.material(unlit(GREEN));
        stage.scene.insert(Object { pose, ..Object::new(skinned, green, at(2.0, 2.0, 1.0)) }).unwrap();
        let particles = Particles::new(&mut stage.scene).unwrap();
        particles
            .add(
                &mut stage.scene,
                Emitter { position: Vec3::new(2.0, -3.0, 1.0), sizes: [0.4; 4], ..Default::default() },
            )
            .unwrap();
        particles.advance(&mut stage.scene, 0.5).unwrap();
        let (set, mut lines) = (LineSet::new(&mut stage.scene).unwrap(), Lines::default());
        lines.sphere(Vec3::new(-2.0, -2.0, 1.0), 1.0, Pen::new(Vec3::Z));
        set.keep(&mut stage.scene, &lines).unwrap();
        (0..2).for_each(|_| _ = stage.render());
        let before = stage.picture();

        for offset in [Vec3::new(37.3, -20.1, 500.7), Vec3::new(-900.0, 4.0, 0.25)] {
            shift(&mut stage, offset);
            for _ in 0..2 {
                assert!(stage.picture().differences(&before) < 10);
                assert_eq!(stage.process.stats().views, 1);
            }
            lines.translate(-offset);
        }
        // What is drawn afresh is in the right place too.
        probe.invalidate();
        set.keep(&mut stage.scene, &lines).and(particles.advance(&mut stage.scene, 0.0)).unwrap();
        stage.process = RenderingProcess::new(&GPU.device, std::mem::take(stage.recipe()));
        assert!(stage.picture().differences(&before) < 30);
        assert_eq!(stage.scene.graph().shape().moving_items, 2, "only the particles and the lines have moved");
    }
}

#[test]
fn motion_in_the_frame_of_a_shift_blurs_as_it_would_have() {
    let [plain, shifted] = [Vec3::ZERO, Vec3::new(64.0, 8.0, -16.0)].map(|offset| {
        let mut stage = Stage::new();
        stage.switch("motion blur", true);
        let [early, late, gone, _] = [-2.0, 0.0, 1.0, 2.0].map(|x| stage.pane(unlit(WHITE), at(x, 1.0, 0.0)));
        stage.render();
        stage.scene.remove(gone).unwrap();
        stage.scene.set_transform(early, at(-2.0, -1.0, 0.0)).unwrap();
        (0..2).filter(|_| offset != Vec3::ZERO).for_each(|_| shift(&mut stage, offset / 2.0));
        stage.scene.set_transform(late, Affine3A::from_translation(-offset)).unwrap();
        stage.pane(unlit(RED), Affine3A::from_translation(Vec3::Y * 3.0 - offset));
        stage.view.camera.transform.translation.x += 0.25;
        stage.picture()
    });
    assert!(plain.coverage() > 4 * 256 + 400 && plain.differences(&shifted) == 0);
}

#[test]
fn dropping_the_frame_of_a_shift_leaves_no_lasting_blur() {
    let mut stage = Stage::new();
    stage.switch("motion blur", true);
    stage.pane(unlit(WHITE), Affine3A::IDENTITY);
    let sharp = stage.picture();
    shift(&mut stage, Vec3::X * 2.0);
    let lost: Vec<_> = stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap().collect();
    stage.render();
    drop(lost);
    assert!(stage.picture() == sharp && stage.picture() == sharp);
}

#[test]
fn queued_and_anchored_edits_land_where_they_were_meant() {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let (editor, white) = (stage.scene.editor(), stage.material(matt()));
    let (anchored, object) =
        (editor.anchored_at(DVec3::X * 1000.0), |x| Object::new(stage.cube, white, at(x, 0.0, 0.0)));
    let queued = editor.insert(object(1001.0)).unwrap();
    editor.remove_material(white).unwrap();
    stage.scene.shift_origin(Vec3::X * 600.0).unwrap();
    editor.queue(|scene| scene.shift_origin(Vec3::X * 400.0)).unwrap();
    let objects = [queued, editor.insert(object(2.0)).unwrap(), anchored.insert(object(3.0)).unwrap()];
    let light = anchored.add_light(Light::point(Vec3::X * 4.0, 1.0, 1.0)).unwrap();
    assert_eq!(stage.render().commit.refused.len(), 1, "the shift has swallowed no refusal");
    assert_eq!(objects.map(|it| stage.scene.object(it).unwrap().transform.translation.x), [1.0, 2.0, 3.0]);
    assert_eq!((stage.scene.light(light).unwrap().position.x, stage.scene.origin().x), (4.0, 1000.0));
}

#[test]
fn what_is_left_far_behind_comes_back_exactly() {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let place = Vec3::new(1.234_567, -0.001, 7.654_321);
    let object = stage.pane(matt(), Affine3A::from_translation(place));
    let light = stage.scene.add_light(Light::point(place, 1.0, 1.0)).unwrap();
    [FAR, FAR * 9.0, FAR * -10.0].into_iter().for_each(|offset| shift(&mut stage, offset));
    assert_eq!(stage.scene.object(object).unwrap().transform.translation, place.into());
    assert_eq!(stage.scene.light(light).unwrap().position, place);
    assert_eq!(stage.scene.shift_origin(Vec3::NAN), Err(SceneError::OutOfRange("origin")));
}

#[test]
fn an_app_shifts_its_hierarchy_and_its_camera() {
    let mut app = staged_app();
    app.add(renderq::window::OrbitCamera::default()).unwrap();
    let World { scene, hierarchy, .. } = &mut app.world;
    let (square, red) =
        (scene.add_mesh(&MeshData::rectangle(Vec2::ONE)).unwrap(), scene.add_material(unlit(RED)).unwrap());
    let root = hierarchy.add(None, at(1.0, 0.0, 0.0)).unwrap();
    let child = hierarchy.add(Some(root), at(0.0, 1.0, 0.0)).unwrap();
    hierarchy.attach(child, scene.insert(Object::new(square, red, Affine3A::IDENTITY)).unwrap()).unwrap();
    let before = app_picture(&mut app);
    app.shift_origin(FAR).unwrap();
    assert!(app_picture(&mut app) == before);
    assert_eq!(app.plugin::<renderq::window::OrbitCamera>().unwrap().focus, -FAR);
    app.world.hierarchy.set_transform(child, at(0.0, -2.0, 0.0)).unwrap();
    app_picture(&mut app).assert_shows(1.0, -2.0, RED);

    let root = app.world.hierarchy.add(None, at(0.3, 0.0, 0.0)).unwrap();
    [1e7, -1e7].into_iter().try_for_each(|x| app.shift_origin(Vec3::X * x)).unwrap();
    assert_eq!(app.world.hierarchy.transform(root), Ok(at(0.3, 0.0, 0.0)));
}

#[test]
fn an_object_that_begins_to_mirror_just_before_a_shift_shows_its_outside() {
    let mut stage = Stage::new();
    let [kept, removed] = [RED, GREEN].map(|color| stage.pane(unlit(color), Affine3A::IDENTITY));
    stage.render();
    stage.scene.set_transforms(&[kept, removed], |_| scaled(-1.0, 1.0, 1.0)).unwrap();
    stage.scene.shift_origin(Vec3::X).unwrap();
    let material = stage.scene.object(removed).unwrap().material;
    stage.scene.remove(removed).and(stage.scene.remove_material(material)).unwrap();
    stage.picture().assert_shows(-1.0, 0.0, RED);
}
