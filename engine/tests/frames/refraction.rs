//! Glass and water.

use crate::stage::*;

fn glass(refraction: Refraction, roughness: f32) -> StandardMaterial {
    StandardMaterial { refraction: Some(refraction), roughness, ..Default::default() }
}

/// A backdrop at z = −3 that is red on the left and green on the right, in the dark.
fn backdrop(stage: &mut Stage) {
    stage.scene.set_lighting(DARK).unwrap();
    for (x, color) in [(-4.0, RED), (4.0, GREEN)] {
        stage.pane(unlit(color), at(x, 0.0, -3.0) * scaled(8.0, 8.0, 1.0));
    }
}

/// Where the middle row turns from red to green.
fn edge(picture: &Picture) -> f32 {
    let mut places = (-40..40).map(|pixel| (pixel as f32 + 0.5) / 16.0);
    places.find(|&x| picture.color_at(x, 0.0).y > picture.color_at(x, 0.0).x).unwrap()
}

#[test]
fn glass_bends_light_by_snells_law() {
    let [mut multisampled, _] = both_recipes();
    multisampled.switch("msaa", true);
    for mut stage in both_recipes().into_iter().chain([multisampled]) {
        backdrop(&mut stage);
        let (slant, material) = (0.6f32, stage.material(matt()));
        stage.place(stage.square, material, Affine3A::from_rotation_y(slant) * scaled(7.0, 4.0, 1.0));
        for (index, thickness) in [(1.0, 2.0), (1.5, 0.0), (1.5, 2.0), (2.4, 2.0)] {
            stage
                .scene
                .replace_material(material, glass(Refraction { index, thickness, ..Default::default() }, 0.0))
                .unwrap();
            let expected = thickness * (slant - (slant.sin() / index).asin()).sin();
            let found = edge(&stage.picture());
            assert!((found - expected).abs() < 0.07, "{found} and not {expected} for index {index}");
        }
    }
}

#[test]
fn a_glass_ball_turns_a_distant_picture_over() {
    let mut stage = Stage::new();
    for (x, color) in [(-20.0, RED), (20.0, GREEN)] {
        stage.pane(unlit(color), at(x, 0.0, -30.0) * scaled(40.0, 40.0, 1.0));
    }
    let refraction = Refraction { thickness: 2.0, is_round: true, ..Default::default() };
    let (ball, material) = (stage.mesh(MeshData::sphere(1.0, 32)), stage.material(glass(refraction, 0.0)));
    stage.place(ball, material, at(0.0, 0.0, -5.0));
    stage.scene.set_lighting(DARK).unwrap();
    let picture = stage.picture();
    picture.assert_shows(-0.5, 0.0, GREEN * 0.96);
    picture.assert_shows(0.5, 0.0, RED * 0.96);
}

#[test]
fn glass_is_tinted_by_its_thickness_and_frosted_by_its_roughness() {
    let mut stage = Stage::new();
    backdrop(&mut stage);
    let tinted =
        Refraction { tint: Vec3::new(0.5, 1.0, 1.0), tint_distance: 0.5, thickness: 1.0, ..Default::default() };
    stage.pane(glass(tinted, 0.0), at(0.0, 2.0, 0.0) * scaled(8.0, 3.0, 1.0));
    stage.pane(glass(Refraction::default(), 0.8), at(0.0, -2.0, 0.0) * scaled(8.0, 3.0, 1.0));
    let picture = stage.picture();
    // It mirrors 4%.
    picture.assert_shows(-0.2, 2.0, RED * 0.25 * 0.96);
    picture.assert_shows(0.2, 2.0, GREEN * 0.96);
    assert!(picture.color_at(-0.2, -2.0).y > 0.15 && picture.color_at(0.2, -2.0).x > 0.15);
    picture.assert_shows(-3.0, -2.0, RED * 0.96);
}

#[test]
fn what_stands_in_front_of_glass_does_not_show_through_it() {
    let mut stage = Stage::new();
    backdrop(&mut stage);
    stage.pane(
        glass(Refraction { thickness: 2.0, ..Default::default() }, 0.0),
        Affine3A::from_rotation_y(0.6) * scaled(7.0, 4.0, 1.0),
    );
    stage.pane(unlit(BLUE), at(1.0, 0.0, 5.0));
    assert_eq!(stage.picture().pixels().iter().filter(|pixel| pixel[2] > 50).count(), 16 * 16);
}

