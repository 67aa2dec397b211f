//! The naive renderer: it tests each object against each plane, in double precision.

use std::collections::HashMap;

use renderq::glam::{DAffine3, DVec3};

use super::assets::{DISPLACEMENT, Paint, Pose};
use super::reference::{Geometry, Reference};
use crate::stage::*;

/// What single precision may lose, as a share of the numbers that go in.
const ROUNDING: f64 = 2e-6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) min: DVec3,
    pub(super) max: DVec3,
}

impl Extent {
    /// Around no points, it is the origin.
    pub(super) fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        let corners = points.into_iter().map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (min, max) = corners.unwrap_or_default();
        Self { min, max }
    }

    fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|bits| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min))
    }

    fn radius(self) -> f64 {
        self.min.distance(self.max) / 2.0
    }
}

/// Whether something is to be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    No,
    /// It is within rounding or hysteresis of a limit.
    Either,
    Yes,
}

fn at_least(value: f64, limit: f64, slack: f64) -> Verdict {
    [Verdict::No, Verdict::Either, Verdict::Yes]
        [usize::from(value >= limit - slack) + usize::from(value > limit + slack)]
}

/// What a view makes of an object.
pub(super) struct Sighting {
    pub(super) verdict: Verdict,
    pub(super) depth: f64,
    /// How far rounding may move that.
    pub(super) slack: f64,
    /// It is equal for depths that are equal however they are rounded.
    pub(super) tie: [u32; 3],
    /// The geometries that it may show, as bits by their places in the reference.
    pub(super) geometries: u128,
}

fn posed(mesh: &MeshData, pose: Option<&Pose>) -> Vec<Vec3> {
    let Some(Pose { joints, weights }) = pose else { return mesh.positions.clone() };
    let vertex = |index: usize| {
        let offsets = mesh.morph_targets.iter().zip(weights).map(|(target, weight)| target.positions[index] * weight);
        let morphed = mesh.positions[index] + offsets.sum::<Vec3>();
        mesh.skin.get(index).map_or(morphed, |skin| {
            (0..4).map(|at| joints[usize::from(skin.joints[at])].transform_point3(morphed) * skin.weights[at]).sum()
        })
    };
    (0..mesh.positions.len()).map(vertex).collect()
}

impl Reference {
    /// The least box around a geometry, and whether the renderer must have just that. How much room it leaves
    /// around poses and instance sets is its own affair.
    fn extent(&self, geometry: GeometryHandle, pose: Option<PoseHandle>) -> (Extent, bool) {
        let around = |points: Vec<Vec3>| Extent::around(points.iter().map(|it| it.as_dvec3()));
        match &self.geometries[geometry] {
            Geometry::Mesh { bounds, .. } if pose.is_none() || self.needs(geometry) == [0; 2] => (*bounds, true),
            Geometry::Mesh { mesh, .. } => (around(posed(mesh, pose.map(|pose| &self.poses[pose]))), false),
            Geometry::Marker { size, .. } => (around(vec![Vec3::splat(-size / 2.0), Vec3::splat(size / 2.0)]), true),
            Geometry::Instances { mesh, copies } => {
                let mesh = self.mesh(*mesh).expect("a set keeps its mesh");
                let points = |it: &Placement| {
                    Vec::from_iter(mesh.positions.iter().map(|&at| it.position + it.rotation * at * it.scale))
                };
                let centers = copies.iter().map(|copy| copy.position);
                (around(copies.iter().flat_map(points).chain(centers).collect()), false)
            }
            Geometry::Levels(levels) => {
                let parts = Vec::from_iter(levels.iter().map(|level| self.extent(level.geometry, pose)));
                (Extent::around(parts.iter().flat_map(|(it, _)| [it.min, it.max])), parts.iter().all(|part| part.1))
            }
        }
    }

    /// The box that each object is culled by. The scene's own is taken once it has been checked.
    pub(super) fn bounds(&self, scene: &Scene) -> Vec<Aabb> {
        let mut extents = HashMap::new();
        let bounds = |(&handle, placed): (_, &super::reference::Placed)| {
            let Object { geometry, material, transform, pose, .. } = placed.object;
            let (own, is_exact) = *extents.entry((geometry, pose)).or_insert_with(|| self.extent(geometry, pose));
            let transform = transform.as_daffine3();
            let Extent { min, max } = Extent::around(own.corners().map(|it| transform.transform_point3(it)));
            let margin =
                if matches!(self.materials[material], Paint::Displaced(_)) { DISPLACEMENT.into() } else { 0.0 };
            let found = scene.bounds(handle).unwrap();
            let room = [min - margin - found.min().as_dvec3(), found.max().as_dvec3() - max - margin];
            let slack = ROUNDING * (min.length() + max.length() + 10.0);
            let fits = |room: &DVec3| room.min_element() > -slack && (!is_exact || room.max_element() < slack);
            assert!(
                room.iter().all(fits),
                "{handle:?} reaches from {min} to {max}, and has {found:?}: {:?}",
                placed.object
            );
            found
        };
        self.objects.live.iter().map(bounds).collect()
    }

