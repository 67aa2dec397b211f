//! A noop device with a desktop GPU's features and limits.

use std::error::Error;
use std::sync::Arc;

use bevy::prelude::default;
use bevy::render::renderer::{RenderAdapter, RenderAdapterInfo, RenderInstance, RenderQueue, WgpuWrapper};
use bevy::render::settings::RenderCreation;
use bevy::tasks::block_on;
use wgpu::Features;

pub fn noop() -> Result<RenderCreation, Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::NOOP,
        // Without indirect-call validation, as Bevy runs in release builds.
        flags: wgpu::InstanceFlags::empty(),
        backend_options: wgpu::BackendOptions { noop: wgpu::NoopBackendOptions { enable: true }, ..default() },
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = block_on(instance.request_adapter(&default()))?;
    let unusual = Features::all_experimental_mask()
        | Features::MAPPABLE_PRIMARY_BUFFERS
        | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    let required_limits = wgpu::Limits {
        max_buffer_size: i32::MAX as u64,
        max_storage_buffer_binding_size: i32::MAX as u64 & !3,
        max_texture_dimension_2d: 16384,
        max_texture_array_layers: 2048,
        // What the bindless and GPU-culling paths need.
        max_bind_groups: 8,
        max_bindings_per_bind_group: 1 << 20,
        max_sampled_textures_per_shader_stage: 1 << 20,
        max_samplers_per_shader_stage: 1 << 20,
        max_storage_buffers_per_shader_stage: 1 << 20,
        max_storage_textures_per_shader_stage: 1 << 20,
        max_uniform_buffers_per_shader_stage: 1 << 20,
        max_binding_array_elements_per_shader_stage: 1 << 20,
        max_binding_array_sampler_elements_per_shader_stage: 1 << 20,
        max_immediate_size: 256,
        ..default()
    };
    let descriptor =
        wgpu::DeviceDescriptor { required_features: adapter.features() - unusual, required_limits, ..default() };
    let (device, queue) = block_on(adapter.request_device(&descriptor))?;
    Ok(RenderCreation::manual(
        device.into(),
        RenderQueue(Arc::new(WgpuWrapper::new(queue))),
        RenderAdapterInfo(WgpuWrapper::new(adapter.get_info())),
        RenderAdapter(Arc::new(WgpuWrapper::new(adapter))),
        RenderInstance(Arc::new(WgpuWrapper::new(instance))),
    ))
}
