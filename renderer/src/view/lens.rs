//! What a frame needs to know of a valid camera.

use glam::{DVec3, Mat3, Mat4, UVec2, Vec2, Vec3, Vec4};
use renderq_culling::Frustum;

use crate::range::in_range;
use crate::{Camera, Plane, Rect, View, ViewError};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Lens {
    pub(crate) eye: Vec3,
    /// Its dot product with a position relative to the eye is the view-space depth.
    pub(crate) depth_axis: Vec3,
    pub(crate) clip_from_relative: Mat4,
    /// Under a parallel projection, the way to the viewer.
    pub(crate) parallel_to_eye: Option<Vec3>,
    /// The equation of the view's clip plane, relative to the eye.
    pub(crate) clip_plane: Option<Vec4>,
    pub(crate) mirrored: bool,
}

impl Lens {
    pub(crate) fn new(camera: &Camera, aspect: f32) -> Result<Self, ViewError> {
        let camera_from_relative = Mat3::from(camera.transform.matrix3).as_dmat3().inverse().as_mat3();
        if !in_range(&camera.transform.to_cols_array()) || !in_range(&camera_from_relative.to_cols_array()) {
            return Err(ViewError::Transform);
        }
        let projection = camera.projection.matrix(aspect)?;
        let clip_from_relative = projection * Mat4::from_mat3(camera_from_relative);
        let is_parallel = projection.row(3).truncate() == Vec3::ZERO;
        Ok(Self {
            eye: camera.transform.translation.into(),
            depth_axis: -camera_from_relative.row(2).normalize_or_zero(),
            clip_from_relative,
            parallel_to_eye: is_parallel.then(|| camera.transform.z_axis.normalize_or_zero().into()),
            clip_plane: None,
            mirrored: clip_from_relative.as_dmat4().determinant() < 0.0,
        })
    }

    /// Tilts the near plane onto `plane`. Only depth changes, so every point keeps its pixel.
    pub(crate) fn clipped_by(self, plane: Plane) -> Result<Self, ViewError> {
        let normal = plane.normal.normalize_or_zero();
        let equation = normal.extend(normal.dot(self.eye - plane.point));
        let faces_away = self.parallel_to_eye.map_or(equation.w < 0.0, |to_eye| normal.dot(to_eye) < 0.0);
        if !faces_away || !in_range(&equation.to_array()) {
            return Err(ViewError::ClipPlane);
        }
        // Depth falls from 1 on the plane, as steeply as leaves all the far corners above 0.
        let in_clip_space = self.clip_from_relative.as_dmat4().inverse().transpose() * equation.as_dvec4();
        let farthest = in_clip_space.x.abs() + in_clip_space.y.abs() + in_clip_space.w;
        let slope = (0.999 / farthest.max(1e-3)) as f32;
        let mut rows = self.clip_from_relative.transpose();
        rows.z_axis = rows.w_axis - equation * slope;
        Ok(Self { clip_from_relative: rows.transpose(), clip_plane: Some(equation), ..self })
    }

    /// Whether it is what `earlier` became, but for rounding, when the origin moved by `shift`.
    pub(crate) fn is_shifted(&self, earlier: &Self, shift: DVec3) -> bool {
        let (now, then) = (self.clip_from_relative, earlier.clip_from_relative);
        let earlier_eye = earlier.eye.as_dvec3() - shift - self.eye.as_dvec3();
        let strayed = (now.as_dmat4() * earlier_eye.extend(1.0) - then.w_axis.as_dvec4()).as_vec4();
        let rounding = now.abs() * self.eye.abs().max(earlier.eye.abs()).extend(1.0) * (2.0 * f32::EPSILON);
        let moved_back = Self {
            eye: earlier.eye,
            clip_from_relative: Mat4::from_cols(now.x_axis, now.y_axis, now.z_axis, then.w_axis),
            ..*self
        };
        moved_back == *earlier && strayed.abs().cmple(rounding + 1e-6).all()
    }

    /// To the clip space of `region` of a picture of `size`, or of all of it.
    pub(crate) fn cropped(&self, region: Option<Rect>, size: UVec2) -> Mat4 {
        region.map_or(self.clip_from_relative, |Rect { origin, size: part }| {
            let (whole, part) = (size.as_vec2(), part.max(UVec2::ONE).as_vec2());
            let shift = (whole - 2.0 * origin.as_vec2() - part) / part * Vec2::new(1.0, -1.0);
            Mat4::from_translation(shift.extend(0.0))
                * Mat4::from_scale((whole / part).extend(1.0))
                * self.clip_from_relative
        })
    }

    /// What its view needs to see.
    pub(crate) fn frustum_of(&self, view: &View) -> Frustum {
        Frustum::relative_to(self.eye, self.cropped(view.region, view.target.size()))
    }

    /// About how much of the picture's height a ball spans, from 0 to 1.
    #[inline]
    pub(crate) fn prominence(&self, center: Vec3, radius: f32) -> f32 {
        let distance = self.parallel_to_eye.map_or_else(|| center.distance(self.eye), |_| 1.0);
        let span = radius * self.clip_from_relative.row(1).truncate().length();
        // Never quite 1, so that of two large things the nearer still counts for more.
        span / (span + distance).max(f32::MIN_POSITIVE)
    }
}
