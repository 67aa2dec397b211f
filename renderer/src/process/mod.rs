//! The entry point: a recipe of passes, run for any scene and views.

mod asking;
mod bakes;
mod compiler;
mod cull;
mod explain;
mod fittings;
mod keys;
mod list;
mod lists;
mod occasion;
mod pipelines;
mod record;
mod render_pass;
mod schedule;
mod seeing;
mod settings;
mod stages;
mod stats;
mod supplies;
mod timing;
mod uniforms;
mod view_state;
mod views;

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

pub use compiler::LinkedShader;
pub use explain::NotDrawn;
pub use settings::{MissingPipelines, ProcessSettings};
pub use stats::{DrawnObject, FrameStats, GpuPass, PassStats, Skipped, StageTimes};

use crate::gpu::{Reader, Receipts, Recovery, Scatter, Staging, is_device_lost};
use crate::panics::catch_blamed;
use crate::recipe::NodeKind;
use crate::recipe::bake::Baked;
use crate::{BakeError, FrameError, Recipe, RenderQueue, Scene, View};

/// A frame with fewer pairs seldom needs a worker.
const PAIRS_FOR_THE_POOL: usize = 8192;

/// The [event](RenderingProcess::send_event) of a camera that jumps. The next frame has no motion
/// blur from the camera, and its exposure adapts at once.
#[derive(Clone, Copy, Debug)]
pub struct CameraCut;

/// Draws scenes on a device that the caller owns, on the caller's rayon pool.
///
/// By default a frame waits for the pipelines that it needs, so the first one is complete.
pub struct RenderingProcess {
    /// The choices that can change from frame to frame.
    pub settings: ProcessSettings,
    /// How a frame is drawn. After a change, the next frame bakes it again.
    pub recipe: Recipe,
    device: wgpu::Device,
    bakes: bakes::Bakes,
    pipelines: pipelines::Pipelines,
    views: views::Views,
    asking: asking::Asking,
    lists: lists::Lists,
    recorder: record::Recorder,
    staging: Staging,
    scatter: Scatter,
    receipts: Receipts,
    reader: Reader,
    command_buffers: Vec<wgpu::CommandBuffer>,
    stats: FrameStats,
}

impl RenderingProcess {
    /// A process that follows `recipe` for each view that has none of its own.
    pub fn new(device: &wgpu::Device, recipe: Recipe) -> Self {
        Self {
            settings: ProcessSettings::default(),
            recipe,
            device: device.clone(),
            bakes: bakes::Bakes::new(device),
            pipelines: pipelines::Pipelines::new(device),
            views: views::Views::default(),
            asking: asking::Asking::default(),
            lists: lists::Lists::default(),
            recorder: record::Recorder::new(device),
            staging: Staging::new(device),
            scatter: Scatter::new(device),
            receipts: Receipts::new(),
            reader: Reader::unique(),
            command_buffers: Vec::new(),
            stats: FrameStats::default(),
        }
    }

    /// Follows a scene to a new device, with its recipe and settings. Buffers and textures among the recipe's resources
    /// give way to their successors, and then every pass gets `recovery` as an [event](Self::send_event). Views
    /// start without history.
    pub fn recover(&mut self, recovery: &Recovery) {
        let old = std::mem::replace(self, Self::new(recovery.device(), Recipe::default()));
        (self.recipe, self.settings) = (old.recipe, old.settings);
        self.pipelines.inherit_files(old.pipelines);
        self.recipe.resources.recover(recovery);
        self.send_event(recovery);
    }

    /// Checks the recipe and plans its frames, if it has changed. Each frame begins with this, so
    /// call it only to see errors sooner.
    pub fn bake(&mut self) -> Result<(), BakeError> {
        self.bakes.plain(&self.recipe).map(drop)
    }

    /// The passes that run, what they read and write, and the wgpu render passes that they share,
    /// as a Mermaid flowchart.
    pub fn mermaid(&mut self) -> Result<String, BakeError> {
        self.bakes.plain(&self.recipe).map(|baked| baked.mermaid(&self.recipe))
    }

    /// The names of the passes that run, in order: those that are on and that something needs.
    /// [Conditions](crate::Node::only_if) go by the scene that was last drawn.
    pub fn live_passes(&mut self) -> Result<Vec<&str>, BakeError> {
        self.bakes.plain(&self.recipe).map(|baked| baked.passes.iter().map(|pass| &*pass.name).collect())
    }

