//! The per-worker queues that culling fills.

use std::hash::BuildHasher;

use fearless_simd::{Simd, dispatch, f32x16, mask32x16, prelude::*, u32x16};
use glam::Vec3;
use rayon::prelude::*;
use renderq_culling::{Boxes, VisibleBlock, VisibleCluster, set_bits};

use crate::batch::Tag;
use crate::view::Judge;
use crate::{Aabb, Asked, RenderingStep, Scene, Steps};

/// One worker's (effect, renderable) pairs for one view, by step.
///
/// It is plain data. A worker has it to itself during the cull, so there is no lock. Each queue
/// takes a consecutive part of the walk, so none grows beyond its share of the frame, and laid end
/// to end they are the same whichever worker filled which.
#[derive(Default)]
#[repr(align(128))] // Keeps neighbours' counters off each other's cache lines.
pub struct RenderQueue {
    steps: [Pairs; RenderingStep::COUNT],
    pub(crate) requesters: Vec<RequestingPair>,
    pub(crate) visible: usize,
}

/// A pair whose effect wants to request views.
#[derive(Clone, Copy)]
pub(crate) struct RequestingPair {
    pub(crate) batch: u32,
    pub(crate) slot: u32,
    pub(crate) bounds: Aabb,
}

/// A pair is a batch and an object's slot. Its depth rides along, since the cull has the bounds
/// at hand. The columns are longer than `len`, so that whole vectors can be stored.
#[derive(Default)]
pub(crate) struct Pairs {
    batches: Vec<u32>,
    slots: Vec<u32>,
    depths: Vec<f32>,
    len: usize,
}

impl Pairs {
    pub(crate) fn batches(&self) -> &[u32] {
        &self.batches[..self.len]
    }

    pub(crate) fn slots(&self) -> &[u32] {
        &self.slots[..self.len]
    }

    /// The view-space depths of the centres of the objects' bounds.
    pub(crate) fn depths(&self) -> &[f32] {
        &self.depths[..self.len]
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.len + Boxes::LANES > self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let room = (2 * self.slots.len()).max(1024);
        self.batches.resize(room, 0);
        self.slots.resize(room, 0);
        self.depths.resize(room, 0.0);
    }

    #[inline]
    fn push(&mut self, batch: u32, slot: u32, depth: f32) {
        self.make_room();
        (self.batches[self.len], self.slots[self.len], self.depths[self.len]) = (batch, slot, depth);
        self.len += 1;
    }

    #[inline(always)]
    fn push_lanes<S: Simd>(&mut self, simd: S, lanes: u16, batches: u32x16<S>, slots: u32x16<S>, depths: f32x16<S>) {
        self.make_room();
        let (chosen, place) = (mask32x16::from_bitmask(simd, lanes.into()), self.len..self.len + Boxes::LANES);
        batches.compress(chosen).store_slice(&mut self.batches[place.clone()]);
        slots.compress(chosen).store_slice(&mut self.slots[place.clone()]);
        depths.compress(chosen).store_slice(&mut self.depths[place]);
        self.len += lanes.count_ones() as usize;
    }
}

/// What some workers have queued for one step, end to end.
#[derive(Clone, Copy)]
pub(crate) struct StepPairs<'a> {
    queues: &'a [RenderQueue],
    step: RenderingStep,
}

impl<'a> StepPairs<'a> {
    pub(crate) fn new(queues: &'a [RenderQueue], step: RenderingStep) -> Self {
        let last_used = queues.iter().rposition(|queue| queue.pair_count(step) > 0).unwrap_or(0);
        Self { queues: &queues[..queues.len().min(last_used + 1)], step }
    }

    #[inline]
    pub(crate) fn iter(self) -> impl Iterator<Item = &'a Pairs> {
        self.queues.iter().map(move |queue| queue.pairs(self.step))
    }

    pub(crate) fn len(self) -> usize {
        self.iter().map(|pairs| pairs.len).sum()
    }

    /// Cuts it into one part at least, and into no more than `most` otherwise.
    pub(crate) fn shares(self, most: usize) -> impl IndexedParallelIterator<Item = Self> + Clone {
        let (queues, shares) = (self.queues.len(), most.min(self.queues.len()).max(1));
        let share = move |index: usize| &self.queues[queues * index / shares..queues * (index + 1) / shares];
        (0..shares).into_par_iter().map(move |index| Self { queues: share(index), ..self })
    }
}

impl RenderQueue {
    /// How many pairs it holds for `step`.
    pub fn pair_count(&self, step: RenderingStep) -> usize {
        self.pairs(step).len
    }

    pub(crate) fn pairs(&self, step: RenderingStep) -> &Pairs {
        &self.steps[step.index()]
    }

    pub(crate) fn total_pairs(&self) -> usize {
        self.steps.iter().map(|pairs| pairs.len).sum()
    }

