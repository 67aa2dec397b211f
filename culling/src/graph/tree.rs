//! A B+ tree over clusters. Keys find the cluster where an item belongs; extents guide walks.

use fearless_simd::{Level, dispatch};
use prefetch_index::prefetch_index;

use super::cluster::ClusterId;
use super::key::Key;
use crate::{Aabb, Boxes, Item, Layers, Nodes};

const FANOUT: usize = Boxes::LANES;

/// What a walk knows of something before it looks inside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    pub(super) bounds: Aabb,
    pub(super) layers: Layers,
    /// At least the [`Aabb::radius_squared`] of each item.
    pub(super) largest: f32,
    pub(super) shows_through: bool,
}

impl Extent {
    pub(super) const EMPTY: Self =
        Self { bounds: Aabb::EMPTY, layers: Layers::NONE, largest: 0.0, shows_through: false };

    #[inline]
    pub(super) fn of(&Item { bounds, layers, shows_through, .. }: &Item) -> Self {
        Self { bounds, layers, largest: bounds.radius_squared(), shows_through }
    }

    #[inline]
    fn covers(&self, other: &Self) -> bool {
        self.bounds.contains(&other.bounds)
            && self.layers | other.layers == self.layers
            && self.largest >= other.largest
            && self.shows_through >= other.shows_through
    }

    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            layers: self.layers | other.layers,
            largest: self.largest.max(other.largest),
            shows_through: self.shows_through | other.shows_through,
        }
    }

    /// The sum of the edges. Unlike volume, it is meaningful for flat and thin boxes.
    pub(super) fn span(&self) -> f32 {
        self.bounds.size().element_sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NodeId(u32);

/// A child's place in its parent.
#[derive(Clone, Copy, Debug)]
struct Link {
    node: NodeId,
    lane: u8,
}

#[derive(Clone, Copy)]
struct Entry {
    low: Key,
    child: u32,
    extent: Extent,
}

/// Up to sixteen children in key order: clusters at height 0, nodes above.
pub(super) struct Node {
    pub(super) boxes: Boxes,
    lows: [Key; FANOUT],
    children: [u32; FANOUT],
    layers: [Layers; FANOUT],
    largest: [f32; FANOUT],
    show_through: u16,
    parent: Option<Link>,
    len: u8,
    height: u8,
    awaits_refit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Child {
    Cluster(ClusterId),
    Node(NodeId),
}

impl Node {
    #[inline]
    pub(super) fn child(&self, lane: usize) -> Child {
        let index = self.children[lane];
        if self.height == 0 { Child::Cluster(ClusterId(index)) } else { Child::Node(NodeId(index)) }
    }

    /// It is 0 for the lowest, whose children are clusters.
    #[inline]
    pub(super) fn height(&self) -> u8 {
        self.height
    }

    /// The children that hold something on one of `layers`.
    #[inline]
    pub(super) fn lanes_on(&self, layers: Layers) -> u16 {
        let lanes = (0..FANOUT).fold(0, |lanes, lane| lanes | u16::from(self.layers[lane].intersects(layers)) << lane);
        lanes & self.occupied()
    }

    #[inline]
    pub(super) fn children_on(&self, layers: Layers) -> Nodes<'_> {
        let Self { ref boxes, ref largest, show_through, .. } = *self;
        Nodes { boxes, lanes: self.lanes_on(layers), show_through, largest }
    }

    #[inline]
    fn len(&self) -> usize {
        self.len.into()
    }

    #[inline]
    fn occupied(&self) -> u16 {
        ((1u32 << self.len) - 1) as u16
    }

    fn entry(&self, lane: usize) -> Entry {
        Entry { low: self.lows[lane], child: self.children[lane], extent: self.extent(lane) }
    }

    fn extent(&self, lane: usize) -> Extent {
        let (bounds, shows_through) = (self.boxes.get(lane), self.show_through >> lane & 1 != 0);
        Extent { bounds, layers: self.layers[lane], largest: self.largest[lane], shows_through }
    }

    fn set_extent(&mut self, lane: usize, extent: Extent) {
        self.boxes.set(lane, extent.bounds);
        (self.layers[lane], self.largest[lane]) = (extent.layers, extent.largest);
        self.show_through = self.show_through & !(1 << lane) | u16::from(extent.shows_through) << lane;
    }

    fn whole_extent(&self, simd: Level) -> Extent {
        let boxes = std::slice::from_ref(&self.boxes);
        Extent {
            bounds: dispatch!(simd, simd => Boxes::union(simd, boxes, self.occupied().into())),
            layers: self.layers[..self.len()].iter().fold(Layers::NONE, |all, &own| all | own),
            largest: self.largest[..self.len()].iter().copied().fold(0.0, f32::max),
            shows_through: self.show_through & self.occupied() != 0,
        }
    }
}

/// The first cluster has the least key and is never removed, so every key has a cluster.
pub(super) struct Tree {
    nodes: Vec<Node>,
    free_nodes: Vec<NodeId>,
    cluster_links: Vec<Link>,
    /// Nodes whose extent in their parent is out of date, lowest first.
    awaiting_refit: Vec<NodeId>,
    pub(super) root: NodeId,
    pub(super) simd: Level,
}

impl Tree {
    /// A tree over clusters 0, 1, 2 and so on, given their least keys, in order, and extents.
    pub(super) fn build(simd: Level, clusters: impl IntoIterator<Item = (Key, Extent)>) -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            free_nodes: Vec::new(),
            cluster_links: Vec::new(),
            awaiting_refit: Vec::new(),
            root: NodeId(0),
            simd,
        };
        let mut level: Vec<_> =
            (0..).zip(clusters).map(|(child, (low, extent))| Entry { low, child, extent }).collect();
        for height in 0.. {
            level = level.chunks(FANOUT).map(|children| tree.add_node(height, children)).collect();
            if let [root] = level[..] {
                tree.root = NodeId(root.child);
                break;
            }
        }
        tree
    }

    #[inline]
    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    /// The last cluster whose least key is at most `key`.
    pub(super) fn find(&self, key: Key) -> ClusterId {
        let mut node = self.node(self.root);
        loop {
            // Unlike a binary search, this asks for all its memory at once, and has no branch to foresee.
            prefetch_index(&node.children[..], 0);
            let above = node.lows.iter().rev().fold(0, |above, &low| above << 1 | u32::from(low > key));
            match node.child(((above | 1 << node.len) >> 1).trailing_zeros() as usize) {
                Child::Cluster(cluster) => return cluster,
                Child::Node(child) => node = self.node(child),
            }
        }
    }

    /// The keys that lead to `cluster`.
    pub(super) fn keys(&self, cluster: ClusterId) -> std::ops::Range<Key> {
        let link = self.cluster_links[cluster.index()];
        let next = std::iter::successors(Some(link), |link| self.node(link.node).parent).find_map(|link| {
            let node = self.node(link.node);
            node.lows[..node.len()].get(usize::from(link.lane) + 1).copied()
        });
        self.node(link.node).lows[usize::from(link.lane)]..next.unwrap_or(Key::MAX)
    }

    pub(super) fn extent(&self, cluster: ClusterId) -> Extent {
        let link = self.cluster_links[cluster.index()];
        self.node(link.node).extent(link.lane.into())
    }

    /// Makes `cluster` and its ancestors cover `extent`.
    pub(super) fn grow(&mut self, cluster: ClusterId, mut extent: Extent) {
        let mut next = Some(self.cluster_links[cluster.index()]);
        while let Some(Link { node, lane }) = next {
            let node = self.node_mut(node);
            let old = node.extent(lane.into());
            if old.covers(&extent) {
                break;
            }
            extent = old.union(extent);
            node.set_extent(lane.into(), extent);
            next = node.parent;
        }
    }

    /// The same for layers alone, which looks at far less.
    pub(super) fn add_layers(&mut self, cluster: ClusterId, layers: Layers) {
        let Link { node, lane } = self.cluster_links[cluster.index()];
        if self.node(node).layers[usize::from(lane)] & layers != layers {
            self.grow(cluster, Extent { layers, ..self.extent(cluster) });
        }
    }

    /// Replaces a cluster's extent. Its ancestors are wrong until [`Self::refit`].
    pub(super) fn set_extent(&mut self, cluster: ClusterId, extent: Extent) {
        self.replace_extent(self.cluster_links[cluster.index()], extent);
    }

    /// Fits each ancestor of the replaced extents around its children, once.
    pub(super) fn refit(&mut self) {
        // All clusters are equally deep, so this queue is in order of height.
        let mut done = 0;
        while let Some(&id) = self.awaiting_refit.get(done) {
            done += 1;
            self.node_mut(id).awaits_refit = false;
            if let Some(link) = self.node(id).parent {
                self.replace_extent(link, self.node(id).whole_extent(self.simd));
            }
        }
        self.awaiting_refit.clear();
    }

    fn replace_extent(&mut self, link: Link, extent: Extent) {
        let node = self.node_mut(link.node);
        node.set_extent(link.lane.into(), extent);
        if !std::mem::replace(&mut node.awaits_refit, true) {
            self.awaiting_refit.push(link.node);
        }
    }

    /// Adds an empty cluster that takes over the keys of `previous` from `low` on.
    pub(super) fn insert_after(&mut self, previous: ClusterId, low: Key, cluster: ClusterId) {
        self.insert_entry(self.cluster_links[previous.index()], Entry { low, child: cluster.0, extent: Extent::EMPTY });
    }

    fn insert_entry(&mut self, after: Link, entry: Entry) {
        let node = self.node(after.node);
        let (len, height, parent, at) = (node.len(), node.height, node.parent, usize::from(after.lane) + 1);
        let mut entries = [entry; FANOUT + 1];
        (0..len).for_each(|lane| entries[lane + usize::from(lane >= at)] = node.entry(lane));
        if len < FANOUT {
            self.fill(after.node, &entries[..=len]);
            return;
        }
        let (kept, moved) = entries.split_at(FANOUT / 2 + 1);
        let (kept, sibling) = (self.fill(after.node, kept), self.add_node(height, moved));
        match parent {
            Some(link) => {
                self.put(link, kept);
                self.insert_entry(link, sibling);
            }
            None => self.root = NodeId(self.add_node(height + 1, &[kept, sibling]).child),
        }
    }

    /// Removes any cluster but the first. Its keys fall to the one before it.
    pub(super) fn remove(&mut self, cluster: ClusterId) {
        self.remove_entry(self.cluster_links[cluster.index()]);
    }

    fn remove_entry(&mut self, link: Link) {
        let node = self.node(link.node);
        let (len, at) = (node.len(), usize::from(link.lane));
        if let (1, Some(parent)) = (len, node.parent) {
            self.free_nodes.push(link.node);
            return self.remove_entry(parent);
        }
        let entries: [_; FANOUT - 1] = std::array::from_fn(|lane| node.entry(lane + usize::from(lane >= at)));
        let mut changed = self.fill(link.node, &entries[..len - 1]);
        while let Some(parent) = self.node(NodeId(changed.child)).parent {
            self.put(parent, changed);
            changed = self.entry_for(parent.node);
        }
    }

    fn add_node(&mut self, height: u8, children: &[Entry]) -> Entry {
        let node = Node {
            boxes: Boxes::EMPTY,
            lows: [Key::MAX; FANOUT],
            children: [0; FANOUT],
            layers: [Layers::NONE; FANOUT],
            largest: [0.0; FANOUT],
            show_through: 0,
            parent: None,
            len: 0,
            height,
            awaits_refit: false,
        };
        let id = self.free_nodes.pop().unwrap_or(NodeId(self.nodes.len() as u32));
        super::put_or_push(&mut self.nodes, id.0 as usize, node);
        self.fill(id, children)
    }

    /// Replaces a node's children, and returns what its parent should hold for it.
    fn fill(&mut self, node: NodeId, children: &[Entry]) -> Entry {
        self.node_mut(node).len = children.len() as u8;
        (0..).zip(children).for_each(|(lane, &entry)| self.put(Link { node, lane }, entry));
        self.entry_for(node)
    }

    fn entry_for(&self, id: NodeId) -> Entry {
        let node = self.node(id);
        Entry { low: node.lows[0], child: id.0, extent: node.whole_extent(self.simd) }
    }

    fn put(&mut self, link: Link, entry: Entry) {
        let (node, lane) = (self.node_mut(link.node), usize::from(link.lane));
        (node.lows[lane], node.children[lane]) = (entry.low, entry.child);
        node.set_extent(lane, entry.extent);
        match node.child(lane) {
            Child::Cluster(cluster) => super::put_or_push(&mut self.cluster_links, cluster.index(), link),
            Child::Node(child) => self.node_mut(child).parent = Some(link),
        }
    }
}
