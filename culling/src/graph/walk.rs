//! Finds what a culler sees.
//!
//! A short serial descent lists the lowest nodes in view. That list is cut into consecutive parts,
//! one per output, and the parts are tested in parallel. So whatever the number of parts, the
//! outputs laid end to end are the same.

use fearless_simd::Level;
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::SpatialGraph;
use super::cluster::{Cluster, ClusterId};
use super::tree::{Child, NodeId};
use crate::boxes::block_lanes;
use crate::{Aabb, Boxes, Culler, Item, ItemId, Items, Layers, OpenTests, set_bits};

/// The lowest nodes, of up to 16 clusters each, that are worth waking another thread for.
const NODES_PER_PART: usize = 16;
/// How many clusters ahead memory is asked for.
const CLUSTERS_AHEAD: usize = 4;

/// The visible items of one cluster.
#[derive(Clone, Copy)]
pub struct VisibleCluster<'a> {
    cluster: &'a Cluster,
    lanes: u64,
    simd: Level,
}

/// Sixteen lanes of a cluster, as they are stored, for code that uses SIMD.
#[derive(Clone, Copy)]
pub struct VisibleBlock<'a> {
    /// The lanes that hold visible items.
    pub lanes: u16,
    /// Their bounds.
    pub boxes: &'a Boxes,
    /// Their [`ItemId`]s.
    pub ids: &'a [u32; Boxes::LANES],
    /// Their tags.
    pub tags: &'a [u32; Boxes::LANES],
}

impl<'a> VisibleCluster<'a> {
    /// How many items are visible.
    pub fn count(&self) -> usize {
        self.lanes.count_ones() as usize
    }

    /// The visible items.
    pub fn ids(self) -> impl Iterator<Item = ItemId> {
        set_bits(self.lanes).map(|lane| ItemId(self.cluster.ids[lane]))
    }

    /// The SIMD instructions that the graph uses.
    pub fn simd(&self) -> Level {
        self.simd
    }

    /// The blocks that hold a visible item.
    #[inline(always)]
    pub fn blocks(self) -> impl Iterator<Item = VisibleBlock<'a>> {
        let (ids, tags) = (self.cluster.ids.as_chunks().0, self.cluster.tags.as_chunks().0);
        (self.cluster.boxes.iter().zip(ids).zip(tags).enumerate())
            .map(move |(index, ((boxes, ids), tags))| VisibleBlock {
                lanes: block_lanes(self.lanes, index),
                boxes,
                ids,
                tags,
            })
            .filter(|block| block.lanes != 0)
    }
}

/// Memory that walks reuse, so that they allocate nothing. Each concurrent walk needs its own.
#[derive(Default)]
pub struct WalkScratch {
    nodes: Vec<(NodeId, OpenTests)>,
    /// For each part.
    clusters: Vec<Vec<(ClusterId, OpenTests)>>,
}

impl SpatialGraph {
    /// The items on one of `layers` that `culler` sees.
    pub fn visible(&self, culler: &dyn Culler, layers: Layers) -> Vec<ItemId> {
        let mut parts = vec![Vec::new(); rayon::current_num_threads()];
        self.walk(culler, layers, &mut WalkScratch::default(), &mut parts, |part, seen| part.extend(seen.ids()));
        parts.concat()
    }

    /// Calls `visit` for each of those items. It stays on this thread and allocates nothing, which suits
    /// small queries.
    pub fn for_each(&self, culler: &dyn Culler, layers: Layers, mut visit: impl FnMut(Item)) {
        self.for_each_cluster(culler, layers, |id, open| {
            let (cluster, header) = (&self.clusters[id.index()], &self.headers[id.index()]);
            set_bits(self.test_cluster(id, open, culler, layers)).for_each(|lane| visit(cluster.item(header, lane)));
        });
    }

    /// The bounds of the clusters that a walk with `culler` looks into.
    pub fn cluster_bounds(&self, culler: &dyn Culler, layers: Layers) -> impl Iterator<Item = Aabb> {
        let mut candidates = Vec::new();
        self.for_each_cluster(culler, layers, |id, _| candidates.push(id));
        candidates
            .retain(|id| self.clusters[id.index()].lanes_on(&self.headers[id.index()], layers, self.tree.simd) != 0);
        candidates.into_iter().map(|cluster| self.tree.extent(cluster).bounds)
    }

