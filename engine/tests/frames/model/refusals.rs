//! Which edits a scene must refuse, and what a refused one still does.

use super::assets::{Owner, Paint, Pose, needs_of};
use super::edit::Edit;
use super::reference::{Geometry, Reference};
use crate::stage::*;

/// A [`SceneError`] without its details.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Stale(HandleKind),
    Foreign(HandleKind),
    InUse(HandleKind),
    OutOfRange,
    WrongGeometry,
    Levels,
    PoseTooSmall,
    PoseTooLarge,
    Light,
    Mesh,
    Texture,
}

impl Fault {
    pub(super) fn of(error: &SceneError) -> Self {
        match *error {
            SceneError::StaleHandle(kind) => Self::Stale(kind),
            SceneError::ForeignHandle(kind) => Self::Foreign(kind),
            SceneError::InUse { kind, .. } => Self::InUse(kind),
            SceneError::OutOfRange(_) => Self::OutOfRange,
            SceneError::WrongGeometry(_) => Self::WrongGeometry,
            SceneError::Levels(_) => Self::Levels,
            SceneError::PoseTooSmall { .. } => Self::PoseTooSmall,
            SceneError::PoseTooLarge => Self::PoseTooLarge,
            SceneError::Light(_) => Self::Light,
            SceneError::Mesh(_) => Self::Mesh,
            SceneError::Texture(_) => Self::Texture,
            _ => panic!("no edit here should be refused with {error:?}"),
        }
    }

    fn when(self, is_so: bool) -> Option<Self> {
        is_so.then_some(self)
    }
}

/// Of several faults, the scene may name any.
#[derive(Debug)]
pub(super) struct Refusal {
    pub(super) index: usize,
    pub(super) faults: Vec<Fault>,
}

fn range(values: &[f32]) -> Option<Fault> {
    Fault::OutOfRange.when(values.iter().any(|value| value.is_nan() || value.abs() > 1e15))
}

fn transform_range(transform: &Affine3A) -> Option<Fault> {
    range(&transform.to_cols_array())
}

fn pose_range(pose: &Pose) -> Option<Fault> {
    pose.joints.iter().find_map(transform_range)
}

fn light_fault(light: &Light) -> Option<Fault> {
    range(light.position.as_ref()).or(Fault::Light.when(light.range <= 0.0))
}

fn mesh_fault(mesh: &MeshData) -> Option<Fault> {
    Fault::Mesh.when(mesh.indices.iter().any(|&index| index as usize >= mesh.positions.len()))
}

fn first<T, F: IntoIterator<Item = Fault>>(entries: &[T], faults_of: impl Fn(&T) -> F) -> Option<Refusal> {
    let refusal = |(index, entry)| Refusal { index, faults: faults_of(entry).into_iter().collect() };
    entries.iter().enumerate().map(refusal).find(|refusal| !refusal.faults.is_empty())
}

impl Reference {
    pub(super) fn refusal(&self, edit: &Edit) -> Option<Refusal> {
        match edit {
            Edit::InsertMany(objects) => first(objects, |object| self.object_faults(object).into_iter().flatten()),
            Edit::RemoveMany(objects) => first(objects, |&object| self.objects.fault(object)),
            Edit::SetTransforms(moves) => {
                first(moves, |it| self.objects.fault(it.0)).or_else(|| first(moves, |it| transform_range(&it.1)))
            }
            Edit::MoveWhatCan(moves) => first(moves, |it| self.objects.fault(it.0).or(transform_range(&it.1))),
            Edit::SetPoses(poses) => {
                first(poses, |it| self.poses.fault(it.0)).or_else(|| first(poses, |it| pose_range(&it.1)))
            }
            Edit::MoveLights(moves) => first(moves, |it| self.lights.fault(it.0).or(range(it.1.as_ref()))),
            _ => first(&[edit], |edit| self.faults(edit).into_iter().flatten()),
        }
    }

