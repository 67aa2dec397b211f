//! Turns the names in a recipe into resources, and checks their types and numbers. Nodes that are
//! off are checked too, so that switching one on brings no surprise.

use std::sync::Arc;

use wgpu::{TextureFormat, TextureUsages};

use super::Ending;
use crate::error::Nearest;
use crate::pass::InputKind;
use crate::recipe::{NodeKind, SCREEN};
use crate::{
    BakeError, EnvironmentMap, Input, Node, Output, PassPlan, PerView, Recipe, RenderTarget, RenderingPass, Steps,
    TargetSize, ViewOutput,
};

/// A resource, or the view's target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Screen,
    Resource(usize),
}

/// A pass that is on.
pub(super) struct BoundPass {
    pub(super) name: Arc<str>,
    pub(super) visitor: Arc<dyn RenderingPass>,
    pub(super) plan: Arc<PassPlan>,
    pub(super) reads: Vec<Option<Place>>,
    pub(super) writes: Vec<Place>,
    pub(super) is_filter: bool,
    pub(super) on_request: Option<Arc<str>>,
}

#[derive(Default)]
pub(super) struct BoundRecipe {
    pub(super) passes: Vec<BoundPass>,
    pub(super) steps: Steps,
    /// The values that a node which is on enables.
    pub(super) enabled: Vec<Place>,
    pub(super) samples: Vec<(Place, u32)>,
}

/// `verdicts` are those of the nodes' conditions, in order. Any that are missing are false.
pub(super) fn bind(
    recipe: &Recipe,
    verdicts: &[bool],
    ending: Ending,
    device: &wgpu::Device,
) -> Result<BoundRecipe, BakeError> {
    let nodes: Vec<_> = recipe.all_nodes().into_iter().map(|node| &*node.name).collect();
    let resources: Vec<_> = recipe.resources.names().chain([SCREEN]).collect();
    for (what, names) in [("passes or groups", &nodes), ("resources", &resources)] {
        if let Some((_, name)) = names.iter().enumerate().find(|&(index, name)| names[..index].contains(name)) {
            return Err(BakeError::DuplicateName { what, name: (*name).into() });
        }
    }
    let mut binder =
        Binder { recipe, device, ending, verdicts: verdicts.iter(), light: None, bound: Default::default() };
    let top = Inherited { targets: &[], is_on: true, on_request: None };
    ending.first().iter().chain(&recipe.nodes).try_for_each(|node| binder.add(node, top))?;
    ending.last(recipe, binder.light.take().as_deref()).iter().try_for_each(|node| binder.add(node, top))?;
    Ok(binder.bound)
}

struct Binder<'a> {
    recipe: &'a Recipe,
    device: &'a wgpu::Device,
    ending: Ending,
    verdicts: std::slice::Iter<'a, bool>,
    /// Once the view has all that it wants, the target that holds it.
    light: Option<String>,
    bound: BoundRecipe,
}

/// What a node takes from its groups.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    targets: &'a [String],
    is_on: bool,
    on_request: Option<&'a Arc<str>>,
}

