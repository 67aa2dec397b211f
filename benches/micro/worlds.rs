//! What large worlds need: a graph that does not wear out, queries, shifting the origin, instance sets,
//! and room for millions.

use std::fmt;

use divan::Bencher;
use fastrand::Rng;
use renderq::culling::{Item, ItemId, SpatialGraph, Sphere, WalkScratch};
use renderq::glam::{Affine3A, Vec3};
use renderq::*;

fn on_the_ground(rng: &mut Rng, reach: f32) -> Vec3 {
    Vec3::new((2.0 * rng.f32() - 1.0) * reach, 10.0 * rng.f32(), (2.0 * rng.f32() - 1.0) * reach)
}

fn graph_of(bounds: &[Aabb]) -> SpatialGraph {
    let (mut graph, items) = (SpatialGraph::new(), (0..).zip(bounds).map(|(id, &it)| Item::new(ItemId(id), it)));
    graph.insert_many(&Vec::from_iter(items)).unwrap();
    graph
}

/// Culling 100,000 items from 16 cameras on one thread, after 10,000 frames in each of which a tenth of them changed.
mod wear {
    use super::*;

    const ITEMS: u32 = 100_000;
    const REACH: f32 = 1000.0;
    const ALL: [Wear; 4] = [Wear::Wander, Wear::Teleport, Wear::PileUp, Wear::MixSizes];

    #[derive(Clone, Copy, Debug)]
    enum Wear {
        Wander,
        Teleport,
        PileUp,
        /// From 1 mm to 10 km, as they wander.
        MixSizes,
    }

    impl fmt::Display for Wear {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            fmt::Debug::fmt(self, f)
        }
    }

    impl Wear {
        fn change(self, ItemId(id): ItemId, bounds: &mut Aabb, rng: &mut Rng) {
            let step = on_the_ground(&mut Rng::with_seed(id.into()), 1.0).with_y(0.0);
            let wandered =
                ((bounds.center + step + REACH).rem_euclid(Vec3::splat(2.0 * REACH)) - REACH).with_y(bounds.center.y);
            bounds.center = match self {
                Self::Teleport if rng.u8(..100) == 0 => on_the_ground(rng, REACH),
                Self::Teleport => bounds.center,
                Self::PileUp => bounds.center.move_towards(Vec3::X * 50.0, 2.0),
                Self::Wander | Self::MixSizes => wandered,
            };
            if matches!(self, Self::MixSizes) && rng.u8(..100) == 0 {
                bounds.half_size = Vec3::splat(10f32.powf(7.0 * rng.f32().powi(3) - 3.0) / 2.0);
            }
        }

        /// Every 1,000 frames, another tenth takes its turn.
        fn play(self) -> (SpatialGraph, Vec<Aabb>) {
            let mut rng = Rng::with_seed(1);
            let mut bounds =
                Vec::from_iter((0..ITEMS).map(|_| Aabb::from_center_size(on_the_ground(&mut rng, REACH), Vec3::ONE)));
            let mut graph = graph_of(&bounds);
            for turn in 0..10 {
                let ids = Vec::from_iter((turn..ITEMS).step_by(10).map(ItemId));
                for _frame in 0..1000 {
                    ids.iter().for_each(|&id| self.change(id, &mut bounds[id.0 as usize], &mut rng));
                    graph
                        .update_many(&ids.iter().map(|id| id.0).collect(), &|id: ItemId| bounds[id.0 as usize])
                        .unwrap();
                    graph.maintain();
                }
            }
            (graph, bounds)
        }
    }

    fn cull(bencher: Bencher, graph: &SpatialGraph) {
        let mut rng = Rng::with_seed(2);
        let projection = Projection::Perspective { vertical_fov: 0.8, near: 0.1, far: 600.0 };
        let frusta = [(); 16].map(|()| {
            let camera = Camera::looking_at(on_the_ground(&mut rng, REACH), on_the_ground(&mut rng, REACH));
            Camera { projection, ..camera }.frustum(16.0 / 9.0).unwrap()
        });
        let (mut scratch, mut visible) = (WalkScratch::default(), [Vec::new()]);
        bencher.bench_local(|| {
            for frustum in &frusta {
                visible[0].clear();
                graph.walk(frustum, Layers::ALL, &mut scratch, &mut visible, |all, cluster| all.extend(cluster.ids()));
            }
            visible[0].len()
        });
    }

    #[divan::bench(args = ALL)]
    fn worn(bencher: Bencher, wear: Wear) {
        cull(bencher, &wear.play().0);
    }

    #[divan::bench(args = ALL)]
    fn fresh(bencher: Bencher, wear: Wear) {
        cull(bencher, &graph_of(&wear.play().1));
    }
}

