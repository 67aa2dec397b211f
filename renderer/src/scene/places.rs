//! Computes objects' bounds.

use std::sync::atomic::{AtomicU32, Ordering};

use arrayvec::ArrayVec;
use glam::Affine3A;
use renderq_culling::{ItemId, SpatialGraph};

use super::Scene;
use super::geometry::Geometries;
use super::materials::Materials;
use super::objects::Objects;
use super::poses::Poses;
use super::rows::{MaterialChoice, Outline, TransformRow, mirrors};
use crate::{Aabb, ObjectHandle, SceneError};

/// What they are computed from.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub(super) transforms: &'a [TransformRow],
    pub(super) outlines: &'a [Outline],
    pub(super) radii: &'a [AtomicU32],
    pub(super) materials: &'a [MaterialChoice],
    pub(super) margins: &'a [f32],
    pub(super) geometries: &'a Geometries,
    pub(super) poses: &'a Poses,
}

impl<'a> Places<'a> {
    pub(super) fn new(objects: &'a Objects, all: &'a Materials, geometries: &'a Geometries, poses: &'a Poses) -> Self {
        let Objects { transforms, outlines, radii, materials, .. } = objects;
        let (transforms, materials) = (&transforms.rows, &materials.rows);
        Self { transforms, outlines, radii, materials, margins: &all.margins, geometries, poses }
    }

    /// Measures up to a group of objects, and tells of each that has begun or ceased to mirror.
    #[inline]
    pub(super) fn measure(&self, ids: &[ItemId], bounds: &mut [Aabb], flipped: impl Fn(u32)) {
        // They are scattered in memory, so all are fetched before any is used.
        let fetched: ArrayVec<_, { SpatialGraph::GROUP }> = ids.iter().map(|id| self.fetch(id.0)).collect();
        for ((id, fetched), bounds) in ids.iter().zip(&fetched).zip(bounds) {
            *bounds = self.refit(id.0, fetched, &flipped);
        }
    }

    #[inline(always)]
    pub(super) fn fetch(&self, slot: u32) -> (TransformRow, Outline) {
        (self.transforms[slot as usize], self.outlines[slot as usize])
    }

    #[inline(always)]
    pub(super) fn refit(&self, slot: u32, (row, outline): &(TransformRow, Outline), flipped: impl Fn(u32)) -> Aabb {
        let transform = row.unpack();
        if mirrors(&transform) != outline.is_mirrored() {
            flipped(slot);
        }
        if outline.has_levels() {
            // Not that of the world-space box, which would change as the object turns or is posed.
            let scale =
                [0, 1, 2].map(|axis| transform.matrix3.col(axis).length_squared()).into_iter().fold(0.0, f32::max);
            let radius = self.geometries.bounds[outline.geometry() as usize].half_size.length() * scale.sqrt();
            self.radii[slot as usize].store(radius.to_bits(), Ordering::Relaxed);
        }
        self.in_world(slot, *outline, &transform)
    }

    #[inline(always)]
    fn in_world(&self, slot: u32, outline: Outline, transform: &Affine3A) -> Aabb {
        let mut bounds = self.in_own_space(slot, outline).transformed(transform);
        if !self.margins.is_empty() {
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
        self.margins.get(self.materials[slot as usize].material() as usize).copied().unwrap_or(0.0)
    }

    #[inline(never)]
    fn posed(&self, slot: u32, geometry: u32) -> Option<Aabb> {
        self.geometries.rig(geometry).map(|rig| self.poses.bounds(slot, rig))
    }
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