impl Binder<'_> {
    fn add(&mut self, node: &Node, group: Inherited<'_>) -> Result<(), BakeError> {
        let is_met = node.condition.is_none() || self.verdicts.next() == Some(&true);
        let is_on = group.is_on && node.is_enabled && is_met && self.light.is_none();
        let on_request = node.is_on_request.then_some(&node.name).or(group.on_request);
        for name in &node.enables {
            let place = self.find(node, name)?;
            self.bound.enabled.extend(is_on.then_some(place));
        }
        if let Some((name, samples)) = &node.multisamples {
            let place = self.output(node, Output::Depth, name)?;
            self.bound.samples.extend(is_on.then_some((place, *samples)));
        }
        match &node.kind {
            NodeKind::Group(children) => {
                node.writes.iter().try_for_each(|name| self.find(node, name).map(drop))?;
                let targets = if node.writes.is_empty() { group.targets } else { &node.writes };
                children.iter().try_for_each(|child| self.add(child, Inherited { targets, is_on, on_request }))?;
            }
            NodeKind::Pass(visitor, plan) => {
                let (reads, writes) = (self.reads(node, plan)?, self.writes(node, plan, group.targets)?);
                self.bound.steps.0 |= super::steps_of(plan).collect::<Steps>().0;
                let is_background = plan.screen.is_some() && plan.outputs.contains(&Output::DepthTest);
                if is_on && !(is_background && self.ending.output == ViewOutput::Overlay) {
                    let (name, visitor, plan) = (node.name.clone(), visitor.clone(), plan.clone());
                    let (is_filter, on_request) = (node.is_filter, on_request.cloned());
                    self.bound.passes.push(BoundPass { name, visitor, plan, reads, writes, is_filter, on_request });
                }
            }
        }
        if let Some(name) = &node.lit_target {
            self.output(node, Output::Color, name)?;
            if is_on && self.ending.output == ViewOutput::Light {
                self.light = Some(name.clone());
            }
        }
        Ok(())
    }

    fn reads(&self, node: &Node, plan: &PassPlan) -> Result<Vec<Option<Place>>, BakeError> {
        if !node.reads.is_empty() || plan.inputs.iter().any(|input| !input.is_optional) {
            let named_here = plan.inputs.iter().filter(|input| input.resource.is_none());
            check_count(node, "inputs", named_here.count(), &node.reads)?;
        }
        let mut names = node.reads.iter().map(String::as_str);
        let mut name_of = |input: &Input| match input.resource {
            Some(name) => self.recipe.resources.names().find(|known| *known == name),
            None => names.next(),
        };
        plan.inputs.iter().map(|input| name_of(input).map(|name| self.input(node, input, name)).transpose()).collect()
    }

    fn writes(&self, node: &Node, plan: &PassPlan, group_targets: &[String]) -> Result<Vec<Place>, BakeError> {
        let count = |kinds: &[Output]| plan.outputs.iter().filter(|output| kinds.contains(output)).count();
        let (colors, depths) = (count(&[Output::Color]), count(&[Output::Depth, Output::DepthTest]));
        let limit = self.device.limits().max_color_attachments as usize;
        let draws = plan.visit.is_some() || plan.screen.is_some();
        let is_mixed = ![0, plan.outputs.len()].contains(&count(&[Output::PerView]));
        let is_idle = plan.outputs.is_empty() && plan.serves.is_none();
        if is_idle || is_mixed || depths > 1 || colors > limit || (draws && colors + depths == 0) {
            return Err(BakeError::Outputs { pass: node.name.to_string(), limit });
        }
        let mut names = node.writes.clone();
        if names.is_empty() && !group_targets.is_empty() {
            let is_depth = |name: &String| self.output(node, Output::Depth, name).is_ok();
            let (depth, color): (Vec<_>, Vec<_>) = group_targets.iter().cloned().partition(is_depth);
            for (what, wanted, given) in [("colour outputs", colors, &color), ("depth outputs", depths, &depth)] {
                check_count(node, what, wanted, if wanted == 0 { &[] } else { given })?;
            }
            let (mut color, mut depth) = (color.into_iter(), depth.into_iter());
            names = plan
                .outputs
                .iter()
                .filter_map(|&output| if output == Output::Color { color.next() } else { depth.next() })
                .collect();
        }
        check_count(node, "outputs", plan.outputs.len(), &names)?;
        self.check_targets(node, &names)?;
        plan.outputs.iter().zip(&names).map(|(&output, name)| self.output(node, output, name)).collect()
    }

    fn check_targets(&self, node: &Node, names: &[String]) -> Result<(), BakeError> {
        let mut bytes = 0u32;
        for (name, target) in
            names.iter().filter_map(|name| Some((name, self.recipe.resources.get::<RenderTarget>(name).ok()?)))
        {
            if let Some((cost, alignment)) =
                target.format.target_pixel_byte_cost().zip(target.format.target_component_alignment())
            {
                bytes = bytes.next_multiple_of(alignment) + cost;
            }
            let fault = if node.is_filter && target.is_persistent {
                "a history that a filter would lose: write another target, and copy that back"
            } else if bytes > self.device.limits().max_color_attachment_bytes_per_sample {
                "more bytes per pixel than the device allows beside the pass's other targets"
            } else {
                continue;
            };
            return Err(BakeError::Target { pass: node.name.to_string(), resource: name.clone(), fault });
        }
        Ok(())
    }

    fn input(&self, node: &Node, input: &Input, name: &str) -> Result<Place, BakeError> {
        let (place, resources) = (self.find(node, name)?, &self.recipe.resources);
        let can_sample = |view: &wgpu::TextureView, layers| {
            let texture = view.texture();
            texture.usage().contains(TextureUsages::TEXTURE_BINDING)
                && (texture.dimension(), texture.sample_count()) == (wgpu::TextureDimension::D2, 1)
                && texture.depth_or_array_layers() >= layers
                && texture.format().sample_type(None, Some(self.device.features())).is_some()
        };
        let per_view = resources.get::<PerView>(name).ok().copied();
        let (fits, wanted) = match input.kind {
            InputKind::Texture => (
                place == Place::Screen
                    || per_view.is_some_and(|kind| !matches!(kind, PerView::Buffer | PerView::Cube))
                    || self.target(node, name)?.is_some()
                    || resources.get(name).is_ok_and(|view| can_sample(view, 1)),
                "a target, or a view of a 2D texture that can be sampled",
            ),
            InputKind::Environment => (
                per_view == Some(PerView::Cube)
                    || resources.get(name).is_ok_and(|map: &EnvironmentMap| can_sample(map.view(), 6)),
                "an environment map of six faces that can be sampled",
            ),
            InputKind::Buffer(_) => (
                per_view == Some(PerView::Buffer)
                    || resources
                        .get::<wgpu::Buffer>(name)
                        .is_ok_and(|buffer| buffer.usage().contains(wgpu::BufferUsages::STORAGE)),
                "a buffer with STORAGE usage",
            ),
            InputKind::Value { id, type_name, .. } => (
                matches!(place, Place::Resource(index) if (*resources.entries[index].value).type_id() == id),
                type_name,
            ),
        };
        if fits { Ok(place) } else { Err(self.wrong_type(node, name, place, wanted)) }
    }

    fn output(&self, node: &Node, output: Output, name: &str) -> Result<Place, BakeError> {
        let place = self.find(node, name)?;
        let format = if place == Place::Screen { self.ending.depth } else { self.target(node, name)? };
        let (fits, wanted) = match output {
            Output::Color => (format.map_or(place == Place::Screen, |it| it.has_color_aspect()), "a colour target"),
            Output::PerView => (self.recipe.resources.get::<PerView>(name).is_ok(), "a `PerView`"),
            Output::Depth | Output::DepthTest => {
                (format.is_some_and(|format| format.has_depth_aspect()), "a depth target")
            }
            Output::Buffer => (self.recipe.resources.get::<wgpu::Buffer>(name).is_ok(), "a buffer"),
        };
        if fits { Ok(place) } else { Err(self.wrong_type(node, name, place, wanted)) }
    }

    /// The format of the resource, if it is a target. One that the device cannot make is an error.
    fn target(&self, node: &Node, name: &str) -> Result<Option<TextureFormat>, BakeError> {
        let Ok(&RenderTarget { format, size, clear, .. }) = self.recipe.resources.get(name) else { return Ok(None) };
        let features = self.device.features();
        let can_render = features.contains(format.required_features())
            && (format.has_color_aspect() || format.has_depth_aspect())
            && format.guaranteed_format_features(features).allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT);
        let has_size = match size {
            TargetSize::Relative(share) => share > 0.0 && share.is_finite(),
            TargetSize::Pixels(size) => crate::texture::check_size(self.device, size).is_ok(),
        };
        let can_clear = clear
            .is_none_or(|clear| clear.is_finite() && (format.has_color_aspect() || (0.0..=1.0).contains(&clear.x)));
        let faults = [
            (can_render, "a format that the device cannot render to"),
            (has_size, "an impossible size"),
            (can_clear, "an impossible clear value"),
        ];
        match faults.into_iter().find(|&(is_fine, _)| !is_fine) {
            Some((_, fault)) => Err(BakeError::Target { pass: node.name.to_string(), resource: name.into(), fault }),
            None => Ok(Some(format)),
        }
    }

    fn find(&self, node: &Node, name: &str) -> Result<Place, BakeError> {
        let resources = &self.recipe.resources;
        let found = resources.names().position(|known| known == name).map(Place::Resource);
        found.or((name == SCREEN).then_some(Place::Screen)).ok_or_else(|| BakeError::UnknownName {
            pass: node.name.to_string(),
            resource: name.into(),
            nearest: Nearest::to(name, resources.names().chain([SCREEN])),
        })
    }

    fn wrong_type(&self, node: &Node, name: &str, place: Place, wanted: &'static str) -> BakeError {
        let found = match (place, self.recipe.resources.get::<RenderTarget>(name)) {
            (Place::Screen, _) if self.ending.depth.is_some() => "the screen of a view with a depth target".into(),
            (Place::Screen, _) => "the screen".into(),
            (_, Ok(target)) => format!("a target of {:?}", target.format),
            (Place::Resource(index), _) => format!("a {}", self.recipe.resources.entries[index].type_name),
        };
        BakeError::WrongType { pass: node.name.to_string(), resource: name.into(), found, wanted }
    }
}

fn check_count(node: &Node, what: &'static str, wanted: usize, given: &[String]) -> Result<(), BakeError> {
    if wanted == given.len() {
        Ok(())
    } else {
        Err(BakeError::WrongCount { pass: node.name.to_string(), what, wanted, given: given.into() })
    }
}
