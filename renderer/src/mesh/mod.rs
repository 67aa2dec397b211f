//! Triangle meshes: as the game gives them, and as the device holds them.

mod page;
mod shapes;

use glam::{Vec2, Vec3, Vec4};
use half::f16;

pub(crate) use page::MeshPage;

use crate::error::in_range;
use crate::{Aabb, MeshError};

/// A list of triangles that wind anticlockwise, seen from the front.
///
/// Each attribute but `positions` may be empty. Shaders find them at locations 1 to 9, in the
/// order below.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshData {
    /// The vertices.
    pub positions: Vec<Vec3>,
    /// Without them, each triangle is shaded flat.
    pub normals: Vec<Vec3>,
    /// As in glTF, with the handedness in w. Without them, normal maps follow the UVs.
    pub tangents: Vec<Vec4>,
    /// Texture coordinates, from the top left.
    pub uvs: Vec<Vec2>,
    /// Linear colours, multiplied into the base colour.
    pub colors: Vec<Vec4>,
    /// Up to four further attributes, for the game's own shaders.
    pub extras: Vec<Vec<Vec4>>,
    /// Three for each triangle. Without them, the vertices are taken in order.
    pub indices: Vec<u32>,
}

/// All of a vertex but its position, which passes that draw only depth read alone.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Attributes {
    normal: [i16; 4],
    tangent: [i16; 4],
    uv: Vec2,
    color: [f16; 4],
}

const _: () = assert!(size_of::<Attributes>() == 32);

/// A mesh that has been checked and is ready to copy to the device.
pub(crate) struct PackedMesh {
    positions: Vec<Vec3>,
    attributes: Vec<Attributes>,
    extras: Vec<Vec<Vec4>>,
    indices: Vec<u32>,
    bounds: Aabb,
}

impl MeshData {
    pub(crate) fn pack(&self, largest_buffer: u64) -> Result<PackedMesh, MeshError> {
        self.check(largest_buffer)?;
        let signed_unit = |vector: Vec4| (vector * f32::from(i16::MAX)).round().to_array().map(|value| value as i16);
        let attributes = |vertex: usize| {
            let normal = self.normals.get(vertex).map_or(Vec3::ZERO, |normal| normal.normalize_or_zero());
            let unit_tangent = |tangent: &Vec4| tangent.truncate().normalize_or_zero().extend(tangent.w.signum());
            let color = self.colors.get(vertex).unwrap_or(&Vec4::ONE).clamp(Vec4::ZERO, Vec4::splat(f16::MAX.into()));
            Attributes {
                normal: signed_unit(normal.extend(0.0)),
                tangent: signed_unit(self.tangents.get(vertex).map_or(Vec4::ZERO, unit_tangent)),
                uv: self.uvs.get(vertex).copied().unwrap_or_default(),
                color: color.to_array().map(f16::from_f32),
            }
        };
        let vertices = self.positions.len();
        Ok(PackedMesh {
            positions: self.positions.clone(),
            attributes: (0..vertices).map(attributes).collect(),
            extras: self
                .extras
                .iter()
                .map(|extra| if extra.is_empty() { vec![Vec4::ZERO; vertices] } else { extra.clone() })
                .collect(),
            indices: if self.indices.is_empty() { (0..vertices as u32).collect() } else { self.indices.clone() },
            bounds: Aabb::around(self.positions.iter().copied()).unwrap_or(Aabb::from_min_max(Vec3::ZERO, Vec3::ZERO)),
        })
    }

    fn check(&self, largest_buffer: u64) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        let corners = if self.indices.is_empty() { vertices } else { self.indices.len() };
        let bytes = (vertices * size_of::<Attributes>()).max(corners * size_of::<u32>()) as u64;
        let limit = largest_buffer.min(u32::MAX.into());
        if bytes > limit {
            return Err(MeshError::TooLarge { bytes, limit });
        }
        check_attribute("positions", &self.positions, vertices)?;
        check_attribute("normals", &self.normals, vertices)?;
        check_attribute("tangents", &self.tangents, vertices)?;
        check_attribute("UVs", &self.uvs, vertices)?;
        check_attribute("colours", &self.colors, vertices)?;
        if self.extras.len() > page::MOST_EXTRAS {
            return Err(MeshError::TooManyExtras(self.extras.len()));
        }
        self.extras.iter().try_for_each(|extra| check_attribute("extra attributes", extra, vertices))?;
        if let Some(&index) = self.indices.iter().find(|&&index| index as usize >= vertices) {
            return Err(MeshError::IndexOutOfRange { index, vertices });
        }
        if corners.is_multiple_of(3) { Ok(()) } else { Err(MeshError::PartialTriangle(corners)) }
    }
}

fn check_attribute<T: bytemuck::Pod>(attribute: &'static str, values: &[T], vertices: usize) -> Result<(), MeshError> {
    if !values.is_empty() && values.len() != vertices {
        return Err(MeshError::AttributeCount { attribute, found: values.len(), vertices });
    }
    match values.chunks(1).position(|value| !in_range(bytemuck::cast_slice(value))) {
        Some(vertex) => Err(MeshError::OutOfRange { attribute, vertex }),
        None => Ok(()),
    }
}
