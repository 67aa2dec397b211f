//! Animations, as clips.

use json::accessor::Type;
use json::animation::{Channel, Property as Path};

use super::accessors::check_finite;
use super::document::{Document, known};
use super::{Result, each, invalid, json, within};
use crate::model::{ClipData, Interpolation, NodeData, Property, Track};

pub(super) fn clip(document: &Document<'_>, animation: &json::Animation, nodes: &[NodeData]) -> Result<ClipData> {
    let tracks = each(&animation.channels, "channel", |channel| track(document, animation, channel, nodes))?;
    let tracks = Vec::from_iter(tracks.into_iter().flatten());
    let duration = tracks.iter().filter_map(|track| track.times.last().copied()).fold(0.0, f32::max);
    Ok(ClipData { name: animation.name.clone(), duration, tracks })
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
    let read = |accessor, kind| {
        let (values, _) = document.floats(accessor, &[kind])?;
        check_finite(values).map(|()| values.clone()).map_err(within("accessor", accessor.value()))
    };
    let (times, values) = (read(sampler.input, Type::Scalar)?, read(sampler.output, kind)?);
    if times.is_empty() || !times.is_sorted() {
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
