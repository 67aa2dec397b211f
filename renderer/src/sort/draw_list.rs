//! One pass's sorted draws for one view.

use std::ops::Range;

use super::bands::Bands;
use super::{CountingSort, RadixSort, SortItem, SortOrder, float_key};
use crate::Shape;
use crate::queue::Pairs;

/// A pipeline with its bindings and its renderable: all that is set between two draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StateId(pub(crate) u32);

/// What objects must have in common to share a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DrawKey {
    pub(crate) state: StateId,
    pub(crate) shape: Shape,
}

/// How one pass draws each batch.
#[derive(Clone, Copy)]
pub(crate) struct DrawKeys<'a> {
    /// For each batch, its place in `keys`.
    pub(crate) of_batch: &'a [u32],
    pub(crate) keys: &'a [DrawKey],
    /// For each state, its place in the order that changes the least between neighbours.
    pub(crate) state_ranks: &'a [u32],
    /// For each state, its sort priority. Empty if all are 0.
    pub(crate) state_priorities: &'a [i16],
}

impl DrawKeys<'_> {
    /// The key of the batches whose effects are not drawn in this pass.
    pub(crate) const DECLINED: u32 = 0;
}

/// One instanced draw.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Draw {
    pub(crate) state: StateId,
    pub(crate) shape: Shape,
    pub(crate) first_instance: u32,
    pub(crate) instance_count: u32,
}

const _: () = assert!(size_of::<Draw>() == 16);

impl Draw {
    pub(crate) fn instances(&self) -> Range<u32> {
        self.first_instance..self.first_instance + self.instance_count
    }
}

/// A pair on its way through the radix sort.
#[derive(Clone, Copy, Default)]
struct Entry {
    order: u32,
    key: u32,
    slot: u32,
}

#[derive(Default)]
pub(crate) struct DrawList {
    /// The objects' slots, which become the instance vertex buffer.
    pub(crate) instances: Vec<u32>,
    pub(crate) draws: Vec<Draw>,
    counting: CountingSort,
    entries: Vec<Entry>,
    entry_sort: RadixSort<Entry>,
    band: Vec<Draw>,
    band_sort: RadixSort<Draw>,
}

