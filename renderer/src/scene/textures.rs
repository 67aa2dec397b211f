//! A scene's textures, and the binding sets through which materials read them.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Scene;
use super::retirement::Retired;
use super::streaming::{Errand, Pace};
use crate::arena::Arena;
use crate::gpu::{Backup, Recovery};
use crate::handle::{SceneId, kind};
use crate::interner::Interner;
use crate::material::BindingSetId;
use crate::texture::{PageId, StagedTexture, TexturePages, TexturePlace};
use crate::{Effect, Material, MetaEffect, Rect, Sampler, SceneError, TextureBinding, TextureData, TextureHandle, gpu};

pub(super) type Slots = [Option<TextureBinding>; Material::TEXTURES];

/// An image that has its place on the device.
pub(super) struct StoredTexture {
    pub(super) place: TexturePlace,
    pub(super) backup: Backup,
}

pub(super) struct Texture {
    pub(super) stored: StoredTexture,
    /// Those that show it, each with in how many slots.
    materials: IndexMap<u32, usize, foldhash::fast::RandomState>,
    /// The effect that requests the views which draw it.
    pub(super) source: Option<Arc<dyn Effect>>,
}

pub(crate) struct Textures {
    pub(super) arena: Arena<kind::Texture, Texture>,
    pub(super) pages: TexturePages,
    binder: Binder,
    binding_sets: Interner<BindingKey, wgpu::BindGroup>,
}

type BindingKey = [Option<(PageId, Sampler)>; Material::TEXTURES];

/// Makes the bind groups of binding sets.
struct Binder {
    /// What empty slots show.
    white: wgpu::TextureView,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    layout: wgpu::BindGroupLayout,
}

impl Binder {
    fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let (texture, white) =
            gpu::texture_array(device, "white", glam::UVec3::ONE, wgpu::TextureFormat::Rgba8Unorm, usage);
        queue.write_texture(texture.as_image_copy(), &[u8::MAX; 4], Default::default(), texture.size());
        Self { white, samplers: HashMap::default(), layout: gpu::layouts::material_textures(device) }
    }

    fn bind(&mut self, device: &wgpu::Device, key: &BindingKey, pages: &TexturePages) -> wgpu::BindGroup {
        let samplers = key.map(|slot| {
            let sampler = slot.map(|(_, sampler)| sampler).unwrap_or_default();
            self.samplers.entry(sampler).or_insert_with(|| sampler.create(device)).clone()
        });
        let views = key.iter().map(|slot| slot.map_or(&self.white, |(page, _)| pages.view(page)));
        let resources =
            views.map(wgpu::BindingResource::TextureView).chain(samplers.iter().map(wgpu::BindingResource::Sampler));
        gpu::bind_group(device, "material textures", &self.layout, resources)
    }
}

