//! A scene's point and spot lights, in a spatial graph of their own.

use glam::Vec3;
use renderq_culling::{IdSet, Item, ItemId, SpatialGraph};

use super::Scene;
use super::origin::Unrounded;
use crate::arena::Arena;
use crate::handle::{SceneId, kind};
use crate::range::check_range;
use crate::{Aabb, BulkError, Light, LightHandle, SceneError};

pub(crate) struct Lights {
    pub(crate) arena: Arena<kind::Light, Light>,
    pub(crate) graph: SpatialGraph,
    shadowed: usize,
    moved: IdSet,
    unrounded: Vec<Unrounded>,
}

fn bounds(light: &Light) -> Aabb {
    let (center, radius) = light.bounding_sphere();
    Aabb { center, half_size: Vec3::splat(radius) }
}

impl Lights {
    /// A view's list of them then fits the storage binding that every device has.
    const MOST: u32 = 1 << 20;

    pub(super) fn new(scene: SceneId) -> Self {
        let (graph, shadowed, moved, unrounded) = Default::default();
        Self { arena: Arena::new(scene, Self::MOST), graph, shadowed, moved, unrounded }
    }

    pub(super) fn shift_origin(&mut self, offset: Vec3) {
        let lights = self.arena.values_mut();
        self.unrounded.resize(lights.len(), Unrounded::default());
        for (light, unrounded) in lights.iter_mut().zip(&mut self.unrounded) {
            light.iter_mut().for_each(|light| light.position = unrounded.shift(light.position, offset));
        }
        let shifted = self.graph.shift_origin(offset, &|ItemId(slot)| bounds(&self.arena[slot]));
        shifted.expect("the scene checks lights when they are edited");
    }

    pub(super) fn refit(&mut self) {
        if self.graph.is_empty() {
            return;
        }
        let _span = tracing::info_span!("refit lights").entered();
        let moved = self.graph.update_many(&self.moved, &|ItemId(slot)| bounds(&self.arena[slot]));
        self.moved.clear();
        moved.expect("the scene checks lights when they are edited");
        self.graph.maintain();
    }
}

impl Scene {
    /// Adds a point or spot light.
    pub fn add_light(&mut self, light: Light) -> Result<LightHandle, SceneError> {
        let handle = self.lights.arena.reserve()?;
        self.add_reserved_light(handle, light).map(|()| handle)
    }

    /// A light as it is now.
    pub fn light(&self, light: LightHandle) -> Result<Light, SceneError> {
        self.lights.arena.get(light).copied()
    }

    /// Changes a light.
    pub fn replace_light(&mut self, handle: LightHandle, light: Light) -> Result<(), SceneError> {
        light.check()?;
        let (lights, id) = (&mut self.lights, ItemId(handle.index()));
        let old = std::mem::replace(lights.arena.get_mut(handle)?, light);
        lights.shadowed = lights.shadowed + usize::from(light.shadow.is_some()) - usize::from(old.shadow.is_some());
        if light.layers != old.layers {
            lights.graph.set_layers(id, light.layers).expect("a live light is in the graph");
        }
        lights.moved.insert(id.0);
        Ok(())
    }

    /// Moves `lights[i]` to `position_of(i)`. It stops at the first stale handle or bad position.
    pub fn move_lights(
        &mut self,
        lights: &[LightHandle],
        mut position_of: impl FnMut(usize) -> Vec3,
    ) -> Result<(), BulkError> {
        let Lights { arena, moved, .. } = &mut self.lights;
        let mut place = |index: usize| {
            let (light, position) = (arena.get_mut(lights[index])?, position_of(index));
            check_range("light", position.as_ref()).map(|()| light.position = position)
        };
        let result = (0..lights.len()).try_for_each(|index| place(index).map_err(|cause| BulkError { index, cause }));
        let done = result.as_ref().map_or_else(|error| error.index, |()| lights.len());
        moved.extend(lights[..done].iter().map(|light| light.index()));
        result
    }

    /// Removes a light.
    pub fn remove_light(&mut self, light: LightHandle) -> Result<(), SceneError> {
        let lights = &mut self.lights;
        lights.shadowed -= usize::from(lights.arena.remove_unused(light, |_| 0)?.shadow.is_some());
        lights.moved.remove(light.index());
        lights.graph.remove(ItemId(light.index())).expect("a live light is in the graph");
        Ok(())
    }

    /// The number of point and spot lights.
    pub fn light_count(&self) -> usize {
        self.lights.graph.len()
    }

    /// Whether the sun or any light casts shadows.
    pub fn has_shadows(&self) -> bool {
        self.lighting.sun_shadows || self.lights.shadowed > 0
    }

    /// Stores `light` behind a reserved handle, or gives the handle up.
    pub(super) fn add_reserved_light(&mut self, handle: LightHandle, light: Light) -> Result<(), SceneError> {
        let lights = &mut self.lights;
        light.check().inspect_err(|_| lights.arena.slots.reservations.release(handle))?;
        let item = Item { layers: light.layers, ..Item::new(ItemId(handle.index()), bounds(&light)) };
        lights.graph.insert(item).expect("the light was checked");
        lights.shadowed += usize::from(light.shadow.is_some());
        lights.arena.fill(handle, light);
        Ok(())
    }
}
