//! Getting data onto the device.

mod column;
mod dirty;
mod indirect;
pub(crate) mod layouts;
mod receipt;
mod scatter;
mod staging;

pub(crate) use column::{Column, Upload};
pub(crate) use dirty::DirtySet;
pub(crate) use indirect::IndirectWriter;
pub(crate) use receipt::{Receipt, Receipts};
pub(crate) use scatter::Scatter;
pub(crate) use staging::Staging;

/// What to ask `adapter` for: the optional features and larger limits that the renderer uses
/// where they are offered. Add your own to it. WebGPU's defaults work too.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let offered = adapter.limits();
    wgpu::DeviceDescriptor {
        required_features: adapter.features() & IndirectWriter::FEATURES,
        required_limits: wgpu::Limits {
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_texture_array_layers: offered.max_texture_array_layers,
            ..wgpu::Limits::defaults().using_resolution(offered.clone()).or_worse_values_from(&offered)
        },
        ..Default::default()
    }
}

/// A buffer that is filled by copies.
pub(crate) fn buffer(device: &wgpu::Device, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage: usage | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// A 2D texture without mips, layers or multisampling.
pub(crate) fn texture_descriptor(
    label: &str,
    size: glam::UVec2,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// A bind group whose bindings count from 0.
pub(crate) fn bind_group<const N: usize>(
    device: &wgpu::Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource<'_>; N],
) -> wgpu::BindGroup {
    let mut bindings = 0..;
    let entries = resources.map(|resource| wgpu::BindGroupEntry { binding: bindings.next().unwrap_or(0), resource });
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries })
}
