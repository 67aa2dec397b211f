//! What a graph holds.

use std::ops::{BitAnd, BitOr};

use crate::Aabb;

/// An item's name, chosen by the caller.
///
/// A graph spends 4 bytes on every id up to the largest, so use indices rather than hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(pub u32);

impl ItemId {
    pub(crate) const BITS: u32 = 27;

    /// The largest id that a graph accepts.
    pub const MAX: Self = Self((1 << Self::BITS) - 1);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of up to 32 layers. A view sees an item if they share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Layers(pub u32);

impl Layers {
    /// No layer: seen by nothing, or seeing nothing.
    pub const NONE: Self = Self(0);
    /// The first layer, where items are unless told otherwise.
    pub const DEFAULT: Self = Self(1);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// Whether the sets share a layer.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl BitOr for Layers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Layers {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// One box in a graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    /// Its name.
    pub id: ItemId,
    /// Its bounds in world space.
    pub bounds: Aabb,
    /// The layers that it is on.
    pub layers: Layers,
    /// A value of the caller's, stored beside the bounds so that a walk needs no look-up for it.
    pub tag: u32,
    /// Whether it is drawn over what is in front of it, so that no [occluder](crate::Occlusion) hides it.
    pub shows_through: bool,
}

impl Item {
    /// An item on the default layer, with tag 0.
    pub fn new(id: ItemId, bounds: Aabb) -> Self {
        Self { id, bounds, layers: Layers::DEFAULT, tag: 0, shows_through: false }
    }
}
