//! Mirrors and probes.

use std::f32::consts::{FRAC_PI_2, PI};

use crate::stage::*;

fn silver() -> StandardMaterial {
    StandardMaterial { metallic: 1.0, roughness: 0.0, ..Default::default() }
}

fn mirror(stage: &mut Stage, transform: Affine3A) -> ObjectHandle {
    let mirror = stage.pane(Mirror::default().on(silver()), transform);
    stage.scene.set_casting(mirror, Casting::NoShadow).unwrap();
    mirror
}

#[test]
fn a_mirrors_image_equals_a_direct_render_from_the_mirrored_camera() {
    for mut stage in both_recipes() {
        // Both lights are behind the mirror, so that it has no highlight of its own.
        let sun = Lighting { sun_direction: Vec3::new(0.4, -1.0, 0.3), sun_shadows: true, ..Default::default() };
        stage.scene.set_lighting(sun).unwrap();
        stage.scene.add_light(Light::point(Vec3::new(-1.0, 2.0, -0.1), 20.0, 9.0).with_shadow()).unwrap();
        stage.scene.set_sky(Some(crate::sky::six_colors(&GPU))).unwrap();
        let (white, ball) = (stage.material(matt()), stage.mesh(MeshData::sphere(0.7, 16)));
        stage.place(stage.cube, white, at(0.0, -1.5, 8.0) * scaled(30.0, 1.0, 15.8));
        stage.place(ball, white, at(-1.0, -0.3, 2.0));
        let tinted =
            stage.material(StandardMaterial { base_color: GREEN.with_w(0.5), alpha: AlphaMode::Blend, ..matt() });
        stage.place(stage.cube, tinted, at(0.0, -0.4, 1.2) * scaled(-1.0, 1.0, 1.0));
        let glass = stage.material(StandardMaterial { refraction: Some(Refraction::default()), ..Default::default() });
        stage.place(ball, glass, at(1.2, 0.2, 3.0));

        let camera = Camera::looking_at(Vec3::new(-5.0, 1.5, 2.0), Vec3::new(-2.0, 0.3, 0.0));
        stage.view.camera = Camera { transform: Mirror::default().plane.reflection() * camera.transform, ..camera };
        stage.view.exposure = 0.4;
        let direct = stage.picture();

        let hidden = stage.place(stage.cube, white, at(-4.0, 1.0, -1.3));
        stage.scene.set_casting(hidden, Casting::NoShadow).unwrap();
        let pane = mirror(&mut stage, scaled(200.0, 200.0, 1.0));
        // The camera sees only the mirror, and the mirror everything.
        let material = stage.material(Mirror { layers: Some(Layers::ALL), ..Default::default() }.on(silver()));
        stage.scene.set_material(pane, material).unwrap();
        stage.scene.set_layers(pane, Layers(2)).unwrap();
        (stage.view.camera, stage.view.layers) = (camera, Layers(2));
        let differences = stage.picture().differences(&direct);
        assert!(differences <= 8, "{differences} pixels differ");
    }
}

/// The case "mirrored view".
#[test]
fn a_mirrored_camera_and_a_mirror_show_the_outsides_of_plain_and_mirrored_cubes() {
    for (mut stage, flip) in
        both_recipes().into_iter().zip([1.0, -1.0]).chain(both_recipes().into_iter().zip([-1.0, 1.0]))
    {
        stage.view.camera.transform = at(0.0, 0.0, 10.0) * scaled(flip, 1.0, 1.0);
        let [outside, core] = [GREEN, RED].map(|color| stage.material(unlit(color)));
        // One pair is seen directly, and one, far to the side, in a mirror at 45°. A red core shows if the near faces don't.
        for (place, sign) in [
            (at(2.0, 2.0, 0.0), 1.0),
            (at(2.0, -2.0, 0.0), -1.0),
            (at(20.0, 2.0, 0.0), 1.0),
            (at(20.0, -2.0, 0.0), -1.0),
        ] {
            stage.place(stage.cube, outside, place * scaled(sign * 2.0, 2.0, 2.0));
            stage.place(stage.cube, core, place);
        }
        mirror(&mut stage, at(-2.0, 0.0, 0.0) * Affine3A::from_rotation_y(PI / 4.0) * scaled(4.0, 8.0, 1.0));
        let picture = stage.picture();
        [(2.0, 2.0), (2.0, -2.0), (-2.0, 2.0), (-2.0, -2.0)]
            .into_iter()
            .for_each(|(x, y)| picture.assert_shows(x, y, GREEN));
        picture.assert_shows(-2.0 * flip, 0.0, BLACK);
    }
}

