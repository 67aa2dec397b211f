//! Animations, as clips.

use indexmap::IndexMap;
use json::accessor::Type;
use json::animation::{Channel, Property as Path};

use super::document::{Document, known};
use super::{Result, each, invalid, json};
use crate::model::{ClipData, Interpolation, NodeData, Property, Track};

pub(super) fn clip(document: &Document<'_>, animation: &json::Animation, nodes: &[NodeData]) -> Result<ClipData> {
    let tracks = each(&animation.channels, "channel", |channel| track(document, animation, channel, nodes))?;
    let duration = tracks.iter().flatten().filter_map(|track| track.times.last().copied()).fold(0.0, f32::max);
    // Of several channels for one property only the last shows, so the others need not be sampled.
    let by_place = IndexMap::<_, _>::from_iter(tracks.into_iter().flatten().map(|it| (it.property.place.start, it)));
    Ok(ClipData { name: animation.name.clone(), duration, tracks: by_place.into_values().collect() })
}

/// There is none for a property of some extension, or for the weights of a node without morph targets.
fn track(
    document: &Document<'_>,
    animation: &json::Animation,
    channel: &Channel,
    nodes: &[NodeData],
) -> Result<Option<Track>> {
    let node = document.get(channel.target.node).map(|_| channel.target.node.value())?;
    let values = &nodes[node].values;
    let (place, kind) = match known(channel.target.path, "path") {
        Ok(Path::Translation) => (values.translation(), Type::Vec3),
        Ok(Path::Rotation) => (values.rotation(), Type::Vec4),
        Ok(Path::Scale) => (values.scale(), Type::Vec3),
        Ok(Path::MorphTargetWeights) if !values.weights().is_empty() => (values.weights(), Type::Scalar),
        _ => return Ok(None),
    };
    let sampler = animation
        .samplers
        .get(channel.sampler.value())
        .ok_or_else(|| invalid!("there is no sampler {}", channel.sampler))?;
    let (interpolation, per_key) = match known(sampler.interpolation, "interpolation")? {
        json::animation::Interpolation::Step => (Interpolation::Step, 1),
        json::animation::Interpolation::Linear => (Interpolation::Linear, 1),
        json::animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
    };
    let input = document.finite_floats(sampler.input, Type::Scalar)?;
    let (times, values) = (input.values.clone(), document.finite_floats(sampler.output, kind)?.values.clone());
    if times.is_empty() || !input.is_sorted {
        return Err(invalid!("its times are missing or out of order"));
    } else if values.len() != times.len() * per_key * place.len() {
        return Err(invalid!(
            "its {} keys need {} numbers, and have {}",
            times.len(),
            times.len() * per_key * place.len(),
            values.len()
        ));
    }
    Ok(Some(Track {
        property: Property { node, place, is_rotation: kind == Type::Vec4 },
        interpolation,
        times,
        values,
    }))
}
