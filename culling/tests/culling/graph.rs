//! The graph against brute force, and its speed in counts of boxes tested.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use renderq_culling::glam::camera::rh::{proj::directx, view::look_to_mat4};
use renderq_culling::glam::{Affine3A, Mat3, Mat4, Vec3};
use renderq_culling::*;

use crate::{point, simd_levels};

/// Mostly ordinary boxes, with piles, points, giants and far-away ones.
fn any_box(rng: &mut Rng) -> Aabb {
    let center = match rng.u8(..20) {
        0 => Vec3::splat(7.0),
        1 => point(rng, 1e9),
        _ => point(rng, 200.0),
    };
    let size = match rng.u8(..20) {
        0 => 0.0,
        1 => 10f32.powf(rng.f32() * 8.0 - 3.0),
        _ => 3.0,
    };
    Aabb::from_center_size(center, point(rng, size))
}

fn any_layers(rng: &mut Rng) -> Layers {
    if rng.bool() { Layers::DEFAULT } else { Layers(rng.u32(..8)) }
}

fn any_projection(rng: &mut Rng) -> Mat4 {
    let fov = 0.2 + 2.0 * rng.f32();
    let projection = match rng.u8(..4) {
        0 => directx::perspective(fov, 1.5, 0.5, 300.0),
        1 => directx::perspective_infinite(fov, 0.7, 0.1),
        2 => directx::perspective_infinite_reverse(fov, 1.8, 0.1),
        _ => directx::orthographic(-150.0, 120.0, -90.0, 140.0, 400.0, -50.0),
    };
    projection * look_to_mat4(point(rng, 150.0), point(rng, 1.0).normalize(), Vec3::Y)
}

fn set_of(ids: &[ItemId]) -> IdSet {
    ids.iter().map(|id| id.0).collect()
}

struct AboveWater;

impl Culler for AboveWater {
    fn sees(&self, bounds: &Aabb) -> bool {
        bounds.max().y >= 0.0
    }
}

/// A graph, and a plain map that gets the same edits.
struct Model {
    graph: SpatialGraph,
    items: BTreeMap<ItemId, Item>,
    rng: Rng,
}

impl Model {
    fn some_ids(&mut self, present: bool) -> Vec<ItemId> {
        let share = [0.001, 0.02, 0.3, 0.9][self.rng.usize(..4)];
        let mut ids: Vec<_> = (0..24_000)
            .map(ItemId)
            .filter(|id| self.items.contains_key(id) == present && self.rng.f32() < share)
            .collect();
        self.rng.shuffle(&mut ids);
        ids
    }

    fn edit(&mut self) -> Result<(), GraphError> {
        let (kind, in_bulk) = (self.rng.u8(..9), self.rng.bool());
        let ids = self.some_ids(kind > 1);
        let Self { graph, items, rng } = self;
        match kind {
            0 | 1 => {
                let new: Vec<_> = ids
                    .iter()
                    .map(|&id| Item {
                        id,
                        bounds: any_box(rng),
                        layers: any_layers(rng),
                        tag: rng.u32(..),
                        shows_through: rng.bool(),
                    })
                    .collect();
                items.extend(new.iter().map(|item| (item.id, *item)));
                if in_bulk { graph.insert_many(&new) } else { new.iter().try_for_each(|&item| graph.insert(item)) }
            }
            2 => {
                ids.iter().for_each(|id| _ = items.remove(id));
                ids.iter().try_for_each(|&id| graph.remove(id))
            }
            3..=5 => {
                for id in &ids {
                    let (bounds, step) = (&mut items.get_mut(id).unwrap().bounds, point(rng, 20.0));
                    *bounds = if kind == 3 { any_box(rng) } else { Aabb { center: bounds.center + step, ..*bounds } };
                }
                if in_bulk {
                    graph.update_many(&set_of(&ids), &|id: ItemId| items[&id].bounds)
                } else {
                    ids.iter().try_for_each(|id| graph.update(*id, items[id].bounds))
                }
            }
            6 => ids.iter().try_for_each(|id| {
                let item = items.get_mut(id).unwrap();
                (item.layers, item.tag, item.shows_through) = (any_layers(rng), rng.u32(..), rng.bool());
                graph.set_shows_through(*id, item.shows_through)?;
                graph.set_layers(*id, item.layers).and(graph.set_tag(*id, item.tag))
            }),
            7 => {
                let (offset, shape) = (point(rng, 30.0), graph.shape());
                items.values_mut().for_each(|item| item.bounds.center -= offset);
                graph.shift_origin(offset, &|id| items[&id].bounds)?;
                assert_eq!(graph.shape(), shape);
                Ok(())
            }
            _ => {
                (0..rng.usize(..300)).for_each(|_| graph.maintain());
                Ok(())
            }
        }
    }

