//! The transforms of the frame before. The device copies them itself, so they cost the CPU only a
//! list of what changed.

use glam::Vec3;
use renderq_culling::{IdGroup, IdSet};

use super::receipt::Receipt;
use super::{Upload, layouts};

/// They are kept for this many uploads after a process last asked, since others may take turns.
const IDLE_UPLOADS: u32 = 64;

/// Tells apart the processes that draw one scene.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Reader(u64);

impl Reader {
    pub(crate) fn unique() -> Self {
        Self(crate::handle::unique_number())
    }
}

pub(crate) struct PreviousRows {
    pub(crate) buffer: wgpu::Buffer,
    row_bytes: usize,
    /// The table that `buffer` trails, and the uploads that keep it in step, while they may yet be lost.
    trails: Option<wgpu::Buffer>,
    unconfirmed: Vec<Receipt>,
    /// The rows in which it differs from that table, and who has been shown the difference.
    behind: IdSet,
    readers: Vec<Reader>,
    idle_uploads: u32,
    lists: [Option<RowList>; 3],
    pipeline: Option<(wgpu::BindGroupLayout, wgpu::ComputePipeline)>,
}

struct RowList {
    buffer: wgpu::Buffer,
    bind_group: wgpu::BindGroup,
}

/// As `previous.wgsl` reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    offset: Vec3,
    count: u32,
    shifts: u32,
    padding: [u32; 3],
}

fn table(device: &wgpu::Device, bytes: u64) -> wgpu::Buffer {
    super::buffer(device, "previous transforms", bytes, wgpu::BufferUsages::STORAGE)
}

impl PreviousRows {
    pub(crate) fn new(device: &wgpu::Device, row_bytes: usize) -> Self {
        Self {
            buffer: table(device, row_bytes as u64),
            row_bytes,
            trails: None,
            unconfirmed: Vec::with_capacity(8),
            behind: IdSet::default(),
            readers: Vec::new(),
            idle_uploads: IDLE_UPLOADS,
            lists: Default::default(),
            pipeline: None,
        }
    }

    /// Moves to a new device, where nothing has a past.
    pub(crate) fn recover(&mut self, device: &wgpu::Device) {
        *self = Self::new(device, self.row_bytes);
    }

    /// Catches up with the last changes, if there are newer ones or `reader` has seen them. Call it
    /// before `current` gets the `moved` rows.
    pub(crate) fn catch_up(
        &mut self,
        current: &wgpu::Buffer,
        moved: &IdSet,
        reader: Option<Reader>,
        upload: &mut Upload<'_>,
    ) {
        self.idle_uploads = if reader.is_some() { 0 } else { IDLE_UPLOADS.min(self.idle_uploads + 1) };
        let is_idle = self.idle_uploads == IDLE_UPLOADS;
        let losses = self.unconfirmed.extract_if(.., |it| !it.is_pending()).filter(Receipt::is_lost).count();
        self.trails.take_if(|table| is_idle || table != current || losses > 0);
        if !moved.is_empty() || reader.is_some_and(|reader| self.readers.contains(&reader)) {
            let mut behind = std::mem::take(&mut self.behind);
            if self.trails.is_some() {
                self.copy(0, &behind, None, current, upload);
            }
            behind.clear();
            behind.insert_all(moved);
            self.behind = behind;
            self.readers.clear();
        }
        self.readers.extend(reader);
    }

    /// Subtracts `offset` from the positions of `rows`, after catching up.
    pub(crate) fn shift(&mut self, current: &wgpu::Buffer, rows: &IdSet, offset: Vec3, upload: &mut Upload<'_>) {
        if self.trails.is_some() {
            self.copy(2, rows, Some(offset), current, upload);
        }
    }

    /// Call it after `current` has its changes. New rows have no past, so they are copied at once.
    pub(crate) fn follow(&mut self, current: &wgpu::Buffer, new: &IdSet, upload: &mut Upload<'_>) {
        if self.idle_uploads == IDLE_UPLOADS {
            self.lists = Default::default();
            return;
        }
        if self.trails.as_ref() == Some(current) {
            self.copy(1, new, None, current, upload);
        } else {
            if self.buffer.size() != current.size() {
                (self.buffer, upload.reallocated) = (table(upload.device, current.size()), true);
            }
            self.lists = Default::default();
            upload.encoder.copy_buffer_to_buffer(current, 0, &self.buffer, 0, None);
        }
        self.trails = Some(current.clone());
        self.unconfirmed.push(upload.receipt.clone());
    }

    /// Or with a `shift`, subtracts that instead.
    fn copy(
        &mut self,
        list: usize,
        rows: &IdSet,
        shift: Option<Vec3>,
        current: &wgpu::Buffer,
        upload: &mut Upload<'_>,
    ) {
        let count = rows.groups().count();
        if count == 0 {
            return;
        }
        let (device, bytes) = (upload.device, count * size_of::<IdGroup>() + size_of::<Header>());
        let (layout, pipeline) = self.pipeline.get_or_insert_with(|| {
            let layout = layouts::compute(device, "previous rows", &[true, true, false]);
            (layout.clone(), super::compute_pipeline(device, &layout, wgpu::include_wgsl!("previous.wgsl")))
        });
        self.lists[list].take_if(|list| list.buffer.size() < bytes as u64);
        let list = self.lists[list].get_or_insert_with(|| {
            let buffer =
                super::buffer(device, "changed rows", bytes.next_power_of_two() as u64, wgpu::BufferUsages::STORAGE);
            let resources = [&buffer, current, &self.buffer].map(wgpu::Buffer::as_entire_binding);
            RowList { bind_group: super::bind_group(device, "previous rows", layout, resources), buffer }
        });
        let mut staged = upload.staging.allocate(bytes as u64, u64::MAX);
        let (mut header, entries) = staged.bytes(0..bytes).split_at(size_of::<Header>());
        let (offset, count, shifts) = (shift.unwrap_or_default(), count as u32, shift.is_some().into());
        header.copy_from_slice(bytemuck::bytes_of(&Header { offset, count, shifts, padding: [0; 3] }));
        entries.into_chunks::<{ size_of::<IdGroup>() }>().0.write_iter(rows.groups().map(bytemuck::cast));
        staged.copy(upload.encoder, 0..bytes, &list.buffer, 0);
        super::dispatch(upload.encoder, pipeline, &list.bind_group, count);
    }
}