#[test]
fn mirrors_cost_a_view_for_each_plane_that_is_seen_from_its_front() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    let tiles = [-3.0, 0.0, 3.0].map(|x| mirror(&mut stage, at(x, 0.0, 0.0) * scaled(2.0, 2.0, 1.0)));
    let behind_camera =
        [-3.0, 30.0].map(|x| stage.pane(unlit(GREEN), at(x, 0.0, 20.0) * Affine3A::from_rotation_y(PI)));
    stage.picture().assert_shows(-3.0, 0.0, GREEN);
    assert_eq!(stage.process.stats().views, 2);
    assert!(!stage.drawn_by("opaque").contains(&behind_camera[1]));

    stage.scene.set_transform(tiles[1], at(0.0, 0.0, 1.0)).unwrap();
    assert_eq!(stage.render().views, 3);
    stage.tune::<Mirrors>("mirrors").most_planes = 1;
    stage.picture().assert_shows(-3.0, 0.0, GREEN);
    assert_eq!((stage.process.stats().views, stage.process.stats().views_over_budget), (2, 1));

    stage.scene.set_transforms(&tiles, |index| [Affine3A::from_rotation_y(PI), at(9.0, 0.0, 0.0)][index % 2]).unwrap();
    assert_eq!(stage.render().views, 1);
}

#[test]
fn a_mirror_in_a_mirror_has_its_own_picture_as_deep_as_is_allowed() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(Lighting { sky: Vec3::Z, ground: Vec3::Z, ..DARK }).unwrap();
    // A periscope: the left mirror looks at the right one, which looks back past the camera.
    mirror(&mut stage, at(-2.0, 0.0, 0.0) * Affine3A::from_rotation_y(PI / 4.0) * scaled(3.0, 3.0, 1.0));
    mirror(&mut stage, at(2.0, 0.0, 0.0) * Affine3A::from_rotation_y(-PI / 4.0) * scaled(3.0, 3.0, 1.0));
    for (x, color) in [(2.0, GREEN), (-2.0, RED)] {
        stage.pane(unlit(color), at(x, 0.0, 20.0) * Affine3A::from_rotation_y(PI));
    }
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, GREEN);
    picture.assert_shows(2.0, 0.0, RED);
    assert_eq!(stage.process.stats().views, 5);

    stage.process.settings.view_depth = 1;
    stage.picture().assert_shows(-2.0, 0.0, BLUE);
    assert_eq!((stage.process.stats().views, stage.process.stats().views_too_deep), (3, 2));
}

#[test]
fn each_half_of_a_split_screen_has_its_own_reflection() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    mirror(&mut stage, scaled(40.0, 40.0, 1.0));
    let half = |(x, left, color): (f32, u32, Vec4)| {
        stage.pane(unlit(color), at(-x, 0.0, 5.0) * Affine3A::from_rotation_y(PI));
        View::new(
            Camera::looking_at(Vec3::new(x, 0.0, 5.0), Vec3::ZERO),
            stage.view.target.viewport(Rect::new(left, 0, 64, 128)),
        )
    };
    let views = [(5.0, 0, RED), (-5.0, 64, GREEN)].map(half);
    stage.process.render(&mut stage.scene, &views).unwrap();
    let picture = stage.read(&stage.view.target.clone());
    picture.assert_shows(-2.0, 0.0, RED);
    picture.assert_shows(2.0, 0.0, GREEN);
}

#[test]
fn fog_in_a_mirror_is_that_of_the_whole_path_once() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    stage.switch("fog", true);
    *stage.tune("fog") = Fog { color: Vec3::ZERO, density: 0.03, height: 0.0, falloff: 0.0 };
    mirror(&mut stage, scaled(8.0, 8.0, 1.0));
    stage.pane(unlit(WHITE), at(0.0, 0.0, 20.0) * Affine3A::from_rotation_y(PI));
    stage.picture().assert_shows(0.0, 0.0, Vec4::splat((-0.03f32 * 30.0).exp()));
}

