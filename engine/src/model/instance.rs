//! One spawned copy of a model.

use super::player::Player;
use super::{Blueprint, Model, NodeData, Playback, numbered};
use crate::glam::Affine3A;
use crate::hierarchy::Round;
use crate::*;

/// One spawned copy of a [`Model`]: its nodes, its objects and what it plays.
pub struct ModelInstance {
    pub(super) model: Model,
    scene: usize,
    /// As the model numbers them. Those of other scenes are stale.
    nodes: Vec<NodeHandle>,
    objects: Vec<ObjectHandle>,
    /// Each with its node.
    pub(super) poses: Vec<(PoseHandle, usize)>,
    player: Player,
    pub(super) has_new_weights: bool,
}

impl ModelInstance {
    /// Builds it below `root`. After an error it has poses to be removed, and `root` has children.
    pub(super) fn build(
        &mut self,
        root: NodeHandle,
        scene: &mut Scene,
        hierarchy: &mut Hierarchy,
    ) -> Result<(), WorldError> {
        let model = self.model.clone();
        let blueprint = &model.0.blueprint;
        for &index in &numbered(&blueprint.scenes, self.scene, "scene")?.nodes {
            let data = &blueprint.nodes[index];
            let node = hierarchy.add(Some(data.parent.map_or(root, |parent| self.nodes[parent])), data.transform)?;
            self.nodes[index] = node;
            if let Some((light, setback)) = data.light {
                hierarchy.attach_light_behind(node, scene.add_light(light)?, setback)?;
            }
            let Some(mesh) = data.mesh.map(|mesh| &blueprint.meshes[mesh]) else { continue };
            let is_posed = mesh.weights > 0 || (mesh.joints > 0 && data.skin.is_some());
            let pose = is_posed.then(|| scene.add_pose(mesh.joints, mesh.weights)).transpose()?;
            self.poses.extend(pose.map(|pose| (pose, index)));
            let carriers = match &data.copies {
                Some(copies) => copies.iter().map(|&copy| hierarchy.add(Some(node), copy)).collect::<Result<_, _>>()?,
                None => vec![node],
            };
            for carrier in carriers {
                let transform = hierarchy.world_transform(carrier)?;
                for &primitive in &model.0.primitives[mesh.primitives.clone()] {
                    let object = scene.insert(Object { transform, pose, ..primitive })?;
                    self.objects.push(object);
                    hierarchy.attach(carrier, object)?;
                }
            }
        }
        if self.is_lively() {
            self.player = Player::new(blueprint);
        }
        Ok(())
    }

    pub(crate) fn new(model: &Model, scene: usize) -> Self {
        let (nodes, (objects, poses, player)) =
            (vec![NodeHandle::default(); model.0.blueprint.nodes.len()], Default::default());
        Self { model: model.clone(), scene, nodes, objects, poses, player, has_new_weights: true }
    }

