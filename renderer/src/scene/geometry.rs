//! What objects show: pooled meshes, and the shapes of the game's own renderables.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::Scene;
use super::objects::Outline;
use super::retirement::Retired;
use super::users::Users;
use crate::error::check_range;
use crate::handle::{Arena, SceneId, grown_to, kind};
use crate::mesh::{MeshPage, PackedMesh};
use crate::pose::{MorphPool, Rig};
use crate::{Aabb, GeometryHandle, MeshData, Renderable, RenderableHandle, SceneError, Shape};

/// A shape of a renderable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) renderable: RenderableHandle,
    pub(crate) shape: Shape,
}

pub(super) struct Geometry {
    source: Source,
    rig: Option<Arc<Rig>>,
    pub(super) users: Users,
}

struct Registered {
    renderable: Box<dyn Renderable>,
    geometries: usize,
}

impl Registered {
    fn downcast<R: Renderable>(&mut self) -> Result<&mut R, SceneError> {
        let renderable: &mut dyn Any = &mut *self.renderable;
        renderable.downcast_mut().ok_or(SceneError::WrongRenderable(std::any::type_name::<R>()))
    }
}

pub(crate) struct Geometries {
    pub(super) arena: Arena<kind::Geometry, Geometry>,
    /// By geometry. Apart from the rest, because refitting reads it for every moved object.
    pub(super) bounds: Vec<Aabb>,
    renderables: Arena<kind::Renderable, Registered>,
    /// The renderables that hold meshes, with their room in vertices.
    mesh_pages: Vec<(RenderableHandle, u64)>,
    pub(super) morphs: MorphPool,
    morph_rows: HashMap<Source, Range<u32>>,
}

impl Geometries {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device) -> Self {
        Self {
            arena: Arena::new(scene, Outline::GEOMETRIES),
            bounds: Vec::new(),
            renderables: Arena::new(scene, u32::MAX),
            mesh_pages: Vec::new(),
            morphs: MorphPool::new(device),
            morph_rows: HashMap::default(),
        }
    }

    pub(crate) fn source(&self, geometry: u32) -> Source {
        self.arena[geometry].source
    }

    pub(super) fn rig(&self, geometry: u32) -> Option<&Rig> {
        self.arena[geometry].rig.as_deref()
    }

    /// A renderable that some object shows.
    pub(crate) fn renderable(&self, handle: RenderableHandle) -> &dyn Renderable {
        &*self.renderables[handle.index()].renderable
    }

    fn register(&mut self, renderable: impl Renderable) -> Result<RenderableHandle, SceneError> {
        let handle = self.renderables.reserve()?;
        self.renderables.fill(handle, Registered { renderable: Box::new(renderable), geometries: 0 });
        Ok(handle)
    }

    fn store(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, mesh: &PackedMesh) -> Result<Source, SceneError> {
        let rows = self.morphs.add(device, queue, &mesh.morph_texels)?;
        let source = self.store_vertices(device, queue, mesh, MorphPool::address(&rows))?;
        self.morph_rows.extend((!rows.is_empty()).then_some((source, rows)));
        Ok(source)
    }

    /// Copies them into the first page with room.
    fn store_vertices(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        mesh: &PackedMesh,
        morphs: u32,
    ) -> Result<Source, SceneError> {
        for &(renderable, _) in &self.mesh_pages {
            if let Some(shape) = self.renderables.get_mut(renderable)?.downcast::<MeshPage>()?.add(queue, mesh, morphs)
            {
                return Ok(Source { renderable, shape });
            }
        }
        let mut page = MeshPage::new(device, mesh, self.mesh_pages.iter().map(|&(_, vertices)| vertices).sum());
        let (shape, vertices) =
            (page.add(queue, mesh, morphs).expect("the page was made to fit"), page.vertex_capacity());
        let renderable = self.register(page)?;
        self.mesh_pages.push((renderable, vertices));
        Ok(Source { renderable, shape })
    }

    fn measure(&self, source: Source) -> Result<Aabb, SceneError> {
        let Aabb { center, half_size } = self.renderables.get(source.renderable)?.renderable.bounds(source.shape);
        check_range("bounds", bytemuck::cast_slice(&[center, half_size]))?;
        Ok(Aabb { center, half_size: half_size.abs() })
    }

    fn create(&mut self, handle: GeometryHandle, source: Source, bounds: Aabb, rig: Option<Arc<Rig>>) {
        self.renderables[source.renderable.index()].geometries += 1;
        *grown_to(&mut self.bounds, handle.index(), || bounds) = bounds;
        self.arena.fill(handle, Geometry { source, rig, users: Users::default() });
    }

    /// Frees a mesh's memory, and its page with the last mesh in it.
    pub(super) fn free_mesh(&mut self, source: Source) {
        self.morph_rows.remove(&source).into_iter().for_each(|rows| self.morphs.remove(rows));
        let registered = &mut self.renderables[source.renderable.index()];
        registered.geometries -= 1;
        registered.downcast::<MeshPage>().expect("only meshes are retired").remove(source.shape);
        if self.renderables.remove_unused(source.renderable, |page| page.geometries).is_ok() {
            self.mesh_pages.retain(|&(page, _)| page != source.renderable);
        }
    }
}

