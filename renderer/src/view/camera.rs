//! Cameras and their projections. Depth is reversed: 1 at the near plane and 0 at the far.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use glam::camera::rh::proj::directx;
use glam::{Affine3A, Mat3, Mat4, Vec3};
use renderq_culling::Frustum;

use super::Lens;
use crate::ViewError;
use crate::range::in_range;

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
    /// From camera space to clip space, for a target whose width is `aspect` times its height.
    pub fn matrix(self, aspect: f32) -> Result<Mat4, ViewError> {
        let is_usable = |matrix: &Mat4| in_range(&matrix.to_cols_array()) && matrix.as_dmat4().determinant() != 0.0;
        let matrix = match self {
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
        };
        matrix.filter(is_usable).ok_or(ViewError::Projection)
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

impl Camera {
    /// An upright camera at `eye` with the default projection.
    pub fn looking_at(eye: Vec3, target: Vec3) -> Self {
        Self::looking_along(eye, target - eye)
    }

    /// The same, given the way that it looks.
    pub fn looking_along(eye: Vec3, direction: Vec3) -> Self {
        let back = -direction.normalize_or_zero();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let transform = Affine3A::from_mat3_translation(Mat3::from_cols(right, back.cross(right), back), eye);
        Self { transform, projection: Projection::default() }
    }

    /// The cameras that draw the layers of a cube map around `eye`: +X, −X, +Y, −Y, +Z and −Z.
    /// They are mirrored, since a cube map's faces are laid out as seen from outside.
    pub fn cube_faces(eye: Vec3, near: f32) -> [Self; 6] {
        let projection = Projection::Perspective { vertical_fov: FRAC_PI_2, near, far: f32::INFINITY };
        let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
        [(x, y), (-x, y), (y, -z), (-y, z), (z, y), (-z, y)].map(|(ahead, up)| Self {
            transform: Affine3A::from_mat3_translation(Mat3::from_cols(up.cross(ahead), up, -ahead), eye),
            projection,
        })
    }

    /// The volume that it shows on a target whose width is `aspect` times its height.
    pub fn frustum(&self, aspect: f32) -> Result<Frustum, ViewError> {
        Lens::new(self, aspect).map(|lens| Frustum::relative_to(lens.eye, lens.clip_from_relative))
    }

    /// From positions relative to its eye to clip space, on such a target.
    pub fn clip_from_relative(&self, aspect: f32) -> Result<Mat4, ViewError> {
        Lens::new(self, aspect).map(|lens| lens.clip_from_relative)
    }
}

/// A plane with a front.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Any point of it.
    pub point: Vec3,
    /// The way that it faces.
    pub normal: Vec3,
}

impl Plane {
    /// How far in front of it a point is.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        self.normal.normalize_or_zero().dot(point - self.point)
    }

    /// The transform that takes each point to its mirror image.
    pub fn reflection(&self) -> Affine3A {
        let normal = self.normal.normalize_or_zero();
        let [x, y, z] = Vec3::AXES.map(|axis| axis.reflect(normal));
        Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), 2.0 * normal.dot(self.point) * normal)
    }
}
