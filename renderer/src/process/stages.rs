//! A frame, stage by stage.

use std::time::{Duration, Instant};

use super::cull::Waves;
use super::record::Frame;
use super::views::{FrameView, Setting};
use super::{FrameStats, MissingPipelines, RenderingProcess, StageTimes};
use crate::gpu::{self, Receipt, Upload};
use crate::panics::catch_blamed;
use crate::{FrameError, Scene, View};

impl RenderingProcess {
    pub(super) fn run_frame(&mut self, scene: &mut Scene, views: &[View]) -> Result<(), FrameError> {
        let _span = tracing::info_span!("frame").entered();
        self.stats = FrameStats::default();
        self.command_buffers.clear();
        self.lists.clear();
        self.views.release();
        self.views.order.clear();
        if let Some(interval) = self.settings.shader_reload {
            self.stats.shader_errors.extend(self.pipelines.reload(interval, |id| self.lists.uses(id)).err());
        }
        self.check_device(scene)?;
        let mut uploads =
            self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("uploads") });

        let result = catch_blamed(|| self.run_stages(scene, views, &mut uploads));
        // Even a failed frame lets go of its staging memory.
        self.staging.finish(&uploads);
        let (uploads, finishing) =
            stage(tracing::info_span!("finish uploads"), || gpu::checked(&self.device, || uploads.finish()));
        let uploads = result.and(uploads.map_err(|cause| FrameError::Commands { passes: Vec::new(), cause }));
        // Any error may follow from a loss during the frame.
        let uploads = uploads.or_else(|error| self.check_device(scene).and(Err(error)))?;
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
        let (receipt, commit) = stage(tracing::info_span!("commit"), || self.commit(scene, views, uploads));
        let receipt = receipt?;
        let (culled, cull) = stage(tracing::info_span!("cull"), || self.cull(scene, views));
        culled?;
        let (sorted, sort) = stage(tracing::info_span!("sort"), || self.sort(scene));
        sorted?;
        let (recorded, record) = stage(tracing::info_span!("record"), || self.record_passes(scene, uploads, &receipt));
        self.stats.times = StageTimes { commit, cull, sort, record, ..Default::default() };
        recorded.map(|()| self.note_drawn(scene, &receipt))
    }

    fn commit(
        &mut self,
        scene: &mut Scene,
        views: &[View],
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<Receipt, FrameError> {
        self.stats.commit = scene.begin_frame();
        self.admit_streamed(scene);
        // The recipes are baked now, since they decide what the scene has to upload.
        self.bakes.begin_frame(&self.recipe, scene);
        views.iter().try_for_each(|view| self.bakes.for_view(view, &self.recipe, scene).map(drop))?;
        let mut upload = Upload {
            device: &self.device,
            receipt: self.receipts.issue(encoder),
            encoder,
            staging: &mut self.staging,
            scatter: &self.scatter,
            bytes: 0,
            asset_bytes: 0,
            reallocated: false,
        };
        scene.synchronize(&mut upload, self.bakes.need_previous_transforms().then_some(self.reader));
        (self.stats.uploaded_bytes, self.stats.asset_bytes) = (upload.bytes, upload.asset_bytes);
        Ok(upload.receipt)
    }

    /// It goes by the passes of recent frames, so the first frame holds nothing back for its pipelines.
    fn admit_streamed(&mut self, scene: &mut Scene) {
        if !scene.has_applicants() {
            return;
        } else if self.settings.missing_pipelines == MissingPipelines::Wait {
            return scene.admit(|_, _| true);
        }
        let Self { lists, pipelines, .. } = self;
        pipelines.take_deliveries();
        lists.update_tables(scene, pipelines);
        let (mut missing, mut last) = (Vec::new(), None);
        scene.admit(|scene, tag| match last {
            Some((known, verdict)) if known == tag => verdict,
            _ => {
                let before = missing.len();
                missing.extend(lists.pipelines_for(scene, tag).filter(|&it| !pipelines.is_settled(it)));
                last.insert((tag, missing.len() == before)).1
            }
        });
        pipelines.start_in_background(missing);
    }

    fn cull(&mut self, scene: &Scene, listed: &[View]) -> Result<(), FrameError> {
        let Self { views, bakes, asking, recipe, pipelines, settings, stats, .. } = self;
        let setting = Setting { scene, recipe, shaders: pipelines.edition };
        Waves { views, bakes, asking, setting, limits: *settings, stats }.run(listed)?;
        views.fill_supplies(setting, asking.frame());
        Ok(())
    }

    fn sort(&mut self, scene: &Scene) -> Result<(), FrameError> {
        self.lists.sort(scene, &self.views, &mut self.pipelines, self.settings.times_passes);
        let may_skip = self.settings.missing_pipelines == MissingPipelines::Skip;
        self.stats.pipelines_compiled = self.pipelines.compile_wanted(may_skip, &|_, _| ())?;
        self.lists.skip_unready(scene, &self.pipelines, &mut self.stats);
        self.lists.check_feedback(scene, &self.views)
    }

    fn record_passes(
        &mut self,
        scene: &Scene,
        uploads: &mut wgpu::CommandEncoder,
        receipt: &Receipt,
    ) -> Result<(), FrameError> {
        let Self { recorder, recipe, bakes, pipelines, views, lists, staging, .. } = self;
        let setting = Setting { scene, recipe, shaders: pipelines.edition };
        recorder.wind_stopwatch(self.settings.times_passes, &scene.queue);
        recorder.plan(lists, views, self.settings)?;
        recorder.equip((views, bakes, setting), staging, uploads)?;
        let frame = Frame { setting, bakes, pipelines, views, lists };
        self.stats.indirect_draws = recorder.record(&frame, staging, uploads, &mut self.command_buffers)?;
        self.command_buffers.extend(recorder.read_stopwatch(lists, receipt));
        Ok(())
    }

    /// Tells each view's [`Refresh`](crate::Refresh) what its target now holds.
    fn note_drawn(&self, scene: &Scene, receipt: &Receipt) {
        let setting = Setting { scene, recipe: &self.recipe, shaders: self.pipelines.edition };
        // A view may have read any that came before it, such as its shadow maps.
        let mut is_incomplete = false;
        for lists in self.lists.by_view() {
            let (FrameView { view, lens, nesting, .. }, culled) =
                (&self.views.all[lists[0].view], &self.views.culled[lists[0].view]);
            is_incomplete |= lists.iter().any(|list| list.is_incomplete);
            if is_incomplete || culled.requests.iter().any(|&made| self.views.standing.requests[made].is_over_budget) {
                view.refresh.invalidate();
            } else {
                let is_steady = lists.iter().all(|list| !list.runs.change_with_time);
                let contents = is_steady.then(|| culled.contents(scene));
                view.refresh.note_drawn((view, lens), setting.circumstances(view, *nesting), contents, receipt);
            }
        }
    }
}

/// Runs one stage of a frame in its span, and times it.
fn stage<T>(span: tracing::Span, work: impl FnOnce() -> T) -> (T, Duration) {
    let started = Instant::now();
    (span.in_scope(work), started.elapsed())
}
