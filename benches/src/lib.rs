//! Builds and runs the programs that the benchmarks time.

mod chart;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

pub use chart::{Bar, chart};

/// Where the programs come from.
#[derive(clap::Args)]
pub struct Programs {
    /// Run `stress` and `stress-bevy` from this folder, on a machine that cannot build them
    #[arg(long, value_name = "FOLDER")]
    prebuilt: Option<PathBuf>,
}

impl Programs {
    /// renderq's.
    pub fn stress(&self) -> Result<PathBuf> {
        self.get("..", "stress")
    }

    /// Bevy's.
    pub fn stress_bevy(&self) -> Result<PathBuf> {
        self.get("bevy", "stress-bevy")
    }

    fn get(&self, workspace: &str, program: &str) -> Result<PathBuf> {
        self.prebuilt.as_ref().map_or_else(|| build(workspace, program), |folder| Ok(folder.join(program)))
    }
}

/// The flags for a preset's name, or for flags.
pub fn scene_flags(workload: &str) -> String {
    format!("{} {workload}", if workload.starts_with('-') { "" } else { "--preset" })
}

/// Builds a program of the workspace that is at `workspace` from this crate, and returns its path.
fn build(workspace: &str, program: &str) -> Result<PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join(workspace);
    let (mut cargo, target) = (Command::new(env!("CARGO")), workspace.join("target"));
    cargo
        .current_dir(workspace)
        .args(["build", "--release", "--locked", "--bin", program, "--target-dir"])
        .arg(&target);
    ensure!(cargo.status()?.success(), "{program} did not build");
    Ok(target.join("release").join(program))
}

/// Runs a stress program, and returns its report.
pub fn run(program: &Path, flags: &str) -> Result<serde_json::Value> {
    let output = Command::new(program).args(flags.split_whitespace()).arg("--json").output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("{} {flags} failed: {}", program.display(), complaint.lines().last().unwrap_or_default());
    }
    Ok(serde_json::from_str(String::from_utf8(output.stdout)?.lines().last().context("a run printed nothing")?)?)
}

/// The middle one of `figures`, if there are any.
pub fn median(figures: impl Iterator<Item = f64>) -> Option<f64> {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() / 2).copied()
}
