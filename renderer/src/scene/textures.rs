//! A scene's textures, and the binding sets through which materials read them.

use std::sync::Arc;

use foldhash::HashMap;
use wgpu::util::DeviceExt;

use super::Scene;
use super::retirement::Retired;
use crate::handle::{Arena, SceneId, kind};
use crate::interner::Interner;
use crate::material::BindingSetId;
use crate::texture::{PageId, TexturePages, TexturePlace};
use crate::{
    Effect, Material, MetaEffect, Sampler, SceneError, TextureBinding, TextureData, TextureError, TextureHandle, gpu,
};

pub(super) type Slots = [Option<TextureBinding>; Material::TEXTURES];

pub(super) struct Texture {
    place: TexturePlace,
    uses: usize,
    /// The effect that requests the views which draw it.
    source: Option<Arc<dyn Effect>>,
}

pub(crate) struct Textures {
    pub(super) arena: Arena<kind::Texture, Texture>,
    pub(super) pages: TexturePages,
    /// What empty slots show.
    white: wgpu::TextureView,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    layout: wgpu::BindGroupLayout,
    binding_sets: Interner<[Option<(PageId, Sampler)>; Material::TEXTURES], wgpu::BindGroup>,
}

impl Textures {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::TEXTURE_BINDING);
        let mut descriptor = gpu::texture_descriptor("white", glam::UVec2::ONE, format, usage);
        descriptor.texture_binding_view_dimension = Some(wgpu::TextureViewDimension::D2Array);
        let white = device.create_texture_with_data(queue, &descriptor, Default::default(), &[u8::MAX; 4]);
        let as_array =
            wgpu::TextureViewDescriptor { dimension: Some(wgpu::TextureViewDimension::D2Array), ..Default::default() };
        Self {
            arena: Arena::new(scene, u32::MAX),
            pages: TexturePages::default(),
            white: white.create_view(&as_array),
            samplers: HashMap::default(),
            layout: gpu::layouts::material_textures(device),
            binding_sets: Interner::default(),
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
        MetaEffect::from_shared(effects.effects().iter().cloned().chain(sources))
    }

    pub(super) fn check(&self, slots: &Slots) -> Result<(), SceneError> {
        slots.iter().flatten().try_for_each(|binding| self.arena.get(binding.texture).map(drop))
    }

    /// The layer of each of these checked slots.
    pub(super) fn layers(&self, slots: &Slots) -> [u16; Material::TEXTURES] {
        slots.map(|slot| slot.map_or(0, |binding| self.arena[binding.texture.index()].place.layer))
    }

    /// Takes a reference to these checked textures and to their binding set.
    pub(super) fn acquire(&mut self, device: &wgpu::Device, slots: &Slots) -> BindingSetId {
        let key = slots.map(|slot| {
            let TextureBinding { texture, sampler, .. } = slot?;
            let texture = &mut self.arena[texture.index()];
            texture.uses += 1;
            Some((texture.place.page, sampler))
        });
        BindingSetId(self.binding_sets.share(&key).unwrap_or_else(|| {
            let samplers = key.map(|slot| {
                let sampler = slot.map(|(_, sampler)| sampler).unwrap_or_default();
                self.samplers.entry(sampler).or_insert_with(|| sampler.create(device)).clone()
            });
            let resources: [_; 2 * Material::TEXTURES] = std::array::from_fn(|binding| match key.get(binding) {
                Some(slot) => {
                    wgpu::BindingResource::TextureView(slot.map_or(&self.white, |(page, _)| self.pages.view(page)))
                }
                None => wgpu::BindingResource::Sampler(&samplers[binding - Material::TEXTURES]),
            });
            self.binding_sets.add(key, gpu::bind_group(device, "material textures", &self.layout, resources))
        }))
    }

    pub(super) fn release(&mut self, slots: &Slots, set: BindingSetId) {
        slots.iter().flatten().for_each(|binding| self.arena[binding.texture.index()].uses -= 1);
        self.binding_sets.release(set.0);
    }

    /// Stores a texture behind a reserved handle, or gives the handle up.
    fn create(
        &mut self,
        handle: TextureHandle,
        place: Result<TexturePlace, TextureError>,
    ) -> Result<TextureHandle, SceneError> {
        let place = place.inspect_err(|_| self.arena.slots.reservations.release(handle))?;
        self.arena.fill(handle, Texture { place, uses: 0, source: None });
        Ok(handle)
    }
}

impl Scene {
    /// Copies an image and its mipmaps to the device.
    pub fn add_texture(&mut self, data: &TextureData) -> Result<TextureHandle, SceneError> {
        self.add_reserved_texture(self.textures.arena.reserve()?, data)
    }

    /// Lets materials show a texture that the game owns, such as the target of another view.
    pub fn add_external_texture(&mut self, texture: &wgpu::Texture) -> Result<TextureHandle, SceneError> {
        let (handle, place) = (self.textures.arena.reserve()?, self.textures.pages.add_external(&self.device, texture));
        self.textures.create(handle, place)
    }

    /// The same for a texture that `source` [requests views](Effect::request_views) for. Every material
    /// that shows it gets that effect too, so it is drawn while one of their objects is seen.
    pub fn add_requested_texture(
        &mut self,
        texture: &wgpu::Texture,
        source: Arc<dyn Effect>,
    ) -> Result<TextureHandle, SceneError> {
        let handle = self.add_external_texture(texture)?;
        self.textures.arena[handle.index()].source = Some(source);
        Ok(handle)
    }

    /// Removes a texture that no material shows.
    pub fn remove_texture(&mut self, texture: TextureHandle) -> Result<(), SceneError> {
        let removed = self.textures.arena.remove_unused(texture, |texture| texture.uses)?;
        self.retire(Retired::Texture(removed.place));
        Ok(())
    }

    pub(super) fn add_reserved_texture(
        &mut self,
        handle: TextureHandle,
        data: &TextureData,
    ) -> Result<TextureHandle, SceneError> {
        let place = self.textures.pages.add(&self.device, &self.queue, data);
        self.textures.create(handle, place)
    }
}
