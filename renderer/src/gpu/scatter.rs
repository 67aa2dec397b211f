//! Uploads scattered rows with one copy and one dispatch. A copy for each would cost the CPU far
//! more than the rows do.

use super::layouts;

const WORKGROUP_SIZE: u32 = 64;

pub(crate) struct Scatter {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
}

/// Device memory for the packed rows of one table.
pub(super) struct Parcel {
    pub(super) buffer: wgpu::Buffer,
    bind_group: wgpu::BindGroup,
}

impl Parcel {
    /// The size of `rows` rows with their header and numbers, as `scatter.wgsl` reads them.
    pub(super) fn bytes(rows: usize, row_bytes: usize) -> usize {
        2 * size_of::<u32>() + rows * (size_of::<u32>() + row_bytes)
    }
}

impl Scatter {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let layout = layouts::compute(device, "scatter", &[true, false]);
        Self { pipeline: super::compute_pipeline(device, &layout, wgpu::include_wgsl!("scatter.wgsl")), layout }
    }

    pub(super) fn parcel(&self, device: &wgpu::Device, bytes: u64, table: &wgpu::Buffer) -> Parcel {
        let buffer = super::buffer(device, "scattered rows", bytes, wgpu::BufferUsages::STORAGE);
        let resources = [buffer.as_entire_binding(), table.as_entire_binding()];
        Parcel { bind_group: super::bind_group(device, "scatter", &self.layout, resources), buffer }
    }

    pub(super) fn dispatch(&self, encoder: &mut wgpu::CommandEncoder, parcel: &Parcel, words: u32) {
        super::dispatch(encoder, &self.pipeline, &parcel.bind_group, words.div_ceil(WORKGROUP_SIZE));
    }
}
