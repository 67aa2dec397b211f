//! All the instances of a world, animated and posed in parallel.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Instance, Model};
use crate::glam::Affine3A;
use crate::{Hierarchy, NodeHandle, PoseHandle, Round, Scene, World, WorldError};

/// The instances that are worth waking another thread for.
const INSTANCES_PER_TASK: usize = 32;

/// By their root nodes.
#[derive(Default)]
pub(crate) struct Instances {
    lively: IndexMap<NodeHandle, Instance>,
    /// Those that frames need not look at.
    still: IndexMap<NodeHandle, Instance>,
    posed_in: Round,
    /// The poses that are out of date, each with its place in `lively` and its node.
    due: Vec<PoseHandle>,
    owners: Vec<(usize, usize)>,
}

impl Instance {
    /// Its nodes must be gone.
    fn release(&self, scene: &mut Scene) {
        // A pose stays while the game has kept an object that has it.
        self.poses.iter().for_each(|&(pose, _)| _ = scene.remove_pose(pose));
    }
}

impl Instances {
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

    pub(super) fn remove_all_of(&mut self, model: &Model, scene: &mut Scene, hierarchy: &mut Hierarchy) {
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

impl World {
    /// Adds a copy of a model's default scene, and returns the new node that it hangs from. That node
    /// moves, hides and [removes](Self::remove) it. It is posed at the next [`advance`](Self::advance).
    pub fn spawn(&mut self, model: &Model, transform: Affine3A) -> Result<NodeHandle, WorldError> {
        self.spawn_scene(model, model.default_scene(), transform)
    }

    /// The same for any of its scenes. On an error nothing is added.
    pub fn spawn_scene(&mut self, model: &Model, scene: usize, transform: Affine3A) -> Result<NodeHandle, WorldError> {
        let (root, mut instance) = (self.hierarchy.add(None, transform)?, Instance::new(model, scene));
        if let Err(error) = instance.build(root, &mut self.scene, &mut self.hierarchy) {
            self.remove(root)?;
            instance.release(&mut self.scene);
            return Err(error);
        }
        self.hierarchy.watch(root)?;
        let Instances { lively, still, .. } = &mut self.instances;
        if instance.is_lively() { lively } else { still }.insert(root, instance);
        Ok(root)
    }

    /// The instance that hangs from a node which [`spawn`](Self::spawn) returned.
    pub fn instance(&self, root: NodeHandle) -> Result<&Instance, WorldError> {
        let Instances { lively, still, .. } = &self.instances;
        self.hierarchy.transform(root).and(lively.get(&root).or(still.get(&root)).ok_or(WorldError::NoInstance))
    }

    /// The same, to play clips on.
    pub fn instance_mut(&mut self, root: NodeHandle) -> Result<&mut Instance, WorldError> {
        let Instances { lively, still, .. } = &mut self.instances;
        self.hierarchy.transform(root).and(lively.get_mut(&root).or(still.get_mut(&root)).ok_or(WorldError::NoInstance))
    }
}
