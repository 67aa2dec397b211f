//! Checks a recipe and plans its frames, once.
//!
//! [`bind`] turns names into resources, [`flow`] follows each texture through the passes, and
//! [`attachments`] decides how they are loaded, stored and shared.

mod attachments;
mod bind;
mod ending;
mod flow;
mod mermaid;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use glam::Vec4;

pub(crate) use ending::Ending;

use super::{Recipe, TargetSize};
use crate::pass::{InputKind, WriteConstants};
use crate::shader::{Binding, BindingKind, Bindings};
use crate::{BakeError, Field, Output, PassPlan, PerView, Purpose, RenderingPass, RenderingStep, Steps};

/// The strictest alignment that a device may ask of a uniform.
pub(crate) const UNIFORM_ALIGNMENT: usize = 256;

/// One version of a target.
#[derive(Clone)]
pub(crate) struct Image {
    pub(crate) name: String,
    /// `None` is the format of the view's target.
    pub(crate) format: Option<wgpu::TextureFormat>,
    pub(crate) size: TargetSize,
    pub(crate) samples: u32,
    pub(crate) clear: Option<Vec4>,
    pub(crate) storage: Storage,
    pub(crate) is_shared_with_overlays: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    /// No live pass uses it.
    None,
    Screen,
    Persistent,
    /// In the view's own depth texture.
    Lent,
    /// Like images with the same number take turns in one texture.
    Shared(u32),
}

/// What an input or output is bound to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    Absent,
    Image(usize),
    Resource(usize),
}

/// A pass that runs.
pub(crate) struct BakedPass {
    pub(crate) name: Arc<str>,
    pub(crate) visitor: Arc<dyn RenderingPass>,
    pub(crate) plan: Arc<PassPlan>,
    pub(crate) inputs: Vec<Bound>,
    pub(crate) outputs: Vec<Bound>,
    /// The node that has to be asked for, if it is to run.
    pub(crate) on_request: Option<Arc<str>>,
    pub(crate) setup: Arc<Setup>,
}

/// All about a pass that decides its pipelines.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Setup {
    pub(crate) visit: Option<Selection>,
    pub(crate) colors: Vec<Option<wgpu::TextureFormat>>,
    pub(crate) depth: Option<wgpu::TextureFormat>,
    pub(crate) writes_depth: bool,
    pub(crate) samples: u32,
    pub(crate) inputs: Bindings,
}

/// The part of a [`Visit`](crate::Visit) that says which effects are drawn.
#[derive(PartialEq, Eq)]
pub(crate) struct Selection {
    pub(crate) step: RenderingStep,
    pub(crate) purpose: Purpose,
    pub(crate) or_else: Option<Purpose>,
    pub(crate) depth_bias: wgpu::DepthBiasState,
    pub(crate) unless: Option<Purpose>,
    pub(crate) priorities: RangeInclusive<i16>,
}

/// Neighbouring passes that share one wgpu render pass, or one pass that has none.
pub(crate) struct Segment {
    pub(crate) passes: Range<usize>,
    pub(crate) colors: Vec<Attachment>,
    pub(crate) depth: Option<Attachment>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub(crate) image: usize,
    pub(crate) clears: bool,
    pub(crate) stores: bool,
    pub(crate) resolves_to: Option<usize>,
}

impl Segment {
    pub(crate) fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.colors.iter().chain(&self.depth)
    }
}

/// A value that shaders read, and its place in the buffer of constants.
pub(crate) struct Constants {
    pub(crate) resource: usize,
    pub(crate) bytes: Range<usize>,
    pub(crate) write: WriteConstants,
}

#[derive(Default)]
pub(crate) struct Baked {
    /// No other bake has it.
    pub(crate) number: u64,
    pub(crate) passes: Vec<BakedPass>,
    pub(crate) segments: Vec<Segment>,
    pub(crate) images: Vec<Image>,
    pub(crate) constants: Vec<Constants>,
    /// The outputs that passes supply for each view, in their order.
    pub(crate) supplies: Vec<Bound>,
    /// The steps that any pass visits, even one that is off.
    pub(crate) known_steps: Steps,
    /// The steps that a live pass visits.
    pub(crate) live_steps: Steps,
}

fn steps_of(plan: &PassPlan) -> impl Iterator<Item = RenderingStep> {
    plan.visit.iter().map(|visit| visit.step).chain(plan.serves)
}

impl Baked {
    pub(crate) fn new(
        recipe: &Recipe,
        verdicts: &[bool],
        ending: Ending,
        device: &wgpu::Device,
    ) -> Result<Self, BakeError> {
        let bound = bind::bind(recipe, verdicts, ending, device)?;
        let known_steps = bound.steps;
        let (mut passes, mut images) = flow::trace(recipe, bound, ending)?;
        let segments = attachments::plan(&passes, &mut images, ending, device)?;

        let supplies = passes.iter().flat_map(BakedPass::supplies).copied().collect();
        let number = crate::handle::unique_number();
        let mut baked = Self { number, segments, images, supplies, known_steps, ..Self::default() };
        for pass in &mut passes {
            pass.setup = Arc::new(baked.set_up(pass, recipe, device.features()));
        }
        baked.live_steps = passes.iter().flat_map(|pass| steps_of(&pass.plan)).collect();
        Ok(Self { passes, ..baked })
    }

