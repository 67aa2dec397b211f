//! The formulas: what stands where, and how it moves.

use std::f32::consts::TAU;
use std::ops::Range;

/// How objects are spread out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    /// On a square of ground, seen from above.
    Field,
    /// On a sphere around the camera.
    Shell,
    /// In blocks of buildings, with props and traffic, seen from a street. Only renderq draws it.
    City,
}

/// One scene. Lengths are in metres and Y is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Workload {
    /// How objects are spread out.
    pub layout: Layout,
    /// Objects alive in every frame.
    pub objects: u32,
    /// Distinct box meshes.
    pub meshes: u32,
    /// Distinct materials, not counting their blended twins.
    pub materials: u32,
    /// Distinct textures.
    pub textures: u32,
    /// The share of objects that move.
    pub moving: f32,
    /// The share of objects that are blended.
    pub transparent: f32,
    /// Objects replaced in each frame.
    pub churn: u32,
    /// Whether the sun casts shadows.
    pub sun_shadows: bool,
    /// Shadow-casting point lights.
    pub lamps: u32,
    /// Moving point lights without shadows.
    pub lights: u32,
    /// Shadow-casting spot lights.
    pub spots: u32,
    /// Varies every random choice.
    pub seed: u64,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            layout: Layout::Field,
            objects: 10_000,
            meshes: 1,
            materials: 1,
            textures: 0,
            moving: 0.0,
            transparent: 0.0,
            churn: 0,
            sun_shadows: false,
            lamps: 0,
            lights: 0,
            spots: 0,
            seed: 1,
        }
    }
}

/// A position and a turn about Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The object's centre.
    pub position: [f32; 3],
    /// Radians about Y.
    pub yaw: f32,
}

/// One object, as it is inserted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectSpec {
    /// Where it rests.
    pub pose: Pose,
    /// Which mesh it shows.
    pub mesh: u32,
    /// Which material it has.
    pub material: u32,
    /// Whether it has that material's blended twin instead.
    pub blended: bool,
    /// Its path, if it moves.
    pub motion: Option<Motion>,
}

/// The line along which a moving object swings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    rest: [f32; 3],
    direction: [f32; 2],
}

impl Motion {
    /// How far along their lines all objects are at `frame`, and their turn about Y.
    pub fn swing_and_yaw(frame: u32) -> (f32, f32) {
        let seconds = frame as f32 / 60.0;
        (20.0 * seconds.sin(), seconds)
    }

    /// The position at a swing from [`Self::swing_and_yaw`].
    #[inline]
    pub fn position(&self, swing: f32) -> [f32; 3] {
        let ([x, y, z], [dx, dz]) = (self.rest, self.direction);
        [x + swing * dx, y, z + swing * dz]
    }
}

/// A point light that swings as moving objects do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightSpec {
    /// Its path.
    pub motion: Motion,
    /// Its linear colour.
    pub color: [f32; 3],
}

/// A camera that looks down −Z, turned by yaw about Y times pitch about X.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// The eye.
    pub position: [f32; 3],
    /// Radians about Y.
    pub yaw: f32,
    /// Radians about X.
    pub pitch: f32,
}

impl Workload {
    /// The way that sunlight travels.
    pub const SUN_DIRECTION: [f32; 3] = [-0.3, -1.0, -0.5];
    /// The camera's vertical field of view, in radians. There is no far plane.
    pub const VERTICAL_FOV: f32 = TAU / 8.0;
    /// The camera's near plane.
    pub const NEAR: f32 = 0.1;
    /// Every material's roughness. None is a metal.
    pub const ROUGHNESS: f32 = 0.5;
    /// The opacity of a material's blended twin.
    pub const BLENDED_ALPHA: f32 = 0.5;
    /// Every texture's width and height.
    pub const TEXTURE_SIZE: u32 = 4;
    /// How far lamps and spots reach.
    pub const LAMP_RANGE: f32 = 30.0;
    /// The intensity of lamps and spots, in candela for each lux of sunlight.
    pub const LAMP_INTENSITY: f32 = 26.5;
    /// The side of each of a lamp's shadow maps.
    pub const LAMP_SHADOW_SIZE: u32 = 1024;
    /// The angles from a spot's axis at which it begins to fade, and ends. It points straight down.
    pub const SPOT_ANGLES: [f32; 2] = [0.4, 0.55];
    /// How far the moving lights reach.
    pub const LIGHT_RANGE: f32 = 6.0;
    /// Their intensity, in candela for each lux of sunlight.
    pub const LIGHT_INTENSITY: f32 = 4.0;

