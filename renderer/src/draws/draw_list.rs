//! One pass's sorted draws for one view.

use std::ops::Range;

use super::exact::ExactSort;
use super::grouping::{Classes, Group, Grouping};
use crate::queue::StepPairs;
use crate::renderable::{Draw, StateId};
use crate::sort::{RadixSort, SortItem, SortOrder, float_key};
use crate::{Scene, Shape};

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
    /// How many batches have a key.
    pub(crate) drawn_batches: usize,
}

impl DrawKeys<'_> {
    /// The key of the batches whose effects are not drawn in this pass.
    pub(crate) const DECLINED: u32 = 0;

    #[inline]
    pub(super) fn draw(&self, key: u32, instances: Range<u32>) -> Option<Draw> {
        let DrawKey { state, shape } = self.keys[key as usize];
        let (first_instance, instance_count) = (instances.start, instances.end - instances.start);
        (key != Self::DECLINED).then_some(Draw { state, shape, first_instance, instance_count })
    }
}

/// How a pass's pairs become instances.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Method {
    /// The pass draws no batch.
    #[default]
    Nothing,
    /// Grouped by batch and band. That depends on no pass, so those that visit one step share it.
    ByBatch,
    /// Grouped by the pass's own keys, which makes fewer draws, or has no use for bands.
    ByKey,
    /// Object by object.
    Exact,
}

impl Method {
    /// It must not depend on other passes, or leaving one out would change which of two equal depths wins.
    pub(crate) fn new(order: &SortOrder, keys: DrawKeys<'_>, has_color: bool) -> Self {
        let keys_are_like_batches = keys.drawn_batches < keys.keys.len() + keys.keys.len() / 8;
        match order {
            _ if keys.drawn_batches == 0 => Self::Nothing,
            SortOrder::ByEffect if keys_are_like_batches && has_color => Self::ByBatch,
            SortOrder::FrontToBack if keys_are_like_batches => Self::ByBatch,
            SortOrder::ByEffect | SortOrder::FrontToBack => Self::ByKey,
            _ => Self::Exact,
        }
    }

    /// What a pair takes, in about nanoseconds.
    pub(crate) fn cost(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::ByBatch | Self::ByKey => 2,
            Self::Exact => 8,
        }
    }
}

#[derive(Default)]
pub(crate) struct DrawList {
    /// The objects' slots, which become the instance vertex buffer, unless it draws those of another list.
    pub(crate) instances: Vec<u32>,
    pub(crate) draws: Vec<Draw>,
    grouping: Grouping,
    exact: ExactSort,
    order: DrawOrder,
}

impl DrawList {
    /// Merges and sorts the workers' `pairs`.
    pub(crate) fn sort(
        &mut self,
        pairs: StepPairs<'_>,
        (order, method): (&SortOrder, Method),
        keys: DrawKeys<'_>,
        Scene { objects, .. }: &Scene,
    ) {
        let Self { instances, draws, grouping, exact, order: draw_order } = self;
        let (serial_of, sorted) = (&|slot| objects.serial(slot), (&mut *instances, &mut *draws));
        match (order, method) {
            (_, Method::Nothing) => {}
            (SortOrder::ExactFrontToBack, _) => exact.sort(pairs, keys, |_, depth| float_key(depth), serial_of, sorted),
            (SortOrder::BackToFront, _) => exact.sort(pairs, keys, |_, depth| !float_key(depth), serial_of, sorted),
            (SortOrder::Custom(key), _) => {
                let order_of = |slot, depth| key(SortItem { depth, user_data: objects.user_data(slot) });
                exact.sort(pairs, keys, order_of, serial_of, sorted);
            }
            (_, Method::ByBatch) => {
                grouping.fill(pairs, Classes { of_batch: None, count: keys.of_batch.len() }, true, instances);
                draw_order.list_batches(grouping, order, keys, draws);
            }
            _ => {
                let classes = Classes { of_batch: Some(keys.of_batch), count: keys.keys.len() };
                grouping.fill(pairs, classes, matches!(order, SortOrder::FrontToBack), instances);
                draw_order.list(&grouping.groups, |key| key, order, keys, draws);
            }
        }
        if method == Method::Exact && !keys.state_priorities.is_empty() {
            draw_order.reorder(draws, |draw| keys.state_priorities[draw.state.0 as usize].abs_diff(i16::MIN).into());
        }
    }

    /// Draws the instances of a list that has been sorted [by batch](Method::ByBatch).
    pub(crate) fn share(&mut self, sorted: &Self, order: &SortOrder, keys: DrawKeys<'_>) {
        self.order.list_batches(&sorted.grouping, order, keys, &mut self.draws);
    }
}

/// Orders draws. Their instances can stay where they are.
#[derive(Default)]
struct DrawOrder {
    ranked: Vec<(u32, Draw)>,
    sort: RadixSort<(u32, Draw)>,
}

impl DrawOrder {
    fn list_batches(&mut self, by_batch: &Grouping, order: &SortOrder, keys: DrawKeys<'_>, draws: &mut Vec<Draw>) {
        self.list(&by_batch.groups, |batch| keys.of_batch[batch as usize], order, keys, draws);
    }

    /// By state, and from front to back by band before that.
    fn list(
        &mut self,
        groups: &[Group],
        key_of: impl Fn(u32) -> u32,
        order: &SortOrder,
        keys: DrawKeys<'_>,
        draws: &mut Vec<Draw>,
    ) {
        let draw_of = |group: &Group| keys.draw(key_of(group.class), group.start..group.start + group.count);
        let rank_of = |draw: &Draw| keys.state_ranks[draw.state.0 as usize];
        if matches!(order, SortOrder::FrontToBack) {
            let states = keys.state_ranks.len() as u32;
            let ranked = |group| draw_of(group).map(|draw| (group.band * states + rank_of(&draw), draw));
            self.ranked.clear();
            self.ranked.extend(groups.iter().filter_map(ranked));
            self.finish(draws);
        } else {
            draws.clear();
            draws.extend(groups.iter().filter_map(draw_of));
            draws.dedup_by(|next, draw| draw.absorb(next));
            if keys.state_ranks.len() > 1 {
                self.reorder(draws, rank_of);
            }
        }
    }

    fn reorder(&mut self, draws: &mut Vec<Draw>, rank_of: impl Fn(&Draw) -> u32) {
        self.ranked.clear();
        self.ranked.extend(draws.iter().map(|draw| (rank_of(draw), *draw)));
        self.finish(draws);
    }

    fn finish(&mut self, draws: &mut Vec<Draw>) {
        self.sort.sort(&mut self.ranked, |&(rank, _)| rank);
        draws.clear();
        draws.extend(self.ranked.iter().map(|&(_, draw)| draw));
    }
}
