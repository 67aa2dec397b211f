//! What objects show: meshes, the shapes of the game's own renderables, and what is made of those.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use renderq_culling::Occluder;

use super::Scene;
use super::retirement::Retired;
use super::rows::Outline;
use super::users::Users;
use crate::arena::{Arena, grown_to};
use crate::gpu::{Backup, Bin};
use crate::handle::{SceneId, kind};
use crate::mesh::{MorphPool, Rig};
use crate::range::check_range;
use crate::{Aabb, GeometryHandle, Level, Renderable, RenderableHandle, SceneError, Shape};

/// A shape of a renderable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) renderable: RenderableHandle,
    pub(crate) shape: Shape,
}

pub(super) enum Kind {
    Mesh(Source),
    Custom(Source),
    Instances { source: Source, mesh: u32 },
    Levels(Vec<Level>),
}

pub(super) struct Geometry {
    pub(super) kind: Kind,
    pub(super) rig: Option<Arc<Rig>>,
    pub(super) occluder: Option<Arc<Occluder>>,
    pub(super) users: Users,
    pub(super) backup: Backup,
    /// The geometries that it is a part of.
    pub(super) wholes: IndexSet<u32, foldhash::fast::RandomState>,
}

impl Geometry {
    pub(super) fn levels(&self) -> Option<&[Level]> {
        if let Kind::Levels(levels) = &self.kind { Some(levels) } else { None }
    }

    /// The geometries that it is made of.
    pub(super) fn parts(&self) -> impl Iterator<Item = u32> {
        let mesh = if let Kind::Instances { mesh, .. } = self.kind { Some(mesh) } else { None };
        self.levels().into_iter().flatten().map(|level| level.geometry.index()).chain(mesh)
    }
}

pub(super) struct Registered {
    pub(super) renderable: Box<dyn Renderable>,
    pub(super) geometries: usize,
}

impl Registered {
    pub(super) fn get<R: Renderable>(&self) -> Result<&R, SceneError> {
        let renderable: &dyn Any = &*self.renderable;
        renderable.downcast_ref().ok_or(SceneError::WrongRenderable(std::any::type_name::<R>()))
    }

    pub(super) fn get_mut<R: Renderable>(&mut self) -> Result<&mut R, SceneError> {
        let renderable: &mut dyn Any = &mut *self.renderable;
        renderable.downcast_mut().ok_or(SceneError::WrongRenderable(std::any::type_name::<R>()))
    }
}

pub(crate) struct Geometries {
    pub(super) arena: Arena<kind::Geometry, Geometry>,
    /// By geometry. Apart from the rest, because refitting reads it for every moved object.
    pub(super) bounds: Vec<Aabb>,
    pub(super) renderables: Arena<kind::Renderable, Registered>,
    /// The renderables that hold meshes.
    pub(super) mesh_pages: Vec<RenderableHandle>,
    /// By mesh.
    pub(super) instance_sets: HashMap<u32, RenderableHandle>,
    pub(super) morphs: MorphPool,
    pub(super) morph_rows: HashMap<Source, Range<u32>>,
    /// How many have an occluder.
    pub(crate) occluders: usize,
    pub(super) bin: Bin,
}

impl Geometries {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device) -> Self {
        Self {
            arena: Arena::new(scene, Outline::GEOMETRIES),
            bounds: Vec::new(),
            renderables: Arena::new(scene, u32::MAX),
            mesh_pages: Vec::new(),
            instance_sets: HashMap::default(),
            morphs: MorphPool::new(device),
            morph_rows: HashMap::default(),
            occluders: 0,
            bin: Bin::default(),
        }
    }

    /// Of levels of detail, that of the finest.
    pub(crate) fn source(&self, geometry: u32) -> Source {
        match &self.arena[geometry].kind {
            Kind::Mesh(source) | Kind::Custom(source) | Kind::Instances { source, .. } => *source,
            Kind::Levels(levels) => self.source(levels[0].geometry.index()),
        }
    }

    pub(super) fn rig(&self, geometry: u32) -> Option<&Rig> {
        self.arena[geometry].rig.as_deref()
    }

    /// A renderable that some object shows.
    pub(crate) fn renderable(&self, handle: RenderableHandle) -> &dyn Renderable {
        &*self.renderables[handle.index()].renderable
    }

    pub(super) fn register(&mut self, renderable: impl Renderable) -> Result<RenderableHandle, SceneError> {
        let handle = self.renderables.reserve()?;
        self.renderables.fill(handle, Registered { renderable: Box::new(renderable), geometries: 0 });
        Ok(handle)
    }

    pub(super) fn measure(&self, kind: &Kind) -> Result<Aabb, SceneError> {
        let source = match kind {
            Kind::Mesh(source) | Kind::Custom(source) | Kind::Instances { source, .. } => source,
            Kind::Levels(levels) => {
                let all = levels.iter().map(|level| self.bounds[level.geometry.index() as usize]);
                return Ok(all.fold(Aabb::EMPTY, Aabb::union));
            }
        };
        let Aabb { center, half_size } = self.renderables.get(source.renderable)?.renderable.bounds(source.shape);
        check_range("bounds", bytemuck::cast_slice(&[center, half_size]))?;
        Ok(Aabb { center, half_size: half_size.abs() })
    }

    pub(super) fn create(&mut self, handle: GeometryHandle, kind: Kind, bounds: Aabb, rig: Option<Arc<Rig>>) {
        let geometry = Geometry {
            kind,
            rig,
            occluder: None,
            users: Users::default(),
            backup: Backup::default(),
            wholes: IndexSet::default(),
        };
        geometry.parts().for_each(|part| _ = self.arena[part].wholes.insert(handle.index()));
        *grown_to(&mut self.bounds, handle.index(), || bounds) = bounds;
        self.arena.fill(handle, geometry);
    }

    pub(super) fn set_occluder(&mut self, geometry: u32, occluder: Option<Arc<Occluder>>) {
        self.occluders += usize::from(occluder.is_some());
        self.occluders -= usize::from(std::mem::replace(&mut self.arena[geometry].occluder, occluder).is_some());
    }
}

