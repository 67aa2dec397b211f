//! Reads textures from KTX2 files.

use std::io::Read;
use std::path::Path;

use ktx2::{Format, SupercompressionScheme};
use wgpu::{AstcBlock, AstcChannel, TextureFormat};

use crate::load::{self, LONGEST_SIDE};
use crate::{ColorSpace, LoadError, TextureData, TextureError};

/// What is wrong with a KTX2 file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Ktx2Fault {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is not a whole KTX2 file: {0}")]
    Malformed(String),
    #[error("it has {0}, which is not supported")]
    Unsupported(String),
    #[error(transparent)]
    Texture(#[from] TextureError),
}

/// Reads a file with [`decode_ktx2`].
pub fn load_ktx2(path: impl AsRef<Path>) -> Result<TextureData, LoadError<Ktx2Fault>> {
    let load = || decode_ktx2(&load::open(path.as_ref()).and_then(load::read_all)?);
    load().map_err(|cause| LoadError { path: path.as_ref().into(), cause })
}

/// Decodes one 2D image with its own mipmaps, plain or packed with Zstandard, of up to 16,384 pixels on a side.
///
/// It may be unsigned BC, ETC2, EAC or ASTC, or R, RG or RGBA in bytes, or RGBA in half floats. Blocks stay as they are, so a
/// scene takes them only if its device has the format. Basis Universal files have to be transcoded first.
pub fn decode_ktx2(bytes: &[u8]) -> Result<TextureData, Ktx2Fault> {
    let file = ktx2::Reader::new(bytes).map_err(|cause| Ktx2Fault::Malformed(cause.to_string()))?;
    let (format, header) = (check(&file)?, file.header());
    let (width, height) = (header.pixel_width, header.pixel_height.max(1));
    let most = 1 + width.max(height).ilog2();
    if width.max(height) > LONGEST_SIDE {
        return Err(TextureError::TooLarge { width, height, limit: LONGEST_SIDE }.into());
    } else if header.level_count > most {
        return Err(TextureError::LevelCount { found: header.level_count as usize, most }.into());
    }
    let unpack = |(level, stored): (u32, ktx2::Level<'_>)| {
        if header.supercompression_scheme.is_none() {
            return Ok(stored.data.to_vec());
        }
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let needed = format.theoretical_memory_footprint(size.mip_level_size(level, wgpu::TextureDimension::D2));
        let (mut level, malformed) =
            (Vec::new(), |cause: &dyn std::error::Error| Ktx2Fault::Malformed(cause.to_string()));
        let decoder = ruzstd::decoding::StreamingDecoder::new(stored.data).map_err(|cause| malformed(&cause))?;
        // One byte more shows that there are too many.
        decoder.take(needed + 1).read_to_end(&mut level).map_err(|cause| malformed(&cause))?;
        Ok(level)
    };
    let levels: Vec<_> = (0..).zip(file.levels()).map(unpack).collect::<Result<_, Ktx2Fault>>()?;
    // A count of 0 asks for the mipmaps to be computed.
    Ok(match (header.level_count, format) {
        (0, TextureFormat::Rgba8UnormSrgb) => TextureData::new(width, height, ColorSpace::Srgb, &levels[0]),
        (0, TextureFormat::Rgba8Unorm) => TextureData::new(width, height, ColorSpace::Linear, &levels[0]),
        _ => TextureData::from_levels(width, height, format, levels),
    }?)
}

