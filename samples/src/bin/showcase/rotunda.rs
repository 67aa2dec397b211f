//! A ring of columns around a chrome ball, which mirrors the scene through a probe.

use std::f32::consts::TAU;

use anyhow::Result;
use renderq::glam::{Affine3A, Vec3};
use renderq::*;

use crate::place;
use crate::shapes::{at, lathe};

shader_struct! {
    pub(crate) struct Stone {
        pub(crate) color: Vec3,
        /// The size of its slabs, or 0 for one piece.
        pub(crate) slab: f32,
    }
}

pub(crate) const MARBLE: Stone = Stone { color: Vec3::new(0.72, 0.68, 0.6), slab: 0.0 };

pub(crate) fn pedestal(radius: f32, height: f32) -> MeshData {
    let outline = [(1.0, 0.0), (1.0, 0.12), (0.7, 0.2), (0.6, 0.8), (0.9, 0.92), (0.9, 1.0), (0.0, 1.0)];
    lathe(&outline.map(|(x, y)| (x * radius, y * height)), 32)
}

pub(crate) fn build(scene: &mut Scene, stone: &CustomMaterial<Stone>) -> Result<()> {
    const COLUMNS: u32 = 10;
    let marble = stone.with(&MARBLE, []);
    let steps = [(4.6, -3.0), (4.6, 0.2), (4.15, 0.2), (4.15, 0.42), (3.7, 0.42), (3.7, 0.64), (0.0, 0.64)];
    let ring = [
        (2.75, 4.3),
        (3.45, 4.3),
        (3.45, 4.62),
        (3.52, 4.66),
        (3.52, 4.78),
        (3.72, 4.92),
        (3.72, 5.02),
        (2.75, 5.1),
        (2.75, 4.3),
    ];
    for outline in [&steps[..], &ring] {
        place(scene, &lathe(outline, 96), marble.clone(), Affine3A::IDENTITY)?;
    }
    let column = [
        (0.33, 0.64),
        (0.33, 0.76),
        (0.27, 0.82),
        (0.23, 0.92),
        (0.22, 2.2),
        (0.185, 3.98),
        (0.22, 4.02),
        (0.31, 4.18),
        (0.31, 4.3),
    ];
    let (column, material) = (scene.add_mesh(&lathe(&column, 24))?, scene.add_material(marble.clone())?);
    let around = |index| Affine3A::from_rotation_y(TAU * (index as f32 + 0.38) / COLUMNS as f32) * at(0.0, 0.0, 3.1);
    scene.insert_many((0..COLUMNS).map(|index| Object::new(column, material, around(index))))?;

    let position = Vec3::new(0.0, 2.45, 0.0);
    let refresh = ProbeRefresh::FacePerFrame;
    let probe =
        Probe::new(scene, &ProbeDescriptor { position, layers: crate::cameras::WORLD, refresh, ..Default::default() })?;
    let chrome = probe.on(StandardMaterial { metallic: 1.0, roughness: 0.03, ..Default::default() })?;
    place(scene, &MeshData::sphere(0.9, 64), chrome, Affine3A::from_translation(position))?;
    place(scene, &pedestal(0.6, 0.95), marble, at(0.0, 0.64, 0.0))?;

    // Low spots that throw the columns' shadows up onto the ring.
    for x in [-1.6, 1.6] {
        let spot = Light { color: Vec3::new(1.0, 0.55, 0.25), ..Light::point(Vec3::new(x, 0.7, 5.4), 22.0, 13.0) };
        scene.add_light(spot.aimed(Vec3::new(-0.15 * x, 0.55, -1.0), 0.3, 0.75).with_shadow())?;
    }
    Ok(())
}
