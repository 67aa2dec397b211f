//! A scene's materials, and their table on the device.

use glam::Vec4;

use super::users::Users;
use super::{Scene, textures};
use crate::error::check_range;
use crate::gpu::Column;
use crate::handle::{Arena, SceneId, kind};
use crate::material::BindingSetId;
use crate::{Material, MaterialHandle, MetaEffect, SceneError};

/// A material as `material.wesl` reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct MaterialRow {
    layers: [u16; Material::TEXTURES],
    parameters: [Vec4; Material::PARAMETERS],
}

const _: () = assert!(size_of::<MaterialRow>() == 128);

pub(super) struct MaterialRecord {
    pub(super) effects: MetaEffect,
    pub(super) bindings: BindingSetId,
    pub(super) users: Users,
    textures: textures::Slots,
}

pub(crate) struct Materials {
    pub(super) arena: Arena<kind::Material, MaterialRecord>,
    pub(super) table: Column<MaterialRow>,
}

impl Materials {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device) -> Self {
        Self {
            arena: Arena::new(scene, Column::<MaterialRow>::capacity(device)),
            table: Column::new(device, "materials", bytemuck::Zeroable::zeroed()),
        }
    }
}

impl Scene {
    /// Adds a material, such as a [`StandardMaterial`](crate::StandardMaterial).
    pub fn add_material(&mut self, material: impl Into<Material>) -> Result<MaterialHandle, SceneError> {
        let handle = self.materials.arena.reserve()?;
        self.add_reserved_material(handle, material.into()).map(|()| handle)
    }

    /// Changes a material for all objects that have it. New parameters cost one row's upload; new
    /// effects, or textures on other pages, also cost a little for each of those objects.
    pub fn replace_material(
        &mut self,
        handle: MaterialHandle,
        material: impl Into<Material>,
    ) -> Result<(), SceneError> {
        let (index, material) = (self.materials.arena.slots.check(handle)?, material.into());
        let row = self.material_row(&material)?;
        self.materials.table.update(index, row);

        let record = &mut self.materials.arena[index];
        let batched_as = (record.effects.id(), record.bindings);
        if record.textures != material.textures {
            let bindings = self.textures.acquire(&self.device, &material.textures);
            self.textures.release(&record.textures, record.bindings);
            (record.textures, record.bindings) = (material.textures, bindings);
        }
        record.effects = material.effects;
        if (record.effects.id(), record.bindings) != batched_as {
            for user in 0..record.users.slots().len() {
                self.rebatch(self.materials.arena[index].users.slots()[user]);
            }
        }
        Ok(())
    }

    /// Removes a material that no object has.
    pub fn remove_material(&mut self, material: MaterialHandle) -> Result<(), SceneError> {
        let removed = self.materials.arena.remove_unused(material, |material| material.users.slots().len())?;
        self.textures.release(&removed.textures, removed.bindings);
        Ok(())
    }

    /// Stores `material` behind a reserved handle, or gives the handle up.
    pub(super) fn add_reserved_material(
        &mut self,
        handle: MaterialHandle,
        material: Material,
    ) -> Result<(), SceneError> {
        let row =
            self.material_row(&material).inspect_err(|_| self.materials.arena.slots.reservations.release(handle))?;
        let Material { effects, textures, .. } = material;
        let bindings = self.textures.acquire(&self.device, &textures);
        self.materials.table.set(handle.index(), row);
        self.materials.arena.fill(handle, MaterialRecord { effects, bindings, textures, users: Users::default() });
        Ok(())
    }

    fn material_row(&self, material: &Material) -> Result<MaterialRow, SceneError> {
        check_range("material", bytemuck::cast_slice(&material.parameters))?;
        self.textures.check(&material.textures)?;
        Ok(MaterialRow { layers: self.textures.layers(&material.textures), parameters: material.parameters })
    }
}
