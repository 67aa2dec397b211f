//! Meshes: as the game gives them, and as the device holds them.

mod page;
mod shapes;

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use half::f16;

pub(crate) use page::MeshPage;

use crate::error::in_range;
use crate::pose::Rig;
use crate::{Aabb, Influence, MeshError, MorphTarget};

/// No device has room for more, so a mesh that has is refused before they are packed.
const MOST_MORPH_TEXELS: usize = 1 << 26;

/// What a mesh's corners make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    /// Each three a triangle, which winds anticlockwise seen from the front.
    #[default]
    Triangles,
    /// Each two a line, one pixel wide.
    Lines,
    /// Each a point of one pixel.
    Points,
}

/// A list of triangles, lines or points.
///
/// Each attribute but `positions` may be empty. Shaders find those up to `extras` at locations 1 to 9,
/// in the order below.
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
    /// A second set of texture coordinates, at location 13.
    pub second_uvs: Vec<Vec2>,
    /// The joints that move each vertex, under an object's [pose](crate::Object::pose).
    pub skin: Vec<Influence>,
    /// Shapes that a pose's weights blend in, before its joints move them.
    pub morph_targets: Vec<MorphTarget>,
    /// The corners. Without them, the vertices are taken in order.
    pub indices: Vec<u32>,
    /// What they make.
    pub topology: Topology,
}

/// What only some meshes have. `pose.wesl` explains `morphs`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Rarities {
    joints: [u16; 4],
    weights: [u16; 4],
    morphs: [u32; 2],
    second_uv: Vec2,
}

/// What all the meshes of a page have in common.
#[derive(Clone, Copy, PartialEq)]
struct Class {
    extras: usize,
    is_posable: bool,
    has_second_uvs: bool,
    topology: Topology,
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
    rarities: Vec<Rarities>,
    indices: Vec<u32>,
    bounds: Aabb,
    class: Class,
    /// By vertex, then by target: the offsets of its position, and perhaps its normal and tangent.
    pub(crate) morph_texels: Vec<Vec4>,
    pub(crate) rig: Option<Arc<Rig>>,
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
        let (vertices, rig) = (self.positions.len(), Rig::of(self).map(Arc::new));
        let (is_posable, has_second_uvs) = (rig.is_some(), !self.second_uvs.is_empty());
        Ok(PackedMesh {
            rarities: (0..if is_posable || has_second_uvs { vertices } else { 0 }).map(self.rarities()).collect(),
            class: Class { extras: self.extras.len(), is_posable, has_second_uvs, topology: self.topology },
            morph_texels: self.morph_texels(),
            rig,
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

    /// How many of position, normal and tangent the morph targets have offsets for.
    fn texels_per_target(&self) -> usize {
        let count = |target: &MorphTarget| {
            if target.tangents.is_empty() { 1 + usize::from(!target.normals.is_empty()) } else { 3 }
        };
        self.morph_targets.iter().map(count).max().unwrap_or(0)
    }

    fn morph_texels(&self) -> Vec<Vec4> {
        let per_target = self.texels_per_target();
        let lists = self
            .morph_targets
            .iter()
            .flat_map(|it| [&it.positions, &it.normals, &it.tangents].into_iter().take(per_target));
        let of_vertex =
            |vertex| lists.clone().map(move |list| list.get(vertex).map_or(Vec4::ZERO, |it: &Vec3| it.extend(0.0)));
        (0..self.positions.len()).flat_map(of_vertex).collect()
    }

    fn rarities(&self) -> impl Fn(usize) -> Rarities {
        let (targets, per_target) = (self.morph_targets.len(), self.texels_per_target());
        move |vertex| {
            let Influence { joints, weights } = self.skin.get(vertex).copied().unwrap_or_default();
            let weights = Vec4::from(weights).max(Vec4::ZERO);
            let weights =
                (weights / weights.element_sum() * f32::from(u16::MAX)).round().to_array().map(|it| it as u16);
            Rarities {
                // A joint that does not count need not exist.
                joints: std::array::from_fn(|slot| if weights[slot] > 0 { joints[slot] } else { 0 }),
                weights,
                morphs: [vertex * targets * per_target, targets | per_target << 16].map(|it| it as u32),
                second_uv: self.second_uvs.get(vertex).copied().unwrap_or_default(),
            }
        }
    }

    fn check_posing(&self) -> Result<(), MeshError> {
        let (vertices, targets) = (self.positions.len(), self.morph_targets.len());
        let weights: Vec<_> = self.skin.iter().map(|influence| influence.weights).collect();
        check_attribute("joint weights", &weights, vertices)?;
        if targets > u16::MAX.into() {
            return Err(MeshError::TooManyTargets(targets));
        } else if vertices * targets * self.texels_per_target() > MOST_MORPH_TEXELS {
            return Err(MeshError::MorphsFull(MOST_MORPH_TEXELS as u64));
        }
        let mut lists = self.morph_targets.iter().flat_map(|it| [&it.positions, &it.normals, &it.tangents]);
        lists.try_for_each(|list| check_attribute("morph offsets", list, vertices))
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
        check_attribute("second UVs", &self.second_uvs, vertices)?;
        self.check_posing()?;
        if self.extras.len() > page::MOST_EXTRAS {
            return Err(MeshError::TooManyExtras(self.extras.len()));
        }
        self.extras.iter().try_for_each(|extra| check_attribute("extra attributes", extra, vertices))?;
        if let Some(&index) = self.indices.iter().find(|&&index| index as usize >= vertices) {
            return Err(MeshError::IndexOutOfRange { index, vertices });
        }
        let per_primitive = match self.topology {
            Topology::Triangles => 3,
            Topology::Lines => 2,
            Topology::Points => 1,
        };
        if corners.is_multiple_of(per_primitive) { Ok(()) } else { Err(MeshError::PartialPrimitive(corners)) }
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
