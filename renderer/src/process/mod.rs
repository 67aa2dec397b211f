//! The entry point: a recipe of passes, run for any scene and views.

mod compiler;
mod cull;
mod keys;
mod pipelines;
mod record;
mod render_pass;
mod schedule;
mod settings;
mod sorting;
mod stats;
mod uniforms;
mod view_state;

use std::any::Any;
use std::time::Instant;

pub use settings::{MissingPipelines, ProcessSettings};
pub use stats::{DrawnObject, FrameStats, Skipped, StageTimes};

use crate::gpu::{Reader, Receipts, Scatter, Staging, Upload};
use crate::recipe::bake::Baked;
use crate::recipe::{Edition, NodeKind};
use crate::{BakeError, FrameError, Recipe, RenderQueue, Scene, Steps, View};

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
    baked: Baked,
    baked_editions: Option<[Edition; 2]>,
    pipelines: pipelines::Pipelines,
    views: cull::Views,
    lists: sorting::Lists,
    recorder: record::Recorder,
    staging: Staging,
    scatter: Scatter,
    receipts: Receipts,
    reader: Reader,
    command_buffers: Vec<wgpu::CommandBuffer>,
    stats: FrameStats,
}

impl RenderingProcess {
    /// A process that follows `recipe` for each view.
    pub fn new(device: &wgpu::Device, recipe: Recipe) -> Self {
        Self {
            settings: ProcessSettings::default(),
            recipe,
            device: device.clone(),
            baked: Baked::default(),
            baked_editions: None,
            pipelines: pipelines::Pipelines::new(device),
            views: cull::Views::default(),
            lists: sorting::Lists::default(),
            recorder: record::Recorder::new(device),
            staging: Staging::new(device),
            scatter: Scatter::new(device),
            receipts: Receipts::new(),
            reader: Reader::unique(),
            command_buffers: Vec::new(),
            stats: FrameStats::default(),
        }
    }

    /// Checks the recipe and plans its frames, if it has changed. Each frame begins with this, so
    /// call it only to see errors sooner.
    pub fn bake(&mut self) -> Result<(), BakeError> {
        if self.baked_editions != Some(self.recipe.editions()) {
            let _span = tracing::info_span!("bake").entered();
            self.baked = Baked::new(&self.recipe, &self.device)?;
            self.baked_editions = Some(self.recipe.editions());
            self.lists.forget_passes();
        }
        Ok(())
    }

    /// The passes that run, what they read and write, and the wgpu render passes that they share,
    /// as a Mermaid flowchart.
    pub fn mermaid(&mut self) -> Result<String, BakeError> {
        self.bake().map(|()| self.baked.mermaid(&self.recipe))
    }

    /// The names of the passes that run, in order: those that are on and that something needs.
    pub fn live_passes(&mut self) -> Result<Vec<&str>, BakeError> {
        self.bake().map(|()| self.baked.passes.iter().map(|pass| &*pass.name).collect())
    }

    /// Compiles, in parallel, every pipeline that `view` could need for the objects now in `scene`,
    /// with the recipe as it is switched. `progress` is told, from any thread, how many are done and
    /// how many there are.
    pub fn compile_ahead(
        &mut self,
        scene: &Scene,
        view: &View,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<(), FrameError> {
        self.begin(scene)?;
        let lens = view.lens(self.device.features()).map_err(|cause| FrameError::View { view: 0, cause })?;
        self.lists.want_everything(scene, &self.baked, (view, lens.mirrored), &mut self.pipelines);
        self.pipelines.compile_wanted(false, &progress)?;
        Ok(())
    }

    /// Tells every pass, on or off, of something that has happened in the game. The process itself
    /// knows [`CameraCut`].
    pub fn send_event(&mut self, event: &dyn Any) {
        if event.is::<CameraCut>() {
            self.recorder.states.forget_history();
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
        let result = if self.stats.pairs >= sorting::PAIRS_PER_TASK {
            rayon::scope(|_| self.run_frame(scene, views))
        } else {
            self.run_frame(scene, views)
        };
        // A surface cannot be resized while a view of its texture lives.
        self.views.release_targets();
        result.map(|()| self.command_buffers.drain(..))
    }

    /// The figures of the last frame.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    /// The queues that workers filled in the last frame for one view, numbered as in
    /// [`DrawnObject::view`].
    pub fn queues(&self, view: usize) -> &[RenderQueue] {
        self.views.queues(view)
    }

    /// Every object of the last frame, in the order drawn. `scene` must not have been edited since.
    pub fn drawn<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = DrawnObject<'a>> {
        self.lists.drawn(&self.baked, scene)
    }

    fn begin(&mut self, scene: &Scene) -> Result<(), FrameError> {
        if scene.device == self.device { Ok(self.bake()?) } else { Err(FrameError::ForeignScene) }
    }

    fn run_frame(&mut self, scene: &mut Scene, views: &[View]) -> Result<(), FrameError> {
        let _span = tracing::info_span!("frame").entered();
        self.stats = FrameStats::default();
        self.command_buffers.clear();
        self.lists.clear();
        if let Some(interval) = self.settings.shader_reload {
            self.stats.shader_errors.extend(self.pipelines.reload(interval, |id| self.lists.uses(id)).err());
        }
        self.begin(scene)?;
        let mut uploads =
            self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("uploads") });

