//! Which objects hide others, and which cannot be hidden.

use std::sync::Arc;

use glam::Affine3A;
use renderq_culling::{Item, ItemId, Occluder};

use super::Scene;
use super::streaming::Errand;
use crate::batch::Tag;
use crate::view::Judge;
use crate::{GeometryHandle, SceneError};

impl Scene {
    /// Makes the objects that show a geometry hide what is behind them, or with `None` cease to.
    ///
    /// The occluder is in the geometry's own space, and must not reach outside what that draws. It counts
    /// only while its object is drawn, and is opaque, not displaced and not posed. Each level of detail has its own.
    ///
    /// ```
    /// use renderq_renderer::{glam::*, *};
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// let size = Vec3::new(20.0, 40.0, 20.0);
    /// let tower = scene.add_mesh(&MeshData::cuboid(size))?;
    /// scene.set_occluder(tower, Some(Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, size))))?;
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn set_occluder(&mut self, geometry: GeometryHandle, occluder: Option<Occluder>) -> Result<(), SceneError> {
        if self.geometries.arena.get(geometry)?.levels().is_some() {
            return Err(SceneError::WrongGeometry("one of the levels"));
        }
        if !self.materials.are_surveyed {
            self.materials.arena.values().try_for_each(|material| material.effects.survey(true))?;
        }
        let around = |bounds| occluder.map(|occluder| Arc::new(occluder.inside(bounds)));
        if let Some(Errand::ReplaceMesh(_, next)) = self.streaming.errand(geometry) {
            next.occluder = around(self.geometries.renderable(next.source.renderable).bounds(next.source.shape));
        } else {
            // It may be meant for an update that is still on its way.
            self.hurry_change(geometry);
            self.geometries.set_occluder(geometry.index(), around(self.geometries.bounds[geometry.index() as usize]));
        }
        // Scenes without occluders are spared asking their effects.
        if !std::mem::replace(&mut self.materials.are_surveyed, true) {
            let see_through = self.materials.arena.values().filter(|it| it.effects.traits().shows_through);
            for &slot in see_through.flat_map(|material| material.users.slots()) {
                _ = self.graph.set_shows_through(ItemId(slot), true);
            }
        }
        Ok(())
    }

    /// What an item hides others with, in a view that `hiding_bit` hides objects from.
    pub(crate) fn occluder_of(&self, item: &Item, hiding_bit: u32, judge: &Judge) -> Option<(&Occluder, Affine3A)> {
        let (ItemId(slot), tag) = (item.id, Tag(item.tag));
        let shown = judge.choose(self, tag, slot, item.bounds.center).filter(|_| item.tag & hiding_bit == 0)?;
        let occluder = self.geometries.arena[self.batches.geometry(shown)].occluder.as_deref()?;
        let is_solid = self.materials.arena[self.objects.material(slot)].effects.traits().is_solid;
        let is_posed = self.objects.outlines[slot as usize].is_posed();
        (is_solid && !is_posed).then(|| (occluder, self.objects.transforms.get(slot).unpack()))
    }
}
