//! Sorts object by object.
//!
//! Workers deal a long list out into ranges of the order, which a sample makes about equally long. Each range then
//! fits a worker's cache, and has fewer bits left to sort by. Laid end to end they need no merge.

use rayon::prelude::*;

use super::DrawKeys;
use crate::queue::{Pairs, StepPairs};
use crate::renderable::Draw;
use crate::sort::{CountingSort, RadixSort};

/// The pairs that are worth a range of their own.
const PAIRS_PER_RANGE: usize = 12_288;
const MOST_RANGES: usize = 64;
/// About so many pairs tell where to cut, and the cuts lie between so many equal steps of the order.
const SAMPLES: usize = 512;
const STEPS: usize = 1024;

/// A pair on its way through the sort.
#[derive(Clone, Copy, Default)]
struct Entry {
    order: u32,
    key: u32,
    slot: u32,
}

#[derive(Default)]
pub(super) struct ExactSort {
    dealt: Vec<Dealt>,
    ranges: Vec<OrderRange>,
}

/// A share of the queues, by range.
#[derive(Default)]
#[repr(align(128))] // As below.
struct Dealt {
    unsorted: Vec<Entry>,
    sort: CountingSort,
    entries: Vec<Entry>,
    ends: Vec<u32>,
}

impl Dealt {
    fn pile(&self, range: usize) -> &[Entry] {
        &self.entries[range.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[range] as usize]
    }
}

#[derive(Default)]
#[repr(align(128))] // Keeps neighbours' counters off each other's cache lines.
struct OrderRange {
    number: usize,
    instances: std::ops::Range<u32>,
    entries: Vec<Entry>,
    sort: RadixSort<Entry>,
    /// Where each run of equal keys ends.
    ends: Vec<u32>,
    draws: Vec<Draw>,
    /// Whether its first draw has become part of the one before.
    is_joined: bool,
}

impl ExactSort {
    /// Replaces `instances` and `draws`. `order_of` takes a slot and a depth, and `serial_of` a slot orders equals.
    pub(super) fn sort(
        &mut self,
        pairs: StepPairs<'_>,
        keys: DrawKeys<'_>,
        order_of: impl Fn(u32, f32) -> u32 + Sync,
        serial_of: &(dyn Fn(u32) -> u64 + Sync),
        (instances, draws): (&mut Vec<u32>, &mut Vec<Draw>),
    ) {
        let count = (pairs.len() / PAIRS_PER_RANGE).clamp(1, MOST_RANGES);
        self.ranges.resize_with(self.ranges.len().max(count), OrderRange::default);
        instances.resize(pairs.len(), 0);
        if count == 1 {
            let range = &mut self.ranges[0];
            range.entries.clear();
            pairs.iter().for_each(|pairs| range.entries.extend(entries(pairs, keys, &order_of)));
            range.instances = 0..instances.len() as u32;
            range.finish(keys, serial_of, instances);
            return draws.clone_from(&range.draws);
        }

        let (cuts, shares) = (Cuts::new(pairs, count, &order_of), pairs.shares(count));
        self.dealt.resize_with(self.dealt.len().max(shares.len()), Dealt::default);
        let dealt = &mut self.dealt[..shares.len()];
        shares.zip(&mut *dealt).with_max_len(1).for_each(|(share, dealt)| {
            dealt.unsorted.clear();
            share.iter().for_each(|pairs| dealt.unsorted.extend(entries(pairs, keys, &order_of)));
            let ranged = dealt.unsorted.iter().map(|&entry| (cuts.range_of(entry.order), entry));
            dealt.sort.merge(std::iter::once(ranged), count, &mut dealt.entries).clone_into(&mut dealt.ends);
        });
        sort_ranges(&mut self.ranges[..count], dealt, keys, serial_of, (instances, draws));
    }
}