    /// Calls `visit`, in parallel, for each cluster with items on `layers` that `culler` sees.
    ///
    /// Each of `outputs` goes to one worker, with a consecutive part of one fixed order. A small
    /// walk uses only the first few, and with one it stays on the calling thread.
    pub fn walk<T: Send>(
        &self,
        culler: &dyn Culler,
        layers: Layers,
        scratch: &mut WalkScratch,
        outputs: &mut [T],
        visit: impl Fn(&mut T, VisibleCluster<'_>) + Sync,
    ) {
        let WalkScratch { nodes, clusters } = scratch;
        nodes.clear();
        self.descend(self.tree.root, OpenTests::ALL, culler, layers, &mut |id, open| nodes.push((id, open)));

        let parts = (nodes.len() / NODES_PER_PART).max(1).min(outputs.len());
        clusters.resize_with(clusters.len().max(parts), Vec::new);
        let simd = self.tree.simd;
        outputs[..parts].par_iter_mut().zip(clusters).enumerate().with_max_len(1).for_each(|(part, (output, kept))| {
            let _span = tracing::info_span!("cull task").entered();
            // Not in place, where its length would share a cache line with other workers'.
            let mut clusters = std::mem::take(kept);
            clusters.clear();
            for &(node, open) in &nodes[nodes.len() * part / parts..nodes.len() * (part + 1) / parts] {
                self.open_lowest(node, open, culler, layers, |id, open| clusters.push((id, open)));
            }
            for (index, &(id, open)) in clusters.iter().enumerate() {
                if let Some(&(later, open)) = clusters.get(index + CLUSTERS_AHEAD) {
                    prefetch_index(&self.headers, later.index());
                    self.clusters[later.index()].prefetch_for_walk(open != OpenTests::NONE);
                }
                let lanes = self.test_cluster(id, open, culler, layers);
                if lanes != 0 {
                    visit(output, VisibleCluster { cluster: &self.clusters[id.index()], lanes, simd });
                }
            }
            *kept = clusters;
        });
    }

    #[inline]
    fn test_cluster(&self, id: ClusterId, open: OpenTests, culler: &dyn Culler, layers: Layers) -> u64 {
        let (cluster, header) = (&self.clusters[id.index()], &self.headers[id.index()]);
        let lanes = cluster.lanes_on(header, layers, self.tree.simd);
        let items = Items { blocks: &cluster.boxes, lanes, show_through: header.show_through };
        if open == OpenTests::NONE { lanes } else { lanes & culler.test_items(self.tree.simd, items, open) }
    }

    fn for_each_cluster(&self, culler: &dyn Culler, layers: Layers, mut found: impl FnMut(ClusterId, OpenTests)) {
        self.descend(self.tree.root, OpenTests::ALL, culler, layers, &mut |node, open| {
            self.open_lowest(node, open, culler, layers, &mut found);
        });
    }

    /// Finds the lowest nodes in view.
    fn descend(
        &self,
        node: NodeId,
        open: OpenTests,
        culler: &dyn Culler,
        layers: Layers,
        found: &mut impl FnMut(NodeId, OpenTests),
    ) {
        let height = self.tree.node(node).height();
        if height == 0 {
            return found(node, open);
        }
        self.open(node, open, culler, layers, |child, open| {
            if let Child::Node(child) = child {
                // Whether a child is among the lowest is known here, without a look at it.
                if height == 1 { found(child, open) } else { self.descend(child, open, culler, layers, found) }
            }
        });
    }

    #[inline]
    fn open_lowest(
        &self,
        node: NodeId,
        open: OpenTests,
        culler: &dyn Culler,
        layers: Layers,
        mut found: impl FnMut(ClusterId, OpenTests),
    ) {
        self.open(node, open, culler, layers, |child, open| {
            if let Child::Cluster(cluster) = child {
                found(cluster, open);
            }
        });
    }

    /// Finds the children in view.
    #[inline]
    fn open(
        &self,
        node: NodeId,
        open: OpenTests,
        culler: &dyn Culler,
        layers: Layers,
        mut found: impl FnMut(Child, OpenTests),
    ) {
        let node = self.tree.node(node);
        let children = node.children_on(layers);
        let verdicts = (open != OpenTests::NONE).then(|| culler.test_nodes(self.tree.simd, children, open));
        for lane in set_bits(verdicts.as_ref().map_or(u16::MAX, |verdicts| verdicts.visible) & children.lanes) {
            found(node.child(lane), verdicts.as_ref().map_or(open, |verdicts| verdicts.open[lane]));
        }
    }
}
