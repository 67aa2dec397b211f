//! What a pass asks of an effect, and what the effect answers.

use crate::shader::{Edits, Program};
use crate::{Shader, VertexLayout};

/// What a pass wants objects drawn for. A game can invent its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Purpose(pub &'static str);

impl Purpose {
    /// The lit colour.
    pub const COLOR: Self = Self("color");
    /// Depth alone.
    pub const DEPTH: Self = Self("depth");
    /// Depth as a light sees it. An effect that declines this casts its [`DEPTH`](Self::DEPTH).
    pub const SHADOW: Self = Self("shadow");
    /// The unlit surface, as `renderq::gbuffer` packs it.
    pub const GBUFFER: Self = Self("G-buffer");
    /// The motion since the previous frame, as `renderq::view::screen_velocity` gives it.
    pub const VELOCITY: Self = Self("velocity");
    /// The object's number plus 1, in the 24 bits of red, green and blue, for finding what a pixel shows.
    pub const PICK: Self = Self("pick");
    /// How far to shift what is seen behind the object, as a share of the screen. Shifts add up.
    pub const DISTORTION: Self = Self("distortion");
}

/// The circumstances in which a pipeline will run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variant {
    /// What the pass is for.
    pub purpose: Purpose,
    /// The formats of the pass's colour outputs.
    pub color_formats: Vec<wgpu::TextureFormat>,
    /// Whether the output is a screen that holds sRGB but does not encode it. A shader's colour
    /// then has to go through `renderq::view::for_target`.
    pub encodes_srgb: bool,
    /// The format of its depth target.
    pub depth_format: Option<wgpu::TextureFormat>,
    /// Samples per pixel.
    pub samples: u32,
    /// The winding of front faces: clockwise if either the object or the view is mirrored.
    pub front_face: wgpu::FrontFace,
    /// The vertices that the renderable supplies.
    pub vertices: VertexLayout,
}

/// An effect's part of a pipeline. The renderer adds what the [`Variant`] fixes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PipelineSpec {
    /// The code.
    pub shader: Shader,
    /// Further modules that it can import, each under its name in `renderq::`.
    pub modules: Vec<(&'static str, Shader)>,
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
    /// The depth and stencil tests.
    pub depth: DepthStencil,
    /// A pass draws lower priorities first, whatever its order. In bands of depth, this holds within
    /// each band.
    pub priority: i16,
}

impl PipelineSpec {
    pub(crate) fn program<'a>(&'a self, edits: &'a Edits) -> Program<'a> {
        let modules = self.modules.iter().map(|(name, shader)| (*name, shader)).collect();
        Program { root: &self.shader, modules, features: self.features.iter().map(|&it| it.into()).collect(), edits }
    }

    /// An opaque, one-sided pipeline with the entry points `vertex` and `fragment`.
    pub fn new(shader: Shader) -> Self {
        Self {
            shader,
            modules: Vec::new(),
            features: Vec::new(),
            vertex: "vertex",
            fragment: Some("fragment"),
            material_textures: false,
            blend: None,
            cull: Some(wgpu::Face::Back),
            depth: DepthStencil::default(),
            priority: 0,
        }
    }
}

/// How a pipeline uses the depth target. Depth is reversed: nearer is greater.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DepthStencil {
    /// Whether depth is written.
    pub write: bool,
    /// The depth test.
    pub compare: wgpu::CompareFunction,
    /// What is added to the depth. A positive bias brings a surface nearer.
    pub bias: wgpu::DepthBiasState,
    /// The stencil test. It needs a depth target with a stencil, such as `Depth24PlusStencil8`.
    pub stencil: wgpu::StencilState,
    /// The value that the stencil test compares with and writes.
    pub stencil_reference: u32,
}

impl Default for DepthStencil {
    fn default() -> Self {
        // Passes where the depth-first pass has been, so one pipeline serves with and without it.
        let compare = wgpu::CompareFunction::GreaterEqual;
        Self { write: true, compare, bias: Default::default(), stencil: Default::default(), stencil_reference: 0 }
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