    /// Whether a frame can have anything to do for it.
    pub(super) fn is_lively(&self) -> bool {
        !self.poses.is_empty() || !self.blueprint().clips.is_empty()
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Its first node of a name. The game can move, hide or hang things from it. While a clip has keys
    /// for a node, that sets its whole transform.
    pub fn node(&self, name: &str) -> Result<NodeHandle, WorldError> {
        self.named(name).map(|(node, _)| node)
    }

    /// An object for each primitive of each node, and of each of that node's copies.
    pub fn objects(&self) -> &[ObjectHandle] {
        &self.objects
    }

    /// The triangles of all those.
    pub fn triangles(&self) -> usize {
        let of_node = |data: &NodeData| {
            Some(self.blueprint().meshes[data.mesh?].triangles * data.copies.as_ref().map_or(1, Vec::len))
        };
        self.spawned().filter_map(|(_, data)| of_node(data)).sum()
    }

    /// The box around those that are still in `scene`, as they are placed and posed.
    pub fn bounds(&self, scene: &Scene) -> Option<Aabb> {
        self.objects.iter().filter_map(|&object| scene.bounds(object).ok()).reduce(Aabb::union)
    }

    /// One of the model's cameras, where the first node that has it is now, or at the origin if none has.
    pub fn camera(&self, hierarchy: &Hierarchy, index: usize) -> Result<Camera, WorldError> {
        let projection = *numbered(&self.blueprint().cameras, index, "camera")?;
        let node = self.spawned().find(|(_, data)| data.camera == Some(index));
        let Affine3A { matrix3, translation } =
            node.map_or(Ok(Affine3A::IDENTITY), |(node, _)| hierarchy.world_transform(node))?;
        // glTF has cameras ignore their scale.
        let [x, y, z] = [matrix3.x_axis, matrix3.y_axis, matrix3.z_axis].map(|axis| axis.normalize_or_zero());
        Ok(Camera { transform: Affine3A::from_cols(x, y, z, translation), projection })
    }

    /// Starts a clip.
    pub fn play(&mut self, playback: Playback) -> Result<(), WorldError> {
        numbered(&self.blueprint().clips, playback.clip.0, "animation")?;
        self.player.push(Some(playback), playback.fade_in);
        Ok(())
    }

    /// Fades back to the rest pose, over so many seconds.
    pub fn stop(&mut self, fade_out: f32) {
        self.player.push(None, fade_out);
    }

    /// What is playing, the latest last.
    pub fn playbacks(&self) -> impl DoubleEndedIterator<Item = &Playback> {
        self.player.playbacks()
    }

    /// The same, to change its time or speed.
    pub fn playbacks_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Playback> {
        self.player.playbacks_mut()
    }

    /// The morph weights of its first node of a name. They hold until a clip has keys for them.
    pub fn weights_mut(&mut self, name: &str) -> Result<&mut [f32], WorldError> {
        let place = self.named(name)?.1.values.weights();
        self.has_new_weights = true;
        Ok(self.player.values.get_mut(place).unwrap_or_default())
    }

    pub(super) fn advance(&mut self, hierarchy: &Hierarchy, seconds: f32) {
        let (blueprint, player) = (&self.model.0.blueprint, &mut self.player);
        if player.advance(blueprint, seconds) {
            for properties in player.properties.chunk_by(|a, b| a.node == b.node) {
                let (node, values) = (self.nodes[properties[0].node], &blueprint.nodes[properties[0].node].values);
                let is_weights = |property: &super::Property| property.place == values.weights();
                self.has_new_weights |= properties.last().is_some_and(is_weights);
                if !is_weights(&properties[0]) {
                    // The game may have removed the node, or it may be in another of the model's scenes.
                    _ = hierarchy.store_transform(node, values.transform(&player.values));
                }
            }
        }
    }

    /// Whether the pose of a node is out of date.
    pub(super) fn needs_posing(&self, node: usize, hierarchy: &Hierarchy, posed_in: Round) -> bool {
        let mut moving = self.joints(node).iter().map(|&(joint, _)| joint).chain([node]);
        self.has_new_weights
            || (!self.joints(node).is_empty()
                && moving.any(|node| hierarchy.has_moved_since(self.nodes[node], posed_in)))
    }

    pub(super) fn pose(&self, node: usize, hierarchy: &Hierarchy, pose: PoseValues<'_>) {
        pose.weights.copy_from_slice(&self.player.values[self.blueprint().nodes[node].values.weights()]);
        // Only joints place a skinned mesh, so its node's own transform is undone.
        let undo = hierarchy.world_transform(self.nodes[node]).map(|placed| placed.inverse());
        let Some(undo) = undo.ok().filter(Affine3A::is_finite) else { return };
        for (out, &(joint, unbind)) in pose.joints.iter_mut().zip(self.joints(node)) {
            if let Ok(placed) = hierarchy.world_transform(self.nodes[joint]) {
                *out = undo * placed * unbind;
            }
        }
    }

    fn joints(&self, node: usize) -> &[(usize, Affine3A)] {
        self.blueprint().nodes[node].skin.map_or(&[], |skin| &self.blueprint().skins[skin].joints)
    }

    fn blueprint(&self) -> &Blueprint {
        &self.model.0.blueprint
    }

    fn spawned(&self) -> impl Iterator<Item = (NodeHandle, &NodeData)> {
        self.blueprint().scenes[self.scene]
            .nodes
            .iter()
            .map(|&index| (self.nodes[index], &self.blueprint().nodes[index]))
    }

    fn named(&self, name: &str) -> Result<(NodeHandle, &NodeData), WorldError> {
        let found = self.spawned().find(|(_, data)| data.name.as_deref() == Some(name));
        let nearest = || Nearest::to(name, self.spawned().filter_map(|(_, data)| data.name.as_deref()));
        found.ok_or_else(|| WorldError::NoSuchName { what: "node", name: name.into(), nearest: nearest() })
    }
}
