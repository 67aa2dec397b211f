//! The order in which the graph keeps its items.
//!
//! ```text
//!  127      126..124     123..28                    27  26..0
//! | moving | size class | Morton code of the centre | 0 | id |
//! ```
//!
//! Keys are for speed only: an item in the wrong place is still found. Because an item's place
//! depends on nothing but the item, no history of edits can wear the graph out.

use glam::{UVec3, Vec3};

use crate::{Aabb, ItemId};

/// A position along a space-filling curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u128);

/// Items of different classes never share a cluster, so that a moving or a huge one does not
/// swell the bounds of its still and small neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Class(u8);

/// Whether an item has been updated lately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mobility {
    Still,
    Moving,
}

const MORTON_SHIFT: u32 = 28;
const CLASS_SHIFT: u32 = 124;
const MOVING: u8 = 0b1000;
const _: () = assert!(ItemId::BITS <= MORTON_SHIFT && MORTON_SHIFT + 3 * 32 == CLASS_SHIFT);

/// With 32 bits per axis, this tells places apart up to 8,000 km from the origin.
const CELLS_PER_UNIT: f32 = 256.0;
/// Keeps the curve's coarsest seams off round coordinates, where worlds have their ground.
const SEAM_OFFSET: u32 = 0x5555_5555;
/// The longest edges at which the next size class begins.
const SIZE_CLASSES: [f32; 5] = [0.25, 4.0, 64.0, 1024.0, 16384.0];

/// Where the cells lie that keys are made of. They stay with the items when the origin moves.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    origin_cell: UVec3,
}

impl Default for Grid {
    fn default() -> Self {
        Self { origin_cell: UVec3::splat(SEAM_OFFSET) }
    }
}

impl Grid {
    pub(super) fn shift_origin(&mut self, offset: Vec3) {
        self.origin_cell = self.origin_cell.wrapping_add((offset * CELLS_PER_UNIT).round().as_i64vec3().as_uvec3());
    }

    #[inline]
    pub(super) fn key(self, id: ItemId, bounds: &Aabb, mobility: Mobility) -> Key {
        let cell = self.origin_cell.wrapping_add_signed((bounds.center * CELLS_PER_UNIT).as_ivec3());
        let [x, y, z] = cell.to_array().map(spread_over_every_third_bit);
        let longest = bounds.size().max_element();
        let size_class = SIZE_CLASSES.iter().filter(|&&from| longest >= from).count() as u8;
        let class = Class(size_class | if mobility == Mobility::Moving { MOVING } else { 0 });
        Key(class.first_key().0 | (x << 2 | z << 1 | y) << MORTON_SHIFT | u128::from(id.0))
    }
}

impl Key {
    pub(super) const MAX: Self = Self(u128::MAX);

    pub(super) fn id(self) -> ItemId {
        ItemId(self.0 as u32 & ItemId::MAX.0)
    }

    pub(super) fn class(self) -> Class {
        Class((self.0 >> CLASS_SHIFT) as u8)
    }

    /// Where to cut sorted `keys`, among `candidates`: at the coarsest seam of the curve, which
    /// leaves the most compact boxes on both sides.
    pub(super) fn best_cut(keys: &[Self], candidates: std::ops::RangeInclusive<usize>) -> usize {
        let fallback = *candidates.start();
        candidates.max_by_key(|&cut| keys[cut - 1].0 ^ keys[cut].0).unwrap_or(fallback)
    }

    /// The roundest key above `below` and at most `self`: the seam between the two.
    pub(super) fn seam_after(self, below: Self) -> Self {
        let finer_bits = (self.0 ^ below.0).checked_ilog2().unwrap_or(0);
        Self(self.0 >> finer_bits << finer_bits)
    }
}

impl Class {
    pub(super) fn first_key(self) -> Key {
        Key(u128::from(self.0) << CLASS_SHIFT)
    }

    pub(super) fn last_key(self) -> Key {
        Key(self.first_key().0 | ((1 << CLASS_SHIFT) - 1))
    }

    pub(super) fn mobility(self) -> Mobility {
        if self.0 & MOVING == 0 { Mobility::Still } else { Mobility::Moving }
    }
}

#[inline]
fn spread_over_every_third_bit(value: u32) -> u128 {
    const SPREAD_BYTE: [u32; 256] = {
        let mut table = [0; 256];
        let mut byte = 1;
        while byte < 256 {
            table[byte] = table[byte >> 1] << 3 | (byte as u32 & 1);
            byte += 1;
        }
        table
    };
    value.to_be_bytes().iter().fold(0, |spread, &byte| spread << 24 | u128::from(SPREAD_BYTE[usize::from(byte)]))
}
