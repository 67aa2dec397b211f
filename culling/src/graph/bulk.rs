//! Edits of many items at once, in parallel.

use glam::Vec3;
use rayon::prelude::*;

use super::cluster::{CAPACITY, Cluster, ClusterId, Header, Location};
use super::key::{Key, Mobility};
use super::tree::{Extent, Tree};
use super::{GraphError, SpatialGraph};
use crate::{Aabb, Item, ItemId, for_each_selected, set_bits};

/// Arranging the whole graph afresh beats placing items one by one when they are at least this
/// many, and at least half of it.
const LEAST_FOR_REBUILD: usize = 4096;
/// The least that a rebuild puts in a cluster, which leaves it room to cut at a seam.
const LEAST_FILL: usize = CAPACITY * 11 / 16;
/// The items that are worth a task of their own.
const ITEMS_PER_TASK: usize = 4096;

/// Lists that keep their memory between calls.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each cluster, the lanes that the running update names.
    marked: Vec<u64>,
    touched: Vec<ClusterId>,
    refreshed: Vec<Refreshed>,
    pub(super) leaving: Vec<Item>,
}

/// A cluster's share of a bulk update.
#[derive(Clone, Copy)]
struct Refreshed {
    /// But for its layers.
    extent: Extent,
    refused: u64,
}

impl SpatialGraph {
    /// The most ids that [`Self::update_in_groups`] asks about at once.
    pub const GROUP: usize = CAPACITY;

    /// Adds all of `items`, or on an error none.
    pub fn insert_many(&mut self, items: &[Item]) -> Result<(), GraphError> {
        for (index, item) in items.iter().enumerate() {
            if let Err(error) = self.admit(item) {
                items[..index].iter().for_each(|admitted| self.locations[admitted.id.index()] = Location::ABSENT);
                return Err(error);
            }
            // Any location will do to catch an id that comes twice.
            self.locations[item.id.index()] = Location::new(ClusterId(0), 0);
        }
        self.len += items.len();
        self.place_many(items, Mobility::Still);
        self.count_edits(items.len());
        Ok(())
    }

    /// Removes all of `ids`, or if one is unknown none. An id may come twice.
    pub fn remove_many(&mut self, ids: &[ItemId]) -> Result<(), GraphError> {
        ids.iter().try_for_each(|&id| self.locate(id).map(drop))?;
        ids.iter().try_for_each(|&id| if self.contains(id) { self.remove(id) } else { Ok(()) })
    }

    /// Gives each of `ids` the bounds that `bounds_of` returns for it. The calls come from several
    /// threads, once per item, in the order of storage.
    ///
    /// If an id is unknown, nothing changes. An item given invalid bounds keeps its old ones, the
    /// others are updated, and the error names one such item.
    pub fn update_many(&mut self, ids: &[ItemId], bounds_of: impl Fn(ItemId) -> Aabb + Sync) -> Result<(), GraphError> {
        self.update_in_groups(ids, |ids, bounds| {
            ids.iter().zip(bounds).for_each(|(&id, bounds)| *bounds = bounds_of(id))
        })
    }

    /// As [`update_many`](Self::update_many), but `fill` gets up to [`Self::GROUP`] ids at a time
    /// and writes their bounds. Their data is scattered in memory, so fetching all of it before
    /// computing with any is much faster.
    pub fn update_in_groups(
        &mut self,
        ids: &[ItemId],
        fill: impl Fn(&[ItemId], &mut [Aabb]) + Sync,
    ) -> Result<(), GraphError> {
        self.mark(ids)?;
        let result = self.refresh_marked(ids.len(), true, fill);
        self.count_edits(ids.len());
        result
    }

