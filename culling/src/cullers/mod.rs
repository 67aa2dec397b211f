//! Visibility tests.

mod frustum;
mod sphere;

use fearless_simd::Level;

pub use frustum::{Frustum, FrustumPlane};
pub use sphere::Sphere;

use crate::{Aabb, Boxes, set_bits};

/// The parts of a culler's test that a box has not yet passed outright, one bit each.
///
/// A frustum has a bit per plane. What lies in a node with no bit left is visible untested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenTests(pub u8);

impl OpenTests {
    /// Nothing is known, as at the root.
    pub const ALL: Self = Self(u8::MAX);
    /// The box is wholly inside.
    pub const NONE: Self = Self(0);
}

/// What a culler found out about sixteen nodes.
#[derive(Clone, Copy, Debug)]
pub struct NodeVerdicts {
    /// The lanes that may hold something visible.
    pub visible: u16,
    /// For each of those, what its contents must still be tested for.
    pub open: [OpenTests; Boxes::LANES],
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

    /// Which `lanes` of `items` it [sees](Self::sees), given that only the `open` tests can fail.
    /// Bit `16 * block + lane` stands for one box; there are at most four blocks.
    fn test_items(&self, _simd: Level, items: &[Boxes], lanes: u64, _open: OpenTests) -> u64 {
        set_bits(lanes)
            .filter(|lane| self.sees(&items[lane / Boxes::LANES].get(lane % Boxes::LANES)))
            .fold(0, |seen, lane| seen | 1 << lane)
    }

    /// The same for the children of a node, also closing the tests that each passes outright.
    fn test_nodes(&self, simd: Level, nodes: &Boxes, lanes: u16, open: OpenTests) -> NodeVerdicts {
        let visible = self.test_items(simd, std::slice::from_ref(nodes), lanes.into(), open) as u16;
        NodeVerdicts { visible, open: [open; Boxes::LANES] }
    }
}