fn sort_ranges(
    ranges: &mut [OrderRange],
    dealt: &[Dealt],
    keys: DrawKeys<'_>,
    serial_of: &(dyn Fn(u32) -> u64 + Sync),
    (instances, draws): (&mut [u32], &mut Vec<Draw>),
) {
    ranges.iter_mut().enumerate().fold(0, |start, (number, range)| {
        let end = start + dealt.iter().map(|it| it.pile(number).len() as u32).sum::<u32>();
        (range.number, range.instances, range.is_joined) = (number, start..end, false);
        end
    });
    for_each_with_its_part(ranges, instances, &|range| range.instances.len(), &|range, instances| {
        range.entries.clear();
        dealt.iter().for_each(|it| range.entries.extend_from_slice(it.pile(range.number)));
        range.finish(keys, serial_of, instances);
    });

    let mut last: Option<&mut Draw> = None;
    for OrderRange { draws, is_joined, .. } in &mut *ranges {
        *is_joined = last.as_deref_mut().zip(draws.first()).is_some_and(|(last, first)| last.absorb(first));
        last = draws[usize::from(*is_joined)..].last_mut().or(last);
    }
    let own_draws = |range: &OrderRange| range.draws.len() - usize::from(range.is_joined);
    draws.resize(ranges.iter().map(own_draws).sum(), Draw::default());
    for_each_with_its_part(ranges, draws, &own_draws, &|range, draws| {
        draws.copy_from_slice(&range.draws[usize::from(range.is_joined)..]);
    });
}

/// In parallel. The parts of `whole` follow each other.
fn for_each_with_its_part<T: Send>(
    ranges: &mut [OrderRange],
    whole: &mut [T],
    len_of: &(impl Fn(&OrderRange) -> usize + Sync),
    work: &(impl Fn(&mut OrderRange, &mut [T]) + Sync),
) {
    if let [range] = ranges {
        return work(range, whole);
    }
    let ranges = ranges.split_at_mut(ranges.len() / 2);
    let parts = whole.split_at_mut(ranges.0.iter().map(len_of).sum());
    rayon::join(
        || for_each_with_its_part(ranges.0, parts.0, len_of, work),
        || for_each_with_its_part(ranges.1, parts.1, len_of, work),
    );
}

#[inline]
fn entries<'a>(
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

/// Which range each order belongs to.
struct Cuts {
    least: u32,
    step_bits: u32,
    range_of_step: [u8; STEPS],
}

impl Cuts {
    fn new(pairs: StepPairs<'_>, ranges: usize, order_of: impl Fn(u32, f32) -> u32) -> Self {
        let all = pairs.iter().flat_map(|it| it.slots().iter().zip(it.depths()).step_by(pairs.len() / SAMPLES));
        let samples: arrayvec::ArrayVec<_, { 2 * SAMPLES }> =
            all.map(|(&slot, &depth)| order_of(slot, depth)).take(2 * SAMPLES).collect();
        let (least, greatest) = samples.iter().fold((u32::MAX, 0), |(a, b), &order| (a.min(order), b.max(order)));
        let step_bits = u32::BITS - ((greatest - least) / STEPS as u32).leading_zeros();
        let (mut cuts, mut counts) = (Self { least, step_bits, range_of_step: [0; STEPS] }, [0u16; STEPS]);
        samples.iter().for_each(|&order| counts[cuts.step_of(order)] += 1);
        cuts.range_of_step.iter_mut().zip(counts).fold(0, |before, (range, count)| {
            *range = (before * ranges / samples.len()).min(ranges - 1) as u8;
            before + usize::from(count)
        });
        cuts
    }

    #[inline]
    fn step_of(&self, order: u32) -> usize {
        (STEPS - 1).min((order.saturating_sub(self.least) >> self.step_bits) as usize)
    }

    #[inline]
    fn range_of(&self, order: u32) -> u32 {
        self.range_of_step[self.step_of(order)].into()
    }
}

impl OrderRange {
    fn finish(&mut self, keys: DrawKeys<'_>, serial_of: &dyn Fn(u32) -> u64, instances: &mut [u32]) {
        self.sort.sort(&mut self.entries, |entry| entry.order);
        self.break_ties(serial_of);
        instances.iter_mut().zip(&self.entries).for_each(|(instance, entry)| *instance = entry.slot);
        self.list_draws(keys);
    }

    /// The order of the walk changes as objects come and go, so it must not decide. It does keep the effects
    /// of one object in order.
    fn break_ties(&mut self, serial_of: &dyn Fn(u32) -> u64) {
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
        let (entries, first, mut start) = (&self.entries[..], self.instances.start, 0);
        self.draws.extend(ends[..=runs].iter().filter_map(|&end| {
            let start = std::mem::replace(&mut start, end);
            keys.draw(entries[start as usize].key, first + start..first + end)
        }));
    }
}
