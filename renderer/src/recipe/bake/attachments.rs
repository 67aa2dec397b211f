//! Decides which passes share a wgpu render pass, what each clears, stores and resolves, and which
//! images share a texture.

use super::{Attachment, BakedPass, Ending, Image, Segment, Storage};
use crate::{BakeError, Output};

pub(super) fn plan(
    passes: &[BakedPass],
    images: &mut Vec<Image>,
    ending: Ending,
    device: &wgpu::Device,
) -> Result<Vec<Segment>, BakeError> {
    let mut segments: Vec<Segment> = Vec::new();
    for (index, pass) in passes.iter().enumerate() {
        let attach = |(_, image)| Attachment { image, clears: false, stores: false, resolves_to: None };
        let colors = pass.attachments().filter(|&(output, _)| output == Output::Color).map(attach).collect();
        let depth = pass.attachments().find(|&(output, _)| output != Output::Color).map(attach);
        let segment = Segment { passes: index..index + 1, colors, depth };
        let images_of =
            |segment: &Segment| segment.attachments().map(|attachment| attachment.image).collect::<Vec<_>>();
        // wgpu allows a buffer only one kind of use in a render pass.
        let writes_buffer =
            passes[index.saturating_sub(1)..=index].iter().any(|pass| pass.plan.outputs.contains(&Output::Buffer));
        match segments.last_mut() {
            Some(last) if !writes_buffer && !images_of(last).is_empty() && images_of(last) == images_of(&segment) => {
                last.passes.end += 1
            }
            _ => segments.push(segment),
        }
    }
    check_sizes(&segments, passes, images, ending)?;
    add_multisampled_twins(&mut segments, passes, images, device)?;

    // The first and the last segment that uses each image.
    let mut lives = vec![None; images.len()];
    for (index, segment) in segments.iter().enumerate() {
        let attached =
            segment.attachments().flat_map(|attachment| [Some(attachment.image), attachment.resolves_to]).flatten();
        for image in attached.chain(passes[segment.passes.clone()].iter().flat_map(BakedPass::images_read)) {
            lives[image].get_or_insert((index, index)).1 = index;
        }
    }
    for (index, segment) in segments.iter_mut().enumerate() {
        for attachment in segment.colors.iter_mut().chain(&mut segment.depth) {
            let (storage, (first, last)) =
                (images[attachment.image].storage, lives[attachment.image].unwrap_or_default());
            let is_kept = storage == Storage::Persistent || (storage == Storage::Screen && ending.keeps_texture());
            attachment.clears = first == index && !is_kept;
            attachment.stores = last > index || storage != Storage::None;
        }
    }
    share_textures(images, &lives);
    Ok(segments)
}

fn check_sizes(segments: &[Segment], passes: &[BakedPass], images: &[Image], ending: Ending) -> Result<(), BakeError> {
    let size = |image: &Image| (image.size, ending.is_viewport && image.storage == Storage::Screen);
    for segment in segments {
        let mut attached = segment.attachments().map(|attachment| &images[attachment.image]);
        if let Some(first) = attached.next()
            && let Some(other) = attached.find(|other| size(other) != size(first))
        {
            let resources = [first, other].map(|image| image.name.clone());
            return Err(BakeError::SizeMismatch { pass: passes[segment.passes.start].name.to_string(), resources });
        }
    }
    Ok(())
}

/// Where depth is multisampled, colour goes to a multisampled twin. The twin is resolved into the
/// real image when something next uses that.
fn add_multisampled_twins(
    segments: &mut [Segment],
    passes: &[BakedPass],
    images: &mut Vec<Image>,
    device: &wgpu::Device,
) -> Result<(), BakeError> {
    // For each image: its twin, and the attachment that last wrote that without resolving it.
    let (mut twins, mut unresolved) = (vec![None; images.len()], vec![None::<(usize, usize)>; images.len()]);
    let mut has_own_samples: Vec<_> = images.iter().map(|image| image.storage == Storage::Persistent).collect();
    let mut resolves = Vec::new();
    for (index, segment) in segments.iter_mut().enumerate() {
        let samples = segment.depth.map_or(1, |depth| images[depth.image].samples);
        let refusal = |image: &Image, fault| {
            Err(BakeError::Target {
                pass: passes[segment.passes.start].name.to_string(),
                resource: image.name.clone(),
                fault,
            })
        };
        for image in passes[segment.passes.clone()].iter().flat_map(BakedPass::images_read) {
            resolves.extend(unresolved[image].take().map(|writer| (writer, image)));
        }
        if let Some(image) = segment
            .attachments()
            .map(|attachment| &images[attachment.image])
            .find(|image| !can_multisample(image, samples, device))
        {
            return refusal(image, "a format that the device cannot multisample that many times");
        }
        for (slot, attachment) in segment.colors.iter_mut().enumerate() {
            let image = attachment.image;
            if samples == 1 {
                resolves.extend(unresolved[image].take().map(|writer| (writer, image)));
                has_own_samples[image] = true;
            } else if has_own_samples[image] {
                return refusal(&images[image], "been drawn without multisampling, so it cannot now be drawn with it");
            } else {
                attachment.image = *twins[image].get_or_insert_with(|| {
                    images.push(Image { samples, storage: Storage::None, ..images[image].clone() });
                    images.len() - 1
                });
                unresolved[image] = Some((index, slot));
            }
        }
    }
    let at_the_end = unresolved.into_iter().enumerate().filter(|&(image, _)| images[image].storage == Storage::Screen);
    resolves.extend(at_the_end.filter_map(|(image, writer)| Some((writer?, image))));
    resolves.into_iter().for_each(|((segment, slot), image)| segments[segment].colors[slot].resolves_to = Some(image));
    Ok(())
}

fn can_multisample(image: &Image, samples: u32, device: &wgpu::Device) -> bool {
    let can = |format: wgpu::TextureFormat| {
        let flags = format.guaranteed_format_features(device.features()).flags;
        let resolves =
            format.has_depth_aspect() || flags.contains(wgpu::TextureFormatFeatureFlags::MULTISAMPLE_RESOLVE);
        flags.sample_count_supported(samples) && resolves
    };
    samples == 1 || image.format.is_none_or(can)
}

/// Gives each image the first texture of its kind that is free throughout its life.
fn share_textures(images: &mut [Image], lives: &[Option<(usize, usize)>]) {
    for (index, life) in lives.iter().enumerate() {
        let image = &images[index];
        images[index].storage = match (*life, image.storage) {
            (None, _) => Storage::None,
            (Some((first, last)), Storage::None) => {
                let is_taken = |number| {
                    images[..index].iter().zip(lives).any(|(other, life)| {
                        // Sizes are not compared, since different ones can come to the same pixels.
                        (other.format, other.samples, other.storage)
                            == (image.format, image.samples, Storage::Shared(number))
                            && life.is_some_and(|(start, end)| start <= last && first <= end)
                    })
                };
                Storage::Shared((0..).find(|&number| !is_taken(number)).unwrap_or_default())
            }
            (_, storage) => storage,
        };
    }
}
