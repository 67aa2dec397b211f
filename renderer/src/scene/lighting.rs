//! The light that falls on everything.

use glam::Vec3;

use super::Scene;
use crate::range::check_range;
use crate::{Layers, SceneError, Sky, SkySource};

/// A sun, and ambient light from above and below. Colours are linear and have no upper limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lighting {
    /// The way that sunlight travels.
    pub sun_direction: Vec3,
    /// The sun's colour times its illuminance in lux. At π, a white surface that faces it shows as 1.
    pub sun: Vec3,
    /// Whether the sun casts shadows.
    pub sun_shadows: bool,
    /// The layers whose objects cast shadows, from the sun and from lights.
    pub shadow_layers: Layers,
    /// The radiance from above, while the scene has no [`Sky`].
    pub sky: Vec3,
    /// The same from below.
    pub ground: Vec3,
}

impl Default for Lighting {
    fn default() -> Self {
        Self {
            sun_direction: Vec3::new(-0.3, -1.0, -0.5),
            sun: Vec3::splat(3.0),
            sun_shadows: false,
            shadow_layers: Layers::ALL,
            sky: Vec3::splat(0.2),
            ground: Vec3::splat(0.1),
        }
    }
}

impl Scene {
    /// The sun and the ambient light.
    pub fn lighting(&self) -> Lighting {
        self.lighting
    }

    /// Replaces the sun and the ambient light.
    pub fn set_lighting(&mut self, lighting: Lighting) -> Result<(), SceneError> {
        let Lighting { sun_direction, sun, sky, ground, .. } = lighting;
        check_range("lighting", bytemuck::cast_slice(&[sun_direction, sun, sky, ground]))?;
        self.lighting = lighting;
        Ok(())
    }

    /// What surrounds the scene.
    pub fn sky(&self) -> Option<&Sky> {
        self.sky.as_ref()
    }

    /// Surrounds the scene with a sky, which is seen behind it and lights it, or takes that away.
    pub fn set_sky(&mut self, mut sky: Option<Sky>) -> Result<(), SceneError> {
        // The game may have held it since before a recovery. Of a cube of its own, that cannot be told.
        if let (Some(Sky { source: SkySource::Map(map), .. }), Some(recovery)) = (&mut sky, &self.recovery)
            && map.has_backup()
        {
            map.recover(recovery);
        }
        sky.iter().try_for_each(|sky| sky.check(&self.device)).map(|()| self.sky = sky)
    }
}
