//! One scene gives one frame, however the work is shared out or drawn.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::stage::*;

/// Plays a few frames of a crowd with every kind of material and edit, large enough for every stage
/// to run in parallel. Returns the last picture and a hash of each frame's draw order.
fn play(stage: &mut Stage, threads: usize) -> (Picture, u64) {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut color = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
    let meshes: Vec<_> = (0..12).map(|_| stage.mesh(MeshData::cuboid(color() + 0.3))).collect();
    let holes = stage.strip(ColorSpace::Srgb, &[[255; 4], [255, 0, 0, 0], [90, 200, 255, 255]]);
    let materials: Vec<_> = (0..24)
        .map(|index| {
            stage.material(StandardMaterial {
                base_color: color().extend(0.6),
                alpha: [AlphaMode::Opaque, AlphaMode::Mask(0.3), AlphaMode::Blend][index % 3],
                base_color_map: holes.filter(|_| index % 2 == 0),
                double_sided: index % 5 == 0,
                ..Default::default()
            })
        })
        .collect();
    // On a grid, so that many faces lie in one plane and many depths are equal.
    let mut pose = || {
        let [x, y, z] = [rng.i8(-40..40), rng.i8(-40..40), rng.i8(-90..0)].map(f32::from);
        at(x, y, z) * scaled(if rng.u8(..4) == 0 { -1.0 } else { 1.0 }, 1.0, 1.0)
    };
    let object = |index: usize, transform| Object::new(meshes[index % 11], materials[index % 23], transform);
    let mut objects = stage.scene.insert_many((0..30_000).map(|index| object(index, pose()))).unwrap();
    stage.view.camera = Camera {
        transform: at(0.3, 0.2, 25.0),
        projection: Projection::Perspective { vertical_fov: 1.4, near: 0.1, far: 500.0 },
    };

    let (pool, mut order) = (pool(threads), DefaultHasher::new());
    for frame in 0..3 {
        let poses: Vec<_> = (0..10_000).map(|_| pose()).collect();
        pool.install(|| stage.scene.set_transforms(&objects[5000..15_000], |index| poses[index])).unwrap();
        objects.drain(..500).for_each(|old| stage.scene.remove(old).unwrap());
        objects.extend(stage.scene.insert_many((0..500).map(|index| object(index + frame, pose()))).unwrap());
        pool.install(|| stage.render());
        // Handles name their scene, which differs from run to run. Their text does not.
        for drawn in stage.process.drawn(&stage.scene).filter(|drawn| drawn.pass != "depth-first") {
            (drawn.pass, drawn.draw, format!("{:?}", drawn.object)).hash(&mut order);
        }
    }
    assert!(stage.process.stats().visible > 20_000);
    (stage.read(&stage.view.target.clone()), order.finish())
}

static REFERENCE: std::sync::LazyLock<(Picture, u64)> = std::sync::LazyLock::new(|| play(&mut Stage::new(), 1));

#[test]
fn order_and_pixels_are_the_same_at_1_2_and_7_threads() {
    for threads in [2, 7] {
        let mut stage = Stage::new();
        assert_eq!(play(&mut stage, threads), *REFERENCE, "{threads} threads");
        assert!(stage.process.queues(0).iter().filter(|queue| queue.pair_count(RenderingStep::Opaque) > 0).count() > 1);
        assert!(stage.process.stats().command_buffers > 2, "the transparent pass is long enough to split");
    }
}

#[test]
fn pixels_are_the_same_when_every_pass_is_split() {
    let mut stage = Stage::new();
    stage.process.settings.draws_per_worker = 1;
    assert_eq!(play(&mut stage, 7), *REFERENCE);
    assert_eq!(stage.process.stats().command_buffers, 1 + 3 * 7 + 1);
}

#[test]
fn pixels_are_the_same_with_direct_draws() {
    let mut stage = Stage::new();
    stage.process.settings.multi_draw = false;
    assert_eq!(play(&mut stage, 2), *REFERENCE);
    assert_eq!(stage.process.stats().indirect_draws, 0);
}

#[test]
fn pixels_are_the_same_on_a_device_with_only_the_default_features_and_limits() {
    let mut gpu = GPU.clone();
    (gpu.device, gpu.queue) = pollster::block_on(gpu.adapter.request_device(&Default::default())).unwrap();
    assert_eq!(play(&mut Stage::on(gpu), 2), *REFERENCE);
}

#[test]
fn pixels_are_the_same_without_the_depth_first_pass_and_with_an_exact_one() {
    for exact in [false, true] {
        let mut stage = Stage::new();
        let depth_first = Node::pass("depth-first", DepthFirstPass { exact }).switchable(exact);
        drop(stage.recipe().replace("depth-first", depth_first).unwrap());
        assert_eq!(play(&mut stage, 2), *REFERENCE);
        assert_eq!(stage.drawn_by("depth-first").is_empty(), !exact);
    }
}
