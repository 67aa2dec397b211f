//! The textures and bind groups with which a baked recipe draws one view.

use std::sync::Arc;

use foldhash::HashMap;
use glam::UVec2;
use wgpu::{BindingResource, TextureFormat, TextureUsages};

use super::supplies::Supplies;
use super::uniforms::ViewUniforms;
use crate::gpu::{self, layouts};
use crate::recipe::bake::{Baked, BakedPass, Bound, Image, Storage};
use crate::{EnvironmentMap, FrameError, Resources, Sampler, Target, Wrap};

#[derive(Default)]
pub(super) struct Fittings {
    built_for: Option<Measurements>,
    /// By image. The screen and unused images have none.
    pub(super) textures: Vec<Option<Arc<Texture>>>,
    /// Group 0, by pass.
    pub(super) groups: Vec<Option<wgpu::BindGroup>>,
}

#[derive(PartialEq)]
struct Measurements {
    bake: u64,
    target: Option<(UVec2, TextureFormat)>,
    depth: Option<wgpu::TextureView>,
    frame_data: wgpu::Buffer,
    supplies: u64,
    owners: [u64; 2],
}

pub(super) struct Texture {
    pub(super) attachment: wgpu::TextureView,
    /// Without the stencil.
    pub(super) sampled: wgpu::TextureView,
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

/// What fittings are built from.
pub(super) struct Order<'a> {
    pub(super) baked: &'a Baked,
    pub(super) resources: &'a Resources,
    pub(super) constants: &'a wgpu::Buffer,
    pub(super) frame_data: &'a wgpu::Buffer,
    pub(super) target: &'a Target,
    pub(super) depth: Option<&'a wgpu::TextureView>,
    pub(super) supplies: &'a Supplies,
    /// The numbers of the view, and of the one beneath it.
    pub(super) owners: [u64; 2],
}

/// Builds fittings, out of textures that they share.
pub(super) struct Fitter {
    device: wgpu::Device,
    textures: HashMap<TextureKey, Arc<Texture>>,
    samplers: [wgpu::Sampler; 2],
}

impl Fitter {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let comparing = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let samplers = [Sampler { wrap: [Wrap::Clamp; 2], ..Default::default() }.create(device), comparing];
        Self { device: device.clone(), textures: HashMap::default(), samplers }
    }

    pub(super) fn drop_unused(&mut self) {
        self.textures.retain(|_, texture| Arc::strong_count(texture) > 1);
    }

    /// Builds `fittings` anew, unless they still fit.
    pub(super) fn fit(&mut self, fittings: &mut Fittings, order: &Order<'_>) -> Result<(), FrameError> {
        let wanted = Some(Measurements {
            bake: order.baked.number,
            target: order.baked.needs_fittings().then(|| (order.target.size(), order.target.format())),
            depth: order.depth.cloned(),
            frame_data: order.frame_data.clone(),
            supplies: order.supplies.edition,
            owners: order.owners,
        });
        if fittings.built_for == wanted {
            return Ok(());
        }
        let _span = tracing::info_span!("fit view").entered();
        let textures = order.baked.images.iter().map(|image| self.texture(image, order));
        let textures: Vec<_> = textures.collect::<Result<_, _>>()?;
        let bind = |pass: &BakedPass| {
            let group = gpu::checked(&self.device, || pass.records().then(|| self.bind(pass, &textures, order)));
            group.map_err(|cause| FrameError::Inputs { pass: pass.name.to_string(), cause })
        };
        let groups = order.baked.passes.iter().map(bind).collect::<Result<_, _>>()?;
        *fittings = Fittings { built_for: wanted, textures, groups };
        Ok(())
    }

    fn texture(&mut self, image: &Image, order: &Order<'_>) -> Result<Option<Arc<Texture>>, FrameError> {
        let owner = match image.storage {
            Storage::None | Storage::Screen => return Ok(None),
            Storage::Lent => {
                return order.depth.map(|view| Texture::lent(view, image, order.target).map(Arc::new)).transpose();
            }
            Storage::Shared(turn) => Owner::Shared(turn, image.format.is_none()),
            Storage::Persistent => {
                Owner::View(order.owners[usize::from(image.is_shared_with_overlays)], image.name.clone())
            }
        };
        let (format, size) = (image.format.unwrap_or(order.target.format()), image.size.pixels(order.target.size()));
        let key = TextureKey { format, size, samples: image.samples, owner };
        if let Some(texture) = self.textures.get(&key) {
            return Ok(Some(texture.clone()));
        }
        let made = gpu::checked(&self.device, || Texture::new(&self.device, &image.name, &key));
        let made = Arc::new(made.map_err(|cause| FrameError::Resource { name: image.name.clone(), cause })?);
        Ok(Some(self.textures.entry(key).or_insert(made).clone()))
    }

    fn bind(&self, pass: &BakedPass, textures: &[Option<Arc<Texture>>], order: &Order<'_>) -> wgpu::BindGroup {
        let Order { baked, resources, .. } = *order;
        let uniform = |buffer, bytes: std::ops::Range<usize>| {
            let (offset, size) = (bytes.start as u64, wgpu::BufferSize::new(bytes.len() as u64));
            BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
        };
        let is_for_shaders =
            |(input, _): &(&crate::Input, &Bound)| pass.setup.inputs.0.iter().any(|binding| binding.name == input.name);
        let inputs =
            pass.plan.inputs.iter().zip(&pass.inputs).filter(is_for_shaders).filter_map(|(_, &bound)| match bound {
                Bound::Absent => None,
                Bound::Image(image) => Some(BindingResource::TextureView(&textures[image].as_ref()?.sampled)),
                Bound::Resource(index) => {
                    let view = resources.bound(bound).or(resources.bound(bound).map(EnvironmentMap::view));
                    let constants = baked.constants.iter().find(|constants| constants.resource == index);
                    (view.map(BindingResource::TextureView))
                        .or(resources.bound(bound).map(wgpu::Buffer::as_entire_binding))
                        .or(constants.map(|constants| uniform(order.constants, constants.bytes.clone())))
                        .or(order.supplies.binding(baked, bound))
                }
            });
        let view = uniform(order.frame_data, 0..size_of::<ViewUniforms>());
        let all = [view].into_iter().chain(self.samplers.iter().map(BindingResource::Sampler)).chain(inputs);
        gpu::bind_group(&self.device, &pass.name, &layouts::view(&self.device, &pass.setup.inputs), all)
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
        Self::of(&texture)
    }

    fn lent(view: &wgpu::TextureView, image: &Image, target: &Target) -> Result<Self, FrameError> {
        let (texture, UVec2 { x: width, y: height }) = (view.texture(), image.size.pixels(target.size()));
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        if (Some(texture.format()), texture.size(), texture.sample_count(), texture.mip_level_count())
            == (image.format, size, image.samples, 1)
            && texture.usage().contains(TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING)
        {
            return Ok(Self::of(texture));
        }
        let (format, samples) = (image.format.unwrap_or(target.format()), image.samples);
        let cause = format!(
            "the view's own needs {format:?}, {width}×{height}, {samples} sample(s), one level, RENDER_ATTACHMENT and TEXTURE_BINDING"
        );
        Err(FrameError::Resource { name: image.name.clone(), cause })
    }

    fn of(texture: &wgpu::Texture) -> Self {
        let aspect =
            if texture.format().has_depth_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All };
        let sampled = texture.create_view(&wgpu::TextureViewDescriptor { aspect, ..Default::default() });
        Self { attachment: texture.create_view(&Default::default()), sampled }
    }
}
