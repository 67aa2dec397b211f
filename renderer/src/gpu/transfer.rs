//! Vertices and pixels on their way to the device.
//!
//! They are staged on the thread that has them, in buffers of about a megabyte, so that a frame only
//! records copies and can stop after any of them. Small assets wait on the heap instead, and share the frame's
//! staging memory: each time that a buffer is dropped, wgpu looks through all the others.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::{UVec2, UVec3};
use wgpu::WriteOnly;

use super::Upload;
use super::receipt::{Fate, Receipt};

/// The most that one load holds, unless a single row of pixels is longer.
const LOAD_BYTES: usize = 1 << 20;
/// Less than this is not worth a buffer.
const SMALL_BYTES: usize = 1 << 17;
/// Small loads that carry on from each other share a copy, in so many buffers at a time.
const MOST_OPEN_RUNS: usize = 8;
/// DirectX 12 copies pixels from other offsets by a detour.
const PIXEL_ALIGNMENT: usize = 512;

/// Bytes to stage: rows of `width` bytes, which begin `stride` apart in `data`.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    data: &'a [u8],
    width: usize,
    stride: usize,
    /// How far apart they begin once staged.
    pitch: usize,
    alignment: usize,
}

impl<'a> Rows<'a> {
    /// Cuts a buffer's contents into loads, each with its offset.
    pub(crate) fn of_bytes(bytes: &'a [u8]) -> impl Iterator<Item = (Self, u64)> {
        let row = |data: &'a [u8]| {
            let (width, alignment) = (data.len(), wgpu::MAP_ALIGNMENT as usize);
            Self { data, width, stride: width, pitch: width, alignment }
        };
        bytes.chunks(LOAD_BYTES).map(row).zip((0..).step_by(LOAD_BYTES))
    }

    /// Cuts rows of pixels into loads, each with its first row. `data` ends with the last row.
    pub(crate) fn of_pixels(data: &'a [u8], width: usize, stride: usize) -> impl Iterator<Item = (Self, u32)> {
        let pitch = width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let count = (LOAD_BYTES / pitch).max(1);
        let rows = move |data| Self { data, width, stride, pitch, alignment: PIXEL_ALIGNMENT };
        data.chunks(count * stride).map(rows).zip((0..).step_by(count))
    }

    pub(crate) fn count(&self) -> u32 {
        self.data.len().div_ceil(self.stride) as u32
    }

    fn bytes(&self) -> usize {
        self.count() as usize * self.pitch
    }

    fn room(&self) -> usize {
        self.bytes().next_multiple_of(self.alignment)
    }
}

#[derive(Clone)]
enum Store {
    Buffer(wgpu::Buffer),
    Heap(Arc<Vec<u8>>),
}

impl Store {
    fn new(device: &wgpu::Device, size: usize, fill: impl FnOnce(WriteOnly<'_, [u8]>)) -> Self {
        if size < SMALL_BYTES {
            let mut bytes = vec![0; size];
            fill(WriteOnly::from_mut(&mut bytes[..]));
            return Self::Heap(bytes.into());
        }
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("staged asset"),
            size: size as u64,
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        });
        // It is unmapped only if creation failed, which wgpu has reported to the device's owner.
        if let Ok(mut mapped) = buffer.get_mapped_range_mut(..) {
            fill(mapped.slice(..));
        }
        buffer.unmap();
        Self::Buffer(buffer)
    }
}

/// Staged bytes, and where they belong.
pub(crate) struct Load<To> {
    staged: Store,
    offset: u64,
    pub(crate) bytes: u64,
    pitch: u32,
    to: To,
}

impl<To> Load<To> {
    /// Copies `parts` to memory that the device can read. Small ones share a buffer.
    pub(crate) fn stage<'a>(device: &wgpu::Device, parts: impl IntoIterator<Item = (Rows<'a>, To)>) -> Vec<Self> {
        let (mut parts, mut loads, mut sharers) = (parts.into_iter().peekable(), Vec::new(), Vec::new());
        while parts.peek().is_some() {
            let mut size = 0;
            while let Some((rows, to)) = parts.next_if(|(rows, _)| size == 0 || size + rows.room() <= LOAD_BYTES) {
                sharers.push((size, rows, to));
                size += rows.room();
            }
            let staged = Store::new(device, size, |mut memory| {
                for (offset, rows, _) in &sharers {
                    for (start, row) in (*offset..).step_by(rows.pitch).zip(rows.data.chunks(rows.stride)) {
                        memory.slice(start..start + rows.width).copy_from_slice(&row[..rows.width]);
                    }
                }
            });
            loads.extend(sharers.drain(..).map(|(offset, rows, to)| {
                let (offset, bytes, pitch) = (offset as u64, rows.bytes() as u64, rows.pitch as u32);
                Self { staged: staged.clone(), offset, bytes, pitch, to }
            }));
        }
        loads
    }

    pub(crate) fn addressed(self, destination: impl FnOnce(To) -> Destination) -> Transfer {
        let Self { staged, offset, bytes, pitch, to } = self;
        Load { staged, offset, bytes, pitch, to: destination(to) }
    }
}

