//! Kinds of thing that can be drawn. Meshes are one; a game can add its own.

mod run;

use std::any::Any;

pub(crate) use run::{Draw, StateId};
pub use run::{DrawRun, IndexedShape};

use crate::Aabb;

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
