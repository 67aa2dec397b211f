//! Each standard effect does what it is for, and nothing where it should not.

use crate::stage::*;

/// The pictures without and with an effect.
fn off_and_on(stage: &mut Stage, effect: &str) -> [Picture; 2] {
    [false, true].map(|on| {
        stage.switch(effect, on);
        stage.picture()
    })
}

/// The pixels that are neither black nor fully bright.
fn greys(picture: &Picture) -> usize {
    picture.pixels().iter().filter(|pixel| (12..243).contains(&pixel[1])).count()
}

/// The pixels of one quarter of the width that differ.
fn differences_in_quarter(pictures: &[Picture; 2], quarter: u32) -> usize {
    let places = (0..SIDE).flat_map(|y| (quarter * SIDE / 4..(quarter + 1) * SIDE / 4).map(move |x| (x, y)));
    places.filter(|&(x, y)| pictures[0].pixel(x, y) != pictures[1].pixel(x, y)).count()
}

#[test]
fn bloom_spreads_only_from_bright_pixels() {
    let mut stage = Stage::new();
    stage.pane(unlit(RED), at(-2.0, 0.0, 0.0));
    let [without, with] = off_and_on(&mut stage, "bloom");
    assert_eq!(without, with);

    stage.pane(unlit((GREEN * 20.0).with_w(1.0)), at(2.0, 0.0, 0.0) * scaled(0.5, 0.5, 1.0));
    let picture = stage.picture();
    let glow = [0.5, 1.0, 2.0].map(|distance| picture.color_at(2.0, distance).y);
    assert!(glow[0] > 0.2 && glow[0] > glow[1] && glow[1] > glow[2] && glow[2] > 0.0, "{glow:?}");
    assert_eq!(picture.color_at(-2.0, 0.7).x, 0.0);
    stage.tune::<Bloom>("bloom").threshold = 20.0;
    stage.picture().assert_shows(2.0, 0.5, BLACK);
}

#[test]
fn the_focal_plane_stays_sharp_and_the_rest_blurs() {
    let mut stage = Stage::new();
    for (x, distance) in [(-3.0, 4.0), (-1.0, 10.0), (3.0, 60.0)] {
        stage.pane(unlit(WHITE), at(x, 0.0, 10.0 - distance) * scaled(0.75, 3.0, 1.0));
    }
    *stage.tune("depth of field") = DepthOfField { focus_distance: 10.0, far_blur: 0.04, largest_blur: 0.05 };
    let pictures = off_and_on(&mut stage, "depth of field");
    assert_eq!(differences_in_quarter(&pictures, 1), 0);
    for x in [-3.0, 3.0] {
        let [outside, inside] = [0.45, 0.3].map(|offset| pictures[1].color_at(x + offset, 0.0).x);
        assert!(outside > 0.1 && inside < 0.95 && outside < inside, "at {x}: {outside} and {inside}");
    }
    stage.tune::<DepthOfField>("depth of field").focus_distance = 60.0;
    let refocused = [pictures[0].clone(), stage.picture()];
    assert!(differences_in_quarter(&refocused, 3) == 0 && differences_in_quarter(&refocused, 1) > 100);
}

#[test]
fn only_what_moves_is_blurred_and_only_along_its_motion() {
    let mut stage = Stage::new();
    let mover = stage.pane(unlit(WHITE), at(2.0, 1.0, 0.0));
    stage.pane(unlit(WHITE), at(-3.0, 0.0, 0.0));
    let [sharp, first] = off_and_on(&mut stage, "motion blur");
    assert!(first == sharp && stage.picture() == sharp);

    stage.scene.set_transform(mover, at(2.0, -1.0, 0.0)).unwrap();
    let blurred = stage.picture();
    for y in [-0.3, -0.7, -1.3, -1.7] {
        assert!((0.1..0.95).contains(&blurred.color_at(2.0, y).x), "at {y}: {}", blurred.color_at(2.0, y));
    }
    blurred.assert_shows(2.6, -1.0, BLACK);
    assert_eq!(differences_in_quarter(&[sharp, blurred], 0), 0);
    assert_eq!(greys(&stage.picture()), 0, "it has stopped");

    // An object has no past in its first frame, whoever had its slot.
    stage.scene.remove(mover).unwrap();
    stage.pane(unlit(WHITE), at(0.0, 3.0, 0.0));
    assert_eq!(greys(&stage.picture()), 0);
}

