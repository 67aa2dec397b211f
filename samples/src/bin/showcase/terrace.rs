//! A paved terrace with glass, a mirror, and a brazier whose embers are a procedural texture.

use anyhow::Result;
use renderq::effects::HeatHaze;
use renderq::glam::{Affine3A, UVec2, Vec2, Vec3, Vec4};
use renderq::*;

use crate::place;
use crate::rotunda::{MARBLE, Stone, pedestal};
use crate::shapes::{at, frame, lathe, level};

const FLOOR: f32 = 0.45;

pub(crate) fn build(scene: &mut Scene, stone: &CustomMaterial<Stone>) -> Result<()> {
    let paving = stone.with(&Stone { color: Vec3::new(0.42, 0.37, 0.31), slab: 0.9 }, []);
    place(scene, &MeshData::cuboid(Vec3::new(9.0, 4.0, 13.0)), paving, at(-6.3, FLOOR - 2.0, 14.5))?;

    let glass =
        |roughness, refraction| StandardMaterial { roughness, refraction: Some(refraction), ..Default::default() };
    place(scene, &pedestal(0.3, 0.6), stone.with(&MARBLE, []), at(-2.55, FLOOR, 12.2))?;
    let clear = glass(0.0, Refraction { thickness: 0.8, is_round: true, ..Default::default() });
    place(scene, &MeshData::sphere(0.4, 64), clear, at(-2.55, FLOOR + 0.98, 12.2))?;
    let frosted = glass(
        0.2,
        Refraction { thickness: 0.5, tint: Vec3::new(0.25, 0.75, 0.95), tint_distance: 0.6, ..Default::default() },
    );
    let turned = at(-3.95, FLOOR + 0.27, 12.4) * Affine3A::from_rotation_y(-0.25);
    place(scene, &MeshData::cuboid(Vec3::splat(0.5)), frosted, turned)?;

    let (size, standing) = (Vec2::new(2.0, 2.5), at(-6.3, FLOOR + 1.33, 9.7) * Affine3A::from_rotation_y(1.33));
    let metal = |color: Vec3, roughness| StandardMaterial {
        base_color: color.extend(1.0),
        metallic: 1.0,
        roughness,
        ..Default::default()
    };
    let bronze = metal(Vec3::new(0.75, 0.45, 0.2), 0.35);
    place(scene, &MeshData::rectangle(size), Mirror::default().on(metal(Vec3::splat(0.92), 0.0)), standing)?;
    place(scene, &frame(size, 0.08), bronze, standing)?;
    place(scene, &MeshData::cuboid(size.extend(0.02)), bronze, standing * at(0.0, 0.0, -0.02))?;
    brazier(scene, Vec3::new(-4.55, FLOOR, 9.3), metal(Vec3::splat(0.12), 0.5))
}

fn brazier(scene: &mut Scene, foot: Vec3, iron: StandardMaterial) -> Result<()> {
    let foot = Affine3A::from_translation(foot);
    let bowl = [(0.28, 0.0), (0.26, 0.05), (0.06, 0.14), (0.05, 0.5), (0.3, 0.6), (0.45, 0.8), (0.42, 0.8), (0.0, 0.6)];
    place(scene, &lathe(&bowl, 32), iron, foot)?;

    let embers = LiveTexture::procedural(scene, UVec2::splat(128), Shader::new("embers", include_str!("embers.wesl")))?;
    let (emissive, emissive_map) = (Vec3::splat(6.0), Some(embers.texture().into()));
    let coals = StandardMaterial {
        base_color: Vec4::new(0.02, 0.02, 0.02, 1.0),
        roughness: 1.0,
        emissive,
        emissive_map,
        ..Default::default()
    };
    let heap = foot * at(0.0, 0.76, 0.0) * Affine3A::from_scale(Vec3::new(0.39, 0.15, 0.39));
    place(scene, &MeshData::sphere(1.0, 24), coals, heap * level(0.0, 0.0, 0.0))?;

    let descriptor =
        CustomMaterialDescriptor { shading: Shading::Unlit, coverage: Coverage::Blended, ..Default::default() };
    let flame = CustomMaterial::new(Shader::new("flame", include_str!("flame.wesl")), &descriptor)?;
    let rising = foot * at(0.0, 1.15, 0.0) * Affine3A::from_scale(Vec3::new(0.33, 0.53, 0.33));
    let flame = place(scene, &MeshData::sphere(1.0, 24), flame.with(&(), []), rising)?;
    scene.set_casting(flame, Casting::NoShadow)?;

    let plume = foot * at(0.0, 1.9, 0.0) * Affine3A::from_scale(Vec3::new(0.4, 0.7, 0.4));
    place(scene, &MeshData::sphere(1.0, 16), HeatHaze { shift: 0.006, frequency: 9.0, speed: 0.8 }, plume)?;
    let fire = Light::point(foot.transform_point3(Vec3::Y * 1.1), 3.5, 8.0).with_shadow();
    scene.add_light(Light { color: Vec3::new(1.0, 0.4, 0.1), ..fire })?;
    Ok(())
}
