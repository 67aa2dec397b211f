//! All the instances of a world, animated and posed in parallel.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Model, ModelInstance};
use crate::hierarchy::Round;
use crate::{Hierarchy, NodeHandle, PoseHandle, Scene, WorldError};

/// The instances that are worth waking another thread for.
const INSTANCES_PER_TASK: usize = 32;

/// By their root nodes.
#[derive(Default)]
pub(crate) struct Instances {
    lively: IndexMap<NodeHandle, ModelInstance>,
    /// Those that frames need not look at.
    still: IndexMap<NodeHandle, ModelInstance>,
    posed_in: Round,
    /// The poses that are out of date, each with its place in `lively` and its node.
    due: Vec<PoseHandle>,
    owners: Vec<(usize, usize)>,
}

impl ModelInstance {
    /// Its nodes must be gone.
    fn release(&self, scene: &mut Scene) {
        // A pose stays while the game has kept an object that has it.
        self.poses.iter().for_each(|&(pose, _)| _ = scene.remove_pose(pose));
    }
}

impl Instances {
    /// Builds `instance` below `root`, or on an error removes that.
    pub(crate) fn spawn(
        &mut self,
        mut instance: ModelInstance,
        root: NodeHandle,
        scene: &mut Scene,
        hierarchy: &mut Hierarchy,
    ) -> Result<(), WorldError> {
        if let Err(error) = instance.build(root, scene, hierarchy) {
            hierarchy.remove(scene, root)?;
            instance.release(scene);
            return Err(error);
        }
        hierarchy.watch(root)?;
        if instance.is_lively() { &mut self.lively } else { &mut self.still }.insert(root, instance);
        Ok(())
    }

    pub(crate) fn get(&self, root: NodeHandle) -> Result<&ModelInstance, WorldError> {
        self.lively.get(&root).or(self.still.get(&root)).ok_or(WorldError::NoInstance)
    }

    pub(crate) fn get_mut(&mut self, root: NodeHandle) -> Result<&mut ModelInstance, WorldError> {
        self.lively.get_mut(&root).or(self.still.get_mut(&root)).ok_or(WorldError::NoInstance)
    }

    pub(crate) fn animate(&mut self, scene: &mut Scene, hierarchy: &mut Hierarchy, seconds: f32) {
        let _span = tracing::info_span!("animate").entered();
        self.sweep(scene, hierarchy);
        let lively = self.lively.par_values_mut().with_min_len(INSTANCES_PER_TASK);
        lively.for_each(|instance| instance.advance(hierarchy, seconds));
    }

    pub(crate) fn pose(&mut self, scene: &mut Scene, hierarchy: &Hierarchy) -> Result<(), WorldError> {
        let Self { lively, due, owners, posed_in, .. } = self;
        due.clear();
        owners.clear();
        let posed_in = std::mem::replace(posed_in, hierarchy.round());
        for (index, instance) in lively.values_mut().enumerate() {
            // The game may have taken a mesh over, and removed its pose.
            instance.poses.retain(|&(pose, _)| scene.contains_pose(pose));
            for &(pose, node) in
                instance.poses.iter().filter(|&&(_, node)| instance.needs_posing(node, hierarchy, posed_in))
            {
                due.push(pose);
                owners.push((index, node));
            }
            instance.has_new_weights = false;
        }
        let posed = scene.set_poses(due, |k, pose| lively[owners[k].0].pose(owners[k].1, hierarchy, pose));
        posed.map_err(|error| error.cause.into())
    }

    pub(crate) fn remove_all_of(&mut self, model: &Model, scene: &mut Scene, hierarchy: &mut Hierarchy) {
        for (&root, _) in self.lively.iter().chain(&self.still).filter(|(_, it)| Arc::ptr_eq(&it.model.0, &model.0)) {
            // It may have hung from another of them.
            _ = hierarchy.remove(scene, root);
        }
        self.sweep(scene, hierarchy);
    }

    /// Forgets those whose roots have been removed.
    fn sweep(&mut self, scene: &mut Scene, hierarchy: &mut Hierarchy) {
        let take = |root| self.lively.swap_remove(&root).or_else(|| self.still.swap_remove(&root));
        hierarchy.departed.drain(..).filter_map(take).for_each(|instance| instance.release(scene));
    }
}
