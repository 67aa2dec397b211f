//! Recipes that a game reshapes.

use std::any::Any;
use std::sync::Arc;

use wgpu::TextureFormat;
use wgpu::util::DeviceExt;

use crate::stage::*;

shader_struct! {
    struct Paint { color: Vec4 }
}

/// A screen effect that returns `expression`, in which `inputs` is its inputs' module.
fn effect<const N: usize>(expression: &str, inputs: [Input; N]) -> ScreenEffect {
    let body = expression.replace("inputs::", "renderq::inputs::");
    let source = format!(
        "@fragment fn fragment(pixel: renderq::screen::Pixel) -> @location(0) vec4f {{ let uv = pixel.uv; return {body}; }}"
    );
    ScreenEffect::new(Shader::new("test effect", source), inputs)
}

#[test]
fn one_pass_serves_twice_with_other_bindings_and_filters_chain_in_any_subset() {
    let mut stage = Stage::new();
    stage.pane(unlit(RED), Affine3A::IDENTITY);
    let halfway = effect(
        "mix(inputs::source_at(uv), inputs::paint.color, 0.5)",
        [Input::texture("source"), Input::constants::<Paint>("paint")],
    );
    for (name, color) in [("green", GREEN), ("blue", BLUE)] {
        stage.recipe().resources.add(name, Paint { color });
        stage
            .recipe()
            .insert_before("display", Node::pass(name, halfway.clone()).reads(["hdr", name]).filters("hdr"))
            .unwrap();
    }
    stage.picture().assert_shows(0.0, 0.0, (RED + GREEN) * 0.25 + BLUE * 0.5);
    stage.switch("green", false);
    stage.picture().assert_shows(0.0, 0.0, (RED + BLUE) * 0.5);
    stage.tune::<Paint>("blue").color = WHITE;
    stage.picture().assert_shows(0.0, 0.0, (RED + WHITE) * 0.5);
    stage.tune::<Paint>("blue").color = Vec4::NAN;
    assert!(matches!(stage.try_render(), Err(FrameError::Resource { name, .. }) if name == "blue"));
    drop(stage.recipe().remove("blue").unwrap());
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn nested_target_groups_have_their_own_formats_sizes_and_clear_values() {
    let mut stage = Stage::new();
    stage.pane(
        StandardMaterial { base_color: GREEN, emissive: Vec3::X * 0.5, ..Default::default() },
        scaled(4.0, 4.0, 1.0),
    );
    let recipe = stage.recipe();
    let fixed = |format, clear| RenderTarget {
        clear: Some(clear),
        ..RenderTarget::new(format).sized(TargetSize::Pixels((40, 24).into()))
    };
    let targets = [
        ("a", fixed(TextureFormat::Rgba8Unorm, BLUE)),
        ("b", fixed(TextureFormat::Rg16Float, BLACK)),
        ("c", fixed(TextureFormat::Rgba32Float, WHITE * 0.25)),
        ("z", fixed(TextureFormat::Depth24PlusStencil8, WHITE * 0.125)),
    ];
    targets.into_iter().for_each(|(name, target)| recipe.resources.add(name, target));
    recipe.resources.add("size", RenderTarget::new(TextureFormat::Rg32Float).sized(TargetSize::Relative(0.25)));
    let probe = Node::pass("probe", effect("vec4f(inputs::source_size() / 100, 0, 1)", [Input::texture("source")]))
        .reads(["a"]);
    let children =
        [Node::group("inner", [Node::pass("surfaces", GBufferPass)]), Node::target_group("other", ["size"], [probe])];
    recipe.push(Node::target_group("outer", ["a", "b", "c", "z"], children));
    assert!(!stage.process.live_passes().unwrap().contains(&"surfaces"), "nothing needs it yet");

    let size = Vec4::new(0.4, 0.24, 0.0, 1.0);
    for (target, inside, outside) in
        [("a", GREEN, BLUE), ("c", RED * 0.5, WHITE * 0.25), ("z", WHITE * 0.9, WHITE * 0.125), ("size", size, size)]
    {
        stage.recipe().show(Some(target));
        let picture = stage.picture();
        picture.assert_shows(0.0, 0.0, inside);
        picture.assert_shows(3.0, 3.0, outside);
    }
    stage.switch("outer", false);
    assert!(matches!(stage.try_render(), Err(FrameError::Bake(BakeError::NeverWritten { .. }))));
}

#[test]
fn relative_targets_follow_the_screen() {
    let mut stage = Stage::new();
    stage.recipe().resources.add("half", RenderTarget::new(TextureFormat::R8Unorm).sized(TargetSize::Relative(0.5)));
    stage.recipe().push(Node::pass("fill", effect("vec4f(1)", [])).writes(["half"]));
    stage.recipe().push(
        Node::pass("probe", effect("vec4f(inputs::half_size() / 100, 0, 1)", [Input::texture("half")]))
            .reads(["half"])
            .writes([SCREEN]),
    );
    for (width, height, expected) in [(128, 64, (0.64, 0.32)), (39, 160, (0.2, 0.8))] {
        stage.view.target = Target::offscreen(&GPU.device, width, height).unwrap();
        stage.picture().assert_shows(0.0, 0.0, Vec4::new(expected.0, expected.1, 0.0, 1.0));
    }
}

#[test]
fn a_pass_reads_the_games_textures_environment_maps_and_buffers() {
    let texture = |layers, dimension, texel: [u8; 4]| {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: Some(dimension),
        };
        let texture = GPU.device.create_texture_with_data(
            &GPU.queue,
            &descriptor,
            Default::default(),
            &texel.repeat(layers as usize),
        );
        texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
    };
    let (flat, cube) = (wgpu::TextureViewDimension::D2, wgpu::TextureViewDimension::Cube);
    let (contents, usage) = (bytemuck::bytes_of(&0.5f32), wgpu::BufferUsages::STORAGE);
    let mut stage = Stage::new();
    let resources = &mut stage.recipe().resources;
    resources.add("image", texture(1, flat, [255, 0, 0, 255]));
    resources.add("sky", EnvironmentMap::from(texture(6, cube, [0, 255, 0, 255])));
    resources
        .add("data", GPU.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage }));
    let inputs = [Input::texture("image"), Input::environment("sky"), Input::buffer("data", "array<f32>")];
    let sum = effect("inputs::image_at(uv) + inputs::sky_at(vec3f(1, 0, 0), 0) * inputs::data[0]", inputs);
    stage.recipe().push(Node::pass("sum", sum).reads(["image", "sky", "data"]).writes([SCREEN]));
    stage.picture().assert_shows(0.0, 0.0, RED + GREEN * 0.5);

    *stage.tune("image") = texture(1, flat, [0, 0, 255, 255]);
    stage.picture().assert_shows(0.0, 0.0, BLUE + GREEN * 0.5);
    *stage.tune("image") = texture(6, cube, [0; 4]);
    assert!(matches!(stage.try_render(), Err(FrameError::Inputs { pass, .. }) if pass == "sum"));
}

