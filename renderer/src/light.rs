//! Point and spot lights, as glTF's `KHR_lights_punctual` defines them.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::Vec3;

use crate::range::check_range;
use crate::{Layers, SceneError};

/// A light that shines from one point.
///
/// At a distance of 1, a light of π candela is as bright as a [sun](crate::Lighting::sun) of π lux.
///
/// ```
/// use renderq_renderer::{glam::Vec3, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let candle = Light { color: Vec3::new(1.0, 0.6, 0.2), ..Light::point(Vec3::Y, 1.0, 5.0) };
/// let street_lamp = Light::point(Vec3::Y * 6.0, 200.0, 20.0).aimed(Vec3::NEG_Y, 0.6, 0.9).with_shadow();
/// scene.add_light(candle)?;
/// scene.add_light(street_lamp)?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Where it is.
    pub position: Vec3,
    /// Its linear colour.
    pub color: Vec3,
    /// Its luminous intensity, in candela.
    pub intensity: f32,
    /// The distance at which it has faded to nothing. Its cost grows with what that reaches.
    pub range: f32,
    /// What makes it a spot light.
    pub cone: Option<Cone>,
    /// What makes it cast shadows.
    pub shadow: Option<LightShadow>,
    /// It shines in the views that see one of these: at first all.
    pub layers: Layers,
}

/// The beam of a spot light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    /// The way that it shines.
    pub direction: Vec3,
    /// The angle from that at which it begins to fade, in radians.
    pub inner_angle: f32,
    /// The angle at which it ends: above 0, no less than the inner one, and at most π/2.
    pub outer_angle: f32,
}

/// How a light casts shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightShadow {
    /// The side of each of its maps in texels, which is rounded up to a power of two.
    pub size: u32,
    /// Things nearer than this, such as its own bulb, cast no shadow. It must be above 0.
    pub near: f32,
}

impl Default for LightShadow {
    fn default() -> Self {
        Self { size: 512, near: 0.1 }
    }
}

impl Light {
    /// A white light that shines all round, without shadows.
    pub fn point(position: Vec3, intensity: f32, range: f32) -> Self {
        Self { position, color: Vec3::ONE, intensity, range, cone: None, shadow: None, layers: Layers::ALL }
    }

    /// The same as a spot light.
    #[must_use]
    pub fn aimed(self, direction: Vec3, inner_angle: f32, outer_angle: f32) -> Self {
        Self { cone: Some(Cone { direction, inner_angle, outer_angle }), ..self }
    }

    /// The same with shadows.
    #[must_use]
    pub fn with_shadow(self) -> Self {
        Self { shadow: Some(LightShadow::default()), ..self }
    }

    /// The centre and radius of the smallest ball around all that it lights.
    #[inline]
    pub fn bounding_sphere(&self) -> (Vec3, f32) {
        let Some(Cone { direction, outer_angle, .. }) = self.cone else { return (self.position, self.range) };
        let (sine, cosine) = outer_angle.sin_cos();
        // A narrow beam's ball passes through its tip, and a wide one's has the rim as its equator.
        let (ahead, radius) = if outer_angle < FRAC_PI_4 { (0.5 / cosine, 0.5 / cosine) } else { (cosine, sine) };
        (self.position + direction.normalize() * (ahead * self.range), radius * self.range)
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        let Self { position, color, intensity, range, cone, shadow, .. } = *self;
        let direction = cone.map_or(Vec3::X, |cone| cone.direction);
        let sizes = Vec3::new(intensity, range, shadow.map_or(0.0, |shadow| shadow.near));
        check_range("light", bytemuck::cast_slice(&[position, color, direction, sizes]))?;
        let has_angles = |Cone { inner_angle, outer_angle, .. }| {
            outer_angle > 0.0 && outer_angle <= FRAC_PI_2 && (0.0..=outer_angle).contains(&inner_angle)
        };
        let needs = [
            (color.min_element() >= 0.0 && intensity >= 0.0, "a colour and an intensity that are not negative"),
            (range > 0.0, "a range above 0"),
            (direction.try_normalize().is_some(), "a direction that is not zero"),
            (cone.is_none_or(has_angles), "angles with 0 ≤ inner ≤ outer ≤ π/2, the outer above 0"),
            (shadow.is_none_or(|shadow| shadow.near > 0.0), "a near distance above 0 for its shadow"),
        ];
        needs.into_iter().find(|&(is_met, _)| !is_met).map_or(Ok(()), |(_, need)| Err(SceneError::Light(need)))
    }
}
