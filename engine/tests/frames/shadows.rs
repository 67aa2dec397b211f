//! Where shadows fall.

use std::f32::consts::FRAC_PI_2;

use crate::stage::*;

/// Sunlight that moves 1 to the right for each 1 that it goes into the picture.
pub(crate) const SLANTED_SUN: Lighting =
    Lighting { sun_direction: Vec3::new(1.0, 0.0, -1.0), sun: Vec3::splat(3.0), sun_shadows: true, ..DARK };

/// A wall that fills the picture, under that sun.
pub(crate) fn sunlit_wall(stage: &mut Stage) -> ObjectHandle {
    stage.scene.set_lighting(SLANTED_SUN).unwrap();
    stage.pane(matt(), scaled(8.0, 8.0, 1.0))
}

#[track_caller]
pub(crate) fn assert_shadow(picture: &Picture, dark: &[(f32, f32)], lit: &[(f32, f32)]) {
    dark.iter().for_each(|&(x, y)| picture.assert_shows(x, y, BLACK));
    lit.iter().for_each(|&(x, y)| assert!(picture.color_at(x, y).x > 0.05, "({x}, {y}) is dark"));
}

fn ground(stage: &mut Stage, center: Vec3) {
    stage.pane(
        matt(),
        Affine3A::from_translation(center) * Affine3A::from_rotation_x(-FRAC_PI_2) * scaled(600.0, 600.0, 1.0),
    );
}

#[test]
fn casting_and_receiving_are_chosen_for_each_object() {
    for mut stage in both_recipes() {
        let wall = sunlit_wall(&mut stage);
        let caster = stage.pane(unlit(RED), at(-2.0, 0.0, 3.0) * scaled(2.0, 2.0, 1.0));
        let picture = stage.picture();
        assert_shadow(&picture, &[(0.4, 0.6), (1.5, -0.6)], &[(-0.4, 0.0), (2.4, 0.0), (1.0, 1.4)]);
        picture.assert_shows(-2.0, 0.0, RED);

        stage.scene.set_casting(caster, Casting::ShadowOnly).unwrap();
        let picture = stage.picture();
        assert_shadow(&picture, &[(1.0, 0.0)], &[]);
        assert_eq!((picture.color_at(-2.0, 0.0), stage.process.stats().visible), (picture.color_at(-2.0, 3.0), 1));
        stage.scene.set_receives_shadows(wall, false).unwrap();
        assert_shadow(&stage.picture(), &[], &[(1.0, 0.0)]);
        assert!(!stage.scene.object(wall).unwrap().receives_shadows);

        stage.scene.set_receives_shadows(wall, true).unwrap();
        stage.scene.set_casting(caster, Casting::NoShadow).unwrap();
        let picture = stage.picture();
        assert_shadow(&picture, &[], &[(1.0, 0.0)]);
        picture.assert_shows(-2.0, 0.0, RED);
    }
}

#[test]
fn a_point_light_casts_in_all_six_directions_and_spots_along_their_beams() {
    let point = Light::point(Vec3::ZERO, 40.0, 20.0).with_shadow();
    for mut stage in both_recipes() {
        stage.scene.set_lighting(DARK).unwrap();
        let light = stage.scene.add_light(point).unwrap();
        let [wall, plate] = [(); 2].map(|()| stage.pane(matt(), Affine3A::IDENTITY));
        stage.scene.set_casting(plate, Casting::ShadowOnly).unwrap();
        let front = stage.view.camera.transform;
        let ways = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain([Vec3::new(1.0, 1.0, -1.0).normalize()]);
        for (way, outer) in ways.map(|way| (way, None)).chain([(Vec3::X, Some(0.9)), (Vec3::Y, Some(1.4))]) {
            let turn = Affine3A::from_quat(Quat::from_rotation_arc(Vec3::NEG_Z, way));
            stage.view.camera.transform = turn * front;
            stage.scene.set_transform(wall, turn * at(0.0, 0.0, -4.0) * scaled(8.0, 8.0, 1.0)).unwrap();
            stage.scene.set_transform(plate, turn * at(0.75, 0.25, -2.0)).unwrap();
            stage
                .scene
                .replace_light(light, outer.map_or(point, |outer| point.aimed(way, outer - 0.1, outer)))
                .unwrap();
            assert_shadow(
                &stage.picture(),
                &[(0.7, -0.3), (2.3, 1.3)],
                &[(0.3, 0.5), (2.7, 0.5), (1.5, -0.7), (1.5, 1.7), (-2.0, -2.0)],
            );
        }
    }
}

