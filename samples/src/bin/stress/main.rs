//! Draws a large scene, in a window or headless, and times it.

mod city;
mod rings;
mod run;
mod stream;
mod watch;
mod workload;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use renderq::window::{FlyCamera, Window};
use renderq::{App, Gpu, Recipe, Renderer, Scene, Target, View, World, wgpu};
use renderq_samples::Process;
use renderq_workloads::{Backend, Layout, RunFlags, SceneFlags};

use run::Run;

/// Draws a large scene and times it.
///
/// With no scene flag, and neither --json nor the noop backend, the scene is a planet's rings.
/// A window stays open unless --frames, --json or --screenshot is given. In it, drag to look, fly
/// with W, A, S, D, Q and E, inspect with F1, and leave with Escape.
#[derive(Parser)]
#[command(name = "stress")]
struct Flags {
    /// Draw without a window
    #[arg(long)]
    headless: bool,
    /// Leave out the depth-first pass
    #[arg(long)]
    no_depth_first: bool,
    /// The recipe
    #[arg(long, default_value = "forward")]
    process: Process,
    /// Effects to switch on, by name and separated by commas, or `all`
    #[arg(long, value_delimiter = ',')]
    effects: Vec<String>,
    /// Load switches and settings from a file
    #[arg(long, value_name = "FILE.toml")]
    settings: Option<PathBuf>,
    /// Show this target in place of the picture
    #[arg(long, value_name = "TARGET")]
    show: Option<String>,
    /// Draw directly even where the device has multi-draw
    #[arg(long)]
    no_multi_draw: bool,
    /// Have another thread stream 1 GB of meshes and textures in and out. Frames run at 60 Hz, and are
    /// timed for as long as that takes, after --frames idle ones
    #[arg(long)]
    stream: bool,
    #[command(flatten)]
    savings: Savings,
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    run: RunFlags,
}

/// Flags that spare a large world work.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Savings")]
struct Savings {
    /// Make the city's buildings, or another layout's boxes, occluders
    #[arg(long)]
    occlusion: bool,
    /// Use the levels of detail of the city's props, and leave out what is under a pixel
    #[arg(long)]
    lod: bool,
    /// The draw distance
    #[arg(long, value_name = "METRES")]
    far: Option<f32>,
}

impl Savings {
    fn apply(&self, view: &mut View) {
        view.detail.draw_distance = self.far.unwrap_or(f32::INFINITY);
        view.detail.smallest_size = if self.lod { 1.0 / view.target.size().y as f32 } else { 0.0 };
    }
}

impl Flags {
    fn recipe(&self) -> Result<Recipe> {
        let mut recipe = self.process.recipe();
        self.settings.iter().try_for_each(|path| recipe.load_settings(path))?;
        if self.effects == ["all"] {
            recipe.set_all_switches(true);
        } else {
            self.effects.iter().try_for_each(|name| recipe.set_enabled(name, true))?;
        }
        if self.no_depth_first {
            recipe.set_enabled("depth-first", false)?;
        }
        recipe.show(self.show.as_deref());
        Ok(recipe)
    }

    fn script(&self, world: &mut World) -> Result<Box<dyn Script>> {
        let workload = self.scene.workload();
        Ok(match self.scene.crowd() {
            Some(crowd) => Box::new(workload::WorkloadScript::of_crowd(world, &crowd)?),
            None if self.scene.is_empty() && !self.run.json && self.run.backend == Backend::Auto => {
                Box::new(rings::Rings::new(&mut world.scene)?)
            }
            None if workload.layout == Layout::City => {
                Box::new(city::City::new(&mut world.scene, workload, &self.savings)?)
            }
            None => Box::new(workload::WorkloadScript::new(&mut world.scene, workload, &self.savings)?),
        })
    }

    /// Whether the run is for its report or its picture, and not to be watched.
    fn has_an_end(&self) -> bool {
        self.run.frames.is_some() || self.run.json || self.run.screenshot.is_some()
    }
}

/// A scene that plays by frame number.
trait Script {
    /// Makes the frame's edits.
    fn advance(&mut self, scene: &mut Scene, frame: u32) -> Result<()>;

    /// How the frame is seen.
    fn view(&self, frame: u32, target: Target) -> View;
}

fn main() -> Result<()> {
    let started = Instant::now();
    let mut flags = Flags::parse();
    renderq::profiling::start()?;
    renderq::start_workers(flags.run.threads.map(usize::from))?;

    if flags.run.backend == Backend::Noop {
        anyhow::ensure!(flags.run.screenshot.is_none(), "the noop backend draws no pixels to take a screenshot of");
        return headless(&Gpu::noop()?, &flags, started);
    }
    if !flags.headless {
        match renderq_samples::open_window("renderq", flags.run.width, flags.run.height)? {
            Some(window) if flags.has_an_end() => return windowed(window, &flags, started),
            Some(window) => return watched(window, flags),
            None => {}
        }
        if !flags.has_an_end() {
            (flags.run.warmup, flags.run.frames) = (flags.run.warmup.or(Some(1)), Some(3));
            flags.run.screenshot = Some(PathBuf::from("stress.png"));
        }
    }
    headless(&Gpu::new()?, &flags, started)
}

fn headless(gpu: &Gpu, flags: &Flags, started: Instant) -> Result<()> {
    let target = Target::offscreen(&gpu.device, flags.run.width, flags.run.height)?;
    let mut run = Run::new(gpu, flags, started)?;
    while let Some(frame) = run.next_frame()? {
        run.frame(frame, run.view(frame, target.clone()), || {
            if flags.run.backend == Backend::Auto {
                gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
            }
            Ok(())
        })?;
        renderq::profiling::mark_frame();
    }
    run.finish(gpu, flags, Some(target))
}

fn windowed(mut window: Window, flags: &Flags, started: Instant) -> Result<()> {
    let mut run = Run::new(window.gpu(), flags, started)?;
    while let Some(number) = run.next_frame()? {
        let Some(frame) = window.next_frame()? else { break };
        run.frame(number, run.view(number, frame.target()), || Ok(()))?;
        frame.present();
    }
    run.finish(window.gpu(), flags, None)
}

fn watched(window: Window, flags: Flags) -> Result<()> {
    let app = App::standard(flags.recipe()?).plugin(FlyCamera::default()).set_up(move |app| {
        app.plugin_mut::<Renderer>()?.process.settings.multi_draw = !flags.no_multi_draw;
        let script = flags.script(&mut app.world)?;
        flags.savings.apply(&mut app.view);
        if flags.stream {
            let camera = script.view(0, app.screen.clone()).camera;
            let mut loader = stream::Loader::start(app.world.scene.editor(), camera, usize::MAX);
            app.each_frame(move |_| loader.poll().map(drop));
        }
        Ok(app.add(watch::Watch::new(script))?)
    });
    renderq_samples::run_in(window, app)
}