    /// Makes `offset` the origin. `fill` is asked about every item, as by
    /// [`update_in_groups`](Self::update_in_groups), and should give its bounds less `offset`.
    /// Each stays in its cluster, and none counts as having moved.
    pub fn shift_origin(
        &mut self,
        offset: Vec3,
        fill: impl Fn(&[ItemId], &mut [Aabb]) + Sync,
    ) -> Result<(), GraphError> {
        self.grid.shift_origin(offset);
        let Scratch { marked, touched, .. } = &mut self.scratch;
        *marked = self.headers.iter().map(|header| header.occupied).collect();
        *touched = (0..).zip(&*marked).filter(|(_, lanes)| **lanes != 0).map(|(id, _)| ClusterId(id)).collect();
        self.refresh_marked(self.len, false, fill)
    }

    /// Gives the marked items new bounds, and with `have_moved` takes them out of still clusters.
    fn refresh_marked(
        &mut self,
        items: usize,
        have_moved: bool,
        fill: impl Fn(&[ItemId], &mut [Aabb]) + Sync,
    ) -> Result<(), GraphError> {
        self.pull_bounds(items, have_moved, fill);
        let mut started_moving = std::mem::take(&mut self.scratch.leaving);
        let mut result = Ok(());
        for index in 0..self.scratch.touched.len() {
            let (cluster, Refreshed { extent, refused }) = (self.scratch.touched[index], self.scratch.refreshed[index]);
            if let Some(lane) = set_bits(refused).next() {
                result = Err(GraphError::InvalidBounds(self.item_at(Location::new(cluster, lane)).id));
            }
            self.tree.set_extent(cluster, Extent { layers: self.tree.extent(cluster).layers, ..extent });
            let updated = std::mem::take(&mut self.scratch.marked[cluster.index()]) & !refused;
            let header = &mut self.headers[cluster.index()];
            if !have_moved {
                self.tidy_if_swollen(cluster);
            } else if header.class.mobility() == Mobility::Moving {
                header.stirred |= updated;
                self.tidy_if_swollen(cluster);
            } else {
                header.occupied &= !updated;
                started_moving.extend(set_bits(updated).map(|lane| self.item_at(Location::new(cluster, lane))));
                self.tidy_if_sparse(cluster);
            }
        }
        self.tree.refit();

        self.place_many(&started_moving, Mobility::Moving);
        started_moving.clear();
        started_moving.shrink_to(LEAST_FOR_REBUILD);
        self.scratch.leaving = started_moving;
        result
    }

    /// Fills `marked` and lists the `touched` clusters in order.
    fn mark(&mut self, ids: &[ItemId]) -> Result<(), GraphError> {
        let Scratch { marked, touched, .. } = &mut self.scratch;
        marked.resize(self.clusters.len(), 0);
        touched.clear();
        for &id in ids {
            let Some(at) = self.locations.get(id.index()).filter(|&&at| at != Location::ABSENT) else {
                touched.iter().for_each(|cluster| marked[cluster.index()] = 0);
                return Err(GraphError::Unknown(id));
            };
            let lanes = &mut marked[at.cluster().index()];
            if *lanes == 0 {
                touched.push(at.cluster());
            }
            *lanes |= 1 << at.lane();
        }
        touched.sort_unstable();
        Ok(())
    }