#[test]
fn water_dims_with_depth_mirrors_what_is_above_and_shows_through_glass() {
    for mut stage in both_recipes() {
        stage.scene.set_lighting(DARK).unwrap();
        for (x, depth) in [(-2.0, 1.0), (2.0, 3.0)] {
            stage.pane(unlit(RED), at(x, 0.0, -depth) * scaled(4.0, 8.0, 1.0));
        }
        stage.pane(Water { tint: Vec3::splat(0.5), choppiness: 0.0, ..Default::default() }, scaled(8.0, 8.0, 1.0));
        let overhead = at(0.0, 3.0, 20.0) * Affine3A::from_rotation_y(std::f32::consts::PI) * scaled(8.0, 2.0, 1.0);
        stage.pane(unlit((GREEN * 20.0).with_w(1.0)), overhead);
        stage.pane(glass(Refraction::default(), 0.0), at(0.0, -3.0, 1.0) * scaled(8.0, 2.0, 1.0));
        let picture = stage.picture();
        picture.assert_shows(-2.0, 0.0, RED * 0.5 * 0.98);
        picture.assert_shows(2.0, 0.0, RED * 0.125 * 0.98);
        picture.assert_shows(2.0, 3.0, RED * 0.125 * 0.98 + GREEN * 20.0 * 0.02);
        picture.assert_shows(-2.0, -3.0, RED * 0.5 * 0.98 * 0.96);
    }
}

#[test]
fn the_picture_is_copied_only_while_glass_is_seen() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    static COPIES: AtomicUsize = AtomicUsize::new(0);
    struct Counter;

    impl RenderingPass for Counter {
        fn plan(&self) -> PassPlan {
            PassPlan { outputs: vec![Output::Color], own_draws: 1, ..Default::default() }
        }

        fn record(&self, _: &mut PassRecorder<'_>) {
            COPIES.fetch_add(1, Ordering::Relaxed);
        }
    }

    let mut stage = Stage::new();
    stage.recipe().insert_after("copy behind glass", Node::pass("counter", Counter).writes(["behind"])).unwrap();
    let pane = stage.pane(glass(Refraction::default(), 0.0), Affine3A::IDENTITY);
    for (x, copies) in [(50.0, 0), (0.0, 1), (50.0, 1)] {
        stage.scene.set_transform(pane, at(x, 0.0, 0.0)).unwrap();
        stage.render();
        assert_eq!(COPIES.load(Ordering::Relaxed), copies);
    }
}

#[test]
fn shallow_water_is_as_smooth_from_afar_as_from_near() {
    let [near, far] = [10.0, 700.0].map(|distance| {
        let mut stage = Stage::new();
        stage.scene.set_time(0.0).unwrap();
        stage.view.camera = Camera {
            transform: at(0.0, 0.0, distance),
            projection: Projection::Orthographic { height: 8.0, near: 0.0, far: 1000.0 },
        };
        stage.pane(unlit(WHITE), at(0.0, 0.0, -1.0) * Affine3A::from_rotation_y(0.2) * scaled(12.0, 12.0, 1.0));
        stage.pane(Water::default(), scaled(8.0, 8.0, 1.0));
        stage.picture()
    });
    assert_eq!(near.differences(&far), 0);
}

#[test]
fn the_world_shows_through_glass_in_an_overlay() {
    let mut stage = Stage::new();
    backdrop(&mut stage);
    let lens = stage.pane(glass(Refraction::default(), 0.0), scaled(8.0, 8.0, 1.0));
    stage.scene.set_layers(lens, Layers(2)).unwrap();
    let mut views = [(); 2].map(|()| stage.view.clone());
    (views[0].layers, views[1].layers, views[1].output) = (Layers::DEFAULT, Layers(2), ViewOutput::Overlay);
    stage.process.render(&mut stage.scene, &views).unwrap();
    stage.read(&views[0].target).assert_shows(2.0, 0.0, GREEN * 0.96);
}

#[test]
fn glass_and_water_have_a_velocity() {
    for material in [Material::from(glass(Refraction::default(), 0.0)), Water::default().into()] {
        let mut stage = Stage::new();
        stage.recipe().show(Some("velocity"));
        let pane = stage.pane(material, at(-2.0, 0.0, 0.0));
        stage.render();
        stage.scene.set_transform(pane, Affine3A::IDENTITY).unwrap();
        stage.picture().assert_shows(0.0, 0.0, RED * 0.25);
    }
}
