//! Sorts object by object. Workers take a range of depths each, so that nothing is left to merge.

use std::ops::Range;

use rayon::prelude::*;

use super::{Draw, DrawKeys, RadixSort};
use crate::queue::{Pairs, StepPairs};

/// The pairs that are worth a task of their own.
const PAIRS_PER_TASK: usize = 12_288;
/// Each reads all depths, which limits how many are of use.
const MOST_TASKS: usize = 8;
/// So many pairs tell where to cut.
const SAMPLES: usize = 256;

/// A pair on its way through the radix sort.
#[derive(Clone, Copy, Default)]
struct Entry {
    order: u32,
    key: u32,
    slot: u32,
}

#[derive(Default)]
pub(super) struct ExactSort {
    shares: Vec<Share>,
}

#[derive(Default)]
struct Share {
    chosen: Pairs,
    entries: Vec<Entry>,
    sort: RadixSort<Entry>,
    /// Where each run of equal keys ends.
    ends: Vec<u32>,
    /// Their instances count from the share's first.
    draws: Vec<Draw>,
}

/// The order of an exact sort.
#[derive(Clone, Copy)]
pub(super) enum Rank<'a> {
    NearestFirst,
    FarthestFirst,
    /// By a function of the slot and the depth.
    By(&'a (dyn Fn(u32, f32) -> u32 + Sync)),
}

impl ExactSort {
    /// Replaces `instances` and `draws`. `serial_of` a slot orders equals.
    pub(super) fn sort(
        &mut self,
        pairs: StepPairs<'_>,
        (rank, keys): (Rank<'_>, DrawKeys<'_>),
        serial_of: &(impl Fn(u32) -> u64 + Sync),
        (instances, draws): (&mut Vec<u32>, &mut Vec<Draw>),
    ) {
        let most = if matches!(rank, Rank::By(_)) { 1 } else { MOST_TASKS.min(rayon::current_num_threads()) };
        let tasks = (pairs.len() / PAIRS_PER_TASK).clamp(1, most);
        self.shares.resize_with(self.shares.len().max(tasks), Share::default);
        let (shares, cuts) = (&mut self.shares[..tasks], cuts(pairs, tasks));
        shares.par_iter_mut().enumerate().with_max_len(1).for_each(|(task, share)| {
            let from_nearest = if matches!(rank, Rank::FarthestFirst) { tasks - 1 - task } else { task };
            share.fill(pairs, (tasks > 1).then(|| cuts[from_nearest]..cuts[from_nearest + 1]), rank, keys);
            share.sort(serial_of);
            share.list_draws(keys);
        });

        instances.clear();
        draws.clear();
        for share in shares {
            let first = instances.len() as u32;
            instances.extend(share.entries.iter().map(|entry| entry.slot));
            let mut own = share.draws.iter().map(|draw| Draw { first_instance: first + draw.first_instance, ..*draw });
            own.next().into_iter().for_each(|draw| draw.join_or_follow(draws));
            draws.extend(own);
        }
    }
}

/// The depths at which each of so many equal shares begins, and the last ends.
fn cuts(pairs: StepPairs<'_>, shares: usize) -> [f32; MOST_TASKS + 1] {
    let mut cuts = [f32::INFINITY; MOST_TASKS + 1];
    cuts[0] = f32::NEG_INFINITY;
    if shares > 1 {
        let stride = pairs.len() / SAMPLES;
        let sampled = pairs.iter().flat_map(|pairs| pairs.depths().iter().copied().step_by(stride));
        let mut samples: arrayvec::ArrayVec<f32, { 2 * SAMPLES }> = sampled.take(2 * SAMPLES).collect();
        samples.sort_unstable_by(f32::total_cmp);
        (1..shares).for_each(|share| cuts[share] = samples[samples.len() * share / shares]);
    }
    cuts
}

impl Share {
    fn fill(&mut self, pairs: StepPairs<'_>, depths: Option<Range<f32>>, rank: Rank<'_>, keys: DrawKeys<'_>) {
        let Self { chosen, entries, .. } = self;
        entries.clear();
        let mut add = |pairs: &Pairs| match rank {
            Rank::NearestFirst => entries.extend(entries_of(pairs, keys, |_, depth| super::float_key(depth))),
            Rank::FarthestFirst => entries.extend(entries_of(pairs, keys, |_, depth| !super::float_key(depth))),
            Rank::By(order_of) => entries.extend(entries_of(pairs, keys, order_of)),
        };
        for pairs in pairs.iter() {
            add(depths.clone().map_or(pairs, |depths| chosen.take_from(pairs, depths)));
        }
    }

    fn sort(&mut self, serial_of: impl Fn(u32) -> u64) {
        self.sort.sort(&mut self.entries, |entry| entry.order);
        // The order of the walk changes as objects come and go, so it must not decide ties. It
        // does keep the effects of one object in order.
        let mut rest = &mut self.entries[..];
        while let Some(first) = rest.array_windows().position(|[a, b]| a.order == b.order) {
            let count = rest[first..].iter().take_while(|entry| entry.order == rest[first].order).count();
            let ties;
            (ties, rest) = rest[first..].split_at_mut(count);
            (0..).zip(&mut *ties).for_each(|(position, entry)| entry.order = position);
            ties.sort_unstable_by_key(|entry| (serial_of(entry.slot), entry.order));
        }
    }

    /// Makes one draw of each run of equal keys.
    fn list_draws(&mut self, keys: DrawKeys<'_>) {
        self.draws.clear();
        self.ends.resize(self.entries.len(), 0);
        let (ends, mut runs) = (&mut self.ends[..], 0);
        // Without a branch, which nothing could foresee.
        for (end, [a, b]) in (1..).zip(self.entries.array_windows()) {
            ends[runs] = end;
            runs += usize::from(a.key != b.key);
        }
        let Some(last) = ends.get_mut(runs) else { return };
        *last = self.entries.len() as u32;
        let (entries, mut start) = (&self.entries[..], 0);
        self.draws.extend(ends[..=runs].iter().filter_map(|&end| {
            let start = std::mem::replace(&mut start, end);
            keys.draw(entries[start as usize].key, start..end)
        }));
    }
}

#[inline]
fn entries_of<'a>(
    pairs: &'a Pairs,
    keys: DrawKeys<'a>,
    order_of: impl Fn(u32, f32) -> u32,
) -> impl Iterator<Item = Entry> {
    let columns = pairs.batches().iter().zip(pairs.slots()).zip(pairs.depths());
    columns.map(move |((&batch, &slot), &depth)| Entry {
        order: order_of(slot, depth),
        key: keys.of_batch[batch as usize],
        slot,
    })
}