impl Textures {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let (pages, binding_sets) = Default::default();
        Self { arena: Arena::new(scene, u32::MAX), pages, binder: Binder::new(device, queue), binding_sets }
    }

    /// The game's textures get their successors from `external`.
    pub(super) fn recover(&mut self, own: &Recovery, external: &Recovery, queue: &wgpu::Queue) {
        self.pages.recover(own, external);
        self.binder = Binder::new(own.device(), queue);
        for (key, group) in self.binding_sets.iter_mut() {
            *group = self.binder.bind(own.device(), key, &self.pages);
        }
    }

    /// The bind group of a set that some material has.
    pub(crate) fn bind_group(&self, set: BindingSetId) -> &wgpu::BindGroup {
        self.binding_sets.get(set.0).expect("a material keeps its binding set alive").1
    }

    /// Whether a set that some material has reads `texture`.
    pub(crate) fn shows(&self, set: BindingSetId, texture: &wgpu::Texture) -> bool {
        self.pages_of(set).any(|page| self.pages.view(page).texture() == texture)
    }

    /// Whether a set that some material has reads a texture that can change behind the scene's back.
    pub(crate) fn has_external(&self, set: BindingSetId) -> bool {
        self.pages_of(set).any(|page| self.pages.is_external(page))
    }

    fn pages_of(&self, set: BindingSetId) -> impl Iterator<Item = PageId> {
        self.binding_sets.get(set.0).into_iter().flat_map(|(slots, _)| slots).flatten().map(|&(page, _)| page)
    }

    /// The effects of a checked material, and those that draw its textures.
    pub(super) fn effects_for(&self, Material { effects, textures, .. }: &Material) -> MetaEffect {
        let sources = textures.iter().flatten().filter_map(|slot| self.arena[slot.texture.index()].source.clone());
        if sources.clone().next().is_none() {
            return effects.clone();
        }
        effects.effects().iter().cloned().chain(sources).collect()
    }

    pub(super) fn check(&self, slots: &Slots) -> Result<(), SceneError> {
        slots.iter().flatten().try_for_each(|binding| self.arena.get(binding.texture).map(drop))
    }

    /// The layer of each of these checked slots.
    pub(super) fn layers(&self, slots: &Slots) -> [u16; Material::TEXTURES] {
        std::array::from_fn(|slot| {
            slots[slot].as_ref().map_or(0, |it| self.arena[it.texture.index()].stored.place.layer)
        })
    }

    /// Takes a material's reference to these checked textures and to their binding set.
    pub(super) fn acquire(&mut self, device: &wgpu::Device, material: u32, slots: &Slots) -> BindingSetId {
        let key = slots.each_ref().map(|slot| {
            let &TextureBinding { texture, sampler, .. } = slot.as_ref()?;
            let texture = &mut self.arena[texture.index()];
            *texture.materials.entry(material).or_default() += 1;
            Some((texture.stored.place.page, sampler))
        });
        let number = self.binding_sets.share(&key);
        BindingSetId(number.unwrap_or_else(|| self.binding_sets.add(key, self.binder.bind(device, &key, &self.pages))))
    }

    pub(super) fn release(&mut self, material: u32, slots: &Slots, set: BindingSetId) {
        for binding in slots.iter().flatten() {
            let materials = &mut self.arena[binding.texture.index()].materials;
            materials[&material] -= 1;
            if materials[&material] == 0 {
                materials.swap_remove(&material);
            }
        }
        self.binding_sets.release(set.0);
    }

    fn create(&mut self, handle: TextureHandle, stored: StoredTexture) {
        self.arena.fill(handle, Texture { stored, materials: IndexMap::default(), source: None });
    }
}

impl Scene {
    /// Copies an image and its mipmaps to the device.
    pub fn add_texture(&mut self, data: &TextureData) -> Result<TextureHandle, SceneError> {
        let (staged, handle) = (data.stage(self.allowance)?, self.textures.arena.reserve()?);
        self.add_staged_texture(handle, staged, Pace::NextFrame);
        Ok(handle)
    }

    /// Makes every material that shows `texture` show `data` instead, which may have another size or format.
    pub fn replace_texture(&mut self, texture: TextureHandle, data: &TextureData) -> Result<(), SceneError> {
        self.replace_with_staged_texture(texture, data.stage(self.allowance)?, Pace::NextFrame)
    }

    /// Sends a part of `data`, and what each mipmap shows of it, to a texture of the same size and format.
    ///
    /// ```
    /// use renderq_renderer::*;
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// let mut snow = TextureData::new(256, 256, ColorSpace::Srgb, &[255; 4 * 256 * 256])?;
    /// let texture = scene.add_texture(&snow)?;
    ///
    /// let footprint = Rect::new(100, 30, 4, 9);
    /// snow.paint(footprint, &[200; 4 * 4 * 9])?;
    /// scene.update_texture(texture, &snow, footprint)?;
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn update_texture(&mut self, texture: TextureHandle, data: &TextureData, part: Rect) -> Result<(), SceneError> {
        self.update_with_staged_texture(texture, data.stage_part(self.allowance, part)?, Pace::NextFrame)
    }