#[test]
fn masked_and_translucent_materials_cast_what_they_cover() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    let lit = stage.picture().color_at(0.0, 0.0).x;
    let base_color_map = stage.strip(ColorSpace::Srgb, &[[255; 4], [255, 255, 255, 0]]);
    let cut_out = StandardMaterial { base_color_map, alpha: AlphaMode::Mask(0.5), ..matt() };
    stage.pane(cut_out, at(-2.0, 2.0, 3.0) * scaled(2.0, 2.0, 1.0));
    stage.pane(unlit(RED.with_w(0.25)), at(-2.0, -2.0, 3.0) * scaled(2.0, 2.0, 1.0));
    let picture = stage.picture();
    assert_shadow(&picture, &[(0.5, 2.0)], &[(1.5, 2.0)]);
    assert!((picture.color_at(1.0, -2.0).x / lit - 0.75).abs() < 0.05);
}

#[test]
fn nothing_shades_itself_at_any_slant() {
    for mut stage in both_recipes() {
        ground(&mut stage, Vec3::ZERO);
        stage.view.camera = Camera::looking_at(Vec3::new(0.0, 3.0, 10.0), Vec3::ZERO);
        let lamp = Light::point(Vec3::new(1.0, 1.0, 2.0), 30.0, 25.0);
        let light = stage.scene.add_light(lamp).unwrap();
        for sun_direction in
            [Vec3::NEG_Y, Vec3::new(1.0, -1.0, 0.7), Vec3::new(1.0, -0.1, 1.0), Vec3::new(0.0, -0.03, -1.0)]
        {
            let [plain, shadowed] = [false, true].map(|sun_shadows| {
                let sun = Vec3::splat(1.0 / sun_direction.normalize().y.abs());
                stage.scene.set_lighting(Lighting { sun_direction, sun, sun_shadows, ..DARK }).unwrap();
                stage.scene.replace_light(light, if sun_shadows { lamp.with_shadow() } else { lamp }).unwrap();
                stage.picture()
            });
            assert_eq!(plain.differences(&shadowed), 0, "under {sun_direction}");
        }
    }
}

#[test]
fn a_shadow_starts_at_the_foot_of_its_caster_and_has_a_soft_edge() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(Lighting { sun_direction: Vec3::new(1.0, -1.0, 0.0), ..SLANTED_SUN }).unwrap();
    ground(&mut stage, Vec3::ZERO);
    let material = stage.material(matt());
    stage.place(stage.cube, material, at(0.0, 0.5, 0.0) * scaled(0.05, 1.0, 1.0));
    stage.view.camera = Camera::looking_at(Vec3::new(1.5, 2.0, 2.0), Vec3::X * 0.3);
    stage.view.target = Target::offscreen(&GPU.device, 512, 512).unwrap();
    let picture = stage.picture();
    let light_at = |x, z| seen_at(&picture, &stage.view, Vec3::new(x, 0.0, z)).x;
    assert!(light_at(0.035, 0.0) < 0.01 && light_at(0.95, 0.0) < 0.01);
    let across_the_edge = (0..20).map(|step| light_at(0.5, 0.47 + 0.003 * step as f32) / light_at(0.5, 1.0));
    assert!(across_the_edge.filter(|share| (0.1..0.9).contains(share)).count() >= 2);
}

/// The case "unseen caster", and "far away".
#[test]
fn a_plate_far_above_the_view_keeps_its_shadow_while_the_camera_turns() {
    for origin in [Vec3::ZERO, Vec3::new(1e5, 0.0, 1e5)] {
        let mut stage = Stage::new();
        stage.scene.set_lighting(Lighting { sun_direction: Vec3::new(0.1, -1.0, 0.0), ..SLANTED_SUN }).unwrap();
        ground(&mut stage, origin);
        let material = stage.material(matt());
        let above = Affine3A::from_translation(origin + Vec3::new(-20.0, 200.0, 0.0));
        let plate = stage.place(stage.cube, material, above * scaled(3.0, 0.1, 3.0));
        for turn in [-4.0, -1.0, 0.0, 2.5, 4.0] {
            let camera = Camera::looking_at(origin + Vec3::new(0.0, 12.0, 16.0), origin + Vec3::X * turn);
            let projection = Projection::Perspective { vertical_fov: 0.9, near: 10.0, far: 1e6 };
            stage.view.camera = Camera { projection, ..camera };
            let picture = stage.picture();
            assert!(!stage.drawn_by("opaque").contains(&plate));
            let [inside, outside] = [0.0, 3.0].map(|x| seen_at(&picture, &stage.view, origin + Vec3::X * x).x);
            assert!(inside < 0.01 && outside > 0.5, "{inside} and {outside}");
        }
    }
}

