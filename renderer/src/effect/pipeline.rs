//! What a pass asks of an effect, and what the effect answers.

use crate::{Shader, VertexLayout};

/// What a pass wants objects drawn for. A game can invent its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Purpose(pub &'static str);

impl Purpose {
    /// The lit colour.
    pub const COLOR: Self = Self("color");
    /// Depth alone.
    pub const DEPTH: Self = Self("depth");
}

/// The circumstances in which a pipeline will run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variant {
    /// What the pass is for.
    pub purpose: Purpose,
    /// The format of the pass's colour output.
    pub color_format: Option<wgpu::TextureFormat>,
    /// The format of its depth buffer.
    pub depth_format: Option<wgpu::TextureFormat>,
    /// Samples per pixel.
    pub samples: u32,
    /// The winding of front faces: clockwise if either the object or the view is mirrored.
    pub front_face: wgpu::FrontFace,
    /// The vertices that the renderable supplies.
    pub vertices: VertexLayout,
}

impl Variant {
    /// Whether the colour goes to a target that holds sRGB but does not encode it. A shader then
    /// passes its colour through `renderq::view::for_target`.
    pub fn needs_srgb_encoding(&self) -> bool {
        self.color_format.is_some_and(crate::color::needs_srgb_encoding)
    }
}

/// An effect's part of a pipeline. The renderer adds what the [`Variant`] fixes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PipelineSpec {
    /// The code.
    pub shader: Shader,
    /// The `@if` flags that are on. All others are off.
    pub features: Vec<&'static str>,
    /// The vertex entry point.
    pub vertex: &'static str,
    /// The fragment entry point, which depth alone can do without.
    pub fragment: Option<&'static str>,
    /// Whether the shader imports `renderq::textures`. If not, textures don't split its draws.
    pub material_textures: bool,
    /// How the colour joins what is there.
    pub blend: Option<wgpu::BlendState>,
    /// The faces that are not drawn.
    pub cull: Option<wgpu::Face>,
    /// Whether depth is written.
    pub depth_write: bool,
    /// The depth test. Depth is reversed: nearer is greater.
    pub depth_compare: wgpu::CompareFunction,
}

impl PipelineSpec {
    /// An opaque, one-sided pipeline with the entry points `vertex` and `fragment`.
    pub fn new(shader: Shader) -> Self {
        Self {
            shader,
            features: Vec::new(),
            vertex: "vertex",
            fragment: Some("fragment"),
            material_textures: false,
            blend: None,
            cull: Some(wgpu::Face::Back),
            depth_write: true,
            // Passes where the depth-first pass has been, so one pipeline serves with and without it.
            depth_compare: wgpu::CompareFunction::GreaterEqual,
        }
    }
}

/// An effect's own resources.
#[derive(Clone, Debug)]
pub struct EffectBindings {
    /// The layout that `group` was made with.
    pub layout: wgpu::BindGroupLayout,
    /// What is bound as group 3.
    pub group: wgpu::BindGroup,
}
