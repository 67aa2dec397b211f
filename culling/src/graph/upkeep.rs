//! Keeps the graph fast under motion and churn, a bounded amount at a time.
//!
//! A cluster is queued when it swells or thins out. Tidying it sends its strays to the clusters
//! where they now belong. A slow patrol also visits moving clusters, to find items at rest.

use std::collections::VecDeque;

use super::SpatialGraph;
use super::cluster::{CAPACITY, ClusterId, Location};
use super::key::Mobility;
use crate::set_bits;

/// A cluster has swollen when its span is this many times what it was when last in order.
const SWOLLEN: f32 = 2.0;
/// A cluster with fewer items is dissolved into its neighbours.
const SPARSE: usize = CAPACITY / 4;

/// Work is counted in items moved, never in time, so that the arrangement is reproducible.
const WORK_PER_ROUND: usize = 512;
/// The work of looking through a cluster.
const INSPECTION: usize = 8;
/// Each this many edits earn one unit of work, which caps upkeep at a share of their own cost.
const EDITS_PER_WORK: usize = 128;
/// The patrol takes at least this many rounds to come back, so a pause is not taken for rest.
const ROUNDS_PER_PATROL: usize = 128;
/// The most clusters that the patrol passes in a round.
const PATROL_STRIDE: usize = 256;
/// A round starts unasked after this many edits, or after two per item if that is more.
const EDITS_PER_ROUND: usize = 1024;

#[derive(Default)]
pub(super) struct Upkeep {
    untidy: VecDeque<ClusterId>,
    edits: usize,
    patrol_position: usize,
    patrol_rounds: usize,
}

impl SpatialGraph {
    /// Does one bounded round of re-clustering. Call it once per frame.
    ///
    /// Results never depend on it, and edits start a round by themselves now and then. Regular
    /// calls spread that work evenly and finish it once edits stop.
    pub fn maintain(&mut self) {
        let mut budget = WORK_PER_ROUND + std::mem::take(&mut self.upkeep.edits) / EDITS_PER_WORK;
        budget = budget.saturating_sub(self.patrol());
        while budget > 0
            && let Some(cluster) = self.upkeep.untidy.pop_front()
        {
            budget = budget.saturating_sub(self.tidy(cluster));
        }
    }

    pub(super) fn count_edits(&mut self, edits: usize) {
        self.upkeep.edits += edits;
        if self.upkeep.edits > EDITS_PER_ROUND.max(2 * self.len) {
            // Stand in for the rounds that a frame loop would have run.
            (0..self.upkeep.edits / (WORK_PER_ROUND * EDITS_PER_WORK) + 1).for_each(|_| self.maintain());
        }
    }

    pub(super) fn tidy_if_swollen(&mut self, cluster: ClusterId) {
        if self.tree.extent(cluster).span() > SWOLLEN * self.headers[cluster.index()].settled_span {
            self.tidy_later(cluster);
        }
    }

    pub(super) fn tidy_if_sparse(&mut self, cluster: ClusterId) {
        if self.headers[cluster.index()].len() < SPARSE {
            self.tidy_later(cluster);
        }
    }

    pub(super) fn tidy_later(&mut self, cluster: ClusterId) {
        if !std::mem::replace(&mut self.headers[cluster.index()].awaits_tidying, true) {
            self.upkeep.untidy.push_back(cluster);
        }
    }

    /// Returns the work done.
    fn tidy(&mut self, cluster: ClusterId) -> usize {
        let (header, own) = (self.headers[cluster.index()], self.tree.keys(cluster));
        let strays = set_bits(header.occupied)
            .filter(|&lane| {
                let key = self.clusters[cluster.index()].key(&header, lane, self.grid);
                !own.contains(&key) || key.class() != header.class
            })
            .fold(0u64, |strays, lane| strays | 1 << lane);
        let staying = (header.occupied & !strays).count_ones() as usize;
        // The first cluster of a class has no neighbour to take its keys.
        let is_first = own.start == header.class.first_key();
        let dissolve = cluster != ClusterId(0) && staying < if is_first { 1 } else { SPARSE };

        self.headers[cluster.index()].awaits_tidying = false;
        let leaving = if dissolve { header.occupied } else { strays };
        INSPECTION + self.evict(cluster, leaving, header.class.mobility(), dissolve)
    }

    /// Visits the next few clusters, and returns the work done.
    fn patrol(&mut self) -> usize {
        let upkeep = &mut self.upkeep;
        upkeep.patrol_rounds += 1;
        if upkeep.patrol_position >= self.headers.len() && upkeep.patrol_rounds >= ROUNDS_PER_PATROL {
            (upkeep.patrol_position, upkeep.patrol_rounds) = (0, 0);
        }
        let stride = self.headers.len().div_ceil(ROUNDS_PER_PATROL).min(PATROL_STRIDE);
        let end = self.headers.len().min(upkeep.patrol_position + stride);
        let mut work = 0;
        while self.upkeep.patrol_position < end && work < WORK_PER_ROUND / 2 {
            let cluster = ClusterId(self.upkeep.patrol_position as u32);
            self.upkeep.patrol_position += 1;
            let header = &mut self.headers[cluster.index()];
            let at_rest = header.occupied & !std::mem::take(&mut header.stirred);
            if header.class.mobility() == Mobility::Moving && at_rest != 0 {
                work += INSPECTION + self.evict(cluster, at_rest, Mobility::Still, false);
                self.tidy_later(cluster);
            }
        }
        work
    }

    /// Takes `lanes` out of a cluster and places them afresh. Returns how many there were.
    fn evict(&mut self, cluster: ClusterId, lanes: u64, mobility: Mobility, dissolve: bool) -> usize {
        let mut leaving = std::mem::take(&mut self.scratch.leaving);
        leaving.extend(set_bits(lanes).map(|lane| self.item_at(Location::new(cluster, lane))));
        self.headers[cluster.index()].occupied &= !lanes;
        if dissolve {
            self.tree.remove(cluster);
            self.movers.clusters.remove(cluster.0);
            self.free_clusters.push(cluster);
        } else {
            self.settle(cluster);
        }
        leaving.drain(..).for_each(|item| self.place(&item, mobility));
        self.scratch.leaving = leaving;
        lanes.count_ones() as usize
    }
}