    /// For each object, given its `bounds`.
    pub(super) fn sightings(&self, view: &View, bounds: &[Aabb]) -> Vec<Sighting> {
        let eye = Eye::new(view);
        let at_rest = Vec::from_iter(self.geometries.live.keys().map(|&geometry| self.extent(geometry, None)));
        let unseen = if view.sees_casters { Casting::NoShadow } else { Casting::ShadowOnly };
        let place = |geometry| self.geometries.live.get_index_of(&geometry).expect("it is in use");
        let sighting = |(object, bounds): (&Object, &Aabb)| {
            let mut sighting = Sighting { geometries: 1 << place(object.geometry), ..eye.sighting(bounds) };
            if !object.visible || object.layers.0 & view.layers.0 == 0 || object.casting == unseen {
                sighting.verdict = Verdict::No;
            } else if let Geometry::Levels(levels) = &self.geometries[object.geometry] {
                let (extent, is_exact) = at_rest[place(object.geometry)];
                let scale =
                    [0, 1, 2].map(|axis| object.transform.matrix3.col(axis).length()).into_iter().fold(0.0, f32::max);
                let size = eye.size(extent.radius() * f64::from(scale), bounds.center.as_dvec3());
                let leeway = 1.001 + f64::from(view.detail.hysteresis);
                let sizes = [size / leeway, if is_exact { size * leeway } else { f64::INFINITY }];
                let [coarsest, finest] =
                    sizes.map(|size| levels.iter().take_while(|it| size < it.least_size.into()).count());
                let possible = levels.iter().take(coarsest + 1).skip(finest);
                sighting.geometries = possible.fold(0, |bits, level| bits | 1 << place(level.geometry));
                if coarsest == levels.len() {
                    sighting.verdict =
                        sighting.verdict.min(if finest == coarsest { Verdict::No } else { Verdict::Either });
                }
            }
            sighting
        };
        self.objects.live.values().map(|placed| &placed.object).zip(bounds).map(sighting).collect()
    }
}

struct Eye {
    position: DVec3,
    ahead: DVec3,
    /// Each keeps the points whose dot product with its normal, from the eye, is at least its number.
    planes: [(DVec3, f64); 6],
    /// Half of the picture's height: at a depth of 1 if there is perspective.
    half_height: f64,
    has_perspective: bool,
    detail: Detail,
}

impl Eye {
    /// The camera may mirror, but not scale.
    fn new(view: &View) -> Self {
        let (DAffine3 { matrix3: axes, translation: position }, size) =
            (view.camera.transform.as_daffine3(), view.target.size());
        let (half_height, near, far, has_perspective) = match view.camera.projection {
            Projection::Perspective { vertical_fov, near, far } => {
                ((f64::from(vertical_fov) / 2.0).tan(), near, far, true)
            }
            Projection::Orthographic { height, near, far } => (f64::from(height) / 2.0, near, far, false),
            Projection::Custom(_) => unreachable!("the dice give none"),
        };
        let (ahead, half_width) = (-axes.z_axis, half_height * f64::from(size.x) / f64::from(size.y));
        let side = |inwards: DVec3, half: f64| {
            if has_perspective { ((inwards + ahead * half).normalize(), 0.0) } else { (inwards, -half) }
        };
        let planes = [
            side(axes.x_axis, half_width),
            side(-axes.x_axis, half_width),
            side(axes.y_axis, half_height),
            side(-axes.y_axis, half_height),
            (ahead, near.into()),
            (-ahead, (-far).into()),
        ];
        Self { position, ahead, planes, half_height, has_perspective, detail: view.detail }
    }

    /// The share of the picture's height that a ball spans.
    fn size(&self, radius: f64, place: DVec3) -> f64 {
        let distance = if self.has_perspective { place.distance(self.position).max(1e-30) } else { 1.0 };
        radius * f64::from(self.detail.scale) / (self.half_height * distance)
    }

    fn sighting(&self, bounds: &Aabb) -> Sighting {
        let (center, half) = (bounds.center.as_dvec3(), bounds.half_size.as_dvec3());
        let (relative, nearest) = (center - self.position, self.position.clamp(center - half, center + half));
        let slack = ROUNDING * (center.length() + half.length() + self.position.length() + 10.0);
        let inside =
            self.planes.map(|(normal, least)| at_least(normal.dot(relative) + normal.abs().dot(half), least, slack));
        let Detail { draw_distance, smallest_size, .. } = self.detail;
        let others = [
            at_least(draw_distance.into(), nearest.distance(self.position), slack),
            at_least(self.size(half.length(), nearest), smallest_size.into(), 0.001 * f64::from(smallest_size)),
        ];
        let verdict = inside.into_iter().chain(others).fold(Verdict::Yes, Verdict::min);
        let deciding = if self.ahead == DVec3::NEG_Z { Vec3::Z * bounds.center.z } else { bounds.center };
        // Adding zero takes the sign from a zero.
        let tie = (deciding + 0.0).to_array().map(f32::to_bits);
        Sighting { verdict, depth: relative.dot(self.ahead), slack, tie, geometries: 0 }
    }
}
