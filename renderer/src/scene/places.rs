//! Computes objects' bounds.

use std::sync::atomic::Ordering;

use glam::Affine3A;
use parking_lot::Mutex;
use renderq_culling::{BoundsSource, ItemId};

use super::Scene;
use super::geometry::Geometries;
use super::materials::Materials;
use super::objects::Objects;
use super::poses::Poses;
use super::rows::{Outline, TransformRow, mirrors};
use crate::gpu::prefetch_row;
use crate::{Aabb, ObjectHandle, SceneError};

/// What they are computed from.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    transforms: &'a [TransformRow],
    outlines: &'a [Outline],
    objects: &'a Objects,
    materials: &'a Materials,
    geometries: &'a Geometries,
    poses: &'a Poses,
}

impl<'a> Places<'a> {
    pub(super) fn new(
        objects: &'a Objects,
        materials: &'a Materials,
        geometries: &'a Geometries,
        poses: &'a Poses,
    ) -> Self {
        Self {
            transforms: &objects.transforms.rows,
            outlines: &objects.outlines,
            objects,
            materials,
            geometries,
            poses,
        }
    }

    /// A source of bounds that notes each object that has begun or ceased to mirror.
    pub(super) fn refitting(self, flipped: &'a Mutex<Vec<u32>>) -> Refitting<'a> {
        Refitting { places: self, flipped, cost: 1 }
    }

    #[inline(always)]
    pub(super) fn fetch(&self, slot: u32) -> (TransformRow, Outline) {
        (self.transforms[slot as usize], self.outlines[slot as usize])
    }

    #[inline(never)]
    fn note_radius(&self, slot: u32, geometry: u32) {
        // Not that of the world-space box, which would change as the object turns or is posed.
        let matrix = self.transforms[slot as usize].unpack().matrix3;
        let scale = [0, 1, 2].map(|axis| matrix.col(axis).length_squared()).into_iter().fold(0.0, f32::max);
        let radius = self.geometries.bounds[geometry as usize].half_size.length() * scale.sqrt();
        self.objects.radii[slot as usize].store(radius.to_bits(), Ordering::Relaxed);
    }

    #[inline(always)]
    fn in_world(&self, slot: u32, outline: Outline, transform: &Affine3A) -> Aabb {
        let mut bounds = self.in_own_space(slot, outline).transformed(transform);
        if !self.materials.margins.is_empty() {
            bounds.half_size += self.margin(slot);
        }
        bounds
    }

    #[inline(always)]
    pub(super) fn in_own_space(&self, slot: u32, outline: Outline) -> Aabb {
        let bounds = self.geometries.bounds[outline.geometry() as usize];
        if outline.is_posed() { self.posed(slot, outline.geometry()).unwrap_or(bounds) } else { bounds }
    }

    #[inline(always)]
    pub(super) fn margin(&self, slot: u32) -> f32 {
        self.materials.margin(self.objects.material(slot))
    }

    #[inline(never)]
    fn posed(&self, slot: u32, geometry: u32) -> Option<Aabb> {
        self.geometries.rig(geometry).map(|rig| self.poses.bounds(slot, rig))
    }
}

pub(super) struct Refitting<'a> {
    places: Places<'a>,
    flipped: &'a Mutex<Vec<u32>>,
    pub(super) cost: usize,
}

impl BoundsSource for Refitting<'_> {
    #[inline(always)]
    fn bounds(&self, ItemId(slot): ItemId) -> Aabb {
        let (row, outline) = self.places.fetch(slot);
        let transform = row.unpack();
        if mirrors(&transform) != outline.is_mirrored() {
            note_flip(self.flipped, slot);
        }
        if outline.has_levels() {
            self.places.note_radius(slot, outline.geometry());
        }
        self.places.in_world(slot, outline, &transform)
    }

    fn cost(&self) -> usize {
        self.cost
    }

    #[inline(always)]
    fn expect(&self, ItemId(slot): ItemId) {
        prefetch_row(self.places.transforms, slot);
        prefetch_index::prefetch_index(self.places.outlines, slot as usize);
    }
}

#[cold]
fn note_flip(flipped: &Mutex<Vec<u32>>, slot: u32) {
    flipped.lock().push(slot);
}

impl Scene {
    /// The box that an object is culled by, as it is placed and posed now.
    pub fn bounds(&self, object: ObjectHandle) -> Result<Aabb, SceneError> {
        let (slot, places) = (self.objects.slots.check(object)?, self.places());
        let (row, outline) = places.fetch(slot);
        Ok(places.in_world(slot, outline, &row.unpack()))
    }

    pub(super) fn places(&self) -> Places<'_> {
        Places::new(&self.objects, &self.materials, &self.geometries, &self.poses)
    }
}
