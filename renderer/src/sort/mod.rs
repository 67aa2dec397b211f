//! Turns queued pairs into ordered, instanced draws.
//!
//! The two general sorts that do the work are public, for a game's own lists and for benchmarks.

mod bands;
mod counting;
mod draw_list;
mod radix;

pub use counting::CountingSort;
pub(crate) use draw_list::{Draw, DrawKey, DrawKeys, DrawList, StateId};
pub use radix::{RadixSort, float_key};

/// The order in which a pass draws its step. Depth is that of the centre of an object's bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortOrder {
    /// By pipeline, then bindings, then geometry: the fewest state changes and draws.
    ByEffect,
    /// Nearest first, in up to 16 bands that each double in depth, and by effect within a band so
    /// that instancing survives.
    FrontToBack,
    /// Nearest first, object by object. At equal depth, the one inserted first.
    ExactFrontToBack,
    /// Farthest first, object by object. At equal depth, the one inserted first.
    BackToFront,
}