/// Copies a colour from a value into a buffer, and takes a new colour from events.
struct Relay;

impl RenderingPass for Relay {
    fn plan(&self) -> PassPlan {
        PassPlan { inputs: vec![Input::value::<Vec4>("color")], outputs: vec![Output::Buffer], ..Default::default() }
    }

    fn encode(&self, encoder: &mut wgpu::CommandEncoder, context: &PassContext<'_>) {
        let (contents, usage) = (bytemuck::bytes_of(context.input::<Vec4>(0).unwrap()), wgpu::BufferUsages::COPY_SRC);
        let source = GPU.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
        encoder.copy_buffer_to_buffer(&source, 0, context.output_buffer(0).unwrap(), 0, 16);
    }

    fn on_event(&self, event: &dyn Any, resources: &mut Resources) {
        if let Some(&color) = event.downcast_ref::<Vec4>() {
            *resources.get_mut("color").unwrap() = color;
        }
    }
}

#[test]
fn a_pass_without_targets_encodes_its_own_commands_and_hears_events() {
    let (mut stage, usage) = (Stage::new(), wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST);
    let recipe = stage.recipe();
    recipe.resources.add("color", RED);
    recipe.resources.add(
        "relayed",
        GPU.device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false }),
    );
    recipe.push(Node::group("group", [Node::pass("relay", Relay).reads(["color"]).writes(["relayed"])]));
    recipe.push(
        Node::pass("fill", effect("inputs::relayed", [Input::buffer("relayed", "vec4f")]))
            .reads(["relayed"])
            .writes([SCREEN]),
    );
    stage.picture().assert_shows(0.0, 0.0, RED);
    stage.process.send_event(&BLUE);
    stage.picture().assert_shows(0.0, 0.0, BLUE);
}