    /// Compiles, in parallel, every pipeline that `view`, its shadows and its reflections could need
    /// for the objects now in `scene`, with the recipe as it is switched. `progress` is told, from any
    /// thread, how many are done and how many there are.
    pub fn compile_ahead(
        &mut self,
        scene: &Scene,
        view: &View,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<(), FrameError> {
        self.check_device(scene)?;
        catch_blamed(|| {
            self.bakes.begin_frame(&self.recipe, scene);
            let baked = self.want_everything(scene, view)?;
            let mut typical = baked.passes.iter().flat_map(|pass| pass.call(|it| it.typical_views(scene, view)));
            typical.try_for_each(|typical| self.want_everything(scene, &typical).map(drop))
        })?;
        self.pipelines.compile_wanted(false, &progress)?;
        Ok(())
    }

    /// Tells every pass, on or off, of something that has happened in the game. The process itself
    /// knows [`CameraCut`].
    pub fn send_event(&mut self, event: &dyn Any) {
        if event.is::<CameraCut>() {
            self.views.states.forget_history();
        }
        fn tell(nodes: &[crate::Node], event: &dyn Any, resources: &mut crate::Resources) {
            for node in nodes {
                match &node.kind {
                    NodeKind::Pass(pass, _) => pass.on_event(event, resources),
                    NodeKind::Group(children) => tell(children, event, resources),
                }
            }
        }
        tell(&self.recipe.nodes, event, &mut self.recipe.resources);
    }

    /// Draws `views` of `scene`, in order, with one submit.
    pub fn render(&mut self, scene: &mut Scene, views: &[View]) -> Result<&FrameStats, FrameError> {
        let command_buffers = self.record(scene, views)?;
        let (_span, started) = (tracing::info_span!("submit").entered(), Instant::now());
        scene.queue.submit(command_buffers);
        self.stats.times.submit = started.elapsed();
        Ok(&self.stats)
    }

    /// Records `views` of `scene`, and returns the command buffers to submit, in order, with the
    /// host's own.
    ///
    /// Frames must be submitted in the order in which they were recorded. A frame that is dropped
    /// instead loses no edit: the next one recorded after that uploads them again.
    ///
    /// ```
    /// # use renderq_renderer::*;
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let (mut scene, mut process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
    /// # let view = View::new(Camera::default(), Target::offscreen(&device, 8, 8)?);
    /// let hud = device.create_command_encoder(&Default::default());
    /// queue.submit(process.record(&mut scene, &[view])?.chain([hud.finish()]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn record<'a>(
        &'a mut self,
        scene: &mut Scene,
        views: &[View],
    ) -> Result<impl ExactSizeIterator<Item = wgpu::CommandBuffer> + use<'a>, FrameError> {
        // From outside the pool, each parallel stage would cost a hand-over there and back.
        let result = if self.stats.pairs >= PAIRS_FOR_THE_POOL {
            rayon::scope(|_| self.run_frame(scene, views))
        } else {
            self.run_frame(scene, views)
        };
        // A surface cannot be resized while a view of its texture lives.
        self.views.release();
        result.map(|()| self.command_buffers.drain(..))
    }

    /// The figures of the last frame.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    /// The passes that ran in the last frame, in order.
    pub fn passes(&self) -> impl Iterator<Item = PassStats<'_>> {
        self.lists.all().iter().filter(|list| list.is_running).map(list::List::stats)
    }

    /// The device's times for each frame that it finished between the last two frames, the oldest first.
    /// They come a frame or two late, and only while passes are [timed](ProcessSettings::times_passes).
    pub fn gpu_times(&self) -> impl Iterator<Item = &[GpuPass]> {
        self.recorder.stopwatch.iter().flat_map(timing::Stopwatch::news)
    }

    /// The queues that workers filled in the last frame for one view, numbered as in
    /// [`DrawnObject::view`].
    pub fn queues(&self, view: usize) -> &[RenderQueue] {
        self.views.queues(view)
    }

    /// Every object of the last frame, in the order drawn. `scene` must not have been edited since.
    pub fn drawn<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = DrawnObject<'a>> {
        self.lists.drawn(scene)
    }

    /// The shader of each pipeline so far, linked afresh: to read, or to check with another platform's compiler.
    pub fn linked_shaders(&self) -> impl Iterator<Item = LinkedShader> {
        self.pipelines.linked()
    }

    fn check_device(&self, scene: &Scene) -> Result<(), FrameError> {
        if is_device_lost(&self.device) {
            Err(FrameError::DeviceLost)
        } else if scene.device != self.device {
            Err(FrameError::ForeignScene)
        } else {
            Ok(())
        }
    }

    fn want_everything(&mut self, scene: &Scene, view: &View) -> Result<Arc<Baked>, FrameError> {
        let lens = view.lens(self.device.features()).map_err(|cause| FrameError::View { view: 0, cause })?;
        let bake = self.bakes.for_view(view, &self.recipe, scene)?;
        let baked = self.bakes[bake].baked.clone();
        self.lists.want_everything(scene, &baked, (view, lens.mirrored), &mut self.pipelines);
        Ok(baked)
    }
}
