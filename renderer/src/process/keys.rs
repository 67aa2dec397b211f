//! Each pass's table from batches to draw keys.
//!
//! Batches that a pass draws alike get one key: to the depth-first pass, all opaque materials are
//! the same. A table is updated only for the batches that were made or changed since it last was.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use indexmap::IndexSet;

use super::attachments::{DEPTH_FORMAT, HDR_FORMAT};
use super::pipelines::{PipelineId, PipelineKey, Pipelines, Subject};
use super::recipe::BakedPass;
use crate::batch::{Batch, Bookmark, EffectId};
use crate::handle::{SceneId, grown_to};
use crate::material::BindingSetId;
use crate::pass::DrawState;
use crate::sort::{DrawKey, DrawKeys, StateId};
use crate::{Effect, Output, PassPlan, PipelineSpec, RenderableHandle, Scene, Variant, VertexLayout};

/// What a table is for. Views that agree on all of it share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Occasion {
    pub(super) scene: SceneId,
    pub(super) pass: usize,
    pub(super) color_format: Option<wgpu::TextureFormat>,
    pub(super) view_is_mirrored: bool,
}

impl Occasion {
    pub(super) fn color_format(plan: &PassPlan, target: wgpu::TextureFormat) -> Option<wgpu::TextureFormat> {
        plan.output.map(|output| if output == Output::Hdr { HDR_FORMAT } else { target })
    }

    fn variant(&self, plan: &PassPlan, mirrored: bool, vertices: VertexLayout) -> Variant {
        Variant {
            purpose: plan.purpose,
            color_format: self.color_format,
            depth_format: plan.depth.then_some(DEPTH_FORMAT),
            samples: 1,
            front_face: if mirrored == self.view_is_mirrored { wgpu::FrontFace::Ccw } else { wgpu::FrontFace::Cw },
            vertices,
        }
    }
}

/// Its order is that of a sort by effect. The first field is for correctness: it keeps the effects
/// of one object in order. The others are for speed, with the costliest to change first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct State {
    position_in_meta_effect: u32,
    pipeline: PipelineId,
    /// A place in `effect_groups`.
    effect_group: Option<usize>,
    textures: Option<BindingSetId>,
    renderable: RenderableHandle,
}

/// What an effect said when asked for a variant.
#[derive(Clone, Copy)]
struct Answer {
    pipeline: PipelineId,
    effect_group: Option<usize>,
    material_textures: bool,
}

pub(super) struct KeyTable {
    pub(super) occasion: Occasion,
    pub(super) screen: Option<PipelineId>,
    pub(super) idle_frames: u32,
    bookmark: Bookmark,
    entries: Entries,
}

#[derive(Default)]
struct Entries {
    of_batch: Vec<u32>,
    keys: Vec<DrawKey>,
    key_numbers: HashMap<DrawKey, u32>,
    states: IndexSet<State, foldhash::fast::RandomState>,
    state_ranks: Vec<u32>,
    effect_groups: IndexSet<wgpu::BindGroup, foldhash::fast::RandomState>,
    /// The effects that those came from. Once one is gone, its resources must not be held here.
    group_owners: Vec<Weak<dyn Effect>>,
    answers: HashMap<(EffectId, RenderableHandle, bool), Option<Answer>>,
}

impl Entries {
    /// Forgets everything but its memory.
    fn clear(&mut self) {
        self.keys.clear();
        self.keys.push(DrawKey::default()); // `DrawKeys::DECLINED`
        self.key_numbers.clear();
        self.states.clear();
        self.state_ranks.clear();
        self.effect_groups.clear();
        self.group_owners.clear();
        self.answers.clear();
    }
}

impl KeyTable {
    pub(super) fn new(occasion: Occasion, plan: &PassPlan, pipelines: &mut Pipelines) -> Self {
        let screen = plan.screen.clone().map(|shader| {
            let depth_compare = wgpu::CompareFunction::Always;
            let spec = PipelineSpec { cull: None, depth_write: false, depth_compare, ..PipelineSpec::new(shader) };
            let variant = occasion.variant(plan, occasion.view_is_mirrored, VertexLayout::default());
            pipelines.number(PipelineKey { spec, variant, subject: Subject::Screen })
        });
        let mut entries = Entries::default();
        entries.clear();
        Self { occasion, screen, idle_frames: 0, bookmark: Bookmark::default(), entries }
    }