    /// Checks each kind of culler, and returns what they saw, in the walk's order.
    fn check(&mut self) -> Vec<ItemId> {
        let rng = &mut self.rng;
        let (frustum, sphere) = (Frustum::new(any_projection(rng)), Sphere::new(point(rng, 200.0), 300.0 * rng.f32()));
        let viewpoint = Viewpoint { eye: point(rng, 200.0), magnification: 2.0, is_parallel: rng.u8(..4) == 0 };
        let reach = Reach::new(viewpoint, [150.0, f32::INFINITY][rng.usize(..2)], [0.0, 0.05, 9.0][rng.usize(..3)]);
        let (region, two) = (Aabb::from_center_size(point(rng, 100.0), point(rng, 300.0)), Both(&frustum, &reach));
        let cullers: [&dyn Culler; 7] =
            [&frustum, &sphere, &AboveWater, &reach, &region, &Both(&two, &sphere), &Both(&AboveWater, &two)];
        let mut all_seen = Vec::new();
        for culler in cullers {
            let layers = any_layers(rng);
            let mut seen = self.graph.visible(culler, layers);
            let mut in_turn = seen.iter();
            self.graph.for_each(culler, layers, |item| assert_eq!(in_turn.next(), Some(&item.id)));
            assert_eq!(in_turn.next(), None);
            all_seen.extend(&seen);
            seen.sort_unstable();
            let expected =
                self.items.values().filter(|item| item.layers.intersects(layers) && culler.sees(&item.bounds));
            assert!(seen.iter().eq(expected.map(|item| &item.id)), "the walk differs from brute force");
        }
        self.check_searches();
        assert_eq!(self.graph.len(), self.items.len());
        assert!(self.items.values().all(|item| self.graph.get(item.id) == Some(*item)));
        all_seen
    }

    fn check_searches(&mut self) {
        let (layers, from) = (any_layers(&mut self.rng), point(&mut self.rng, 200.0));
        let ray = Ray::new(from, [Vec3::splat(7.0) - from, Vec3::X, Vec3::ZERO][self.rng.usize(..3)]);
        let in_order = |distance: &dyn Fn(&Aabb) -> Option<f32>| {
            let items = self.items.values().filter(|item| item.layers.intersects(layers));
            let mut hits =
                Vec::from_iter(items.filter_map(|it| Some(Hit { id: it.id, distance: distance(&it.bounds)? })));
            hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
            hits
        };
        assert_eq!(Vec::from_iter(self.graph.along(ray, layers)), in_order(&|bounds| ray.distance_to(bounds)));
        let nearest = in_order(&|bounds| Some(bounds.distance_squared(from).sqrt()));
        assert!(self.graph.nearest(from, layers).take(300).eq(nearest.into_iter().take(300)));
    }
}

#[test]
fn walks_equal_brute_force_in_one_order_at_every_simd_level_and_thread_count() {
    for seed in 0..3 {
        let mut first_run = None;
        for (simd, threads) in simd_levels().into_iter().flat_map(|simd| [1, 7].map(|threads| (simd, threads))) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut model =
                Model { graph: SpatialGraph::with_simd(simd), items: BTreeMap::new(), rng: Rng::with_seed(seed) };
            let mut step = |_| model.edit().map(|()| model.check()).unwrap();
            let seen: Vec<_> = pool.install(|| (0..60).flat_map(&mut step).collect());
            assert!(seen.len() > 50_000, "seed {seed} saw too little to test anything");
            assert!(*first_run.get_or_insert(seen.clone()) == seen, "seed {seed}, {simd:?}, {threads} threads");
        }
    }
}

#[test]
fn a_frustum_keeps_exactly_the_points_that_project_into_clip_space() {
    let mut rng = Rng::with_seed(1);
    let mut inside = 0;
    for _ in 0..20_000 {
        let (clip_from_world, at) = (any_projection(&mut rng), point(&mut rng, 200.0));
        let clip = clip_from_world.as_dmat4() * at.as_dvec3().extend(1.0);
        let margins = [clip.w - clip.x.abs(), clip.w - clip.y.abs(), clip.z, clip.w - clip.z];
        if margins.iter().all(|margin| margin.abs() > 1e-3) {
            let expected = margins.iter().all(|&margin| margin > 0.0);
            assert_eq!(Frustum::new(clip_from_world).sees(&Aabb::from_min_max(at, at)), expected);
            inside += usize::from(expected);
        }
    }
    assert!(inside > 1000);
}