#[test]
fn a_moving_camera_blurs_unless_it_cuts_or_follows() {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit(WHITE), Affine3A::IDENTITY);
    stage.switch("motion blur", true);
    stage.render();
    stage.view.camera.transform = at(1.0, 0.0, 10.0);
    assert!(greys(&stage.picture()) > 100);

    stage.view.camera.transform = at(-1.0, 0.0, 10.0);
    stage.process.send_event(&CameraCut);
    assert_eq!(greys(&stage.picture()), 0);

    stage.view.camera.transform = at(1.0, 0.0, 10.0);
    stage.scene.set_transform(pane, at(2.0, 0.0, 0.0)).unwrap();
    stage.picture().assert_shows(1.45, 0.0, WHITE);
}

#[test]
fn other_processes_that_draw_the_scene_do_not_take_its_motion() {
    let mut stage = Stage::new();
    let (pane, mut minimap) = (stage.pane(unlit(WHITE), Affine3A::IDENTITY), RenderingProcess::forward(&GPU.device));
    stage.switch("motion blur", true);
    stage.render();
    for x in [1.0, 2.0] {
        stage.scene.set_transform(pane, at(x, 0.0, 0.0)).unwrap();
        minimap.render(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap();
        assert!(greys(&stage.picture()) > 100);
    }
}

#[test]
fn with_tone_mapping_off_the_picture_is_shown_as_it_is() {
    let mut stage = Stage::new();
    *stage.recipe() = Recipe::forward();
    stage.pane(unlit(WHITE), Affine3A::IDENTITY);
    let [without, with] = off_and_on(&mut stage, "tone mapping");
    without.assert_shows(0.0, 0.0, WHITE);
    with.assert_shows(0.0, 0.0, WHITE * 0.869);
}

#[test]
fn a_dropped_frame_leaves_no_lasting_blur() {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit(WHITE), Affine3A::IDENTITY);
    stage.switch("motion blur", true);
    stage.render();
    stage.scene.set_transform(pane, at(2.0, 0.0, 0.0)).unwrap();
    stage.render();
    drop(stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap());
    assert_eq!(greys(&stage.picture()), 0);
}

#[test]
fn heat_haze_bends_only_what_is_behind_it() {
    let mut stage = Stage::new();
    stage.scene.set_time(0.0).unwrap();
    (-8i8..8).for_each(|stripe| {
        _ = stage.pane(unlit(WHITE), at(0.0, f32::from(stripe) / 2.0, 0.0) * scaled(8.0, 0.25, 1.0))
    });
    let haze = HeatHaze { shift: 0.03, frequency: 1.5, ..Default::default() };
    stage.pane(haze, at(-3.0, 0.0, 1.0) * scaled(2.0, 6.0, 1.0));
    stage.pane(unlit(RED), at(3.0, 0.0, 2.0) * scaled(2.0, 6.0, 1.0));
    stage.pane(haze, at(3.0, 0.0, 1.0) * scaled(2.0, 6.0, 1.0));
    let pictures = off_and_on(&mut stage, "distortion");
    assert!(differences_in_quarter(&pictures, 0) > 300);
    assert_eq!([1, 2, 3].map(|quarter| differences_in_quarter(&pictures, quarter)), [0; 3]);
    stage.scene.set_time(0.5).unwrap();
    assert_ne!(stage.picture(), pictures[1]);
}

