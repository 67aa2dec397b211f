//! A game's own effects, passes, renderables and cullers, on the public traits.

use std::sync::{Arc, Mutex};

use wgpu::util::DeviceExt;

use crate::stage::*;

const FLAT: &str = "
    import renderq::object::{clip_position, object_parameters, object_transform};

    @if(OWN_COLOR) @group(3) @binding(0) var<uniform> own_color: vec4f;

    struct Point { @builtin(position) @invariant clip: vec4f, @location(0) color: vec4f }

    @vertex fn vertex(@location(0) object: u32, @location(1) position: vec3f) -> Point {
        var local = position;
        @if(HALF) { local *= 0.5; }
        return Point(clip_position(object_transform(object), local), object_parameters(object));
    }

    @vertex fn fan(@location(0) object: u32, @builtin(vertex_index) corner: u32) -> Point {
        let angle = f32(corner / 3 + corner % 3 / 2) * radians(90);
        let local = select(vec3f(cos(angle), sin(angle), 0), vec3f(0), corner % 3 == 0);
        return Point(clip_position(object_transform(object), local), object_parameters(object));
    }

    @fragment fn fragment(in: Point) -> @location(0) vec4f {
        var color = in.color;
        @if(OWN_COLOR) { color = own_color; }
        return color;
    }
";

/// Draws an object in the colour of its parameters, and notes what it is asked for.
#[derive(Clone)]
struct Flat {
    step: RenderingStep,
    purpose: Purpose,
    spec: PipelineSpec,
    bindings: Option<EffectBindings>,
    asked: Arc<Mutex<Vec<Variant>>>,
}

impl Flat {
    fn new(step: RenderingStep) -> Self {
        Self {
            step,
            purpose: Purpose::COLOR,
            spec: PipelineSpec::new(Shader::new("flat", FLAT)),
            bindings: None,
            asked: Arc::default(),
        }
    }

    fn with_feature(mut self, feature: &'static str) -> Self {
        self.spec.features.push(feature);
        self
    }
}

impl Effect for Flat {
    fn step(&self) -> RenderingStep {
        self.step
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        self.asked.lock().unwrap().push(variant.clone());
        (variant.purpose == self.purpose).then(|| self.spec.clone())
    }

    fn bindings(&self) -> Option<EffectBindings> {
        self.bindings.clone()
    }
}

fn colored(
    stage: &mut Stage,
    geometry: GeometryHandle,
    material: MaterialHandle,
    transform: Affine3A,
    color: Vec4,
) -> ObjectHandle {
    stage.scene.insert(Object { parameters: color, ..Object::new(geometry, material, transform) }).unwrap()
}

#[test]
fn a_meta_effect_lands_in_the_step_of_each_of_its_effects() {
    let mut stage = Stage::new();
    let [first, rest @ ..] = RenderingStep::BUILT_IN;
    let everywhere =
        rest.iter().fold(MetaEffect::new(Flat::new(first)), |effects, &step| effects.with(Flat::new(step)));
    let pass = Planned(PassPlan::visiting(Visit::new(first, SortOrder::ByEffect)));
    stage.recipe().insert_before("opaque", Node::pass("early", pass)).unwrap();
    let (object, plain) =
        (stage.pane(Material::new(everywhere), Affine3A::IDENTITY), stage.pane(unlit(RED), at(2.0, 0.0, 0.0)));

    let stats = stage.render();
    assert_eq!((stats.visible, stats.pairs), (2, 7));
    assert_eq!(RenderingStep::BUILT_IN.map(|step| stage.process.queues(0)[0].pair_count(step)), [1, 1, 2, 1, 1, 1]);
    let passes: Vec<_> =
        stage.process.drawn(&stage.scene).filter(|drawn| drawn.object == object).map(|drawn| drawn.pass).collect();
    assert_eq!(passes, ["early", "opaque", "liquids", "transparent", "post-process", "final"]);
    assert!(stage.drawn_by("opaque").contains(&plain));

    stage.view.steps = [RenderingStep::Final].into_iter().collect();
    assert_eq!(stage.render().pairs, 1);
}

