//! Images for materials.

mod cube;
mod mips;
mod pages;
mod sampler;
mod staged;

use glam::UVec2;
use wgpu::TextureFormat;

pub use cube::EnvironmentMap;
pub(crate) use cube::check_count;
pub(crate) use pages::{PageId, TexturePages, TexturePlace};
pub use sampler::{Sampler, Wrap};
pub(crate) use staged::StagedTexture;

use crate::{Rect, TextureError};

/// What the bytes of a texture mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorSpace {
    /// A colour, with opacity in the fourth byte.
    Srgb,
    /// Four independent values, such as a normal or roughness.
    Linear,
}

impl ColorSpace {
    fn format(self) -> TextureFormat {
        match self {
            Self::Srgb => TextureFormat::Rgba8UnormSrgb,
            Self::Linear => TextureFormat::Rgba8Unorm,
        }
    }
}

/// What the textures of one page have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Class {
    size: UVec2,
    format: TextureFormat,
    levels: u32,
}

impl Class {
    /// The pixels and the bytes of a block, which in an uncompressed format is one pixel.
    fn block(self) -> (UVec2, usize) {
        (self.format.block_dimensions().into(), self.format.block_copy_size(None).unwrap_or(0) as usize)
    }

    /// The blocks that reach to a corner of a level.
    fn blocks_to(self, corner: UVec2) -> UVec2 {
        let block = self.block().0;
        UVec2::new(corner.x.div_ceil(block.x), corner.y.div_ceil(block.y))
    }

    fn level_bytes(self, level: u32) -> u64 {
        let blocks = self.blocks_to(level_size(self.size, level)).as_u64vec2().element_product();
        blocks.saturating_mul(self.block().1 as u64)
    }

    fn bytes(self) -> u64 {
        (0..self.levels).map(|level| self.level_bytes(level)).sum()
    }
}

/// An image with its mipmaps.
#[derive(Clone, Debug)]
pub struct TextureData {
    class: Class,
    levels: Vec<Vec<u8>>,
}

impl TextureData {
    /// Takes RGBA pixels, row by row from the top, and computes the mipmaps on this thread.
    pub fn new(width: u32, height: u32, color_space: ColorSpace, pixels: &[u8]) -> Result<Self, TextureError> {
        let size = UVec2::new(width, height);
        check_pixels(size, pixels)?;
        let class = Class { size, format: color_space.format(), levels: size.max_element().ilog2() + 1 };
        let smaller = (1..class.levels).map(|level| vec![0; class.level_bytes(level) as usize]);
        let mut data = Self { class, levels: [pixels.to_vec()].into_iter().chain(smaller).collect() };
        data.refresh_mips(Rect::new(0, 0, width, height), color_space);
        Ok(data)
    }

    /// Takes an image that has its own mipmaps, the largest first, in any colour format that can be
    /// filtered. That may be a block-compressed one, which not every device has.
    pub fn from_levels(
        width: u32,
        height: u32,
        format: TextureFormat,
        levels: Vec<Vec<u8>>,
    ) -> Result<Self, TextureError> {
        let class = Class { size: UVec2::new(width, height), format, levels: levels.len() as u32 };
        let most = 1 + class.size.max_element().max(1).ilog2();
        if class.size.min_element() == 0 {
            return Err(TextureError::Empty { width, height });
        } else if format.sample_type(None, None) != Some(wgpu::TextureSampleType::Float { filterable: true }) {
            return Err(TextureError::Unfilterable(format));
        } else if class.size % class.block().0 != UVec2::ZERO {
            return Err(TextureError::PartialBlocks { width, height, format });
        } else if !(1..=most).contains(&class.levels) {
            return Err(TextureError::LevelCount { found: levels.len(), most });
        }
        match (0..).zip(&levels).find(|&(level, bytes)| bytes.len() as u64 != class.level_bytes(level)) {
            Some((level, bytes)) => {
                Err(TextureError::LevelBytes { level, found: bytes.len(), needed: class.level_bytes(level) })
            }
            None => Ok(Self { class, levels }),
        }
    }

    /// Its width and height.
    pub fn size(&self) -> UVec2 {
        self.class.size
    }

    /// How its pixels are stored.
    pub fn format(&self) -> TextureFormat {
        self.class.format
    }

    /// Replaces a part of an RGBA image, and what the mipmaps show of it. That part can then be
    /// [sent on its own](crate::Scene::update_texture).
    pub fn paint(&mut self, part: Rect, pixels: &[u8]) -> Result<(), TextureError> {
        let color_space = [ColorSpace::Srgb, ColorSpace::Linear].into_iter().find(|it| it.format() == self.format());
        let color_space = color_space.ok_or(TextureError::NotPaintable(self.format()))?;
        self.check_part(part).and(check_pixels(part.size, pixels))?;
        let (width, left) = (4 * self.size().x as usize, 4 * part.origin.x as usize);
        let rows = self.levels[0].chunks_mut(width).skip(part.origin.y as usize);
        for (row, new) in rows.zip(pixels.chunks(4 * part.size.x as usize)) {
            row[left..][..new.len()].copy_from_slice(new);
        }
        self.refresh_mips(part, color_space);
        Ok(())
    }

    fn check_part(&self, part: Rect) -> Result<(), TextureError> {
        let (size, end) = (self.size(), part.origin.as_u64vec2() + part.size.as_u64vec2());
        let outside = TextureError::PartOutside { part, width: size.x, height: size.y };
        if end.cmple(size.as_u64vec2()).all() { Ok(()) } else { Err(outside) }
    }

    fn refresh_mips(&mut self, mut part: Rect, color_space: ColorSpace) {
        for level in 1..self.levels.len() {
            let (size, (larger, rest)) = (level_size(self.size(), level as u32 - 1), self.levels.split_at_mut(level));
            part = mips::halved(part, size);
            mips::halve(larger[level - 1].as_chunks().0, size, color_space, part, rest[0].as_chunks_mut().0);
        }
    }
}

fn level_size(size: UVec2, level: u32) -> UVec2 {
    (size >> level).max(UVec2::ONE)
}

fn check_pixels(size: UVec2, pixels: &[u8]) -> Result<(), TextureError> {
    let (UVec2 { x: width, y: height }, (texels, rest)) = (size, pixels.as_chunks::<4>());
    if size.min_element() == 0 {
        Err(TextureError::Empty { width, height })
    } else if texels.len() as u64 != size.as_u64vec2().element_product() || !rest.is_empty() {
        Err(TextureError::ByteCount { width, height, found: pixels.len() })
    } else {
        Ok(())
    }
}

/// Refuses a size that `device` has no texture for.
pub(crate) fn check_size(device: &wgpu::Device, size: UVec2) -> Result<(), TextureError> {
    check_side(device.limits().max_texture_dimension_2d, size)
}

fn check_side(limit: u32, size @ UVec2 { x: width, y: height }: UVec2) -> Result<(), TextureError> {
    if size.min_element() == 0 {
        Err(TextureError::Empty { width, height })
    } else if size.max_element() > limit {
        Err(TextureError::TooLarge { width, height, limit })
    } else {
        Ok(())
    }
}
