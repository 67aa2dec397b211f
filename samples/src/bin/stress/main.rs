//! Draws a large scene, in a window or headless, and times it.

mod rings;
mod run;
mod workload;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use renderq::window::winit::keyboard::KeyCode;
use renderq::window::{FlyCamera, Window, WindowError};
use renderq::{Gpu, Recipe, Scene, Target, View, wgpu};
use renderq_workloads::{Backend, RunFlags, SceneFlags};

use run::Run;

/// Draws a large scene and times it.
///
/// With no scene flag, and neither --json nor the noop backend, the scene is a planet's rings.
/// A window stays open unless --frames, --json or --screenshot is given. In it, drag to look, fly
/// with W, A, S, D, Q and E, and leave with Escape.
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
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Process {
    Forward,
    Deferred,
}

impl Flags {
    fn recipe(&self) -> Result<Recipe> {
        let mut recipe = match self.process {
            Process::Forward => Recipe::forward(),
            Process::Deferred => Recipe::deferred(),
        };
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
        match Window::open("renderq", flags.run.width, flags.run.height) {
            Err(WindowError::NoDisplay(_)) => eprintln!("There is no display, so drawing headless."),
            window => return windowed(window?, &flags, started),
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
    for frame in 0..flags.run.timed_frames().end {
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
    const FRAME_AT_60_HZ: Duration = Duration::from_nanos(1_000_000_000 / 60);

    let mut run = Run::new(window.gpu(), flags, started)?;
    let (mut pilot, mut title) = (None, Title::default());
    let (opened, mut number) = (Instant::now(), 0);
    while !(flags.has_an_end() && number == flags.run.timed_frames().end)
        && let Some(frame) = window.next_frame()?
        && !frame.input().was_pressed(KeyCode::Escape)
    {
        // Watched, the scene plays in real time. Timed, it plays every frame.
        let moment = if flags.has_an_end() { number } else { opened.elapsed().div_duration_f64(FRAME_AT_60_HZ) as u32 };
        let mut view = run.view(moment, frame.target());
        // The script has the camera until the user takes it.
        let mut eye = pilot.unwrap_or(FlyCamera::new(view.camera));
        if eye.steer(frame.input()) || pilot.is_some() {
            (pilot, view.camera) = (Some(eye), eye.camera);
        }
        let cpu_time = run.frame(moment, view, || Ok(()))?;
        frame.present();
        title.update(&window, &run, cpu_time);
        number += 1;
    }
    if flags.has_an_end() { run.finish(window.gpu(), flags, None) } else { Ok(()) }
}

/// Shows the figures of the last half second.
#[derive(Default)]
struct Title {
    since: Option<Instant>,
    frames: u32,
    cpu_time: Duration,
}

impl Title {
    fn update(&mut self, window: &Window, run: &Run, cpu_time: Duration) {
        self.frames += 1;
        self.cpu_time += cpu_time;
        let elapsed = self.since.map_or(cpu_time, |since| since.elapsed());
        if self.since.is_none() || elapsed >= Duration::from_millis(500) {
            let stats = run.stats();
            window.winit().set_title(&format!(
                "renderq: {} objects, {} visible, {} draws, CPU {:.2?}, {:.0} frames/s",
                run.objects(),
                stats.visible,
                stats.draws,
                self.cpu_time / self.frames,
                f64::from(self.frames) / elapsed.as_secs_f64(),
            ));
            *self = Self { since: Some(Instant::now()), ..Self::default() };
        }
    }
}
