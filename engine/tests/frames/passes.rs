//! The order in which each pass draws, and how passes share the workers.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::stage::*;

/// Scatters objects in front of a perspective camera at the origin. Each has its depth as user data.
fn scatter(stage: &mut Stage, count: usize, meshes: usize, materials: &[StandardMaterial]) {
    let mut rng = fastrand::Rng::with_seed(1);
    stage.view.camera = Camera::default();
    let meshes: Vec<_> = (0..meshes).map(|_| stage.mesh(MeshData::cuboid(Vec3::splat(0.1)))).collect();
    let materials: Vec<_> = materials.iter().map(|&material| stage.material(material)).collect();
    for _ in 0..count {
        let depth = rng.u16(1..2000);
        let transform = at((rng.f32() - 0.5) * 0.5 * f32::from(depth), 0.0, -f32::from(depth));
        let object = Object::new(*rng.choice(&meshes).unwrap(), *rng.choice(&materials).unwrap(), transform);
        stage.scene.insert(Object { user_data: depth.into(), ..object }).unwrap();
    }
}

fn objects_of(stage: &Stage, pass: &str) -> Vec<Object> {
    let drawn = stage.drawn_by(pass);
    assert_eq!((drawn.iter().collect::<HashSet<_>>().len(), drawn.len()), (stage.scene.len(), stage.scene.len()));
    drawn.into_iter().map(|object| stage.scene.object(object).unwrap()).collect()
}

/// Many objects of few meshes are sorted by counting, and few of many by radix.
const CROWDS: [(usize, usize); 2] = [(5000, 4), (400, 300)];

#[test]
fn the_depth_first_pass_goes_front_to_back_in_bands_and_merges_materials() {
    for (count, meshes) in CROWDS {
        let mut stage = Stage::new();
        scatter(&mut stage, count, meshes, &[unlit(RED), StandardMaterial::default()]);
        stage.render();
        let objects = objects_of(&stage, "depth-first");
        assert!(objects.is_sorted_by_key(|object| object.user_data.ilog2()));
        let groups: HashSet<_> = objects.iter().map(|object| (object.user_data.ilog2(), object.geometry)).collect();
        assert_eq!(stage.draws_of("depth-first"), groups.len());
    }
}

#[test]
fn the_exact_depth_first_pass_goes_front_to_back_object_by_object() {
    let mut stage = Stage::new();
    drop(stage.recipe().replace("depth-first", Node::pass("depth-first", DepthFirstPass { exact: true })).unwrap());
    scatter(&mut stage, 5000, 4, &[unlit(RED)]);
    stage.render();
    assert!(objects_of(&stage, "depth-first").is_sorted_by_key(|object| object.user_data));
}

#[test]
fn the_opaque_pass_goes_by_effect_with_one_draw_for_each_mesh() {
    for (count, meshes) in CROWDS {
        let mut stage = Stage::new();
        let materials =
            [unlit(RED), StandardMaterial::default(), StandardMaterial { double_sided: true, ..unlit(RED) }];
        scatter(&mut stage, count, meshes, &materials);
        stage.render();
        let objects = objects_of(&stage, "opaque");
        assert_eq!(objects.chunk_by(|a, b| a.material == b.material).count(), materials.len());
        let groups: HashSet<_> = objects.iter().map(|object| (object.material, object.geometry)).collect();
        assert_eq!(stage.draws_of("opaque"), groups.len());
    }
}

#[test]
fn the_transparent_pass_goes_back_to_front_and_instances_equal_neighbours() {
    let mut stage = Stage::new();
    scatter(&mut stage, 5000, 2, &[unlit(RED.with_w(0.5)), unlit(BLUE.with_w(0.5))]);
    stage.render();
    let objects = objects_of(&stage, "transparent");
    assert!(objects.is_sorted_by_key(|object| std::cmp::Reverse(object.user_data)));
    assert_eq!(stage.draws_of("transparent"), objects.chunk_by(|a, b| a.geometry == b.geometry).count());
    assert_eq!(stage.drawn_by("depth-first"), []);
}

#[test]
fn opaque_objects_hide_what_is_behind_them_and_blended_ones_do_not() {
    let mut stage = Stage::new();
    stage.pane(unlit(BLUE.with_w(0.5)), scaled(6.0, 1.0, 1.0));
    stage.pane(unlit(RED), at(-2.0, 0.0, 1.0));
    stage.pane(unlit(GREEN), at(-2.0, 0.0, 0.5));
    stage.pane(unlit(RED), at(2.0, 0.0, -1.0));
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, RED);
    picture.assert_shows(2.0, 0.0, (RED + BLUE) * 0.5);
}

