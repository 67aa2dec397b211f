//! What objects are drawn with.

use glam::Affine2;

use crate::{Field, MetaEffect, Sampler, ShaderStruct, TextureHandle};

/// A meta-effect with values for its parameters and textures.
///
/// Parameters never split a draw. Textures do only when they differ in page or sampler.
#[derive(Clone, Debug)]
pub struct Material {
    /// The effects that draw it.
    pub effects: MetaEffect,
    /// Its values for shaders.
    pub parameters: Parameters,
    /// What the slots of `renderq::textures` sample. An empty slot is white.
    pub textures: [Option<TextureBinding>; Self::TEXTURES],
}

impl Material {
    /// The number of texture slots.
    pub const TEXTURES: usize = crate::gpu::layouts::MATERIAL_TEXTURES;

    /// A material with parameters of zero and no textures.
    pub fn new(effects: MetaEffect) -> Self {
        Self { effects, parameters: Default::default(), textures: Default::default() }
    }
}

/// A material's values, laid out for shaders. `material_parameter` reads them 16 bytes at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parameters {
    pub(crate) words: [[u32; 4]; 7],
    pub(crate) is_out_of_range: bool,
}

impl Parameters {
    /// The fields of `values`. A struct of more than 112 bytes does not compile.
    #[inline]
    pub fn new<P: ShaderStruct>(values: &P) -> Self {
        const { assert!(Field::total_bytes(P::FIELDS) <= 112, "a material holds 112 bytes of parameters") };
        let mut words = <[[u32; 4]; 7]>::default();
        Self { is_out_of_range: !values.write(bytemuck::bytes_of_mut(&mut words)), words }
    }
}

/// A texture and the way to sample it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureBinding {
    /// The texture.
    pub texture: TextureHandle,
    /// Its filtering and wrapping.
    pub sampler: Sampler,
    /// Where on it a point of a surface is.
    pub mapping: UvMapping,
}

/// Which UVs a texture is read by, and how they are moved first. The standard material follows it, and
/// other shaders can with `renderq::material::mapped_uv`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UvMapping {
    /// Whether they are the mesh's [second](crate::MeshData::second_uvs).
    pub uses_second_uvs: bool,
    /// From those to the texture.
    pub transform: Affine2,
}

impl From<TextureHandle> for TextureBinding {
    fn from(texture: TextureHandle) -> Self {
        Self { texture, sampler: Sampler::default(), mapping: UvMapping::default() }
    }
}

/// The texture pages and samplers of a material, which many materials share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BindingSetId(pub(crate) u32);
