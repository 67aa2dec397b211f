//! Builds and runs the programs that the benchmarks time.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// Builds a program of the workspace that is at `workspace` from this crate, and returns its path.
pub fn build(workspace: &str, program: &str) -> Result<PathBuf> {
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
