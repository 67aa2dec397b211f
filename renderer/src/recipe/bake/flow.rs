//! Follows each texture through the passes: which version a pass sees, whether it has been written,
//! and whether anything needs it.

use std::sync::Arc;

use foldhash::HashMap;

use super::bind::{BoundPass, BoundRecipe, Place};
use super::{BakedPass, Bound, Ending, Image, Storage};
use crate::recipe::SCREEN;
use crate::{BakeError, Output, PerView, Recipe, RenderTarget, TargetSize};

/// The passes that must run, and all versions of the targets.
pub(super) fn trace(
    recipe: &Recipe,
    bound: BoundRecipe,
    ending: Ending,
) -> Result<(Vec<BakedPass>, Vec<Image>), BakeError> {
    let mut versions = Versions { recipe, bound: &bound, ending, images: Vec::new(), current: HashMap::default() };
    // From the end, because it is the last version of the screen that must be the real one.
    let mut passes: Vec<_> = bound.passes.iter().rev().map(|pass| versions.bind(pass)).collect();
    passes.reverse();
    let images = versions.images;
    check_reads(recipe, &mut passes, &images)?;
    keep_needed(&mut passes, &images);
    if passes.iter().flat_map(BakedPass::attachments).any(|(_, image)| images[image].storage == Storage::Screen) {
        Ok((passes, images))
    } else {
        Err(BakeError::ScreenNotWritten)
    }
}

struct Versions<'a> {
    recipe: &'a Recipe,
    bound: &'a BoundRecipe,
    ending: Ending,
    images: Vec<Image>,
    current: HashMap<Place, usize>,
}

impl Versions<'_> {
    fn bind(&mut self, pass: &BoundPass) -> BakedPass {
        let outputs = pass.writes.iter().map(|&place| self.current(place)).collect();
        if pass.is_filter {
            pass.writes.iter().for_each(|&place| _ = self.add_version(place));
        }
        let input = |(place, input): (&Option<Place>, &crate::Input)| match *place {
            Some(place) if !input.needs_enabling() || self.bound.enabled.contains(&place) => self.current(place),
            _ => Bound::Absent,
        };
        let inputs = pass.reads.iter().zip(&pass.plan.inputs).map(input).collect();
        let (name, visitor, plan) = (pass.name.clone(), pass.visitor.clone(), pass.plan.clone());
        let on_request = pass.on_request.clone();
        BakedPass { name, visitor, plan, inputs, outputs, on_request, setup: Arc::default() }
    }

    fn current(&mut self, place: Place) -> Bound {
        self.current.get(&place).copied().map_or_else(|| self.add_version(place), Bound::Image)
    }

    /// Makes the version of a target that the passes before this point use.
    fn add_version(&mut self, place: Place) -> Bound {
        let is_last = !self.current.contains_key(&place);
        let samples = self.bound.samples.iter().find(|(other, _)| *other == place).map_or(1, |&(_, samples)| samples);
        let image = match place {
            Place::Screen => {
                let (format, storage) = if is_last {
                    (self.ending.depth, Storage::Screen)
                } else {
                    (Some(wgpu::TextureFormat::Rgba16Float), Storage::None)
                };
                let clear = self.ending.depth.map(|_| glam::Vec4::ZERO);
                let (name, size) = (SCREEN.into(), TargetSize::FULL);
                Image { name, format, size, samples, clear, storage, is_shared_with_overlays: false }
            }
            Place::Resource(index) => {
                let entry = &self.recipe.resources.entries[index];
                let Some(&RenderTarget { format, size, clear, is_persistent, is_shared_with_overlays }) =
                    entry.value.downcast_ref()
                else {
                    return Bound::Resource(index);
                };
                let storage = match (is_last, is_persistent) {
                    (true, _) if self.ending.lends_depth && entry.name == "depth" => Storage::Lent,
                    (true, true) => Storage::Persistent,
                    _ => Storage::None,
                };
                Image {
                    name: entry.name.clone(),
                    format: Some(format),
                    size,
                    samples,
                    clear,
                    storage,
                    is_shared_with_overlays,
                }
            }
        };
        self.current.insert(place, self.images.len());
        self.images.push(image);
        Bound::Image(self.images.len() - 1)
    }
}

