//! What is near enough, and appears large enough.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use glam::{Mat4, Vec3};

use super::{Culler, Items, NodeVerdicts, Nodes, OpenTests};
use crate::{Aabb, Boxes};

/// How large things appear from one place. It goes by distance, not depth, so turning changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewpoint {
    /// The place.
    pub eye: Vec3,
    /// The share of the picture's height that a ball of radius 1 spans at distance 1.
    pub magnification: f32,
    /// Whether things keep that size at any distance.
    pub is_parallel: bool,
}

impl Viewpoint {
    /// That of a matrix from positions relative to `eye` to clip space.
    pub fn new(eye: Vec3, clip_from_relative: Mat4) -> Self {
        let [up, ahead] = [1, 3].map(|row| clip_from_relative.row(row).truncate());
        // The part of `up` that only shifts an off-centre picture does not magnify it.
        let magnification = ahead.try_normalize().map_or(up.length(), |unit| up.cross(unit).length() / ahead.length());
        Self { eye, magnification, is_parallel: ahead == Vec3::ZERO }
    }

    /// About the share of the picture's height that a ball spans. It may be above 1.
    #[inline]
    pub fn screen_size(&self, center: Vec3, radius: f32) -> f32 {
        let distance = if self.is_parallel { 1.0 } else { center.distance(self.eye).max(f32::MIN_POSITIVE) };
        radius * self.magnification / distance
    }
}

/// Sees the boxes that are within a distance and span a share of the picture. It rejects a node whose
/// largest item would be too small, however large the node is.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    viewpoint: Viewpoint,
    distance_squared: f32,
    /// The square of the least radius at distance 1.
    least: f32,
}

impl Reach {
    /// A box's distance is that of its nearest point, and its size that of the ball around it, seen from there.
    pub fn new(viewpoint: Viewpoint, distance: f32, smallest_size: f32) -> Self {
        let least = smallest_size / viewpoint.magnification.max(f32::MIN_POSITIVE);
        Self { viewpoint, distance_squared: distance * distance, least: least * least }
    }

    /// It rounds exactly as `sees` does.
    #[inline(always)]
    fn kept<S: Simd>(&self, simd: S, boxes: &Boxes, radii_squared: f32x16<S>) -> u16 {
        let distances = boxes.distances_squared::<_, false>(simd, self.viewpoint.eye).min(f32::MAX);
        let shrinking = if self.viewpoint.is_parallel { f32x16::splat(simd, 1.0) } else { distances };
        (distances.simd_le(self.distance_squared) & radii_squared.simd_ge(shrinking * self.least)).to_bitmask() as u16
    }
}

impl Culler for Reach {
    fn sees(&self, bounds: &Aabb) -> bool {
        let distance = bounds.distance_squared(self.viewpoint.eye).min(f32::MAX);
        let shrinking = if self.viewpoint.is_parallel { 1.0 } else { distance };
        distance <= self.distance_squared && bounds.radius_squared() >= shrinking * self.least
    }

    fn test_items(&self, simd: Level, items: Items<'_>, _open: OpenTests) -> u64 {
        dispatch!(simd, simd => {
            items.filter(#[inline(always)] |boxes, _| self.kept(simd, boxes, boxes.radii_squared(simd)))
        })
    }

    fn test_nodes(&self, simd: Level, Nodes { boxes, lanes, largest, .. }: Nodes<'_>, _: OpenTests) -> NodeVerdicts {
        dispatch!(simd, simd => {
            let inside = boxes.distances_squared::<_, true>(simd, self.viewpoint.eye).simd_le(self.distance_squared);
            let passed = if self.least > 0.0 { 0 } else { inside.to_bitmask() as u16 };
            NodeVerdicts::new(lanes & self.kept(simd, boxes, f32x16::load_array_ref(simd, largest)), passed)
        })
    }
}
