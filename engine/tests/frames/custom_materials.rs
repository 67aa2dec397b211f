//! Materials written as a surface function, in every pass.

use wgpu::util::DeviceExt;
use wgpu::{CompareFunction, StencilOperation};

use crate::stage::*;

shader_struct! {
    /// Of every alignment.
    #[derive(Default)]
    pub(crate) struct Mixed { count: u32, color: Vec3, signed: i32, pair: Vec2, table: [Vec4; 2], last: f32 }
}

shader_struct! {
    struct Wind { push: f32, color: Vec3 }
}

/// A shader whose surface is changed by `statements`, followed by `more` code.
pub(crate) fn surface(statements: &str, more: &str) -> String {
    format!(
        "import renderq::own;\nimport renderq::surface::{{Point, Surface, Vertex, plain_surface}};\n\
         fn surface(point: Point) -> Surface {{\nvar out = plain_surface(point);\n{statements}\nreturn out;\n}}\n{more}"
    )
}

pub(crate) fn flat() -> CustomMaterialDescriptor<'static> {
    CustomMaterialDescriptor { shading: Shading::Unlit, ..Default::default() }
}

fn kind(source: String, descriptor: &CustomMaterialDescriptor<'_>) -> Result<CustomMaterial<Mixed>, ShaderError> {
    CustomMaterial::new(Shader::new("mine.wesl", source), descriptor)
}

pub(crate) fn plain(color: Vec4, descriptor: CustomMaterialDescriptor<'_>) -> Material {
    let source = surface("out.base_color = own::parameters(point.material).color; out.opacity = 0.5;", "");
    kind(source, &descriptor).unwrap().with(&Mixed { color: color.truncate(), ..Default::default() }, [])
}

#[test]
fn parameters_of_every_type_arrive_whole() {
    let check = "let p = own::parameters(point.material);
        let right = p.count == 4294967295u && p.signed == -7 && all(p.pair == vec2f(3, 4)) && p.table[1].w == 9 && p.last == 5;
        out.base_color = select(vec3f(0), p.color, right);";
    let values = Mixed {
        count: u32::MAX,
        color: Vec3::new(0.2, 0.4, 0.6),
        signed: -7,
        pair: Vec2::new(3.0, 4.0),
        table: [Vec4::ZERO, Vec4::W * 9.0],
        last: 5.0,
    };
    let mut stage = Stage::new();
    stage.pane(kind(surface(check, ""), &flat()).unwrap().with(&values, []), Affine3A::IDENTITY);
    stage.picture().assert_shows(0.0, 0.0, Vec4::new(0.2, 0.4, 0.6, 1.0));
}

#[test]
fn textures_buffers_attributes_and_globals_are_read_in_both_stages() {
    let mut stage = Stage::new();
    let wind = Globals::<Wind>::new(&GPU.device);
    let (contents, usage) = (bytemuck::bytes_of(&[0.5f32, 0.25]), wgpu::BufferUsages::STORAGE);
    let buffer = GPU.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    let source = surface(
        "out.base_color = own::second_at(point.material, point.uv).rgb * own::data[1] + point.extra[1].rgb + own::globals.color;",
        "fn displace(v: Vertex) -> vec3f { return vec3f(own::globals.push + own::data[0], v.extra[0].x + own::second_at_level(v.material, v.uv, 0).r, 0); }",
    );
    let buffers = Some((&GPU.device, &[("data", "array<f32>", &buffer)][..]));
    let descriptor = CustomMaterialDescriptor {
        textures: &["first", "second"],
        buffers,
        globals: Some(&wind),
        displacement: Some(4.0),
        ..flat()
    };
    let textures = [[0, 0, 0, 255], [255, 0, 0, 255]].map(|texel| stage.strip(ColorSpace::Srgb, &[texel]).unwrap());
    let material = stage.material(kind(source, &descriptor).unwrap().with(&Mixed::default(), textures));
    let mesh =
        stage.mesh(MeshData { extras: vec![vec![Vec4::X; 4], vec![GREEN * 0.5; 4]], ..MeshData::rectangle(Vec2::ONE) });
    stage.place(mesh, material, Affine3A::IDENTITY);
    // A mesh without the attributes reads zero.
    stage.place(stage.square, material, at(0.0, -3.0, 0.0));
    for push in [1.5, -2.5] {
        wind.set(&Wind { push, color: Vec3::Z }).unwrap();
        let picture = stage.picture();
        picture.assert_shows(push + 0.5, 2.0, RED * 0.25 + GREEN * 0.5 + BLUE);
        picture.assert_shows(push + 0.5, -2.0, RED * 0.25 + BLUE);
        assert_eq!(picture.coverage(), 2 * 16 * 16);
    }
}

#[test]
fn a_displaced_and_masked_material_has_its_true_shape_in_every_pass() {
    let source = surface(
        "out.opacity = point.uv.y; out.base_color = vec3f(0); out.emissive = vec3f(0, 1, 0); out.metallic = 1; out.roughness = 1;",
        "fn displace(v: Vertex) -> vec3f { return vec3f(-v.time, 0, 0); }",
    );
    let descriptor =
        CustomMaterialDescriptor { coverage: Coverage::Masked, displacement: Some(9.0), ..Default::default() };
    let material = kind(source, &descriptor).unwrap().with(&Mixed::default(), []);
    for recipe in [Recipe::forward(), Recipe::deferred()] {
        let mut stage = Stage::new();
        *stage.recipe() = untoned(recipe);
        stage.pane(unlit(RED), at(0.0, 0.0, -1.0) * scaled(8.0, 8.0, 1.0));
        // At rest it is out of view. The margin comes with the material.
        let pane = stage.pane(unlit(WHITE), at(8.0, 0.0, 0.0) * scaled(2.0, 2.0, 1.0));
        stage.scene.set_time(6.0).unwrap();
        stage.render();
        stage.scene.replace_material(stage.scene.object(pane).unwrap().material, material.clone()).unwrap();
        let picture = stage.picture();
        picture.assert_shows(2.0, -0.5, GREEN);
        picture.assert_shows(2.0, 0.5, RED);

        stage.recipe().show(Some("velocity"));
        stage.scene.set_time(8.0).unwrap();
        let picture = stage.picture();
        picture.assert_shows(0.0, -0.5, RED * 0.25);
        picture.assert_shows(0.0, 0.5, BLACK);
    }
}

