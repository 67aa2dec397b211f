//! Runs renderq and Bevy in turn on the same workloads, and prints a table of ratios.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use renderq_benches::{Bar, Programs, chart, median, run, scene_flags};
use renderq_workloads::Timing;

const BEVY_MODES: [&str; 3] = ["default", "gpu", "direct"];

/// Builds both engines, runs them in turn, and prints a table of ratios. Each engine gets its best
/// mode, and each mode the median of its rounds.
#[derive(Parser)]
struct Flags {
    /// Preset names, or scene flags in quotes
    #[arg(default_values = ["small", "cubes", "swarm", "glass", "variety", "lamps", "churn", "world"], allow_hyphen_values = true)]
    workloads: Vec<String>,
    /// Time whole frames on the real adapter, not CPU frames on the noop backend
    #[arg(long)]
    whole_frame: bool,
    /// Runs of each engine in each mode
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// With --whole-frame: the frames to warm up with, and then to time
    #[arg(long, default_value_t = 5, requires = "whole_frame")]
    frames: u32,
    /// Also draw the ratios
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    programs: Programs,
}

/// An engine in one mode, and what its runs gave.
struct Contender {
    mode: &'static str,
    program: PathBuf,
    flags: String,
    runs: Vec<Timing>,
}

impl Contender {
    fn new(program: &Path, mode: &'static str, flags: &str) -> Self {
        Self { mode, program: program.into(), flags: flags.into(), runs: Vec::new() }
    }

    /// A mode that fails is reported, and left out of the table.
    fn run(&mut self) -> Result<()> {
        match run(&self.program, &self.flags) {
            Ok(report) => self.runs.push(serde_json::from_value(report)?),
            Err(failure) => eprintln!("{failure}"),
        }
        Ok(())
    }
}

/// The least median of a figure among the modes, and the mode that has it.
fn best(modes: &[Contender], figure: impl Fn(&Timing) -> f64) -> Result<(f64, &'static str)> {
    let median = |contender: &Contender| Some((median(contender.runs.iter().map(&figure))?, contender.mode));
    modes.iter().filter_map(median).min_by(|a, b| a.0.total_cmp(&b.0)).context("an engine failed in every mode")
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    let (renderq, bevy) = (flags.programs.stress()?, flags.programs.stress_bevy()?);
    let run = if flags.whole_frame {
        &format!("--backend auto --warmup {0} --frames {0}", flags.frames)
    } else {
        "--backend noop"
    };
    let our_modes = [("default", ""), ("no depth-first", "--no-depth-first")];
    let our_modes = &our_modes[..1 + usize::from(flags.whole_frame)];
    // A few slow frames are better summed up by their median.
    let frame_time = |timing: &Timing| if flags.whole_frame { timing.frame_ms } else { timing.mean_ms };

    println!(
        "| Workload | renderq, ms | Bevy, ms | Ratio | Peak MiB, renderq / Bevy | First frame ms, renderq / Bevy |"
    );
    println!("|---|---|---|---|---|---|");
    let mut bars = Vec::new();
    for workload in &flags.workloads {
        let shared = format!("{run} {}", scene_flags(workload));
        let ours =
            our_modes.iter().map(|(mode, flag)| Contender::new(&renderq, mode, &format!("{shared} --headless {flag}")));
        let theirs = BEVY_MODES.map(|mode| Contender::new(&bevy, mode, &format!("{shared} --mode {mode}")));
        let mut contenders: Vec<_> = ours.chain(theirs).collect();
        for _ in 0..flags.rounds {
            contenders.iter_mut().try_for_each(Contender::run)?;
        }

        let (ours, theirs) = contenders.split_at(our_modes.len());
        let ((our_ms, our_mode), (their_ms, their_mode)) = (best(ours, frame_time)?, best(theirs, frame_time)?);
        let both = |figure: fn(&Timing) -> f64| {
            anyhow::Ok(format!("{:.0} / {:.0}", best(ours, figure)?.0, best(theirs, figure)?.0))
        };
        let (memory, start) =
            (both(|timing| timing.peak_mb.unwrap_or(f64::NAN))?, both(|timing| timing.first_frame_ms)?);
        let our_mode = if flags.whole_frame { format!(" ({our_mode})") } else { String::new() };
        let ratio = their_ms / our_ms;
        println!(
            "| `{workload}` | {our_ms:.2}{our_mode} | {their_ms:.2} ({their_mode}) | {ratio:.1}× | {memory} | {start} |"
        );
        bars.push(Bar { name: workload.clone(), ours: our_ms, theirs: their_ms });
    }
    let product: f64 = bars.iter().map(|bar| bar.theirs / bar.ours).product();
    println!("\nGeometric mean: {:.1}×", product.powf(1.0 / bars.len() as f64));
    let title = format!("{} frame: times as fast as Bevy's best mode", if flags.whole_frame { "Whole" } else { "CPU" });
    flags.chart.map_or(Ok(()), |path| Ok(std::fs::write(path, chart(&title, &bars)?)?))
}
