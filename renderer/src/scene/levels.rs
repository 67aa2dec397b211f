//! A scene's levels of detail.

use std::sync::Arc;

use super::Scene;
use super::geometry::{Geometries, Kind};
use crate::mesh::Rig;
use crate::range::is_size;
use crate::{GeometryHandle, SceneError};

/// One [level of detail](Scene::add_levels).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// What is shown: a mesh, an instance set or a shape of the game's own.
    pub geometry: GeometryHandle,
    /// The least share of the picture's height that the ball around the object spans at this level.
    pub least_size: f32,
}

impl Level {
    /// The most levels that one geometry has.
    pub const MOST: usize = 8;
}

impl Geometries {
    /// One that holds all the levels in any pose, if any of them can be posed.
    pub(super) fn rig_around(&self, levels: &[Level]) -> Option<Arc<Rig>> {
        let parts = levels.iter().map(|level| level.geometry.index());
        let is_posable = parts.clone().any(|part| self.rig(part).is_some());
        is_posable.then(|| Rig::around(parts.map(|part| self.rig(part).ok_or(self.bounds[part as usize]))).into())
    }

    fn check_levels(&self, levels: &[Level]) -> Result<(), SceneError> {
        for level in levels {
            if self.arena.get(level.geometry)?.levels().is_some() {
                return Err(SceneError::Levels("geometries that have no levels themselves"));
            }
        }
        if !(1..=Level::MOST).contains(&levels.len()) {
            Err(SceneError::Levels("1 to 8 levels"))
        } else if !levels.iter().all(|level| is_size(level.least_size))
            || !levels.is_sorted_by(|finer, coarser| finer.least_size > coarser.least_size)
        {
            Err(SceneError::Levels("sizes from 0 to 1e15 that fall from each level to the next"))
        } else {
            Ok(())
        }
    }
}

impl Scene {
    /// Makes one geometry of several, from the finest to the coarsest. Each view shows the first level
    /// that an object appears large enough for, and nothing if there is none.
    /// [`View::detail`](crate::View::detail) tunes that.
    ///
    /// ```
    /// use renderq_renderer::*;
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// let (fine, coarse) = (scene.add_mesh(&MeshData::sphere(1.0, 64))?, scene.add_mesh(&MeshData::sphere(1.0, 8))?);
    /// let ball = scene.add_levels(&[Level { geometry: fine, least_size: 0.1 }, Level { geometry: coarse, least_size: 0.0 }])?;
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn add_levels(&mut self, levels: &[Level]) -> Result<GeometryHandle, SceneError> {
        let handle = self.geometries.arena.reserve()?;
        self.add_reserved_levels(handle, levels.to_vec()).map(|()| handle)
    }

    /// Follows a change to one of a geometry's levels, if it has any.
    pub(super) fn renew_rig(&mut self, geometry: u32) {
        let Some(levels) = self.geometries.arena[geometry].levels() else { return };
        let (rig, record) = (self.geometries.rig_around(levels), &mut self.geometries.arena[geometry]);
        if rig.is_some() {
            self.changes.moved.extend(record.users.slots().iter().copied());
        }
        record.rig = rig;
    }

    /// Stores levels behind a reserved handle, or gives the handle up.
    pub(super) fn add_reserved_levels(&mut self, handle: GeometryHandle, levels: Vec<Level>) -> Result<(), SceneError> {
        let geometries = &mut self.geometries;
        geometries.check_levels(&levels).inspect_err(|_| geometries.arena.slots.reservations.release(handle))?;
        let (rig, kind) = (geometries.rig_around(&levels), Kind::Levels(levels));
        geometries.measure(&kind).map(|bounds| geometries.create(handle, kind, bounds, rig))
    }
}
