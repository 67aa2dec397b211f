//! Draws a workload with Bevy, headless, and prints its frame times.

mod crowd;
mod device;
mod scene;

use std::error::Error;
use std::time::Instant;

use bevy::app::{TaskPoolOptions, TaskPoolThreadAssignmentPolicy};
use bevy::asset::UnapprovedPathMode;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::renderer::RenderDevice;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::window::ExitCondition;
use clap::Parser;
use renderq_workloads::{Backend, RunFlags, SceneFlags, Timing};

/// How Bevy culls and draws. Which is fastest depends on the workload.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Resource)]
enum Mode {
    /// As it comes.
    Default,
    /// `NoCpuCulling` on the camera and the meshes.
    Gpu,
    /// `NoIndirectDrawing` on the camera.
    Direct,
}

#[derive(Parser)]
struct Flags {
    /// How Bevy culls and draws
    #[arg(long, default_value = "default")]
    mode: Mode,
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    run: RunFlags,
}

fn main() -> Result<(), Box<dyn Error>> {
    let started = Instant::now();
    let Flags { mode, scene, run } = Flags::parse();
    if scene.workload().layout == renderq_workloads::Layout::City {
        return Err("the city is not built for Bevy".into());
    }
    let mut app = app(&run)?;
    let crowd = scene.crowd();
    let target = scene::install(&mut app, scene.workload(), crowd.is_none(), mode, UVec2::new(run.width, run.height));
    app.finish();
    app.cleanup();
    if let Some(crowd) = &crowd {
        app.insert_resource(scene::Frame(0));
        crowd::install(&mut app, crowd)?;
    }

    let device = app.world().resource::<RenderDevice>().clone();
    let timed = run.timed_frames();
    let mut first_frame = None;
    let mut frames = Vec::new();
    for frame in 0..timed.end {
        let begun = Instant::now();
        app.insert_resource(scene::Frame(frame));
        update(&mut app)?;
        if run.backend == Backend::Auto {
            device.poll(wgpu::PollType::wait_indefinitely())?;
        }
        if timed.contains(&frame) {
            frames.push(begun.elapsed());
        }
        // Rendering is pipelined: the second update is the one that waits for the first frame.
        if frame == 1 {
            first_frame = Some(started.elapsed());
        }
    }
    let timing = Timing::new(first_frame.unwrap_or(started.elapsed()), &frames);

    if let Some(path) = run.screenshot {
        let request = app.world_mut().spawn(Screenshot::image(target)).observe(save_to_disk(path)).id();
        while app.world().get_entity(request).is_ok() {
            update(&mut app)?;
        }
    }
    let visible = app.world_mut().query_filtered::<&ViewVisibility, With<Mesh3d>>();
    eprintln!("not culled on the CPU: {}", { visible }.iter(app.world()).filter(|seen| seen.get()).count());
    println!("{}", if run.json { serde_json::to_string(&timing)? } else { format!("{timing:#?}") });
    Ok(())
}

/// After a rendering error Bevy goes on updating without drawing, which must not be timed.
fn update(app: &mut App) -> Result<(), Box<dyn Error>> {
    app.update();
    app.should_exit().map_or(Ok(()), |_| Err("Bevy stopped rendering".into()))
}

fn app(run: &RunFlags) -> Result<App, Box<dyn Error>> {
    let threads = run.threads.map_or_else(bevy::tasks::available_parallelism, usize::from);
    // By default Bevy sets cores aside for pools that these scenes never use.
    let compute = TaskPoolThreadAssignmentPolicy {
        min_threads: threads,
        max_threads: threads,
        percent: 1.0,
        on_thread_spawn: None,
        on_thread_destroy: None,
    };
    let render_creation = match run.backend {
        Backend::Auto => default(),
        Backend::Noop => device::noop()?,
    };
    let mut app = App::new();
    app.add_plugins(
        DefaultPlugins
            .set(TaskPoolPlugin { task_pool_options: TaskPoolOptions { compute, ..default() } })
            .set(AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() })
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(RenderPlugin { render_creation, synchronous_pipeline_compilation: true, ..default() }),
    );
    Ok(app)
}
