//! A scene's instance sets.

use super::Scene;
use super::geometry::{Geometries, Kind, Source};
use super::streaming::{Errand, Pace};
use crate::gpu::Backup;
use crate::mesh::{InstanceSets, StagedSet};
use crate::{GeometryHandle, Placement, RenderableHandle, SceneError};

impl Scene {
    /// Makes one geometry of many copies of a mesh, such as a patch of grass.
    ///
    /// An object that shows it is culled, sorted and picked as a whole, and is one draw in each pass, with any
    /// standard or custom material. Its copies cost the CPU nothing in a frame. So cut a large field into sets
    /// of a size that is worth culling. The mesh is drawn at rest, whatever the object's pose.
    ///
    /// ```
    /// use renderq_renderer::{glam::*, *};
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// let (pebble, grey) = (scene.add_mesh(&MeshData::sphere(0.02, 6))?, scene.add_material(StandardMaterial::default())?);
    /// let on_grid = |index: u16| Placement::at(Vec3::new((index % 100).into(), 0.0, (index / 100).into()) * 0.1);
    /// let gravel = scene.add_instances(pebble, &Vec::from_iter((0..10_000).map(on_grid)))?;
    /// scene.insert(Object::new(gravel, grey, Affine3A::IDENTITY))?;
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn add_instances(&mut self, mesh: GeometryHandle, copies: &[Placement]) -> Result<GeometryHandle, SceneError> {
        let (staged, handle) = (StagedSet::new(self.allowance, copies)?, self.geometries.arena.reserve()?);
        self.add_staged_instances(handle, mesh, staged, Pace::NextFrame).map(|()| handle)
    }

    /// Stores a set behind a reserved handle, or gives the handle up.
    pub(super) fn add_staged_instances(
        &mut self,
        handle: GeometryHandle,
        mesh: GeometryHandle,
        staged: StagedSet,
        pace: Pace,
    ) -> Result<(), SceneError> {
        let geometries = &mut self.geometries;
        let renderable =
            geometries.sets_for(mesh).inspect_err(|_| geometries.arena.slots.reservations.release(handle))?;
        let (shape, transfers) = geometries.sets_mut(renderable).add(&self.device, staged);
        geometries.renderables[renderable.index()].geometries += 1;
        let (source, bounds) = (Source { renderable, shape }, geometries.renderable(renderable).bounds(shape));
        geometries.create(handle, Kind::Instances { source, mesh: mesh.index() }, bounds, None);
        // A set cannot be replaced, so the game could not supply it again.
        geometries.arena[handle.index()].backup = Backup::of(&transfers, true);
        self.send(Errand::New(handle.into()), transfers, pace);
        Ok(())
    }
}

impl Geometries {
    /// The renderable that holds a mesh's sets.
    fn sets_for(&mut self, mesh: GeometryHandle) -> Result<RenderableHandle, SceneError> {
        let source = self.mesh(mesh)?;
        if let Some(&sets) = self.instance_sets.get(&mesh.index()) {
            return Ok(sets);
        }
        let sets = self.register(InstanceSets::new(self.page(source.renderable).excerpt(source.shape)?))?;
        self.instance_sets.insert(mesh.index(), sets);
        Ok(sets)
    }

    fn sets_mut(&mut self, sets: RenderableHandle) -> &mut InstanceSets {
        self.renderables[sets.index()].get_mut().expect("a set is among those of its mesh")
    }

    pub(super) fn free_set(&mut self, Source { renderable, shape }: Source, mesh: u32) {
        self.sets_mut(renderable).remove(shape);
        self.renderables[renderable.index()].geometries -= 1;
        if self.renderables.remove_unused(renderable, |sets| sets.geometries).is_ok() {
            self.instance_sets.remove(&mesh);
        }
    }

    /// Gives the sets of a mesh that has changed a new renderable, since the layout of one must not change.
    pub(super) fn renew_sets(&mut self, mesh: u32) {
        let Some(&old) = self.instance_sets.get(&mesh) else { return };
        let source = self.source(mesh);
        let excerpt =
            self.page(source.renderable).excerpt(source.shape).expect("the mesh was checked against its sets");
        let sets = self.sets_mut(old).hand_over(excerpt);
        let count = self.renderables.remove_unused(old, |_| 0).expect("it was just used").geometries;
        let new = self.register(sets).expect("there was room for the old one");
        self.renderables[new.index()].geometries = count;
        self.instance_sets.insert(mesh, new);
        for whole in self.arena[mesh].wholes.clone() {
            if let Kind::Instances { source, .. } = &mut self.arena[whole].kind {
                source.renderable = new;
            }
        }
    }
}
