//! Half-lines, and where they enter boxes.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use glam::{Affine3A, Vec3};

use crate::{Aabb, Boxes};

/// The points `origin + direction * distance`, for distances from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// The way that it goes. Distances along it count in this length.
    pub direction: Vec3,
}

impl Ray {
    /// A ray with a unit direction. With no direction, it is only its origin.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction: direction.normalize_or_zero() }
    }

    /// The point at a distance.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The same ray in another space. Its points keep their distances.
    #[must_use]
    pub fn transformed(&self, transform: &Affine3A) -> Self {
        Self { origin: transform.transform_point3(self.origin), direction: transform.transform_vector3(self.direction) }
    }

    /// The distance at which it enters a box, if it meets it. From inside, that is 0.
    pub fn distance_to(&self, bounds: &Aabb) -> Option<f32> {
        let mut boxes = Boxes::EMPTY;
        boxes.set(0, *bounds);
        Some(dispatch!(Level::baseline(), simd => self.distances(simd, &boxes)[0])).filter(|it| it.is_finite())
    }

    /// Infinite for a box that it misses.
    #[inline(always)]
    pub(crate) fn distances<S: Simd>(&self, simd: S, boxes: &Boxes) -> f32x16<S> {
        let never = f32x16::splat(simd, f32::INFINITY);
        let (mut entry, mut exit) = (f32x16::splat(simd, 0.0), never);
        for axis in 0..3 {
            let ((min, max), origin, pace) = (boxes.along(simd, axis), self.origin[axis], self.direction[axis].recip());
            if pace.is_finite() {
                let (first, last) = if pace > 0.0 { (min, max) } else { (max, min) };
                (entry, exit) = (entry.max((first - origin) * pace), exit.min((last - origin) * pace));
            } else {
                entry = (min.simd_le(origin) & max.simd_ge(origin)).select(entry, never);
            }
        }
        // Rounding must not let it slip between two boxes that touch.
        entry.simd_le(exit * (1.0 + 4.0 * f32::EPSILON)).select(entry, never)
    }
}
