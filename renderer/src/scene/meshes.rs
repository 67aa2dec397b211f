//! A scene's meshes, pooled in pages.

use std::sync::Arc;

use super::Scene;
use super::geometry::{Geometries, Kind, Source};
use super::retirement::Retired;
use super::streaming::{Errand, Pace};
use crate::gpu::{Backup, Transfer};
use crate::mesh::{Class, MeshPage, MorphPool, Rig, StagedMesh};

use crate::{GeometryHandle, MeshData, MeshPart, Occluder, RenderableHandle, SceneError};

/// A mesh that has its place on the device.
pub(super) struct StoredMesh {
    pub(super) source: Source,
    class: Class,
    rig: Option<Arc<Rig>>,
    pub(super) occluder: Option<Arc<Occluder>>,
    backup: Backup,
}

impl Geometries {
    pub(super) fn page(&self, page: RenderableHandle) -> &MeshPage {
        self.renderables[page.index()].get().expect("a mesh is in a page")
    }

    fn page_mut(&mut self, page: RenderableHandle) -> &mut MeshPage {
        self.renderables[page.index()].get_mut().expect("a mesh is in a page")
    }

    pub(super) fn mesh(&self, geometry: GeometryHandle) -> Result<Source, SceneError> {
        match self.arena.get(geometry)?.kind {
            Kind::Mesh(source) => Ok(source),
            _ => Err(SceneError::WrongGeometry("a mesh")),
        }
    }

    /// Finds room in the first page that has any.
    fn allocate(&mut self, device: &wgpu::Device, mesh: &StagedMesh) -> Result<Source, SceneError> {
        for index in 0..self.mesh_pages.len() {
            let renderable = self.mesh_pages[index];
            if let Some(shape) = self.page_mut(renderable).add(mesh) {
                return Ok(Source { renderable, shape });
            }
        }
        let pooled = self.mesh_pages.iter().map(|&page| self.page(page).room_for(mesh.class)).sum();
        let mut page = MeshPage::new(device, mesh, pooled);
        let shape = page.add(mesh).expect("the page was made to fit");
        let renderable = self.register(page)?;
        self.mesh_pages.push(renderable);
        Ok(Source { renderable, shape })
    }

    /// Those of a mesh that has changed, and of its instance sets.
    fn drop_occluders(&mut self, mesh: u32) {
        for geometry in self.arena[mesh].wholes.clone().into_iter().chain([mesh]) {
            self.set_occluder(geometry, None);
        }
    }

    /// Frees a mesh's memory, and its page with the last mesh in it.
    pub(super) fn free_mesh(&mut self, device: &wgpu::Device, source: Source) {
        self.morph_rows.remove(&source).into_iter().for_each(|rows| self.morphs.remove(device, rows));
        self.renderables[source.renderable.index()].geometries -= 1;
        self.page_mut(source.renderable).remove(source.shape);
        if let Ok(page) = self.renderables.remove_unused(source.renderable, |page| page.geometries) {
            self.mesh_pages.retain(|&page| page != source.renderable);
            self.bin.throw(page.renderable);
        }
    }
}

impl Scene {
    /// Copies a mesh to the device, for any number of objects to show.
    pub fn add_mesh(&mut self, mesh: &MeshData) -> Result<GeometryHandle, SceneError> {
        let (staged, handle) = (mesh.stage(self.allowance)?, self.geometries.arena.reserve()?);
        self.add_staged_mesh(handle, staged, Pace::NextFrame).map(|()| handle)
    }

    /// Makes every object that shows `geometry` show `mesh` instead, from the next frame on. It has no
    /// [occluder](Self::set_occluder) afterwards.
    pub fn replace_mesh(&mut self, geometry: GeometryHandle, mesh: &MeshData) -> Result<(), SceneError> {
        self.replace_with_staged_mesh(geometry, mesh.stage(self.allowance)?, Pace::NextFrame)
    }

    /// The same for a `mesh` that differs only in `part`, at a cost that follows that part. It must have as
    /// many vertices and indices as before, and the same extras, second UVs and topology. Its bounds can
    /// only grow. A mesh that can be posed is replaced whole.
    ///
    /// ```
    /// use renderq_renderer::{glam::*, *};
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// let mut ball = MeshData::sphere(1.0, 64);
    /// let geometry = scene.add_mesh(&ball)?;
    /// ball.positions[100..120].iter_mut().for_each(|position| *position *= 0.9);
    /// scene.update_mesh(geometry, &ball, MeshPart { vertices: 100..120, ..Default::default() })?;
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn update_mesh(&mut self, geometry: GeometryHandle, mesh: &MeshData, part: MeshPart) -> Result<(), SceneError> {
        if mesh.is_posable() {
            return self.replace_mesh(geometry, mesh);
        }
        self.update_with_staged_mesh(geometry, mesh.stage_part(self.allowance, &part)?, Pace::NextFrame)
    }