pub(crate) enum Destination {
    Bytes { buffer: wgpu::Buffer, offset: u64 },
    Pixels { texture: wgpu::Texture, level: u32, origin: UVec3, size: UVec2 },
}

pub(crate) type Transfer = Load<Destination>;

impl Transfer {
    fn record(&self, runs: &mut Runs, upload: &mut Upload<'_>) {
        upload.asset_bytes += self.bytes as usize;
        let bytes = match &self.staged {
            Store::Heap(bytes) => &bytes[self.offset as usize..][..self.bytes as usize],
            Store::Buffer(staged) => {
                runs.close_all(upload);
                return self.copy_from(staged, self.offset, upload.encoder);
            }
        };
        if let Destination::Bytes { buffer, offset } = &self.to {
            return runs.add(bytes, buffer, *offset, upload);
        }
        let staged = upload.staging.filled(bytes, PIXEL_ALIGNMENT as u64, u64::MAX);
        self.copy_from(&staged.buffer, staged.offset, upload.encoder);
    }

    fn copy_from(&self, staged: &wgpu::Buffer, start: u64, encoder: &mut wgpu::CommandEncoder) {
        match self.to {
            Destination::Bytes { ref buffer, offset } => {
                encoder.copy_buffer_to_buffer(staged, start, buffer, offset, self.bytes);
            }
            Destination::Pixels { ref texture, level, origin: UVec3 { x, y, z }, size } => {
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: start,
                    bytes_per_row: Some(self.pitch),
                    rows_per_image: None,
                };
                let origin = wgpu::Origin3d { x, y, z };
                encoder.copy_buffer_to_texture(
                    wgpu::TexelCopyBufferInfo { buffer: staged, layout },
                    wgpu::TexelCopyTextureInfo { mip_level: level, origin, ..texture.as_image_copy() },
                    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                );
            }
        }
    }
}

/// Small loads that are yet to be copied, for each buffer the ones that carry on from each other.
#[derive(Default)]
struct Runs(Vec<Run>);

struct Run {
    buffer: wgpu::Buffer,
    offset: u64,
    bytes: Vec<u8>,
}

impl Runs {
    fn add(&mut self, bytes: &[u8], buffer: &wgpu::Buffer, offset: u64, upload: &mut Upload<'_>) {
        if let Some(index) = self.0.iter().position(|run| run.buffer == *buffer) {
            let run = &mut self.0[index];
            if run.offset + run.bytes.len() as u64 == offset && run.bytes.len() < LOAD_BYTES {
                return run.bytes.extend_from_slice(bytes);
            }
            self.0.swap_remove(index).close(upload);
        } else if self.0.len() == MOST_OPEN_RUNS {
            self.close_all(upload);
        }
        self.0.push(Run { buffer: buffer.clone(), offset, bytes: bytes.into() });
    }

    fn close_all(&mut self, upload: &mut Upload<'_>) {
        self.0.drain(..).for_each(|run| run.close(upload));
    }
}

impl Run {
    fn close(self, upload: &mut Upload<'_>) {
        let staged = upload.staging.filled(&self.bytes, 1, self.buffer.size());
        staged.copy(upload.encoder, 0..self.bytes.len(), &self.buffer, self.offset);
    }
}

/// The transfers that the next frame begins with, and those of frames that may yet be dropped.
#[derive(Default)]
pub(crate) struct Outbox {
    pub(crate) next: Vec<Transfer>,
    sent: VecDeque<(Receipt, Vec<Transfer>)>,
}

impl Outbox {
    pub(crate) fn has_losses(&self) -> bool {
        self.sent.iter().any(|(receipt, _)| receipt.is_lost())
    }

    pub(crate) fn send(&mut self, upload: &mut Upload<'_>) {
        // Later ones go again too, or the lost ones would overwrite them.
        if let Some(lost) = self.sent.iter().position(|(receipt, _)| receipt.is_lost()) {
            self.next.splice(..0, self.sent.drain(lost..).flat_map(|(_, transfers)| transfers));
        }
        while self.sent.pop_front_if(|(receipt, _)| receipt.fate() == Fate::Arrived).is_some() {}
        if !self.next.is_empty() {
            let _span = tracing::info_span!("send assets").entered();
            let mut runs = Runs::default();
            self.next.iter().for_each(|transfer| transfer.record(&mut runs, upload));
            runs.close_all(upload);
            self.sent.push_back((upload.receipt.clone(), std::mem::take(&mut self.next)));
        }
    }

    /// What the device is not yet known to have.
    pub(crate) fn bytes(&self) -> u64 {
        let unconfirmed = self.sent.iter().filter(|(receipt, _)| receipt.fate() != Fate::Arrived);
        unconfirmed.flat_map(|(_, transfers)| transfers).chain(&self.next).map(|transfer| transfer.bytes).sum()
    }
}
