//! The bind groups that every pipeline agrees on, within WebGPU's default limits.
//!
//! | Group | Holds | Storage buffers | Textures |
//! |---|---|---|---|
//! | 0 | the view, and the pass's inputs | fragment 4 in the standard passes | 4, and 7 if translucent |
//! | 1 | the object and material tables | vertex 6, fragment 2 | vertex 1 |
//! | 2 | a material's textures | | 8 |
//! | 3 | an effect's own | left: vertex 2, fragment 2 | left: 4, or 1 |
//!
//! wgpu treats layouts with equal entries as one, so each owner makes its own.

use wgpu::{BindingType, SamplerBindingType, ShaderStages};

use crate::shader::Bindings;

pub(crate) const VIEW_GROUP: u32 = 0;
pub(crate) const TABLES_GROUP: u32 = 1;
pub(crate) const TEXTURES_GROUP: u32 = 2;
pub(crate) const EFFECT_GROUP: u32 = 3;
pub(crate) const MATERIAL_TEXTURES: usize = 8;

/// A pass's inputs follow the view's uniforms and its two samplers.
pub(crate) const FIRST_INPUT: u32 = 3;

pub(crate) fn view(device: &wgpu::Device, inputs: &Bindings) -> wgpu::BindGroupLayout {
    let ty =
        BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None };
    let samplers = [SamplerBindingType::Filtering, SamplerBindingType::Comparison].map(BindingType::Sampler);
    let always = [ty].into_iter().chain(samplers).map(|ty| (ShaderStages::VERTEX_FRAGMENT, ty));
    layout(device, "view", always.chain(inputs.types()))
}

pub(crate) fn tables(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let (object, material) = (ShaderStages::VERTEX, ShaderStages::VERTEX_FRAGMENT);
    let buffers =
        [object, object, object, object, material, object, ShaderStages::FRAGMENT].map(|it| (it, storage(true)));
    let (sample_type, view_dimension) =
        (wgpu::TextureSampleType::Float { filterable: false }, wgpu::TextureViewDimension::D2);
    let morphs = (object, BindingType::Texture { sample_type, view_dimension, multisampled: false });
    layout(device, "tables", buffers.into_iter().chain([morphs]))
}

pub(crate) fn material_textures(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let sampler = BindingType::Sampler(SamplerBindingType::Filtering);
    let slots = [texture(wgpu::TextureViewDimension::D2Array), sampler]
        .map(|ty| [(ShaderStages::VERTEX_FRAGMENT, ty); MATERIAL_TEXTURES]);
    layout(device, "material textures", slots.into_iter().flatten())
}

/// Storage buffers for a compute shader, each read-only or not.
pub(super) fn compute(device: &wgpu::Device, label: &str, read_only: &[bool]) -> wgpu::BindGroupLayout {
    layout(device, label, read_only.iter().map(|&read_only| (ShaderStages::COMPUTE, storage(read_only))))
}

fn storage(read_only: bool) -> BindingType {
    let ty = wgpu::BufferBindingType::Storage { read_only };
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(crate) fn texture(view_dimension: wgpu::TextureViewDimension) -> BindingType {
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

pub(crate) fn layout(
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
