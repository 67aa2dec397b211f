//! The bind groups that every pipeline agrees on, within WebGPU's default limits.
//!
//! | Group | Holds | Storage buffers | Textures |
//! |---|---|---|---|
//! | 0 | the view | | |
//! | 1 | the object and material tables | vertex 5, fragment 1 | |
//! | 2 | a material's textures, or a screen shader's input | | 8 |
//! | 3 | an effect's own | left: vertex 3, fragment 7 | left: 8 |
//!
//! wgpu treats layouts with equal entries as one, so each owner makes its own.

use wgpu::{BindingType, ShaderStages};

use crate::Material;

pub(crate) const VIEW_GROUP: u32 = 0;
pub(crate) const TABLES_GROUP: u32 = 1;
pub(crate) const TEXTURES_GROUP: u32 = 2;
pub(crate) const EFFECT_GROUP: u32 = 3;

pub(crate) fn view(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let ty =
        BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None };
    layout(device, "view", [(ShaderStages::VERTEX_FRAGMENT, ty)])
}

pub(crate) fn tables(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let object_columns = [(ShaderStages::VERTEX, storage(true)); 4];
    layout(device, "tables", object_columns.into_iter().chain([(ShaderStages::VERTEX_FRAGMENT, storage(true))]))
}

pub(crate) fn material_textures(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    let slots = [texture(wgpu::TextureViewDimension::D2Array), sampler]
        .map(|ty| [(ShaderStages::VERTEX_FRAGMENT, ty); Material::TEXTURES]);
    layout(device, "material textures", slots.into_iter().flatten())
}

pub(crate) fn screen_input(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    layout(device, "screen input", [(ShaderStages::FRAGMENT, texture(wgpu::TextureViewDimension::D2))])
}

pub(super) fn scatter(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    layout(device, "scatter", [true, false].map(|read_only| (ShaderStages::COMPUTE, storage(read_only))))
}

fn storage(read_only: bool) -> BindingType {
    let ty = wgpu::BufferBindingType::Storage { read_only };
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

fn texture(view_dimension: wgpu::TextureViewDimension) -> BindingType {
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

fn layout(
    device: &wgpu::Device,
    label: &str,
    bindings: impl IntoIterator<Item = (ShaderStages, BindingType)>,
) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = (0..)
        .zip(bindings)
        .map(|(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}
