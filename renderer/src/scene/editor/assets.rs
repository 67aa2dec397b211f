//! Meshes, textures and materials from any thread.

use std::time::Duration;

use crossbeam::channel::{Receiver, RecvTimeoutError};

use super::SceneEditor;
use crate::mesh::StagedSet;
use crate::scene::streaming::Pace::Budgeted;
use crate::*;

/// Marks a place among queued edits. It is passed once those before it have been applied, their data has
/// gone out with a frame and their objects have appeared, or the scene is gone.
#[derive(Clone, Debug)]
pub struct Fence(Receiver<()>);

impl Fence {
    /// Whether it has been passed.
    pub fn is_passed(&self) -> bool {
        self.wait(Duration::ZERO)
    }

    /// Waits for that, at most so long, and returns whether it has been. Another thread has to draw frames meanwhile.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.0.recv_timeout(timeout) == Err(RecvTimeoutError::Disconnected)
    }
}

/// Data is checked and packed on the calling thread, and reaches its place within the
/// [upload budget](Scene::set_upload_budget).
impl SceneEditor {
    /// Queues a fence. A loader that waits for one now and then cannot queue more than frames send.
    pub fn fence(&self) -> Result<Fence, SceneError> {
        let (sender, receiver) = crossbeam::channel::bounded(1);
        let place = move |scene: &mut Scene| {
            scene.streaming.add_fence(sender);
            Ok(())
        };
        self.queue(place).map(|()| Fence(receiver))
    }

    /// Queues [`Scene::add_mesh`].
    pub fn add_mesh(&self, mesh: &MeshData) -> Result<GeometryHandle, SceneError> {
        let (staged, handle) = (mesh.stage(self.allowance)?, self.geometries.reserve()?);
        self.queue(move |scene| scene.add_staged_mesh(handle, staged, Budgeted)).map(|()| handle)
    }

    /// Queues [`Scene::replace_mesh`]. The old one is shown until the new one is there.
    pub fn replace_mesh(&self, geometry: GeometryHandle, mesh: &MeshData) -> Result<(), SceneError> {
        let staged = mesh.stage(self.allowance)?;
        self.queue(move |scene| scene.replace_with_staged_mesh(geometry, staged, Budgeted))
    }

    /// Queues [`Scene::update_mesh`].
    pub fn update_mesh(&self, geometry: GeometryHandle, mesh: &MeshData, part: MeshPart) -> Result<(), SceneError> {
        if mesh.is_posable() {
            return self.replace_mesh(geometry, mesh);
        }
        let staged = mesh.stage_part(self.allowance, &part)?;
        self.queue(move |scene| scene.update_with_staged_mesh(geometry, staged, Budgeted))
    }

    /// Queues [`Scene::add_instances`].
    pub fn add_instances(&self, mesh: GeometryHandle, copies: &[Placement]) -> Result<GeometryHandle, SceneError> {
        let (staged, handle) = (StagedSet::new(self.allowance, copies)?, self.geometries.reserve()?);
        self.queue(move |scene| scene.add_staged_instances(handle, mesh, staged, Budgeted)).map(|()| handle)
    }

    /// Queues [`Scene::add_levels`].
    pub fn add_levels(&self, levels: &[Level]) -> Result<GeometryHandle, SceneError> {
        let (levels, handle) = (levels.to_vec(), self.geometries.reserve()?);
        self.queue(move |scene| scene.add_reserved_levels(handle, levels)).map(|()| handle)
    }

    /// Queues [`Scene::set_occluder`].
    pub fn set_occluder(&self, geometry: GeometryHandle, occluder: Option<Occluder>) -> Result<(), SceneError> {
        self.queue(move |scene| scene.set_occluder(geometry, occluder))
    }

    /// Queues [`Scene::remove_geometry`].
    pub fn remove_geometry(&self, geometry: GeometryHandle) -> Result<(), SceneError> {
        self.queue(move |scene| scene.remove_geometry(geometry))
    }

    /// Queues [`Scene::add_texture`].
    pub fn add_texture(&self, data: &TextureData) -> Result<TextureHandle, SceneError> {
        let (staged, handle) = (data.stage(self.allowance)?, self.textures.reserve()?);
        let add = move |scene: &mut Scene| {
            scene.add_staged_texture(handle, staged, Budgeted);
            Ok(())
        };
        self.queue(add).map(|()| handle)
    }

    /// Queues [`Scene::replace_texture`]. The old one is shown until the new one is there.
    pub fn replace_texture(&self, texture: TextureHandle, data: &TextureData) -> Result<(), SceneError> {
        let staged = data.stage(self.allowance)?;
        self.queue(move |scene| scene.replace_with_staged_texture(texture, staged, Budgeted))
    }

    /// Queues [`Scene::update_texture`].
    pub fn update_texture(&self, texture: TextureHandle, data: &TextureData, part: Rect) -> Result<(), SceneError> {
        let staged = data.stage_part(self.allowance, part)?;
        self.queue(move |scene| scene.update_with_staged_texture(texture, staged, Budgeted))
    }

    /// Queues [`Scene::remove_texture`].
    pub fn remove_texture(&self, texture: TextureHandle) -> Result<(), SceneError> {
        self.queue(move |scene| scene.remove_texture(texture))
    }

    /// Queues [`Scene::add_material`].
    pub fn add_material(&self, material: impl Into<Material>) -> Result<MaterialHandle, SceneError> {
        let (material, handle) = (material.into(), self.materials.reserve()?);
        self.queue(move |scene| scene.add_reserved_material(handle, material)).map(|()| handle)
    }

    /// Queues [`Scene::remove_material`].
    pub fn remove_material(&self, material: MaterialHandle) -> Result<(), SceneError> {
        self.queue(move |scene| scene.remove_material(material))
    }
}
