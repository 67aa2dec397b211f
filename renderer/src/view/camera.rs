//! Cameras and their projections. Depth is reversed: 1 at the near plane and 0 at the far.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::camera::rh::proj::directx;
use glam::{Affine3A, Mat3, Mat4, Vec3};
use renderq_culling::Frustum;

use crate::ViewError;
use crate::error::in_range;

/// How space is flattened onto the target. The width follows the target's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Things shrink with distance.
    Perspective {
        /// The angle from the bottom edge to the top, in radians.
        vertical_fov: f32,
        /// The least distance that is drawn. It must be above 0.
        near: f32,
        /// The greatest, which may be infinite.
        far: f32,
    },
    /// Things keep their size.
    Orthographic {
        /// The length from the bottom edge to the top.
        height: f32,
        /// The least distance that is drawn.
        near: f32,
        /// The greatest.
        far: f32,
    },
    /// A matrix from camera space to wgpu's clip space, with reversed depth.
    Custom(Mat4),
}

impl Default for Projection {
    fn default() -> Self {
        Self::Perspective { vertical_fov: FRAC_PI_4, near: 0.1, far: f32::INFINITY }
    }
}

impl Projection {
    fn matrix(self, aspect: f32) -> Option<Mat4> {
        match self {
            Self::Perspective { vertical_fov, near, far } => {
                (vertical_fov > 0.0 && vertical_fov < PI && near > 0.0 && far > near).then(|| match far {
                    f32::INFINITY => directx::perspective_infinite_reverse(vertical_fov, aspect, near),
                    _ => directx::perspective(vertical_fov, aspect, far, near),
                })
            }
            Self::Orthographic { height, near, far } => (height > 0.0 && far > near).then(|| {
                let (x, y) = (height * aspect / 2.0, height / 2.0);
                directx::orthographic(-x, x, -y, y, far, near)
            }),
            Self::Custom(matrix) => Some(matrix),
        }
    }
}

/// An eye that looks down its own −Z, with Y up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Camera {
    /// From camera space to world space. It may scale and mirror.
    pub transform: Affine3A,
    /// From camera space to the target.
    pub projection: Projection,
}

/// What a frame needs to know of a valid camera.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    pub(crate) eye: Vec3,
    /// Its dot product with a position relative to the eye is the view-space depth.
    pub(crate) depth_axis: Vec3,
    pub(crate) clip_from_relative: Mat4,
    /// Under a parallel projection, the way to the viewer.
    pub(crate) parallel_to_eye: Option<Vec3>,
    pub(crate) mirrored: bool,
}

impl Lens {
    pub(crate) fn frustum(&self) -> Frustum {
        Frustum::relative_to(self.eye, self.clip_from_relative)
    }
}

impl Camera {
    /// An upright camera at `eye` with the default projection.
    pub fn looking_at(eye: Vec3, target: Vec3) -> Self {
        let back = (eye - target).normalize_or_zero();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let transform = Affine3A::from_mat3_translation(Mat3::from_cols(right, back.cross(right), back), eye);
        Self { transform, projection: Projection::default() }
    }

    /// The volume that it shows on a target whose width is `aspect` times its height.
    pub fn frustum(&self, aspect: f32) -> Result<Frustum, ViewError> {
        self.lens(aspect).map(|lens| lens.frustum())
    }

    pub(crate) fn lens(&self, aspect: f32) -> Result<Lens, ViewError> {
        let camera_from_relative = Mat3::from(self.transform.matrix3).as_dmat3().inverse().as_mat3();
        if !in_range(&self.transform.to_cols_array()) || !in_range(&camera_from_relative.to_cols_array()) {
            return Err(ViewError::Transform);
        }
        let is_usable = |matrix: &Mat4| in_range(&matrix.to_cols_array()) && matrix.as_dmat4().determinant() != 0.0;
        let projection = self.projection.matrix(aspect).filter(is_usable).ok_or(ViewError::Projection)?;
        let clip_from_relative = projection * Mat4::from_mat3(camera_from_relative);
        let is_parallel = projection.row(3).truncate() == Vec3::ZERO;
        Ok(Lens {
            eye: self.transform.translation.into(),
            depth_axis: -camera_from_relative.row(2).normalize_or_zero(),
            clip_from_relative,
            parallel_to_eye: is_parallel.then(|| self.transform.z_axis.normalize_or_zero().into()),
            mirrored: clip_from_relative.as_dmat4().determinant() < 0.0,
        })
    }
}