const COUNTS: [u32; 2] = [10_000, 1_000_000];

/// A field of cubes, one to each four square metres.
struct Field {
    scene: Scene,
    process: RenderingProcess,
    view: View,
    object: Object,
    reach: f32,
}

impl Field {
    fn new((device, queue): (wgpu::Device, wgpu::Queue), count: u32) -> Self {
        let (mut scene, mut rng, reach) = (Scene::new(&device, &queue), Rng::with_seed(1), (count as f32).sqrt());
        let (cube, white) = (
            scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap(),
            scene.add_material(StandardMaterial::default()).unwrap(),
        );
        let object = Object::new(cube, white, Affine3A::IDENTITY);
        let placed = |_| Object { transform: Affine3A::from_translation(on_the_ground(&mut rng, reach)), ..object };
        scene.insert_many((0..count).map(placed)).unwrap();
        let mut view = View::new(
            Camera::looking_along(Vec3::Y * 20.0, Vec3::NEG_Z),
            Target::offscreen(&device, 1280, 720).unwrap(),
        );
        view.detail.draw_distance = 100.0;
        let mut field = Self { scene, process: RenderingProcess::forward(&device), view, object, reach };
        field.draw();
        field
    }

    fn of(count: u32) -> Self {
        let Gpu { device, queue, .. } = Gpu::noop().unwrap();
        Self::new((device, queue), count)
    }

    fn draw(&mut self) {
        self.process.render(&mut self.scene, std::slice::from_ref(&self.view)).unwrap();
    }

    fn query<T>(count: u32, bencher: Bencher, ask: impl Fn(Queries<'_>, Vec3, Vec3) -> T) {
        let (mut field, mut rng) = (Self::of(count), Rng::with_seed(2));
        let queries = field.scene.queries();
        bencher
            .bench_local(|| ask(queries, on_the_ground(&mut rng, field.reach), on_the_ground(&mut rng, field.reach)));
    }
}

#[divan::bench(args = COUNTS, sample_count = 1000)]
fn the_first_hit_of_a_ray(bencher: Bencher, count: u32) {
    Field::query(count, bencher, |queries, from, to| queries.along(Ray::new(from, to - from), Layers::ALL).next());
}

#[divan::bench(args = COUNTS, sample_count = 1000)]
fn the_nearest_object(bencher: Bencher, count: u32) {
    Field::query(count, bencher, |queries, point, _| queries.nearest(point, Layers::ALL).next());
}

#[divan::bench(args = COUNTS, sample_count = 1000)]
fn the_objects_within_ten_metres(bencher: Bencher, count: u32) {
    Field::query(count, bencher, |queries, point, _| queries.within(&Sphere::new(point, 10.0), Layers::ALL));
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn a_frame_that_shifts_the_origin(bencher: Bencher, count: u32) {
    let (mut field, mut offset) = (Field::of(count), Vec3::X * 50.0);
    bencher.bench_local(|| {
        offset = -offset;
        field.scene.shift_origin(offset).unwrap();
        field.draw();
    });
}

/// Each has 10,000 copies.
#[divan::bench(args = [10, 1000])]
fn a_frame_of_instance_sets(bencher: Bencher, sets: u32) {
    let (mut field, mut rng) = (Field::of(0), Rng::with_seed(3));
    let copies = Vec::from_iter((0..10_000).map(|_| Placement::at(on_the_ground(&mut rng, 1.0) - Vec3::Z * 70.0)));
    for _ in 0..sets {
        let geometry = field.scene.add_instances(field.object.geometry, &copies).unwrap();
        field.scene.insert(Object { geometry, ..field.object }).unwrap();
    }
    (0..3).for_each(|_| field.draw());
    assert_eq!(field.process.stats().visible, sets as usize);
    bencher.bench_local(|| field.draw());
}

#[divan::bench]
fn a_frame_of_a_full_scene_within_the_default_limits(bencher: Bencher) {
    const CAPACITY: u32 = 2_796_202;
    let mut field = Field::new(wgpu::Device::noop(&Default::default()), CAPACITY);
    assert_eq!(
        field.scene.insert(field.object),
        Err(SceneError::Full { kind: HandleKind::Object, capacity: CAPACITY })
    );
    bencher.bench_local(|| field.draw());
}
