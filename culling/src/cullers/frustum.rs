//! The volume that a projection shows.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use glam::{DVec3, DVec4, Mat4, Vec3};

use super::{Culler, Items, NodeVerdicts, Nodes, OpenTests};
use crate::{Aabb, Boxes, set_bits};

/// Sees what a perspective or orthographic projection shows, with or without a far plane.
///
/// A box is rejected when it lies wholly outside one plane, so a large box just off a corner
/// may be kept.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    planes: [Plane; 6],
}

/// One of the six planes of a frustum, as they lie under reversed depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum FrustumPlane {
    Left,
    Right,
    Bottom,
    Top,
    Far,
    Near,
}

impl std::fmt::Display for FrustumPlane {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["left", "right", "bottom", "top", "far", "near"][*self as usize])
    }
}

/// Keeps the points where `normal · point + offset >= 0`.
#[derive(Clone, Copy, Debug)]
struct Plane {
    normal: Vec3,
    offset: f32,
}

impl Frustum {
    /// The frustum of a matrix into wgpu's clip space: depth from 0 to 1, reversed or not.
    pub fn new(clip_from_world: Mat4) -> Self {
        Self::relative_to(Vec3::ZERO, clip_from_world)
    }

    /// The frustum of a matrix that takes positions relative to `eye`. Far from the origin this
    /// is more precise than folding the translation into the matrix.
    pub fn relative_to(eye: Vec3, clip_from_relative: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_relative.row(row).as_dvec4());
        Self { planes: [w + x, w - x, w + y, w - y, z, w - z].map(|plane| Plane::new(plane, eye.as_dvec3())) }
    }

    /// A plane that `bounds` lie wholly outside. What is behind the eye is outside the near one.
    pub fn rejecting_plane(&self, bounds: &Aabb) -> Option<FrustumPlane> {
        use FrustumPlane::*;
        [Near, Far, Left, Right, Bottom, Top]
            .into_iter()
            .find(|&plane| !self.planes[plane as usize].keeps_part_of(bounds))
    }

    #[inline(always)]
    fn open_planes(&self, open: OpenTests) -> impl Iterator<Item = (usize, &Plane)> {
        set_bits(open.0 & 0b11_1111).map(|index| (index, &self.planes[index]))
    }
}

impl Plane {
    fn new(relative: DVec4, eye: DVec3) -> Self {
        let unit = relative / relative.truncate().length();
        if !unit.is_finite() {
            // A far plane at infinity has no normal, and keeps everything.
            return Self { normal: Vec3::ZERO, offset: 0.0 };
        }
        let normal = unit.truncate();
        // Bounds and distances are rounded in proportion to their coordinates. Err towards drawing.
        let rounding = 4.0 * f64::from(f32::EPSILON) * (normal.abs().dot(eye.abs()) + unit.w.abs());
        Self { normal: normal.as_vec3(), offset: (unit.w - normal.dot(eye) + rounding) as f32 }
    }

    fn keeps_part_of(&self, bounds: &Aabb) -> bool {
        let reach = self.normal * Vec3::select(self.normal.cmpge(Vec3::ZERO), bounds.max(), bounds.min());
        self.offset + reach.x + reach.y + reach.z >= 0.0
    }

    /// The lanes whose innermost corner is kept, or with `WHOLLY` their outermost.
    ///
    /// It rounds exactly as `keeps_part_of` does, with no fused multiply-add, so that every SIMD
    /// level agrees with it. Rounding is monotonic, so a node's verdict holds for its contents.
    #[inline(always)]
    fn kept<S: Simd, const WHOLLY: bool>(&self, simd: S, boxes: &Boxes) -> u16 {
        let mut distance = f32x16::splat(simd, self.offset);
        for (axis, slope) in self.normal.to_array().into_iter().enumerate() {
            let (min, max) = boxes.along(simd, axis);
            distance += if (slope >= 0.0) != WHOLLY { max } else { min } * slope;
        }
        distance.simd_ge(0.0).to_bitmask() as u16
    }
}

impl Culler for Frustum {
    fn sees(&self, bounds: &Aabb) -> bool {
        self.planes.iter().all(|plane| plane.keeps_part_of(bounds))
    }

    fn test_items(&self, simd: Level, items: Items<'_>, open: OpenTests) -> u64 {
        dispatch!(simd, simd => items.filter(#[inline(always)] |boxes, mut kept| {
            for (_, plane) in self.open_planes(open) {
                kept &= plane.kept::<_, false>(simd, boxes);
            }
            kept
        }))
    }

    fn test_nodes(&self, simd: Level, Nodes { boxes, lanes, .. }: Nodes<'_>, open: OpenTests) -> NodeVerdicts {
        let mut verdicts = NodeVerdicts::new(lanes, u16::MAX);
        dispatch!(simd, simd => {
            for (index, plane) in self.open_planes(open) {
                verdicts.visible &= plane.kept::<_, false>(simd, boxes);
                for lane in set_bits(verdicts.visible & !plane.kept::<_, true>(simd, boxes)) {
                    verdicts.open[lane].0 |= 1 << index;
                }
            }
        });
        verdicts
    }
}
