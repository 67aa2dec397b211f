//! Resources that shaders know by name. One list gives both their WGSL and their layout.

use wgpu::{BindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use super::{Field, declare_struct};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BindingKind {
    Texture {
        sample_type: TextureSampleType,
        multisampled: bool,
    },
    TextureArray {
        is_depth: bool,
    },
    Cube,
    Constants(&'static [Field]),
    /// Read-only storage of this WGSL type.
    Buffer(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Binding {
    pub(crate) name: &'static str,
    pub(crate) kind: BindingKind,
    /// Vertex shaders have few storage buffers to spare, so not all bindings are theirs too.
    pub(crate) is_for_vertices: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bindings(pub(crate) Vec<Binding>);

impl Bindings {
    /// An `@if` flag for each, such as `HAS_FOG`.
    pub(crate) fn features(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|binding| format!("HAS_{}", binding.name.to_uppercase()))
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = (ShaderStages, BindingType)> {
        let buffer = |ty, min_binding_size| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
        let texture =
            |sample_type, view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let filterable = TextureSampleType::Float { filterable: true };
        let type_of = move |binding: &Binding| match binding.kind {
            BindingKind::Texture { sample_type, multisampled } => {
                BindingType::Texture { sample_type, view_dimension: TextureViewDimension::D2, multisampled }
            }
            BindingKind::TextureArray { is_depth } => {
                texture(if is_depth { TextureSampleType::Depth } else { filterable }, TextureViewDimension::D2Array)
            }
            BindingKind::Cube => texture(filterable, TextureViewDimension::Cube),
            BindingKind::Constants(_) => buffer(wgpu::BufferBindingType::Uniform, None),
            BindingKind::Buffer(wgsl_type) => {
                buffer(wgpu::BufferBindingType::Storage { read_only: true }, least_size(wgsl_type))
            }
        };
        let stages =
            |it: &Binding| if it.is_for_vertices { ShaderStages::VERTEX_FRAGMENT } else { ShaderStages::FRAGMENT };
        self.0.iter().map(move |binding| (stages(binding), type_of(binding)))
    }

    /// Their declarations, numbered from `first`, with functions that read each texture.
    pub(crate) fn wgsl(&self, group: u32, first: u32) -> String {
        let declare = |(binding, Binding { name, kind, .. }): (u32, &Binding)| {
            let var = format!("@group({group}) @binding({binding}) var");
            match *kind {
                BindingKind::Texture { sample_type, multisampled } => {
                    texture_wgsl(&var, name, sample_type, multisampled)
                }
                BindingKind::TextureArray { is_depth: true } => format!("{var} {name}: texture_depth_2d_array;\n"),
                BindingKind::TextureArray { is_depth: false } => format!("{var} {name}: texture_2d_array<f32>;\n"),
                BindingKind::Cube => format!(
                    "{var} {name}: texture_cube<f32>;\n\
                     fn {name}_at(direction: vec3f, level: f32) -> vec4f {{ \
                         return textureSampleLevel({name}, {SAMPLER}, direction, level); }}\n"
                ),
                BindingKind::Constants(fields) => {
                    format!("{}{var}<uniform> {name}: {name}_type;\n", declare_struct(&format!("{name}_type"), fields))
                }
                BindingKind::Buffer(wgsl_type) => format!("{var}<storage> {name}: {wgsl_type};\n"),
            }
        };
        (first..).zip(&self.0).map(declare).collect()
    }
}

/// With this in the layout, a buffer that is too small is refused when it is bound, not drawn with.
fn least_size(wgsl_type: &str) -> Option<wgpu::BufferSize> {
    let module = naga::front::wgsl::parse_str(&format!("@group(0) @binding(0) var<storage> it: {wgsl_type};")).ok()?;
    let (_, variable) = module.global_variables.iter().next()?;
    wgpu::BufferSize::new(module.types[variable.ty].inner.size(module.to_ctx()).into())
}

const SAMPLER: &str = "renderq::view::linear_sampler";

/// The functions are the same for every format and sample count, so one shader serves them all.
fn texture_wgsl(var: &str, name: &str, sample_type: TextureSampleType, multisampled: bool) -> String {
    let (texture, texel) = match sample_type {
        TextureSampleType::Depth if multisampled => ("texture_depth_multisampled_2d", "f32"),
        TextureSampleType::Depth => ("texture_depth_2d", "f32"),
        TextureSampleType::Float { .. } => ("texture_2d<f32>", "vec4f"),
        TextureSampleType::Uint => ("texture_2d<u32>", "vec4u"),
        TextureSampleType::Sint => ("texture_2d<i32>", "vec4i"),
    };
    let at_uv = match sample_type {
        TextureSampleType::Float { filterable: true } => format!("textureSampleLevel({name}, {SAMPLER}, uv, 0)"),
        _ => format!("{name}_texel(vec2i(uv * {name}_size()))"),
    };
    format!(
        "{var} {name}: {texture};\n\
         fn {name}_size() -> vec2f {{ return vec2f(textureDimensions({name})); }}\n\
         fn {name}_texel(at: vec2i) -> {texel} {{ \
             return textureLoad({name}, clamp(at, vec2i(0), vec2i(textureDimensions({name})) - 1), 0); }}\n\
         fn {name}_at(uv: vec2f) -> {texel} {{ return {at_uv}; }}\n"
    )
}