#[test]
fn a_second_effect_draws_over_a_standard_material() {
    let cases =
        [(RED, RenderingStep::Opaque), (RED.with_w(0.5), RenderingStep::Transparent), (RED, RenderingStep::Final)];
    for (base, step) in cases {
        let (mut stage, mut material) = (Stage::new(), Material::from(unlit(base)));
        material.effects = material.effects.with(Flat::new(step).with_feature("HALF"));
        let (square, material) = (stage.square, stage.material(material));
        colored(&mut stage, square, material, scaled(3.0, 3.0, 1.0), GREEN);
        let picture = stage.picture();
        picture.assert_shows(0.0, 0.0, GREEN);
        picture.assert_shows(1.2, 0.0, base * base.w);
    }
}

#[test]
fn an_effect_is_asked_once_for_each_variant_and_may_decline() {
    const MASK: Purpose = Purpose("mask");
    let (mut stage, effect) = (Stage::new(), Flat { purpose: MASK, ..Flat::new(RenderingStep::Opaque) });
    let visit = Visit { purpose: MASK, ..Visit::new(RenderingStep::Opaque, SortOrder::ByEffect) };
    let mask = Planned(PassPlan { outputs: vec![Output::Color], ..PassPlan::visiting(visit) });
    stage.recipe().insert_after("opaque", Node::pass("mask", mask)).unwrap();
    let (material, meshes) =
        (stage.material(Material::new(MetaEffect::new(effect.clone()))), [stage.square, stage.cube]);
    for (index, sign) in [1.0, 1.0, -1.0, -1.0].into_iter().enumerate() {
        colored(&mut stage, meshes[index % 2], material, at(index as f32, 0.0, 0.0) * scaled(sign, 1.0, 1.0), GREEN);
    }
    let standard = stage.pane(unlit(RED), at(-2.0, 0.0, 0.0));
    stage.render();
    let picture = stage.picture();
    (0..4u8).for_each(|x| picture.assert_shows(x.into(), 0.0, GREEN));
    assert_eq!((stage.drawn_by("opaque"), stage.drawn_by("mask").len()), (vec![standard], 4));

    use wgpu::FrontFace::{Ccw, Cw};
    let (hdr, depth) = (Some(wgpu::TextureFormat::Rgba16Float), Some(wgpu::TextureFormat::Depth32Float));
    let expected = [(Purpose::DEPTH, None, depth), (Purpose::COLOR, hdr, depth), (MASK, hdr, None)]
        .map(|pass| [(pass, Ccw), (pass, Cw)]);
    let asked = effect.asked.lock().unwrap();
    let asked: Vec<_> = asked
        .iter()
        .map(|asked| ((asked.purpose, asked.color_formats.first().copied(), asked.depth_format), asked.front_face))
        .collect();
    assert_eq!(asked, expected.as_flattened());
}

#[test]
fn tints_and_parameters_do_not_split_a_draw() {
    let mut stage = Stage::new();
    let (square, white) = (stage.square, stage.material(unlit(WHITE)));
    let flat = stage.material(Material::new(MetaEffect::new(Flat::new(RenderingStep::Opaque))));
    let tinted = [-2.0, 0.0, 2.0].map(|x| stage.place(square, white, at(x, 2.0, 0.0)));
    let custom = [-2.0, 0.0, 2.0].map(|x| stage.place(square, flat, at(x, -2.0, 0.0)));
    for colors in [[RED, GREEN], [BLUE, RED]] {
        for (index, color) in colors.into_iter().enumerate() {
            stage.scene.set_tint(tinted[index], color).and(stage.scene.set_parameters(custom[index], color)).unwrap();
        }
        let picture = stage.picture();
        for (x, tint, parameters) in [(-2.0, colors[0], colors[0]), (0.0, colors[1], colors[1]), (2.0, WHITE, BLACK)] {
            picture.assert_shows(x, 2.0, tint);
            picture.assert_shows(x, -2.0, parameters);
        }
        assert_eq!(stage.draws_of("opaque"), 2);
    }
    // Whoever takes over a slot does not inherit its tint.
    stage.scene.remove(tinted[0]).unwrap();
    stage.place(square, white, Affine3A::IDENTITY);
    stage.picture().assert_shows(0.0, 0.0, WHITE);
}

