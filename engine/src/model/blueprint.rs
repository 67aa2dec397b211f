//! All of a model that is not on the device. Its numbers have been checked, and point into its own lists.

use std::ops::Range;

use super::ClipData;
use crate::glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use crate::{Light, Projection, WorldError};

#[derive(Default)]
pub(crate) struct Blueprint {
    pub(crate) nodes: Vec<NodeData>,
    pub(crate) meshes: Vec<MeshParts>,
    pub(crate) skins: Vec<Skin>,
    pub(crate) cameras: Vec<Projection>,
    pub(crate) scenes: Vec<SceneData>,
    pub(crate) default_scene: usize,
    pub(crate) clips: Vec<ClipData>,
    /// All that clips can change, at rest.
    pub(crate) rest: Vec<f32>,
}

pub(crate) struct NodeData {
    pub(crate) name: Option<String>,
    pub(crate) parent: Option<usize>,
    pub(crate) transform: Affine3A,
    /// Its part of the animated values.
    pub(crate) values: Values,
    pub(crate) mesh: Option<usize>,
    /// Where its mesh is shown within it, if not once at its origin.
    pub(crate) copies: Option<Vec<Affine3A>>,
    pub(crate) skin: Option<usize>,
    pub(crate) camera: Option<usize>,
    /// With how far behind the node it stands.
    pub(crate) light: Option<(Light, f32)>,
}

/// A run of values: a translation, a rotation, a scale, and then morph weights.
pub(crate) struct Values(pub(crate) Range<usize>);

impl Values {
    /// Appends a node's values to `all`.
    pub(crate) fn append(
        all: &mut Vec<f32>,
        (scale, rotation, translation): (Vec3, Quat, Vec3),
        weights: &[f32],
    ) -> Self {
        let start = all.len();
        all.extend([&translation.to_array()[..], &rotation.to_array(), &scale.to_array(), weights].concat());
        Self(start..all.len())
    }

    pub(crate) fn translation(&self) -> Range<usize> {
        self.0.start..self.0.start + 3
    }

    pub(crate) fn rotation(&self) -> Range<usize> {
        self.0.start + 3..self.0.start + 7
    }

    pub(crate) fn scale(&self) -> Range<usize> {
        self.0.start + 7..self.0.start + 10
    }

    pub(crate) fn weights(&self) -> Range<usize> {
        self.0.start + 10..self.0.end
    }

    #[inline]
    pub(super) fn transform(&self, all: &[f32]) -> Affine3A {
        let (turned, scale) = (Mat3A::from_quat(Quat::from_slice(&all[self.rotation()])), &all[self.scale()]);
        let translation = Vec3A::from_slice(&all[self.translation()]);
        Affine3A::from_cols(turned.x_axis * scale[0], turned.y_axis * scale[1], turned.z_axis * scale[2], translation)
    }
}

pub(crate) struct MeshParts {
    pub(crate) primitives: Range<usize>,
    pub(crate) triangles: usize,
    /// How many joints and morph weights its vertices need.
    pub(crate) joints: usize,
    pub(crate) weights: usize,
}

pub(crate) struct Skin {
    /// Each a node, with its inverse bind matrix.
    pub(crate) joints: Vec<(usize, Affine3A)>,
}

pub(crate) struct SceneData {
    pub(crate) name: Option<String>,
    /// Parents come before their children.
    pub(crate) nodes: Vec<usize>,
}

/// The entry that the game asks for by number.
pub(super) fn numbered<'a, T>(list: &'a [T], index: usize, what: &'static str) -> Result<&'a T, WorldError> {
    list.get(index).ok_or(WorldError::NoSuchNumber { what, index, count: list.len() })
}
