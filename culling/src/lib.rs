//! Where everything is, and what a view sees of it.
//!
//! A [`SpatialGraph`] holds boxes under ids of your choosing and keeps itself in shape as they
//! move, come and go. A [`Culler`] is a visibility test for one view. Walking the graph with one
//! runs on the caller's rayon pool, with the best SIMD instructions that the machine has.
//!
//! ```
//! use renderq_culling::glam::Vec3;
//! use renderq_culling::{Aabb, Item, ItemId, Layers, SpatialGraph, Sphere};
//!
//! let cube_at = |x| Aabb::from_center_size(Vec3::X * x, Vec3::ONE);
//! let mut graph = SpatialGraph::new();
//! graph.insert(Item::new(ItemId(0), cube_at(3.0)))?;
//! graph.insert(Item::new(ItemId(1), cube_at(50.0)))?;
//!
//! let lamp = Sphere::new(Vec3::ZERO, 10.0);
//! assert_eq!(graph.visible(&lamp, Layers::ALL), [ItemId(0)]);
//!
//! graph.update(ItemId(0), cube_at(30.0))?;
//! assert_eq!(graph.visible(&lamp, Layers::ALL), []);
//! # Ok::<(), renderq_culling::GraphError>(())
//! ```

mod bits;
mod bounds;
mod boxes;
mod cullers;
mod graph;
mod id_set;
mod item;
mod occlusion;
mod ray;
mod selected;

pub use {fearless_simd, glam};

pub use bits::set_bits;
pub use bounds::Aabb;
pub use boxes::Boxes;
pub use cullers::{
    Both, Culler, Frustum, FrustumPlane, Items, NodeVerdicts, Nodes, OpenTests, Reach, Sphere, Viewpoint,
};
pub use graph::{BoundsSource, GraphError, GraphShape, Hit, SpatialGraph, VisibleBlock, VisibleCluster, WalkScratch};
pub use id_set::{IdGroup, IdSet};
pub use item::{Item, ItemId, Layers};
pub use occlusion::{Occluder, OccluderError, Occlusion};
pub use ray::Ray;
// For renderq's other crates.
#[doc(hidden)]
pub use selected::{LOOK_AHEAD, for_each_selected};
