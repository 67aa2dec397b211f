//! The draws that a renderable is asked for.

use std::ops::Range;

use glam::Vec3;

use super::Shape;
use crate::gpu::IndirectWriter;

/// A pipeline with its bindings and its renderable: all that is set between two draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StateId(pub(crate) u32);

/// One instanced draw.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Draw {
    pub(crate) state: StateId,
    pub(crate) shape: Shape,
    pub(crate) first_instance: u32,
    pub(crate) instance_count: u32,
}

const _: () = assert!(size_of::<Draw>() == 16);

impl Draw {
    pub(crate) fn instances(&self) -> Range<u32> {
        self.first_instance..self.first_instance + self.instance_count
    }

    /// Takes in `next`, if that carries on from it.
    #[inline]
    pub(crate) fn absorb(&mut self, next: &Self) -> bool {
        let carries_on =
            (self.state, self.shape, self.instances().end) == (next.state, next.shape, next.first_instance);
        self.instance_count += if carries_on { next.instance_count } else { 0 };
        carries_on
    }
}

/// Where a shape's indices are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndexedShape {
    /// Its part of the index buffer.
    pub indices: Range<u32>,
    /// What is added to each index.
    pub base_vertex: i32,
}

/// Consecutive draws of one renderable with one pipeline and one set of bindings.
pub struct DrawRun<'a, 'memory> {
    pub(crate) pass: &'a mut wgpu::RenderPass<'static>,
    pub(crate) draws: &'a [Draw],
    pub(crate) indirect: &'a mut IndirectWriter<'memory>,
    pub(crate) eye: Vec3,
    pub(crate) depth_axis: Vec3,
    /// The object of each instance.
    pub(crate) objects: wgpu::BufferSlice<'a>,
    /// Whether vertex buffer 0 no longer begins with the first of those.
    pub(crate) has_drawn_items: bool,
}

impl<'a> DrawRun<'a, '_> {
    /// Where the view is seen from.
    pub fn eye(&self) -> Vec3 {
        self.eye
    }

    /// Its dot product with a position relative to the eye is how far in front that is.
    pub fn depth_axis(&self) -> Vec3 {
        self.depth_axis
    }

    /// Sends `items` to the device with this frame, as vertex buffer 1.
    ///
    /// # Panics
    ///
    /// If they are more than [`streamed_bytes`](crate::Renderable::streamed_bytes) announced.
    #[inline]
    pub fn stream<T: bytemuck::Pod>(&mut self, items: impl ExactSizeIterator<Item = T>) {
        self.indirect.stream(self.pass, 1, items);
    }

    /// For a renderable that [has items](crate::VertexLayout::has_items): calls `draw` for each of the objects that
    /// are `instances` of the run. All that it draws then has that object's number.
    #[inline]
    pub fn for_each_object(&mut self, instances: Range<u32>, mut draw: impl FnMut(&mut wgpu::RenderPass<'static>)) {
        for offset in instances.map(|instance| u64::from(instance) * size_of::<u32>() as u64) {
            self.pass.set_vertex_buffer(0, self.objects.slice(offset..));
            self.has_drawn_items = true;
            draw(self.pass);
        }
    }

    /// Each shape to draw, with its instances.
    pub fn draws(&self) -> impl ExactSizeIterator<Item = (Shape, Range<u32>)> + use<'a> {
        self.draws.iter().map(|draw| (draw.shape, draw.instances()))
    }

    /// The pass to draw into.
    pub fn pass(&mut self) -> &mut wgpu::RenderPass<'static> {
        self.pass
    }

    /// Draws the whole run from the bound index buffer: as a multi-draw where the device has that
    /// natively, and one by one where not.
    ///
    /// On DirectX 12 a multi-draw leaves the base vertex out of `vertex_index` and the first
    /// instance out of `instance_index`, so shaders should rely on vertex attributes instead.
    #[inline]
    pub fn draw_indexed(&mut self, indices_of: impl Fn(Shape) -> IndexedShape) {
        for draws in self.draws.chunks(IndirectWriter::MOST_DRAWS) {
            let arguments = draws.iter().map(|draw| {
                let IndexedShape { indices, base_vertex } = indices_of(draw.shape);
                wgpu::util::DrawIndexedIndirectArgs {
                    index_count: indices.end.saturating_sub(indices.start),
                    instance_count: draw.instance_count,
                    first_index: indices.start,
                    base_vertex,
                    first_instance: draw.first_instance,
                }
            });
            self.indirect.draw(self.pass, arguments);
        }
    }
}
