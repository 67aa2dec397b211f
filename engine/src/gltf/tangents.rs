//! The tangents that glTF prescribes for a mesh without its own: MikkTSpace's.

use bevy_mikktspace::{Geometry, TangentSpace};

use crate::glam::{Vec2, Vec3, Vec4};

/// The library recurses through the faces around a point. Those around a busier one keep a tangent of zero,
/// and so follow their UVs.
const MOST_FACES_AT_A_POINT: u32 = 1000;

struct Triangles<'a> {
    positions: &'a [Vec3],
    normals: &'a [Vec3],
    uvs: &'a [Vec2],
    indices: &'a [u32],
    /// Those that have an area. The library takes quadratic time over the others.
    faces: Vec<usize>,
    /// By corner.
    tangents: Vec<Vec4>,
}

impl Triangles<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.indices[3 * self.faces[face] + corner] as usize
    }
}

impl Geometry for Triangles<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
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
        self.tangents[3 * self.faces[face] + corner] = tangent.filter(|it| it.is_finite()).unwrap_or_default();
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
    let mut faces_at = foldhash::HashMap::default();
    for &vertex in &*indices {
        *faces_at.entry((positions[vertex as usize] + 0.0).to_array().map(f32::to_bits)).or_insert(0) += 1;
    }
    let is_usable = |corners: [u32; 3]| {
        let [a, b, c] = corners.map(|vertex| positions[vertex as usize] + 0.0);
        a != b
            && b != c
            && c != a
            && [a, b, c].iter().all(|it| faces_at[&it.to_array().map(f32::to_bits)] <= MOST_FACES_AT_A_POINT)
    };
    let faces =
        (0..).zip(indices.as_chunks().0).filter(|&(_, &corners)| is_usable(corners)).map(|(face, _)| face).collect();
    let mut triangles =
        Triangles { positions, normals, uvs, indices, faces, tangents: vec![Vec4::ZERO; indices.len()] };
    bevy_mikktspace::generate_tangents(&mut triangles).ok()?;
    let tangents = triangles.tangents;
    let mut vertices =
        indexmap::IndexSet::with_capacity_and_hasher(positions.len(), foldhash::fast::RandomState::default());
    for (index, tangent) in indices.iter_mut().zip(tangents) {
        *index = vertices.insert_full((*index, tangent.to_array().map(f32::to_bits))).0 as u32;
    }
    Some(vertices.into_iter().map(|(vertex, bits)| (vertex as usize, bits.map(f32::from_bits).into())).collect())
}
