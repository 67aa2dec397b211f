//! Several cameras in one frame.

use std::sync::Arc;

use renderq::glam::UVec2;

use crate::stage::*;

fn draw(stage: &mut Stage, views: &[View]) -> Picture {
    stage.process.render(&mut stage.scene, views).unwrap();
    stage.read(&stage.view.target.clone())
}

#[test]
fn a_viewport_holds_what_a_target_of_its_size_would_and_leaves_the_rest_alone() {
    for mut stage in both_recipes() {
        stage.recipe().set_all_switches(true);
        stage.scene.set_time(1.0).unwrap();
        stage.scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() }).unwrap();
        let material = stage.material(StandardMaterial { emissive: Vec3::X * 0.2, ..matt() });
        stage.place(stage.cube, material, Affine3A::IDENTITY);
        stage.place(stage.cube, material, at(0.0, -1.0, 0.0) * scaled(9.0, 1.0, 9.0));
        let whole = stage.view.target.clone();
        let rects = [Rect::new(0, 0, 128, 50), Rect::new(38, 60, 90, 68)];
        let cameras =
            [Vec3::new(2.0, 2.0, 3.0), Vec3::new(-3.0, 1.0, -2.0)].map(|eye| Camera::looking_at(eye, Vec3::ZERO));
        let mut views: Vec<_> =
            rects.iter().zip(cameras).map(|(&rect, camera)| View::new(camera, whole.viewport(rect))).collect();
        views.push(View::new(cameras[0], whole.viewport(Rect::new(5, 5, 0, 9))));
        let split = draw(&mut stage, &views);
        assert_eq!(split.pixel(10, 100), [0; 4]);

        for (name, (Rect { origin, size }, camera)) in (0..).zip(rects.into_iter().zip(cameras)) {
            stage.view = View::new(camera, Target::offscreen(&GPU.device, size.x, size.y).unwrap());
            stage.view.history = Some(name);
            let alone = stage.picture();
            for (x, y) in (0..size.x).flat_map(|x| (0..size.y).map(move |y| (x, y))) {
                let (a, b) = (alone.pixel(x, y), split.pixel(origin.x + x, origin.y + y));
                assert!(a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 1), "{a:?} and {b:?} at ({x}, {y})");
            }
        }
        stage.view.target = whole.viewport(Rect::new(100, 0, 29, 9));
        assert!(stage.try_render().unwrap_err().to_string().contains("outside"));
    }
}

#[test]
fn a_first_person_layer_has_its_own_lens_and_depth_and_the_exposure_of_the_world() {
    for mut stage in both_recipes() {
        stage.scene.set_sky(Some(crate::sky::six_colors(&GPU))).unwrap();
        ["fog", "fxaa", "bloom", "depth of field", "motion blur"].into_iter().for_each(|name| stage.switch(name, true));
        stage.tune::<Fog>("fog").density = 1e-5;
        stage.tune::<DepthOfField>("depth of field").largest_blur = 0.0;
        let grey = Vec4::new(0.4, 0.4, 0.4, 1.0);
        stage.pane(unlit(grey), at(0.0, 0.0, 9.9) * scaled(8.0, 8.0, 1.0));
        let weapon = stage.pane(unlit(GREEN), at(1.0, 0.0, -2.0));
        let sight = stage.pane(unlit(RED.with_w(0.5)), at(-1.0, 0.0, -2.0));
        [weapon, sight].into_iter().for_each(|part| stage.scene.set_layers(part, Layers(2)).unwrap());

        stage.view.layers = Layers::DEFAULT;
        let projection = Projection::Perspective { vertical_fov: std::f32::consts::FRAC_PI_2, near: 0.01, far: 9.0 };
        let mut hands = View::new(Camera { projection, ..Camera::default() }, stage.view.target.clone());
        (hands.layers, hands.output) = (Layers(2), ViewOutput::Overlay);
        let views = [stage.view.clone(), hands];
        let picture = draw(&mut stage, &views);
        picture.assert_shows(2.0, 0.0, GREEN);
        picture.assert_shows(-2.0, 0.0, (RED + grey) / 2.0);
        picture.assert_shows(0.0, 3.0, grey);

        stage.switch("auto exposure", true);
        stage.process.send_event(&CameraCut);
        let picture = draw(&mut stage, &views);
        picture.assert_shows(0.0, 3.0, Vec4::splat(0.18));
        picture.assert_shows(2.0, 0.0, GREEN * 0.18 / 0.4);
    }
}