#[test]
fn fog_thickens_with_distance_and_depth_on_opaque_and_translucent_objects() {
    let mut stage = Stage::new();
    *stage.tune("fog") = Fog { color: Vec3::Z, density: 0.05, height: 0.0, falloff: 0.5 };
    stage.pane(unlit(RED), at(-3.0, 0.0, 0.0) * scaled(1.0, 8.0, 1.0));
    stage.pane(unlit(RED), at(-1.0, 0.0, -10.0));
    stage.pane(unlit(RED), at(2.0, 0.0, -10.0));
    stage.pane(unlit(GREEN.with_w(0.5)), at(2.0, 0.0, 6.0));
    stage.switch("fog", true);
    let fogged = |color: Vec4, distance: f32, y: f32| {
        BLUE.lerp(color, (-0.05 * (-0.5 * (y - 1.0 / 32.0)).exp() * distance).exp())
    };
    let picture = stage.picture();
    for y in [-3.0, 0.0, 3.0] {
        picture.assert_shows(-3.0, y, fogged(RED, 10.0, y));
    }
    picture.assert_shows(-1.0, 0.0, fogged(RED, 20.0, 0.0));
    picture.assert_shows(2.0, 0.0, (fogged(RED, 20.0, 0.0) + fogged(GREEN, 4.0, 0.0)) / 2.0);
    picture.assert_shows(0.5, 3.0, fogged(BLACK, 100.0, 3.0));
    stage.switch("fog", false);
    stage.picture().assert_shows(-1.0, 0.0, RED);
    drop(stage.recipe().remove("fog").unwrap());
    stage.picture().assert_shows(-1.0, 0.0, RED);
}

#[test]
fn endless_fog_hides_the_horizon_and_not_the_zenith() {
    let mut stage = Stage::new();
    stage.view.camera.projection = Projection::Perspective { vertical_fov: 2.0, near: 0.1, far: f32::INFINITY };
    *stage.tune("fog") = Fog { color: Vec3::Z, density: 0.01, height: 0.0, falloff: 0.1 };
    stage.switch("fog", true);
    let picture = stage.picture();
    picture.assert_shows(0.0, -1.0, BLUE);
    assert!((0.05..0.2).contains(&picture.color_at(0.0, 3.9).z));
}

#[test]
fn corners_darken_and_flat_walls_and_sunlight_do_not() {
    for recipe in [Recipe::forward(), Recipe::deferred()] {
        let mut stage = Stage::new();
        *stage.recipe() = untoned(recipe);
        stage.view.camera = Camera::looking_at(Vec3::new(0.0, 3.0, 5.0), Vec3::ZERO);
        let matt = StandardMaterial { roughness: 1.0, ..Default::default() };
        stage.pane(matt, scaled(40.0, 40.0, 1.0));
        stage.pane(matt, Affine3A::from_rotation_x(-std::f32::consts::FRAC_PI_2) * scaled(40.0, 40.0, 1.0));
        let ambient =
            Lighting { sun: Vec3::ZERO, sky: Vec3::splat(0.5), ground: Vec3::splat(0.5), ..Default::default() };
        stage.scene.set_lighting(ambient).unwrap();
        let [_, picture] = off_and_on(&mut stage, "ambient occlusion");
        assert!(
            picture.color_at(0.0, 0.1).x < 0.4 && picture.color_at(0.0, -0.1).x < 0.4,
            "{}",
            picture.color_at(0.0, 0.1)
        );
        for (x, y) in [(0.0, 2.0), (0.0, -2.0), (-3.99, 3.99), (3.99, -3.99)] {
            picture.assert_shows(x, y, WHITE * 0.5);
        }
        stage.scene.set_lighting(Lighting { sky: Vec3::ZERO, ground: Vec3::ZERO, ..Default::default() }).unwrap();
        let [without, with] = off_and_on(&mut stage, "ambient occlusion");
        assert!(with == without && with.coverage() > 10_000);
    }
}

#[test]
fn fxaa_and_msaa_bring_a_slanted_edge_nearer_to_its_true_coverage() {
    let slanted = |stage: &mut Stage| stage.pane(unlit(WHITE), Affine3A::from_rotation_z(0.2) * scaled(5.0, 5.0, 1.0));
    let mut fine = Stage::new();
    slanted(&mut fine);
    fine.view.target = Target::offscreen(&GPU.device, 8 * SIDE, 8 * SIDE).unwrap();
    let fine = fine.picture();
    let truth =
        |x, y| (0..64).map(|sample| linear(fine.pixel(8 * x + sample % 8, 8 * y + sample / 8)).x).sum::<f32>() / 64.0;
    for effect in ["fxaa", "msaa"] {
        let mut stage = Stage::new();
        slanted(&mut stage);
        let pictures = off_and_on(&mut stage, effect);
        let error = |picture: &Picture| {
            (0..SIDE * SIDE)
                .map(|at| (at % SIDE, at / SIDE))
                .map(|(x, y)| (linear(picture.pixel(x, y)).x - truth(x, y)).powi(2))
                .sum()
        };
        let [before, after]: [f32; 2] = pictures.each_ref().map(error);
        assert!(after < before / 2.0, "{effect}: from {before} to {after}");
        assert!(greys(&pictures[0]) == 0 && (200..800).contains(&greys(&pictures[1])), "{effect}");
    }
}