    /// Stores `mesh` behind a reserved handle, or gives the handle up.
    pub(super) fn add_staged_mesh(
        &mut self,
        handle: GeometryHandle,
        mesh: StagedMesh,
        pace: Pace,
    ) -> Result<(), SceneError> {
        let (StoredMesh { source, rig, backup, .. }, transfers) =
            self.store(mesh).inspect_err(|_| self.geometries.arena.slots.reservations.release(handle))?;
        let bounds = self.geometries.renderable(source.renderable).bounds(source.shape);
        self.geometries.create(handle, Kind::Mesh(source), bounds, rig);
        self.geometries.arena[handle.index()].backup = backup;
        self.send(Errand::New(handle.into()), transfers, pace);
        Ok(())
    }

    pub(super) fn replace_with_staged_mesh(
        &mut self,
        geometry: GeometryHandle,
        mesh: StagedMesh,
        pace: Pace,
    ) -> Result<(), SceneError> {
        if !matches!(self.geometries.arena.get(geometry)?.kind, Kind::Mesh(_) | Kind::Custom(_)) {
            return Err(SceneError::WrongGeometry("a mesh"));
        }
        self.check_fit(geometry.index(), mesh.class, mesh.rig.as_deref())?;
        let (stored, transfers) = self.store(mesh)?;
        self.send_replacement(Errand::ReplaceMesh(geometry, stored), transfers, pace);
        Ok(())
    }

    pub(super) fn update_with_staged_mesh(
        &mut self,
        geometry: GeometryHandle,
        part: StagedMesh,
        pace: Pace,
    ) -> Result<(), SceneError> {
        let next = match self.streaming.errand(geometry) {
            Some(Errand::ReplaceMesh(_, next)) => Some(next),
            _ => None,
        };
        let source = next.as_ref().map_or_else(|| self.geometries.mesh(geometry), |next| Ok(next.source))?;
        let page = self.geometries.page_mut(source.renderable);
        let (bounds, transfers) = page.address(source.shape, part)?;
        bounds.into_iter().for_each(|bounds| page.grow_bounds(source.shape, bounds));
        if let Some(next) = next {
            next.occluder = None;
            next.backup.patch(&transfers);
        } else {
            self.geometries.drop_occluders(geometry.index());
            self.geometries.arena[geometry.index()].backup.patch(&transfers);
        }
        self.send_update(geometry.into(), transfers, pace);
        Ok(())
    }

    fn store(&mut self, mut mesh: StagedMesh) -> Result<(StoredMesh, Vec<Transfer>), SceneError> {
        let geometries = &mut self.geometries;
        let rows = geometries.morphs.add(&self.device, &self.queue, std::mem::take(&mut mesh.morph_texels))?;
        mesh.place_morphs(MorphPool::address(&rows));
        let source = geometries.allocate(&self.device, &mesh)?;
        geometries.morph_rows.extend((!rows.is_empty()).then_some((source, rows)));
        geometries.renderables[source.renderable.index()].geometries += 1;
        let (class, rig) = (mesh.class, mesh.rig.take());
        let (_, transfers) = geometries.page(source.renderable).address(source.shape, mesh)?;
        let backup = Backup::of(&transfers, self.keeps_backups);
        Ok((StoredMesh { source, class, rig, occluder: None, backup }, transfers))
    }

    /// Refuses a mesh that some object or instance set could not show in place of `geometry`.
    fn check_fit(&self, geometry: u32, class: Class, rig: Option<&Rig>) -> Result<(), SceneError> {
        let record = &self.geometries.arena[geometry];
        let mut posed = record.users.slots().iter().filter(|&&slot| self.objects.outlines[slot as usize].is_posed());
        posed.try_for_each(|&slot| self.poses.check(self.poses.of_object(slot), rig))?;
        record.wholes.iter().try_for_each(|&whole| match self.geometries.arena[whole].kind {
            Kind::Levels(_) => self.check_fit(whole, class, rig),
            _ => class.check_instancing(),
        })
    }

    pub(super) fn swap_mesh(&mut self, geometry: GeometryHandle, stored: StoredMesh) {
        // Objects may have been given poses while it was on its way.
        if let Err(error) = self.check_fit(geometry.index(), stored.class, stored.rig.as_deref()) {
            self.discard_mesh(stored);
            return self.report.refused.push(error);
        }
        let record = &mut self.geometries.arena[geometry.index()];
        let old = std::mem::replace(&mut record.kind, Kind::Mesh(stored.source));
        (record.rig, record.backup) = (stored.rig, stored.backup);
        self.geometries.drop_occluders(geometry.index());
        self.geometries.set_occluder(geometry.index(), stored.occluder);
        self.note_arrival(geometry);
        self.release(old);
    }

    /// Tells all that shows a geometry that its data has been sent.
    pub(super) fn note_arrival(&mut self, geometry: GeometryHandle) {
        if let Ok(source) = self.geometries.mesh(geometry) {
            self.geometries.page_mut(source.renderable).note_arrival(source.shape);
            self.note_new_vertices(geometry.index());
        }
    }

    pub(super) fn discard_mesh(&mut self, stored: StoredMesh) {
        self.retire(Retired::Mesh(stored.source));
    }
}
