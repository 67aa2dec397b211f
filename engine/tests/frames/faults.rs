//! Faults in a game's own code end in an error that names it, and the next frame is right.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::stage::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Site {
    Request,
    Supply,
    SortKey,
    Record,
    Encode,
    Pipeline,
    EffectRequest,
    Culler,
    Commands,
    Step,
    Margin,
}

/// A pass, an effect and a culler, which go wrong at one site while they are armed.
#[derive(Clone)]
struct Trap(Site, Arc<AtomicBool>);

impl Trap {
    fn is_sprung_at(&self, site: Site) -> bool {
        self.0 == site && self.1.load(Ordering::Relaxed)
    }

    fn pass(&self, site: Site) {
        assert!(!self.is_sprung_at(site), "at {site:?}");
    }
}

impl RenderingPass for Trap {
    fn plan(&self) -> PassPlan {
        let trap = self.clone();
        let order = SortOrder::Custom(Arc::new(move |_| {
            trap.pass(Site::SortKey);
            0
        }));
        match self.0 {
            Site::Encode => PassPlan { outputs: vec![Output::Buffer], ..PassPlan::default() },
            Site::Supply => PassPlan { outputs: vec![Output::PerView], ..PassPlan::default() },
            _ => PassPlan::visiting(Visit::new(RenderingStep::Opaque, order)),
        }
    }

    fn request_views(&self, _: &mut ViewRequests<'_>) {
        self.pass(Site::Request);
    }

    fn supply(&self, _: &mut Supply<'_>) {
        self.pass(Site::Supply);
    }

    fn record(&self, recorder: &mut PassRecorder<'_>) {
        recorder.draw_queue();
        self.pass(Site::Record);
        if self.is_sprung_at(Site::Commands) {
            recorder.pass().set_scissor_rect(0, 0, 100_000, 1);
        }
    }

    fn encode(&self, _: &mut wgpu::CommandEncoder, _: &PassContext<'_>) {
        self.pass(Site::Encode);
    }
}

impl Effect for Trap {
    fn name(&self) -> &str {
        "trap"
    }

    fn step(&self) -> RenderingStep {
        self.pass(Site::Step);
        RenderingStep::Opaque
    }

    fn bounds_margin(&self) -> f32 {
        self.pass(Site::Margin);
        0.0
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        self.pass(Site::Pipeline);
        None
    }

    fn requests_views(&self) -> Asked {
        Asked::PerView
    }

    fn request_views(&self, _: &Requester, _: &mut ViewRequests<'_>) {
        self.pass(Site::EffectRequest);
    }
}

impl Culler for Trap {
    fn sees(&self, bounds: &Aabb) -> bool {
        // Only at an object, so that it is on a worker.
        if bounds.size().x < 0.1 {
            self.pass(Site::Culler);
        }
        true
    }
}

/// A red pane, and enough specks behind it for every stage to be shared out.
fn busy_stage() -> (Stage, ObjectHandle) {
    let (mut stage, mut rng) = (Stage::new(), fastrand::Rng::with_seed(1));
    let (black, square) = (stage.material(unlit(BLACK)), stage.square);
    let speck = |_| {
        let place = any_point(&mut rng, 4.0) - Vec3::Z * 5.0;
        Object::new(square, black, Affine3A::from_translation(place) * scaled(0.01, 0.01, 0.01))
    };
    stage.scene.insert_many((0..40_000).map(speck)).unwrap();
    stage.process.settings.draws_per_worker = 1;
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    (stage, pane)
}

#[test]
fn a_panic_or_a_bad_command_is_laid_at_its_door_and_no_edit_is_lost() {
    use Site::*;
    let (mut stage, pane) = busy_stage();
    let sites = [Request, Supply, SortKey, Record, Encode, Pipeline, EffectRequest, Culler, Commands];
    for (turn, (site, threads)) in sites.into_iter().flat_map(|site| [(site, 1), (site, 4)]).enumerate() {
        let (pool, trap, x) = (pool(threads), Trap(site, Arc::default()), turn as f32 % 3.0 * 2.0 - 2.0);
        let (mut recipe, node) = (untoned(Recipe::forward()), Node::pass("trap", trap.clone()));
        let usage = wgpu::BufferUsages::COPY_DST;
        let buffer = wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false };
        recipe.resources.add("buffer", GPU.device.create_buffer(&buffer));
        match site {
            Encode => recipe.push(node.writes(["buffer"])),
            Supply => {
                let visit = PassPlan::visiting(Visit::new(RenderingStep::Opaque, SortOrder::ByEffect));
                let reader = Planned(PassPlan { inputs: vec![Input::buffer("notes", "vec4f")], ..visit });
                recipe.resources.add("notes", PerView::Buffer);
                recipe.insert_before("scene", node.writes(["notes"])).unwrap();
                recipe.insert_after("opaque", Node::pass("reader", reader).reads(["notes"])).unwrap();
            }
            _ => recipe.insert_after("opaque", node).unwrap(),
        }
        *stage.recipe() = recipe;
        stage.view.culler = Some(Arc::new(trap.clone()));
        pool.install(|| stage.render());

        let bait = stage.pane(Material::new(MetaEffect::new(trap.clone())), Affine3A::IDENTITY);
        trap.1.store(true, Ordering::Relaxed);
        stage.scene.set_transform(pane, at(x, 2.0, 0.0)).unwrap();
        let culprit = match site {
            Pipeline | EffectRequest => Culprit::Effect("trap".into()),
            Culler => Culprit::Culler(0),
            _ => Culprit::Pass("trap".into()),
        };
        match pool.install(|| stage.try_render()).unwrap_err() {
            FrameError::Commands { passes, cause } if site == Commands => {
                assert!(passes == ["trap"] && cause.contains("cissor"), "{passes:?}: {cause}");
            }
            error => assert_eq!(error, Panic { culprit, message: format!("at {site:?}") }.into()),
        }

        trap.1.store(false, Ordering::Relaxed);
        let picture = pool.install(|| stage.picture());
        picture.assert_shows(x, 2.0, RED);
        assert_eq!(picture.coverage(), 16 * 16, "{site:?}");
        stage.scene.remove(bait).unwrap();
    }
}