#[test]
fn the_suns_shadows_do_not_shimmer_as_the_camera_moves_and_turns() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    let material = stage.material(matt());
    let place = at(-2.0, 0.0, 2.0) * Affine3A::from_rotation_z(0.4) * scaled(2.0, 2.0, 1.0);
    stage.scene.insert(Object { casting: Casting::ShadowOnly, ..Object::new(stage.square, material, place) }).unwrap();
    // Texels of several pixels, so that any slip of the grid would show.
    *stage.tune("shadows") = Shadows { cascade_size: 128, cascades: 1, distance: 15.0, ..Default::default() };
    let (first, mut redrawn) = (stage.picture(), 0);
    for pixels in 1..24 {
        let shift = pixels as f32 * 8.0 / SIDE as f32;
        stage.view.camera.transform = at(shift, 0.0, 10.0 + 0.07 * shift);
        let picture = stage.picture();
        redrawn += stage.process.stats().views - 1;
        for (x, y) in (24..104).flat_map(|x| (24..104).map(move |y| (x, y))) {
            assert!(picture.pixel(x - pixels, y)[0].abs_diff(first.pixel(x, y)[0]) <= 3, "({x}, {y}) after {pixels}");
        }
    }
    assert!((1..8).contains(&redrawn), "the cascade moved {redrawn} times");
    stage.view.camera.transform = at(0.0, 0.0, 10.0) * Affine3A::from_rotation_z(FRAC_PI_2);
    let turned = stage.picture();
    for (x, y) in (0..SIDE).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
        assert!(turned.pixel(SIDE - 1 - y, x)[0].abs_diff(first.pixel(x, y)[0]) <= 3, "({x}, {y})");
    }
}

#[test]
fn a_full_atlas_shrinks_maps_and_loses_no_shadow() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    stage.pane(matt(), scaled(8.0, 8.0, 1.0));
    stage.tune::<Shadows>("shadows").atlas_megabytes = 16;
    let places: Vec<_> =
        (0..16).map(|index| ((index % 4) as f32 * 2.0 - 3.0, (index / 4) as f32 * 2.0 - 3.0)).collect();
    for &(x, y) in &places {
        let spot = Light::point(Vec3::new(x, y, 2.0), 8.0, 5.0).aimed(Vec3::NEG_Z, 0.4, 0.45);
        stage.scene.add_light(Light { shadow: Some(LightShadow { size: 2048, near: 0.1 }), ..spot }).unwrap();
        let plate = stage.pane(matt(), at(x, y, 1.0) * scaled(0.3, 0.3, 1.0));
        stage.scene.set_casting(plate, Casting::ShadowOnly).unwrap();
    }
    let beside: Vec<_> = places.iter().map(|&(x, y)| (x + 0.5, y)).collect();
    assert_shadow(&stage.picture(), &places, &beside);
    assert_eq!((stage.process.stats().views, stage.process.stats().views_over_budget), (17, 0));
}

/// The case "many shadows".
#[test]
fn the_cost_of_a_shadow_follows_what_its_light_reaches() {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let material = stage.material(matt());
    let place = |index: usize| Vec3::new((index % 250) as f32 - 125.0, 0.0, (index / 250) as f32 - 100.0);
    let cube = stage.cube;
    let object = |index| Object::new(cube, material, Affine3A::from_translation(place(index)) * scaled(0.5, 0.5, 0.5));
    stage.scene.insert_many((0..50_000).map(object)).unwrap();
    let spots: Vec<_> = (0..12).map(|index| Vec3::new(index as f32 * 15.0 - 80.0, 8.0, index as f32 * 5.0)).collect();
    for &spot in &spots {
        stage.scene.add_light(Light::point(spot, 9.0, 12.0).aimed(Vec3::NEG_Y, 0.4, 0.5).with_shadow()).unwrap();
    }
    stage.view.camera = Camera::looking_at(Vec3::new(0.0, 300.0, 100.0), Vec3::ZERO);
    assert_eq!(stage.render().views, 13);
    let mut counts = [0; 13];
    for drawn in stage.process.drawn(&stage.scene).filter(|drawn| drawn.pass == "shadow casters") {
        let position = Vec3::from(stage.scene.object(drawn.object).unwrap().transform.translation);
        assert!(spots.iter().any(|spot| spot.distance(position) < 12.0));
        counts[drawn.view] += 1;
    }
    // Each beam is about 9 across where it meets the cubes.
    assert!(counts[1..].iter().all(|count| (60..130).contains(count)), "{counts:?}");
}

#[test]
fn an_orthographic_camera_has_shadows_wherever_it_stands() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    stage.pane(matt(), at(-2.0, 0.0, 3.0) * scaled(2.0, 2.0, 1.0));
    for (distance, near) in [(0.0, -1000.0), (600.0, 0.0)] {
        let projection = Projection::Orthographic { height: 8.0, near, far: 1000.0 };
        stage.view.camera = Camera { transform: at(0.0, 0.0, distance), projection };
        assert_shadow(&stage.picture(), &[(1.0, 0.0)], &[(3.0, 0.0)]);
    }
}
