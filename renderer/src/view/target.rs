//! Where a view's picture goes.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::{Rect, TextureError, ViewError, gpu, texture};

/// A texture view to draw into, or a part of one.
///
/// Float formats receive linear light. Other colour formats receive sRGB, whether or not they say so.
/// A depth format needs a recipe whose passes write the screen as their depth.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    view: wgpu::TextureView,
    format: TextureFormat,
    whole: UVec2,
    rect: Rect,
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
            whole: UVec2::new(size.width, size.height),
            rect: Rect::new(0, 0, size.width, size.height),
            usage: descriptor.usage.filter(|usage| !usage.is_empty()).unwrap_or(texture.usage()),
            is_one_image: levels == 1 && is_one_layer && texture.dimension() == wgpu::TextureDimension::D2,
        }
    }

    /// One mip level of one layer of a texture.
    pub fn layer(texture: &wgpu::Texture, layer: u32, mip_level: u32) -> Self {
        let descriptor = wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_array_layer: layer,
            array_layer_count: Some(1),
            base_mip_level: mip_level,
            mip_level_count: Some(1),
            ..Default::default()
        };
        Self::with_descriptor(&texture.create_view(&descriptor), &descriptor)
    }

    /// A part of this target. A view that draws into it leaves the rest alone, and with no pixels
    /// draws nothing.
    #[must_use]
    pub fn viewport(&self, part: Rect) -> Self {
        Self { rect: Rect { origin: self.rect.origin.saturating_add(part.origin), ..part }, ..self.clone() }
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
        self.rect.size
    }

    /// Its width over its height.
    pub fn aspect(&self) -> f32 {
        let size = self.size().max(UVec2::ONE).as_vec2();
        size.x / size.y
    }

    /// Its place in the texture view.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.view == other.view && !self.rect.intersection(other.rect).is_empty()
    }

    pub(crate) fn is_viewport(&self) -> bool {
        self.rect.size != self.whole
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
        } else if !holds_colors && !self.format.has_depth_aspect() {
            Err(ViewError::Target("has an integer format"))
        } else if self.rect.end().cmpgt(self.whole).any() {
            Err(ViewError::Target("is a viewport that reaches outside its texture"))
        } else {
            Ok(())
        }
    }
}
