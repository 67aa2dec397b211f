//! A scene's instance sets.

use super::Scene;
use super::geometry::{Kind, Source};
use super::streaming::{Errand, Pace};
use crate::gpu::Transfer;
use crate::mesh::{InstanceSet, Placements};
use crate::{GeometryHandle, Placement, SceneError, Shape};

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
        let (staged, handle) = (Placements::stage(&self.device, copies)?, self.geometries.arena.reserve()?);
        self.add_staged_instances(handle, mesh, staged, Pace::NextFrame).map(|()| handle)
    }

    /// Stores a set behind a reserved handle, or gives the handle up.
    pub(super) fn add_staged_instances(
        &mut self,
        handle: GeometryHandle,
        mesh: GeometryHandle,
        (placements, transfers): (Placements, Vec<Transfer>),
        pace: Pace,
    ) -> Result<(), SceneError> {
        let made = self.instances_of(mesh, placements).and_then(|kind| Ok((self.geometries.measure(&kind)?, kind)));
        let (bounds, kind) = made.inspect_err(|_| self.geometries.arena.slots.reservations.release(handle))?;
        self.geometries.create(handle, kind, bounds, None);
        self.send(Errand::New(handle.into()), transfers, pace);
        Ok(())
    }

    fn instances_of(&mut self, mesh: GeometryHandle, placements: Placements) -> Result<Kind, SceneError> {
        let source = self.geometries.mesh(mesh)?;
        let excerpt = self.geometries.page(source.renderable).excerpt(source.shape)?;
        let renderable = self.geometries.register(InstanceSet { mesh: excerpt, placements })?;
        Ok(Kind::Instances { source: Source { renderable, shape: Shape(0) }, mesh: mesh.index() })
    }

    /// Gives a set whose mesh has changed a new renderable, since the layout of one must not change.
    pub(super) fn renew_instances(&mut self, geometry: u32) {
        let Kind::Instances { source, mesh } = self.geometries.arena[geometry].kind else { return };
        let placements = self.renderable::<InstanceSet>(source.renderable).map(|set| set.placements.clone());
        let mesh = self.geometries.arena.handle_in_use(mesh);
        let new = placements.and_then(|it| self.instances_of(mesh, it)).expect("the mesh was checked against its sets");
        let old = std::mem::replace(&mut self.geometries.arena[geometry].kind, new);
        self.release(old);
    }
}
