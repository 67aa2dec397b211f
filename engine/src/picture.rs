//! Reads a target back to the CPU.

use std::fmt;

use crate::Target;
use crate::color::{linear_to_srgb, srgb_to_linear};

/// Why there is no picture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The target is not of the kind that [`Target::offscreen`] makes.
    #[error("only the full size of an 8-bit RGBA texture with COPY_SRC usage can be read")]
    Unreadable,
    /// The picture has gone with the device.
    #[error("the device has been lost")]
    DeviceLost,
    /// The device did not finish.
    #[error("the device did not finish drawing")]
    Wait(#[from] wgpu::PollError),
    /// The device did not hand the pixels over.
    #[error("the device did not hand over the pixels")]
    Map(#[from] wgpu::MapRangeError),
    /// The file could not be written.
    #[cfg(feature = "png")]
    #[error("cannot write {}", path.display())]
    Save {
        /// The file.
        path: std::path::PathBuf,
        /// Why not.
        source: image::ImageError,
    },
}

/// sRGB pixels with straight alpha, as image files have them.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}×{})", self.width, self.height)
    }
}

impl Picture {
    /// Waits for all that has been submitted, and copies `target`.
    pub fn read(device: &wgpu::Device, target: &Target) -> Result<Self, PictureError> {
        let (texture, [width, height]) = (target.view().texture(), target.size().to_array());
        if texture.format().remove_srgb_suffix() != wgpu::TextureFormat::Rgba8Unorm
            || !texture.usage().contains(wgpu::TextureUsages::COPY_SRC)
            || texture.size() != (wgpu::Extent3d { width, height, depth_or_array_layers: 1 })
        {
            return Err(PictureError::Unreadable);
        }
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("picture"),
            size: u64::from(row_bytes) * u64::from(height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        // A failure to copy or to map shows below, when the range is asked for.
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
        let refusals = device.push_error_scope(wgpu::ErrorFilter::Validation);
        device.queue().submit([encoder.finish()]);
        drop(refusals);
        // wgpu panics if it is made to wait for such a device.
        if crate::is_device_lost(device) {
            return Err(PictureError::DeviceLost);
        }
        device.poll(wgpu::PollType::wait_indefinitely())?;

        let bytes = buffer.get_mapped_range(..)?;
        let rows = bytes.chunks(row_bytes as usize).flat_map(|row| &row.as_chunks().0[..width as usize]);
        Ok(Self { width, height, pixels: rows.copied().map(with_straight_alpha).collect() })
    }

    /// Its width.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its height.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// All pixels, row by row from the top.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    /// One pixel, counted from the top left.
    ///
    /// # Panics
    ///
    /// If it is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width && y < self.height, "({x}, {y}) is outside {self:?}");
        self.pixels[y as usize * self.width as usize + x as usize]
    }

    /// Writes a PNG file.
    #[cfg(feature = "png")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), PictureError> {
        let pixels = self.pixels.as_flattened();
        image::save_buffer_with_format(
            &path,
            pixels,
            self.width,
            self.height,
            image::ColorType::Rgba8,
            image::ImageFormat::Png,
        )
        .map_err(|source| PictureError::Save { path: path.as_ref().into(), source })
    }
}

/// Targets hold light that is already multiplied by its alpha.
fn with_straight_alpha(pixel @ [r, g, b, alpha]: [u8; 4]) -> [u8; 4] {
    if matches!(alpha, 0 | u8::MAX) {
        return pixel;
    }
    let straight = |channel: u8| srgb_to_linear(f32::from(channel) / 255.0) * 255.0 / f32::from(alpha);
    let [r, g, b] = [r, g, b].map(|channel| (linear_to_srgb(straight(channel)) * 255.0).round() as u8);
    [r, g, b, alpha]
}
