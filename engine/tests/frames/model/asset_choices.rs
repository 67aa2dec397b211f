//! Chooses edits of what objects share, and of lights.

use super::assets::{JOINTS, Owner, needs_of};
use super::choices::Chooser;
use super::dice::CORE;
use super::edit::Edit;
use super::reference::Reference;
use crate::stage::*;

/// Of one kind, and twice as many geometries. Few assets have many users each.
const MOST_ASSETS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Asset {
    Texture,
    Material,
    Pose,
    Light,
    Geometry,
}

impl Asset {
    /// Each kind comes after those that it needs.
    pub(super) const MIX: [Self; 9] = [
        Self::Texture,
        Self::Texture,
        Self::Material,
        Self::Material,
        Self::Pose,
        Self::Light,
        Self::Geometry,
        Self::Geometry,
        Self::Geometry,
    ];
}

impl Chooser<'_> {
    pub(super) fn new_asset(&mut self, kind: Asset) -> Edit {
        let dice = &mut *self.dice;
        match kind {
            Asset::Texture => Edit::AddTexture(
                dice.any_image(),
                dice.among(&[Owner::Scene, Owner::Scene, Owner::Scene, Owner::Game, Owner::Effect]),
            ),
            Asset::Material => {
                let texture = self.reference.textures.any(&mut dice.rng);
                Edit::AddMaterial(dice.paint(texture))
            }
            Asset::Pose => Edit::AddPose {
                joints: dice.among(&[JOINTS, JOINTS, JOINTS, 1, 700, 70_000]),
                weights: dice.among(&[1, 1, 1, 0]),
            },
            Asset::Light => Edit::AddLight(dice.light(self.reference.origin)),
            Asset::Geometry => self.new_geometry(),
        }
    }

    fn new_geometry(&mut self) -> Edit {
        let (Reference { geometries, renderables, .. }, dice) = (self.reference, &mut *self.dice);
        match dice.rng.u8(..8) {
            0 => Edit::AddInstances(geometries.any(&mut dice.rng), dice.copies()),
            1..3 => {
                let sizes = dice.among(&[&[0.2, 0.1, 0.0][..], &[0.15, 0.08], &[0.15, 0.08], &[0.1], &[0.1, 0.1], &[]]);
                let level = |&least_size| Level { geometry: geometries.any(&mut dice.rng), least_size };
                Edit::AddLevels(sizes.iter().map(level).collect())
            }
            3 if renderables.live.is_empty() || dice.one_in(4) => Edit::AddRenderable(dice.between(1.0, 4.0)),
            3 => Edit::AddGeometry(renderables.any(&mut dice.rng), Shape(geometries.issued.len() as u32)),
            _ => {
                let needs = dice.needs();
                Edit::AddMesh(dice.mesh_or_bad_one(needs))
            }
        }
    }

    pub(super) fn asset_edits(&mut self) -> Vec<Edit> {
        let Reference { geometries, materials, textures, poses, lights, .. } = self.reference;
        let kind = self.dice.among(&Asset::MIX);
        let counts =
            [textures.live.len(), materials.live.len(), poses.live.len(), lights.live.len(), geometries.live.len() / 2];
        match self.dice.rng.u8(..8) {
            0..3 if counts[kind as usize] < MOST_ASSETS => vec![self.new_asset(kind)],
            0..4 if counts[kind as usize] > 2 => self.removal(kind),
            _ => vec![self.asset_change(kind)],
        }
    }

    /// Mostly with the edits before it that free the asset.
    fn removal(&mut self, kind: Asset) -> Vec<Edit> {
        let (reference, rng) = (self.reference, &mut self.dice.rng);
        let Reference { geometries, renderables, materials, textures, poses, lights, .. } = reference;
        let users = |wanted: &dyn Fn(&Object) -> bool| vec![Edit::RemoveMany(reference.objects_with(wanted).collect())];
        let (mut edits, removal) = match kind {
            Asset::Texture => {
                let (texture, other) = (textures.any(rng), textures.any_live(rng));
                let showing =
                    materials.live.iter().filter(|(_, it)| it.map().is_some_and(|map| map.texture == texture));
                let repaint = showing.map(|(&material, _)| Edit::ReplaceMaterial(material, self.dice.paint(other)));
                (repaint.collect(), Edit::RemoveTexture(texture))
            }
            Asset::Material => {
                let material = materials.any(rng);
                (users(&|it| it.material == material), Edit::RemoveMaterial(material))
            }
            Asset::Pose => {
                let pose = poses.any(rng);
                (users(&|it| it.pose == Some(pose)), Edit::RemovePose(pose))
            }
            Asset::Light => (Vec::new(), Edit::RemoveLight(lights.any(rng))),
            Asset::Geometry if rng.u8(..8) == 0 => (Vec::new(), Edit::RemoveRenderable(renderables.any(rng))),
            Asset::Geometry => {
                let geometry = geometries.any(rng);
                (users(&|it| it.geometry == geometry), Edit::RemoveGeometry(geometry))
            }
        };
        if self.dice.one_in(3) {
            edits.clear();
        }
        edits.push(removal);
        edits
    }

    fn asset_change(&mut self, kind: Asset) -> Edit {
        let (Reference { materials, textures, poses, lights, origin, .. }, dice) = (self.reference, &mut *self.dice);
        let (texture, light) = (textures.any(&mut dice.rng), lights.any(&mut dice.rng));
        match kind {
            Asset::Texture if dice.rng.bool() => Edit::ReplaceTexture(texture, dice.any_image()),
            Asset::Texture => {
                let [x, y] = [(); 2].map(|()| dice.rng.u32(..2));
                let side = textures.get(texture).map_or(2, |(image, _)| image.side);
                Edit::UpdateTexture(texture, dice.image(side), Rect::new(x, y, dice.among(&[0, 1, 1, 2]), 1))
            }
            Asset::Material => Edit::ReplaceMaterial(materials.any(&mut dice.rng), dice.paint(texture)),
            Asset::Pose => {
                let mut chosen = Vec::from_iter((0..MOST_ASSETS).map(|_| poses.any_live(&mut dice.rng)));
                chosen.push(poses.any(&mut dice.rng));
                Edit::SetPoses(
                    indexmap::IndexSet::<_>::from_iter(chosen).into_iter().map(|it| (it, dice.pose())).collect(),
                )
            }
            Asset::Light if dice.rng.bool() => Edit::ReplaceLight(light, dice.light(*origin)),
            Asset::Light => {
                Edit::MoveLights((0..3).map(|_| (lights.any(&mut dice.rng), dice.light(*origin).position)).collect())
            }
            Asset::Geometry => self.geometry_change(),
        }
    }

    fn geometry_change(&mut self) -> Edit {
        let (Reference { geometries, renderables, .. }, dice) = (self.reference, &mut *self.dice);
        let geometry = geometries.any(&mut dice.rng);
        let old = self.reference.mesh(geometry);
        match dice.rng.u8(..10) {
            0 => Edit::ResizeRenderable(renderables.any(&mut dice.rng), dice.between(1.0, 4.0)),
            1 => Edit::RefreshBounds(geometry),
            2..4 => Edit::SetOccluder(
                geometry,
                (!dice.one_in(5)).then(|| Aabb::from_center_size(Vec3::ZERO, Vec3::splat(CORE))),
            ),
            4..7 => {
                let mut mesh = old.map_or_else(|| dice.mesh([0; 2]), |old| old.clone().into());
                let [vertices, indices] = [mesh.positions.len(), mesh.indices.len() / 3].map(|count| {
                    let start = dice.rng.usize(..=count);
                    start..dice.rng.usize(start..=count)
                });
                let indices = 3 * indices.start..3 * indices.end;
                mesh.positions[vertices.clone()].iter_mut().for_each(|it| *it += any_point(&mut dice.rng, 0.4));
                mesh.colors[vertices.clone()].fill(dice.color());
                mesh.indices[indices.clone()].reverse();
                Edit::UpdateMesh(geometry, mesh, MeshPart { vertices, indices })
            }
            _ => {
                let needs = old.filter(|_| !dice.one_in(4)).map_or_else(|| dice.needs(), needs_of);
                Edit::ReplaceMesh(geometry, dice.mesh_or_bad_one(needs))
            }
        }
    }
}
