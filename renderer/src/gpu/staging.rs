//! Reusable memory that the CPU writes and the device copies from.

use wgpu::WriteOnly;

/// What is worth a task of its own to copy.
const BYTES_PER_TASK: usize = 1 << 19;
const CHUNK_BYTES: u64 = 1 << 18;
/// How often memory that a burst of uploads left behind is given back.
const FRAMES_PER_TRIM: u32 = 128;

pub(crate) struct Staging {
    device: wgpu::Device,
    belt: wgpu::util::StagingBelt,
    frames: u32,
    /// The bytes of this frame, and the most of any since the last trim and since the belt was made.
    bytes: u64,
    recent_peak: u64,
    peak: u64,
}

/// Mapped bytes. They must be dropped before [`Staging::finish`].
pub(crate) struct Staged {
    pub(super) buffer: wgpu::Buffer,
    pub(super) offset: u64,
    memory: Memory,
}

enum Memory {
    Mapped(wgpu::BufferViewMut),
    /// The device has been lost during this frame, which must still get to its end.
    Nowhere(Vec<u8>),
}

impl Staged {
    #[inline]
    pub(crate) fn bytes(&mut self, range: std::ops::Range<usize>) -> WriteOnly<'_, [u8]> {
        match &mut self.memory {
            Memory::Mapped(mapped) => mapped.slice(range),
            Memory::Nowhere(bytes) => WriteOnly::from_mut(&mut bytes[range]),
        }
    }

    /// Records a copy of some of the bytes, which may be written later.
    pub(crate) fn copy(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        from: std::ops::Range<usize>,
        to: &wgpu::Buffer,
        at: u64,
    ) {
        encoder.copy_buffer_to_buffer(&self.buffer, self.offset + from.start as u64, to, at, from.len() as u64);
    }
}

impl Staging {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let belt = wgpu::util::StagingBelt::new(device.clone(), CHUNK_BYTES);
        Self { device: device.clone(), belt, frames: 0, bytes: 0, recent_peak: 0, peak: 0 }
    }

    /// At least `bytes` bytes, unless that is above `limit`, the largest buffer.
    pub(crate) fn allocate(&mut self, bytes: u64, limit: u64) -> Staged {
        self.allocate_aligned(bytes, 1, limit)
    }

    pub(super) fn allocate_aligned(&mut self, bytes: u64, alignment: u64, limit: u64) -> Staged {
        // Coarse sizes let a chunk serve the next frame too, when that needs a little more.
        let step = (bytes.next_power_of_two() / 4).max(wgpu::MAP_ALIGNMENT);
        let size = bytes.next_multiple_of(step).min(limit / wgpu::MAP_ALIGNMENT * wgpu::MAP_ALIGNMENT).max(bytes);
        self.bytes += size;
        let [size, alignment] = [size, alignment].map(|it| it.try_into().expect("something is staged"));
        let slice = self.belt.allocate(size, alignment);
        let memory =
            slice.get_mapped_range_mut().map_or_else(|_| Memory::Nowhere(vec![0; bytes as usize]), Memory::Mapped);
        Staged { buffer: slice.buffer().clone(), offset: slice.offset(), memory }
    }

    /// Has `encoder` copy `bytes` to a place in `buffer`.
    pub(crate) fn send(&mut self, encoder: &mut wgpu::CommandEncoder, bytes: &[u8], buffer: &wgpu::Buffer, at: u64) {
        if !bytes.is_empty() {
            let mut staged = self.allocate(bytes.len() as u64, buffer.size());
            copy_in_parallel(bytes, staged.bytes(0..bytes.len()));
            staged.copy(encoder, 0..bytes.len(), buffer, at);
        }
    }

    /// Hands the frame's memory to `encoder`. It comes back once that has run.
    pub(crate) fn finish(&mut self, encoder: &wgpu::CommandEncoder) {
        self.belt.finish_and_recall_on_submit(encoder);
        self.recent_peak = self.recent_peak.max(std::mem::take(&mut self.bytes));
        self.peak = self.peak.max(self.recent_peak);
        self.frames = self.frames.wrapping_add(1);
        if self.frames.is_multiple_of(FRAMES_PER_TRIM) {
            // A belt discards chunks only when it has had to grow since they were last used.
            if self.peak > 4 * std::mem::take(&mut self.recent_peak) + 4 * CHUNK_BYTES {
                *self = Self::new(&self.device);
            }
            self.belt.discard_free_chunks();
        }
    }
}

/// Calls `write` for parts of `items`, each with its share of `memory`, in parallel once there are more than `grain`.
pub(super) fn write_in_parallel<T: Sync>(
    items: &[T],
    memory: WriteOnly<'_, [u8]>,
    grain: usize,
    write: &(impl Fn(&[T], WriteOnly<'_, [u8]>) + Sync),
) {
    if items.len() <= grain {
        return write(items, memory);
    }
    let (half, stride) = (items.len() / 2, memory.len() / items.len());
    let (items, memory) = (items.split_at(half), memory.split_at(half * stride));
    rayon::join(
        || write_in_parallel(items.0, memory.0, grain, write),
        || write_in_parallel(items.1, memory.1, grain, write),
    );
}

pub(crate) fn copy_in_parallel<T: bytemuck::Pod>(items: &[T], memory: WriteOnly<'_, [u8]>) {
    write_in_parallel(bytemuck::cast_slice(items), memory, BYTES_PER_TASK, &|bytes, mut to| to.copy_from_slice(bytes));
}