#[test]
fn a_ray_enters_a_box_at_its_first_point_inside() {
    let (mut rng, mut hits) = (Rng::with_seed(7), 0);
    for _ in 0..2000 {
        let bounds = Aabb::from_center_size(point(&mut rng, 2.0), point(&mut rng, 6.0));
        let ray = Ray::new(point(&mut rng, 4.0), point(&mut rng, 1.4).round());
        let mut steps = (0..2000).map(|step| step as f32 / 100.0);
        match (ray.distance_to(&bounds), steps.find(|&step| bounds.distance_squared(ray.at(step)) == 0.0)) {
            (Some(entry), first) => {
                assert!(
                    bounds.distance_squared(ray.at(entry)) < 1e-9 && first.is_none_or(|first| first >= entry - 1e-4)
                );
                hits += 1;
            }
            (None, first) => assert_eq!(first, None),
        }
    }
    assert!(hits > 50);
}

#[test]
fn transformed_bounds_are_the_box_around_the_transformed_corners() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1000 {
        let [x, y, z, translation, center, size] = [(); 6].map(|()| point(&mut rng, 5.0));
        let transform = Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), translation);
        let local = Aabb::from_center_size(center, size);
        let expected = Aabb::around(local.corners().map(|corner| transform.transform_point3(corner))).unwrap();
        let found = local.transformed(&transform);
        assert!(found.min().abs_diff_eq(expected.min(), 1e-4) && found.max().abs_diff_eq(expected.max(), 1e-4));
    }
}

#[test]
fn a_box_from_corners_never_falls_short_of_them() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..100_000 {
        let [a, b] = [(); 2].map(|()| point(&mut rng, 1.0) * 10f32.powi(rng.i32(-8..8)));
        let bounds = Aabb::from_min_max(a.min(b), a.max(b));
        assert!(bounds.min().cmple(a.min(b)).all() && bounds.max().cmpge(a.max(b)).all(), "{a} {b}");
    }
}

#[test]
fn refused_edits_name_their_cause_and_change_nothing() {
    let unit = Aabb::from_center_size(Vec3::ZERO, Vec3::ONE);
    let [a, b, c] = [0, 1, 2].map(|id| Item::new(ItemId(id), unit));
    let mut graph = SpatialGraph::new();
    graph.insert(a).unwrap();

    assert_eq!(graph.insert(a), Err(GraphError::Duplicate(a.id)));
    assert_eq!(graph.insert_many(&[b, c, b]), Err(GraphError::Duplicate(b.id)));
    assert_eq!(graph.insert(Item::new(ItemId(u32::MAX), unit)), Err(GraphError::IdTooLarge(ItemId(u32::MAX))));
    assert_eq!(graph.remove(b.id), Err(GraphError::Unknown(b.id)));
    assert_eq!(graph.update_many(&set_of(&[a.id, b.id]), &|_: ItemId| Aabb::EMPTY), Err(GraphError::Unknown(b.id)));
    for bounds in [Aabb::EMPTY, Aabb { center: Vec3::NAN, ..unit }, Aabb { half_size: Vec3::INFINITY, ..unit }] {
        assert_eq!(graph.insert(Item { bounds, ..b }), Err(GraphError::InvalidBounds(b.id)));
        assert_eq!(graph.update(a.id, bounds), Err(GraphError::InvalidBounds(a.id)));
        assert_eq!(graph.update_many(&set_of(&[a.id]), &|_: ItemId| bounds), Err(GraphError::InvalidBounds(a.id)));
    }
    assert_eq!((graph.len(), graph.get(a.id)), (1, Some(a)));
    assert_eq!(graph.visible(&AboveWater, Layers::ALL), [a.id]);
}

/// Counts the boxes that a walk asks about.
struct Counting(Sphere, AtomicUsize);

impl Culler for Counting {
    fn sees(&self, bounds: &Aabb) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.sees(bounds)
    }
}

const CROWD: u32 = 20_000;

fn on_the_ground(rng: &mut Rng) -> Aabb {
    Aabb::from_center_size(point(rng, 500.0).with_y(0.0), Vec3::ONE)
}

fn crowd(bounds: &[Aabb]) -> SpatialGraph {
    let mut graph = SpatialGraph::new();
    graph
        .insert_many(&(0..).zip(bounds).map(|(id, &bounds)| Item::new(ItemId(id), bounds)).collect::<Vec<_>>())
        .unwrap();
    graph
}