    /// The size of the buffer of constants.
    pub(crate) fn constant_bytes(&self) -> usize {
        self.constants.last().map_or(0, |last| last.bytes.end.next_multiple_of(UNIFORM_ALIGNMENT))
    }

    /// Whether a view needs any target or supply besides its own target.
    pub(crate) fn needs_fittings(&self) -> bool {
        !self.supplies.is_empty() || self.images.iter().any(|it| !matches!(it.storage, Storage::None | Storage::Screen))
    }

    pub(crate) fn needs_previous_transforms(&self) -> bool {
        self.passes.iter().filter_map(|pass| pass.plan.visit.as_ref()).any(|visit| visit.previous_transforms)
    }

    fn set_up(&mut self, pass: &BakedPass, recipe: &Recipe, features: wgpu::Features) -> Setup {
        let mut setup = Setup {
            visit: pass.plan.visit.as_ref().map(|visit| Selection {
                step: visit.step,
                purpose: visit.purpose,
                or_else: visit.or_else,
                depth_bias: visit.depth_bias,
                unless: visit.unless,
                priorities: visit.priorities.clone(),
            }),
            samples: 1,
            ..Setup::default()
        };
        for (output, image) in pass.attachments().map(|(output, image)| (output, &self.images[image])) {
            match output {
                Output::Color => setup.colors.push(image.format),
                _ => {
                    (setup.depth, setup.writes_depth, setup.samples) =
                        (image.format, output == Output::Depth, image.samples)
                }
            }
        }
        for (input, &bound) in pass.plan.inputs.iter().zip(&pass.inputs) {
            let texture = |format: wgpu::TextureFormat, samples: u32| {
                let aspect = format.has_depth_aspect().then_some(wgpu::TextureAspect::DepthOnly);
                let sample_type = format.sample_type(aspect, Some(features)).expect("binding checked the format");
                BindingKind::Texture { sample_type, multisampled: samples > 1 }
            };
            let per_view = recipe.resources.bound::<PerView>(bound).copied();
            let kind = match (input.kind, bound) {
                (_, Bound::Absent) | (InputKind::Value { constants: None, .. }, _) => continue,
                (_, Bound::Image(image)) => {
                    texture(self.images[image].format.expect("the screen is never read"), self.images[image].samples)
                }
                (InputKind::Texture, _) => match per_view {
                    Some(PerView::TextureArray) => BindingKind::TextureArray { is_depth: false },
                    Some(PerView::DepthArray) => BindingKind::TextureArray { is_depth: true },
                    Some(_) => texture(wgpu::TextureFormat::Rgba16Float, 1),
                    None => {
                        let view = recipe.resources.bound::<wgpu::TextureView>(bound);
                        texture(view.expect("binding checked the type").texture().format(), 1)
                    }
                },
                (InputKind::Environment, _) => BindingKind::Cube,
                (InputKind::Buffer(wgsl_type), _) => BindingKind::Buffer(wgsl_type),
                (InputKind::Value { constants: Some((fields, write)), .. }, Bound::Resource(resource)) => {
                    if !self.constants.iter().any(|constants| constants.resource == resource) {
                        let start = self.constant_bytes();
                        self.constants.push(Constants {
                            resource,
                            bytes: start..start + Field::total_bytes(fields),
                            write,
                        });
                    }
                    BindingKind::Constants(fields)
                }
            };
            setup.inputs.0.push(Binding { name: input.name, kind, is_for_vertices: per_view.is_none() });
        }
        setup
    }
}

impl BakedPass {
    /// Runs code of its visitor's, which is blamed for a panic.
    pub(crate) fn call<T>(&self, work: impl FnOnce(&dyn RenderingPass) -> T) -> T {
        crate::panics::blame(|| crate::Culprit::Pass(self.name.to_string()), || work(&*self.visitor))
    }

    pub(crate) fn supplies(&self) -> &[Bound] {
        if self.plan.outputs.contains(&Output::PerView) { &self.outputs } else { &[] }
    }

    /// Whether it has any commands to record.
    pub(crate) fn records(&self) -> bool {
        self.plan.outputs.iter().any(|&output| output != Output::PerView)
    }

    /// The images that it draws into or tests against.
    fn attachments(&self) -> impl Iterator<Item = (Output, usize)> {
        self.plan.outputs.iter().zip(&self.outputs).filter_map(|(&output, bound)| Some((output, bound.image()?)))
    }

    fn images_read(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|bound| bound.image())
    }
}

impl Bound {
    fn image(self) -> Option<usize> {
        if let Self::Image(image) = self { Some(image) } else { None }
    }
}