impl DrawList {
    /// Merges and sorts the workers' `queues`. `record_of` gives a slot's serial, which orders
    /// equals, and its user data.
    pub(crate) fn sort<'a>(
        &mut self,
        queues: impl Iterator<Item = &'a Pairs> + Clone,
        order: &SortOrder,
        keys: DrawKeys<'_>,
        record_of: impl Fn(u32) -> (u64, u64),
    ) {
        let serial_of = |slot| record_of(slot).0;
        self.draws.clear();
        match order {
            SortOrder::ByEffect => self.sort_in_bands(queues, keys, 1, |_| 0),
            SortOrder::FrontToBack => {
                let bands = Bands::around(queues.clone().map(Pairs::depths));
                self.sort_in_bands(queues, keys, bands.count, move |depth| bands.of(depth));
            }
            SortOrder::ExactFrontToBack => self.sort_exactly(queues, keys, |_, depth| float_key(depth), serial_of),
            SortOrder::BackToFront => self.sort_exactly(queues, keys, |_, depth| !float_key(depth), serial_of),
            SortOrder::Custom(key) => self.sort_exactly(
                queues,
                keys,
                |slot, depth| key(SortItem { depth, user_data: record_of(slot).1 }),
                serial_of,
            ),
        }
    }

    /// Groups pairs by band and then by key.
    fn sort_in_bands<'a>(
        &mut self,
        queues: impl Iterator<Item = &'a Pairs> + Clone,
        keys: DrawKeys<'_>,
        bands: u32,
        band_of: impl Fn(f32) -> u32 + Copy,
    ) {
        let per_band = keys.keys.len() as u32;
        let bucket_of = move |key: u32, depth: f32| band_of(depth) * per_band + key;
        let pairs: usize = queues.clone().map(|pairs| pairs.slots().len()).sum();
        let buckets = bands as usize * per_band as usize;

        // Counting is fastest, but it visits every bucket: too many when little of a varied world is seen.
        if buckets <= 2 * pairs + 256 {
            let parts =
                queues.map(|pairs| keyed(pairs, keys).map(move |(key, slot, depth)| (bucket_of(key, depth), slot)));
            let (ends, mut start) = (self.counting.merge(parts, buckets, &mut self.instances), 0);
            for band in ends.chunks(per_band as usize) {
                for (key, &end) in (0..).zip(band) {
                    push_draw(&mut self.band, keys, key, std::mem::replace(&mut start, end)..end);
                }
                finish_band(&mut self.band, &mut self.band_sort, keys, &mut self.draws);
            }
        } else {
            self.sort_entries(queues, keys, |key, _, depth| bucket_of(key, depth));
            self.instances.extend(self.entries.iter().map(|entry| entry.slot));
            let mut start = 0;
            // An entry's order less its key is the same throughout a band.
            for band in self.entries.chunk_by(|a, b| a.order - a.key == b.order - b.key) {
                push_neighbours(&mut self.band, keys, band, &mut start);
                finish_band(&mut self.band, &mut self.band_sort, keys, &mut self.draws);
            }
        }
    }

    fn sort_exactly<'a>(
        &mut self,
        queues: impl Iterator<Item = &'a Pairs>,
        keys: DrawKeys<'_>,
        order_of: impl Fn(u32, f32) -> u32,
        serial_of: impl Fn(u32) -> u64,
    ) {
        self.sort_entries(queues, keys, |_, slot, depth| order_of(slot, depth));
        // The order of the walk changes as objects come and go, so it must not decide ties. It
        // does keep the effects of one object in order.
        for ties in self.entries.chunk_by_mut(|a, b| a.order == b.order).filter(|ties| ties.len() > 1) {
            (0..).zip(&mut *ties).for_each(|(position, entry)| entry.order = position);
            ties.sort_unstable_by_key(|entry| (serial_of(entry.slot), entry.order));
        }
        self.instances.extend(self.entries.iter().map(|entry| entry.slot));
        push_neighbours(&mut self.draws, keys, &self.entries, &mut 0);
        if !keys.state_priorities.is_empty() {
            self.band_sort
                .sort(&mut self.draws, |draw| keys.state_priorities[draw.state.0 as usize].abs_diff(i16::MIN).into());
        }
    }

    fn sort_entries<'a>(
        &mut self,
        queues: impl Iterator<Item = &'a Pairs>,
        keys: DrawKeys<'_>,
        order_of: impl Fn(u32, u32, f32) -> u32,
    ) {
        self.instances.clear();
        self.entries.clear();
        for pairs in queues {
            self.entries.extend(keyed(pairs, keys).map(|(key, slot, depth)| Entry {
                order: order_of(key, slot, depth),
                key,
                slot,
            }));
        }
        self.entry_sort.sort(&mut self.entries, |entry| entry.order);
    }
}

/// The key, slot and depth of each pair.
#[inline]
fn keyed<'a>(pairs: &'a Pairs, keys: DrawKeys<'a>) -> impl Iterator<Item = (u32, u32, f32)> {
    let columns = pairs.batches().iter().zip(pairs.slots()).zip(pairs.depths());
    columns.map(move |((&batch, &slot), &depth)| (keys.of_batch[batch as usize], slot, depth))
}

#[inline]
fn push_draw(draws: &mut Vec<Draw>, keys: DrawKeys<'_>, key: u32, instances: Range<u32>) {
    if !instances.is_empty() && key != DrawKeys::DECLINED {
        let DrawKey { state, shape } = keys.keys[key as usize];
        draws.push(Draw {
            state,
            shape,
            first_instance: instances.start,
            instance_count: instances.end - instances.start,
        });
    }
}

/// Makes one draw of each run of equal keys. The entries' instances begin at `start`.
fn push_neighbours(draws: &mut Vec<Draw>, keys: DrawKeys<'_>, entries: &[Entry], start: &mut u32) {
    for equals in entries.chunk_by(|a, b| a.key == b.key) {
        push_draw(draws, keys, equals[0].key, *start..*start + equals.len() as u32);
        *start += equals.len() as u32;
    }
}

/// Orders a band's draws by state. Their instances can stay where they are.
fn finish_band(band: &mut Vec<Draw>, sort: &mut RadixSort<Draw>, keys: DrawKeys<'_>, draws: &mut Vec<Draw>) {
    if keys.state_ranks.len() > 1 {
        sort.sort(band, |draw| keys.state_ranks[draw.state.0 as usize]);
    }
    draws.append(band);
}
