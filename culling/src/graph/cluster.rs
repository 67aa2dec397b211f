//! The graph's leaves: up to 64 neighbouring items of one class.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u32x16};
use prefetch_index::prefetch_index;

use super::key::{Class, Grid, Key};
use super::tree::Extent;
use crate::{Aabb, Boxes, Item, ItemId, Layers, set_bits};

pub(super) const CAPACITY: usize = 64;
pub(super) const BLOCKS: usize = CAPACITY / Boxes::LANES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClusterId(pub(super) u32);

impl ClusterId {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where an item is stored: its cluster and its lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location(u32);

impl Location {
    pub(super) const ABSENT: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn new(cluster: ClusterId, lane: usize) -> Self {
        Self(cluster.0 * CAPACITY as u32 + lane as u32)
    }

    #[inline]
    pub(super) fn cluster(self) -> ClusterId {
        ClusterId(self.0 / CAPACITY as u32)
    }

    #[inline]
    pub(super) fn lane(self) -> usize {
        self.0 as usize % CAPACITY
    }
}

/// The items themselves. Removing one only clears its bit, so nothing else changes lane.
#[derive(Clone)]
#[repr(C)]
pub(super) struct Cluster {
    pub(super) boxes: [Boxes; BLOCKS],
    pub(super) ids: [u32; CAPACITY],
    pub(super) tags: [u32; CAPACITY],
    layers: [Layers; CAPACITY],
}

const _: () = assert!(size_of::<Cluster>() == 36 * CAPACITY);

/// What is known about a cluster, kept apart from it so that bookkeeping stays in cache.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) occupied: u64,
    /// The lanes updated since the last look for items that have come to rest.
    pub(super) stirred: u64,
    pub(super) show_through: u64,
    /// Layers that every item is on. A view that has one of them skips the test per item.
    pub(super) common_layers: Layers,
    /// The [`Extent::span`] when the cluster was last in order.
    pub(super) settled_span: f32,
    pub(super) class: Class,
    pub(super) awaits_tidying: bool,
}

impl Header {
    pub(super) fn new(class: Class) -> Self {
        let (occupied, stirred, show_through) = Default::default();
        Self {
            occupied,
            stirred,
            show_through,
            common_layers: Layers::ALL,
            settled_span: 0.0,
            class,
            awaits_tidying: false,
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.occupied.count_ones() as usize
    }
}

impl Cluster {
    pub(super) const EMPTY: Self = Self {
        boxes: [Boxes::EMPTY; BLOCKS],
        ids: [0; CAPACITY],
        tags: [0; CAPACITY],
        layers: [Layers::NONE; CAPACITY],
    };

    #[inline]
    pub(super) fn bounds(&self, lane: usize) -> Aabb {
        self.boxes[lane / Boxes::LANES].get(lane % Boxes::LANES)
    }

    #[inline]
    pub(super) fn set_bounds(&mut self, lane: usize, bounds: Aabb) {
        self.boxes[lane / Boxes::LANES].set(lane % Boxes::LANES, bounds);
    }

    #[inline(always)]
    pub(super) fn prefetch_bounds_and_ids(&self) {
        for (block, boxes) in self.boxes.iter().enumerate() {
            prefetch_index(&self.ids[..], block * Boxes::LANES);
            boxes.center.iter().chain(&boxes.half_size).for_each(|axis| prefetch_index(&axis[..], 0));
        }
    }

    /// What a visitor reads, and the half sizes if the items are to be tested.
    #[inline(always)]
    pub(super) fn prefetch_for_walk(&self, is_tested: bool) {
        for (block, boxes) in self.boxes.iter().enumerate() {
            [&self.ids, &self.tags].into_iter().for_each(|column| prefetch_index(&column[..], block * Boxes::LANES));
            boxes.center.iter().for_each(|axis| prefetch_index(&axis[..], 0));
            if is_tested {
                boxes.half_size.iter().for_each(|axis| prefetch_index(&axis[..], 0));
            }
        }
    }

    pub(super) fn item(&self, header: &Header, lane: usize) -> Item {
        let (id, shows_through) = (ItemId(self.ids[lane]), header.show_through >> lane & 1 != 0);
        Item { id, bounds: self.bounds(lane), layers: self.layers[lane], tag: self.tags[lane], shows_through }
    }

    pub(super) fn key(&self, header: &Header, lane: usize, grid: Grid) -> Key {
        grid.key(ItemId(self.ids[lane]), &self.bounds(lane), header.class.mobility())
    }

    /// Stores `item` in `lane`, in place of whatever was there.
    #[inline]
    pub(super) fn put(&mut self, header: &mut Header, lane: usize, item: &Item) {
        self.set_bounds(lane, item.bounds);
        self.set_layers(header, lane, item.layers);
        (self.ids[lane], self.tags[lane]) = (item.id.0, item.tag);
        header.occupied |= 1 << lane;
        header.stirred |= 1 << lane;
        header.show_through = header.show_through & !(1 << lane) | u64::from(item.shows_through) << lane;
    }

    #[inline]
    pub(super) fn set_layers(&mut self, header: &mut Header, lane: usize, layers: Layers) {
        (self.layers[lane], header.common_layers) = (layers, header.common_layers & layers);
    }

    /// The occupied lanes that are on one of `layers`.
    #[inline]
    pub(super) fn lanes_on(&self, header: &Header, layers: Layers, simd: Level) -> u64 {
        if header.common_layers.intersects(layers) {
            return header.occupied;
        }
        let mut lanes = 0;
        dispatch!(simd, simd => {
            for (block, own) in bytemuck::cast_slice::<_, u32>(&self.layers).as_chunks().0.iter().enumerate() {
                let shared = u32x16::load_array_ref(simd, own) & layers.0;
                lanes |= shared.simd_gt(0).to_bitmask() << (block * Boxes::LANES);
            }
        });
        lanes & header.occupied
    }

    /// The extent of `lanes`, on no layer.
    #[inline(always)]
    pub(super) fn measure<S: Simd>(&self, simd: S, header: &Header, lanes: u64) -> Extent {
        let (bounds, largest) = (Boxes::union(simd, &self.boxes, lanes), Boxes::largest(simd, &self.boxes, lanes));
        Extent { bounds, layers: Layers::NONE, largest, shows_through: header.show_through & lanes != 0 }
    }

    /// Measures the cluster afresh, and takes that as its size when in order.
    pub(super) fn settle(&self, header: &mut Header, simd: Level) -> Extent {
        let layers = || set_bits(header.occupied).map(|lane| self.layers[lane]);
        let extent = dispatch!(simd, simd => self.measure(simd, header, header.occupied));
        let extent = Extent { layers: layers().fold(Layers::NONE, |a, b| a | b), ..extent };
        header.common_layers = layers().fold(Layers::ALL, |a, b| a & b);
        header.settled_span = extent.span();
        extent
    }
}
