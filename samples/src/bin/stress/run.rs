//! Plays a script frame by frame, and reports on it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use renderq::{FrameStats, Gpu, Picture, RenderingProcess, Scene, Target, View};
use renderq_workloads::{Backend, Report, Stages, Timing};

use crate::rings::Rings;
use crate::workload::WorkloadScript;
use crate::{Flags, Script};

pub(crate) struct Run {
    scene: Scene,
    script: Box<dyn Script>,
    process: RenderingProcess,
    started: Instant,
    first_frame: Option<Duration>,
    timed: Range<u32>,
    /// Of each timed frame: the whole, and then each stage.
    times: Vec<(Duration, [Duration; 6])>,
    last_frame: u32,
}

impl Run {
    pub(crate) fn new(gpu: &Gpu, flags: &Flags, started: Instant) -> Result<Self> {
        let mut scene = Scene::new(&gpu.device, &gpu.queue);
        let script: Box<dyn Script> = if flags.scene.is_empty() && !flags.run.json && flags.run.backend == Backend::Auto
        {
            Box::new(Rings::new(&mut scene)?)
        } else {
            Box::new(WorkloadScript::new(&mut scene, flags.scene.workload())?)
        };
        let mut process = RenderingProcess::new(&gpu.device, flags.recipe()?);
        process.settings.multi_draw = !flags.no_multi_draw;
        let timed = flags.run.timed_frames();
        Ok(Self { scene, script, process, started, first_frame: None, timed, times: Vec::new(), last_frame: 0 })
    }

    pub(crate) fn objects(&self) -> usize {
        self.scene.len()
    }

    pub(crate) fn stats(&self) -> &FrameStats {
        self.process.stats()
    }

    pub(crate) fn view(&self, frame: u32, target: Target) -> View {
        self.script.view(frame, target)
    }

    /// Edits, draws and then calls `wait`. Returns how long all that took.
    pub(crate) fn frame(&mut self, frame: u32, view: View, wait: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let begun = Instant::now();
        tracing::info_span!("edit").in_scope(|| self.script.advance(&mut self.scene, frame))?;
        self.scene.set_time(frame as f32 / 60.0)?;
        let edit = begun.elapsed();
        let times = self.process.render(&mut self.scene, &[view])?.times;
        wait()?;
        let whole = begun.elapsed();

        self.first_frame.get_or_insert_with(|| self.started.elapsed());
        if self.timed.contains(&frame) {
            self.times.push((whole, [edit, times.commit, times.cull, times.sort, times.record, times.submit]));
        }
        self.last_frame = frame;
        Ok(whole)
    }

    /// Saves the screenshot, if one is wanted, and prints the report. `drawn` holds the last frame.
    pub(crate) fn finish(mut self, gpu: &Gpu, flags: &Flags, drawn: Option<Target>) -> Result<()> {
        let report = self.report();
        if let Some(path) = &flags.run.screenshot {
            // A window's picture cannot be read back, so that is drawn again.
            let target =
                drawn.clone().map_or_else(|| Target::offscreen(&gpu.device, flags.run.width, flags.run.height), Ok)?;
            if drawn.is_none() {
                let view = self.view(self.last_frame, target.clone());
                self.process.render(&mut self.scene, &[view])?;
            }
            Picture::read(gpu, &target)?.save(path)?;
            println!("Wrote {}", std::path::absolute(path)?.display());
        }
        if flags.run.json {
            println!("{}", serde_json::to_string(&report)?);
        } else {
            println!("{} objects on {}\n{report}", self.objects(), gpu.adapter.get_info().name);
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
        self.process.drawn(&self.scene).for_each(|drawn| drawn.hash(&mut order));
        let stats = self.stats();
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
