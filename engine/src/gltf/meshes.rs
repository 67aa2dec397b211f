//! Primitives of every mode, as lists of triangles, lines or points.

use json::accessor::Type;
use json::mesh::{Mode, Primitive, Semantic};
use json::validation::Checked::Valid;

use super::accessors::{Accessor, Floats};
use super::document::{Document, known};
use super::materials::{Palette, UvSets};
use super::{Result, invalid, json, tangents, within};
use crate::glam::{Vec2, Vec3, Vec4};
use crate::model::MeshParts;
use crate::{Aabb, Influence, MeshData, MorphTarget, Topology, UvMapping};

/// A primitive, with all that it needs to know of its material.
pub(super) struct Plan<'a> {
    mesh: usize,
    primitive: &'a Primitive,
    positions: Accessor,
    mode: Mode,
    pub(super) material: usize,
    uv_sets: UvSets,
    reads_second_uvs: bool,
    normal_mapping: Option<UvMapping>,
}

/// Mesh by mesh. As glTF asks, a primitive without positions is left out.
pub(super) fn plan<'a>(document: &'a Document<'_>, palette: &mut Palette) -> Result<Vec<Plan<'a>>> {
    let primitives =
        (0..).zip(&document.root.meshes).flat_map(|(index, mesh)| mesh.primitives.iter().map(move |it| (index, it)));
    let mut plans = Vec::new();
    for (mesh, primitive) in primitives {
        let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else { continue };
        let mode = known(primitive.mode, "mode").map_err(within("mesh", mesh))?;
        // Points and lines have no face to take a normal from.
        let is_unlit =
            topology(mode) != Topology::Triangles && !primitive.attributes.contains_key(&Valid(Semantic::Normals));
        let material = palette.add(document, primitive.material, is_unlit).map_err(within("mesh", mesh))?;
        let (uv_sets, maps) = (palette.uv_sets[material], palette.materials[material].maps);
        let reads_second_uvs = maps.iter().flatten().any(|map| map.mapping.uses_second_uvs);
        let normal_mapping = maps[2].map(|map| map.mapping);
        plans.push(Plan { mesh, primitive, positions, mode, material, uv_sets, reads_second_uvs, normal_mapping });
    }
    Ok(plans)
}

/// What each mesh consists of.
pub(super) fn parts(document: &Document<'_>, plans: &[Plan<'_>], built: &[MeshData]) -> Result<Vec<MeshParts>> {
    let of_mesh = |mesh: usize| {
        let primitives = plans.partition_point(|it| it.mesh < mesh)..plans.partition_point(|it| it.mesh <= mesh);
        let own = built[primitives.clone()].iter();
        let influences = own.clone().flat_map(|it| &it.skin).flat_map(|it| it.joints.into_iter().zip(it.weights));
        MeshParts {
            triangles: own.clone().filter(|it| it.topology == Topology::Triangles).map(|it| it.indices.len() / 3).sum(),
            joints: influences
                .filter(|&(_, weight)| weight > 0.0)
                .map(|(joint, _)| usize::from(joint) + 1)
                .max()
                .unwrap_or(0),
            weights: plans[primitives.clone()]
                .iter()
                .map(|it| it.primitive.targets.as_ref().map_or(0, Vec::len))
                .max()
                .unwrap_or(0),
            primitives,
        }
    };
    let meshes = Vec::from_iter((0..document.root.meshes.len()).map(of_mesh));
    for mesh in &meshes {
        // The scene keeps a box for each joint up to the last that a primitive names.
        document.budget.allow(
            "meshes",
            mesh.primitives.len() as u64 * mesh.joints as u64,
            size_of::<Option<Aabb>>(),
        )?;
    }
    Ok(meshes)
}

fn topology(mode: Mode) -> Topology {
    match mode {
        Mode::Points => Topology::Points,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Lines,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::Triangles,
    }
}

