//! Reads skies from Radiance `.hdr` files.

use std::io::BufReader;
use std::path::Path;

use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageDecoder};

use crate::glam::{UVec2, Vec3};
use crate::load::{self, LONGEST_SIDE};
use crate::{EnvironmentMap, LoadError, TextureError};

/// Reads an equirectangular Radiance `.hdr` file, of up to 16,384 pixels on a side, for a [`Sky`](crate::Sky).
pub fn load_panorama(
    device: &wgpu::Device,
    path: impl AsRef<Path>,
) -> Result<EnvironmentMap, LoadError<anyhow::Error>> {
    let load = || {
        // Many programs sign their files `#?RGBE`, which the strict decoder refuses.
        let decoder = HdrDecoder::new_nonstrict(BufReader::new(load::open(path.as_ref())?))?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > LONGEST_SIDE {
            return Err(TextureError::TooLarge { width, height, limit: LONGEST_SIDE }.into());
        }
        let image = DynamicImage::from_decoder(decoder)?.into_rgb32f();
        let pixels: &[Vec3] = bytemuck::cast_slice(image.as_raw());
        Ok(EnvironmentMap::from_panorama(device, UVec2::new(width, height), pixels)?)
    };
    load().map_err(|cause| LoadError { path: path.as_ref().into(), cause })
}