/// Records nothing until another pass is recording too.
struct Rendezvous<P>(P, Arc<(Mutex<u32>, Condvar)>);

impl<P: RenderingPass> RenderingPass for Rendezvous<P> {
    fn plan(&self) -> PassPlan {
        PassPlan { own_draws: 5000, ..self.0.plan() }
    }

    fn record(&self, recorder: &mut PassRecorder<'_>) {
        let (arrivals, changed) = &*self.1;
        let mut arrivals = arrivals.lock().unwrap();
        *arrivals += 1;
        changed.notify_all();
        let waited = changed.wait_timeout_while(arrivals, Duration::from_secs(60), |arrivals| *arrivals < 2).unwrap().1;
        assert!(!waited.timed_out(), "the other pass did not start while this one was recording");
        self.0.record(recorder);
    }
}

#[test]
fn two_passes_record_at_the_same_time_and_run_in_order() {
    let (mut stage, meeting) = (Stage::new(), Arc::default());
    drop(stage.recipe().replace("opaque", Node::pass("opaque", Rendezvous(OpaquePass, Arc::clone(&meeting)))).unwrap());
    drop(
        stage.recipe().replace("transparent", Node::pass("transparent", Rendezvous(TransparentPass, meeting))).unwrap(),
    );
    stage.pane(unlit(RED), Affine3A::IDENTITY);
    stage.pane(unlit(BLUE.with_w(0.5)), at(0.0, 0.0, 1.0));
    assert_eq!(pool(2).install(|| stage.render()).command_buffers, 3);
    stage.read(&stage.view.target.clone()).assert_shows(0.0, 0.0, (RED + BLUE) * 0.5);
}

#[test]
fn the_passes_of_a_small_frame_share_one_command_buffer() {
    let mut stage = Stage::new();
    scatter(&mut stage, 100, 4, &[unlit(RED), unlit(BLUE.with_w(0.5))]);
    assert_eq!(pool(7).install(|| stage.render()).command_buffers, 2);
}

#[test]
fn the_final_pass_keeps_bright_light_until_exposure_and_tone_mapping() {
    let mut stage = Stage::new();
    stage.pane(unlit(Vec4::new(8.0, 4.0, 2.0, 1.0)), at(-2.0, 0.0, 0.0));
    stage.pane(unlit(Vec4::new(0.54, 0.34, 0.14, 1.0)), at(2.0, 0.0, 0.0));
    stage.view.exposure = 0.125;
    stage.picture().assert_shows(-2.0, 0.0, Vec4::new(1.0, 0.5, 0.25, 1.0));

    stage.view.exposure = 1.0;
    stage.tune::<ToneMapping>("tone mapping").curve = ToneCurve::Neutral;
    let picture = stage.picture();
    // Worked out from the Khronos definition.
    picture.assert_shows(-2.0, 0.0, Vec4::new(0.9923, 0.7484, 0.6265, 1.0));
    picture.assert_shows(2.0, 0.0, Vec4::new(0.5, 0.3, 0.1, 1.0));
}

#[test]
fn lists_that_workers_share_out_have_the_order_and_the_draws_of_short_ones() {
    let blended = StandardMaterial { alpha: AlphaMode::Blend, ..unlit(RED) };
    for (material, meshes) in [(unlit(RED), 1), (unlit(RED), 30), (blended, 1), (blended, 3)] {
        let mut stage = Stage::on(Gpu::noop().unwrap());
        scatter(&mut stage, 70_000, meshes, &[material]);
        let [alone, shared] = [1, 5].map(|threads| {
            pool(threads).install(|| stage.render());
            Vec::from_iter(stage.process.drawn(&stage.scene).map(|drawn| (drawn.draw, drawn.object)))
        });
        assert!(alone == shared);

        let runs = |objects: &[Object], key: fn(&Object) -> u32| {
            objects.chunk_by(|a, b| (key(a), a.geometry) == (key(b), b.geometry)).count()
        };
        if material.alpha == AlphaMode::Blend {
            // Handles are in the order of insertion, and thousands of depths are equal.
            let (objects, handles) = (objects_of(&stage, "transparent"), stage.drawn_by("transparent"));
            assert!(objects.iter().map(|object| !object.user_data).zip(handles).is_sorted());
            assert_eq!(stage.draws_of("transparent"), runs(&objects, |_| 0));
        } else {
            let objects = objects_of(&stage, "depth-first");
            assert!(objects.is_sorted_by_key(|object| object.user_data.ilog2()));
            assert_eq!(stage.draws_of("depth-first"), runs(&objects, |object| object.user_data.ilog2()));
            assert_eq!([stage.draws_of("opaque"), runs(&objects_of(&stage, "opaque"), |_| 0)], [meshes; 2]);
        }
    }
}
