//! Moves many items at once, in parallel.
//!
//! New bounds are pulled cluster by cluster. Pushing them in the order of their ids would touch six
//! cache lines per item, and from several threads.

use fearless_simd::{Simd, dispatch};
use glam::Vec3;

use super::bulk::LEAST_FOR_REBUILD;
use super::cluster::{BLOCKS, CAPACITY, Cluster, ClusterId, Header, Location};
use super::key::Mobility;
use super::tree::Extent;
use super::{GraphError, SpatialGraph};
use crate::selected::{Part, share_out};
use crate::{Aabb, Boxes, IdSet, Item, ItemId, set_bits};

/// The items that are worth a task of their own.
const ITEMS_PER_TASK: usize = 2048;
/// With an update for every so many lanes of moving clusters, looking through all of those beats looking each up.
const LANES_PER_UPDATE: usize = 8;

/// Knows the bounds of items. A closure from an id to its bounds is one.
pub trait BoundsSource: Sync {
    /// The bounds of an item. The calls come from several threads, once per item, in the order of storage.
    fn bounds(&self, id: ItemId) -> Aabb;

    /// Hears that an item will be asked about soon. Their data is scattered in memory, so fetching it
    /// ahead is much faster.
    fn expect(&self, _id: ItemId) {}

    /// What the bounds of an item take on average, in transformed boxes. Costly ones are shared out sooner.
    fn cost(&self) -> usize {
        1
    }
}

impl<F: Fn(ItemId) -> Aabb + Sync> BoundsSource for F {
    #[inline]
    fn bounds(&self, id: ItemId) -> Aabb {
        self(id)
    }
}

/// The clusters of moving classes, and the items in them.
#[derive(Default)]
pub(super) struct Movers {
    pub(super) clusters: IdSet,
    pub(super) items: IdSet,
}

/// Lists that keep their memory between calls.
#[derive(Default)]
pub(super) struct Scratch {
    /// The clusters that the running update names, and for each cluster the lanes that were looked up.
    touched: IdSet,
    marked: Vec<u64>,
    order: Vec<ClusterId>,
    refreshed: Vec<Refreshed>,
    pub(super) leaving: Vec<Item>,
}

/// A cluster's share of a bulk update.
#[derive(Clone, Copy)]
struct Refreshed {
    /// But for its layers.
    extent: Extent,
    updated: u64,
    refused: u64,
}

/// Which items of moving clusters an update is for.
#[derive(Clone, Copy)]
enum Sought<'a> {
    Marked,
    Among(&'a IdSet),
    All,
}

/// What the workers of an update share.
struct Pull<'a, B> {
    source: &'a B,
    headers: &'a [Header],
    order: &'a [ClusterId],
    marked: &'a [u64],
    sought: Sought<'a>,
    have_moved: bool,
}

impl SpatialGraph {
    /// Gives each of `ids` the bounds that `source` has for it.
    ///
    /// If an id is unknown, nothing changes. An item given invalid bounds keeps its old ones, the
    /// others are updated, and the error names one such item.
    pub fn update_many(&mut self, ids: &IdSet, source: &impl BoundsSource) -> Result<(), GraphError> {
        let count = ids.len();
        if count == 0 {
            return Ok(());
        }
        let lanes = self.movers.clusters.len() * CAPACITY;
        let are_many = count * LANES_PER_UPDATE >= lanes;
        let sought = match self.mark(ids, are_many)? {
            _ if !are_many => Sought::Marked,
            marked if count - marked == self.movers.items.len() => Sought::All,
            _ => Sought::Among(ids),
        };
        let result = self.refresh_marked(count, sought, true, source);
        self.count_edits(count);
        result
    }

    /// Makes `offset` the origin. `source` is asked about every item, and should give its bounds less `offset`.
    /// Each stays in its cluster, and none counts as having moved.
    pub fn shift_origin(&mut self, offset: Vec3, source: &impl BoundsSource) -> Result<(), GraphError> {
        self.grid.shift_origin(offset);
        let Scratch { marked, touched, .. } = &mut self.scratch;
        *marked = self.headers.iter().map(|header| header.occupied).collect();
        touched.extend((0..).zip(&*marked).filter(|(_, lanes)| **lanes != 0).map(|(cluster, _)| cluster));
        self.refresh_marked(self.len, Sought::Marked, false, source)
    }

