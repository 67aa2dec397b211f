//! The spatial graph, and its edits of single items.
//!
//! Items live in clusters of up to 64, in the order of [`key`], under a 16-wide [`tree`].
//! Every edit leaves every ancestor covering its contents, so a walk is right at any time.
//! [`upkeep`] only keeps it fast.

mod bulk;
mod cluster;
mod key;
mod search;
mod tree;
mod update;
mod upkeep;
mod walk;

use fearless_simd::Level;

pub use search::Hit;
pub use update::BoundsSource;
pub use walk::{VisibleBlock, VisibleCluster, WalkScratch};

use crate::{Aabb, Item, ItemId, Layers, set_bits};
use cluster::{CAPACITY, Cluster, ClusterId, Header, Location};
use key::{Class, Grid, Key, Mobility};
use tree::{Extent, Tree};

/// Why a graph refused an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// No item has this id.
    #[error("item {} is not in the graph", .0.0)]
    Unknown(ItemId),
    /// An item already has this id.
    #[error("item {} is already in the graph", .0.0)]
    Duplicate(ItemId),
    /// The id is above [`ItemId::MAX`].
    #[error("item id {} is above the limit of {}", .0.0, ItemId::MAX.0)]
    IdTooLarge(ItemId),
    /// The bounds are not [valid](Aabb::is_valid).
    #[error("the bounds of item {} have a negative size, or are not numbers within 1e37 of the origin", .0.0)]
    InvalidBounds(ItemId),
}

/// How a graph has arranged its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphShape {
    /// Clusters that hold something.
    pub clusters: usize,
    /// Items that have been updated lately, and so are kept apart from the rest.
    pub moving_items: usize,
}

/// Boxes in space, arranged so that finding the visible ones costs in proportion to their number.
///
/// The same edits give the same arrangement, and so the same order of results, on any number of
/// threads.
pub struct SpatialGraph {
    tree: Tree,
    clusters: Vec<Cluster>,
    headers: Vec<Header>,
    free_clusters: Vec<ClusterId>,
    locations: Vec<Location>,
    len: usize,
    grid: Grid,
    upkeep: upkeep::Upkeep,
    movers: update::Movers,
    scratch: update::Scratch,
}

impl Default for SpatialGraph {
    fn default() -> Self {
        Self::new()
    }
}

impl SpatialGraph {
    /// An empty graph that uses the best SIMD instructions of this machine.
    pub fn new() -> Self {
        Self::with_simd(Level::new())
    }