#[test]
fn effects_with_one_pipeline_keep_their_own_bindings() {
    let (mut stage, device) = (Stage::new(), &GPU.device);
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entries =
        &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None }];
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    for (x, color) in [(-2.0, RED), (2.0, BLUE)] {
        let (contents, usage) = (bytemuck::bytes_of(&color), wgpu::BufferUsages::UNIFORM);
        let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        let effect = Flat {
            bindings: Some(EffectBindings { layout: layout.clone(), group }),
            ..Flat::new(RenderingStep::Opaque)
        };
        stage.pane(Material::new(MetaEffect::new(effect.with_feature("OWN_COLOR"))), at(x, 0.0, 0.0));
    }
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, RED);
    picture.assert_shows(2.0, 0.0, BLUE);
    assert_eq!(stage.process.stats().pipelines_compiled, 2, "this effect's, and tone mapping");
}

/// Quarters of a diamond, without any buffer. A shape is a number of quarters.
struct Fans {
    claimed_size: f32,
}

impl Renderable for Fans {
    fn bounds(&self, _: Shape) -> Aabb {
        Aabb::from_center_size(Vec3::ZERO, Vec3::splat(self.claimed_size))
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        for (Shape(quarters), instances) in run.draws() {
            run.pass().draw(0..3 * quarters, instances);
        }
    }
}

#[test]
fn a_renderable_that_is_no_mesh_is_culled_instanced_and_sorted_among_meshes() {
    let mut stage = Stage::new();
    let mut effect = Flat::new(RenderingStep::Transparent);
    effect.spec = PipelineSpec { vertex: "fan", blend: Some(wgpu::BlendState::ALPHA_BLENDING), ..effect.spec };
    effect.spec.depth.write = false;
    let (fans, material) = (
        stage.scene.add_renderable(Fans { claimed_size: 2.0 }).unwrap(),
        stage.material(Material::new(MetaEffect::new(effect))),
    );
    let [one, four] = [1, 4].map(|quarters| stage.scene.add_geometry(fans, Shape(quarters)).unwrap());
    let glass = GREEN.with_w(0.5);
    colored(&mut stage, one, material, at(0.0, 2.5, 2.0), GREEN);
    for (x, z) in [(-2.0, 1.0), (2.0, -1.0), (0.0, -2.0), (6.0, 0.0)] {
        colored(&mut stage, four, material, at(x, 0.0, z), glass);
    }
    stage.pane(unlit(RED.with_w(0.5)), scaled(6.0, 0.5, 1.0));

    let picture = stage.picture();
    picture.assert_shows(0.3, 2.8, GREEN);
    picture.assert_shows(-0.3, 2.8, BLACK);
    picture.assert_shows(-2.0, 0.0, GREEN * 0.5 + RED * 0.25);
    picture.assert_shows(2.0, 0.0, GREEN * 0.25 + RED * 0.5);
    assert_eq!((stage.process.stats().visible, stage.draws_of("transparent")), (5, 4));

    stage.scene.renderable_mut::<Fans>(fans).unwrap().claimed_size = 5.0;
    stage.scene.refresh_bounds(four).unwrap();
    assert_eq!(stage.render().visible, 6);
    assert_eq!(stage.scene.remove_renderable(fans), Err(SceneError::InUse { kind: HandleKind::Renderable, users: 2 }));
}

struct RightHalf;

impl Culler for RightHalf {
    fn sees(&self, bounds: &Aabb) -> bool {
        bounds.max().x > 0.0
    }
}

#[test]
fn a_view_takes_the_games_own_culler() {
    let mut stage = Stage::new();
    let [_, right] = [-2.0, 2.0].map(|x| stage.pane(unlit(RED), at(x, 0.0, 0.0)));
    stage.view.culler = Some(Arc::new(RightHalf));
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, BLACK);
    picture.assert_shows(2.0, 0.0, RED);
    assert_eq!(stage.drawn_by("opaque"), [right]);
}

/// Draws nothing, and asks for the view from 100 units to the right of its object.
struct Monitor(Target);

impl Effect for Monitor {
    fn step(&self) -> RenderingStep {
        RenderingStep::Opaque
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }

