//! Two cullers as one.

use fearless_simd::Level;

use super::{Culler, Items, NodeVerdicts, Nodes, OpenTests};
use crate::{Aabb, set_bits};

/// Sees what both cullers see. The second is asked only about what the first keeps, so the costlier
/// goes there. For more than two, nest them in the first place.
#[derive(Clone, Copy)]
pub struct Both<'a>(pub &'a dyn Culler, pub &'a dyn Culler);

/// The lowest bit stands for all of the second culler's tests, and the rest are the first's.
fn split(open: OpenTests) -> (OpenTests, bool) {
    (OpenTests(open.0 >> 1), open.0 & 1 != 0)
}

impl Culler for Both<'_> {
    fn sees(&self, bounds: &Aabb) -> bool {
        self.0.sees(bounds) && self.1.sees(bounds)
    }

    fn test_items(&self, simd: Level, mut items: Items<'_>, open: OpenTests) -> u64 {
        let (first, asks_second) = split(open);
        if first != OpenTests::NONE {
            items.lanes &= self.0.test_items(simd, items, first);
        }
        if asks_second && items.lanes != 0 {
            items.lanes &= self.1.test_items(simd, items, OpenTests::ALL);
        }
        items.lanes
    }

    fn test_nodes(&self, simd: Level, mut nodes: Nodes<'_>, open: OpenTests) -> NodeVerdicts {
        let ((first, asks_second), mut verdicts) = (split(open), NodeVerdicts::new(0, u16::MAX));
        if first != OpenTests::NONE {
            let first = self.0.test_nodes(simd, nodes, first);
            (nodes.lanes, verdicts.open) = (nodes.lanes & first.visible, first.open.map(|open| OpenTests(open.0 << 1)));
        }
        if asks_second && nodes.lanes != 0 {
            let second = self.1.test_nodes(simd, nodes, OpenTests::ALL);
            nodes.lanes &= second.visible;
            for lane in set_bits(nodes.lanes) {
                verdicts.open[lane].0 |= u32::from(second.open[lane] != OpenTests::NONE);
            }
        }
        NodeVerdicts { visible: nodes.lanes, ..verdicts }
    }
}
