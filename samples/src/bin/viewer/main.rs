//! Shows a glTF file, in a window or as a picture.

mod exhibit;
mod panel;
mod studio;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use renderq::window::OrbitCamera;
use renderq::*;
use renderq_samples::Process;

use exhibit::Exhibit;

/// Shows a glTF file.
///
/// In the window, drag to orbit, drag with the right button to pan, and turn the wheel to zoom. Drop
/// another file on it to see that. F1 opens the inspector, and Escape leaves.
#[derive(Clone, Parser)]
#[command(name = "viewer")]
struct Flags {
    /// A .gltf or .glb file
    file: PathBuf,
    /// Draw one frame, without a window
    #[arg(long)]
    headless: bool,
    /// Save that frame. Implies --headless
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Width in pixels
    #[arg(long, default_value_t = 1280, value_parser = value_parser!(u32).range(1..))]
    width: u32,
    /// Height in pixels
    #[arg(long, default_value_t = 720, value_parser = value_parser!(u32).range(1..))]
    height: u32,
    /// Look through this camera of the file, counting from 0
    #[arg(long, value_name = "N")]
    camera: Option<usize>,
    /// Show this scene of the file, counting from 0
    #[arg(long, value_name = "N")]
    scene: Option<usize>,
    /// Hold the first animation at this time
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f32>,
    /// Draw on black, with no sky, grid, overlay, anti-aliasing, tone mapping or other effect
    #[arg(long)]
    plain: bool,
    /// The recipe
    #[arg(long, default_value = "forward")]
    process: Process,
    /// An equirectangular sky, in place of the studio
    #[arg(long, value_name = "FILE.hdr", conflicts_with = "plain")]
    sky: Option<PathBuf>,
    /// The folder that buffers and images must be under [default: the one above the file's]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Worker threads [default: one per core]
    #[arg(long, value_parser = value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Print the counts of primitives and triangles as JSON. Implies --headless
    #[arg(long)]
    json: bool,
}

impl Flags {
    fn read(&self, progress: impl Fn(usize, usize) + Sync) -> Result<ModelData> {
        let file = std::path::absolute(&self.file)?;
        let root = self.root.clone().unwrap_or_else(|| file.with_file_name(".."));
        AssetRoot::new(root).read_gltf_with_progress(file, progress).map_err(|error| error.cause.into())
    }

    fn name(&self) -> String {
        self.file.display().to_string()
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Flags::parse()) else { return ExitCode::SUCCESS };
    match error.downcast_ref() {
        Some(AppError::Plugin { cause, .. }) if error.chain().count() == 1 => eprintln!("viewer: {cause}"),
        _ => eprintln!("viewer: {error:#}"),
    }
    ExitCode::FAILURE
}

fn run(mut flags: Flags) -> Result<()> {
    profiling::start()?;
    start_workers(flags.threads.map(usize::from))?;
    let app = App::standard(studio::recipe(&flags)?).plugin(OrbitCamera::default()).size(flags.width, flags.height);
    if !flags.headless && !flags.json && flags.screenshot.is_none() {
        match renderq_samples::open_window("viewer", flags.width, flags.height)? {
            Some(window) => return renderq_samples::run_in(window, app.plugin(panel::Panel::new(flags)?)),
            None => flags.screenshot = Some(Path::new("viewer.png").into()),
        }
    }
    let bar = indicatif::ProgressBar::no_length();
    let data = flags.read(|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    let (data, mut app) = (data.with_context(|| flags.name())?, app.build()?);
    studio::surround(&mut app, &flags)?;
    let exhibit = Exhibit::new(&mut app, &data, &flags).with_context(|| flags.name())?;
    app.step().with_context(|| flags.name())?;

    flags.screenshot.iter().try_for_each(|path| renderq_samples::save_screen(&app, path))?;
    let (primitives, triangles) = exhibit.counts(&app)?;
    if flags.json {
        println!("{}", serde_json::json!({ "primitives": primitives, "triangles": triangles }));
    } else {
        println!("{primitives} primitives, {triangles} triangles");
    }
    Ok(())
}
