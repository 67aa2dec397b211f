//! What a process keeps for each view from frame to frame: its targets, its passes' bind groups,
//! and its history.

use std::sync::Arc;

use foldhash::HashMap;
use glam::UVec2;
use wgpu::{BindingResource, TextureFormat, TextureUsages};

use super::uniforms::{Moment, ViewUniforms};
use crate::gpu::{self, layouts};
use crate::handle::SceneId;
use crate::recipe::Edition;
use crate::recipe::bake::{Baked, BakedPass, Bound, Image, Storage};
use crate::{EnvironmentMap, FrameError, Recipe, Sampler, Target, Wrap};

/// A view that has not been drawn for this many frames is forgotten.
const IDLE_FRAMES: u32 = 120;

/// What makes a view the same one as in an earlier frame.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Identity {
    Named(SceneId, u64),
    /// Its place in the caller's list.
    Listed(SceneId, usize),
    Requested(wgpu::TextureView),
}

pub(super) struct Texture {
    pub(super) attachment: wgpu::TextureView,
    /// Without the stencil.
    sampled: wgpu::TextureView,
}

pub(super) struct ViewState {
    identity: Identity,
    idle_frames: u32,
    pub(super) previous: Option<Moment>,
    built_for: Option<([Edition; 2], UVec2, TextureFormat, wgpu::Buffer)>,
    /// By image. The screen and unused images have none.
    pub(super) textures: Vec<Option<Arc<Texture>>>,
    /// Group 0, by pass.
    pub(super) groups: Vec<wgpu::BindGroup>,
}

#[derive(PartialEq, Eq, Hash)]
struct TextureKey {
    format: TextureFormat,
    size: UVec2,
    samples: u32,
    owner: Owner,
}

#[derive(PartialEq, Eq, Hash)]
enum Owner {
    /// Views are drawn one after another, so they share these. The flag marks a screen's twin.
    Shared(u32, bool),
    View(u64, String),
}

/// What the views' state is built from.
pub(super) struct Sources<'a> {
    pub(super) device: &'a wgpu::Device,
    pub(super) recipe: &'a Recipe,
    pub(super) baked: &'a Baked,
    pub(super) frame_data: &'a wgpu::Buffer,
}

pub(super) struct ViewStates {
    /// Each with a number that no other has had.
    states: Vec<(u64, ViewState)>,
    states_made: u64,
    /// For each of this frame's views, its place in `states`.
    current: Vec<usize>,
    textures: HashMap<TextureKey, Arc<Texture>>,
    sampler: wgpu::Sampler,
}