    /// The part of a refused edit that takes effect all the same.
    pub(super) fn remainder(&self, mut edit: Edit, refusal: &Refusal) -> Option<Edit> {
        let has_good_handles = refusal.faults == [Fault::OutOfRange];
        match &mut edit {
            Edit::SetTransforms(moves) if has_good_handles => moves.retain(|it| transform_range(&it.1).is_none()),
            Edit::MoveWhatCan(moves) => {
                moves.retain(|it| self.objects.fault(it.0).or(transform_range(&it.1)).is_none())
            }
            Edit::SetPoses(poses) if has_good_handles => poses.retain(|it| pose_range(&it.1).is_none()),
            Edit::MoveLights(moves) => moves.truncate(refusal.index),
            _ => return None,
        }
        Some(edit)
    }

    fn faults(&self, edit: &Edit) -> Vec<Option<Fault>> {
        let Self { objects, geometries, renderables, materials, textures, poses, lights, .. } = self;
        let has_levels = |geometry| matches!(geometries.get(geometry), Ok(Geometry::Levels(_)));
        let no_mesh =
            |geometry| geometries.fault(geometry).or(Fault::WrongGeometry.when(self.mesh(geometry).is_none()));
        let is_external = |texture| textures.get(texture).is_ok_and(|(_, owner)| *owner != Owner::Scene);
        match *edit {
            Edit::Insert(ref object) => self.object_faults(object).into(),
            Edit::Remove(object) => vec![objects.fault(object)],
            Edit::Change(object, change) => match objects.get(object) {
                Ok(placed) => self.object_faults(&change.applied_to(placed.object)).into(),
                Err(fault) => vec![Some(fault)],
            },
            Edit::AddMesh(ref mesh) => vec![mesh_fault(mesh)],
            Edit::UpdateMesh(geometry, ref new, _) if needs_of(new) == [0; 2] => {
                let form = |mesh: &MeshData| (mesh.positions.len(), mesh.indices.len(), needs_of(mesh));
                vec![no_mesh(geometry), Fault::Mesh.when(self.mesh(geometry).is_some_and(|old| form(old) != form(new)))]
            }
            Edit::ReplaceMesh(geometry, ref mesh) | Edit::UpdateMesh(geometry, ref mesh, _) => {
                let is_marker = matches!(geometries.get(geometry), Ok(Geometry::Marker { .. }));
                let shows_it = |it| it == geometry || has_levels(it) && geometries[it].parts().contains(&geometry);
                let outgrows = |it: &Object| self.lacks(it.pose, needs_of(mesh)) && shows_it(it.geometry);
                let too_small = Fault::PoseTooSmall.when(self.objects_with(outgrows).next().is_some());
                vec![mesh_fault(mesh), no_mesh(geometry).filter(|_| !is_marker), too_small]
            }
            Edit::AddInstances(mesh, ref copies) => {
                vec![no_mesh(mesh), copies.iter().find_map(|copy| range(copy.position.as_ref()))]
            }
            Edit::AddLevels(ref levels) => {
                let falls = levels.windows(2).all(|pair| pair[0].least_size > pair[1].least_size);
                let is_bad = levels.is_empty() || !falls || levels.iter().any(|level| has_levels(level.geometry));
                levels
                    .iter()
                    .map(|level| geometries.fault(level.geometry))
                    .chain([Fault::Levels.when(is_bad)])
                    .collect()
            }
            Edit::SetOccluder(it, _) => vec![geometries.fault(it), Fault::WrongGeometry.when(has_levels(it))],
            Edit::RemoveGeometry(geometry) => {
                let is_shown = self.objects_with(|it| it.geometry == geometry).next().is_some();
                let is_part = geometries.live.values().any(|whole| whole.parts().contains(&geometry));
                vec![geometries.removal_fault(geometry, is_shown || is_part)]
            }
            Edit::RefreshBounds(geometry) => vec![geometries.fault(geometry)],
            Edit::ResizeRenderable(renderable, _) | Edit::AddGeometry(renderable, _) => {
                vec![renderables.fault(renderable)]
            }
            Edit::RemoveRenderable(handle) => {
                let names_it =
                    |it: &Geometry| matches!(it, Geometry::Marker { renderable, .. } if *renderable == handle);
                vec![renderables.removal_fault(handle, geometries.live.values().any(names_it))]
            }
            Edit::AddMaterial(ref paint) => self.paint_faults(paint).into(),
            Edit::ReplaceMaterial(it, ref paint) => [&self.paint_faults(paint)[..], &[materials.fault(it)]].concat(),
            Edit::RemoveMaterial(material) => {
                vec![
                    materials.removal_fault(material, self.objects_with(|it| it.material == material).next().is_some()),
                ]
            }
            Edit::ReplaceTexture(texture, _) => {
                vec![textures.fault(texture), Fault::Texture.when(is_external(texture))]
            }
            Edit::UpdateTexture(texture, ref new, part) => {
                let differs = textures.get(texture).is_ok_and(|(old, _)| old.side != new.side);
                let is_bad = differs || is_external(texture) || part.end().max_element() > new.side;
                vec![textures.fault(texture), Fault::Texture.when(is_bad)]
            }
            Edit::RemoveTexture(texture) => {
                let is_shown = materials.live.values().filter_map(Paint::map).any(|map| map.texture == texture);
                vec![textures.removal_fault(texture, is_shown)]
            }
            Edit::AddPose { joints, weights } => vec![Fault::PoseTooLarge.when(joints.max(weights) > 65_535)],
            Edit::RemovePose(pose) => {
                vec![poses.removal_fault(pose, self.objects_with(|it| it.pose == Some(pose)).next().is_some())]
            }
            Edit::AddLight(ref light) => vec![light_fault(light)],
            Edit::ReplaceLight(handle, ref light) => vec![lights.fault(handle), light_fault(light)],
            Edit::RemoveLight(light) => vec![lights.fault(light)],
            Edit::SetLighting(lighting) => vec![range(lighting.sun.as_ref())],
            Edit::SetSky(Some(ref sky)) => vec![range(&[sky.brightness])],
            Edit::SetTime(seconds) => vec![range(&[seconds])],
            Edit::ShiftOrigin(offset) => vec![range(offset.as_ref())],
            _ => Vec::new(),
        }
    }

