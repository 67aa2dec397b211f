//! Turns a run of indexed draws into one multi-draw, where that is faster, and streams vertices.

use wgpu::util::DrawIndexedIndirectArgs as Arguments;

const ARGUMENT_BYTES: usize = size_of::<Arguments>();
const COUNT_BYTES: usize = size_of::<u32>();
/// Fewer draws than this are cheaper one by one.
const FEWEST_DRAWS: usize = 4;

/// Writes draw arguments into staging memory that is on its way to `offset` in `buffer`.
pub(crate) struct IndirectWriter<'a> {
    pub(crate) memory: wgpu::WriteOnly<'a, [u8]>,
    pub(crate) buffer: &'a wgpu::Buffer,
    pub(crate) offset: u64,
    pub(crate) multi_draw: bool,
    /// How many draws it has written.
    pub(crate) written: usize,
}

impl IndirectWriter<'_> {
    /// Without a count buffer wgpu may emulate a multi-draw with a loop, and checks each sub-draw.
    pub(crate) const FEATURES: wgpu::Features =
        wgpu::Features::MULTI_DRAW_INDIRECT_COUNT.union(wgpu::Features::INDIRECT_FIRST_INSTANCE);

    /// The count that Vulkan guarantees for one multi-draw.
    pub(crate) const MOST_DRAWS: usize = u16::MAX as usize;

    /// The memory that a run of this many draws needs. Zero means that it is drawn directly.
    #[inline]
    pub(crate) fn bytes_for(draws: usize) -> usize {
        if draws < FEWEST_DRAWS { 0 } else { draws * ARGUMENT_BYTES + draws.div_ceil(Self::MOST_DRAWS) * COUNT_BYTES }
    }

    /// The most memory that this many draws can need, in at most this many runs.
    pub(crate) fn most_bytes_for(draws: usize, runs: usize) -> usize {
        Self::bytes_for(draws) + runs.min(draws / FEWEST_DRAWS) * COUNT_BYTES
    }

    /// Writes `items`, and sets them as a vertex buffer.
    #[inline]
    pub(crate) fn stream<T: bytemuck::Pod>(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        slot: u32,
        items: impl ExactSizeIterator<Item = T>,
    ) {
        const { assert!(size_of::<T>().is_multiple_of(4), "a vertex is a whole number of words") };
        let bytes = items.len() * size_of::<T>();
        let mut memory = self.memory.split_off(..bytes).expect("a renderable streams more than its `streamed_bytes`");
        for item in items {
            memory
                .split_off(..size_of::<T>())
                .expect("the items were counted")
                .copy_from_slice(bytemuck::bytes_of(&item));
        }
        if bytes > 0 {
            pass.set_vertex_buffer(slot, self.buffer.slice(self.offset..self.offset + bytes as u64));
        }
        self.offset += bytes as u64;
    }

    /// Draws directly if there are few draws or there is no memory for them.
    #[inline]
    pub(crate) fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, draws: impl ExactSizeIterator<Item = Arguments>) {
        let (count, bytes) = (draws.len() as u32, Self::bytes_for(draws.len()));
        if !self.multi_draw || bytes == 0 || bytes > self.memory.len() {
            for draw in draws {
                let instances = draw.first_instance..draw.first_instance + draw.instance_count;
                pass.draw_indexed(draw.first_index..draw.first_index + draw.index_count, draw.base_vertex, instances);
            }
            return;
        }
        let (memory, rest) = std::mem::take(&mut self.memory).split_at(bytes);
        let (mut count_memory, argument_memory) = memory.split_at(COUNT_BYTES);
        count_memory.copy_from_slice(bytemuck::bytes_of(&count));
        argument_memory.into_chunks::<ARGUMENT_BYTES>().0.write_iter(draws.map(bytemuck::cast));
        pass.multi_draw_indexed_indirect_count(
            self.buffer,
            self.offset + COUNT_BYTES as u64,
            self.buffer,
            self.offset,
            count,
        );
        (self.memory, self.offset) = (rest, self.offset + bytes as u64);
        self.written += count as usize;
    }
}
