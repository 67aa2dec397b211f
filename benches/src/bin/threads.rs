//! Times workloads on one thread and on several, and prints tables of the gain and of the slowest frames.

use anyhow::{Context, Result};
use clap::Parser;
use renderq_benches::{Programs, median, run, scene_flags};
use renderq_workloads::{Report, Stages};

/// Runs each workload on one thread and on several, in turn. Each figure is the median of the rounds.
#[derive(Parser)]
struct Flags {
    /// Preset names, or scene flags in quotes
    #[arg(default_values = ["--objects 100", "small", "cubes", "swarm", "glass", "variety", "lamps", "churn", "world"], allow_hyphen_values = true)]
    workloads: Vec<String>,
    /// The threads to compare one with [default: one per core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(2..))]
    threads: Option<u16>,
    /// Runs with each number of threads
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    #[command(flatten)]
    programs: Programs,
}

/// The stages that threads can help with.
fn stages(&Stages { edit, commit, cull, sort, record, .. }: &Stages) -> [f64; 5] {
    [edit, commit, cull, sort, record]
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    let threads = flags.threads.map_or(std::thread::available_parallelism()?.get(), usize::from);
    anyhow::ensure!(threads > 1, "this machine has one core: give --threads");
    let stress = flags.programs.stress()?;
    println!(
        "| Workload | 1 thread, ms | {threads}, ms | Gain | 99th percentile / median | Serial share: edit, commit, cull, sort, record |"
    );
    println!("|---|---|---|---|---|---|");
    for workload in &flags.workloads {
        let report = |threads: usize| {
            let flags = format!("--backend noop --frames 1000 --threads {threads} {}", scene_flags(workload));
            anyhow::Ok(serde_json::from_value::<Report>(run(&stress, &flags)?)?)
        };
        let rounds: Vec<_> = (0..flags.rounds).map(|_| Ok([report(1)?, report(threads)?])).collect::<Result<_>>()?;
        let middle =
            |figure: &dyn Fn(&[Report; 2]) -> f64| median(rounds.iter().map(figure)).context("nothing was run");
        let total = |report: &Report| stages(&report.stages).iter().sum::<f64>();
        let (alone, shared) = (middle(&|[one, _]| total(one))?, middle(&|[_, many]| total(many))?);
        let gain = middle(&|[one, many]| total(one) / total(many))?;
        let tail = middle(&|[_, many]| many.timing.p99_ms / many.timing.frame_ms)?;

        // Karp and Flatt's: the share that Amdahl's law would need to be serial, to give the gain that was measured.
        let serial_share = |stage: usize| {
            let time_of = |report: &Report| stages(&report.stages)[stage];
            let (left, ideal) = (middle(&|[one, many]| time_of(many) / time_of(one))?, 1.0 / threads as f64);
            let is_negligible = middle(&|[one, _]| time_of(one))? < alone / 50.0;
            Ok(if is_negligible { "–".into() } else { format!("{:.0}%", 100.0 * (left - ideal) / (1.0 - ideal)) })
        };
        let shares = (0..5).map(serial_share).collect::<Result<Vec<String>>>()?.join(", ");
        println!("| `{workload}` | {alone:.3} | {shared:.3} | {gain:.2}× | {tail:.2} | {shares} |");
    }
    Ok(())
}