/// Corners that are left over make nothing.
fn as_list(mode: Mode, mut corners: Vec<u32>) -> Vec<u32> {
    match mode {
        Mode::Points => corners,
        Mode::Lines | Mode::Triangles => {
            corners.truncate(corners.len() - corners.len() % if mode == Mode::Lines { 2 } else { 3 });
            corners
        }
        Mode::LineLoop | Mode::LineStrip => {
            corners.extend(corners.first().copied().filter(|_| mode == Mode::LineLoop));
            corners.windows(2).flatten().copied().collect()
        }
        Mode::TriangleStrip => {
            (0..).zip(corners.windows(3)).flat_map(|(n, it)| [it[0], it[1 + n % 2], it[2 - n % 2]]).collect()
        }
        Mode::TriangleFan => corners.windows(2).skip(1).flat_map(|it| [it[0], it[1], corners[0]]).collect(),
    }
}

/// Reads attributes for some of a primitive's vertices.
struct Vertices<'a, 'file> {
    document: &'a Document<'file>,
    primitive: &'a Primitive,
    /// How many the file has, and which are wanted.
    count: usize,
    chosen: Vec<u32>,
}

impl Vertices<'_, '_> {
    fn read<T>(&self, accessor: Option<Accessor>, types: &[Type], convert: impl Fn(&[f32]) -> T) -> Result<Vec<T>> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        let (Floats { values, .. }, width) = self.document.floats(accessor, types)?;
        if values.len() != self.count * width {
            return Err(invalid!(
                "accessor {accessor} has {} elements for {} vertices",
                values.len() / width,
                self.count
            ));
        }
        Ok(self.chosen.iter().map(|&vertex| convert(&values[vertex as usize * width..][..width])).collect())
    }

    fn attribute(&self, semantic: Semantic) -> Option<Accessor> {
        self.primitive.attributes.get(&Valid(semantic)).copied()
    }

    fn vectors(&self, accessor: Option<Accessor>) -> Result<Vec<Vec3>> {
        self.read(accessor, &[Type::Vec3], Vec3::from_slice)
    }

    fn uvs(&self, set: u32) -> Result<Vec<Vec2>> {
        self.read(self.attribute(Semantic::TexCoords(set)), &[Type::Vec2], Vec2::from_slice)
    }

    /// Of more than four joints, the weightiest stay.
    fn skin(&self) -> Result<Vec<Influence>> {
        let mut skin = Vec::new();
        let sets =
            (0..).map_while(|set| self.attribute(Semantic::Joints(set)).zip(self.attribute(Semantic::Weights(set))));
        for (joints, weights) in sets {
            let [joints, weights] = [joints, weights].map(|it| self.read(Some(it), &[Type::Vec4], Vec4::from_slice));
            skin.resize(self.chosen.len(), Influence::default());
            for (influence, (joints, weights)) in skin.iter_mut().zip(joints?.into_iter().zip(weights?)) {
                for (joint, weight) in joints.to_array().into_iter().zip(weights.to_array()) {
                    let least = Vec4::from(influence.weights).min_position();
                    if weight > influence.weights[least] {
                        (influence.joints[least], influence.weights[least]) = (joint as u16, weight);
                    }
                }
            }
        }
        Ok(skin)
    }
}

