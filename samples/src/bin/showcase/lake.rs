//! The water, the hills and woods around it, and the lanterns that float on it.

use std::f32::consts::TAU;

use anyhow::Result;
use fastrand::Rng;
use renderq::glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};
use renderq::*;

use crate::place;
use crate::shapes::{add_grid, lathe, level};

fn height(at: Vec2) -> f32 {
    let wave = |frequency: f32, turn: f32| {
        let at = Vec2::from_angle(turn).rotate(at) * frequency;
        (at.x + 1.7 * (0.6 * at.y).sin()).sin() * (at.y + turn).cos()
    };
    // The shore is near on the left, and far on the right.
    let inland = (at - Vec2::new(38.0, -14.0)).length() - 58.0 + 5.0 * wave(0.06, 1.0);
    let hills = 0.6 + 0.4 * wave(0.011, 0.4) + 0.2 * wave(0.031, 2.0) + 0.07 * wave(0.09, 4.0);
    (0.09 * inland).clamp(-2.4, 1.5)
        + 0.15 * wave(0.5, 3.0)
        + 55.0 * hills * (inland.max(0.0) / 260.0).min(1.0).powf(1.3)
}

pub(crate) fn build(scene: &mut Scene) -> Result<()> {
    let mut land = MeshData::default();
    add_grid(&mut land, [200, 110], |uv| {
        let at = Vec2::from_angle(TAU * uv.x) * 520.0 * uv.y.powf(2.5);
        let rise = |step: Vec2| height(at - step) - height(at + step);
        (Vec3::new(at.x, height(at), at.y), Vec3::new(rise(Vec2::X), 2.0, rise(Vec2::Y)))
    });
    let (sand, grass) = (Vec3::new(0.26, 0.24, 0.2), Vec3::new(0.07, 0.1, 0.025));
    land.colors = land.positions.iter().map(|at| sand.lerp(grass, (2.5 * at.y).clamp(0.0, 1.0)).extend(1.0)).collect();
    place(scene, &land, StandardMaterial { roughness: 1.0, ..Default::default() }, Affine3A::IDENTITY)?;

    let (tint, murk) = (Vec3::new(0.4, 0.62, 0.72), Vec3::new(0.004, 0.03, 0.06));
    let water = Water { tint, murk, choppiness: 0.035, wavelength: 0.7, ..Default::default() };
    place(scene, &MeshData::rectangle(Vec2::splat(260.0)), water, level(38.0, 0.0, -14.0))?;
    plant_woods(scene)
}

fn plant_woods(scene: &mut Scene) -> Result<()> {
    let mut random = Rng::with_seed(5);
    let mut unit = move || Vec3::from_array([(); 3].map(|()| 2.0 * random.f32() - 1.0));
    let mut crown = MeshData::default();
    for _ in 0..70 {
        let (way, turn, shade) = (unit().normalize(), Quat::from_scaled_axis(unit() * 3.0), 0.9 + 0.4 * unit().x);
        let center = way * Vec3::new(0.24 - 0.08 * way.y, 0.36, 0.24 - 0.08 * way.y) * (0.8 + 0.2 * unit().x);
        add_grid(&mut crown, [1, 1], |uv| {
            let corner = center + turn * (uv - 0.5).extend(0.0) * 0.3;
            (corner + Vec3::Y * 0.62, corner)
        });
        crown.colors.resize(crown.positions.len(), (Vec3::new(0.1, 0.14, 0.025) * shade).extend(1.0));
    }
    let descriptor = CustomMaterialDescriptor {
        coverage: Coverage::Masked,
        double_sided: true,
        displacement: Some(0.25),
        ..Default::default()
    };
    let foliage = CustomMaterial::new(Shader::new("foliage", include_str!("foliage.wesl")), &descriptor)?;
    let bark = StandardMaterial { base_color: Vec4::new(0.05, 0.035, 0.02, 1.0), roughness: 1.0, ..Default::default() };
    let (crown, leaves) = (scene.add_mesh(&crown)?, scene.add_material(foliage.with(&(), []))?);
    let (trunk, bark) = (scene.add_mesh(&lathe(&[(0.03, -0.1), (0.012, 0.7)], 6))?, scene.add_material(bark)?);

    for _ in 0..900 {
        let (at, variety) = (unit().xy() * Vec2::new(130.0, 80.0) + Vec2::new(10.0, -45.0), unit());
        if (0.5..9.0).contains(&height(at)) {
            let (size, turn) = (Vec3::splat(7.5 + 2.5 * variety.x), Quat::from_rotation_y(9.0 * variety.y));
            let place = Affine3A::from_scale_rotation_translation(size, turn, Vec3::new(at.x, height(at), at.y));
            let tint = Vec4::new(1.0 + 2.2 * variety.z.max(0.0).powi(2), 1.0, 1.0, 1.0);
            scene
                .insert_many([Object { tint, ..Object::new(crown, leaves, place) }, Object::new(trunk, bark, place)])?;
        }
    }
    Ok(())
}

/// Paper lanterns, each with a light.
pub(crate) struct Lanterns {
    moorings: Vec<Vec2>,
    papers: Vec<ObjectHandle>,
    lights: Vec<LightHandle>,
}

impl Lanterns {
    pub(crate) fn new(scene: &mut Scene) -> Result<Self> {
        let mut random = Rng::with_seed(8);
        let mooring = |_| Vec2::new(random.f32() * 70.0 - 20.0, random.f32() * 75.0 - 62.0);
        let is_afloat = |at: &Vec2| height(*at) < -0.3 && at.length() > 5.3 && (at.x > -1.0 || at.y < 7.0);
        let moorings: Vec<_> = (0..330).map(mooring).filter(is_afloat).collect();

        let color = Vec3::new(1.0, 0.42, 0.1);
        let mut paper = lathe(&[(0.07, -0.02), (0.11, 0.06), (0.11, 0.14), (0.07, 0.22), (0.0, 0.22)], 10);
        paper.colors = paper.positions.iter().map(|at| (color * (3.0 - 9.0 * at.y)).extend(1.0)).collect();
        let glow = StandardMaterial { shading: Shading::Unlit, ..Default::default() };
        let paper = Object::new(scene.add_mesh(&paper)?, scene.add_material(glow)?, Affine3A::IDENTITY);
        let papers = scene.insert_many(moorings.iter().map(|_| Object { casting: Casting::NoShadow, ..paper }))?;
        let light = Light { color, ..Light::point(Vec3::ZERO, 0.25, 2.5) };
        let lights = moorings.iter().map(|_| scene.add_light(light)).collect::<Result<_, _>>()?;
        Ok(Self { moorings, papers, lights })
    }

    pub(crate) fn drift(&self, scene: &mut Scene, seconds: f32) -> Result<()> {
        let position = |index: usize| {
            let at = self.moorings[index] + Vec2::from_angle(0.2 * seconds + index as f32) * 0.4;
            Vec3::new(at.x, 0.0, at.y)
        };
        scene.set_transforms(&self.papers, |index| Affine3A::from_translation(position(index)))?;
        Ok(scene.move_lights(&self.lights, |index| position(index) + Vec3::Y * 0.1)?)
    }
}
