//! A view as shaders read it.

use glam::{Mat4, Vec3, Vec4};

use crate::view::Lens;
use crate::{Lighting, ToneMapping, View};

/// The `View` of `view.wesl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct ViewUniforms {
    clip_from_relative: Mat4,
    eye: Vec3,
    exposure: f32,
    parallel_to_eye: Vec3,
    tone_mapping: u32,
    to_sun: Vec3,
    encodes_srgb: u32,
    sun_light: Vec4,
    sky_light: Vec4,
    ground_light: Vec4,
}

impl ViewUniforms {
    /// The distance between two views' uniforms: the strictest alignment that a device may ask for.
    pub(super) const STRIDE: usize = 256;

    pub(super) fn new(view: &View, lens: &Lens, lighting: Lighting) -> Self {
        Self {
            clip_from_relative: lens.clip_from_relative,
            eye: lens.eye,
            exposure: view.exposure,
            parallel_to_eye: lens.parallel_to_eye.unwrap_or_default(),
            tone_mapping: match view.tone_mapping {
                ToneMapping::None => 0,
                ToneMapping::Neutral => 1,
            },
            to_sun: -lighting.sun_direction.normalize_or_zero(),
            encodes_srgb: crate::color::needs_srgb_encoding(view.target.format()).into(),
            sun_light: lighting.sun.extend(0.0),
            sky_light: lighting.sky.extend(0.0),
            ground_light: lighting.ground.extend(0.0),
        }
    }
}

const _: () = assert!(size_of::<ViewUniforms>() <= ViewUniforms::STRIDE);
