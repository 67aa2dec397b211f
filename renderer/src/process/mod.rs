//! The entry point: a recipe of passes, run for any scene and views.

mod attachments;
mod cull;
mod keys;
mod pipelines;
mod recipe;
mod record;
mod schedule;
mod sorting;
mod stats;
mod uniforms;

use std::time::Instant;

pub use stats::{DrawnObject, FrameStats, StageTimes};

use crate::gpu::{Receipts, Scatter, Staging, Upload};
use crate::{BakeError, FrameError, RenderQueue, RenderingPass, Scene, View};

/// The choices that can change from frame to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessSettings {
    /// Whether to use multi-draw where the device has it natively. The picture is the same.
    pub multi_draw: bool,
    /// The recording work, counted in direct draws, that is worth a worker. A pass with twice as
    /// much is split, and passes with less than a quarter share a command buffer.
    pub draws_per_worker: u32,
    /// How deep requested views may nest. At 1, the views that they request in turn are not drawn.
    pub view_depth: u32,
}

impl Default for ProcessSettings {
    fn default() -> Self {
        Self { multi_draw: true, draws_per_worker: 2048, view_depth: 2 }
    }
}

/// Draws scenes on a device that the caller owns, on the caller's rayon pool.
///
/// A frame waits for the pipelines that it needs, so the first one is complete.
pub struct RenderingProcess {
    /// The choices that can change from frame to frame.
    pub settings: ProcessSettings,
    device: wgpu::Device,
    recipe: recipe::Recipe,
    pipelines: pipelines::Pipelines,
    views: cull::Views,
    lists: sorting::Lists,
    recorder: record::Recorder,
    staging: Staging,
    scatter: Scatter,
    receipts: Receipts,
    command_buffers: Vec<wgpu::CommandBuffer>,
    stats: FrameStats,
}

impl RenderingProcess {
    /// A process that runs `passes` in this order for each view.
    /// [`RenderingProcess::forward`] is the usual recipe.
    pub fn new(device: &wgpu::Device, passes: Vec<Box<dyn RenderingPass>>) -> Result<Self, BakeError> {
        Ok(Self {
            settings: ProcessSettings::default(),
            device: device.clone(),
            recipe: recipe::Recipe::bake(passes)?,
            pipelines: pipelines::Pipelines::new(device),
            views: cull::Views::default(),
            lists: sorting::Lists::default(),
            recorder: record::Recorder::new(device),
            staging: Staging::new(device),
            scatter: Scatter::new(device),
            receipts: Receipts::new(),
            command_buffers: Vec::new(),
            stats: FrameStats::default(),
        })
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
        self.lists.drawn(&self.recipe, scene)
    }

    fn run_frame(&mut self, scene: &mut Scene, views: &[View]) -> Result<(), FrameError> {
        let _span = tracing::info_span!("frame").entered();
        self.stats = FrameStats::default();
        self.command_buffers.clear();
        self.lists.clear();
        if scene.device != self.device {
            return Err(FrameError::ForeignScene);
        }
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
        scene.synchronize(&mut upload);
        self.stats.uploaded_bytes = upload.bytes;
    }

    fn cull(&mut self, scene: &Scene, views: &[View]) -> Result<(), FrameError> {
        self.views.cull(scene, views, self.settings.view_depth, &mut self.stats)?;
        self.views.iter().try_for_each(|(view, _)| self.recipe.check_visits(scene, view.steps))
    }

    fn sort(&mut self, scene: &Scene) -> Result<(), FrameError> {
        self.lists.sort(scene, &self.recipe, &self.views, &mut self.pipelines, &mut self.stats);
        self.stats.pipelines_compiled = self.pipelines.compile_wanted(&self.device)?;
        self.lists.check_feedback(scene, &self.recipe, &self.views)
    }

    fn record_passes(&mut self, scene: &Scene, uploads: &mut wgpu::CommandEncoder) -> Result<(), FrameError> {
        let Self { device, recipe, pipelines, views, lists, settings, .. } = self;
        let frame = record::Frame { device, scene, recipe, pipelines, views, lists, settings: *settings };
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