    fn requests_views(&self) -> Asked {
        Asked::PerObject
    }

    fn request_views(&self, requester: &Requester, requests: &mut ViewRequests<'_>) {
        let mut view = requests.sight.view.clone();
        view.camera.transform = at(requester.transform.translation.x + 100.0, 0.0, 10.0);
        view.target = self.0.clone();
        requests.request([view]);
    }
}

fn monitor(stage: &mut Stage) -> MaterialHandle {
    let target = Target::offscreen(&stage.gpu.device, 64, 64).unwrap();
    let feed = stage.scene.add_external_texture(target.view().texture()).unwrap();
    let mut material = Material::from(StandardMaterial { base_color_map: Some(feed.into()), ..unlit(WHITE) });
    material.effects = material.effects.with(Monitor(target));
    stage.material(material)
}

#[test]
fn a_requested_view_is_drawn_first_in_the_same_frame_and_only_while_its_requester_is_seen() {
    let mut stage = Stage::new();
    let screen = monitor(&mut stage);
    let screens = [-2.0, 2.0].map(|y| stage.place(stage.square, screen, at(0.0, y, 0.0) * scaled(3.0, 3.0, 1.0)));
    let actor = stage.pane(unlit(GREEN), at(98.0, 0.0, 0.0) * scaled(4.0, 8.0, 1.0));
    for x in [-1.0, 1.0] {
        stage.scene.set_transform(actor, at(100.0 + 2.0 * x, 0.0, 0.0) * scaled(4.0, 8.0, 1.0)).unwrap();
        let picture = stage.picture();
        for y in [-2.0, 2.0] {
            picture.assert_shows(x, y, GREEN);
            picture.assert_shows(-x, y, BLACK);
        }
        assert_eq!(stage.process.stats().views, 2, "both screens share one request");
    }
    stage.scene.set_transforms(&screens, |_| at(-50.0, 0.0, 0.0)).unwrap();
    assert_eq!(stage.render().views, 1);
}

#[test]
fn a_shared_view_is_drawn_before_every_view_that_requested_it() {
    // Whichever of the two the walk meets first.
    for side in [-2.0, 2.0] {
        let mut stage = Stage::new();
        let [outer, inner] = [(); 2].map(|()| monitor(&mut stage));
        for (screen, x, size) in [(outer, side, 3.0), (inner, -side, 3.0), (inner, 100.0 + side, 3.0)] {
            stage.place(stage.square, screen, at(x, 0.0, 0.0) * scaled(size, size, 1.0));
        }
        stage.pane(unlit(GREEN), at(100.0 - side, 0.0, 1.0) * scaled(3.0, 3.0, 1.0));
        stage.picture().assert_shows(side, 0.0, GREEN);
        assert_eq!(stage.process.stats().views, 3);
    }
}

#[test]
fn a_view_cannot_show_its_target_in_a_pass_that_writes_it() {
    let (mut stage, mut effect) = (Stage::new(), Flat::new(RenderingStep::Final));
    effect.spec.material_textures = true;
    let mut material = Material::new(MetaEffect::new(effect));
    material.textures[0] = Some(stage.scene.add_external_texture(stage.view.target.view().texture()).unwrap().into());
    stage.pane(material, Affine3A::IDENTITY);
    assert!(matches!(stage.try_render(), Err(FrameError::View { view: 0, cause: ViewError::Target(_) })));
}

/// A square drawn as an indexed strip.
struct Strip([wgpu::Buffer; 2]);

impl Renderable for Strip {
    fn layout(&self) -> VertexLayout {
        const POSITIONS: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
            array_stride: 12,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![1 => Float32x3],
        };
        let (topology, strip_index_format) = (wgpu::PrimitiveTopology::TriangleStrip, Some(wgpu::IndexFormat::Uint16));
        VertexLayout { buffers: vec![POSITIONS], topology, strip_index_format, has_items: false }
    }

    fn bounds(&self, _: Shape) -> Aabb {
        Aabb::from_center_size(Vec3::ZERO, Vec3::ONE)
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(1, self.0[0].slice(..));
        pass.set_index_buffer(self.0[1].slice(..), wgpu::IndexFormat::Uint16);
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        run.draw_indexed(|_| IndexedShape { indices: 0..4, base_vertex: 0 });
    }
}

