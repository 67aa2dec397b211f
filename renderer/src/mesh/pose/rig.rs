//! Bounds that follow a pose.

use glam::{Affine3A, Vec3, Vec3A};

use crate::arena::grown_to;
use crate::{Aabb, MeshData};

/// What a mesh needs of a pose, and where its parts are.
pub(crate) struct Rig {
    /// For each joint, the box around the vertices that it moves.
    parts: Vec<Option<Aabb>>,
    /// Around those that none moves.
    rest: Option<Aabb>,
    /// For each morph target, the box around its offsets.
    offsets: Vec<Aabb>,
}

impl Rig {
    pub(crate) fn of(mesh: &MeshData) -> Option<Self> {
        if !mesh.is_posable() {
            return None;
        }
        let (mut parts, mut rest) = (Vec::new(), None);
        let include = |corners: &mut Option<(Vec3, Vec3)>, point: Vec3| {
            *corners = Some(corners.map_or((point, point), |(min, max)| (min.min(point), max.max(point))));
        };
        for (vertex, &position) in mesh.positions.iter().enumerate() {
            let influence = mesh.skin.get(vertex).copied().unwrap_or_default();
            for (joint, _) in influence.joints.into_iter().zip(influence.weights).filter(|&(_, weight)| weight > 0.0) {
                include(grown_to(&mut parts, joint.into(), || None), position);
            }
            if influence.weights.iter().all(|&weight| weight <= 0.0) {
                include(&mut rest, position);
            }
        }
        let boxed = |corners: Option<(Vec3, Vec3)>| corners.map(|(min, max)| Aabb::from_min_max(min, max));
        let offsets = mesh
            .morph_targets
            .iter()
            .map(|target| Aabb::around(target.positions.iter().copied()).unwrap_or(Aabb::ZERO));
        Some(Self { parts: parts.into_iter().map(boxed).collect(), rest: boxed(rest), offsets: offsets.collect() })
    }

    /// One whose bounds hold those of all `meshes`. One that cannot be posed comes as its box.
    pub(crate) fn around<'a>(meshes: impl Iterator<Item = Result<&'a Self, Aabb>>) -> Self {
        let mut all = Self { parts: Vec::new(), rest: None, offsets: Vec::new() };
        let include =
            |own: &mut Option<Aabb>, more: Option<Aabb>| *own = own.iter().copied().chain(more).reduce(Aabb::union);
        for mesh in meshes {
            include(&mut all.rest, mesh.map_or_else(Some, |rig| rig.rest));
            let Ok(Self { parts, offsets, .. }) = mesh else { continue };
            (0..).zip(parts).for_each(|(joint, &part)| include(grown_to(&mut all.parts, joint, || None), part));
            for (target, &more) in (0..).zip(offsets) {
                // Some may lack the target, and so not move.
                let own = grown_to(&mut all.offsets, target, || Aabb::ZERO);
                *own = own.union(more);
            }
        }
        all
    }

    /// How many joints and weights a pose must have.
    pub(crate) fn needs(&self) -> [usize; 2] {
        [self.parts.len(), self.offsets.len()]
    }

    /// A vertex is a weighted mean of where its joints take it, so it lies in the box around their boxes.
    pub(crate) fn bounds(&self, joints: &[Affine3A], weights: &[f32]) -> Aabb {
        let (mut shift, mut growth) = (Vec3::ZERO, Vec3::ZERO);
        for (offsets, weight) in self.offsets.iter().zip(weights) {
            (shift, growth) = (shift + offsets.center * weight, growth + offsets.half_size * weight.abs());
        }
        let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
        for (part, joint) in self.parts.iter().zip(joints).chain([(&self.rest, &Affine3A::IDENTITY)]) {
            let Some(Aabb { center, half_size }) = *part else { continue };
            let center = joint.transform_point3a((center + shift).into());
            let half_size = joint.matrix3.abs() * Vec3A::from(half_size + growth);
            (min, max) = (min.min(center - half_size), max.max(center + half_size));
        }
        // An object's transform may still multiply it by as much.
        let [min, max] = [min, max].map(crate::range::clamped);
        if min.cmple(max).all() { Aabb::from_min_max(min, max) } else { Aabb::ZERO }
    }
}
