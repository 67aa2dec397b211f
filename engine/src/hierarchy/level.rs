//! The nodes of one depth, and which of them need updating.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::{NodeHandle, Round};
use crate::ObjectHandle;
use crate::glam::{Affine3A, Vec3A};

/// A transform that any thread can set. Relaxed atomics are plain loads and stores, and they let threads
/// share out a list of nodes that is in no order.
///
/// Its columns are padded as they are in registers. Packing them stalls on the stack.
#[derive(Default)]
#[repr(align(64))] // It fills one cache line.
pub(super) struct SharedTransform([[AtomicU64; 2]; 4]);

impl SharedTransform {
    #[inline]
    pub(super) fn get(&self) -> Affine3A {
        let column = |index: usize| {
            let [low, high] = &self.0[index];
            Vec3A::from_vec4(bytemuck::cast([low.load(Ordering::Relaxed), high.load(Ordering::Relaxed)]))
        };
        Affine3A::from_cols(column(0), column(1), column(2), column(3))
    }

    #[inline]
    pub(super) fn set(&self, Affine3A { matrix3, translation }: Affine3A) {
        for ([low, high], column) in self.0.iter().zip([matrix3.x_axis, matrix3.y_axis, matrix3.z_axis, translation]) {
            let halves: [u64; 2] = bytemuck::cast(column);
            low.store(halves[0], Ordering::Relaxed);
            high.store(halves[1], Ordering::Relaxed);
        }
    }
}

#[derive(Default)]
pub(super) struct Entry {
    pub(super) world: Affine3A,
    /// Rows of the level below.
    pub(super) children: SmallVec<[u32; 4]>,
    pub(super) objects: SmallVec<[ObjectHandle; 1]>,
    /// The last round that changed `world`.
    pub(super) moved_in: Round,
    /// A row of the level above.
    pub(super) parent: u32,
    pub(super) is_visible: bool,
    /// Whether its ancestors are visible too.
    pub(super) is_shown: bool,
    pub(super) has_lamps: bool,
    /// Whether its removal is noted.
    pub(super) is_watched: bool,
    /// Whether something that it carries has yet to hear of it.
    pub(super) is_fresh: bool,
    /// Its place among its parent's children.
    pub(super) among_siblings: u32,
    pub(super) node: NodeHandle,
}

impl Entry {
    pub(super) fn new(node: NodeHandle, world: Affine3A) -> Self {
        Self { node, world, is_visible: true, is_shown: true, ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Level {
    pub(super) entries: Vec<Entry>,
    /// Apart from the entries, since setting one needs nothing else.
    pub(super) locals: Vec<SharedTransform>,
    pub(super) marks: Marks,
    /// Of each entry's world and local positions. Empty until the origin is shifted.
    pub(super) unrounded: Vec<[crate::Unrounded; 2]>,
    free: Vec<u32>,
}

impl Level {
    pub(super) fn insert(&mut self, entry: Entry, local: Affine3A) -> u32 {
        let row = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.locals.push(SharedTransform::default());
            self.marks.rows.push(false.into());
            self.marks.blocks.resize_with(self.entries.len().div_ceil(BLOCK), Default::default);
            self.entries.len() as u32 - 1
        });
        self.entries[row as usize] = entry;
        self.locals[row as usize].set(local);
        row
    }

    pub(super) fn take(&mut self, row: u32) -> (Entry, Affine3A) {
        *self.marks.rows[row as usize].get_mut() = false;
        self.free.push(row);
        (std::mem::take(&mut self.entries[row as usize]), self.locals[row as usize].get())
    }
}

const BLOCK: usize = 64;

/// A set of rows that any thread can add to. With a byte for each and not a bit, that is a plain store.
#[derive(Default)]
pub(super) struct Marks {
    rows: Vec<AtomicBool>,
    blocks: Vec<AtomicBool>,
}

impl Marks {
    #[inline]
    pub(super) fn insert(&self, row: u32) {
        self.rows[row as usize].store(true, Ordering::Relaxed);
        // Looking first keeps threads from passing the cache line to and fro.
        let block = &self.blocks[row as usize / BLOCK];
        if !block.load(Ordering::Relaxed) {
            block.store(true, Ordering::Relaxed);
        }
    }

    /// Moves them to `list`, in order.
    pub(super) fn drain_into(&mut self, list: &mut Vec<u32>) {
        list.clear();
        let take = |mark: &mut AtomicBool| std::mem::take(mark.get_mut());
        for ((first, rows), block) in (0..).step_by(BLOCK).zip(self.rows.chunks_mut(BLOCK)).zip(&mut self.blocks) {
            if take(block) {
                list.extend((first..).zip(rows).filter_map(|(row, mark)| take(mark).then_some(row)));
            }
        }
    }
}

/// A range of depths that any thread can widen.
#[derive(Default)]
pub(super) struct Depths {
    /// With its bits flipped, so that both ends only grow from 0.
    start: AtomicUsize,
    end: AtomicUsize,
}

impl Depths {
    #[inline]
    pub(super) fn include(&self, depth: usize) {
        for (bound, least) in [(&self.start, !depth), (&self.end, depth + 1)] {
            if bound.load(Ordering::Relaxed) < least {
                bound.fetch_max(least, Ordering::Relaxed);
            }
        }
    }

    pub(super) fn take(&mut self) -> Range<usize> {
        let Self { start, end } = std::mem::take(self);
        !start.into_inner()..end.into_inner()
    }
}
