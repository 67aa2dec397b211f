//! Plays a script frame by frame, and reports on it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use renderq::profiling::Reporter;
use renderq::{Camera, FrameStats, Gpu, Picture, RenderingProcess, Scene, Target, View, World};
use renderq_workloads::{Report, Stages, Timing};

use crate::stream::{Progress, Streaming};
use crate::{Flags, Savings, Script};

pub(crate) struct Run {
    world: World,
    script: Box<dyn Script>,
    process: RenderingProcess,
    reporter: Reporter,
    started: Instant,
    first_frame: Option<Duration>,
    timed: Range<u32>,
    /// Of each timed frame: the whole, and then each stage.
    times: Vec<(Duration, [Duration; 6])>,
    frames: u32,
    last_camera: Camera,
    savings: Savings,
    streaming: Option<Streaming>,
}

impl Run {
    pub(crate) fn new(gpu: &Gpu, flags: &Flags, started: Instant) -> Result<Self> {
        let mut world = World::new(Scene::new(&gpu.device, &gpu.queue))?;
        let (script, reporter) = (flags.script(&mut world)?, Reporter::new(gpu));
        let mut process = RenderingProcess::new(&gpu.device, flags.recipe()?);
        process.settings.multi_draw = !flags.no_multi_draw;
        let timed = flags.run.timed_frames();
        Ok(Self {
            world,
            script,
            process,
            reporter,
            started,
            first_frame: None,
            timed,
            times: Vec::new(),
            frames: 0,
            last_camera: Camera::default(),
            savings: flags.savings,
            streaming: flags.stream.then(Streaming::default),
        })
    }

    pub(crate) fn view(&self, frame: u32, target: Target) -> View {
        let mut view = self.script.view(frame, target);
        self.savings.apply(&mut view);
        view
    }

    /// The number of the next frame, if there is one.
    pub(crate) fn next_frame(&mut self) -> Result<Option<u32>> {
        if let Some(streaming) = &mut self.streaming {
            if self.frames == self.timed.end && !streaming.has_begun() {
                let idle = Vec::from_iter(self.times.drain(..).map(|(whole, _)| whole));
                streaming.begin(&mut self.world.scene, self.last_camera, &idle);
                self.timed.end = u32::MAX;
            }
            if streaming.pace(&self.world.scene)? == Progress::JustFinished {
                // What was removed last is freed once the frames that drew it are done.
                self.timed.end = self.frames + 4;
            }
        }
        Ok(Some(self.frames).filter(|&frame| frame < self.timed.end))
    }

    /// Edits, draws and then calls `wait`.
    pub(crate) fn frame(&mut self, frame: u32, view: View, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        let begun = Instant::now();
        tracing::info_span!("edit").in_scope(|| self.script.advance(&mut self.world.scene, frame))?;
        self.world.advance(if frame == 0 { 0.0 } else { 1.0 / 60.0 })?;
        let edit = begun.elapsed();
        self.last_camera = view.camera;
        let &FrameStats { times, asset_bytes, .. } = self.process.render(&mut self.world.scene, &[view])?;
        wait()?;
        let whole = begun.elapsed();

        self.first_frame.get_or_insert_with(|| self.started.elapsed());
        if self.timed.contains(&frame) {
            self.times.push((whole, [edit, times.commit, times.cull, times.sort, times.record, times.submit]));
        }
        self.streaming.iter_mut().for_each(|it| it.count_sent(asset_bytes));
        self.frames = frame + 1;
        self.reporter.report(&mut self.process);
        Ok(())
    }

    /// Saves the screenshot, if one is wanted, and prints the report. `drawn` holds the last frame.
    pub(crate) fn finish(mut self, gpu: &Gpu, flags: &Flags, drawn: Option<Target>) -> Result<()> {
        let (report, streamed) = (self.report(), self.streaming.as_ref().and_then(|it| it.figures(&self.world.scene)));
        if let Some(path) = &flags.run.screenshot {
            // A window's picture cannot be read back, so that is drawn again.
            let target =
                drawn.clone().map_or_else(|| Target::offscreen(&gpu.device, flags.run.width, flags.run.height), Ok)?;
            if drawn.is_none() {
                let view = self.view(self.frames.saturating_sub(1), target.clone());
                self.process.render(&mut self.world.scene, &[view])?;
            }
            Picture::read(&gpu.device, &target)?.save(path)?;
            println!("Wrote {}", std::path::absolute(path)?.display());
        }
        if flags.run.json {
            let mut json = serde_json::to_value(&report)?;
            streamed.into_iter().flatten().for_each(|(name, figure)| json["stream"][name] = figure.into());
            println!("{json}");
        } else {
            println!("{} objects on {}\n{report}", self.world.scene.len(), gpu.adapter.get_info().name);
            streamed.into_iter().flatten().for_each(|(name, figure)| println!("stream {name}: {figure:.3}"));
        }
        Ok(())
    }

    fn report(&self) -> Report {
        let frames: Vec<_> = self.times.iter().map(|&(whole, _)| whole).collect();
        let [edit, commit, cull, sort, record, submit] = std::array::from_fn(|stage| {
            let total: Duration = self.times.iter().map(|(_, stages)| stages[stage]).sum();
            total.as_secs_f64() * 1e3 / frames.len().max(1) as f64
        });
        let mut order = DefaultHasher::new();
        self.process.drawn(&self.world.scene).for_each(|drawn| drawn.hash(&mut order));
        let stats = self.process.stats();
        Report {
            timing: Timing::new(self.first_frame.unwrap_or_default(), &frames),
            stages: Stages { edit, commit, cull, sort, record, submit },
            visible: stats.visible,
            views: stats.views,
            draws: stats.draws,
            command_buffers: stats.command_buffers,
            order_hash: format!("{:016x}", order.finish()),
        }
    }
}
