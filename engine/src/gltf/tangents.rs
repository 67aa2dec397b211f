//! The tangents that glTF prescribes for a mesh without its own: MikkTSpace's.

use bevy_mikktspace::{Geometry, TangentSpace};

use crate::glam::{Vec2, Vec3, Vec4};

struct Triangles<'a> {
    positions: &'a [Vec3],
    normals: &'a [Vec3],
    uvs: &'a [Vec2],
    indices: &'a [u32],
    /// By corner.
    tangents: Vec<Vec4>,
}

impl Triangles<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.indices[3 * face + corner] as usize
    }
}

impl Geometry for Triangles<'_> {
    fn num_faces(&self) -> usize {
        self.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[self.vertex(face, corner)].normalize_or_zero().into()
    }

    /// MikkTSpace has V run upwards.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let Vec2 { x, y } = self.uvs[self.vertex(face, corner)];
        [x, 1.0 - y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = space.map(|space| Vec4::from(space.tangent_encoded()));
        self.tangents[3 * face + corner] = tangent.filter(|it| it.is_finite()).unwrap_or_default();
    }
}

/// A new list of vertices, which `indices` then point into: each an old one with a tangent. A vertex whose
/// corners disagree comes more than once. There is none without normals and UVs, or with numbers that the
/// scene will refuse.
pub(super) fn generate(
    positions: &[Vec3],
    normals: &[Vec3],
    uvs: &[Vec2],
    indices: &mut [u32],
) -> Option<Vec<(usize, Vec4)>> {
    let _span = tracing::info_span!("generate tangents").entered();
    let numbers: [&[f32]; 3] =
        [bytemuck::cast_slice(positions), bytemuck::cast_slice(normals), bytemuck::cast_slice(uvs)];
    if numbers.iter().any(|list| list.is_empty() || !list.iter().all(|it| it.abs() <= 1e15)) {
        return None;
    }
    let mut triangles = Triangles { positions, normals, uvs, indices, tangents: vec![Vec4::ZERO; indices.len()] };
    bevy_mikktspace::generate_tangents(&mut triangles).ok()?;
    let tangents = triangles.tangents;
    let mut vertices =
        indexmap::IndexSet::with_capacity_and_hasher(positions.len(), foldhash::fast::RandomState::default());
    for (index, tangent) in indices.iter_mut().zip(tangents) {
        *index = vertices.insert_full((*index, tangent.to_array().map(f32::to_bits))).0 as u32;
    }
    Some(vertices.into_iter().map(|(vertex, bits)| (vertex as usize, bits.map(f32::from_bits).into())).collect())
}
