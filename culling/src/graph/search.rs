//! Finds items in order of their distance: along a ray, or from a point.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{Simd, dispatch, f32x16, prelude::*};
use glam::Vec3;

use super::SpatialGraph;
use super::tree::Child;
use crate::boxes::block_lanes;
use crate::{Boxes, ItemId, Layers, Ray, set_bits};

/// An item, and how far away its bounds begin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The item.
    pub id: ItemId,
    /// It is 0 from inside them.
    pub distance: f32,
}

#[derive(Clone, Copy)]
enum Measure {
    Along(Ray),
    From(Vec3),
}

impl Measure {
    /// Infinite or NaN for a box that is missed. A box is never farther than one inside it.
    #[inline(always)]
    fn distances<S: Simd>(self, simd: S, boxes: &Boxes) -> f32x16<S> {
        match self {
            Self::Along(ray) => ray.distances(simd, boxes),
            Self::From(point) => boxes.distances_squared::<_, false>(simd, point).min(f32::MAX).sqrt(),
        }
    }
}

/// Nodes come before items that are as far away, so those come out in the order of their ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Found {
    Child(Child),
    Item(ItemId),
}

struct Search<'a> {
    graph: &'a SpatialGraph,
    measure: Measure,
    layers: Layers,
    /// By the bits of the distance, which sort as it does.
    waiting: BinaryHeap<Reverse<(u32, Found)>>,
}

impl Search<'_> {
    fn add(&mut self, boxes: &Boxes, lanes: u16, found: impl Fn(usize) -> Found) {
        let (distances, finite) = dispatch!(self.graph.tree.simd, simd => {
            let distances = self.measure.distances(simd, boxes).abs();
            (distances.to_array(), distances.is_finite().to_bitmask() as u16)
        });
        self.waiting.extend(set_bits(lanes & finite).map(|lane| Reverse((distances[lane].to_bits(), found(lane)))));
    }
}

impl Iterator for Search<'_> {
    type Item = Hit;

    fn next(&mut self) -> Option<Hit> {
        loop {
            match self.waiting.pop()?.0 {
                (distance, Found::Item(id)) => return Some(Hit { id, distance: f32::from_bits(distance) }),
                (_, Found::Child(Child::Node(id))) => {
                    let node = self.graph.tree.node(id);
                    self.add(&node.boxes, node.lanes_on(self.layers), |lane| Found::Child(node.child(lane)));
                }
                (_, Found::Child(Child::Cluster(id))) => {
                    let cluster = &self.graph.clusters[id.index()];
                    let lanes = cluster.lanes_on(&self.graph.headers[id.index()], self.layers, self.graph.tree.simd);
                    for (block, ids) in cluster.ids.chunks(Boxes::LANES).enumerate() {
                        self.add(&cluster.boxes[block], block_lanes(lanes, block), |lane| {
                            Found::Item(ItemId(ids[lane]))
                        });
                    }
                }
            }
        }
    }
}

impl SpatialGraph {
    /// The items on one of `layers` whose bounds `ray` meets, the nearest first. It searches only as far
    /// as it is read.
    pub fn along(&self, ray: Ray, layers: Layers) -> impl Iterator<Item = Hit> {
        self.search(Measure::Along(ray), ray.origin.is_finite() && ray.direction.is_finite(), layers)
    }

    /// All items on one of `layers`, from the nearest to `point`. It searches only as far as it is read.
    ///
    /// ```
    /// use renderq_culling::{glam::Vec3, *};
    ///
    /// let mut graph = SpatialGraph::new();
    /// for id in 0..100 {
    ///     graph.insert(Item::new(ItemId(id), Aabb::from_center_size(Vec3::X * id as f32, Vec3::ONE)))?;
    /// }
    /// let three = graph.nearest(Vec3::new(40.2, 5.0, 0.0), Layers::ALL).take(3);
    /// assert!(three.map(|hit| hit.id.0).eq([40, 41, 39]));
    /// # Ok::<(), GraphError>(())
    /// ```
    pub fn nearest(&self, point: Vec3, layers: Layers) -> impl Iterator<Item = Hit> {
        self.search(Measure::From(point), point.is_finite(), layers)
    }

    fn search(&self, measure: Measure, is_valid: bool, layers: Layers) -> Search<'_> {
        let mut waiting = BinaryHeap::with_capacity(128);
        waiting.extend(is_valid.then_some(Reverse((0, Found::Child(Child::Node(self.tree.root))))));
        Search { graph: self, measure, layers, waiting }
    }
}
