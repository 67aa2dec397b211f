//! Where a view's picture goes.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::{TextureError, ViewError, gpu, texture};

/// A texture view to draw into.
///
/// Float formats receive linear light. All others receive sRGB, whether or not the format says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    view: wgpu::TextureView,
    format: TextureFormat,
    size: UVec2,
}

impl Target {
    /// A view of one layer at full size, in its texture's own format.
    pub fn new(view: &wgpu::TextureView) -> Self {
        Self::with_descriptor(view, &Default::default())
    }

    /// A view in another format or of a smaller mip level. wgpu cannot be asked about those, so
    /// pass the descriptor that the view was made with.
    pub fn with_descriptor(view: &wgpu::TextureView, descriptor: &wgpu::TextureViewDescriptor<'_>) -> Self {
        let texture = view.texture();
        let size = texture.size().mip_level_size(descriptor.base_mip_level, texture.dimension());
        let format = descriptor.format.unwrap_or(texture.format());
        Self { view: view.clone(), format, size: UVec2::new(size.width, size.height) }
    }

    /// A new sRGB texture, which can also be copied from and shown by a material.
    pub fn offscreen(device: &wgpu::Device, width: u32, height: u32) -> Result<Self, TextureError> {
        let size = UVec2::new(width, height);
        texture::check_size(device, size)?;
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        let texture =
            device.create_texture(&gpu::texture_descriptor("target", size, TextureFormat::Rgba8UnormSrgb, usage));
        Ok(Self::new(&texture.create_view(&Default::default())))
    }

    /// The texture view.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// Its format.
    pub fn format(&self) -> TextureFormat {
        self.format
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Whether a shader has to encode sRGB itself.
    pub(crate) fn needs_srgb_encoding(&self) -> bool {
        use TextureFormat::*;
        let is_float = matches!(
            self.format,
            R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float | Rg11b10Ufloat
        );
        !is_float && !self.format.has_srgb_suffix()
    }

    pub(crate) fn check(&self, features: wgpu::Features) -> Result<(), ViewError> {
        let texture = self.view.texture();
        let holds_colors =
            matches!(self.format.sample_type(None, Some(features)), Some(wgpu::TextureSampleType::Float { .. }));
        if !texture.usage().contains(TextureUsages::RENDER_ATTACHMENT) {
            Err(ViewError::Target("lacks the RENDER_ATTACHMENT usage"))
        } else if texture.dimension() != wgpu::TextureDimension::D2 {
            Err(ViewError::Target("is not a 2D texture"))
        } else if texture.sample_count() != 1 {
            Err(ViewError::Target("is multisampled"))
        } else if !holds_colors {
            Err(ViewError::Target("has a depth or integer format"))
        } else {
            Ok(())
        }
    }
}
