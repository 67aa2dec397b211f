//! Kinds of thing that can be drawn. Meshes are one; a game can add its own.

use std::any::Any;
use std::ops::Range;

use crate::Aabb;
use crate::gpu::IndirectWriter;
use crate::sort::Draw;
use crate::view::Lens;

/// One of a [`Renderable`]'s shapes, numbered as the renderable likes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape(pub u32);

/// The vertices that a renderable gives to shaders.
///
/// Vertex buffer 0 and shader location 0 are taken: they hold each instance's object number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexLayout {
    /// Vertex buffers 1 and up.
    pub buffers: Vec<wgpu::VertexBufferLayout<'static>>,
    /// How vertices make primitives.
    pub topology: wgpu::PrimitiveTopology,
    /// The format of the index buffer, if strips are drawn with one.
    pub strip_index_format: Option<wgpu::IndexFormat>,
    /// Whether one object is many instances, such as cards or lines, with their own attributes in an
    /// instance-step buffer. It must then draw [object by object](DrawRun::for_each_object).
    pub has_items: bool,
}

impl VertexLayout {
    /// Whether it has an attribute at a shader location.
    pub fn supplies(&self, location: u32) -> bool {
        self.buffers.iter().flat_map(|buffer| buffer.attributes).any(|attribute| attribute.shader_location == location)
    }
}

/// Something drawable: a set of shapes that share their buffers.
///
/// Register one with [`Scene::add_renderable`](crate::Scene::add_renderable), and name its shapes
/// with [`Scene::add_geometry`](crate::Scene::add_geometry). Objects that show them are then culled,
/// sorted and batched as meshes are.
///
/// ```
/// use renderq_renderer::{glam::Vec3, *};
///
/// /// Regular polygons whose corners the shader computes. A shape is a number of sides.
/// struct Polygons;
///
/// impl Renderable for Polygons {
///     fn bounds(&self, _: Shape) -> Aabb {
///         Aabb::from_center_size(Vec3::ZERO, Vec3::new(2.0, 2.0, 0.0))
///     }
///
///     fn draw(&self, run: &mut DrawRun<'_, '_>) {
///         for (Shape(sides), instances) in run.draws() {
///             run.pass().draw(0..3 * sides, instances);
///         }
///     }
/// }
/// ```
pub trait Renderable: Any + Send + Sync {
    /// The vertices that it supplies: by default none. The answer must not change.
    fn layout(&self) -> VertexLayout {
        VertexLayout::default()
    }

    /// The box around a shape, before an object's transform.
    fn bounds(&self, shape: Shape) -> Aabb;

    /// Whether its shapes can change other than through
    /// [`Scene::renderable_mut`](crate::Scene::renderable_mut). Shadow maps that it is in are then
    /// drawn in every frame. The answer must not change.
    fn changes_with_time(&self) -> bool {
        true
    }

    /// For a renderable that [streams](DrawRun::stream): the most bytes that one object of this shape
    /// takes in this frame. Whether it is `None` must not change.
    fn streamed_bytes(&self, _shape: Shape) -> Option<usize> {
        None
    }

    /// Whether [queries](crate::Scene::queries) find the objects that show it.
    fn is_tangible(&self) -> bool {
        true
    }

    /// Hears that `offset` [becomes the origin](crate::Scene::shift_origin). One whose shapes are in world
    /// space subtracts it from them and returns true, and its objects' transforms are then left alone.
    fn shift_origin(&mut self, _offset: glam::Vec3) -> bool {
        false
    }

    /// Makes its buffers anew, on the device that the scene has [moved to](crate::Scene::recover).
    fn recover(&mut self, _recovery: &crate::Recovery) {}

    /// Sets its index buffer and its vertex buffers, from slot 1.
    fn bind(&self, _pass: &mut wgpu::RenderPass<'_>) {}

    /// Draws a run of objects, in the order given. The pipeline and all bindings are set.
    fn draw(&self, run: &mut DrawRun<'_, '_>);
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
    pub(crate) lens: &'a Lens,
    /// The object of each instance.
    pub(crate) objects: wgpu::BufferSlice<'a>,
    /// Whether vertex buffer 0 no longer begins with the first of those.
    pub(crate) has_drawn_items: bool,
}

impl<'a> DrawRun<'a, '_> {
    /// Where the view is seen from.
    pub fn eye(&self) -> glam::Vec3 {
        self.lens.eye
    }

    /// Its dot product with a position relative to the eye is how far in front that is.
    pub fn depth_axis(&self) -> glam::Vec3 {
        self.lens.depth_axis
    }

    /// Sends `items` to the device with this frame, as vertex buffer 1.
    ///
    /// # Panics
    ///
    /// If they are more than [`Renderable::streamed_bytes`] announced.
    #[inline]
    pub fn stream<T: bytemuck::Pod>(&mut self, items: impl ExactSizeIterator<Item = T>) {
        self.indirect.stream(self.pass, 1, items);
    }

    /// For a renderable that [has items](VertexLayout::has_items): calls `draw` for each of the objects that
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
