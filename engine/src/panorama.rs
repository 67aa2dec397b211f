//! Reads skies from Radiance `.hdr` files.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageDecoder};

use crate::glam::{UVec2, Vec3};
use crate::{EnvironmentMap, TextureError};

/// The longest side that is read. A panorama of 16,384×8,192 takes 1.5 GiB as it is converted.
const LONGEST_SIDE: u32 = 16_384;

/// Why a panorama was not loaded.
#[derive(Debug, thiserror::Error)]
#[error("cannot load {}: {cause}", path.display())]
pub struct PanoramaError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

/// Reads an equirectangular Radiance `.hdr` file, of up to 16,384 pixels on a side, for a [`Sky`](crate::Sky).
pub fn load_panorama(device: &wgpu::Device, path: impl AsRef<Path>) -> Result<EnvironmentMap, PanoramaError> {
    let load = || {
        // Many programs sign their files `#?RGBE`, which the strict decoder refuses.
        let decoder = HdrDecoder::new_nonstrict(BufReader::new(File::open(&path)?))?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > LONGEST_SIDE {
            return Err(TextureError::TooLarge { width, height, limit: LONGEST_SIDE }.into());
        }
        let image = DynamicImage::from_decoder(decoder)?.into_rgb32f();
        let pixels: &[Vec3] = bytemuck::cast_slice(image.as_raw());
        Ok(EnvironmentMap::from_panorama(device, UVec2::new(width, height), pixels)?)
    };
    load().map_err(|cause| PanoramaError { path: path.as_ref().into(), cause })
}