#[test]
fn a_material_whose_effect_panics_is_refused() {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    let red = stage.scene.object(pane).unwrap().material;
    for site in [Site::Pipeline, Site::Step, Site::Margin] {
        let bad = Material::new(MetaEffect::new(Trap(site, Arc::new(true.into()))));
        let panic = Panic { culprit: Culprit::Effect("trap".into()), message: format!("at {site:?}") };
        assert_eq!(stage.scene.add_material(bad.clone()), Err(panic.clone().into()));
        assert_eq!(stage.scene.replace_material(red, bad), Err(panic.into()));
    }
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn a_condition_that_panics_fails_the_frame_and_compiling_ahead() {
    let mut stage = Stage::new();
    stage.recipe().push(Node::group("moody", []).only_if(|scene| scene.is_empty() || panic!("no")));
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    let expected = FrameError::from(Panic { culprit: Culprit::Condition, message: "no".into() });
    assert_eq!(stage.try_render().unwrap_err(), expected);
    assert_eq!(stage.process.compile_ahead(&stage.scene, &stage.view, |_, _| ()), Err(expected));
    stage.scene.remove(pane).unwrap();
    assert_eq!(stage.picture().coverage(), 0);
}

#[test]
fn a_queued_edit_that_panics_is_refused_and_the_next_is_applied() {
    let mut stage = Stage::new();
    let (pane, editor) = (stage.pane(unlit(WHITE), Affine3A::IDENTITY), stage.scene.editor());
    editor.queue(|_| panic!("lost")).and(editor.set_tint(pane, GREEN)).unwrap();
    stage.picture().assert_shows(0.0, 0.0, GREEN);
    let panic = Panic { culprit: Culprit::QueuedEdit, message: "lost".into() };
    assert_eq!(stage.process.stats().commit.refused, [panic.into()]);
}

#[test]
fn a_hook_that_panics_is_named_and_removed_and_the_others_run() {
    let mut stage = Stage::new();
    let [bad, good] = [(); 2].map(|()| stage.pane(unlit(WHITE), Affine3A::IDENTITY));
    let mut world = World::new(stage.scene).unwrap();
    world.set_hook(bad, |_, seconds| panic!("at {seconds}")).unwrap();
    world.set_hook(good, |looks, seconds| looks.tint.x = seconds).unwrap();
    let panic = Panic { culprit: Culprit::Hook(bad), message: "at 2".into() };
    assert_eq!(world.advance(2.0), Err(SceneError::from(panic).into()));
    assert_eq!(world.scene.object(good).unwrap().tint.x, 2.0);
    world.remove_hook(good);
    assert_eq!(world.advance(1.0), Ok(()));
    assert_eq!(world.scene.object(good).unwrap().tint.x, 2.0);
}

#[test]
fn a_plugin_that_panics_is_named_and_kept_and_the_others_hear_every_event() {
    struct Touchy(usize);
    struct Patient(usize);
    impl Plugin for Touchy {
        fn event(&mut self, _: &mut App, _: &dyn std::any::Any) -> Result<(), Failure> {
            self.0 += 1;
            assert!(self.0 > 1, "too early");
            Ok(())
        }
    }
    impl Plugin for Patient {
        fn event(&mut self, _: &mut App, _: &dyn std::any::Any) -> Result<(), Failure> {
            self.0 += 1;
            Ok(())
        }
    }
    let mut app = App::builder().gpu(GPU.clone()).plugin(Touchy(0)).plugin(Patient(0)).build().unwrap();
    [(); 2].into_iter().for_each(|event| app.send(event));
    let panic = Panic { culprit: Culprit::Plugin(std::any::type_name::<Touchy>()), message: "too early".into() };
    assert!(matches!(app.step(), Err(AppError::Panic(found)) if found == panic));
    assert!(app.step().unwrap());
    assert_eq!((app.plugin::<Touchy>().unwrap().0, app.plugin::<Patient>().unwrap().0), (2, 2));
}

#[test]
fn renderers_run_at_once_as_jobs_of_the_games_pool_or_on_threads_of_their_own() {
    let play = |(stage, pane): &mut (Stage, ObjectHandle), y: f32| {
        for x in [-2.0, 0.0, 2.0] {
            stage.scene.set_transform(*pane, at(x, y, 0.0)).unwrap();
            stage.picture().assert_shows(x, y, RED);
        }
    };
    let (mut first, mut second) = (busy_stage(), busy_stage());
    for threads in [1, 3] {
        pool(threads).join(|| play(&mut first, 1.0), || play(&mut second, -1.0));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| play(&mut first, 3.0));
        play(&mut second, -3.0);
    });
}
