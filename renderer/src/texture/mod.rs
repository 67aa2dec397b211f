//! Images for materials.

mod live;
mod mips;
mod pages;
mod sampler;

use glam::UVec2;

pub use live::LiveTexture;
pub(crate) use pages::{PageId, TexturePages, TexturePlace};
pub use sampler::{Sampler, Wrap};

use crate::TextureError;

/// What the bytes of a texture mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorSpace {
    /// A colour, with opacity in the fourth byte.
    Srgb,
    /// Four independent values, such as a normal or roughness.
    Linear,
}

/// An image with all its mipmaps.
#[derive(Clone, Debug)]
pub struct TextureData {
    size: UVec2,
    color_space: ColorSpace,
    levels: Vec<Vec<[u8; 4]>>,
}

impl TextureData {
    /// Takes RGBA pixels, row by row from the top, and computes the mipmaps on this thread.
    pub fn new(width: u32, height: u32, color_space: ColorSpace, pixels: &[u8]) -> Result<Self, TextureError> {
        let size = UVec2::new(width, height);
        if size.min_element() == 0 {
            return Err(TextureError::Empty { width, height });
        }
        let (texels, rest) = pixels.as_chunks();
        if texels.len() as u64 != size.as_u64vec2().element_product() || !rest.is_empty() {
            return Err(TextureError::ByteCount { width, height, found: pixels.len() });
        }
        let mut levels = vec![texels.to_vec()];
        for level in 0..size.max_element().ilog2() {
            levels.push(mips::halve(&levels[level as usize], level_size(size, level), color_space));
        }
        Ok(Self { size, color_space, levels })
    }
}

fn level_size(size: UVec2, level: u32) -> UVec2 {
    (size >> level).max(UVec2::ONE)
}

/// Refuses a size that `device` has no texture for.
pub(crate) fn check_size(device: &wgpu::Device, size: UVec2) -> Result<(), TextureError> {
    let (UVec2 { x: width, y: height }, limit) = (size, device.limits().max_texture_dimension_2d);
    if size.min_element() == 0 {
        Err(TextureError::Empty { width, height })
    } else if size.max_element() > limit {
        Err(TextureError::TooLarge { width, height, limit })
    } else {
        Ok(())
    }
}
