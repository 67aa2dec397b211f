//! Meshes: as the game gives them, and as the device holds them.

mod instances;
mod page;
mod pose;
mod shapes;
mod staged;

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};
use half::f16;

pub use instances::Placement;
pub(crate) use instances::{InstanceSets, StagedSet};
pub(crate) use page::MeshPage;
pub use pose::{Influence, MorphTarget, PoseValues};
pub(crate) use pose::{MorphPool, Rig};
pub(crate) use staged::StagedMesh;

use crate::MeshError;
use crate::range::in_range;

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
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Class {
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

/// The part of a mesh that has [changed](crate::Scene::update_mesh).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MeshPart {
    /// Its vertices, with all their attributes.
    pub vertices: Range<usize>,
    /// Its places among the indices.
    pub indices: Range<usize>,
}

impl MeshData {
    pub(crate) fn is_posable(&self) -> bool {
        !self.skin.is_empty() || !self.morph_targets.is_empty()
    }

    fn corners(&self) -> usize {
        if self.indices.is_empty() { self.positions.len() } else { self.indices.len() }
    }

    /// How many of position, normal and tangent the morph targets have offsets for.
    fn texels_per_target(&self) -> usize {
        let count = |target: &MorphTarget| {
            if target.tangents.is_empty() { 1 + usize::from(!target.normals.is_empty()) } else { 3 }
        };
        self.morph_targets.iter().map(count).max().unwrap_or(0)
    }

    fn check_posing(&self) -> Result<(), MeshError> {
        let (vertices, targets) = (self.positions.len(), self.morph_targets.len());
        let weights: Vec<_> = self.skin.iter().map(|influence| influence.weights).collect();
        check_attribute("joint weights", &weights, vertices, &(0..vertices))?;
        if targets > u16::MAX.into() {
            return Err(MeshError::TooManyTargets(targets));
        } else if vertices * targets * self.texels_per_target() > MOST_MORPH_TEXELS {
            return Err(MeshError::MorphsFull(MOST_MORPH_TEXELS as u64));
        }
        let mut lists = self.morph_targets.iter().flat_map(|it| [&it.positions, &it.normals, &it.tangents]);
        lists.try_for_each(|list| check_attribute("morph offsets", list, vertices, &(0..vertices)))
    }

    /// Of its values, only those in `part` are looked at.
    fn check(&self, part: &MeshPart, limit: u64) -> Result<(), MeshError> {
        let (vertices, corners) = (self.positions.len(), self.corners());
        let (Some(_), Some(indices)) =
            (self.positions.get(part.vertices.clone()), self.indices.get(part.indices.clone()))
        else {
            let (has, MeshPart { vertices, indices }) = ([vertices, self.indices.len()], part.clone());
            return Err(MeshError::PartOutside { vertices, indices, has });
        };
        let bytes = (vertices * size_of::<Attributes>()).max(corners * size_of::<u32>()) as u64;

        if bytes > limit {
            return Err(MeshError::TooLarge { bytes, limit });
        }
        check_attribute("positions", &self.positions, vertices, &part.vertices)?;
        check_attribute("normals", &self.normals, vertices, &part.vertices)?;
        check_attribute("tangents", &self.tangents, vertices, &part.vertices)?;
        check_attribute("UVs", &self.uvs, vertices, &part.vertices)?;
        check_attribute("colours", &self.colors, vertices, &part.vertices)?;
        check_attribute("second UVs", &self.second_uvs, vertices, &part.vertices)?;
        self.check_posing()?;
        if self.extras.len() > page::MOST_EXTRAS {
            return Err(MeshError::TooManyExtras(self.extras.len()));
        }
        self.extras
            .iter()
            .try_for_each(|extra| check_attribute("extra attributes", extra, vertices, &part.vertices))?;
        if let Some(&index) = indices.iter().find(|&&index| index as usize >= vertices) {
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

fn check_attribute<T: bytemuck::Pod>(
    attribute: &'static str,
    values: &[T],
    vertices: usize,
    part: &Range<usize>,
) -> Result<(), MeshError> {
    if !values.is_empty() && values.len() != vertices {
        return Err(MeshError::AttributeCount { attribute, found: values.len(), vertices });
    }
    let values = values.get(part.clone()).unwrap_or_default();
    // All at once is many times as fast.
    if in_range(bytemuck::cast_slice(values)) {
        return Ok(());
    }
    let good = values.chunks(1).take_while(|value| in_range(bytemuck::cast_slice(value))).count();
    Err(MeshError::OutOfRange { attribute, vertex: part.start + good })
}
