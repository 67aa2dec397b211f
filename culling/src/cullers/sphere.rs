//! Everything within a distance of a point.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use glam::Vec3;

use super::{Culler, NodeVerdicts, OpenTests};
use crate::{Aabb, Boxes, set_bits};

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
    /// It rounds exactly as `sees` does.
    #[inline(always)]
    fn reached<S: Simd, const WHOLLY: bool>(&self, simd: S, boxes: &Boxes) -> u16 {
        let mut distance_squared = f32x16::splat(simd, 0.0);
        for (axis, center) in self.center.to_array().into_iter().enumerate() {
            let (min, max) = boxes.along(simd, axis);
            let (start, end) = (min - center, max - center);
            let gap = if WHOLLY { end.max(-start) } else { start.max(-end).max(0.0) };
            distance_squared += gap * gap;
        }
        distance_squared.simd_le(self.radius_squared).to_bitmask() as u16
    }
}

impl Culler for Sphere {
    fn sees(&self, bounds: &Aabb) -> bool {
        let gap = (bounds.min() - self.center).max(self.center - bounds.max()).max(Vec3::ZERO);
        gap.x * gap.x + gap.y * gap.y + gap.z * gap.z <= self.radius_squared
    }

    fn test_items(&self, simd: Level, items: &[Boxes], lanes: u64, _open: OpenTests) -> u64 {
        dispatch!(simd, simd => {
            let mut seen = 0;
            for (block, boxes) in items.iter().enumerate() {
                seen |= u64::from(self.reached::<_, false>(simd, boxes)) << (block * Boxes::LANES);
            }
            seen & lanes
        })
    }

    fn test_nodes(&self, simd: Level, nodes: &Boxes, lanes: u16, open: OpenTests) -> NodeVerdicts {
        let (touched, inside) =
            dispatch!(simd, simd => (self.reached::<_, false>(simd, nodes), self.reached::<_, true>(simd, nodes)));
        let mut verdicts = NodeVerdicts { visible: lanes & touched, open: [open; Boxes::LANES] };
        set_bits(inside).for_each(|lane| verdicts.open[lane] = OpenTests::NONE);
        verdicts
    }
}
