//! What a shadow map shows, and the camera that shows it.

use std::f32::consts::FRAC_PI_3;

use arrayvec::ArrayVec;
use glam::camera::rh::proj::directx;
use glam::{DVec3, Mat3, Mat4, Vec3};

use crate::{Camera, Light, LightShadow, Projection, Sight};

/// How far the filter of `shadows.wesl` reaches, in texels.
pub(super) const FILTER_RADIUS: f32 = 3.0;
/// The texels that a map has to spare on each side, for the filter and the normal bias.
const BORDER: f32 = 6.0;
/// A cascade moves in steps of this share of its side. That is a whole number of texels, so its edges
/// don't shimmer, and so many that a camera which moves a little leaves the map as it is.
const STEP: f32 = 1.0 / 16.0;
/// How far towards the sun a cascade finds casters. Depth is a float that is 0 at the other end, so
/// this costs no precision.
const SUNWARDS: f32 = 1e6;
/// A wider spot light gets a cube of maps.
const WIDEST_BEAM: f32 = FRAC_PI_3;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// A ball, and all between it and the sun. Its steps stay where they are when the scene's origin moves.
    Sunlit { center: DVec3, origin: DVec3, radius: f32, sun_direction: Vec3 },
    /// What is ahead of a camera, within a slope of its axis.
    Pyramid { camera: Camera, slope: f32, near: f32, far: f32 },
}

impl Subject {
    pub(super) fn of_light(light: &Light, shadow: LightShadow) -> ArrayVec<Self, 6> {
        let (near, far) = (shadow.near.min(light.range / 2.0), light.range);
        let pyramid = |camera, slope| Self::Pyramid { camera, slope, near, far };
        match light.cone.filter(|cone| cone.outer_angle <= WIDEST_BEAM) {
            Some(cone) => {
                let camera = Camera::looking_along(light.position, cone.direction);
                [pyramid(camera, cone.outer_angle.tan())].into_iter().collect()
            }
            None => Camera::cube_faces(light.position, near).map(|camera| pyramid(camera, 1.0)).into(),
        }
    }

    pub(super) fn may_show_in(&self, sight: &Sight<'_>) -> bool {
        let Self::Pyramid { camera, slope, far, .. } = *self else { return true };
        let base =
            [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].map(|(x, y)| Vec3::new(x * slope, y * slope, -1.0));
        sight
            .may_see(base.into_iter().chain([Vec3::ZERO]).map(|corner| camera.transform.transform_point3(corner * far)))
    }

    /// The camera for a map of `side` texels, and the size of a texel where w is 1.
    pub(super) fn camera(&self, side: u32) -> (Camera, f32) {
        let usable = 1.0 - 2.0 * BORDER / side as f32;
        match *self {
            Self::Pyramid { camera, slope, near, far } => {
                let projection = Projection::Perspective { vertical_fov: 2.0 * (slope / usable).atan(), near, far };
                (Camera { projection, ..camera }, 2.0 * slope / usable / side as f32)
            }
            Self::Sunlit { center, origin, radius, sun_direction } => {
                let half = radius / (usable - STEP);
                let mut camera = Camera::looking_along(Vec3::ZERO, sun_direction);
                let (axes, step) = (Mat3::from(camera.transform.matrix3).as_dmat3(), f64::from(2.0 * half * STEP));
                let snapped = (axes.inverse() * (center + origin) / step).round() * step - axes.inverse() * origin;
                let eye = (axes * snapped).as_vec3();
                // Far from the origin the eye is rounded by more than a texel. The projection makes up for it.
                let rounding = Mat4::from_translation((axes.inverse() * eye.as_dvec3() - snapped).as_vec3());
                let projection = directx::orthographic(-half, half, -half, half, half, -half - SUNWARDS) * rounding;
                (camera.transform.translation, camera.projection) = (eye.into(), Projection::Custom(projection));
                (camera, 2.0 * half / side as f32)
            }
        }
    }
}
