//! egui's textures. It sends each only once, so they are kept on the CPU too.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::{ImageData, ImageDelta};
use egui::{ColorImage, TextureId, TextureOptions};

pub(super) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

struct Image {
    pixels: Arc<ColorImage>,
    options: TextureOptions,
    texture: wgpu::Texture,
    group: wgpu::BindGroup,
}

pub(super) struct Images {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    all: HashMap<TextureId, Image>,
}

impl Images {
    pub(super) fn new(device: &wgpu::Device, layout: wgpu::BindGroupLayout) -> Self {
        Self { device: device.clone(), layout, all: HashMap::new() }
    }

    pub(super) fn take_over(&mut self, old: Self) {
        for (id, Image { pixels, options, .. }) in old.all {
            self.update(id, &ImageDelta::full(pixels, options));
        }
    }

    pub(super) fn bind_group(&self, id: TextureId) -> Option<&wgpu::BindGroup> {
        self.all.get(&id).map(|image| &image.group)
    }

    pub(super) fn free(&mut self, id: TextureId) {
        self.all.remove(&id);
    }

    pub(super) fn update(
        &mut self,
        id: TextureId,
        ImageDelta { image: ImageData::Color(new), options, pos }: &ImageDelta,
    ) {
        let [width, height] = new.resolution().map(|side| side as u32);
        if width.min(height) == 0 || width.max(height) > self.device.limits().max_texture_dimension_2d {
            return;
        }
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        if pos.is_none() {
            let (texture, group) = self.create_image(size, *options);
            self.all.insert(id, Image { pixels: new.clone(), options: *options, texture, group });
        }
        let Some(Image { pixels, texture, .. }) = self.all.get_mut(&id) else { return };
        if let Some([left, top]) = *pos {
            let stride = pixels.width();
            let rows = Arc::make_mut(pixels).pixels_mut().chunks_mut(stride).skip(top);
            rows.zip(new.pixels().chunks(new.width()))
                .for_each(|(row, new)| row[left..][..new.len()].copy_from_slice(new));
        }
        let [x, y] = pos.unwrap_or_default().map(|at| at as u32);
        let place = wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() };
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * width), rows_per_image: None };
        self.device.queue().write_texture(place, bytemuck::cast_slice(new.pixels()), layout, size);
    }

    fn create_image(&self, size: wgpu::Extent3d, options: egui::TextureOptions) -> (wgpu::Texture, wgpu::BindGroup) {
        let device = &self.device;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("UI"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let [mag_filter, min_filter] = [options.magnification, options.minification].map(|filter| match filter {
            egui::TextureFilter::Nearest => wgpu::FilterMode::Nearest,
            egui::TextureFilter::Linear => wgpu::FilterMode::Linear,
        });
        let wrap = match options.wrap_mode {
            egui::TextureWrapMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
            egui::TextureWrapMode::Repeat => wgpu::AddressMode::Repeat,
            egui::TextureWrapMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
        };
        let sampler = wgpu::SamplerDescriptor {
            mag_filter,
            min_filter,
            address_mode_u: wrap,
            address_mode_v: wrap,
            ..Default::default()
        };
        let (view, sampler) = (texture.create_view(&Default::default()), device.create_sampler(&sampler));
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
        ];
        (
            texture,
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("UI"), layout: &self.layout, entries }),
        )
    }
}
