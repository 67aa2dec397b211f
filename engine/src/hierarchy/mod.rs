//! Nodes that carry objects and lights, and move with their parents.

mod level;
mod propagate;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;
use slotmap::SlotMap;

use crate::glam::Affine3A;
use crate::{Layers, LightHandle, ObjectHandle, Scene, SceneError, WorldError};
use level::{Depths, Entry, Level, SharedTransform};

/// The nodes that are worth waking another thread for.
const NODES_PER_TASK: usize = 1024;

/// Names a node of one [`Hierarchy`]. Once that is removed, the handle is stale, as the default one is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeHandle {
    key: slotmap::DefaultKey,
    hierarchy: u32,
}

/// Tells hierarchies apart. No default handle has it.
struct Identity(u32);

impl Default for Identity {
    fn default() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// How often a [`Hierarchy`] had been propagated at some time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Round(u64);

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    row: u32,
}

struct Lamp {
    light: LightHandle,
    /// How far behind its node it stands.
    setback: f32,
    /// Its layers, while it is hidden by having none.
    hidden_from: Option<Layers>,
}

/// A forest of transforms. A node is shown while it and all its ancestors are visible.
///
/// Edits reach the scene at the next [`propagate`](Self::propagate), which costs only what has changed.
///
/// ```
/// use renderq::{glam::*, *};
///
/// # let gpu = Gpu::noop()?;
/// # let mut scene = Scene::new(&gpu.device, &gpu.queue);
/// # let (mesh, material) = (scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?, scene.add_material(StandardMaterial::default())?);
/// let mut hierarchy = Hierarchy::default();
/// let tank = hierarchy.add(None, Affine3A::IDENTITY)?;
/// let turret = hierarchy.add(Some(tank), Affine3A::from_translation(Vec3::Y))?;
/// let gun = scene.insert(Object::new(mesh, material, Affine3A::IDENTITY))?;
/// hierarchy.attach(turret, gun)?;
///
/// hierarchy.set_transform(tank, Affine3A::from_translation(Vec3::X))?;
/// hierarchy.propagate(&mut scene)?;
/// assert_eq!(scene.object(gun)?.transform.translation, Vec3A::new(1.0, 1.0, 0.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Hierarchy {
    identity: Identity,
    places: SlotMap<slotmap::DefaultKey, Place>,
    /// By depth. The nodes of one level don't depend on each other, so threads can share them out.
    levels: Vec<Level>,
    /// The depths that edits have marked.
    marked: Depths,
    lamps: HashMap<NodeHandle, Vec<Lamp>>,
    /// Objects that have yet to be given their nodes' visibility.
    newcomers: Vec<(NodeHandle, ObjectHandle)>,
    round: Round,
    /// The [watched](Self::watch) nodes that have been removed.
    pub(crate) departed: Vec<NodeHandle>,
    scratch: propagate::Scratch,
}

#[inline]
fn finite(transform: Affine3A) -> Result<Affine3A, WorldError> {
    if transform.is_finite() { Ok(transform) } else { Err(SceneError::OutOfRange("transform").into()) }
}

impl Hierarchy {
    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Whether a node is in it.
    pub fn contains(&self, node: NodeHandle) -> bool {
        self.place(node).is_ok()
    }

    /// Adds a visible node, with a transform from its own space to its parent's.
    pub fn add(&mut self, parent: Option<NodeHandle>, transform: Affine3A) -> Result<NodeHandle, WorldError> {
        let (parent, local) = (parent.map(|parent| self.place(parent)).transpose()?, finite(transform)?);
        let world = parent.map_or(local, |parent| self.entry(parent).world * local);
        let node = NodeHandle { key: self.places.insert(Place { depth: 0, row: 0 }), hierarchy: self.identity.0 };
        self.link(parent, Entry::new(node, world), local);
        Ok(node)
    }

    /// Removes a node and all below it, and takes what they carry out of `scene`.
    pub fn remove(&mut self, scene: &mut Scene, node: NodeHandle) -> Result<(), WorldError> {
        for (_, entry, _) in self.unlink(self.place(node)?) {
            // The game may have removed them itself.
            entry.objects.iter().for_each(|&object| _ = scene.remove(object));
            let lamps = entry.has_lamps.then(|| self.lamps.remove(&entry.node)).flatten();
            lamps.iter().flatten().for_each(|lamp| _ = scene.remove_light(lamp.light));
            self.places.remove(entry.node.key);
            self.departed.extend(entry.is_watched.then_some(entry.node));
        }
        Ok(())
    }

