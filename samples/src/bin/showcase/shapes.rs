//! Meshes from formulas.

use std::f32::consts::TAU;

use renderq::MeshData;
use renderq::glam::{Affine3A, Quat, Vec2, Vec3};

/// Adds a grid of quads, whose front is seen when columns go right and rows go up.
pub(crate) fn add_grid(mesh: &mut MeshData, [columns, rows]: [u32; 2], vertex: impl Fn(Vec2) -> (Vec3, Vec3)) {
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let (low, high) = (mesh.positions.len() as u32, mesh.positions.len() as u32 + columns + 1);
        if row < rows && column < columns {
            mesh.indices.extend([low, low + 1, high + 1, low, high + 1, high]);
        }
        let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
        let (position, normal) = vertex(uv);
        mesh.positions.push(position);
        mesh.normals.push(normal);
        mesh.uvs.push(uv);
    }
}

/// Turns an outline of (radius, height), from the bottom up, about Y.
pub(crate) fn lathe(outline: &[(f32, f32)], segments: u32) -> MeshData {
    let mut mesh = MeshData::default();
    for ends in outline.array_windows() {
        let [from, to] = ends.map(Vec2::from);
        add_grid(&mut mesh, [segments, 1], |uv| {
            let turn = Quat::from_rotation_y(TAU * uv.x);
            (turn * from.lerp(to, uv.y).extend(0.0), turn * -(to - from).perp().extend(0.0))
        });
    }
    mesh
}

/// Four bars around a rectangle.
pub(crate) fn frame(size: Vec2, bar: f32) -> MeshData {
    let mut mesh = MeshData::default();
    for side in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
        let length = Vec2::select(side.cmpeq(Vec2::ZERO), size + 2.0 * bar, Vec2::splat(bar));
        let (part, first) = (MeshData::cuboid(length.extend(bar)), mesh.positions.len() as u32);
        mesh.positions.extend(part.positions.iter().map(|&corner| corner + (side * (size + bar) / 2.0).extend(0.0)));
        mesh.normals.extend(part.normals);
        mesh.indices.extend(part.indices.iter().map(|index| first + index));
    }
    mesh
}

pub(crate) fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

/// Lays a rectangle flat, facing up.
pub(crate) fn level(x: f32, y: f32, z: f32) -> Affine3A {
    at(x, y, z) * Affine3A::from_rotation_x(-TAU / 4.0)
}
