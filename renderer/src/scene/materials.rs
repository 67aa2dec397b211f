//! A scene's materials, and their table on the device.

use super::users::Users;
use super::{Scene, textures};
use crate::arena::{Arena, grown_to};
use crate::effect::MetaEffectId;
use crate::gpu::Column;
use crate::handle::{SceneId, kind};
use crate::material::BindingSetId;
use crate::range::check_range;
use crate::{Material, MaterialHandle, MetaEffect, SceneError, TextureHandle, UvMapping};

/// A material as `material.wesl` reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct MaterialRow {
    layers: [u16; Material::TEXTURES],
    parameters: [[u32; 4]; 7],
}

const _: () = assert!(size_of::<MaterialRow>() == 128);

/// For each texture slot: its transform's three columns, and 1 for the second UVs.
type Mappings = [[f32; 8]; Material::TEXTURES];

fn mappings(textures: &textures::Slots) -> Mappings {
    textures.each_ref().map(|slot| {
        let UvMapping { uses_second_uvs, transform } = slot.as_ref().map(|binding| binding.mapping).unwrap_or_default();
        let [a, b, c, d, x, y] = transform.to_cols_array();
        [a, b, c, d, x, y, uses_second_uvs.into(), 0.0]
    })
}

pub(super) struct MaterialRecord {
    /// The material's own, and then those that draw its textures.
    pub(super) effects: MetaEffect,
    own_effects: MetaEffectId,
    pub(super) bindings: BindingSetId,
    pub(super) users: Users,
    textures: KeptSlots,
}

/// Slots are large, and the materials that games have by the thousand often fill none.
struct KeptSlots(Option<Box<textures::Slots>>);

impl KeptSlots {
    fn new(slots: &textures::Slots) -> Self {
        Self(slots.iter().any(Option::is_some).then(|| Box::new(*slots)))
    }
}

impl std::ops::Deref for KeptSlots {
    type Target = textures::Slots;

    fn deref(&self) -> &Self::Target {
        self.0.as_deref().unwrap_or(&[None; Material::TEXTURES])
    }
}

impl MaterialRecord {
    pub(super) fn textures(&self) -> impl Iterator<Item = TextureHandle> {
        self.textures.iter().flatten().map(|binding| binding.texture)
    }
}

pub(crate) struct Materials {
    pub(super) arena: Arena<kind::Material, MaterialRecord>,
    pub(super) table: Column<MaterialRow>,
    /// By material, as far as the last that has one that is not the default.
    pub(super) mappings: Column<Mappings>,
    /// By material, as far as the last that has a bounds margin.
    pub(super) margins: Vec<f32>,
    /// Whether the graph is told which objects show through others.
    pub(super) are_surveyed: bool,
}

impl Materials {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device) -> Self {
        Self {
            arena: Arena::new(scene, Column::<Mappings>::capacity(device)),
            table: Column::new(device, "materials", bytemuck::Zeroable::zeroed()),
            mappings: Column::new(device, "UV mappings", mappings(&Default::default())),
            margins: Vec::new(),
            are_surveyed: false,
        }
    }

    /// Until the materials are surveyed, none counts as showing through.
    #[inline]
    pub(super) fn shows_through(&self, material: u32) -> bool {
        self.are_surveyed && self.arena[material].effects.traits().shows_through
    }

    #[inline]
    pub(super) fn margin(&self, material: u32) -> f32 {
        self.margins.get(material as usize).copied().unwrap_or(0.0)
    }

    /// Returns whether that changed it.
    fn set_margin(&mut self, material: u32, effects: &MetaEffect) -> bool {
        let is_changed = self.margin(material) != margin(effects);
        if is_changed {
            *grown_to(&mut self.margins, material, || 0.0) = margin(effects);
        }
        is_changed
    }
}

fn margin(effects: &MetaEffect) -> f32 {
    effects.effects().iter().map(|effect| effect.bounds_margin()).fold(0.0, f32::max)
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
        self.revisions.touch_material(index);
        if self.materials.set_margin(index, &material.effects) {
            self.changes.moved.extend(self.materials.arena[index].users.slots().iter().copied());
        }

        let record = &mut self.materials.arena[index];
        let batched_as = (record.effects.id(), record.bindings);
        let has_new_textures = *record.textures != material.textures;
        if has_new_textures || record.own_effects != material.effects.id() {
            (record.own_effects, record.effects) = (material.effects.id(), self.textures.effects_for(&material));
        }
        if has_new_textures {
            self.materials.mappings.update(index, mappings(&material.textures));
            let bindings = self.textures.acquire(&self.device, index, &material.textures);
            self.textures.release(index, &record.textures, record.bindings);
            (record.textures, record.bindings) = (KeptSlots::new(&material.textures), bindings);
        }
        for user in 0..if has_new_textures { record.users.slots().len() } else { 0 } {
            self.reconsider(self.materials.arena[index].users.slots()[user]);
        }
        self.rebatch_users(index, batched_as);
        Ok(())
    }

    /// Follows a material's textures to the places that they now have.
    pub(super) fn rebind_textures(&mut self, index: u32) {
        let (record, table) = (&mut self.materials.arena[index], &mut self.materials.table);
        table.update(index, MaterialRow { layers: self.textures.layers(&record.textures), ..table.get(index) });
        self.revisions.touch_material(index);
        let batched_as = (record.effects.id(), record.bindings);
        record.bindings = self.textures.acquire(&self.device, index, &record.textures);
        self.textures.release(index, &record.textures, batched_as.1);
        self.rebatch_users(index, batched_as);
    }

    fn rebatch_users(&mut self, index: u32, batched_as: (MetaEffectId, BindingSetId)) {
        let record = &self.materials.arena[index];
        if (record.effects.id(), record.bindings) != batched_as {
            for user in 0..record.users.slots().len() {
                self.rebatch(self.materials.arena[index].users.slots()[user]);
            }
        }
    }

    /// Removes a material that no object has.
    pub fn remove_material(&mut self, material: MaterialHandle) -> Result<(), SceneError> {
        let removed = self.materials.arena.remove_unused(material, |material| material.users.slots().len())?;
        self.textures.release(material.index(), &removed.textures, removed.bindings);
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
        let (own_effects, effects, textures) =
            (material.effects.id(), self.textures.effects_for(&material), KeptSlots::new(&material.textures));
        let bindings = self.textures.acquire(&self.device, handle.index(), &textures);
        self.materials.set_margin(handle.index(), &effects);
        self.materials.table.set(handle.index(), row);
        self.materials.mappings.update(handle.index(), mappings(&textures));
        let record = MaterialRecord { effects, own_effects, bindings, textures, users: Users::default() };
        self.materials.arena.fill(handle, record);
        Ok(())
    }

    fn material_row(&self, material: &Material) -> Result<MaterialRow, SceneError> {
        if material.parameters.is_out_of_range {
            return Err(SceneError::OutOfRange("material"));
        }
        material.effects.survey(self.materials.are_surveyed)?;
        self.recovery.iter().try_for_each(|recovery| material.effects.recover(recovery))?;
        check_range("bounds margin", &[margin(&material.effects)])?;
        self.textures.check(&material.textures)?;
        material
            .textures
            .iter()
            .flatten()
            .try_for_each(|it| check_range("UV mapping", &it.mapping.transform.to_cols_array()))?;
        Ok(MaterialRow { layers: self.textures.layers(&material.textures), parameters: material.parameters.words })
    }
}