    /// A node's parent.
    pub fn parent(&self, node: NodeHandle) -> Result<Option<NodeHandle>, WorldError> {
        Ok(self.parent_of(self.place(node)?).map(|parent| self.entry(parent).node))
    }

    /// Its children.
    pub fn children(&self, node: NodeHandle) -> Result<impl Iterator<Item = NodeHandle>, WorldError> {
        let place = self.place(node)?;
        Ok(self.entry(place).children.iter().map(move |&row| self.entry(Place { depth: place.depth + 1, row }).node))
    }

    /// Hangs a node, with all below it, from another or from none. It keeps its own transform.
    pub fn set_parent(&mut self, node: NodeHandle, parent: Option<NodeHandle>) -> Result<(), WorldError> {
        let (place, parent) = (self.place(node)?, parent.map(|parent| self.place(parent)).transpose()?);
        let ancestors = std::iter::successors(parent, |&place| self.parent_of(place));
        if ancestors.take_while(|above| above.depth >= place.depth).any(|above| self.entry(above).node == node) {
            return Err(WorldError::Cycle);
        }
        for (own_parent, entry, local) in self.unlink(place) {
            self.link(own_parent.map(|node| self.places[node.key]).or(parent), entry, local);
        }
        Ok(())
    }

    /// From a node's own space to its parent's.
    pub fn transform(&self, node: NodeHandle) -> Result<Affine3A, WorldError> {
        self.place(node).map(|place| self.local(place).get())
    }

    /// From its own space to the world, as last propagated.
    #[inline]
    pub fn world_transform(&self, node: NodeHandle) -> Result<Affine3A, WorldError> {
        self.place(node).map(|place| self.entry(place).world)
    }

    /// The round of the last propagation.
    #[cfg(feature = "gltf")]
    pub(crate) fn round(&self) -> Round {
        self.round
    }

    /// Whether a later propagation than that of `round` has moved a node.
    #[inline]
    #[cfg(feature = "gltf")]
    pub(crate) fn has_moved_since(&self, node: NodeHandle, round: Round) -> bool {
        self.place(node).is_ok_and(|place| self.entry(place).moved_in > round)
    }

    /// Moves a node, and so all below it.
    #[inline]
    pub fn set_transform(&mut self, node: NodeHandle, transform: Affine3A) -> Result<(), WorldError> {
        self.store_transform(node, transform)
    }

    /// Gives `nodes[i]` the transform `transform_of(i)`, from several threads, so no node may come twice. Those
    /// with a stale handle or a bad transform are passed over, and the first of them is the error.
    pub fn set_transforms(
        &mut self,
        nodes: &[NodeHandle],
        transform_of: impl Fn(usize) -> Affine3A + Sync,
    ) -> Result<(), WorldError> {
        let refusal = |(index, &node)| self.store_transform(node, transform_of(index)).err();
        let refusals = nodes.par_iter().enumerate().with_min_len(NODES_PER_TASK).filter_map(refusal);
        refusals.reduce_with(|first, _| first).map_or(Ok(()), Err)
    }

    /// No two threads may store that of one node, or it gets parts of both.
    #[inline]
    pub(crate) fn store_transform(&self, node: NodeHandle, transform: Affine3A) -> Result<(), WorldError> {
        let local = finite(transform)?;
        self.mark(node).map(|place| self.local(place).set(local))
    }

    /// Has a node's removal noted.
    #[cfg(feature = "gltf")]
    pub(crate) fn watch(&mut self, node: NodeHandle) -> Result<(), WorldError> {
        self.edit(node).map(|entry| entry.is_watched = true)
    }

    /// Shows or hides a node, and so all below it.
    pub fn set_visible(&mut self, node: NodeHandle, is_visible: bool) -> Result<(), WorldError> {
        self.edit(node).map(|entry| entry.is_visible = is_visible)
    }

    /// Makes an object take a node's transform and visibility, and be removed with it.
    pub fn attach(&mut self, node: NodeHandle, object: ObjectHandle) -> Result<(), WorldError> {
        let entry = self.edit(node)?;
        entry.objects.push(object);
        entry.is_fresh = true;
        self.newcomers.push((node, object));
        Ok(())
    }