    /// Fills `marked` and `touched`, and returns how many items that took.
    fn mark(&mut self, ids: &IdSet, movers_are_sought: bool) -> Result<usize, GraphError> {
        let (Scratch { marked, touched, .. }, nothing) = (&mut self.scratch, IdSet::default());
        marked.resize(self.clusters.len(), 0);
        let skipped = if movers_are_sought { &self.movers.items } else { &nothing };
        let result = ids.groups().flat_map(|group| group.without(skipped).ids()).try_fold(0, |count, id| {
            let at = self.locations.get(id as usize).filter(|&&at| at != Location::ABSENT);
            let at = at.ok_or(GraphError::Unknown(ItemId(id)))?;
            touched.insert(at.cluster().0);
            marked[at.cluster().index()] |= 1 << at.lane();
            Ok(count + 1)
        });
        if result.is_err() {
            marked.clear();
            touched.clear();
        } else if movers_are_sought {
            touched.insert_all(&self.movers.clusters);
        }
        result
    }

    /// Gives the marked and the sought items new bounds, and with `have_moved` takes them out of still clusters.
    fn refresh_marked(
        &mut self,
        items: usize,
        sought: Sought<'_>,
        have_moved: bool,
        source: &impl BoundsSource,
    ) -> Result<(), GraphError> {
        let (Scratch { marked, touched, order, refreshed, .. }, simd) = (&mut self.scratch, self.tree.simd);
        order.clear();
        order.extend(touched.ids().map(ClusterId));
        touched.clear();
        refreshed.resize(order.len(), Refreshed { extent: Extent::EMPTY, updated: 0, refused: 0 });
        let pull = Pull { source, headers: &self.headers, order, marked, sought, have_moved };
        share_out(
            Part::whole(&mut self.clusters),
            Part::whole(refreshed),
            ITEMS_PER_TASK * order.len() / (items * source.cost()).max(1),
            &|k| order[k].index(),
            &|clusters, refreshed| dispatch!(simd, simd => pull.share(simd, clusters, refreshed)),
        );
        self.note_refreshed(have_moved)
    }

    fn note_refreshed(&mut self, have_moved: bool) -> Result<(), GraphError> {
        let (mut started_moving, mut result) = (std::mem::take(&mut self.scratch.leaving), Ok(()));
        for index in 0..self.scratch.order.len() {
            let (cluster, Refreshed { extent, updated, refused }) =
                (self.scratch.order[index], self.scratch.refreshed[index]);
            self.scratch.marked[cluster.index()] = 0;
            if let Some(lane) = set_bits(refused).next() {
                result = Err(GraphError::InvalidBounds(self.item_at(Location::new(cluster, lane)).id));
            }
            if updated == 0 {
                continue;
            }
            self.tree.set_extent(cluster, Extent { layers: self.tree.extent(cluster).layers, ..extent });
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
}

impl<B: BoundsSource> Pull<'_, B> {
    /// While one cluster is computed, the items of the next and the one after that are on their way from memory.
    #[inline(always)]
    fn share<S: Simd>(&self, simd: S, mut clusters: Part<'_, Cluster>, refreshed: Part<'_, Refreshed>) {
        let (order, mut fresh) = (&self.order[refreshed.start..refreshed.end()], [Boxes::EMPTY; BLOCKS]);
        let mut next_lanes = self.lanes(order[0], &clusters[order[0].index()]);
        for (k, (&id, refreshed)) in order.iter().zip(refreshed.elements).enumerate() {
            order.get(k + 2).into_iter().for_each(|later| clusters[later.index()].prefetch_bounds_and_ids());
            let (cluster, header, lanes) = (&clusters[id.index()], &self.headers[id.index()], next_lanes);
            let next = order.get(k + 1).map_or(cluster, |next| &clusters[next.index()]);
            next_lanes = order.get(k + 1).map_or(0, |&id| self.lanes(id, next));

            let mut coming = set_bits(next_lanes).map(|lane| ItemId(next.ids[lane]));
            for lane in set_bits(lanes) {
                coming.next().into_iter().for_each(|id| self.source.expect(id));
                fresh[lane / Boxes::LANES].set(lane % Boxes::LANES, self.source.bounds(ItemId(cluster.ids[lane])));
            }
            coming.for_each(|id| self.source.expect(id));

            let cluster = &mut clusters[id.index()];
            let updated = Boxes::take_valid(simd, &mut cluster.boxes, &fresh, lanes);
            let leaving = if self.have_moved && header.class.mobility() == Mobility::Still { updated } else { 0 };
            let extent = cluster.measure(simd, header, header.occupied & !leaving);
            *refreshed = Refreshed { extent, updated, refused: lanes & !updated };
        }
    }

    #[inline(always)]
    fn lanes(&self, id: ClusterId, cluster: &Cluster) -> u64 {
        let header = &self.headers[id.index()];
        match self.sought {
            Sought::All if header.class.mobility() == Mobility::Moving => header.occupied,
            Sought::Among(ids) if header.class.mobility() == Mobility::Moving => set_bits(header.occupied)
                .fold(0, |lanes, lane| lanes | u64::from(ids.contains(cluster.ids[lane])) << lane),
            _ => self.marked[id.index()] & header.occupied,
        }
    }
}
