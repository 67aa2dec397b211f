//! The device's row in Tracy.

use tracing_tracy::client::{Client, GpuContext, GpuContextType};
use wgpu::BufferUsages;

use crate::{Gpu, GpuPass};

pub(super) struct Timeline(GpuContext);

impl Timeline {
    /// There is none for a device without timestamps.
    pub(super) fn new(client: Client, gpu: &Gpu) -> Option<Self> {
        let now = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| nanoseconds_now(gpu))??;
        // It is only a label. The client has none for Metal, and the profiler asserts that it is not `Invalid`.
        let info = gpu.adapter.get_info();
        let kind =
            if info.backend == wgpu::Backend::Dx12 { GpuContextType::Direct3D12 } else { GpuContextType::Vulkan };
        client.new_gpu_context(Some(&info.name), kind, now, 1.0).ok().map(Self)
    }

    pub(super) fn add(&self, GpuPass { view, pass, nanoseconds, .. }: &GpuPass) {
        if let Ok(mut span) = self.0.span_alloc(pass, &format!("view {view}"), "", 0) {
            span.end_zone();
            span.upload_timestamp_start(nanoseconds.start as i64);
            span.upload_timestamp_end(nanoseconds.end as i64);
        }
    }
}

/// The device's clock, so that Tracy can line it up with the CPU's.
fn nanoseconds_now(Gpu { device, queue, .. }: &Gpu) -> Option<i64> {
    let query_set =
        &device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 1 });
    let [resolved, readable] =
        [BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC, BufferUsages::COPY_DST | BufferUsages::MAP_READ].map(
            |usage| {
                device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 8, usage, mapped_at_creation: false })
            },
        );
    let mut encoder = device.create_command_encoder(&Default::default());
    let writes = wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: None,
        end_of_pass_write_index: Some(0),
    };
    drop(encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) }));
    encoder.resolve_query_set(query_set, 0..1, &resolved, 0);
    encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, None);
    encoder.map_buffer_on_submit(&readable, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
    let ticks = u64::from_ne_bytes(*readable.get_mapped_range(..).ok()?.first_chunk()?);
    Some((ticks as f64 * f64::from(queue.get_timestamp_period())) as i64)
}
