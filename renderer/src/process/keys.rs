//! Each pass's table from batches to draw keys.
//!
//! Batches that a pass draws alike get one key: to the depth-first pass, all opaque materials are
//! the same. A table is updated only for the batches that were made or changed since it last was.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use indexmap::IndexSet;

use super::compiler::Subject;
use super::occasion::Occasion;
use super::pipelines::{PipelineId, Pipelines};
use crate::arena::grown_to;
use crate::batch::{Batch, Bookmark, EffectId};
use crate::effect::ask;

use crate::draws::{DrawKey, DrawKeys};
use crate::material::BindingSetId;
use crate::pass::DrawState;
use crate::recipe::bake::Selection;
use crate::renderable::StateId;
use crate::{Effect, PipelineSpec, RenderableHandle, Scene, Variant};

/// The effects' own bind groups.
#[derive(Default)]
struct EffectGroups {
    groups: IndexSet<wgpu::BindGroup, foldhash::fast::RandomState>,
    /// Once one of these is gone, its resources must not be held here.
    owners: Vec<Weak<dyn Effect>>,
}

/// Its order is that of a sort by effect. The first two fields are for correctness: the second
/// keeps the effects of one object in order. The others are for speed, with the costliest to change first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct State {
    priority: i16,
    position_in_meta_effect: u32,
    pipeline: PipelineId,
    /// A place in `effect_groups`.
    effect_group: Option<usize>,
    textures: Option<BindingSetId>,
    renderable: RenderableHandle,
    streams: bool,
    changes_with_time: bool,
}

/// What an effect said when asked for a variant.
#[derive(Clone, Copy)]
struct Answer {
    priority: i16,
    pipeline: PipelineId,
    effect_group: Option<usize>,
    material_textures: bool,
    changes_with_time: bool,
}

impl Answer {
    fn new(
        occasion: &Occasion,
        batch: &Batch,
        (mut spec, variant): (PipelineSpec, Variant),
        pipelines: &mut Pipelines,
        groups: &mut EffectGroups,
    ) -> Self {
        let (layout, group) = batch.effect.bindings().map(|bindings| (bindings.layout, bindings.group)).unzip();
        groups.owners.extend(group.as_ref().map(|_| Arc::downgrade(&batch.effect)));
        Self {
            // Taken out, since it makes no difference to the pipeline.
            priority: std::mem::take(&mut spec.priority),
            material_textures: spec.material_textures,
            changes_with_time: batch.effect.changes_with_time(variant.purpose),
            effect_group: group.map(|group| groups.groups.insert_full(group).0),
            pipeline: pipelines.number(occasion.pipeline(spec, variant, Subject::Objects(layout))),
        }
    }
}

pub(super) struct KeyTable {
    pub(super) occasion: Occasion,
    pub(super) idle_frames: u32,
    bookmark: Bookmark,
    entries: Entries,
}

#[derive(Default)]
struct Entries {
    of_batch: Vec<u32>,
    drawn_batches: usize,
    keys: Vec<DrawKey>,
    key_numbers: HashMap<DrawKey, u32>,
    states: IndexSet<State, foldhash::fast::RandomState>,
    state_ranks: Vec<u32>,
    /// Empty while all are 0.
    state_priorities: Vec<i16>,
    effect_groups: EffectGroups,
    answers: HashMap<(EffectId, RenderableHandle, bool), Option<Answer>>,
}

impl Entries {
    /// Forgets everything but its memory.
    fn clear(&mut self) {
        self.of_batch.clear();
        self.drawn_batches = 0;
        self.keys.clear();
        self.keys.push(DrawKey::default()); // `DrawKeys::DECLINED`
        self.key_numbers.clear();
        self.states.clear();
        self.state_ranks.clear();
        self.state_priorities.clear();
        self.effect_groups = EffectGroups::default();
        self.answers.clear();
    }
}

impl KeyTable {
    pub(super) fn new(occasion: Occasion) -> Self {
        let mut entries = Entries::default();
        entries.clear();
        Self { occasion, idle_frames: 0, bookmark: Bookmark::default(), entries }
    }

