//! What a timed run reports.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The figures that every engine reports.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Timing {
    /// Mean of the timed frames.
    pub mean_ms: f64,
    /// Median of the timed frames.
    pub frame_ms: f64,
    /// 99th percentile of the timed frames, by nearest rank.
    pub p99_ms: f64,
    /// Process start to the end of the first complete frame.
    pub first_frame_ms: f64,
    /// Peak resident memory in MiB, where the system tells it.
    pub peak_mb: Option<f64>,
}

impl Timing {
    /// Summarises a run, and reads this process's peak memory.
    pub fn new(first_frame: Duration, frames: &[Duration]) -> Self {
        let milliseconds = |time: &Duration| time.as_secs_f64() * 1e3;
        let mut sorted: Vec<f64> = frames.iter().map(milliseconds).collect();
        sorted.sort_by(f64::total_cmp);
        let percentile = |percent: usize| {
            let rank = (sorted.len() * percent).div_ceil(100);
            rank.checked_sub(1).map_or(0.0, |index| sorted[index])
        };
        Self {
            mean_ms: sorted.iter().sum::<f64>() / sorted.len().max(1) as f64,
            frame_ms: percentile(50),
            p99_ms: percentile(99),
            first_frame_ms: milliseconds(&first_frame),
            peak_mb: peak_resident_mb(),
        }
    }
}

fn peak_resident_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

/// Mean milliseconds of each stage of a frame.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stages {
    /// The game's edits.
    pub edit: f64,
    /// Refitting and uploading what changed.
    pub commit: f64,
    /// Filling the queues.
    pub cull: f64,
    /// Turning queues into draws.
    pub sort: f64,
    /// Recording command buffers.
    pub record: f64,
    /// Submitting them.
    pub submit: f64,
}

/// The JSON that `stress --json` prints. Counts are of the last frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Frame times and memory.
    #[serde(flatten)]
    pub timing: Timing,
    /// Where the time went.
    pub stages: Stages,
    /// Objects that the main camera sees.
    pub visible: usize,
    /// Views drawn.
    pub views: usize,
    /// Instanced draws, whether direct or part of a multi-draw.
    pub draws: usize,
    /// Command buffers submitted.
    pub command_buffers: usize,
    /// A hash of the sorted draw order, in hexadecimal.
    pub order_hash: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { timing, stages, visible, views, draws, command_buffers, .. } = self;
        let Timing { mean_ms, frame_ms, p99_ms, first_frame_ms, .. } = timing;
        let Stages { edit, commit, cull, sort, record, submit } = stages;
        writeln!(f, "{visible} visible, {views} view(s), {draws} draws, {command_buffers} command buffers")?;
        writeln!(f, "frame ms: mean {mean_ms:.3}, median {frame_ms:.3}, p99 {p99_ms:.3}, first {first_frame_ms:.0}")?;
        write!(f, "stage ms: edit {edit:.3}, commit {commit:.3}, cull {cull:.3}, ")?;
        write!(f, "sort {sort:.3}, record {record:.3}, submit {submit:.3}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let frames: Vec<_> = (1..=200).rev().map(Duration::from_secs).collect();
        let timing = Timing::new(Duration::ZERO, &frames);
        assert_eq!([timing.mean_ms, timing.frame_ms, timing.p99_ms], [100_500.0, 100_000.0, 198_000.0]);
    }
}
