//! Whole CPU frames of an app on the noop backend, with each of the engine's features. And loading.

use divan::Bencher;
use renderq::glam::{Affine3A, Vec3};
use renderq::*;

use crate::field::{Field, GPU};

const COUNTS: [usize; 3] = [100, 10_000, 1_000_000];

fn app() -> App {
    let mut app = App::standard(Recipe::forward()).gpu(GPU.clone()).build().unwrap();
    app.view.camera = Camera::looking_at(Vec3::new(0.0, 40.0, 150.0), Vec3::ZERO);
    app
}

/// Times `edit` and a frame, once both have settled. `edit` is given a small, changing step.
fn time(bencher: Bencher, mut app: App, mut edit: impl FnMut(&mut App, Affine3A)) {
    let mut run = || {
        let step = Affine3A::from_translation(Vec3::X * app.world.scene.time().sin());
        edit(&mut app, step);
        app.step().unwrap();
    };
    // Particles take a hundred frames to fill their room.
    let started = std::time::Instant::now();
    (0..100).take_while(|&frame| frame < 10 || started.elapsed().as_secs() < 1).for_each(|_| run());
    bencher.bench_local(run);
}

fn places(count: usize, reach: f32) -> Vec<Vec3> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| Vec3::new(rng.f32() - 0.5, 0.1 * rng.f32(), rng.f32() - 0.5) * reach).collect()
}

fn cube(scene: &mut Scene) -> Object {
    let mesh = scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap();
    Object::new(mesh, scene.add_material(StandardMaterial::default()).unwrap(), Affine3A::IDENTITY)
}

#[divan::bench(args = [false, true])]
fn an_empty_app_and_with_the_inspector_open(bencher: Bencher, is_open: bool) {
    let mut app = app();
    app.plugin_mut::<Inspector>().unwrap().is_open = is_open;
    time(bencher, app, |_, _| ());
}

/// The same objects and frame as `frames::editing::transforms_in_bulk` has without an app.
#[divan::bench(args = COUNTS, sample_count = 20)]
fn transforms_in_bulk(bencher: Bencher, count: usize) {
    let Field { scene, views, handles, objects, .. } = Field::new(count as u32, AlphaMode::Opaque);
    let mut app = App::standard(Recipe::forward()).gpu(GPU.clone()).build().unwrap();
    (app.world, app.view.camera) = (World::new(scene).unwrap(), views[0].camera);
    time(bencher, app, |app, step| {
        app.world.scene.set_transforms(&handles, |index| step * objects[index].transform).unwrap();
    });
}

/// Trees of 100 nodes, in which each has three children and carries an object.
mod hierarchy {
    use super::*;

    const TREE: usize = 100;

    fn forest(count: usize) -> (App, Vec<NodeHandle>, Vec<Affine3A>) {
        let (mut app, mut nodes) = (app(), Vec::new());
        let local = |(index, place)| Affine3A::from_translation(place * if index % TREE == 0 { 500.0 } else { 8.0 });
        let (object, locals) = (cube(&mut app.world.scene), Vec::from_iter((0..).zip(places(count, 1.0)).map(local)));
        for (index, &local) in locals.iter().enumerate() {
            let parent = (index % TREE).checked_sub(1).map(|within| nodes[index / TREE * TREE + within / 3]);
            nodes.push(app.world.hierarchy.add(parent, local).unwrap());
            app.world.hierarchy.attach(nodes[index], app.world.scene.insert(object).unwrap()).unwrap();
        }
        (app, nodes, locals)
    }

    /// One root in so many is moved, and takes its tree along.
    #[divan::bench(args = COUNTS, consts = [100, 1], sample_count = 20)]
    fn roots_moved<const EVERY: usize>(bencher: Bencher, count: usize) {
        let (app, nodes, locals) = forest(count);
        time(bencher, app, |app, step| {
            for root in (0..count).step_by(TREE * EVERY) {
                app.world.hierarchy.set_transform(nodes[root], step * locals[root]).unwrap();
            }
        });
    }

    #[divan::bench(args = COUNTS, sample_count = 20)]
    fn every_node_moved_in_bulk(bencher: Bencher, count: usize) {
        let (app, nodes, locals) = forest(count);
        time(bencher, app, |app, step| {
            app.world.hierarchy.set_transforms(&nodes, |index| step * locals[index]).unwrap()
        });
    }
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn objects_with_hooks(bencher: Bencher, count: usize) {
    let mut app = app();
    let object = cube(&mut app.world.scene);
    for transform in places(count, 500.0).into_iter().map(Affine3A::from_translation) {
        let object = app.world.scene.insert(Object { transform, ..object }).unwrap();
        app.world.set_hook(object, |looks, seconds| looks.parameters.x = seconds).unwrap();
    }
    time(bencher, app, |_, _| ());
}

/// 100,000 particles, all in view, from so many emitters.
#[divan::bench(args = [1, 1000], consts = [false, true])]
fn particles_additive_and_sorted<const IS_SORTED: bool>(bencher: Bencher, emitters: usize) {
    let (mut app, blending) = (app(), if IS_SORTED { ParticleBlending::Sorted } else { ParticleBlending::Additive });
    for position in places(emitters, 80.0) {
        let emitter = Emitter {
            position,
            blending,
            rate: 100_000.0 / emitters as f32,
            lifetime: [0.5, 1.5],
            ..Default::default()
        };
        app.world.particles.add(&mut app.world.scene, emitter).unwrap();
    }
    time(bencher, app, |_, _| ());
}

mod lines {
    use super::*;

    const PEN: Pen = Pen::new(Vec3::ONE);

    #[divan::bench(args = COUNTS, sample_count = 20)]
    fn kept(bencher: Bencher, count: usize) {
        let (mut app, mut lines) = (app(), Lines::default());
        lines.strip(places(count + 1, 80.0), PEN);
        LineSet::new(&mut app.world.scene).unwrap().keep(&mut app.world.scene, &lines).unwrap();
        time(bencher, app, |_, _| ());
    }

    #[divan::bench(args = COUNTS, sample_count = 20)]
    fn submitted_one_by_one(bencher: Bencher, count: usize) {
        let points = places(count + 1, 80.0);
        time(bencher, app(), |app, _| {
            points.windows(2).for_each(|ends| app.lines.line(ends[0], ends[1], std::hint::black_box(PEN)))
        });
    }
}

/// The files that `RENDERQ_MODELS` lists, as `PATH` lists folders.
mod loading {
    use super::*;

    fn files() -> Vec<String> {
        let listed = std::env::var_os("RENDERQ_MODELS");
        listed.iter().flat_map(std::env::split_paths).map(|path| path.display().to_string()).collect()
    }

    fn read(file: &str) -> ModelData {
        let file = std::path::absolute(file).unwrap();
        AssetRoot::new(file.with_file_name("..")).read_gltf(file).unwrap()
    }

    #[divan::bench(args = files(), sample_count = 10)]
    fn read_and_decode(file: &str) -> ModelData {
        read(file)
    }

    #[divan::bench(args = files(), sample_count = 10)]
    fn add_and_spawn(bencher: Bencher, file: &str) {
        let data = read(file);
        bencher.with_inputs(app).bench_local_refs(|App { world, .. }| {
            let model = world.add_model(&data).unwrap();
            world.spawn(&model, Affine3A::IDENTITY).unwrap()
        });
    }
}