#[test]
fn depth_test_bias_and_priority_decide_what_is_on_top_in_both_recipes() {
    for recipe in [Recipe::forward(), Recipe::deferred()] {
        let mut stage = Stage::new();
        *stage.recipe() = untoned(recipe);
        let through_walls = DepthStencil { compare: CompareFunction::Always, ..Default::default() };
        let decal = DepthStencil {
            bias: wgpu::DepthBiasState { constant: 1 << 14, ..Default::default() },
            ..Default::default()
        };
        stage.pane(
            plain(GREEN, CustomMaterialDescriptor { depth: through_walls, priority: 1, ..flat() }),
            at(-2.0, 0.0, -5.0),
        );
        stage.pane(plain(BLUE, CustomMaterialDescriptor { depth: decal, ..flat() }), at(0.0, 0.0, -0.01));
        stage.pane(unlit(RED), scaled(6.0, 2.0, 1.0));
        let sky = DepthStencil { compare: CompareFunction::Always, write: false, ..Default::default() };
        stage.pane(plain(WHITE, CustomMaterialDescriptor { depth: sky, priority: -1, ..flat() }), at(2.0, -1.0, 5.0));
        stage.pane(
            plain(GREEN, CustomMaterialDescriptor { coverage: Coverage::Blended, priority: -1, ..flat() }),
            at(2.0, 3.0, 5.0),
        );
        stage.pane(unlit(BLUE.with_w(0.5)), at(2.0, 3.0, 0.0));
        let picture = stage.picture();
        picture.assert_shows(-2.0, 0.0, GREEN);
        picture.assert_shows(0.0, 0.0, BLUE);
        picture.assert_shows(2.0, -0.7, RED);
        picture.assert_shows(2.0, -1.3, WHITE);
        picture.assert_shows(2.0, 3.0, BLUE * 0.5 + GREEN * 0.25);
    }
}

#[test]
fn one_material_is_seen_only_through_the_stencil_of_another() {
    let stencil = |compare, pass_op| {
        let face = wgpu::StencilFaceState { compare, pass_op, ..wgpu::StencilFaceState::IGNORE };
        let stencil = wgpu::StencilState { front: face, back: face, read_mask: 255, write_mask: 255 };
        DepthStencil { stencil, stencil_reference: 5, write: false, ..Default::default() }
    };
    let mut stage = Stage::new();
    let beyond = CustomMaterialDescriptor {
        depth: stencil(CompareFunction::Equal, StencilOperation::Keep),
        priority: 1,
        ..flat()
    };
    stage.pane(plain(GREEN, beyond), scaled(8.0, 8.0, 1.0));
    stage.pane(
        plain(
            RED,
            CustomMaterialDescriptor { depth: stencil(CompareFunction::Always, StencilOperation::Replace), ..flat() },
        ),
        Affine3A::IDENTITY,
    );
    assert!(stage.try_render().unwrap_err().to_string().contains("Depth24PlusStencil8"));
    stage.tune::<RenderTarget>("depth").format = wgpu::TextureFormat::Depth24PlusStencil8;
    let picture = stage.picture();
    picture.assert_shows(0.0, 0.0, GREEN);
    assert_eq!(picture.coverage(), 16 * 16);
}

#[test]
fn a_shader_that_disagrees_with_its_struct_is_refused_at_its_line() {
    for (statements, line, hint) in [
        ("out.roughness = own::parameters(0).height;", 5, "height"),
        ("if true {\nout.metallic = 1;\n// Comment.\nout.roughness = own::parameters(0).color;\n}", 8, "type"),
        ("\nout.base_color = own::bark_at(0, point.uv).rgb;", 6, "bark_at"),
        ("out.roughness = ;", 5, ";"),
    ] {
        let error = kind(surface(statements, ""), &flat()).err().unwrap();
        assert!(
            error.shader == "mine.wesl"
                && error.line == Some(line)
                && error.cause.lines().next().unwrap().contains(hint),
            "{statements}: {error}"
        );
    }
    let undefined =
        kind(surface("", ""), &CustomMaterialDescriptor { displacement: Some(1.0), ..flat() }).err().unwrap();
    assert!(undefined.shader == "mine.wesl" && undefined.cause.contains("displace"), "{undefined}");
}

#[test]
fn buffers_that_are_too_small_or_too_many_are_refused_at_registration() {
    let (device, _queue) = pollster::block_on(GPU.adapter.request_device(&Default::default())).unwrap();
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 16,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let is_accepted = |buffers: &[NamedBuffer<'_>]| {
        let descriptor = CustomMaterialDescriptor { buffers: Some((&device, buffers)), ..flat() };
        CustomMaterial::<()>::new(Shader::new("mine", surface("", "")), &descriptor).is_ok()
    };
    let three = ["a", "b", "c"].map(|name| (name, "array<vec4f>", &buffer));
    assert!(is_accepted(&three[..2]) && !is_accepted(&three) && !is_accepted(&[("a", "array<vec4f, 2>", &buffer)]));
}