    /// A number in [0, 1): SplitMix64 of the index, the channel and the seed.
    pub fn random(&self, index: u64, channel: u64) -> f32 {
        let mut z = (16 * index + channel + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(self.seed);
        z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^= z >> 31;
        (z >> 40) as f32 / (1 << 24) as f32
    }

    fn random_triple(&self, index: u32, first_channel: u64) -> [f32; 3] {
        [0, 1, 2].map(|offset| self.random(index.into(), first_channel + offset))
    }

    /// Half the side of the field.
    fn half_side(&self) -> f32 {
        (self.objects.max(5000) as f32).sqrt()
    }

    /// The object with this index. Indices past `objects` arrive through churn.
    pub fn object(&self, index: u64) -> ObjectSpec {
        let unit = |channel| self.random(index, channel);
        let signed = |channel| 2.0 * unit(channel) - 1.0;
        let pick = |channel, count: u32| (f64::from(unit(channel)) * f64::from(count)) as u32;
        let position = match self.layout {
            Layout::Field | Layout::City => {
                [self.half_side() * signed(0), 10.0 * unit(2), self.half_side() * signed(1)]
            }
            Layout::Shell => {
                let (y, (sin, cos)) = (signed(0), (TAU * unit(1)).sin_cos());
                let ring = (1.0 - y * y).sqrt();
                [ring * cos, y, ring * sin].map(|axis| 500.0 * axis)
            }
        };
        ObjectSpec {
            pose: Pose { position, yaw: TAU * unit(3) },
            mesh: pick(4, self.meshes),
            material: pick(5, self.materials),
            blended: unit(6) < self.transparent,
            motion: (unit(7) < self.moving).then(|| Motion { rest: position, direction: [signed(8), signed(9)] }),
        }
    }

    /// The indices inserted at `frame`. As many of the oldest objects are removed first.
    pub fn arrivals(&self, frame: u32) -> Range<u64> {
        let inserted_by = |frame: u32| u64::from(self.objects) + u64::from(frame) * u64::from(self.churn);
        inserted_by(frame.saturating_sub(1))..inserted_by(frame)
    }

    /// The edge lengths of a box mesh.
    pub fn mesh_edges(&self, mesh: u32) -> [f32; 3] {
        self.random_triple(mesh, 10).map(|unit| 0.5 + 0.5 * unit)
    }

    /// A material's linear colour.
    pub fn material_color(&self, material: u32) -> [f32; 3] {
        self.random_triple(material, 13)
    }

    /// A material's texture, if there are any.
    pub fn material_texture(&self, material: u32) -> Option<u32> {
        material.checked_rem(self.textures)
    }

    /// A texture's sRGB pixels, four bytes each.
    pub fn texture_pixels(&self, texture: u32) -> Vec<u8> {
        let [r, g, b] = self.random_triple(texture, 13).map(|unit| (255.0 * unit) as u8);
        [r, g, b, 255].repeat(Self::TEXTURE_SIZE.pow(2) as usize)
    }

    /// Where a lamp hangs.
    pub fn lamp_position(&self, lamp: u32) -> [f32; 3] {
        let (radius, (sin, cos)) = (10.0 * (lamp as f32).sqrt(), (2.4 * lamp as f32).sin_cos());
        [radius * cos, 14.0, radius * sin + self.half_side() / 2.0 - 60.0]
    }

    /// Where a spot hangs: on the lamps' spiral, after them.
    pub fn spot_position(&self, spot: u32) -> [f32; 3] {
        self.lamp_position(self.lamps.saturating_add(spot))
    }

    /// A moving light. It goes where a moving object would, with an index that no object has.
    pub fn light(&self, light: u32) -> LightSpec {
        let object = Self { moving: 1.0, ..*self }.object(1 << 56 | u64::from(light));
        LightSpec { motion: object.motion.expect("all objects move"), color: self.random_triple(light, 13) }
    }

    /// The camera at `frame`.
    pub fn viewpoint(&self, frame: u32) -> Viewpoint {
        match self.layout {
            Layout::Field | Layout::City => {
                let travel = 119 - (frame % 238).abs_diff(119);
                Viewpoint {
                    position: [0.0, 20.0, self.half_side() / 2.0 - 0.1 * travel as f32],
                    yaw: 0.3 * (0.02 * frame as f32).sin(),
                    pitch: -15f32.to_radians(),
                }
            }
            Layout::Shell => Viewpoint { position: [0.0; 3], yaw: 0.01 * frame as f32, pitch: 0.0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_give_the_check_values() {
        let workload = Workload::default();
        assert!((workload.random(0, 0) - 0.566_561_5).abs() < 1e-7);
        let position = workload.object(1).pose.position;
        for (found, expected) in position.into_iter().zip([29.0669, 6.8170, 63.0701]) {
            assert!((found - expected).abs() < 1e-4, "{position:?}");
        }
    }

    #[test]
    fn churn_starts_at_frame_one_with_the_next_indices() {
        let workload = Workload { objects: 100, churn: 7, ..Workload::default() };
        assert!(workload.arrivals(0).is_empty());
        assert_eq!((workload.arrivals(1), workload.arrivals(2)), (100..107, 107..114));
    }

    #[test]
    fn the_field_camera_goes_out_and_back() {
        let z = |frame| Workload::default().viewpoint(frame).position[2];
        assert_eq!([z(0), z(119), z(120), z(238)], [50.0, 50.0 - 0.1 * 119.0, z(118), 50.0]);
    }
}