    /// Lets materials show a texture that the game owns, such as the target of another view.
    pub fn add_external_texture(&mut self, texture: &wgpu::Texture) -> Result<TextureHandle, SceneError> {
        let (place, handle) =
            (self.textures.pages.add_external(&self.device, texture)?, self.textures.arena.reserve()?);
        self.textures.create(handle, StoredTexture { place, backup: Backup::default() });
        Ok(handle)
    }

    /// The same for a texture that `source` [requests views](Effect::request_views) for. Every material
    /// that shows it gets that effect too, so it is drawn while one of their objects is seen.
    pub fn add_requested_texture(
        &mut self,
        texture: &wgpu::Texture,
        source: Arc<dyn Effect>,
    ) -> Result<TextureHandle, SceneError> {
        MetaEffect::from_iter([source.clone()]).survey(true)?;
        let handle = self.add_external_texture(texture)?;
        self.textures.arena[handle.index()].source = Some(source);
        Ok(handle)
    }

    /// Removes a texture that no material shows.
    pub fn remove_texture(&mut self, texture: TextureHandle) -> Result<(), SceneError> {
        let removed = self.textures.arena.remove_unused(texture, |texture| texture.materials.values().sum())?;
        self.cancel(texture);
        self.discard_texture(removed.stored.place);
        Ok(())
    }

    pub(super) fn add_staged_texture(&mut self, handle: TextureHandle, staged: StagedTexture, pace: Pace) {
        let (stored, transfers) = self.store_texture(staged);
        self.textures.create(handle, stored);
        self.send(Errand::New(handle.into()), transfers, pace);
    }

    pub(super) fn replace_with_staged_texture(
        &mut self,
        texture: TextureHandle,
        staged: StagedTexture,
        pace: Pace,
    ) -> Result<(), SceneError> {
        if self.textures.pages.is_external(self.textures.arena.get(texture)?.stored.place.page) {
            return Err(crate::TextureError::External.into());
        }
        let (stored, transfers) = self.store_texture(staged);
        self.send_replacement(Errand::ReplaceTexture(texture, stored), transfers, pace);
        Ok(())
    }

    pub(super) fn update_with_staged_texture(
        &mut self,
        texture: TextureHandle,
        part: StagedTexture,
        pace: Pace,
    ) -> Result<(), SceneError> {
        let stored = match self.streaming.errand(texture) {
            Some(Errand::ReplaceTexture(_, next)) => next,
            _ => &mut self.textures.arena.get_mut(texture)?.stored,
        };
        let transfers = self.textures.pages.address(stored.place, part)?;
        stored.backup.patch(&transfers);
        self.send_update(texture.into(), transfers, pace);
        Ok(())
    }

    fn store_texture(&mut self, staged: StagedTexture) -> (StoredTexture, Vec<gpu::Transfer>) {
        let (place, transfers) = self.textures.pages.add(&self.device, staged);
        (StoredTexture { place, backup: Backup::of(&transfers, self.keeps_backups) }, transfers)
    }

    pub(super) fn swap_texture(&mut self, texture: TextureHandle, stored: StoredTexture) {
        let record = &mut self.textures.arena[texture.index()];
        let old = std::mem::replace(&mut record.stored, stored).place;
        Vec::from_iter(record.materials.keys().copied()).into_iter().for_each(|it| self.rebind_textures(it));
        self.discard_texture(old);
    }

    /// A mask may have changed the shape of a shadow.
    pub(super) fn note_texture_update(&mut self, texture: TextureHandle) {
        self.textures.arena[texture.index()].materials.keys().for_each(|&it| self.revisions.touch_material(it));
    }

    pub(super) fn discard_texture(&mut self, place: TexturePlace) {
        self.retire(Retired::Texture(place));
    }
}
