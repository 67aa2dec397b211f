//! Getting data onto the device.

mod backup;
mod bin;
mod column;
mod indirect;
pub(crate) mod layouts;
mod outbox;
mod previous;
mod receipt;
mod recovery;
mod scatter;
mod staging;
mod transfer;
mod usage;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

pub(crate) use backup::Backup;
pub(crate) use bin::Bin;
pub(crate) use column::{Column, Upload, prefetch_row};
pub(crate) use indirect::IndirectWriter;
pub(crate) use outbox::Outbox;
pub(crate) use previous::{PreviousRows, Reader};
pub(crate) use receipt::{Receipt, Receipts};
pub use recovery::{Recovery, is_device_lost};
pub(crate) use scatter::Scatter;
pub(crate) use staging::{Staging, copy_in_parallel};
pub(crate) use transfer::{Destination, Load, Transfer, buffer_loads, pixel_loads};
pub use usage::Usage;

pub(crate) const COMPRESSION: wgpu::Features = wgpu::Features::TEXTURE_COMPRESSION_BC
    .union(wgpu::Features::TEXTURE_COMPRESSION_ETC2)
    .union(wgpu::Features::TEXTURE_COMPRESSION_ASTC);

/// What a device takes in the way of assets. Loaders have this, and not the device, which may be lost.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub(crate) buffer_bytes: u64,
    pub(crate) texture_side: u32,
    pub(crate) features: wgpu::Features,
}

impl Allowance {
    pub(crate) fn of(device: &wgpu::Device) -> Self {
        let limits = device.limits();
        let buffer_bytes = limits.max_buffer_size.min(u32::MAX.into());
        Self { buffer_bytes, texture_side: limits.max_texture_dimension_2d, features: device.features() }
    }
}

/// What to ask `adapter` for: the optional features and larger limits that the renderer uses
/// where they are offered. Add your own to it. WebGPU's defaults work too.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let offered = adapter.limits();
    wgpu::DeviceDescriptor {
        required_features: adapter.features()
            & (IndirectWriter::FEATURES | wgpu::Features::TIMESTAMP_QUERY | COMPRESSION),
        required_limits: wgpu::Limits {
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_storage_buffers_per_shader_stage: offered.max_storage_buffers_per_shader_stage,
            max_storage_buffers_in_vertex_stage: offered.max_storage_buffers_in_vertex_stage,
            max_storage_buffers_in_fragment_stage: offered.max_storage_buffers_in_fragment_stage,
            max_sampled_textures_per_shader_stage: offered.max_sampled_textures_per_shader_stage,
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

/// Fills a buffer through the queue. On a lost device wgpu would call the buffer invalid, and by default panic.
pub(crate) fn write_buffer(device: &wgpu::Device, buffer: &wgpu::Buffer, bytes: &[u8]) {
    _ = checked(device, || device.queue().write_buffer(buffer, 0, bytes));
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

/// An array of 2D textures, and a view of it all.
pub(crate) fn texture_array(
    device: &wgpu::Device,
    label: &str,
    extent: glam::UVec3,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> (wgpu::Texture, wgpu::TextureView) {
    let (mut descriptor, dimension) =
        (texture_descriptor(label, extent.truncate(), format, usage), Some(wgpu::TextureViewDimension::D2Array));
    (descriptor.size.depth_or_array_layers, descriptor.texture_binding_view_dimension) = (extent.z, dimension);
    let texture = device.create_texture(&descriptor);
    let view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
    (texture, view)
}

/// A bind group whose bindings count from 0.
pub(crate) fn bind_group<'a>(
    device: &wgpu::Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries })
}

/// Runs `create`, and returns what wgpu objects to. Error scopes belong to this thread, so they
/// catch nothing of the host's.
pub(crate) fn checked<T>(device: &wgpu::Device, create: impl FnOnce() -> T) -> Result<T, String> {
    let [outer, inner] =
        [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation].map(|filter| device.push_error_scope(filter));
    let created = create();
    // Outside a browser the answer is there at once, and an executor would allocate.
    let answer = |scope: wgpu::ErrorScopeGuard| match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(error) => error,
        Poll::Pending => None,
    };
    let [invalid, internal] = [inner, outer].map(answer);
    invalid.or(internal).map_or(Ok(created), |error| Err(error.to_string()))
}

fn compute_pipeline(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    shader: wgpu::ShaderModuleDescriptor<'_>,
) -> wgpu::ComputePipeline {
    let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(layout)], ..Default::default() };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: shader.label,
        layout: Some(&device.create_pipeline_layout(&layout)),
        module: &device.create_shader_module(shader),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

/// Runs a shader that loops over whatever work there is beyond the workgroups that every device has.
fn dispatch(
    encoder: &mut wgpu::CommandEncoder,
    pipeline: &wgpu::ComputePipeline,
    group: &wgpu::BindGroup,
    workgroups: u32,
) {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, group, &[]);
    pass.dispatch_workgroups(workgroups.min(u16::MAX.into()), 1, 1);
}