impl ViewStates {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let sampler = Sampler { wrap: [Wrap::Clamp; 2], ..Default::default() }.create(device);
        Self { states: Vec::new(), states_made: 0, current: Vec::new(), textures: HashMap::default(), sampler }
    }

    pub(super) fn get(&self, view: usize) -> &ViewState {
        &self.states[self.current[view]].1
    }

    pub(super) fn remember(&mut self, view: usize, moment: Moment) {
        self.states[self.current[view]].1.previous = Some(moment);
    }

    pub(super) fn forget_history(&mut self) {
        self.states.iter_mut().for_each(|(_, state)| state.previous = None);
    }

    /// Finds or makes the state of each of this frame's views.
    pub(super) fn prepare<'a>(
        &mut self,
        views: impl Iterator<Item = (Identity, &'a Target)>,
        sources: &Sources<'_>,
    ) -> Result<(), FrameError> {
        self.states.retain_mut(|(_, state)| {
            state.idle_frames += 1;
            state.idle_frames < IDLE_FRAMES
        });
        self.current.clear();
        for (identity, target) in views {
            // Two views of one frame never share a state, even if they are given one name.
            let is_it = |(_, state): &(u64, ViewState)| state.identity == identity && state.idle_frames > 0;
            let index = self.states.iter().position(is_it).unwrap_or_else(|| {
                let (previous, built_for, textures, groups) = Default::default();
                self.states_made += 1;
                self.states.push((
                    self.states_made,
                    ViewState { identity, idle_frames: 0, previous, built_for, textures, groups },
                ));
                self.states.len() - 1
            });
            self.current.push(index);
            self.states[index].1.idle_frames = 0;
            let wanted = Some((sources.recipe.editions(), target.size(), target.format(), sources.frame_data.clone()));
            if self.states[index].1.built_for != wanted {
                self.build(index, target, sources)?;
                self.states[index].1.built_for = wanted;
            }
        }
        self.textures.retain(|_, texture| Arc::strong_count(texture) > 1);
        Ok(())
    }

    fn build(&mut self, index: usize, target: &Target, sources: &Sources<'_>) -> Result<(), FrameError> {
        let _span = tracing::info_span!("build view").entered();
        let (number, state) = &mut self.states[index];
        let texture = |image: &Image| {
            let owner = match image.storage {
                Storage::None | Storage::Screen => return Ok(None),
                Storage::Shared(turn) => Owner::Shared(turn, image.format.is_none()),
                Storage::Persistent => Owner::View(*number, image.name.clone()),
            };
            let (format, size) = (image.format.unwrap_or(target.format()), image.size.pixels(target.size()));
            let key = TextureKey { format, size, samples: image.samples, owner };
            if let Some(texture) = self.textures.get(&key) {
                return Ok(Some(texture.clone()));
            }
            let made = gpu::checked(sources.device, || Texture::new(sources.device, &image.name, &key));
            let made = Arc::new(made.map_err(|cause| FrameError::Resource { name: image.name.clone(), cause })?);
            Ok(Some(self.textures.entry(key).or_insert(made).clone()))
        };
        let textures: Vec<_> = sources.baked.images.iter().map(texture).collect::<Result<_, FrameError>>()?;
        let bind = |pass: &BakedPass| {
            let group = gpu::checked(sources.device, || bind_inputs(pass, &textures, &self.sampler, sources));
            group.map_err(|cause| FrameError::Inputs { pass: pass.name.to_string(), cause })
        };
        state.groups = sources.baked.passes.iter().map(bind).collect::<Result<_, _>>()?;
        state.textures = textures;
        Ok(())
    }
}

impl Texture {
    fn new(device: &wgpu::Device, name: &str, key: &TextureKey) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::TEXTURE_BINDING
            | if key.samples == 1 { TextureUsages::COPY_SRC } else { TextureUsages::empty() };
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            sample_count: key.samples,
            ..gpu::texture_descriptor(name, key.size, key.format, usage)
        });
        let aspect =
            if key.format.has_depth_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All };
        let sampled = texture.create_view(&wgpu::TextureViewDescriptor { aspect, ..Default::default() });
        Self { attachment: texture.create_view(&Default::default()), sampled }
    }

    pub(super) fn sampled(&self) -> &wgpu::TextureView {
        &self.sampled
    }
}

fn bind_inputs(
    pass: &BakedPass,
    textures: &[Option<Arc<Texture>>],
    sampler: &wgpu::Sampler,
    sources: &Sources<'_>,
) -> wgpu::BindGroup {
    let uniform = |offset: usize, bytes: usize| {
        BindingResource::Buffer(wgpu::BufferBinding {
            buffer: sources.frame_data,
            offset: offset as u64,
            size: wgpu::BufferSize::new(bytes as u64),
        })
    };
    let is_for_shaders =
        |(input, _): &(&crate::Input, &Bound)| pass.setup.inputs.0.iter().any(|binding| binding.name == input.name);
    let inputs =
        pass.plan.inputs.iter().zip(&pass.inputs).filter(is_for_shaders).filter_map(|(_, &bound)| match bound {
            Bound::Absent => None,
            Bound::Image(image) => Some(BindingResource::TextureView(&textures[image].as_ref()?.sampled)),
            Bound::Resource(index) => {
                let value = &sources.recipe.resources.entries[index].value;
                let view = value.downcast_ref().or(value.downcast_ref().map(|EnvironmentMap(view)| view));
                let constants = sources.baked.constants.iter().find(|constants| constants.resource == index);
                (view.map(BindingResource::TextureView))
                    .or(value.downcast_ref().map(wgpu::Buffer::as_entire_binding))
                    .or(constants.map(|constants| uniform(constants.bytes.start, constants.bytes.len())))
            }
        });
    let always = [uniform(0, size_of::<ViewUniforms>()), BindingResource::Sampler(sampler)];
    gpu::bind_group(
        sources.device,
        &pass.name,
        &layouts::view(sources.device, &pass.setup.inputs),
        always.into_iter().chain(inputs),
    )
}