#[test]
fn automatic_exposure_finds_middle_grey_at_once_and_then_adapts_with_time() {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit((WHITE * 40.0).with_w(1.0)), scaled(4.0, 4.0, 1.0));
    stage.switch("auto exposure", true);
    stage.scene.set_time(0.0).unwrap();
    stage.picture().assert_shows(0.0, 0.0, WHITE * 0.18);

    stage.scene.set_tint(pane, WHITE / 16.0).unwrap();
    // Half of the four stops, at the default speed.
    stage.scene.set_time(std::f32::consts::LN_2 / 2.0).unwrap();
    stage.picture().assert_shows(0.0, 0.0, WHITE * 0.18 / 4.0);
    stage.scene.set_time(20.0).unwrap();
    stage.tune::<ToneMapping>("tone mapping").exposure = 1.0;
    stage.picture().assert_shows(0.0, 0.0, WHITE * 0.36);
}

#[test]
fn each_view_adapts_by_itself() {
    let mut stage = Stage::new();
    stage.switch("auto exposure", true);
    stage.scene.set_time(0.0).unwrap();
    let mut views = [(1, 0.0, 30.0), (2, 50.0, 0.02)].map(|(name, x, light)| {
        stage.pane(unlit((WHITE * light).with_w(1.0)), at(x, 0.0, 0.0) * scaled(9.0, 9.0, 1.0));
        let mut view = View::new(
            Camera { transform: at(x, 0.0, 10.0), ..stage.view.camera },
            Target::offscreen(&GPU.device, 32, 32).unwrap(),
        );
        view.history = Some(name);
        view
    });
    for _ in 0..2 {
        stage.process.render(&mut stage.scene, &views).unwrap();
        views.iter().for_each(|view| stage.read(&view.target).assert_shows(0.0, 0.0, WHITE * 0.18));
        views.reverse();
    }
}

#[test]
fn agx_keeps_grey_neutral_and_fades_a_bright_colour_to_white() {
    let mut stage = Stage::new();
    stage.tune::<ToneMapping>("tone mapping").curve = ToneCurve::AgX;
    for (x, color) in [(-3.0, WHITE * 0.18), (-1.0, RED * 0.5), (1.0, RED * 16.0), (3.0, WHITE * 17.0)] {
        stage.pane(unlit(color.with_w(1.0)), at(x, 0.0, 0.0));
    }
    let picture = stage.picture();
    picture.assert_shows(-3.0, 0.0, WHITE * 0.5f32.powf(2.2));
    picture.assert_shows(3.0, 0.0, WHITE);
    picture.assert_shows(0.0, 2.0, BLACK);
    let [dim, bright] = [-1.0, 1.0].map(|x| picture.color_at(x, 0.0));
    assert!(dim.y / dim.x < 0.1 && bright.y / bright.x > 0.35, "{dim} {bright}");
}

/// Some of everything: lit, metal, unlit, masked, emissive and blended.
pub(crate) fn still_life(stage: &mut Stage) {
    stage.view.camera = Camera::looking_at(Vec3::new(1.0, 3.0, 7.0), Vec3::ZERO);
    stage.view.background = Vec4::new(0.1, 0.2, 0.4, 1.0);
    stage.scene.set_time(1.0).unwrap();
    let (ball, standard) = (stage.mesh(MeshData::sphere(0.8, 32)), StandardMaterial::default());
    let holes = stage.strip(ColorSpace::Srgb, &[[255, 200, 0, 255], [0; 4], [0, 200, 255, 255], [0; 4]]);
    let materials = [
        StandardMaterial { base_color: Vec4::new(0.8, 0.2, 0.1, 1.0), roughness: 0.3, ..standard },
        StandardMaterial { metallic: 1.0, roughness: 0.4, ..standard },
        unlit(Vec4::new(0.1, 0.7, 0.3, 1.0)),
        StandardMaterial { base_color_map: holes, alpha: AlphaMode::Mask(0.5), double_sided: true, ..standard },
        StandardMaterial { base_color: Vec4::new(0.2, 0.4, 0.9, 0.5), alpha: AlphaMode::Blend, ..standard },
        StandardMaterial { emissive: Vec3::new(3.0, 1.0, 0.2), base_color: BLACK, ..standard },
    ];
    for (index, material) in (0u8..).zip(materials) {
        let material = stage.material(material);
        stage.place(ball, material, at(f32::from(index % 3) * 1.8 - 1.8, 0.0, f32::from(index / 3) * 2.0 - 1.0));
    }
    let floor = stage.material(StandardMaterial { base_color: WHITE * 0.5, ..standard });
    stage.place(stage.cube, floor, at(0.0, -1.3, 0.0) * scaled(7.0, 1.0, 6.0));
    stage.pane(HeatHaze::default(), at(0.0, 1.0, 0.0));
}

