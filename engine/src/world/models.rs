//! Adds models to a world, and spawns copies of them.

use super::World;
use crate::glam::Affine3A;
use crate::{Model, ModelData, ModelInstance, NodeHandle, SceneError, WorldError};

impl World {
    /// Copies a model's meshes, materials and textures to the device: all, or on an error none.
    pub fn add_model(&mut self, data: &ModelData) -> Result<Model, SceneError> {
        tracing::info_span!("add model").in_scope(|| Model::add_to(&mut self.scene, data))
    }

    /// Removes a model and all its instances. A part that the game has put to another use stays, and is
    /// the error.
    pub fn remove_model(&mut self, model: &Model) -> Result<(), SceneError> {
        self.instances.remove_all_of(model, &mut self.scene, &mut self.hierarchy);
        model.remove_from(&mut self.scene)
    }

    /// Adds a copy of a model's default scene, and returns the new node that it hangs from. That node
    /// moves, hides and [removes](Self::remove) it. It is posed at the next [`advance`](Self::advance).
    pub fn spawn(&mut self, model: &Model, transform: Affine3A) -> Result<NodeHandle, WorldError> {
        self.spawn_scene(model, model.default_scene(), transform)
    }

    /// The same for any of its scenes. On an error nothing is added.
    pub fn spawn_scene(&mut self, model: &Model, scene: usize, transform: Affine3A) -> Result<NodeHandle, WorldError> {
        let root = self.hierarchy.add(None, transform)?;
        self.instances.spawn(ModelInstance::new(model, scene), root, &mut self.scene, &mut self.hierarchy)?;
        Ok(root)
    }

    /// The instance that hangs from a node which [`spawn`](Self::spawn) returned.
    pub fn instance(&self, root: NodeHandle) -> Result<&ModelInstance, WorldError> {
        self.hierarchy.transform(root).and(self.instances.get(root))
    }

    /// The same, to play clips on.
    pub fn instance_mut(&mut self, root: NodeHandle) -> Result<&mut ModelInstance, WorldError> {
        self.hierarchy.transform(root).and(self.instances.get_mut(root))
    }
}
