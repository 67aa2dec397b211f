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
    usage: TextureUsages,
    is_one_image: bool,
}

impl Target {
    /// The default view of a texture that has one mip level and one layer.
    pub fn new(view: &wgpu::TextureView) -> Self {
        Self::with_descriptor(view, &Default::default())
    }

    /// A view in another format, or of one mip level or layer of several. wgpu cannot be asked about those, so
    /// pass the descriptor that the view was made with.
    pub fn with_descriptor(view: &wgpu::TextureView, descriptor: &wgpu::TextureViewDescriptor<'_>) -> Self {
        let texture = view.texture();
        let size = texture.size().mip_level_size(descriptor.base_mip_level, texture.dimension());
        let format = descriptor.format.unwrap_or(texture.format());
        let levels =
            descriptor.mip_level_count.unwrap_or(texture.mip_level_count().saturating_sub(descriptor.base_mip_level));
        let is_one_layer = match descriptor.dimension {
            Some(wgpu::TextureViewDimension::D2) => true,
            None => texture.depth_or_array_layers() == 1,
            Some(_) => false,
        };
        Self {
            view: view.clone(),
            format,
            size: UVec2::new(size.width, size.height),
            usage: descriptor.usage.filter(|usage| !usage.is_empty()).unwrap_or(texture.usage()),
            is_one_image: levels == 1 && is_one_layer && texture.dimension() == wgpu::TextureDimension::D2,
        }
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

    pub(crate) fn check(&self, features: wgpu::Features) -> Result<(), ViewError> {
        let texture = self.view.texture();
        let holds_colors =
            matches!(self.format.sample_type(None, Some(features)), Some(wgpu::TextureSampleType::Float { .. }));
        if !self.usage.contains(TextureUsages::RENDER_ATTACHMENT) {
            Err(ViewError::Target("lacks the RENDER_ATTACHMENT usage"))
        } else if !self.is_one_image {
            Err(ViewError::Target(
                "is not known to be a 2D view of one mip level and layer: see `Target::with_descriptor`",
            ))
        } else if texture.sample_count() != 1 {
            Err(ViewError::Target("is multisampled"))
        } else if !holds_colors {
            Err(ViewError::Target("has a depth or integer format"))
        } else {
            Ok(())
        }
    }
}
