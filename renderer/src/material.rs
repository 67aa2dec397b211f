//! What objects are drawn with.

use crate::{MetaEffect, Sampler, TextureHandle};

/// A meta-effect with values for its parameters and textures.
///
/// Parameters never split a draw. Textures do only when they differ in page or sampler.
#[derive(Clone, Debug)]
pub struct Material {
    /// The effects that draw it.
    pub effects: MetaEffect,
    /// What `material_parameter` returns in shaders.
    pub parameters: [glam::Vec4; Self::PARAMETERS],
    /// What the slots of `renderq::textures` sample. An empty slot is white.
    pub textures: [Option<TextureBinding>; Self::TEXTURES],
}

impl Material {
    /// The number of four-component parameters.
    pub const PARAMETERS: usize = 7;
    /// The number of texture slots.
    pub const TEXTURES: usize = 8;

    /// A material with parameters of zero and no textures.
    pub fn new(effects: MetaEffect) -> Self {
        Self { effects, parameters: Default::default(), textures: Default::default() }
    }
}

/// A texture and the way to sample it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureBinding {
    /// The texture.
    pub texture: TextureHandle,
    /// Its filtering and wrapping.
    pub sampler: Sampler,
}

impl From<TextureHandle> for TextureBinding {
    fn from(texture: TextureHandle) -> Self {
        Self { texture, sampler: Sampler::default() }
    }
}

/// The texture pages and samplers of a material, which many materials share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BindingSetId(pub(crate) u32);