impl Plan<'_> {
    /// Counts what it claims. What is missing counts as nothing, and is refused when it is built.
    pub(super) fn allow(&self, document: &Document<'_>) -> Result<()> {
        let count = |accessor| document.get(accessor).map_or(0, |it| document.possible_count(it));
        let corners = count(self.primitive.indices.unwrap_or(self.positions));
        // As a list, a strip has three times as many.
        document.budget.allow("meshes", corners, 3 * size_of::<u32>())?;
        self.allow_vertices(document, corners.min(count(self.positions)))
    }

    fn allow_vertices(&self, document: &Document<'_>, count: u64) -> Result<()> {
        let offsets = self.primitive.targets.iter().flatten().flat_map(|it| [it.positions, it.normals, it.tangents]);
        let lists = self.primitive.attributes.len() + offsets.flatten().count();
        document.budget.allow("meshes", count, lists * size_of::<Vec4>()).map(drop)
    }

    pub(super) fn build(&self, document: &Document<'_>) -> Result<MeshData> {
        self.read(document).map_err(within("mesh", self.mesh))
    }

    fn read(&self, document: &Document<'_>) -> Result<MeshData> {
        let Self { primitive, mode, uv_sets, .. } = *self;
        let count = document.floats(self.positions, &[Type::Vec3])?.0.values.len() / 3;
        let corners = primitive.indices.map_or_else(|| Ok((0..count as u32).collect()), |it| document.indices(it))?;
        if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
            return Err(invalid!("index {index} points past its {count} vertices"));
        }
        let mut indices = as_list(mode, corners);
        let mut vertices = Vertices { document, primitive, count, chosen: used_vertices(&mut indices) };

        let normals = vertices.attribute(Semantic::Normals);
        let given_tangents = normals.and(vertices.attribute(Semantic::Tangents));
        let mut tangents = vertices.read(given_tangents, &[Type::Vec4], Vec4::from_slice)?;
        if let Some(mapping) =
            self.normal_mapping.filter(|_| given_tangents.is_none() && topology(mode) == Topology::Triangles)
        {
            let (positions, normals) = (vertices.vectors(Some(self.positions))?, vertices.vectors(normals)?);
            let uvs = vertices.uvs(uv_sets[usize::from(mapping.uses_second_uvs)])?;
            if let Some(split) = tangents::generate(&positions, &normals, &uvs, &mut indices) {
                self.allow_vertices(document, split.len().saturating_sub(positions.len()) as u64)?;
                (vertices.chosen, tangents) =
                    split.into_iter().map(|(vertex, tangent)| (vertices.chosen[vertex], tangent)).unzip();
            }
        }

        let target = |it: &json::mesh::MorphTarget| {
            let [positions, normals, tangents] =
                [it.positions, normals.and(it.normals), given_tangents.and(it.tangents)].map(|it| vertices.vectors(it));
            Ok(MorphTarget { positions: positions?, normals: normals?, tangents: tangents? })
        };
        let mut morph_targets = primitive.targets.iter().flatten().map(target).collect::<Result<Vec<_>>>()?;
        // Exporters give every primitive all the targets of its mesh, even those that move none of it.
        let is_idle = |it: &mut MorphTarget| {
            it.positions.iter().chain(&it.normals).chain(&it.tangents).all(|&it| it == Vec3::ZERO)
        };
        while morph_targets.pop_if(is_idle).is_some() {}
        let color = |it: &[f32]| Vec3::from_slice(it).extend(it.get(3).copied().unwrap_or(1.0));
        Ok(MeshData {
            positions: vertices.vectors(Some(self.positions))?,
            normals: vertices.vectors(normals)?,
            tangents,
            uvs: vertices.uvs(uv_sets[0])?,
            second_uvs: if self.reads_second_uvs { vertices.uvs(uv_sets[1])? } else { Vec::new() },
            colors: vertices.read(vertices.attribute(Semantic::Colors(0)), &[Type::Vec4, Type::Vec3], color)?,
            skin: vertices.skin()?,
            morph_targets,
            extras: Vec::new(),
            indices,
            topology: topology(mode),
        })
    }
}

/// The vertices to keep, which `indices` then point into. Some files have all their primitives share one
/// long list, and each would otherwise get a copy of it, and its bounds.
fn used_vertices(indices: &mut [u32]) -> Vec<u32> {
    let (Some(&first), Some(&last)) = (indices.iter().min(), indices.iter().max()) else { return Vec::new() };
    // For a few vertices that lie far apart, a table of all between them would cost more than sorting.
    if (last - first) as usize / 16 > indices.len() {
        let mut used = indices.to_vec();
        used.sort_unstable();
        used.dedup();
        indices.iter_mut().for_each(|index| *index = used.partition_point(|vertex| vertex < index) as u32);
        return used;
    }
    let mut new_places = vec![None; (last - first) as usize + 1];
    indices.iter().for_each(|&index| new_places[(index - first) as usize] = Some(0));
    let mut used = Vec::new();
    for (vertex, place) in (first..).zip(&mut new_places).filter_map(|(vertex, place)| Some((vertex, place.as_mut()?)))
    {
        *place = used.len() as u32;
        used.push(vertex);
    }
    indices.iter_mut().for_each(|index| *index = new_places[(*index - first) as usize].unwrap_or_default());
    used
}