impl Scene {
    /// Copies a mesh to the device, for any number of objects to show.
    pub fn add_mesh(&mut self, mesh: &MeshData) -> Result<GeometryHandle, SceneError> {
        let packed = mesh.pack(self.device.limits().max_buffer_size)?;
        let handle = self.geometries.arena.reserve()?;
        self.add_reserved_mesh(handle, &packed).map(|()| handle)
    }

    /// Makes every object that shows `geometry` show `mesh` instead, from the next frame on.
    pub fn replace_mesh(&mut self, geometry: GeometryHandle, mesh: &MeshData) -> Result<(), SceneError> {
        let geometries = &mut self.geometries;
        let (old, packed) = (geometries.arena.get(geometry)?.source, mesh.pack(self.device.limits().max_buffer_size)?);
        let posed = geometries.arena[geometry.index()]
            .users
            .slots()
            .iter()
            .filter(|&&slot| self.objects.outlines[slot as usize].is_posed());
        posed.clone().try_for_each(|&slot| self.poses.check(self.poses.of_object(slot), packed.rig.as_deref()))?;
        self.changes.moved.extend(posed.copied());
        let new = geometries.store(&self.device, &self.queue, &packed)?;
        geometries.renderables[new.renderable.index()].geometries += 1;
        let record = geometries.arena.get_mut(geometry)?;
        (record.source, record.rig) = (new, packed.rig);
        let mut previous = None;
        for tag in record.users.slots().iter().map(|&slot| self.objects.records[slot as usize].tag) {
            if previous.replace(tag) != Some(tag) {
                self.batches.note_moved_geometry(tag);
            }
        }
        self.revisions.touch_objects(record.users.slots().iter().copied());
        self.release_source(old);
        self.refresh_bounds(geometry)
    }

    /// Removes a geometry that no object shows.
    pub fn remove_geometry(&mut self, geometry: GeometryHandle) -> Result<(), SceneError> {
        let removed = self.geometries.arena.remove_unused(geometry, |geometry| geometry.users.slots().len())?;
        self.release_source(removed.source);
        Ok(())
    }

    /// Takes in a renderable of the game's own.
    pub fn add_renderable(&mut self, renderable: impl Renderable) -> Result<RenderableHandle, SceneError> {
        self.geometries.register(renderable)
    }

    /// Names one of a renderable's shapes, for objects to show.
    pub fn add_geometry(&mut self, renderable: RenderableHandle, shape: Shape) -> Result<GeometryHandle, SceneError> {
        let source = Source { renderable, shape };
        let (bounds, handle) = (self.geometries.measure(source)?, self.geometries.arena.reserve()?);
        self.geometries.create(handle, source, bounds, None);
        Ok(handle)
    }

    /// A renderable of the game's own.
    pub fn renderable<R: Renderable>(&self, renderable: RenderableHandle) -> Result<&R, SceneError> {
        let renderable: &dyn Any = &*self.geometries.renderables.get(renderable)?.renderable;
        renderable.downcast_ref().ok_or(SceneError::WrongRenderable(std::any::type_name::<R>()))
    }

    /// A renderable, to change. If that changes a shape's bounds, call [`Self::refresh_bounds`].
    pub fn renderable_mut<R: Renderable>(&mut self, renderable: RenderableHandle) -> Result<&mut R, SceneError> {
        let renderable = self.geometries.renderables.get_mut(renderable)?.downcast::<R>()?;
        if !renderable.changes_with_time() {
            self.revisions.touch_all();
        }
        Ok(renderable)
    }

    /// Asks a geometry's renderable for its bounds again, and refits the objects that show it.
    pub fn refresh_bounds(&mut self, geometry: GeometryHandle) -> Result<(), SceneError> {
        let record = self.geometries.arena.get(geometry)?;
        let bounds = self.geometries.measure(record.source)?;
        if std::mem::replace(&mut self.geometries.bounds[geometry.index() as usize], bounds) != bounds {
            self.changes.moved.extend(record.users.slots().iter().copied());
        }
        Ok(())
    }

    /// Removes a renderable that no geometry names.
    pub fn remove_renderable(&mut self, renderable: RenderableHandle) -> Result<(), SceneError> {
        self.geometries.renderables.remove_unused(renderable, |registered| registered.geometries).map(drop)
    }

    fn release_source(&mut self, source: Source) {
        let registered = &mut self.geometries.renderables[source.renderable.index()];
        if registered.downcast::<MeshPage>().is_ok() {
            self.retire(Retired::Mesh(source));
        } else {
            registered.geometries -= 1;
        }
    }

    /// Stores `mesh` behind a reserved handle, or gives the handle up.
    pub(super) fn add_reserved_mesh(&mut self, handle: GeometryHandle, mesh: &PackedMesh) -> Result<(), SceneError> {
        let geometries = &mut self.geometries;
        let source = geometries
            .store(&self.device, &self.queue, mesh)
            .inspect_err(|_| geometries.arena.slots.reservations.release(handle))?;
        geometries.create(
            handle,
            source,
            geometries.renderable(source.renderable).bounds(source.shape),
            mesh.rig.clone(),
        );
        Ok(())
    }
}