/// Refuses reads of what has not been written. Optional ones become absent.
fn check_reads(recipe: &Recipe, passes: &mut [BakedPass], images: &[Image]) -> Result<(), BakeError> {
    let is_ever_written = |image| passes.iter().flat_map(BakedPass::attachments).any(|(_, other)| other == image);
    let is_kept = |(index, image): (usize, &Image)| image.storage == Storage::Persistent && is_ever_written(index);
    let mut is_written: Vec<_> = images.iter().enumerate().map(is_kept).collect();
    let mut supplied = Vec::new();
    for pass in passes {
        let names = |bound| {
            let resource = match bound {
                Bound::Image(image) => images[image].name.clone(),
                Bound::Resource(index) => recipe.resources.entries[index].name.clone(),
                Bound::Absent => String::new(),
            };
            (pass.name.to_string(), resource)
        };
        if let Some((_, &twice)) =
            pass.outputs.iter().enumerate().find(|&(index, bound)| pass.outputs[..index].contains(bound))
        {
            let (pass, resource) = names(twice);
            return Err(BakeError::WrittenTwice { pass, resource });
        }
        for (bound, input) in pass.inputs.iter_mut().zip(&pass.plan.inputs) {
            let is_there = match *bound {
                Bound::Image(image) => is_written[image],
                _ if recipe.resources.bound::<PerView>(*bound).is_some() => supplied.contains(bound),
                _ => continue,
            };
            if pass.outputs.contains(bound) {
                let (pass, resource) = names(*bound);
                return Err(BakeError::ReadAndWritten { pass, resource });
            } else if bound.image().is_some_and(|image| images[image].storage == Storage::Screen) {
                return Err(BakeError::ScreenRead { pass: pass.name.to_string() });
            } else if !is_there && input.is_optional {
                *bound = Bound::Absent;
            } else if !is_there {
                let (pass, resource) = names(*bound);
                return Err(BakeError::NeverWritten { pass, resource });
            }
        }
        supplied.extend(&pass.outputs);
        pass.attachments()
            .filter(|&(output, _)| output != Output::DepthTest)
            .for_each(|(_, image)| is_written[image] = true);
    }
    Ok(())
}

/// Drops the passes whose work would reach neither the screen nor a buffer.
fn keep_needed(passes: &mut Vec<BakedPass>, images: &[Image]) {
    let mut is_kept_for_next_frame: Vec<_> = images.iter().map(|image| image.storage == Storage::Screen).collect();
    let mut is_live = vec![false; passes.len()];
    // What a live pass reads from the previous frame makes its writers live, wherever they stand.
    loop {
        let mut is_needed = is_kept_for_next_frame.clone();
        let mut read = Vec::new();
        for (pass, is_live) in passes.iter().zip(&mut is_live).rev() {
            *is_live = pass.plan.outputs.contains(&Output::Buffer)
                || pass.plan.serves.is_some()
                || pass.supplies().iter().any(|output| read.contains(output))
                || pass.attachments().any(|(output, image)| output != Output::DepthTest && is_needed[image]);
            if *is_live {
                read.extend(&pass.inputs);
                pass.images_read()
                    .chain(pass.attachments().map(|(_, image)| image))
                    .for_each(|image| is_needed[image] = true);
            }
        }
        let lasts = |(image, is_needed): (&Image, bool)| {
            is_needed && matches!(image.storage, Storage::Screen | Storage::Persistent)
        };
        let kept: Vec<_> = images.iter().zip(is_needed).map(lasts).collect();
        if kept == std::mem::replace(&mut is_kept_for_next_frame, kept.clone()) {
            break;
        }
    }
    let mut is_live = is_live.into_iter();
    passes.retain(|_| is_live.next() == Some(true));
}