    pub(super) fn draw_keys(&self) -> DrawKeys<'_> {
        let Entries { of_batch, keys, state_ranks, .. } = &self.entries;
        DrawKeys { of_batch, keys, state_ranks }
    }

    #[inline]
    pub(super) fn pipeline(&self, state: StateId) -> PipelineId {
        self.entries.states[state.0 as usize].pipeline
    }

    pub(super) fn textures(&self, state: StateId) -> Option<BindingSetId> {
        self.entries.states[state.0 as usize].textures
    }

    #[inline]
    pub(super) fn resolve<'a>(&'a self, state: StateId, scene: &'a Scene, pipelines: &'a Pipelines) -> DrawState<'a> {
        let State { pipeline, effect_group, textures, renderable, .. } = self.entries.states[state.0 as usize];
        DrawState {
            pipeline: pipelines.get(pipeline),
            textures: textures.map(|set| scene.textures.bind_group(set)),
            effect: effect_group.map(|group| &self.entries.effect_groups[group]),
            renderable: scene.geometries.renderable(renderable),
            renderable_handle: renderable,
        }
    }

    /// Gives keys to the batches that are new to this table.
    pub(super) fn update(&mut self, scene: &Scene, pass: &BakedPass, pipelines: &mut Pipelines) {
        let Self { occasion, bookmark, entries, .. } = self;
        if scene.batches.outdates(*bookmark) || entries.group_owners.iter().any(|owner| owner.strong_count() == 0) {
            *bookmark = Bookmark::default();
            entries.clear();
        }
        // The bookmark moves only afterwards, in case an effect panics.
        let mut read = *bookmark;
        let changes = scene.batches.read_changes(&mut read).filter(|(_, _, batch)| batch.step == pass.plan.step);
        for (number, &(effect, look), batch) in changes {
            let source = scene.geometries.source(look.geometry);
            let answer = *entries.answers.entry((effect, source.renderable, look.mirrored)).or_insert_with(|| {
                let variant = occasion.variant(
                    &pass.plan,
                    look.mirrored,
                    scene.geometries.renderable(source.renderable).layout(),
                );
                let answer = ask(batch, variant, pipelines, &mut entries.effect_groups)?;
                entries.group_owners.extend(answer.effect_group.map(|_| Arc::downgrade(&batch.effect)));
                Some(answer)
            });
            let key = answer.map_or(DrawKeys::DECLINED, |Answer { pipeline, effect_group, material_textures }| {
                let textures = material_textures.then_some(look.bindings);
                let (state, _) = entries.states.insert_full(State {
                    position_in_meta_effect: effect.position(),
                    pipeline,
                    effect_group,
                    textures,
                    renderable: source.renderable,
                });
                let key = DrawKey { state: StateId(state as u32), shape: source.shape };
                *entries.key_numbers.entry(key).or_insert_with(|| {
                    entries.keys.push(key);
                    entries.keys.len() as u32 - 1
                })
            });
            *grown_to(&mut entries.of_batch, number, || DrawKeys::DECLINED) = key;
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
        }
    }
}

fn ask(
    batch: &Batch,
    variant: Variant,
    pipelines: &mut Pipelines,
    effect_groups: &mut IndexSet<wgpu::BindGroup, foldhash::fast::RandomState>,
) -> Option<Answer> {
    let spec = batch.effect.pipeline(&variant)?;
    let (layout, group) = batch.effect.bindings().map(|bindings| (bindings.layout, bindings.group)).unzip();
    Some(Answer {
        material_textures: spec.material_textures,
        effect_group: group.map(|group| effect_groups.insert_full(group).0),
        pipeline: pipelines.number(PipelineKey { spec, variant, subject: Subject::Objects(layout) }),
    })
}
