//! Budgets for requested views, procedural textures, and passes that supply data for each view.

use renderq::glam::UVec2;

use crate::stage::*;

fn shown(texture: &LiveTexture) -> StandardMaterial {
    StandardMaterial { base_color_map: Some(texture.texture().into()), ..unlit(WHITE) }
}

#[test]
fn a_procedural_texture_has_mipmaps_and_is_drawn_only_while_it_is_seen() {
    let stripes = "
        import renderq::screen::Pixel;
        @fragment fn fragment(pixel: Pixel) -> @location(0) vec4f {
            return vec4f(renderq::view::view.time, floor(pixel.position.x) % 2, 0, 1);
        }
    ";
    let mut stage = Stage::new();
    let texture =
        LiveTexture::procedural(&mut stage.scene, UVec2::splat(256), Shader::new("stripes", stripes)).unwrap();
    let material = stage.material(matt());
    stage.scene.replace_material(material, shown(&texture)).unwrap();
    let panes = [-2.0, 2.0].map(|x| stage.place(stage.square, material, at(x, 0.0, 0.0) * scaled(1.3, 1.3, 1.0)));
    for time in [0.25, 0.75] {
        stage.scene.set_time(time).unwrap();
        stage.picture().assert_shows(2.0, 0.0, Vec4::new(time, 0.5, 0.0, 1.0));
        assert_eq!(stage.process.stats().views, 1 + 9);
    }
    stage.scene.set_transforms(&panes, |_| at(50.0, 0.0, 0.0)).unwrap();
    assert_eq!(stage.render().views, 1);
    stage.scene.set_transforms(&panes, |_| Affine3A::IDENTITY).unwrap();
    stage.scene.replace_material(material, matt()).unwrap();
    assert_eq!(stage.render().views, 1);
}

#[test]
fn over_the_budget_the_least_prominent_requesters_are_refused() {
    let mut stage = Stage::new();
    stage.pane(unlit(GREEN), at(100.0, 0.0, 0.0) * scaled(9.0, 9.0, 1.0));
    let (camera, screens) =
        (Camera { transform: at(100.0, 0.0, 10.0), ..stage.view.camera }, [(-3.0, 1.0), (0.0, 2.0), (3.0, 1.5)]);
    for (x, size) in screens {
        let texture = LiveTexture::new(&mut stage.scene, UVec2::splat(4), camera).unwrap();
        stage.pane(shown(&texture), at(x, 0.0, 0.0) * scaled(size, size, 1.0));
    }
    for (budget, colors) in [(0, [BLACK; 3]), (1, [BLACK, GREEN, BLACK]), (2, [BLACK, GREEN, GREEN]), (3, [GREEN; 3])] {
        stage.process.settings.view_budget = budget;
        let picture = stage.picture();
        screens.into_iter().zip(colors).for_each(|((x, _), color)| picture.assert_shows(x, 0.0, color));
        assert_eq!(stage.process.stats().views_over_budget, 3 - budget as usize);
    }
}

#[test]
fn a_light_whose_map_is_refused_shines_without_shadow() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    stage.pane(matt(), scaled(8.0, 8.0, 1.0));
    for (x, range) in [(-2.0, 4.0), (2.0, 6.0)] {
        stage
            .scene
            .add_light(Light::point(Vec3::new(x, 0.0, 2.0), 8.0, range).aimed(Vec3::NEG_Z, 0.6, 0.7).with_shadow())
            .unwrap();
        let plate = stage.pane(matt(), at(x, 0.0, 1.0) * scaled(0.5, 0.5, 1.0));
        stage.scene.set_casting(plate, Casting::ShadowOnly).unwrap();
    }
    crate::shadows::assert_shadow(&stage.picture(), &[(-2.0, 0.0), (2.0, 0.0)], &[]);
    stage.process.settings.view_budget = 1;
    crate::shadows::assert_shadow(&stage.picture(), &[(2.0, 0.0)], &[(-2.0, 0.0)]);
}

#[test]
fn a_games_own_pass_supplies_each_view_with_its_own_data() {
    /// Supplies how many frames the view has had, and where its eye is.
    struct Diary;

    impl RenderingPass for Diary {
        fn plan(&self) -> PassPlan {
            PassPlan { outputs: vec![Output::PerView], ..Default::default() }
        }

        fn supply(&self, supply: &mut Supply<'_>) {
            let frames = supply.own.get::<u32>();
            *frames += 1;
            supply.outputs[0].push(&[Vec4::new(*frames as f32 / 4.0, supply.sight.eye().x, 0.0, 1.0)]);
        }
    }

    let mut stage = Stage::new();
    let shader =
        Shader::new("diary", "@fragment fn fragment() -> @location(0) vec4f { return renderq::inputs::diary; }");
    stage.recipe().resources.add("diary", PerView::Buffer);
    let show = ScreenEffect::new(shader, [Input::buffer("diary", "vec4f")]);
    stage.recipe().push(Node::pass("show", show).reads(["diary"]).writes([SCREEN]));
    assert!(matches!(stage.try_render(), Err(FrameError::Bake(BakeError::NeverWritten { .. }))));
    stage.recipe().insert_before("show", Node::pass("diary", Diary).writes(["diary"])).unwrap();
    stage.render();

    let half = |(x, left)| {
        View::new(Camera::looking_along(Vec3::X * x, Vec3::Z), stage.view.target.viewport(Rect::new(left, 0, 64, 128)))
    };
    let views = [(0.25, 0), (0.75, 64)].map(half);
    stage.process.render(&mut stage.scene, &views).unwrap();
    let picture = stage.read(&stage.view.target.clone());
    picture.assert_shows(-2.0, 0.0, Vec4::new(0.5, 0.25, 0.0, 1.0));
    picture.assert_shows(2.0, 0.0, Vec4::new(0.25, 0.75, 0.0, 1.0));
}