#[test]
fn deferred_matches_forward_within_3_of_255() {
    for effects in [&[][..], &["fog", "ambient occlusion", "bloom", "depth of field", "distortion", "motion blur"]] {
        let [forward, deferred] = [Recipe::forward(), Recipe::deferred()].map(|recipe| {
            let mut stage = Stage::new();
            *stage.recipe() = recipe;
            stage.view.target = Target::offscreen(&GPU.device, 256, 256).unwrap();
            still_life(&mut stage);
            effects.iter().for_each(|effect| stage.switch(effect, true));
            stage.picture()
        });
        let gaps =
            forward.pixels().as_flattened().iter().zip(deferred.pixels().as_flattened()).map(|(a, b)| a.abs_diff(*b));
        assert!(gaps.clone().max() <= Some(3), "{effects:?}: {:?}", gaps.max());
    }
}

#[test]
fn tiny_targets_with_every_effect_on_draw_and_the_picture_returns() {
    for recipe in [Recipe::forward(), Recipe::deferred()] {
        let mut stage = Stage::new();
        *stage.recipe() = recipe;
        still_life(&mut stage);
        stage.recipe().set_all_switches(true);
        let (before, target) = (stage.picture(), stage.view.target.clone());
        // A window without area has no texture, so its frames have no view.
        for (width, height) in [(0, 0), (800, 0), (1, 1), (8, 8), (800, 1)] {
            let tiny = Target::offscreen(&GPU.device, width, height).ok();
            let views = Vec::from_iter(tiny.iter().map(|tiny| View::new(stage.view.camera, tiny.clone())));
            stage.process.render(&mut stage.scene, &views).unwrap();
            assert!(tiny.is_none_or(|tiny| stage.read(&tiny).coverage() > 0));
        }
        stage.view.target = target;
        assert_eq!(stage.picture(), before);
    }
}

#[test]
fn an_effect_that_is_off_runs_nothing_and_switching_compiles_nothing_again() {
    let mut stage = Stage::new();
    still_life(&mut stage);
    let plain = stage.picture();
    assert_eq!(
        stage.process.live_passes().unwrap(),
        ["depth-first", "opaque", "transparent", "post-process", "tone mapping", "final"]
    );
    let recipe = &stage.process.recipe;
    let off = recipe.switches().into_iter().filter(|name| recipe.is_enabled(name) == Ok(false));
    let names: Vec<String> = off.map(Into::into).collect();
    assert_eq!(names.len(), 9);
    for (round, name) in (0..2).flat_map(|round| names.iter().map(move |name| (round, name))) {
        stage.switch(name, true);
        assert_eq!(stage.render().pipelines_compiled > 0, round == 0, "{name}");
        stage.switch(name, false);
        assert_eq!(stage.render().pipelines_compiled, 0, "{name}");
    }
    assert_eq!(stage.picture(), plain);
}

#[test]
fn all_effects_give_the_same_pixels_when_every_pass_has_its_own_worker() {
    let [whole, split] = [(1, 2048), (7, 1)].map(|(threads, draws_per_worker)| {
        let mut stage = Stage::new();
        still_life(&mut stage);
        stage.recipe().set_all_switches(true);
        stage.process.settings.draws_per_worker = draws_per_worker;
        pool(threads).install(|| stage.render());
        stage.read(&stage.view.target.clone())
    });
    assert_eq!(whole, split);
}
