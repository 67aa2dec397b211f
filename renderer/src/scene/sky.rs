//! What surrounds a scene: seen behind it, and the source of its ambient light.

use glam::Vec2;

use crate::range::check_range;
use crate::{EnvironmentMap, SceneError};

/// What is seen where there is no object. Its light takes the place of the even
/// [`sky`](crate::Lighting::sky) and `ground` light.
///
/// ```
/// use renderq_renderer::*;
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// scene.set_sky(Some(Sky::new(Atmosphere { clouds: 0.4, ..Default::default() })))?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sky {
    /// What it shows.
    pub source: SkySource,
    /// What its light is multiplied by.
    pub brightness: f32,
    /// How far a map is turned about Y, in radians.
    pub rotation: f32,
}

/// What a [`Sky`] shows.
#[derive(Clone, Debug, PartialEq)]
pub enum SkySource {
    /// A picture. Its light is worked out once, so the texture must not change.
    Map(EnvironmentMap),
    /// Air, lit by the scene's sun.
    Atmosphere(Atmosphere),
}

/// A sky that is computed from [the sun](crate::Lighting). Below the horizon it shows the
/// [`ground`](crate::Lighting::ground) light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atmosphere {
    /// How much dust and mist is in the air. At 1 the day is clear.
    pub haze: f32,
    /// How much of it is cloud, from 0 to 1.
    pub clouds: f32,
    /// How far the clouds have drifted along X and Z. One is about 1 across.
    pub cloud_drift: Vec2,
}

impl Default for Atmosphere {
    fn default() -> Self {
        Self { haze: 1.0, clouds: 0.0, cloud_drift: Vec2::ZERO }
    }
}

impl From<EnvironmentMap> for SkySource {
    fn from(map: EnvironmentMap) -> Self {
        Self::Map(map)
    }
}

impl From<Atmosphere> for SkySource {
    fn from(atmosphere: Atmosphere) -> Self {
        Self::Atmosphere(atmosphere)
    }
}

impl Sky {
    /// A map or an atmosphere, as it is.
    pub fn new(source: impl Into<SkySource>) -> Self {
        Self { source: source.into(), brightness: 1.0, rotation: 0.0 }
    }

    pub(crate) fn check(&self, device: &wgpu::Device) -> Result<(), SceneError> {
        check_range("sky", &[self.brightness, self.rotation])?;
        match &self.source {
            SkySource::Map(map) => Ok(map.check(device)?),
            SkySource::Atmosphere(air) => {
                check_range("sky", &[air.haze, air.clouds, air.cloud_drift.x, air.cloud_drift.y])
            }
        }
    }
}