/// Shadows of both kinds, lights, a sky, a mirror, glass and a probe.
fn furnish(stage: &mut Stage) {
    stage.scene.set_time(0.0).unwrap();
    stage.scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() }).unwrap();
    stage.scene.set_sky(Some(crate::sky::six_colors(&stage.gpu))).unwrap();
    stage.view.camera = Camera::looking_at(Vec3::new(0.0, 9.0, 30.0), Vec3::ZERO);
    let probe =
        Probe::new(&mut stage.scene, &ProbeDescriptor { position: Vec3::Y * 4.0, size: 16, ..Default::default() });
    let glass = StandardMaterial { refraction: Some(Refraction::default()), ..Default::default() };
    let materials =
        [matt().into(), glass.into(), probe.unwrap().on(matt()).unwrap()].map(|it: Material| stage.material(it));
    for index in 0..9000 {
        let place = at((index % 100) as f32 - 50.0, 0.3, (index / 100) as f32 - 60.0) * scaled(0.3, 0.3, 0.3);
        stage.place(stage.cube, materials[if index % 97 < 2 { 1 + index % 97 } else { 0 }], place);
    }
    stage.pane(Water::default(), Affine3A::from_rotation_x(-std::f32::consts::FRAC_PI_2) * scaled(90.0, 90.0, 1.0));
    for index in 0..40 {
        let light = Light::point(Vec3::new(index as f32 - 20.0, 2.0, (index % 7) as f32), 9.0, 5.0);
        stage.scene.add_light(if index % 8 == 0 { light.with_shadow() } else { light }).unwrap();
    }
}

#[test]
fn requested_views_come_out_the_same_on_any_number_of_threads() {
    let frames = [1, 2, 7].map(|threads| {
        let mut stage = Stage::new();
        furnish(&mut stage);
        stage.process.settings.draws_per_worker = 64;
        pool(threads).install(|| stage.render());
        let drawn = stage.process.drawn(&stage.scene);
        let order: Vec<_> =
            drawn.map(|it| (it.view, it.pass.to_owned(), it.draw, format!("{:?}", it.object))).collect();
        (order, stage.read(&stage.view.target.clone()))
    });
    assert!(frames[0].0.len() > 50_000 && frames.iter().all(|frame| *frame == frames[0]));
}

#[test]
fn compiling_ahead_covers_shadows_mirrors_and_the_sky() {
    let mut stage = Stage::new();
    furnish(&mut stage);
    stage.process.compile_ahead(&stage.scene, &stage.view, |_, _| ()).unwrap();
    assert_eq!(stage.render().pipelines_compiled, 0);
}

#[test]
fn everything_runs_within_webgpus_default_limits_and_on_tiny_targets() {
    let (device, queue) = wgpu::Device::noop(&Default::default());
    let mut gpu = GPU.clone();
    (gpu.device, gpu.queue) = (device, queue);
    for recipe in [Recipe::forward(), Recipe::deferred()] {
        let mut stage = Stage::on(gpu.clone());
        stage.process.recipe = recipe;
        stage.recipe().set_all_switches(true);
        furnish(&mut stage);
        for (width, height) in [(1, 1), (8, 8), (800, 1), (640, 360)] {
            stage.view.target = Target::offscreen(&gpu.device, width, height).unwrap();
            let stats = stage.render();
            assert!(stats.views + stats.views_kept > 20);
        }
    }
}

#[test]
fn a_procedural_mask_shapes_the_shadow_of_an_unseen_caster_and_a_plain_texture_costs_nothing() {
    let left_half = "
        import renderq::screen::Pixel;
        @fragment fn fragment(pixel: Pixel) -> @location(0) vec4f { return vec4f(step(pixel.uv.x, 0.5)); }
    ";
    let mut stage = Stage::new();
    crate::shadows::sunlit_wall(&mut stage);
    let mask = LiveTexture::procedural(&mut stage.scene, UVec2::splat(64), Shader::new("mask", left_half)).unwrap();
    let material = stage.material(StandardMaterial { alpha: AlphaMode::Mask(0.5), ..shown(&mask) });
    stage.place(stage.square, material, at(-8.0, 0.0, 8.0) * scaled(4.0, 4.0, 1.0));
    crate::shadows::assert_shadow(&stage.picture(), &[(-1.0, 0.0)], &[(1.0, 0.0)]);
    stage.scene.replace_material(material, shown(&mask)).unwrap();
    stage.render();
    assert_eq!(stage.render().views, 1);
}

#[test]
fn a_view_of_no_steps_shows_the_sky() {
    let mut stage = Stage::new();
    furnish(&mut stage);
    stage.view.steps = Steps::NONE;
    stage.picture().assert_shows(0.0, 0.0, Vec4::new(0.5, 0.5, 0.1, 1.0));
}