#[test]
fn a_minimap_has_its_own_recipe_exposure_and_rate() {
    let mut stage = Stage::new();
    let marker = stage.pane(unlit(RED), at(100.0, 0.0, 0.0) * scaled(8.0, 8.0, 1.0));
    stage.pane(unlit(BLUE.with_w(0.9)), at(100.0, 0.0, 1.0) * scaled(8.0, 8.0, 1.0));
    let camera = Camera { transform: at(100.0, 0.0, 10.0), ..stage.view.camera };
    let minimap = LiveTexture::new(&mut stage.scene, UVec2::new(50, 30), camera).unwrap();
    let mut opaque_only = untoned(Recipe::forward());
    opaque_only.set_enabled("transparent", false).unwrap();
    minimap.edit(|view| {
        (view.recipe, view.exposure, view.refresh) = (Some(Arc::new(opaque_only)), 0.5, Refresh::every(3))
    });
    let shown = StandardMaterial { base_color_map: Some(minimap.texture().into()), ..unlit(WHITE) };
    stage.pane(shown, scaled(8.0, 8.0, 1.0));

    stage.picture().assert_shows(0.0, 0.0, RED * 0.5);
    stage.scene.set_tint(marker, Vec4::splat(0.5)).unwrap();
    for (views, red) in [(1, 0.5), (1, 0.5), (7, 0.25), (1, 0.25)] {
        stage.picture().assert_shows(0.0, 0.0, RED * red);
        assert_eq!(stage.process.stats().views, views, "the minimap has five mipmaps");
    }
}

#[test]
fn a_clip_plane_cuts_objects_and_must_face_away_from_the_camera() {
    let mut stage = Stage::new();
    stage.view.camera.projection = Projection::default();
    stage.pane(unlit(GREEN), scaled(20.0, 20.0, 1.0));
    stage.pane(unlit(RED), at(0.0, 0.0, -9000.0) * scaled(2e4, 2e4, 1.0));
    stage.view.clip_plane = Some(Plane { point: Vec3::ZERO, normal: Vec3::new(0.5, 0.0, -1.0) });
    let picture = stage.picture();
    picture.assert_shows(0.2, 0.0, GREEN);
    picture.assert_shows(-0.2, 0.0, RED);
    for normal in [Vec3::Z, Vec3::ZERO, Vec3::NAN] {
        stage.view.clip_plane = Some(Plane { point: Vec3::ZERO, normal });
        assert_eq!(stage.try_render(), Err(FrameError::View { view: 0, cause: ViewError::ClipPlane }));
    }
}

#[test]
fn a_slow_view_is_redrawn_when_another_draws_over_it_or_blends_onto_it() {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit(RED.with_w(0.5)), scaled(8.0, 8.0, 1.0));
    stage.scene.set_layers(pane, Layers(2)).unwrap();
    let [mut main, mut inset, mut overlay] = [(); 3].map(|()| stage.view.clone());
    (main.layers, inset.layers, overlay.output) = (Layers::NONE, Layers::NONE, ViewOutput::Overlay);
    (inset.target, inset.background) = (main.target.viewport(Rect::new(0, 0, 64, 64)), GREEN);
    inset.refresh = Refresh::once();
    for _ in 0..2 {
        draw(&mut stage, &[main.clone(), inset.clone()]).assert_shows(-2.0, 2.0, GREEN);
    }
    main.refresh = Refresh::once();
    for _ in 0..2 {
        draw(&mut stage, &[main.clone(), overlay.clone()]).assert_shows(0.0, 0.0, RED * 0.5);
    }
}
