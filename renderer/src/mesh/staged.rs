//! A mesh, or a part of one, that has been checked, packed and staged.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use half::f16;

use super::{Attributes, Class, MeshData, MeshPart, Rarities};
use crate::gpu::{Allowance, Load, buffer_loads};
use crate::mesh::Rig;
use crate::{Aabb, Influence, MeshError};

/// Which of a page's buffers, and how many bytes into the mesh's part of it.
pub(super) struct Spot {
    /// As its class lists them. `None` is the index buffer.
    pub(super) buffer: Option<usize>,
    pub(super) offset: u64,
}

pub(crate) struct StagedMesh {
    pub(crate) class: Class,
    /// Of the whole mesh.
    pub(super) vertices: u32,
    pub(super) indices: u32,
    /// Around the vertices that are staged.
    pub(super) bounds: Option<Aabb>,
    pub(super) loads: Vec<Load<Spot>>,
    /// With morph targets, these wait to learn where those are.
    unplaced: Vec<Rarities>,
    /// By vertex, then by target: the offsets of its position, and perhaps its normal and tangent.
    pub(crate) morph_texels: Vec<Vec4>,
    pub(crate) rig: Option<Arc<Rig>>,
}

impl StagedMesh {
    /// Tells its vertices the texel at which its morph targets begin.
    pub(crate) fn place_morphs(&mut self, address: u32) {
        let mut rarities = std::mem::take(&mut self.unplaced);
        rarities.iter_mut().for_each(|it| it.morphs[0] += address);
        self.loads.extend(parts(Some(2 + self.class.extras), 0, &rarities));
    }
}

fn parts<T: bytemuck::Pod>(buffer: Option<usize>, first: usize, values: &[T]) -> impl Iterator<Item = Load<Spot>> {
    let start = (first * size_of::<T>()) as u64;
    buffer_loads(bytemuck::cast_slice(values), move |at| Spot { buffer, offset: start + at })
}

impl MeshData {
    pub(crate) fn stage(&self, allowance: Allowance) -> Result<StagedMesh, MeshError> {
        let whole = MeshPart { vertices: 0..self.positions.len(), indices: 0..self.indices.len() };
        let mut staged = self.stage_part(allowance, &whole)?;
        if self.indices.is_empty() {
            staged.loads.extend(parts(None, 0, &Vec::from_iter(0..staged.vertices)));
        }
        Ok(staged)
    }

    /// Of a mesh that can be posed, the part must be the whole.
    pub(crate) fn stage_part(&self, allowance: Allowance, part: &MeshPart) -> Result<StagedMesh, MeshError> {
        self.check(part, allowance.buffer_bytes)?;
        let (Range { start, end }, is_posable, has_second_uvs) =
            (part.vertices.clone(), self.is_posable(), !self.second_uvs.is_empty());
        let attributes: Vec<_> = (start..end).map(|vertex| self.attributes(vertex)).collect();
        let rarities: Vec<_> =
            (start..if is_posable || has_second_uvs { end } else { 0 }).map(self.rarities()).collect();
        let (rarities, unplaced) = if self.morph_targets.is_empty() { (rarities, vec![]) } else { (vec![], rarities) };
        let zeros = vec![Vec4::ZERO; if self.extras.iter().any(Vec::is_empty) { end - start } else { 0 }];
        let extras = self.extras.iter().map(|extra| extra.get(start..end).unwrap_or(&zeros));

        let all = parts(Some(0), start, &self.positions[start..end])
            .chain(parts(Some(1), start, &attributes))
            .chain((2..).zip(extras).flat_map(|(buffer, extra)| parts(Some(buffer), start, extra)))
            .chain(parts(Some(2 + self.extras.len()), start, &rarities))
            .chain(parts(None, part.indices.start, &self.indices[part.indices.clone()]));
        Ok(StagedMesh {
            class: Class { extras: self.extras.len(), is_posable, has_second_uvs, topology: self.topology },
            vertices: self.positions.len() as u32,
            indices: self.corners() as u32,
            bounds: Aabb::around(self.positions[start..end].iter().copied()),
            loads: all.collect(),
            unplaced,
            morph_texels: self.morph_texels(),
            rig: Rig::of(self).map(Arc::new),
        })
    }

    #[inline]
    fn attributes(&self, vertex: usize) -> Attributes {
        let signed_unit = |vector: Vec4| (vector * f32::from(i16::MAX)).round().to_array().map(|value| value as i16);
        let normal = self.normals.get(vertex).map_or(Vec3::ZERO, |normal| normal.normalize_or_zero());
        let unit_tangent = |tangent: &Vec4| tangent.truncate().normalize_or_zero().extend(tangent.w.signum());
        let half = |color: &Vec4| color.clamp(Vec4::ZERO, Vec4::splat(f16::MAX.into())).to_array().map(f16::from_f32);
        Attributes {
            normal: signed_unit(normal.extend(0.0)),
            tangent: self.tangents.get(vertex).map_or([0; 4], |tangent| signed_unit(unit_tangent(tangent))),
            uv: self.uvs.get(vertex).copied().unwrap_or_default(),
            color: self.colors.get(vertex).map_or([f16::ONE; 4], half),
        }
    }

    fn morph_texels(&self) -> Vec<Vec4> {
        let per_target = self.texels_per_target();
        let lists = self
            .morph_targets
            .iter()
            .flat_map(|it| [&it.positions, &it.normals, &it.tangents].into_iter().take(per_target));
        let of_vertex =
            |vertex| lists.clone().map(move |list| list.get(vertex).map_or(Vec4::ZERO, |it: &Vec3| it.extend(0.0)));
        (0..if per_target > 0 { self.positions.len() } else { 0 }).flat_map(of_vertex).collect()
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
}
