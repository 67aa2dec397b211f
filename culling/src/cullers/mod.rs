//! Visibility tests.

mod both;
mod frustum;
mod reach;
mod sphere;

use fearless_simd::{Level, dispatch, prelude::*};

pub use both::Both;
pub use frustum::{Frustum, FrustumPlane};
pub use reach::{Reach, Viewpoint};
pub use sphere::Sphere;

use crate::boxes::block_lanes;
use crate::{Aabb, Boxes, set_bits};

/// The parts of a culler's test that a box has not yet passed outright, one bit each, from the lowest.
///
/// A frustum has a bit per plane. What lies in a node with no bit left is visible untested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenTests(pub u32);

impl OpenTests {
    /// Nothing is known, as at the root.
    pub const ALL: Self = Self(u32::MAX);
    /// The box is wholly inside.
    pub const NONE: Self = Self(0);
}

/// Up to 64 items to test. Bit `16 * block + lane` of a mask stands for one.
#[derive(Clone, Copy)]
pub struct Items<'a> {
    /// Their bounds, in at most four blocks.
    pub blocks: &'a [Boxes],
    /// The ones to test.
    pub lanes: u64,
    /// The ones that [show through](crate::Item::shows_through).
    pub show_through: u64,
}

impl Items<'_> {
    /// The lanes that `test` keeps. It is given each block that has any, with the block's lanes.
    #[inline(always)]
    pub fn filter(&self, mut test: impl FnMut(&Boxes, u16) -> u16) -> u64 {
        let mut kept = 0;
        for (block, boxes) in self.blocks.iter().enumerate() {
            let lanes = block_lanes(self.lanes, block);
            if lanes != 0 {
                kept |= u64::from(lanes & test(boxes, lanes)) << (block * Boxes::LANES);
            }
        }
        kept
    }
}

/// The children of a node, to test.
#[derive(Clone, Copy)]
pub struct Nodes<'a> {
    /// The box around what each holds.
    pub boxes: &'a Boxes,
    /// The ones to test.
    pub lanes: u16,
    /// The ones that may hold an item that [shows through](crate::Item::shows_through).
    pub show_through: u16,
    /// No item in them has a greater [`Aabb::radius_squared`].
    pub largest: &'a [f32; Boxes::LANES],
}

impl<'a> Nodes<'a> {
    /// The nodes as one block of items.
    pub(crate) fn as_items(&self) -> Items<'a> {
        let (lanes, show_through) = (self.lanes.into(), self.show_through.into());
        Items { blocks: std::slice::from_ref(self.boxes), lanes, show_through }
    }
}

/// What a culler found out about sixteen nodes.
#[derive(Clone, Copy, Debug)]
pub struct NodeVerdicts {
    /// The lanes that may hold something visible.
    pub visible: u16,
    /// For each of those, what its contents must still be tested for.
    pub open: [OpenTests; Boxes::LANES],
}

impl NodeVerdicts {
    /// For a culler with one test, which the contents of the `passed` lanes need no more.
    #[inline]
    pub fn new(visible: u16, passed: u16) -> Self {
        Self { visible, open: std::array::from_fn(|lane| OpenTests((!passed >> lane & 1).into())) }
    }
}

/// A visibility test for one view.
///
/// Only [`sees`](Self::sees) is required. Override the other two to test many boxes at once.
///
/// ```
/// use renderq_culling::{Aabb, Culler};
///
/// struct AboveWater;
///
/// impl Culler for AboveWater {
///     fn sees(&self, bounds: &Aabb) -> bool {
///         bounds.max().y >= 0.0
///     }
/// }
/// ```
pub trait Culler: Send + Sync {
    /// Whether anything inside `bounds` may be visible.
    ///
    /// It is asked about groups as well as items, so if it accepts a box it must accept every
    /// box around that one.
    fn sees(&self, bounds: &Aabb) -> bool;

    /// Which of the items it [sees](Self::sees), given that only the `open` tests can fail.
    fn test_items(&self, _simd: Level, items: Items<'_>, _open: OpenTests) -> u64 {
        items.filter(|boxes, lanes| {
            set_bits(lanes).filter(|&lane| self.sees(&boxes.get(lane))).fold(0, |seen, lane| seen | 1 << lane)
        })
    }

    /// The same for nodes, also closing the tests that each passes outright.
    fn test_nodes(&self, simd: Level, nodes: Nodes<'_>, open: OpenTests) -> NodeVerdicts {
        NodeVerdicts { visible: self.test_items(simd, nodes.as_items(), open) as u16, open: [open; Boxes::LANES] }
    }
}

/// A box sees the boxes that touch it.
impl Culler for Aabb {
    fn sees(&self, bounds: &Aabb) -> bool {
        (self.min().cmple(bounds.max()) & bounds.min().cmple(self.max())).all()
    }

    fn test_items(&self, simd: Level, items: Items<'_>, _open: OpenTests) -> u64 {
        let (least, greatest) = (self.min(), self.max());
        dispatch!(simd, simd => items.filter(#[inline(always)] |boxes, mut touched| {
            for axis in 0..3 {
                let (min, max) = boxes.along(simd, axis);
                touched &= (min.simd_le(greatest[axis]) & max.simd_ge(least[axis])).to_bitmask() as u16;
            }
            touched
        }))
    }
}
