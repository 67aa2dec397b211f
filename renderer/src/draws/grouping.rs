//! Puts the objects that can share a draw side by side, and those in order of depth bands.
//!
//! It is a counting sort whose scatter is also the merge of the workers' queues. Workers take a share of the
//! queues each, and the result is the same however many there are.

use std::sync::atomic::{AtomicU32, Ordering};

use fearless_simd::{Level, dispatch};
use prefetch_index::prefetch_index;
use rayon::prelude::*;
use zerocopy::{FromBytes, IntoBytes};

use super::bands::Bands;
use crate::queue::{Pairs, StepPairs};
use crate::sort::RadixSort;

/// The pairs that are worth a task of their own.
const PAIRS_PER_TASK: usize = 16_384;
/// With fewer for each bucket, tasks would mostly write to the same cache lines.
const PAIRS_PER_BUCKET_AND_TASK: usize = 8;
/// The buckets of so many pairs are computed at once, with SIMD.
const TILE: usize = 256;
/// So many neighbours that share a bucket are handled as one, or each would wait for the last one's count.
const STREAK: usize = 16;

/// What tells groups apart, besides their bands.
#[derive(Clone, Copy)]
pub(super) struct Classes<'a> {
    /// The class of each batch, unless batches are the classes.
    pub(super) of_batch: Option<&'a [u32]>,
    pub(super) count: usize,
}

/// The objects of one class in one band.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub(super) class: u32,
    pub(super) band: u32,
    pub(super) start: u32,
    pub(super) count: u32,
}

#[derive(Default)]
pub(super) struct Grouping {
    /// By class, and then by band. None is empty.
    pub(super) groups: Vec<Group>,
    /// For each task and bucket: how many pairs it has, and then where its next one goes.
    cursors: Vec<Vec<u32>>,
    totals: Vec<u32>,
    /// Buckets and slots.
    entries: Vec<(u32, u32)>,
    entry_sort: RadixSort<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Buckets<'a> {
    classes: Classes<'a>,
    bands: Bands,
}

impl Grouping {
    /// Replaces `instances` with the slots of `pairs`, group after group.
    pub(super) fn fill(
        &mut self,
        pairs: StepPairs<'_>,
        classes: Classes<'_>,
        is_banded: bool,
        instances: &mut Vec<u32>,
    ) {
        let count = pairs.len();
        let bands_of = |share: StepPairs<'_>| Bands::span_of(share.iter().map(Pairs::depths));
        let span = is_banded.then(|| pairs.shares(count / PAIRS_PER_TASK).map(bands_of).reduce_with(Bands::join));
        let buckets = Buckets { classes, bands: span.flatten().map_or(Bands::ONE, Bands::over) };
        instances.resize(count, 0);
        // Counting is fastest, but it visits every bucket: too many when little of a varied world is seen.
        if buckets.len() <= 4 * count + 256 {
            self.count_and_scatter(pairs, buckets, instances);
        } else {
            self.sort(pairs, buckets, instances);
        }
    }

    fn count_and_scatter(&mut self, pairs: StepPairs<'_>, buckets: Buckets<'_>, instances: &mut [u32]) {
        let shares = pairs.shares(instances.len() / PAIRS_PER_TASK.max(buckets.len() * PAIRS_PER_BUCKET_AND_TASK));
        self.cursors.resize_with(self.cursors.len().max(shares.len()), Vec::new);
        let cursors = &mut self.cursors[..shares.len()];
        shares.clone().zip(&mut *cursors).with_max_len(1).for_each(|(share, counts)| {
            counts.clear();
            counts.resize(buckets.len(), 0);
            let counts = &mut counts[..];
            buckets.of(
                share,
                #[inline(always)]
                |bucket, slots| counts[bucket as usize] += slots.len() as u32,
            );
        });

        let (first, others) = cursors.split_first_mut().expect("there is always a share");
        self.totals.clone_from(first);
        others.iter().for_each(|counts| self.totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count));
        list_groups(&mut self.totals, buckets.bands, instances.len(), &mut self.groups);
        for counts in &mut *cursors {
            counts.iter_mut().zip(&mut self.totals).for_each(|(count, next)| *next += std::mem::replace(count, *next));
        }

