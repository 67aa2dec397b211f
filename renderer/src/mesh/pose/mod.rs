//! Skins and morph targets: meshes that a pose bends.

mod morphs;
mod rig;

use glam::{Affine3A, Vec3};

pub(crate) use morphs::MorphPool;
pub(crate) use rig::Rig;

/// Up to four joints that move a vertex, and how much each counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence {
    /// Places among a pose's joints.
    pub joints: [u16; 4],
    /// Their weights, which are scaled to add up to 1. A vertex with none stays where it is.
    pub weights: [f32; 4],
}

/// What is added to each vertex of a mesh at a weight of 1. Each list may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// To the positions.
    pub positions: Vec<Vec3>,
    /// To the normals.
    pub normals: Vec<Vec3>,
    /// To the tangents.
    pub tangents: Vec<Vec3>,
}

/// The values of a pose, to change.
pub struct PoseValues<'a> {
    /// For each joint, what takes a vertex from where the mesh has it to where it is now, in the object's
    /// own space.
    pub joints: &'a mut [Affine3A],
    /// For each morph target, its weight.
    pub weights: &'a mut [f32],
}