    pub(super) fn draw_keys(&self) -> DrawKeys<'_> {
        let Entries { of_batch, keys, state_ranks, state_priorities, .. } = &self.entries;
        DrawKeys { of_batch, keys, state_ranks, state_priorities, drawn_batches: self.entries.drawn_batches }
    }

    pub(super) fn pipelines(&self) -> impl Iterator<Item = PipelineId> {
        self.entries.states.iter().map(|state| state.pipeline)
    }

    #[inline]
    pub(super) fn pipeline(&self, state: StateId) -> PipelineId {
        self.entries.states[state.0 as usize].pipeline
    }

    /// That of a batch with this number, if the pass draws it.
    pub(super) fn pipeline_for(&self, number: u32, batch: &Batch) -> Option<PipelineId> {
        self.occasion.setup.visit.as_ref().filter(|visit| visit.step == batch.step)?;
        let key = self.entries.of_batch[number as usize];
        (key != DrawKeys::DECLINED).then(|| self.pipeline(self.entries.keys[key as usize].state))
    }

    #[inline]
    pub(super) fn changes_with_time(&self, state: StateId) -> bool {
        self.entries.states[state.0 as usize].changes_with_time
    }

    /// The renderable, if it streams.
    #[inline]
    pub(super) fn streaming(&self, state: StateId) -> Option<RenderableHandle> {
        let State { streams, renderable, .. } = self.entries.states[state.0 as usize];
        streams.then_some(renderable)
    }

    pub(super) fn textures(&self, state: StateId) -> Option<BindingSetId> {
        self.entries.states[state.0 as usize].textures
    }

    #[inline]
    pub(super) fn resolve<'a>(&'a self, state: StateId, scene: &'a Scene, pipelines: &'a Pipelines) -> DrawState<'a> {
        let State { pipeline, effect_group, textures, renderable, .. } = self.entries.states[state.0 as usize];
        let depth = &pipelines.key(pipeline).spec.depth;
        DrawState {
            pipeline: pipelines.get(pipeline).expect("draws without a pipeline were taken out"),
            stencil_reference: depth.stencil.is_enabled().then_some(depth.stencil_reference),
            textures: textures.map(|set| scene.textures.bind_group(set)),
            effect: effect_group.map(|group| &self.entries.effect_groups.groups[group]),
            renderable: scene.geometries.renderable(renderable),
            renderable_handle: renderable,
        }
    }

    /// Gives keys to the batches that are new to this table.
    pub(super) fn update(&mut self, scene: &Scene, pipelines: &mut Pipelines) {
        let Self { occasion, bookmark, entries, .. } = self;
        let Some(Selection { step, .. }) = occasion.setup.visit else { return };
        if scene.batches.outdates(*bookmark)
            || entries.effect_groups.owners.iter().any(|owner| owner.strong_count() == 0)
        {
            *bookmark = Bookmark::default();
            entries.clear();
        }
        // The bookmark moves only afterwards, in case an effect panics.
        let mut read = *bookmark;
        let changes = scene.batches.read_changes(&mut read).filter(|(_, _, batch)| batch.step == step);
        for (number, &(effect, look), batch) in changes {
            let source = scene.geometries.source(look.geometry);
            let answer = *entries.answers.entry((effect, source.renderable, look.mirrored)).or_insert_with(|| {
                let vertices = scene.geometries.renderable(source.renderable).layout();
                ask(&*batch.effect, |_| {
                    let spec = occasion.spec(batch, look.mirrored, vertices)?;
                    Some(Answer::new(occasion, batch, spec, pipelines, &mut entries.effect_groups))
                })
            });
            let key = answer.map_or(DrawKeys::DECLINED, |answer| {
                let Answer { priority, pipeline, effect_group, material_textures, changes_with_time } = answer;
                let textures = material_textures.then_some(look.bindings);
                let (state, _) = entries.states.insert_full(State {
                    priority,
                    position_in_meta_effect: effect.position(),
                    pipeline,
                    effect_group,
                    textures,
                    renderable: source.renderable,
                    streams: scene.geometries.renderable(source.renderable).streamed_bytes(source.shape).is_some(),
                    changes_with_time: changes_with_time
                        || scene.geometries.renderable(source.renderable).changes_with_time()
                        || textures.is_some_and(|set| scene.textures.has_external(set)),
                });
                let key = DrawKey { state: StateId(state as u32), shape: source.shape };
                *entries.key_numbers.entry(key).or_insert_with(|| {
                    entries.keys.push(key);
                    entries.keys.len() as u32 - 1
                })
            });
            let old = std::mem::replace(grown_to(&mut entries.of_batch, number, || DrawKeys::DECLINED), key);
            entries.drawn_batches += usize::from(key != DrawKeys::DECLINED);
            entries.drawn_batches -= usize::from(old != DrawKeys::DECLINED);
        }
        *bookmark = read;
        entries.rank_new_states();
    }
}

impl Entries {
    fn rank_new_states(&mut self) {
        if self.state_ranks.len() != self.states.len() {
            let mut by_rank: Vec<_> = (0..self.states.len()).collect();
            by_rank.sort_unstable_by_key(|&state| self.states[state]);
            self.state_ranks.resize(by_rank.len(), 0);
            (0..).zip(by_rank).for_each(|(rank, state)| self.state_ranks[state] = rank);
            if self.states.iter().any(|state| state.priority != 0) {
                self.state_priorities = self.states.iter().map(|state| state.priority).collect();
            }
        }
    }
}
