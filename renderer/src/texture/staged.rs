//! An image, or a part of one, that has been checked against the device and staged.

use super::{Class, TextureData, check_side, level_size, mips};
use crate::gpu::{Allowance, Destination, Load, Transfer, pixel_loads};
use crate::{Rect, TextureError};

pub(crate) struct StagedTexture {
    pub(super) class: Class,
    /// Each for a part of a level.
    loads: Vec<Load<(u32, Rect)>>,
}

impl StagedTexture {
    pub(super) fn into_layer(self, texture: &wgpu::Texture, layer: u16) -> Vec<Transfer> {
        let destination = |(level, Rect { origin, size })| {
            let (texture, origin) = (texture.clone(), origin.extend(layer.into()));
            Destination::Pixels { texture, level, origin, size }
        };
        self.loads.into_iter().map(|load| load.addressed(destination)).collect()
    }
}

impl TextureData {
    pub(crate) fn stage(&self, allowance: Allowance) -> Result<StagedTexture, TextureError> {
        self.stage_part(allowance, Rect { size: self.size(), ..Rect::default() })
    }

    /// The whole blocks around `part`, and around what each mipmap shows of it.
    pub(crate) fn stage_part(&self, allowance: Allowance, mut part: Rect) -> Result<StagedTexture, TextureError> {
        let (class, (block, block_bytes)) = (self.class, self.class.block());
        check_side(allowance.texture_side, class.size).and(self.check_part(part))?;
        if !allowance.features.contains(class.format.required_features()) {
            return Err(TextureError::Unsupported(class.format));
        }
        let mut loads = Vec::new();
        for (level, bytes) in (0..).zip(&self.levels).take(if part.is_empty() { 0 } else { usize::MAX }) {
            let (size, first, end) = (level_size(class.size, level), part.origin / block, class.blocks_to(part.end()));
            let [stride, left, right] = [class.blocks_to(size).x, first.x, end.x].map(|it| it as usize * block_bytes);
            let data = &bytes[first.y as usize * stride + left..(end.y as usize - 1) * stride + right];
            loads.extend(pixel_loads(data, right - left, stride, |rows| {
                (
                    level,
                    Rect::between(first.with_y(first.y + rows.start) * block, end.with_y(first.y + rows.end) * block),
                )
            }));
            part = mips::halved(part, size);
        }
        Ok(StagedTexture { class, loads })
    }
}