    /// Pulls new bounds cluster by cluster. Pushing them in the order of their ids would touch six
    /// cache lines per item, and from several threads.
    fn pull_bounds(&mut self, items: usize, have_moved: bool, fill: impl Fn(&[ItemId], &mut [Aabb]) + Sync) {
        let (Scratch { marked, touched, refreshed, .. }, simd) = (&mut self.scratch, self.tree.simd);
        refreshed.resize(touched.len(), Refreshed { extent: Extent::EMPTY, refused: 0 });
        let grain = ITEMS_PER_TASK * touched.len() / items.max(1);
        let index_of = |k: usize| touched[k].index();
        for_each_selected(&mut self.clusters, refreshed, grain, index_of, |k, cluster, refreshed| {
            let (header, lanes) = (&self.headers[index_of(k)], marked[index_of(k)]);
            let (mut ids, mut bounds, count) =
                ([ItemId(0); CAPACITY], [Aabb::EMPTY; CAPACITY], lanes.count_ones() as usize);
            set_bits(lanes).zip(&mut ids).for_each(|(lane, id)| *id = ItemId(cluster.ids[lane]));
            fill(&ids[..count], &mut bounds[..count]);
            let mut refused = 0;
            for (lane, bounds) in set_bits(lanes).zip(&bounds) {
                if bounds.is_valid() {
                    cluster.set_bounds(lane, *bounds);
                } else {
                    refused |= 1 << lane;
                }
            }
            let leaving = if have_moved && header.class.mobility() == Mobility::Still { lanes & !refused } else { 0 };
            *refreshed = Refreshed { extent: cluster.measure(header, header.occupied & !leaving, simd), refused };
        });
    }

    /// Stores items that are counted in `len` but in no cluster.
    fn place_many(&mut self, items: &[Item], mobility: Mobility) {
        if items.len() >= LEAST_FOR_REBUILD.max(self.len / 2) {
            self.rebuild_with(items, mobility);
        } else {
            items.iter().for_each(|item| self.place(item, mobility));
        }
    }

    fn rebuild_with(&mut self, new: &[Item], mobility: Mobility) {
        let _span = tracing::info_span!("rebuild graph").entered();
        let (old, mut keys): (Vec<Item>, Vec<Key>) =
            self.items().map(|(item, mobility)| (item, self.grid.key(item.id, &item.bounds, mobility))).unzip();
        keys.par_extend(new.par_iter().map(|item| self.grid.key(item.id, &item.bounds, mobility)));
        keys.par_sort_unstable();

        let mut source = vec![0u32; self.locations.len()];
        (0..).zip(old.iter().chain(new)).for_each(|(index, item)| source[item.id.index()] = index);
        let item_of = |key: &Key| {
            let index = source[key.id().index()] as usize;
            old.get(index).unwrap_or_else(|| &new[index - old.len()])
        };

        let (parts, simd) = (cut_into_clusters(&keys), self.tree.simd);
        self.headers = parts.iter().map(|(low, _)| Header::new(low.class())).collect();
        let mut extents: Vec<Extent> = Vec::new();
        (parts.par_iter().zip(&mut self.headers))
            .map(|((_, keys), header)| {
                let mut cluster = Cluster::EMPTY;
                keys.iter().enumerate().for_each(|(lane, key)| cluster.put(header, lane, item_of(key)));
                let extent = cluster.settle(header, simd);
                (cluster, extent)
            })
            .unzip_into_vecs(&mut self.clusters, &mut extents);
        for (cluster, (_, keys)) in (0..).map(ClusterId).zip(&parts) {
            for (lane, key) in keys.iter().enumerate() {
                self.locations[key.id().index()] = Location::new(cluster, lane);
            }
        }
        self.tree = Tree::build(simd, parts.iter().map(|&(low, _)| low).zip(extents));
        self.free_clusters.clear();
        self.upkeep = Default::default();
    }
}

/// Cuts sorted keys into clusters' worth, each with the least key that should lead to it.
fn cut_into_clusters(keys: &[Key]) -> Vec<(Key, &[Key])> {
    let mut parts = Vec::new();
    if keys.first().is_none_or(|key| key.class().first_key() != Key::default()) {
        parts.push((Key::default(), &keys[..0]));
    }
    for mut rest in keys.chunk_by(|a, b| a.class() == b.class()) {
        let mut low = rest[0].class().first_key();
        while rest.len() > CAPACITY {
            let (part, after) = rest.split_at(Key::best_cut(rest, LEAST_FILL..=CAPACITY));
            parts.push((low, part));
            (low, rest) = (after[0].seam_after(part[part.len() - 1]), after);
        }
        parts.push((low, rest));
    }
    parts
}