    pub(super) fn object_faults(&self, object: &Object) -> [Option<Fault>; 5] {
        [
            self.geometries.fault(object.geometry),
            self.materials.fault(object.material),
            object.pose.and_then(|pose| self.poses.fault(pose)),
            Fault::PoseTooSmall.when(object.pose.is_some() && self.lacks(object.pose, self.needs(object.geometry))),
            transform_range(&object.transform).or(range(object.tint.as_ref())).or(range(object.parameters.as_ref())),
        ]
    }

    fn paint_faults(&self, paint: &Paint) -> [Option<Fault>; 2] {
        let color = match paint {
            Paint::Standard(standard) => standard.base_color.truncate(),
            Paint::Displaced(color) => *color,
        };
        [range(color.as_ref()), paint.map().and_then(|map| self.textures.fault(map.texture))]
    }

    /// The joints and weights that a pose must have for a geometry.
    pub(super) fn needs(&self, geometry: GeometryHandle) -> [usize; 2] {
        match self.geometries.get(geometry) {
            Ok(Geometry::Mesh { mesh, .. }) => needs_of(mesh),
            Ok(Geometry::Levels(levels)) => {
                [0, 1].map(|kind| levels.iter().map(|level| self.needs(level.geometry)[kind]).max().unwrap_or(0))
            }
            _ => [0; 2],
        }
    }

    fn lacks(&self, pose: Option<PoseHandle>, [joints, weights]: [usize; 2]) -> bool {
        let pose = pose.and_then(|pose| self.poses.get(pose).ok());
        pose.is_some_and(|pose| pose.joints.len() < joints || pose.weights.len() < weights)
    }
}
