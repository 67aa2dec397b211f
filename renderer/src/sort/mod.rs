//! The orders that a pass can ask for, and two general sorts, which also serve a game's own lists.

mod counting;
mod radix;

use std::sync::Arc;

pub use counting::CountingSort;
pub use radix::{RadixSort, float_key};

/// The order in which a pass draws its step. Depth is that of the centre of an object's bounds.
#[derive(Clone)]
pub enum SortOrder {
    /// By pipeline, then bindings, then geometry: the fewest state changes and draws. Colour is drawn
    /// roughly from front to back within a draw.
    ByEffect,
    /// Nearest first, in up to 16 bands that each double in depth, and by effect within a band so
    /// that instancing survives.
    FrontToBack,
    /// Nearest first, object by object. At equal depth, the one inserted first.
    ExactFrontToBack,
    /// Farthest first, object by object. At equal depth, the one inserted first.
    BackToFront,
    /// By a key of the game's, least first. At equal keys, the one inserted first. [`float_key`]
    /// makes a key of a number.
    Custom(Arc<dyn Fn(SortItem) -> u32 + Send + Sync>),
}

/// What a custom sort knows of an object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SortItem {
    /// The depth of the centre of its bounds.
    pub depth: f32,
    /// The game's value for it.
    pub user_data: u64,
}