/// Refuses what a material would show wrongly, and returns the format.
fn check(file: &ktx2::Reader<&[u8]>) -> Result<TextureFormat, Ktx2Fault> {
    let (header, unsupported) = (file.header(), |what: &str| Err(Ktx2Fault::Unsupported(what.into())));
    let value = |name| file.key_value_data().find(|&(key, _)| key == name).map(|(_, value)| value);
    let Some(stored) = header.format else { return unsupported("a Basis Universal or other undefined format") };
    let Some(format) = wgpu_format(stored) else { return unsupported(&format!("the format {stored:?}")) };
    // What a shader reads of the channels that the format lacks.
    let implied = [b"r001", b"rg01", b"rgb1", b"rgba"][usize::from(format.components()) - 1];
    match header.supercompression_scheme {
        Some(scheme) if scheme != SupercompressionScheme::Zstandard => unsupported(&format!("{scheme:?} packing")),
        _ if header.pixel_depth > 1 || header.layer_count > 1 || header.face_count > 1 => {
            unsupported("depth, layers or cube faces")
        }
        _ if format!("{stored:?}").contains("SNORM") => unsupported("signed values"),
        _ if file.is_alpha_premultiplied() == Some(true) => unsupported("premultiplied alpha"),
        _ if value("KTXswizzle").is_some_and(|it| !it.starts_with(b"rgba") && !it.starts_with(implied)) => {
            unsupported("swizzled channels")
        }
        _ if value("KTXorientation").is_some_and(|it| it.contains(&b'l') || it.contains(&b'u')) => {
            unsupported("rows from the bottom or columns from the right")
        }
        _ => Ok(format),
    }
}

fn wgpu_format(format: Format) -> Option<TextureFormat> {
    use AstcBlock::*;
    use TextureFormat::*;
    /// In Vulkan's order, from `BC1_RGB_UNORM_BLOCK` on.
    #[rustfmt::skip]
    const BLOCKS: [TextureFormat; 26] = [
        Bc1RgbaUnorm, Bc1RgbaUnormSrgb, Bc1RgbaUnorm, Bc1RgbaUnormSrgb, Bc2RgbaUnorm, Bc2RgbaUnormSrgb,
        Bc3RgbaUnorm, Bc3RgbaUnormSrgb, Bc4RUnorm, Bc4RSnorm, Bc5RgUnorm, Bc5RgSnorm,
        Bc6hRgbUfloat, Bc6hRgbFloat, Bc7RgbaUnorm, Bc7RgbaUnormSrgb,
        Etc2Rgb8Unorm, Etc2Rgb8UnormSrgb, Etc2Rgb8A1Unorm, Etc2Rgb8A1UnormSrgb, Etc2Rgba8Unorm, Etc2Rgba8UnormSrgb,
        EacR11Unorm, EacR11Snorm, EacRg11Unorm, EacRg11Snorm,
    ];
    /// These follow, each plain and then as sRGB.
    const ASTC: [AstcBlock; 14] =
        [B4x4, B5x4, B5x5, B6x5, B6x6, B8x5, B8x6, B8x8, B10x5, B10x6, B10x8, B10x10, B12x10, B12x12];

    let after = |first: Format| format.value().checked_sub(first.value()).map(|place| place as usize);
    match format {
        Format::R8_UNORM => Some(R8Unorm),
        Format::R8G8_UNORM => Some(Rg8Unorm),
        Format::R8G8B8A8_UNORM => Some(Rgba8Unorm),
        Format::R8G8B8A8_SRGB => Some(Rgba8UnormSrgb),
        Format::R16G16B16A16_SFLOAT => Some(Rgba16Float),
        _ => BLOCKS.get(after(Format::BC1_RGB_UNORM_BLOCK)?).copied().or_else(|| {
            let place = after(Format::ASTC_4x4_UNORM_BLOCK)?;
            Some(Astc {
                block: *ASTC.get(place / 2)?,
                channel: [AstcChannel::Unorm, AstcChannel::UnormSrgb][place % 2],
            })
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_format_is_the_one_that_its_name_says() {
        let formats = Format::ALL.iter().filter_map(|&format| Some((format!("{format:?}"), wgpu_format(format)?)));
        let blocks: Vec<_> = formats.filter(|(name, _)| name.ends_with("BLOCK")).collect();
        assert_eq!(blocks.len(), 54);
        for (name, format) in blocks {
            let (own, (width, height)) = (format!("{format:?}").to_uppercase(), format.block_dimensions());
            assert!(own.starts_with(name.split('_').next().unwrap()), "{name} is {own}");
            assert!(
                ["SRGB", "SNORM", "UFLOAT", "A1"].iter().all(|it| name.contains(it) == own.contains(it)),
                "{name} is {own}"
            );
            assert!(!name.starts_with("ASTC") || name.contains(&format!("_{width}x{height}_")), "{name} is {own}");
        }
    }
}