        let result = self.run_stages(scene, views, &mut uploads);
        // Even a failed frame lets go of its staging memory.
        self.staging.finish(&uploads);
        result?;
        let (uploads, finishing) = stage(tracing::info_span!("finish uploads"), || uploads.finish());
        self.command_buffers.insert(0, uploads);
        self.stats.times.record += finishing;
        self.stats.command_buffers = self.command_buffers.len();
        Ok(())
    }

    fn run_stages(
        &mut self,
        scene: &mut Scene,
        views: &[View],
        uploads: &mut wgpu::CommandEncoder,
    ) -> Result<(), FrameError> {
        let ((), commit) = stage(tracing::info_span!("commit"), || self.commit(scene, uploads));
        let (culled, cull) = stage(tracing::info_span!("cull"), || self.cull(scene, views));
        culled?;
        let (sorted, sort) = stage(tracing::info_span!("sort"), || self.sort(scene));
        sorted?;
        let (recorded, record) = stage(tracing::info_span!("record"), || self.record_passes(scene, uploads));
        self.stats.times = StageTimes { commit, cull, sort, record, ..Default::default() };
        recorded
    }

    fn commit(&mut self, scene: &mut Scene, encoder: &mut wgpu::CommandEncoder) {
        self.stats.commit = scene.commit();
        let mut upload = Upload {
            device: &self.device,
            receipt: self.receipts.issue(encoder),
            encoder,
            staging: &mut self.staging,
            scatter: &self.scatter,
            bytes: 0,
            reallocated: false,
        };
        scene.synchronize(&mut upload, self.baked.needs_previous_transforms().then_some(self.reader));
        self.stats.uploaded_bytes = upload.bytes;
    }

    fn cull(&mut self, scene: &Scene, views: &[View]) -> Result<(), FrameError> {
        self.views.cull(scene, views, (self.baked.live_steps, self.settings.view_depth), &mut self.stats)?;
        // An effect that no pass would ever draw is refused, whether it is in view or not.
        let unvisited = |(view, _): &(View, _)| scene.batches.any_in(Steps(view.steps.0 & !self.baked.known_steps.0));
        let stray = self.views.iter().find_map(unvisited);
        stray.map_or(Ok(()), |batch| {
            Err(FrameError::StepNotVisited { effect: batch.effect.name().into(), step: batch.step })
        })
    }

    fn sort(&mut self, scene: &Scene) -> Result<(), FrameError> {
        self.lists.sort(scene, &self.baked, &self.views, &mut self.pipelines, self.stats.pairs);
        let may_skip = self.settings.missing_pipelines == MissingPipelines::Skip;
        self.stats.pipelines_compiled = self.pipelines.compile_wanted(may_skip, &|_, _| ())?;
        self.lists.skip_unready(&self.baked, &self.pipelines, &mut self.stats);
        self.lists.check_feedback(scene, &self.views)
    }

    fn record_passes(&mut self, scene: &Scene, uploads: &mut wgpu::CommandEncoder) -> Result<(), FrameError> {
        let Self { device, recipe, baked, pipelines, views, lists, settings, .. } = self;
        let frame = record::Frame { device, scene, recipe, baked, pipelines, views, lists, settings: *settings };
        self.stats.indirect_draws =
            self.recorder.record(&frame, &mut self.staging, uploads, &mut self.command_buffers)?;
        Ok(())
    }
}

/// Runs one stage of a frame in its span, and times it.
fn stage<T>(span: tracing::Span, work: impl FnOnce() -> T) -> (T, std::time::Duration) {
    let started = Instant::now();
    (span.in_scope(work), started.elapsed())
}
