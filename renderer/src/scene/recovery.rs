//! Moves a scene to a new device.

use super::{Scene, Streamed, commit};
use crate::gpu::{COMPRESSION, Outbox, Recovery};
use crate::mesh::{InstanceSets, MeshPage};
use crate::{MetaEffect, SceneError, Sky, SkySource};

impl Scene {
    /// Whether the meshes and textures that it is given from now on are kept on the CPU too: at first yes. That takes
    /// as much memory as they do on the device. Without it, they are
    /// [blank](Self::blank_assets) after a recovery.
    pub fn set_keeps_backups(&mut self, keeps_backups: bool) {
        self.keeps_backups = keeps_backups;
    }

    /// Moves to a new device after the old one is [lost](crate::FrameError::DeviceLost). All handles, editors and
    /// queued edits hold, and the next frame uploads everything. Give the result to each
    /// [process](crate::RenderingProcess::recover).
    ///
    /// The device needs the limits and the texture formats that the old one had. An effect that panics is in the
    /// next commit's report.
    ///
    /// ```
    /// # use renderq_renderer::*;
    /// # let open = || wgpu::Device::noop(&Default::default());
    /// # let (device, queue) = open();
    /// # let (mut scene, mut process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
    /// let mut view = View::new(Camera::default(), Target::offscreen(&device, 64, 64)?);
    /// device.destroy();
    /// assert_eq!(process.render(&mut scene, &[view.clone()]), Err(FrameError::DeviceLost));
    ///
    /// let (device, queue) = open();
    /// process.recover(&scene.recover(&device, &queue)?);
    /// view.target = Target::offscreen(&device, 64, 64)?;
    /// process.render(&mut scene, &[view])?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn recover(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Recovery, SceneError> {
        let _span = tracing::info_span!("recover").entered();
        check_succession(&self.device, device)?;
        self.hurry_all();
        self.forget_frames();
        (self.device, self.queue) = (device.clone(), queue.clone());

        let recovery = Recovery::new(device, self.recovery.as_ref());
        self.recovery = Some(recovery.clone());
        self.recover_assets(&recovery);
        self.recover_tables();
        if let Some(Sky { source: SkySource::Map(map), .. }) = &mut self.sky {
            map.recover(&recovery);
        }

        self.geometries.renderables.values_mut().iter_mut().flatten().for_each(|it| it.renderable.recover(&recovery));
        let sources = MetaEffect::from_iter(self.textures.arena.values().filter_map(|texture| texture.source.clone()));
        let effects = self.materials.arena.values().map(|material| &material.effects).chain([&sources]);
        self.report.refused.extend(effects.filter_map(|effects| Some(effects.recover(&recovery).err()?.into())));
        Ok(recovery)
    }

    /// The meshes and textures that had [no backup](Self::set_keeps_backups) at a recovery, and so show nothing
    /// until they are replaced.
    pub fn blank_assets(&self) -> impl Iterator<Item = Streamed> {
        let meshes = self.geometries.arena.iter().filter(|(_, it)| it.backup.is_blank());
        let textures = self.textures.arena.iter().filter(|(_, it)| it.stored.backup.is_blank());
        meshes.map(|(handle, _)| handle.into()).chain(textures.map(|(handle, _)| handle.into()))
    }

    fn recover_assets(&mut self, external: &Recovery) {
        // Apart from the game's, which is kept, so that nothing holds on to the old pages.
        let (own, geometries) = (&Recovery::new(&self.device, None), &mut self.geometries);
        for registered in geometries.renderables.values_mut().iter_mut().flatten() {
            registered.get_mut::<MeshPage>().into_iter().for_each(|page| page.move_buffers(own));
            registered.get_mut::<InstanceSets>().into_iter().for_each(|sets| sets.move_buffers(own));
        }
        geometries.morphs.remake(&self.device, &self.queue);
        self.textures.recover(own, external, &self.queue);

        let meshes = geometries.arena.values_mut().iter_mut().flatten().map(|it| &mut it.backup);
        let textures = self.textures.arena.values_mut().iter_mut().flatten().map(|it| &mut it.stored.backup);
        self.streaming.outbox = Outbox::default();
        self.streaming.outbox.next.extend(meshes.chain(textures).flat_map(|backup| backup.recover(own)).cloned());
    }

    fn recover_tables(&mut self) {
        let Self { device, objects, materials, poses, geometries, .. } = self;
        objects.transforms.recover(device);
        objects.previous_transforms.recover(device);
        objects.materials.recover(device);
        objects.values.recover(device);
        poses.column.recover(device);
        materials.table.recover(device);
        materials.mappings.recover(device);
        self.tables = commit::bind_tables(device, objects, materials, poses, geometries);
    }
}

/// The tables, the pages and what editors let through were all measured for the old device.
fn check_succession(old: &wgpu::Device, new: &wgpu::Device) -> Result<(), SceneError> {
    let sizes = |limits: wgpu::Limits| {
        [
            ("max_buffer_size", limits.max_buffer_size.min(u32::MAX.into())),
            ("max_storage_buffer_binding_size", limits.max_storage_buffer_binding_size.min(u32::MAX.into())),
            ("max_texture_dimension_2d", limits.max_texture_dimension_2d.into()),
            ("max_texture_array_layers", limits.max_texture_array_layers.into()),
        ]
    };
    let lower = sizes(old.limits()).into_iter().zip(sizes(new.limits())).find(|(old, new)| new.1 < old.1);
    let lacking = (old.features() & COMPRESSION) - new.features();
    match lower {
        Some(((name, old), _)) => Err(SceneError::LesserDevice(format!("a {name} of {old}"))),
        None if !lacking.is_empty() => Err(SceneError::LesserDevice(lacking.to_string())),
        None => Ok(()),
    }
}