        // No two tasks write one place. Relaxed stores are plain ones, and let them share the list.
        let places = <[AtomicU32]>::mut_from_bytes(instances.as_mut_bytes()).expect("atomics are laid out as numbers");
        let places = &*places;
        shares.zip(cursors).with_max_len(1).for_each(|(share, cursors)| {
            let cursors = &mut cursors[..];
            buckets.of(
                share,
                #[inline(always)]
                move |bucket, slots| {
                    let start = cursors[bucket as usize] as usize;
                    cursors[bucket as usize] = (start + slots.len()) as u32;
                    // There are more places being filled than the processor follows by itself.
                    prefetch_index(places, start + 2 * STREAK);
                    for (place, &slot) in places[start..start + slots.len()].iter().zip(slots) {
                        place.store(slot, Ordering::Relaxed);
                    }
                },
            );
        });
    }

    fn sort(&mut self, pairs: StepPairs<'_>, buckets: Buckets<'_>, instances: &mut [u32]) {
        self.entries.clear();
        buckets.of(
            pairs,
            #[inline(always)]
            |bucket, slots| self.entries.extend(slots.iter().map(|&slot| (bucket, slot))),
        );
        self.entry_sort.sort(&mut self.entries, |&(bucket, _)| bucket);
        instances.iter_mut().zip(&self.entries).for_each(|(instance, &(_, slot))| *instance = slot);
        let (mut end, bands) = (0, buckets.bands.count);
        self.groups.clear();
        self.groups.extend(self.entries.chunk_by(|a, b| a.0 == b.0).map(|equals| {
            let (bucket, count) = (equals[0].0, equals.len() as u32);
            end += count;
            Group { class: bucket / bands, band: bucket % bands, start: end - count, count }
        }));
    }
}

/// Turns the size of each bucket into its start.
fn list_groups(sizes: &mut [u32], bands: Bands, pairs: usize, groups: &mut Vec<Group>) {
    groups.resize(sizes.len().min(pairs) + 1, Group::default());
    let (places, mut listed, mut start) = (&mut groups[..], 0, 0);
    for (class, sizes) in (0..).zip(sizes.chunks_exact_mut(bands.count as usize)) {
        for (band, size) in (0..).zip(sizes) {
            // Without a branch, which nothing could foresee.
            let count = std::mem::replace(size, start);
            places[listed] = Group { class, band, start, count };
            (listed, start) = (listed + usize::from(count > 0), start + count);
        }
    }
    groups.truncate(listed);
}

impl Buckets<'_> {
    fn len(&self) -> usize {
        self.classes.count * self.bands.count as usize
    }

    /// Calls `each` with a bucket and some of its slots, in the order of the pairs.
    #[inline(always)]
    fn of(self, pairs: StepPairs<'_>, mut each: impl FnMut(u32, &[u32])) {
        let (Self { classes, bands }, mut tile) = (self, [0; TILE]);
        dispatch!(Level::new(), _simd => for pairs in pairs.iter() {
            let columns = pairs.batches().chunks(TILE).zip(pairs.depths().chunks(TILE)).zip(pairs.slots().chunks(TILE));
            for ((batches, depths), slots) in columns {
                let tile = &mut tile[..slots.len()];
                match classes.of_batch {
                    Some(of_batch) => for (class, &batch) in tile.iter_mut().zip(batches) {
                        *class = of_batch[batch as usize];
                    },
                    None => tile.copy_from_slice(batches),
                }
                if bands.count > 1 {
                    for (bucket, &depth) in tile.iter_mut().zip(depths) {
                        *bucket = *bucket * bands.count + bands.of(depth);
                    }
                }
                let (buckets, slots) = (tile.as_chunks::<STREAK>(), slots.as_chunks::<STREAK>());
                for (buckets, slots) in buckets.0.iter().zip(slots.0) {
                    if buckets[0] == buckets[STREAK - 1] && *buckets == [buckets[0]; STREAK] {
                        each(buckets[0], slots);
                        continue;
                    }
                    for (&bucket, slot) in buckets.iter().zip(slots) {
                        each(bucket, std::slice::from_ref(slot));
                    }
                }
                for (&bucket, slot) in buckets.1.iter().zip(slots.1) {
                    each(bucket, std::slice::from_ref(slot));
                }
            }
        });
    }
}