impl Scene {
    /// Removes a geometry that no object shows, and that is no part of another.
    pub fn remove_geometry(&mut self, geometry: GeometryHandle) -> Result<(), SceneError> {
        let geometries = &mut self.geometries;
        let removed = geometries.arena.remove_unused(geometry, |it| it.users.slots().len() + it.wholes.len())?;
        removed.parts().for_each(|part| _ = geometries.arena[part].wholes.swap_remove(&geometry.index()));
        geometries.occluders -= usize::from(removed.occluder.is_some());
        self.cancel(geometry);
        self.release(removed.kind);
        Ok(())
    }

    /// Takes in a renderable of the game's own.
    pub fn add_renderable(&mut self, renderable: impl Renderable) -> Result<RenderableHandle, SceneError> {
        self.geometries.register(renderable)
    }

    /// Names one of a renderable's shapes, for objects to show.
    pub fn add_geometry(&mut self, renderable: RenderableHandle, shape: Shape) -> Result<GeometryHandle, SceneError> {
        let (geometries, kind) = (&mut self.geometries, Kind::Custom(Source { renderable, shape }));
        let (bounds, handle) = (geometries.measure(&kind)?, geometries.arena.reserve()?);
        geometries.renderables[renderable.index()].geometries += 1;
        geometries.create(handle, kind, bounds, None);
        Ok(handle)
    }

    /// A renderable of the game's own.
    pub fn renderable<R: Renderable>(&self, renderable: RenderableHandle) -> Result<&R, SceneError> {
        self.geometries.renderables.get(renderable)?.get()
    }

    /// A renderable, to change. If that changes a shape's bounds, call [`Self::refresh_bounds`].
    pub fn renderable_mut<R: Renderable>(&mut self, renderable: RenderableHandle) -> Result<&mut R, SceneError> {
        let renderable = self.geometries.renderables.get_mut(renderable)?.get_mut::<R>()?;
        if !renderable.changes_with_time() {
            self.revisions.touch_all();
        }
        Ok(renderable)
    }

    /// Asks a geometry's renderable for its bounds again, and refits the objects that show it.
    pub fn refresh_bounds(&mut self, geometry: GeometryHandle) -> Result<(), SceneError> {
        let record = self.geometries.arena.get(geometry)?;
        let bounds = self.geometries.measure(&record.kind)?;
        if std::mem::replace(&mut self.geometries.bounds[geometry.index() as usize], bounds) != bounds {
            self.changes.moved.extend(record.users.slots().iter().copied());
            for whole in record.wholes.clone() {
                self.renew_rig(whole);
                self.refresh_bounds(self.geometries.arena.handle_in_use(whole))?;
            }
        }
        Ok(())
    }

    /// Removes a renderable that no geometry names.
    pub fn remove_renderable(&mut self, renderable: RenderableHandle) -> Result<(), SceneError> {
        self.geometries.renderables.remove_unused(renderable, |registered| registered.geometries).map(drop)
    }

    /// Lets go of what a geometry was.
    pub(super) fn release(&mut self, kind: Kind) {
        match kind {
            Kind::Mesh(source) => self.retire(Retired::Mesh(source)),
            Kind::Custom(source) => self.geometries.renderables[source.renderable.index()].geometries -= 1,
            Kind::Instances { source, mesh } => self.geometries.free_set(source, mesh),
            Kind::Levels(_) => {}
        }
    }

    /// Tells objects, passes and the geometries that are made of it that a geometry's vertices are new.
    pub(super) fn note_new_vertices(&mut self, geometry: u32) {
        self.geometries.renew_sets(geometry);
        let record = &self.geometries.arena[geometry];
        let mut previous = None;
        for &slot in record.users.slots() {
            let tag = self.objects.records[slot as usize].tag;
            if previous.replace(tag) != Some(tag) {
                self.batches.note_moved_geometry(tag);
            }
            if self.objects.outlines[slot as usize].is_posed() {
                self.changes.moved.insert(slot);
            }
        }
        self.revisions.touch_objects(record.users.slots().iter().copied());
        let wholes = record.wholes.clone();
        // Only a renderable of the game's own can give bad bounds, and none of those is asked.
        _ = self.refresh_bounds(self.geometries.arena.handle_in_use(geometry));
        for whole in wholes {
            self.renew_rig(whole);
            self.note_new_vertices(whole);
        }
    }
}
