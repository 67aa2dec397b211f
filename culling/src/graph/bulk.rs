//! Adds many items at once.

use rayon::prelude::*;

use super::cluster::{CAPACITY, Cluster, ClusterId, Header, Location};
use super::key::{Key, Mobility};
use super::tree::{Extent, Tree};
use super::{GraphError, SpatialGraph};
use crate::Item;

/// Arranging the whole graph afresh beats placing items one by one when they are at least this
/// many, and at least half of it.
pub(super) const LEAST_FOR_REBUILD: usize = 4096;
/// The least that a rebuild puts in a cluster, which leaves it room to cut at a seam.
const LEAST_FILL: usize = CAPACITY * 11 / 16;

impl SpatialGraph {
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

    /// Stores items that are counted in `len` but in no cluster.
    pub(super) fn place_many(&mut self, items: &[Item], mobility: Mobility) {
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
        self.movers = Default::default();
        for (cluster, (low, keys)) in (0..).map(ClusterId).zip(&parts) {
            if low.class().mobility() == Mobility::Moving {
                self.movers.clusters.insert(cluster.0);
                self.movers.items.extend(keys.iter().map(|key| key.id().0));
            }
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
