//! Plays clips, and fades between them.

use super::{Blueprint, Clip, Property};

/// A clip as it is played.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    /// The clip.
    pub clip: Clip,
    /// How many seconds into it it is.
    pub time: f32,
    /// How fast that runs: 0 pauses, and below 0 it runs backwards.
    pub speed: f32,
    /// Whether it starts again at its end. If not, it holds its last pose.
    pub repeats: bool,
    /// The seconds over which it takes over from what was playing.
    pub fade_in: f32,
    /// Whether what was playing goes on, wherever this clip has no keys.
    pub is_layered: bool,
}

impl Playback {
    /// From the start and over and over, at once, in place of all others.
    pub fn new(clip: Clip) -> Self {
        Self { clip, time: 0.0, speed: 1.0, repeats: true, fade_in: 0.0, is_layered: false }
    }
}

struct Layer {
    /// Without one, it is the rest pose.
    playback: Option<Playback>,
    fade_in: f32,
    age: f32,
}

impl Layer {
    fn weight(&self) -> f32 {
        if self.age < self.fade_in { self.age / self.fade_in } else { 1.0 }
    }

    fn is_layered(&self) -> bool {
        self.playback.is_some_and(|playback| playback.is_layered)
    }
}

/// Each layer is blended over the result of those before it, so a fade can begin during another.
#[derive(Default)]
pub(super) struct Player {
    layers: Vec<Layer>,
    /// All that their clips change, in order.
    pub(super) properties: Vec<Property>,
    /// As the blueprint lays them out.
    pub(super) values: Vec<f32>,
    /// A layer's own values, and then their blend.
    scratch: [Vec<f32>; 2],
    has_new_layers: bool,
}

impl Player {
    pub(super) fn new(blueprint: &Blueprint) -> Self {
        Self { values: blueprint.rest.clone(), ..Self::default() }
    }

    /// The clip must be one of the model's.
    pub(super) fn push(&mut self, playback: Option<Playback>, fade_in: f32) {
        self.layers.push(Layer { playback, fade_in, age: 0.0 });
        self.has_new_layers = true;
    }

    pub(super) fn playbacks(&self) -> impl DoubleEndedIterator<Item = &Playback> {
        self.layers.iter().flat_map(|layer| &layer.playback)
    }

    pub(super) fn playbacks_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Playback> {
        self.has_new_layers = true;
        self.layers.iter_mut().flat_map(|layer| &mut layer.playback)
    }

    /// Returns whether the values of the properties have been written.
    pub(super) fn advance(&mut self, blueprint: &Blueprint, seconds: f32) -> bool {
        let mut is_changed = self.has_new_layers;
        for layer in &mut self.layers {
            is_changed |= layer.weight() < 1.0;
            layer.age += seconds.abs();
            if let Some(Playback { clip, time, speed, repeats, .. }) = &mut layer.playback {
                let (duration, later) =
                    (blueprint.clips.get(clip.0).map_or(0.0, |it| it.duration), *time + *speed * seconds);
                let later =
                    if *repeats && duration > 0.0 { later.rem_euclid(duration) } else { later.clamp(0.0, duration) };
                is_changed |= std::mem::replace(time, later) != later;
            }
        }
        if is_changed {
            self.evaluate(blueprint);
        }
        is_changed
    }

    fn evaluate(&mut self, blueprint: &Blueprint) {
        let clip_of = |layer: &Layer| layer.playback.and_then(|it| Some((blueprint.clips.get(it.clip.0)?, it.time)));
        let Self { layers, properties, values, scratch: [own, blend], has_new_layers, .. } = self;
        if std::mem::take(has_new_layers) {
            properties.clear();
            properties.extend(
                layers.iter().filter_map(clip_of).flat_map(|(clip, _)| &clip.tracks).map(|it| it.property.clone()),
            );
            properties.sort_unstable_by_key(|property| property.place.start);
            properties.dedup();
        }
        let copy = |from: &[f32], to: &mut [f32]| {
            properties
                .iter()
                .for_each(|Property { place, .. }| to[place.clone()].copy_from_slice(&from[place.clone()]));
        };
        // What is wholly covered goes, once its properties are back at rest.
        let covered = layers.iter().rposition(|layer| layer.weight() == 1.0 && !layer.is_layered()).unwrap_or(0);
        if layers.len() > 1 || layers.iter().any(|layer| layer.weight() < 1.0) {
            copy(&blueprint.rest, values);
        }
        *has_new_layers = layers.drain(..covered).count() > 0;
        // So does a layered clip that has been started again.
        let clip = |layer: &Layer| layer.playback.map(|it| it.clip);
        for index in (0..layers.len()).rev() {
            let repeats_it = |later: &Layer| later.weight() == 1.0 && clip(later) == clip(&layers[index]);
            if layers[index].is_layered() && layers[index + 1..].iter().any(repeats_it) {
                layers.remove(index);
            }
        }

        for layer in &*layers {
            let sample =
                |values: &mut [f32]| clip_of(layer).into_iter().for_each(|(clip, time)| clip.sample(time, values));
            if layer.weight() == 1.0 {
                sample(values);
                continue;
            }
            [&mut *own, &mut *blend].into_iter().for_each(|scratch| scratch.resize(values.len(), 0.0));
            copy(if layer.is_layered() { values } else { &blueprint.rest }, own);
            sample(own);
            for property @ Property { place, .. } in &*properties {
                property.blend(&values[place.clone()], &own[place.clone()], layer.weight(), &mut blend[place.clone()]);
            }
            copy(blend, values);
        }
    }
}