    /// An empty graph that uses the given SIMD instructions. All levels give the same results.
    pub fn with_simd(simd: Level) -> Self {
        Self {
            tree: Tree::build(simd, [(Key::default(), Extent::EMPTY)]),
            clusters: vec![Cluster::EMPTY],
            headers: vec![Header::new(Class::default())],
            free_clusters: Vec::new(),
            locations: Vec::new(),
            len: 0,
            grid: Grid::default(),
            upkeep: upkeep::Upkeep::default(),
            movers: update::Movers::default(),
            scratch: update::Scratch::default(),
        }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether an item has this id.
    #[inline]
    pub fn contains(&self, id: ItemId) -> bool {
        self.locate(id).is_ok()
    }

    /// The item with this id.
    pub fn get(&self, id: ItemId) -> Option<Item> {
        self.locate(id).ok().map(|at| self.item_at(at))
    }

    /// Counts that describe the present arrangement. Takes time in proportion to the graph.
    pub fn shape(&self) -> GraphShape {
        let moving = self.headers.iter().filter(|header| header.class.mobility() == Mobility::Moving);
        GraphShape {
            clusters: self.headers.iter().filter(|header| header.occupied != 0).count(),
            moving_items: moving.map(Header::len).sum(),
        }
    }

    /// Adds an item.
    pub fn insert(&mut self, item: Item) -> Result<(), GraphError> {
        self.admit(&item)?;
        self.place(&item, Mobility::Still);
        self.len += 1;
        self.count_edits(1);
        Ok(())
    }

    /// Moves or resizes an item.
    pub fn update(&mut self, id: ItemId, bounds: Aabb) -> Result<(), GraphError> {
        let at = self.locate(id)?;
        if !bounds.is_valid() {
            return Err(GraphError::InvalidBounds(id));
        }
        let cluster = at.cluster();
        let header = &mut self.headers[cluster.index()];
        if header.class.mobility() == Mobility::Moving {
            header.stirred |= 1 << at.lane();
            self.clusters[cluster.index()].set_bounds(at.lane(), bounds);
            self.tree.grow(cluster, Extent { bounds, largest: bounds.radius_squared(), ..Extent::EMPTY });
            self.tidy_if_swollen(cluster);
        } else {
            let item = Item { bounds, ..self.item_at(at) };
            self.vacate(at);
            self.place(&item, Mobility::Moving);
        }
        self.count_edits(1);
        Ok(())
    }

    /// Puts an item on other layers.
    pub fn set_layers(&mut self, id: ItemId, layers: Layers) -> Result<(), GraphError> {
        let at = self.locate(id)?;
        let cluster = at.cluster();
        self.clusters[cluster.index()].set_layers(&mut self.headers[cluster.index()], at.lane(), layers);
        self.tree.add_layers(cluster, layers);
        Ok(())
    }

    /// Changes whether an item [shows through](Item::shows_through).
    pub fn set_shows_through(&mut self, id: ItemId, shows_through: bool) -> Result<(), GraphError> {
        let at = self.locate(id)?;
        self.store(at, &Item { shows_through, ..self.item_at(at) });
        Ok(())
    }

    /// Changes an item's tag.
    pub fn set_tag(&mut self, id: ItemId, tag: u32) -> Result<(), GraphError> {
        let at = self.locate(id)?;
        self.clusters[at.cluster().index()].tags[at.lane()] = tag;
        Ok(())
    }

    /// Removes an item.
    pub fn remove(&mut self, id: ItemId) -> Result<(), GraphError> {
        self.vacate(self.locate(id)?);
        self.locations[id.index()] = Location::ABSENT;
        self.movers.items.remove(id.0);
        self.len -= 1;
        self.count_edits(1);
        Ok(())
    }

    #[inline]
    fn locate(&self, id: ItemId) -> Result<Location, GraphError> {
        self.locations.get(id.index()).copied().filter(|&at| at != Location::ABSENT).ok_or(GraphError::Unknown(id))
    }

    fn item_at(&self, at: Location) -> Item {
        self.clusters[at.cluster().index()].item(&self.headers[at.cluster().index()], at.lane())
    }

    /// Checks a new item, and makes room for its location.
    fn admit(&mut self, item: &Item) -> Result<(), GraphError> {
        if item.id > ItemId::MAX {
            return Err(GraphError::IdTooLarge(item.id));
        }
        if self.contains(item.id) {
            return Err(GraphError::Duplicate(item.id));
        }
        if !item.bounds.is_valid() {
            return Err(GraphError::InvalidBounds(item.id));
        }
        if self.locations.len() <= item.id.index() {
            self.locations.resize(item.id.index() + 1, Location::ABSENT);
        }
        Ok(())
    }

    /// Stores an item in the cluster where its key belongs.
    fn place(&mut self, item: &Item, mobility: Mobility) {
        let key = self.grid.key(item.id, &item.bounds, mobility);
        let mut home = self.tree.find(key);
        let header = &self.headers[home.index()];
        if header.class != key.class() {
            home = self.add_cluster_after(home, key.class().first_key());
        } else if header.len() == CAPACITY {
            self.split(home);
            home = self.tree.find(key);
        }
        let lane = self.headers[home.index()].occupied.trailing_ones() as usize;
        self.store(Location::new(home, lane), item);
        match mobility {
            Mobility::Moving => self.movers.items.insert(item.id.0),
            Mobility::Still => self.movers.items.remove(item.id.0),
        }
    }

    fn store(&mut self, at: Location, item: &Item) {
        let cluster = at.cluster();
        self.clusters[cluster.index()].put(&mut self.headers[cluster.index()], at.lane(), item);
        self.locations[item.id.index()] = at;
        self.tree.grow(cluster, Extent::of(item));
    }

    fn vacate(&mut self, at: Location) {
        self.headers[at.cluster().index()].occupied &= !(1 << at.lane());
        self.tidy_if_sparse(at.cluster());
    }

    fn add_cluster_after(&mut self, previous: ClusterId, low: Key) -> ClusterId {
        let cluster = self.free_clusters.pop().unwrap_or_else(|| {
            self.clusters.push(Cluster::EMPTY);
            ClusterId(self.clusters.len() as u32 - 1)
        });
        put_or_push(&mut self.headers, cluster.index(), Header::new(low.class()));
        self.tree.insert_after(previous, low, cluster);
        if low.class().mobility() == Mobility::Moving {
            self.movers.clusters.insert(cluster.0);
        }
        cluster
    }

    /// Moves the upper part of a full cluster into a new one.
    fn split(&mut self, lower: ClusterId) {
        let header = self.headers[lower.index()];
        let mut keys: [Key; CAPACITY] =
            std::array::from_fn(|lane| self.clusters[lower.index()].key(&header, lane, self.grid));
        keys.sort_unstable();
        let cut = Key::best_cut(&keys, CAPACITY * 3 / 8..=CAPACITY * 5 / 8);
        // Moving items may have strayed outside the keys that this cluster is responsible for.
        let own = self.tree.keys(lower);
        let low = keys[cut].seam_after(keys[cut - 1]).clamp(own.start, own.end.min(header.class.last_key()));
        let upper = self.add_cluster_after(lower, low);
        for (lane, key) in keys[cut..].iter().enumerate() {
            let from = self.locations[key.id().index()];
            self.headers[lower.index()].occupied &= !(1 << from.lane());
            self.store(Location::new(upper, lane), &self.item_at(from));
        }
        for (cluster, keys) in [(lower, &keys[..cut]), (upper, &keys[cut..])] {
            self.settle(cluster);
            let own = self.tree.keys(cluster);
            if keys.iter().any(|key| !own.contains(key)) {
                self.tidy_later(cluster);
            }
        }
    }

    /// Shrinks a cluster's extent to fit.
    fn settle(&mut self, cluster: ClusterId) {
        let extent = self.clusters[cluster.index()].settle(&mut self.headers[cluster.index()], self.tree.simd);
        self.tree.set_extent(cluster, extent);
        self.tree.refit();
    }

    fn items(&self) -> impl Iterator<Item = (Item, Mobility)> {
        self.clusters.iter().zip(&self.headers).flat_map(|(cluster, header)| {
            set_bits(header.occupied).map(|lane| (cluster.item(header, lane), header.class.mobility()))
        })
    }
}

/// Fills a slot that is being reused, or the next new one.
fn put_or_push<T>(slots: &mut Vec<T>, index: usize, value: T) {
    match slots.get_mut(index) {
        Some(slot) => *slot = value,
        None => slots.push(value),
    }
}