#[test]
fn a_pass_that_is_split_has_one_first_piece_and_each_sees_its_input() {
    struct Witness(Arc<std::sync::Mutex<Vec<(bool, TextureFormat)>>>);

    impl RenderingPass for Witness {
        fn plan(&self) -> PassPlan {
            let visit = Visit::new(RenderingStep::Opaque, SortOrder::BackToFront);
            PassPlan { inputs: vec![Input::texture("a")], outputs: vec![Output::Color], ..PassPlan::visiting(visit) }
        }

        fn record(&self, recorder: &mut PassRecorder<'_>) {
            let input = recorder.context().input_texture(0).unwrap();
            self.0.lock().unwrap().push((recorder.is_first_piece(), input.texture().format()));
        }
    }

    let (mut stage, pieces) = (Stage::on(Gpu::noop().unwrap()), Arc::default());
    stage.recipe().push(Node::pass("witness", Witness(Arc::clone(&pieces))).reads(["hdr"]).writes([SCREEN]));
    (stage.process.settings.draws_per_worker, stage.process.settings.multi_draw) = (1, false);
    let material = stage.material(unlit(RED));
    for depth in 0..64u8 {
        stage.place([stage.square, stage.cube][usize::from(depth % 2)], material, at(0.0, 0.0, -f32::from(depth)));
    }
    pool(4).install(|| stage.render());
    let pieces = pieces.lock().unwrap();
    assert!(pieces.len() > 1 && pieces.iter().all(|&(_, format)| format == TextureFormat::Rgba16Float), "{pieces:?}");
    assert_eq!(pieces.iter().filter(|(is_first, _)| *is_first).count(), 1);
}

#[test]
fn a_viewport_does_not_leak_into_a_pass_that_shares_the_render_pass() {
    struct Narrow;

    impl RenderingPass for Narrow {
        fn plan(&self) -> PassPlan {
            PassPlan { outputs: vec![Output::Color, Output::Depth], own_draws: 1, ..Default::default() }
        }

        fn record(&self, recorder: &mut PassRecorder<'_>) {
            recorder.pass().set_scissor_rect(0, 0, 1, 1);
        }
    }

    let mut stage = Stage::new();
    stage.recipe().insert_before("opaque", Node::pass("narrow", Narrow)).unwrap();
    stage.pane(unlit(RED), Affine3A::IDENTITY);
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn a_games_own_step_is_drawn_in_its_own_order() {
    struct InStep(RenderingStep);

    impl Effect for InStep {
        fn step(&self) -> RenderingStep {
            self.0
        }

        fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
            Material::from(unlit(WHITE)).effects.effects()[0].pipeline(variant)
        }
    }

    let (mut stage, cards) = (Stage::new(), RenderingStep::custom("cards").unwrap());
    assert!(RenderingStep::custom("cards") == Ok(cards) && RenderingStep::custom("other") != Ok(cards));
    let by_rank = SortOrder::Custom(Arc::new(|item| item.user_data as u32));
    let pass = Planned(PassPlan { outputs: vec![Output::Color], ..PassPlan::visiting(Visit::new(cards, by_rank)) });
    stage.recipe().insert_after("transparent", Node::pass("cards", pass)).unwrap();
    let material = stage.material(Material { effects: MetaEffect::new(InStep(cards)), ..unlit(WHITE).into() });
    let [second, third, first] = [(20, RED, 3.0), (30, GREEN, 1.0), (10, BLUE, 2.0)].map(|(user_data, tint, z)| {
        stage.scene.insert(Object { user_data, tint, ..Object::new(stage.square, material, at(0.0, 0.0, z)) }).unwrap()
    });
    stage.picture().assert_shows(0.0, 0.0, GREEN);
    assert_eq!(stage.drawn_by("cards"), [first, second, third]);
    stage.switch("cards", false);
    assert_eq!(stage.render().pairs, 0);
}