fn boxes_tested(graph: &SpatialGraph) -> usize {
    let mut rng = Rng::with_seed(9);
    let query = |_| {
        let culler = Counting(Sphere::new(on_the_ground(&mut rng).center, 100.0), AtomicUsize::new(0));
        graph.visible(&culler, Layers::ALL);
        culler.1.into_inner()
    };
    (0..50).map(query).sum()
}

#[test]
fn a_walk_tests_few_boxes_even_among_giants() {
    let mut rng = Rng::with_seed(3);
    let giant = Aabb::from_center_size(Vec3::ZERO, Vec3::splat(10_000.0));
    let bounds: Vec<_> = (0..CROWD).map(|id| if id % 100 == 0 { giant } else { on_the_ground(&mut rng) }).collect();
    // Each query covers about 3% of the ground.
    assert!(boxes_tested(&crowd(&bounds)) / 50 < CROWD as usize / 10);
}

#[test]
fn a_smallest_size_rejects_nodes_that_are_large_themselves() {
    let mut rng = Rng::with_seed(8);
    let graph = crowd(&Vec::from_iter((0..CROWD).map(|_| on_the_ground(&mut rng))));
    let reach = Reach::new(Viewpoint { eye: Vec3::ZERO, magnification: 1.0, is_parallel: false }, f32::INFINITY, 0.01);
    // That keeps what is within 87 m, which is 2.4% of the ground.
    assert!(graph.cluster_bounds(&reach, Layers::ALL).count() < graph.shape().clusters / 15);
    assert!(graph.visible(&reach, Layers::ALL).len() > CROWD as usize / 50);
}

#[test]
fn items_find_their_clusters_after_the_origin_has_shifted() {
    let (mut rng, offset) = (Rng::with_seed(10), Vec3::new(333.0, 0.0, -777.0));
    let bounds: Vec<_> = (0..CROWD).map(|_| on_the_ground(&mut rng)).collect();
    let mut graph = crowd(&Vec::from_iter(bounds.iter().map(|it| Aabb { center: it.center + offset, ..*it })));
    graph.shift_origin(offset, &|id: ItemId| bounds[id.0 as usize]).unwrap();
    let before = boxes_tested(&graph);
    for id in (0..CROWD).step_by(50).map(ItemId) {
        graph.remove(id).and(graph.insert(Item::new(id, bounds[id.0 as usize]))).unwrap();
    }
    assert!(boxes_tested(&graph) <= before + before / 50);
}

#[test]
fn wandering_teleporting_and_churn_leave_walks_within_twice_a_fresh_graph() {
    let mut rng = Rng::with_seed(4);
    let mut bounds: Vec<_> = (0..CROWD).map(|_| on_the_ground(&mut rng)).collect();
    let mut graph = crowd(&bounds);
    let wanderers: Vec<_> = (0..CROWD / 2).map(|id| (ItemId(id), point(&mut rng, 1.0).with_y(0.0))).collect();
    let ids: Vec<_> = wanderers.iter().map(|&(id, _)| id).collect();
    for _frame in 0..1000 {
        for &(id, step) in &wanderers {
            let center = (bounds[id.0 as usize].center + step + 500.0).rem_euclid(Vec3::splat(1000.0)) - 500.0;
            bounds[id.0 as usize] = Aabb::from_center_size(center, Vec3::ONE);
        }
        graph.update_many(&set_of(&ids), &|id: ItemId| bounds[id.0 as usize]).unwrap();
        for _ in 0..100 {
            let id = ItemId(rng.u32(CROWD / 2..CROWD));
            bounds[id.0 as usize] = on_the_ground(&mut rng);
            graph.remove(id).and(graph.insert(Item::new(id, bounds[id.0 as usize]))).unwrap();
        }
        graph.maintain();
    }
    let (worn, fresh) = (boxes_tested(&graph), boxes_tested(&crowd(&bounds)));
    assert!(worn < 2 * fresh, "{worn} boxes tested against {fresh}");
}

#[test]
fn moving_items_are_set_apart_until_they_come_to_rest() {
    let mut rng = Rng::with_seed(5);
    let bounds: Vec<_> = (0..CROWD).map(|_| on_the_ground(&mut rng)).collect();
    let mut graph = crowd(&bounds);
    let fresh = graph.shape();
    let movers: Vec<_> = (0..CROWD).step_by(10).map(ItemId).collect();
    for moving in [&movers[..], &movers[..100], &[]] {
        for _frame in 0..400 {
            graph.update_many(&set_of(moving), &|id: ItemId| bounds[id.0 as usize]).unwrap();
            graph.maintain();
        }
        assert_eq!(graph.shape().moving_items, moving.len());
    }
    assert!(graph.shape().clusters <= fresh.clusters + fresh.clusters / 10);
}
