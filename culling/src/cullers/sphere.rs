//! Everything within a distance of a point.

use fearless_simd::{Level, Simd, dispatch, prelude::*};
use glam::Vec3;

use super::{Culler, Items, NodeVerdicts, Nodes, OpenTests};
use crate::{Aabb, Boxes};

/// Sees the boxes that touch a ball, such as the reach of a lamp.
#[derive(Clone, Copy, Debug)]
pub struct Sphere {
    center: Vec3,
    radius_squared: f32,
}

impl Sphere {
    /// The ball of `radius` around `center`.
    pub fn new(center: Vec3, radius: f32) -> Self {
        Self { center, radius_squared: radius * radius }
    }

    /// The lanes whose nearest point is in reach, or with `WHOLLY` their farthest.
    #[inline(always)]
    fn reached<S: Simd, const WHOLLY: bool>(&self, simd: S, boxes: &Boxes) -> u16 {
        boxes.distances_squared::<_, WHOLLY>(simd, self.center).simd_le(self.radius_squared).to_bitmask() as u16
    }
}

impl Culler for Sphere {
    fn sees(&self, bounds: &Aabb) -> bool {
        bounds.distance_squared(self.center) <= self.radius_squared
    }

    fn test_items(&self, simd: Level, items: Items<'_>, _open: OpenTests) -> u64 {
        dispatch!(simd, simd => items.filter(#[inline(always)] |boxes, _| self.reached::<_, false>(simd, boxes)))
    }

    fn test_nodes(&self, simd: Level, Nodes { boxes, lanes, .. }: Nodes<'_>, _open: OpenTests) -> NodeVerdicts {
        let (touched, inside) =
            dispatch!(simd, simd => (self.reached::<_, false>(simd, boxes), self.reached::<_, true>(simd, boxes)));
        NodeVerdicts::new(lanes & touched, inside)
    }
}