    /// Lets an object go, as it is.
    pub fn detach(&mut self, node: NodeHandle, object: ObjectHandle) -> Result<(), WorldError> {
        self.newcomers.retain(|&pair| pair != (node, object));
        self.edit(node).map(|entry| entry.objects.retain(|carried| *carried != object))
    }

    /// The objects that a node carries.
    pub fn objects(&self, node: NodeHandle) -> Result<&[ObjectHandle], WorldError> {
        self.place(node).map(|place| &self.entry(place).objects[..])
    }

    /// Makes a light shine from a node's origin, and a spot along its −Z, while that is shown.
    pub fn attach_light(&mut self, node: NodeHandle, light: LightHandle) -> Result<(), WorldError> {
        self.attach_light_behind(node, light, 0.0)
    }

    pub(crate) fn attach_light_behind(
        &mut self,
        node: NodeHandle,
        light: LightHandle,
        setback: f32,
    ) -> Result<(), WorldError> {
        let entry = self.edit(node)?;
        (entry.has_lamps, entry.is_fresh) = (true, true);
        self.lamps.entry(node).or_default().push(Lamp { light, setback, hidden_from: None });
        Ok(())
    }

    #[inline]
    fn place(&self, node: NodeHandle) -> Result<Place, WorldError> {
        if node.hierarchy == self.identity.0 {
            self.places.get(node.key).copied().ok_or(WorldError::StaleNode)
        } else {
            Err(if node == NodeHandle::default() { WorldError::StaleNode } else { WorldError::ForeignNode })
        }
    }

    #[inline]
    fn entry(&self, place: Place) -> &Entry {
        &self.levels[place.depth].entries[place.row as usize]
    }

    #[inline]
    fn local(&self, place: Place) -> &SharedTransform {
        &self.levels[place.depth].locals[place.row as usize]
    }

    fn entry_mut(&mut self, place: Place) -> &mut Entry {
        &mut self.levels[place.depth].entries[place.row as usize]
    }

    fn parent_of(&self, place: Place) -> Option<Place> {
        place.depth.checked_sub(1).map(|depth| Place { depth, row: self.entry(place).parent })
    }

    /// Marks a node for the next propagation.
    #[inline]
    fn mark(&self, node: NodeHandle) -> Result<Place, WorldError> {
        let place = self.place(node)?;
        self.marked.include(place.depth);
        self.levels[place.depth].marks.insert(place.row);
        Ok(place)
    }

    fn edit(&mut self, node: NodeHandle) -> Result<&mut Entry, WorldError> {
        self.mark(node).map(|place| self.entry_mut(place))
    }

    /// Stores an entry without children below `parent`.
    fn link(&mut self, parent: Option<Place>, entry: Entry, local: Affine3A) {
        let (depth, node) = (parent.map_or(0, |parent| parent.depth + 1), entry.node);
        self.levels.resize_with(self.levels.len().max(depth + 1), Level::default);
        let place = Place { depth, row: self.levels[depth].insert(entry, local) };
        self.places[node.key] = place;
        if let Some(parent) = parent {
            let siblings = &mut self.entry_mut(parent).children;
            let among_siblings = siblings.len() as u32;
            siblings.push(place.row);
            let entry = self.entry_mut(place);
            (entry.parent, entry.among_siblings) = (parent.row, among_siblings);
        }
        self.edit(node).expect("it was just stored").is_fresh = true;
    }

    /// Takes out a subtree, parents first. Each entry comes with its parent within the subtree, and its transform.
    fn unlink(&mut self, top: Place) -> Vec<(Option<NodeHandle>, Entry, Affine3A)> {
        if let Some(parent) = self.parent_of(top) {
            let among_siblings = self.entry(top).among_siblings;
            let siblings = &mut self.entry_mut(parent).children;
            siblings.swap_remove(among_siblings as usize);
            if let Some(&row) = siblings.get(among_siblings as usize) {
                self.entry_mut(Place { row, ..top }).among_siblings = among_siblings;
            }
        }
        let (mut taken, mut waiting) = (Vec::new(), vec![(None, top)]);
        while let Some((parent, Place { depth, row })) = waiting.pop() {
            let (mut entry, local) = self.levels[depth].take(row);
            let node = entry.node;
            waiting.extend(entry.children.drain(..).rev().map(|row| (Some(node), Place { depth: depth + 1, row })));
            taken.push((parent, entry, local));
        }
        taken
    }
}
