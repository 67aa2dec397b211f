//! A view as shaders read it.

use glam::{DVec3, Mat4, UVec2, Vec3, Vec4};

use crate::recipe::bake::UNIFORM_ALIGNMENT;
use crate::view::Lens;
use crate::{Lighting, View, ViewOutput};

/// Where a view looked in one frame, and when.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) lens: Lens,
    /// The scene's.
    pub(super) origin: DVec3,
    pub(super) size: UVec2,
    pub(super) time: f32,
}

/// The `View` of `view.wesl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct ViewUniforms {
    clip_from_relative: Mat4,
    relative_from_clip: Mat4,
    previous_clip_from_relative: Mat4,
    eye: Vec3,
    exposure: f32,
    parallel_to_eye: Vec3,
    time: f32,
    depth_axis: Vec3,
    previous_time: f32,
    to_sun: Vec3,
    has_history: u32,
    sun_light: Vec4,
    sky_light: Vec4,
    ground_light: Vec3,
    is_overlay: u32,
    clip_plane: Vec4,
    parameters: Vec4,
    origin: Vec4,
    size: Vec4,
}

impl ViewUniforms {
    /// The distance between two views' uniforms.
    pub(super) const STRIDE: usize = size_of::<Self>().next_multiple_of(UNIFORM_ALIGNMENT);

    pub(super) fn new(view: &View, now: Moment, previous: Option<Moment>, lighting: Lighting) -> Self {
        let (lens, before) = (now.lens, previous.unwrap_or(now));
        // A resize changes the projection, but nothing has moved.
        let earlier = if before.size == now.size { before } else { now };
        let travel = (now.origin - earlier.origin) + (lens.eye.as_dvec3() - earlier.lens.eye.as_dvec3());
        Self {
            clip_from_relative: lens.clip_from_relative,
            relative_from_clip: lens.clip_from_relative.as_dmat4().inverse().as_mat4(),
            previous_clip_from_relative: earlier.lens.clip_from_relative * Mat4::from_translation(travel.as_vec3()),
            eye: lens.eye,
            exposure: view.exposure,
            parallel_to_eye: lens.parallel_to_eye.unwrap_or_default(),
            time: now.time,
            depth_axis: lens.depth_axis,
            previous_time: before.time,
            to_sun: -lighting.sun_direction.normalize_or_zero(),
            has_history: previous.is_some().into(),
            sun_light: lighting.sun.extend(0.0),
            sky_light: lighting.sky.extend(0.0),
            ground_light: lighting.ground,
            is_overlay: (view.output == ViewOutput::Overlay).into(),
            clip_plane: lens.clip_plane.unwrap_or_default(),
            parameters: view.parameters,
            origin: now.origin.as_vec3().extend(0.0),
            size: view.target.size().as_vec2().extend(0.0).extend(0.0),
        }
    }
}
