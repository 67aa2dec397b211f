//! The calls that tell what a frame did: times, picking, and why an object is not drawn.

use renderq::culling::FrustumPlane;
use renderq::glam::UVec2;

use crate::stage::*;

#[test]
fn each_reason_for_not_being_drawn_is_given_and_is_true() {
    let mut stage = Stage::new();
    let plain = Object::new(stage.square, stage.material(matt()), Affine3A::IDENTITY);
    let glass = stage.material(unlit(RED.with_w(0.5)));
    (stage.view.layers, stage.view.steps) = (Layers(1), [RenderingStep::Opaque].into_iter().collect());
    let outside = |x, y, z, plane| (Object { transform: at(x, y, z), ..plain }, Some(NotDrawn::Outside(plane)));
    let cases = [
        (plain, None),
        (Object { visible: false, ..plain }, Some(NotDrawn::Hidden)),
        (Object { layers: Layers(2), ..plain }, Some(NotDrawn::OtherLayers { object: Layers(2), view: Layers(1) })),
        (Object { casting: Casting::ShadowOnly, ..plain }, Some(NotDrawn::Casting(Casting::ShadowOnly))),
        (Object { material: glass, ..plain }, Some(NotDrawn::NoEffect(vec![RenderingStep::Transparent]))),
        outside(-5.0, 0.0, 0.0, FrustumPlane::Left),
        outside(5.0, 0.0, 0.0, FrustumPlane::Right),
        outside(0.0, 5.0, 0.0, FrustumPlane::Top),
        outside(0.0, -5.0, 0.0, FrustumPlane::Bottom),
        outside(0.0, 0.0, 11.0, FrustumPlane::Near),
        outside(0.0, 0.0, -95.0, FrustumPlane::Far),
    ];
    for (object, reason) in cases {
        let object = stage.scene.insert(object).unwrap();
        stage.render();
        assert_eq!(stage.drawn_by("opaque").contains(&object), reason.is_none());
        assert_eq!(stage.process.why_not_drawn(&stage.scene, &stage.view, object), Ok(reason));
    }
}

#[test]
fn timed_passes_report_their_pairs_and_times_and_draw_the_same() {
    let mut stage = Stage::new();
    crate::shadows::sunlit_wall(&mut stage);
    (-1..=1).for_each(|x| _ = stage.pane(unlit(RED.with_w(0.5)), at(2.0 * x as f32, 0.0, 1.0)));
    let untimed = stage.picture();
    stage.process.settings.times_passes = true;
    assert_eq!(stage.picture(), untimed);
    stage.render();

    let passes = Vec::from_iter(stage.process.passes());
    let transparent = passes.iter().find(|it| it.pass == "transparent").unwrap();
    assert!((transparent.view, transparent.pairs, transparent.draws) == (0, 3, 1) && !transparent.cpu_time.is_zero());
    let timed = stage.process.gpu_times().last().unwrap_or_default();
    let has_timestamps = stage.gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    for pass in ["depth-first", "opaque", "transparent", "tone mapping"] {
        assert_eq!(timed.iter().any(|it| &*it.pass == pass && !it.nanoseconds.is_empty()), has_timestamps, "{pass}");
    }
}

#[test]
fn a_pick_finds_the_nearest_object_through_holes_and_in_a_viewport() {
    let mut stage = Stage::new();
    let wall = stage.pane(matt(), scaled(6.0, 6.0, 1.0));
    let base_color_map = stage.strip(ColorSpace::Srgb, &[[255; 4], [0; 4]]);
    let fence = stage.pane(
        StandardMaterial { base_color_map, alpha: AlphaMode::Mask(0.5), ..matt() },
        at(0.0, 2.0, 1.0) * scaled(2.0, 1.0, 1.0),
    );
    let far_away = Object { transform: at(99.0, 0.0, 0.0), ..stage.scene.object(wall).unwrap() };
    stage.scene.insert_many(vec![far_away; 70_000]).unwrap();
    let glass = stage.pane(unlit(RED.with_w(0.5)), at(2.0, -2.0, 1.0));
    stage.view.target =
        Target::offscreen(&stage.gpu.device, 300, 200).unwrap().viewport(Rect::new(100, 50, SIDE, SIDE));
    let mut picker = Picker::new(&stage.gpu.device);
    for (x, y, expected) in [
        (56, 32, Some(fence)),
        (72, 32, Some(wall)),
        (88, 96, Some(glass)),
        (87, 96, Some(wall)),
        (2, 2, None),
        (140, 64, None),
    ] {
        assert_eq!(
            picker.pick(&mut stage.scene, &stage.view, UVec2::new(100 + x, 50 + y)).unwrap(),
            expected,
            "{x}, {y}"
        );
    }
}

#[test]
fn a_lent_depth_texture_holds_the_scenes_depth() {
    for mut stage in both_recipes() {
        stage.pane(matt(), at(2.0, 0.0, -15.0));
        let texture = |side| {
            let size = wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 };
            let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
            let (format, dimension) = (wgpu::TextureFormat::Depth32Float, wgpu::TextureDimension::D2);
            let descriptor = wgpu::TextureDescriptor {
                label: None,
                size,
                mip_level_count: 1,
                sample_count: 1,
                dimension,
                format,
                usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            };
            GPU.device.create_texture(&descriptor).create_view(&Default::default())
        };
        stage.view.depth = Some(texture(SIDE / 2));
        assert!(stage.try_render().unwrap_err().to_string().contains("depth"));
        let (depth, mut resources) = (texture(SIDE), Resources::default());
        stage.view.depth = Some(depth.clone());
        stage.render();

        resources.add("depth of the host", depth);
        let shader = "import renderq::inputs::source_at; import renderq::screen::Pixel;
            @fragment fn fragment(pixel: Pixel) -> @location(0) vec4f { return vec4f(source_at(pixel.uv), 0, 0, 1); }";
        let show = ScreenEffect::new(Shader::new("show depth", shader), [Input::texture("source")]);
        stage.view = View::of_recipe(Recipe::of_effect("show", show, resources).into(), stage.view.target.clone());
        let picture = stage.picture();
        picture.assert_shows(2.0, 0.0, RED * 0.75);
        picture.assert_shows(0.0, 0.0, BLACK);
    }
}