/// A chrome ball between a red wall on its left and a green one on its right. Returns the red one.
fn probed_ball(stage: &mut Stage, refresh: ProbeRefresh) -> (Probe, ObjectHandle, ObjectHandle) {
    stage.scene.set_lighting(DARK).unwrap();
    let probe = Probe::new(&mut stage.scene, &ProbeDescriptor { size: 32, refresh, ..Default::default() }).unwrap();
    let (chrome, sphere) = (stage.material(probe.on(silver()).unwrap()), stage.mesh(MeshData::sphere(3.0, 48)));
    let ball = stage.place(sphere, chrome, Affine3A::IDENTITY);
    let wall = |x: f32| at(x, 0.0, 0.0) * Affine3A::from_rotation_y(-x.signum() * FRAC_PI_2) * scaled(10.0, 10.0, 1.0);
    stage.pane(unlit(GREEN), wall(10.0));
    stage.pane(unlit(BLUE), at(0.0, 10.0, 0.0) * Affine3A::from_rotation_x(FRAC_PI_2) * scaled(10.0, 10.0, 1.0));
    (probe, ball, stage.pane(unlit(WHITE), wall(-10.0)))
}

#[test]
fn a_probe_shows_each_direction_where_a_ball_mirrors_it() {
    for mut stage in both_recipes() {
        let (_, ball, _) = probed_ball(&mut stage, ProbeRefresh::EveryFrame);
        let picture = stage.picture();
        for (x, y, color) in
            [(-2.1, 0.0, WHITE), (2.1, 0.0, GREEN), (0.0, 2.1, BLUE), (0.0, -2.1, BLACK), (0.0, 0.0, BLACK)]
        {
            picture.assert_shows(x, y, color);
        }
        stage.scene.set_transform(ball, at(50.0, 0.0, 0.0)).unwrap();
        assert_eq!(stage.render().views, 1);
    }
}

#[test]
fn a_probe_is_drawn_once_in_every_frame_or_a_face_at_a_time() {
    for (refresh, faces) in [(ProbeRefresh::Once, 0), (ProbeRefresh::EveryFrame, 6), (ProbeRefresh::FacePerFrame, 1)] {
        let mut stage = Stage::new();
        let (probe, _, wall) = probed_ball(&mut stage, refresh);
        stage.picture().assert_shows(-2.1, 0.0, WHITE);
        let filter_views = stage.process.stats().views - 7;
        stage.scene.set_tint(wall, RED).unwrap();
        for _ in 0..6 {
            assert_eq!(stage.render().views, 1 + faces + faces.min(1) * filter_views);
        }
        stage.picture().assert_shows(-2.1, 0.0, if faces == 0 { WHITE } else { RED });
        probe.move_to(&stage.scene, Vec3::X * 0.1).unwrap();
        stage.picture().assert_shows(-2.1, 0.0, RED);
    }
}

#[test]
fn mirrors_follow_the_camera_while_a_process_alternates_between_scenes() {
    let (mut stage, mut other) = (Stage::new(), Scene::new(&GPU.device, &GPU.queue));
    let pane = mirror(&mut stage, Affine3A::IDENTITY);
    for z in 0..8 {
        stage.scene.set_transform(pane, at(0.0, 0.0, z as f32)).unwrap();
        assert_eq!(stage.render().views, 2);
        stage.process.render(&mut other, &[]).unwrap();
    }
}

#[test]
fn a_probe_that_is_drawn_once_is_shared_by_processes_and_waits_for_its_shadows() {
    let mut stage = Stage::new();
    probed_ball(&mut stage, ProbeRefresh::Once);
    stage.scene.add_light(Light::point(Vec3::Y * 8.0, 1.0, 3.0).with_shadow()).unwrap();
    stage.process.settings.view_budget = 6;
    assert!(stage.render().views_over_budget > 0);
    stage.process.settings.view_budget = 100;
    assert!(stage.render().views > 1);
    assert_eq!(stage.render().views, 1);
    stage.process = RenderingProcess::forward(&GPU.device);
    assert_eq!(stage.render().views, 1);
}

#[test]
fn the_back_of_a_double_sided_mirror_does_not_hide_its_picture() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    stage.pane(Mirror::default().on(StandardMaterial { double_sided: true, ..silver() }), scaled(500.0, 500.0, 1.0));
    stage.pane(unlit(GREEN), at(0.0, 0.0, 40.0) * Affine3A::from_rotation_y(PI) * scaled(900.0, 900.0, 1.0));
    stage.view.camera = Camera::looking_at(Vec3::new(7.0, 3.0, 21.0), Vec3::ZERO);
    assert!(stage.picture().pixels().iter().all(|pixel| pixel[1] == 255));
}
