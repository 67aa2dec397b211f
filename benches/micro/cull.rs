//! The graph's walk against a flat scan of every box with the same SIMD test. Both run on one
//! thread and list the visible ids.

use divan::Bencher;
use renderq::culling::fearless_simd::Level;
use renderq::culling::{
    Aabb, Boxes, Culler, Frustum, Item, ItemId, Items, Layers, OpenTests, SpatialGraph, WalkScratch, set_bits,
};
use renderq::glam::{Affine3A, Quat, Vec3};
use renderq::{Camera, Projection};
use renderq_workloads::{Layout, Workload};

/// A field of which the camera sees 37%, and a shell of which it sees 7%.
const SCENES: [(Layout, u32); 3] = [(Layout::Field, 10_000), (Layout::Field, 200_000), (Layout::Shell, 1_600_000)];

fn scene((layout, objects): (Layout, u32)) -> (Vec<Item>, Frustum) {
    let workload = Workload { layout, objects, ..Workload::default() };
    let item = |id: u32| {
        Item::new(ItemId(id), Aabb::from_center_size(workload.object(id.into()).pose.position.into(), Vec3::ONE))
    };
    let viewpoint = workload.viewpoint(0);
    let transform =
        Affine3A::from_rotation_translation(Quat::from_rotation_x(viewpoint.pitch), viewpoint.position.into());
    let frustum =
        Camera { transform, projection: Projection::default() }.frustum(16.0 / 9.0).expect("the camera is valid");
    ((0..objects).map(item).collect(), frustum)
}

fn walk(bencher: Bencher, scene_size: (Layout, u32), simd: Level) {
    let ((items, frustum), mut graph) = (scene(scene_size), SpatialGraph::with_simd(simd));
    graph.insert_many(&items).expect("the items are valid");
    let (mut scratch, mut visible) = (WalkScratch::default(), [Vec::new()]);
    bencher.bench_local(|| {
        visible[0].clear();
        graph.walk(&frustum, Layers::ALL, &mut scratch, &mut visible, |visible, cluster| visible.extend(cluster.ids()));
        visible[0].len()
    });
}

#[divan::bench(args = SCENES)]
fn graph(bencher: Bencher, scene_size: (Layout, u32)) {
    walk(bencher, scene_size, Level::new());
}

#[divan::bench(args = SCENES)]
fn graph_with_baseline_simd(bencher: Bencher, scene_size: (Layout, u32)) {
    walk(bencher, scene_size, Level::baseline());
}

#[divan::bench(args = SCENES)]
fn flat_scan(bencher: Bencher, scene_size: (Layout, u32)) {
    let (items, frustum) = scene(scene_size);
    let mut blocks = vec![Boxes::EMPTY; items.len().next_multiple_of(64) / Boxes::LANES];
    (0..).zip(&items).for_each(|(index, item)| blocks[index / Boxes::LANES].set(index % Boxes::LANES, item.bounds));
    let (simd, mut visible) = (Level::new(), Vec::new());
    bencher.bench_local(|| {
        visible.clear();
        for (first, group) in (0..).step_by(64).zip(blocks.chunks(4)) {
            let lanes =
                frustum.test_items(simd, Items { blocks: group, lanes: u64::MAX, show_through: 0 }, OpenTests::ALL);
            visible.extend(set_bits(lanes).map(|lane| ItemId(first + lane as u32)));
        }
        visible.len()
    });
}