#[test]
fn a_renderable_brings_its_own_buffers_and_topology() {
    let (mut stage, corners) = (Stage::new(), MeshData::rectangle(Vec2::ONE).positions);
    let buffer = |contents, usage| {
        GPU.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    };
    let strip = Strip([
        buffer(bytemuck::cast_slice(&corners), wgpu::BufferUsages::VERTEX),
        buffer(bytemuck::cast_slice(&[0u16, 2, 1, 3]), wgpu::BufferUsages::INDEX),
    ]);
    let strip = stage.scene.add_renderable(strip).and_then(|strip| stage.scene.add_geometry(strip, Shape(0))).unwrap();
    let material = stage.material(Material::new(MetaEffect::new(Flat::new(RenderingStep::Opaque))));
    colored(&mut stage, strip, material, Affine3A::IDENTITY, GREEN);
    assert_eq!(stage.picture().coverage(), 16 * 16);
}

#[test]
fn requests_nest_as_deep_as_the_settings_allow() {
    let mut stage = Stage::new();
    for x in [0.0, 100.0, 200.0] {
        let screen = monitor(&mut stage);
        stage.place(stage.square, screen, at(x, 0.0, 0.0) * scaled(6.0, 6.0, 1.0));
    }
    stage.pane(unlit(GREEN), at(300.0, 0.0, 0.0) * scaled(8.0, 8.0, 1.0));
    for (depth, views, refused, color) in [(2, 3, 1, BLACK), (3, 4, 0, GREEN)] {
        stage.process.settings.view_depth = depth;
        stage.picture().assert_shows(0.0, 0.0, color);
        assert_eq!((stage.process.stats().views, stage.process.stats().views_too_deep), (views, refused));
    }
}

#[test]
fn a_broken_effect_is_an_error_that_names_it_and_the_next_frame_runs() {
    let broken = |spec| Flat { spec, ..Flat::new(RenderingStep::Opaque) };
    let specs = [
        (PipelineSpec { fragment: None, ..PipelineSpec::new(Shader::new("broken", FLAT)) }, "no fragment"),
        (PipelineSpec::new(Shader::new("broken", "\u{feff}\r\nfn vertex( {")), "broken:2: "),
        (
            PipelineSpec::new(Shader::new("broken", "import renderq::nothing::x; @vertex fn vertex() { x(); }")),
            "nothing",
        ),
        (PipelineSpec { vertex: "misspelt", ..PipelineSpec::new(Shader::new("broken", FLAT)) }, "misspelt"),
        (PipelineSpec { features: vec!["OWN_COLOR"], ..PipelineSpec::new(Shader::new("broken", FLAT)) }, "binding"),
    ];
    let mut stage = Stage::new();
    for (x, (spec, hint)) in (-2i8..).zip(specs) {
        stage.pane(unlit(RED), at(x.into(), 2.0, 0.0));
        let culprit = stage.pane(Material::new(MetaEffect::new(broken(spec))), Affine3A::IDENTITY);
        for _ in 0..2 {
            let Err(FrameError::Shader(error)) = stage.try_render() else { panic!("{hint} was accepted") };
            assert!(error.shader == "broken" && error.to_string().contains(hint), "{error}");
        }
        stage.scene.remove(culprit).unwrap();
        stage.picture().assert_shows(x.into(), 2.0, RED);
    }
}

#[test]
fn an_effect_in_a_step_that_no_pass_visits_is_an_error() {
    let mut stage = Stage::new();
    _ = stage.recipe().remove("live textures").unwrap();
    stage.pane(Material::new(MetaEffect::new(Flat::new(RenderingStep::PreProcess))), Affine3A::IDENTITY);
    let Err(FrameError::StepNotVisited { effect, step }) = stage.try_render() else { panic!("it was accepted") };
    assert!(effect.ends_with("Flat") && step == RenderingStep::PreProcess);
    stage.view.steps = [RenderingStep::Opaque].into_iter().collect();
    assert_eq!(stage.render().pairs, 0);
}