    /// The objects of each step that has any.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &[u32]> {
        self.steps.iter().filter(|pairs| pairs.len > 0).map(Pairs::slots)
    }

    /// A hash of its pairs. Those of several queues add up alike, however the pairs are shared out.
    pub(crate) fn digest(&self) -> u64 {
        let pairs = self.steps.iter().flat_map(|pairs| pairs.batches().iter().zip(pairs.slots()));
        pairs.map(|pair| foldhash::quality::FixedState::default().hash_one(pair)).fold(0, u64::wrapping_add)
    }

    pub(crate) fn clear(&mut self) {
        self.steps.iter_mut().for_each(|pairs| pairs.len = 0);
        self.requesters.clear();
        self.visible = 0;
    }
}

/// Puts each effect of each object that one view sees into that effect's step.
pub(crate) struct QueueFiller<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) judge: &'a Judge,
    pub(crate) steps: Steps,
    /// The bit of a [`Tag`] that hides an object from this view.
    pub(crate) hiding_bit: u32,
    pub(crate) eye: Vec3,
    pub(crate) depth_axis: Vec3,
}

impl QueueFiller<'_> {
    #[inline]
    pub(crate) fn fill(&self, queue: &mut RenderQueue, cluster: VisibleCluster<'_>) {
        queue.visible += cluster.count();
        if self.scene.batches.has_ladders() {
            return self.fill_with_levels(queue, cluster);
        }
        dispatch!(cluster.simd(), simd => {
            for block in cluster.blocks() {
                self.fill_block(simd, queue, block);
            }
        });
    }

    #[inline(never)]
    fn fill_with_levels(&self, queue: &mut RenderQueue, cluster: VisibleCluster<'_>) {
        dispatch!(cluster.simd(), simd => {
            // What levels are chosen by is scattered in memory, so all of it is asked for before any is used.
            for block in cluster.blocks() {
                for lane in set_bits(self.ladders(simd, &block)) {
                    self.judge.expect(self.scene, block.ids[lane]);
                }
            }
            for block in cluster.blocks() {
                let (ladders, mut tags) = (self.ladders(simd, &block), *block.tags);
                let too_small = if ladders == 0 { 0 } else { self.judge.choose_in_block(self.scene, &block, ladders, &mut tags) };
                queue.visible -= too_small.count_ones() as usize;
                self.fill_block(simd, queue, VisibleBlock { lanes: block.lanes & !too_small, tags: &tags, ..block });
            }
        });
    }

    /// The lanes that this view has to choose a level for.
    #[inline(always)]
    fn ladders<S: Simd>(&self, simd: S, block: &VisibleBlock<'_>) -> u16 {
        let flags = u32x16::load_array_ref(simd, block.tags) & (Tag::LADDER | self.hiding_bit);
        block.lanes & flags.simd_eq(Tag::LADDER).to_bitmask() as u16
    }

    #[inline(always)]
    fn fill_block<S: Simd>(&self, simd: S, queue: &mut RenderQueue, block: VisibleBlock<'_>) {
        let mut depths = f32x16::splat(simd, 0.0);
        for axis in 0..3 {
            depths +=
                (f32x16::load_array_ref(simd, &block.boxes.center[axis]) - self.eye[axis]) * self.depth_axis[axis];
        }
        let (tags, slots) = (u32x16::load_array_ref(simd, block.tags), u32x16::load_array_ref(simd, block.ids));

        // One round for each step among the lanes, which is nearly always one round.
        let mut waiting = block.lanes;
        while waiting != 0 {
            let first = Tag(block.tags[waiting.trailing_zeros() as usize]);
            let alike = waiting & (tags & !Tag::BATCH_MASK).simd_eq(first.0 & !Tag::BATCH_MASK).to_bitmask() as u16;
            waiting &= !alike;
            match first.only_step() {
                _ if first.0 & self.hiding_bit != 0 => queue.visible -= alike.count_ones() as usize,
                Some(step) if self.steps.has_index(step) => {
                    queue.steps[step].push_lanes(simd, alike, tags & Tag::BATCH_MASK, slots, depths);
                }
                Some(_) => {}
                None => self.take_detour(queue, VisibleBlock { lanes: alike, ..block }, &depths.to_array()),
            }
        }
    }

    #[inline(never)]
    fn take_detour(&self, queue: &mut RenderQueue, block: VisibleBlock<'_>, depths: &[f32; Boxes::LANES]) {
        for lane in set_bits(block.lanes) {
            let (slot, bounds) = (block.ids[lane], block.boxes.get(lane));
            let chain = self.scene.batches.chain(Tag(block.tags[lane]));
            for (number, batch) in chain.filter(|(_, it)| self.steps.contains(it.step)) {
                queue.steps[batch.step.index()].push(number, slot, depths[lane]);
                if batch.asked != Asked::Never {
                    queue.requesters.push(RequestingPair { batch: number, slot, bounds });
                }
            }
        }
    }
}
