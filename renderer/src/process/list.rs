//! The sorted draws of one pass of one view.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::PassStats;
use super::keys::KeyTable;
use super::pipelines::PipelineId;
use crate::draws::{DrawKeys, DrawList, Method};
use crate::gpu::IndirectWriter;
use crate::recipe::bake::Baked;
use crate::renderable::Draw;
use crate::{Scene, Visit};

/// One pass of one view.
#[derive(Default)]
pub(super) struct List {
    pub(super) view: usize,
    pub(super) baked: Arc<Baked>,
    pub(super) pass: usize,
    /// Whether the pass has anything to record, and was asked for if it has to be.
    pub(super) is_running: bool,
    /// Whether it has left out draws whose pipelines are not ready.
    pub(super) is_incomplete: bool,
    pub(super) table: Option<usize>,
    pub(super) screen: Option<PipelineId>,
    pub(super) sorted: DrawList,
    pub(super) method: Method,
    /// Of the sorting that it has to do itself.
    pub(super) cost: usize,
    /// The list whose instances it draws: itself, or an earlier one of its view.
    pub(super) source: usize,
    pub(super) runs: Runs,
    pub(super) sort_time: Duration,
    pub(super) record_nanoseconds: AtomicU64,
    /// Whether the pass has recorded commands of its own.
    pub(super) has_own_commands: AtomicBool,
    /// The pipeline of each run, without repeats in a row.
    pub(super) pipelines: Vec<PipelineId>,
}

/// What it will take to record a list.
#[derive(Clone, Copy, Default)]
pub(super) struct Runs {
    pub(super) count: usize,
    /// The draws in runs that are long enough for a multi-draw.
    pub(super) multi_draws: usize,
    pub(super) indirect_bytes: usize,
    pub(super) streamed_bytes: usize,
    pub(super) change_with_time: bool,
}

impl List {
    pub(super) fn stats(&self) -> PassStats<'_> {
        PassStats {
            view: self.view,
            pass: &self.baked.passes[self.pass].name,
            pairs: self.sorted.draws.iter().map(|draw| draw.instance_count as usize).sum(),
            draws: self.sorted.draws.len(),
            cpu_time: self.sort_time + Duration::from_nanos(self.record_nanoseconds.load(Ordering::Relaxed)),
        }
    }

    /// Has `sort` make its draws, if it has any to make.
    pub(super) fn fill(
        &mut self,
        tables: &[KeyTable],
        scene: &Scene,
        is_timed: bool,
        sort: impl FnOnce(&mut DrawList, &Visit, DrawKeys<'_>),
    ) {
        let pass = &self.baked.passes[self.pass];
        if let Some((visit, table)) = pass.plan.visit.as_ref().zip(self.table.map(|table| &tables[table])) {
            let _span = tracing::info_span!("sort pass", pass = &*pass.name, view = self.view).entered();
            let started = is_timed.then(Instant::now);
            pass.call(|_| {
                sort(&mut self.sorted, visit, table.draw_keys());
                self.runs = survey(&self.sorted.draws, table, scene, &mut self.pipelines);
            });
            self.sort_time = started.map_or(Duration::ZERO, |started| started.elapsed());
        }
    }
}

/// Also lists the `pipelines`.
pub(super) fn survey(draws: &[Draw], table: &KeyTable, scene: &Scene, pipelines: &mut Vec<PipelineId>) -> Runs {
    let mut runs = Runs::default();
    pipelines.clear();
    for run in draws.chunk_by(|a, b| a.state == b.state) {
        let (bytes, pipeline) = (IndirectWriter::bytes_for(run.len()), table.pipeline(run[0].state));
        runs.count += 1;
        runs.multi_draws += if bytes > 0 { run.len() } else { 0 };
        runs.indirect_bytes += bytes;
        runs.change_with_time |= table.changes_with_time(run[0].state);
        if let Some(renderable) = table.streaming(run[0].state).map(|it| scene.geometries.renderable(it)) {
            let bytes = |draw: &Draw| renderable.streamed_bytes(draw.shape).unwrap_or(0) * draw.instance_count as usize;
            runs.streamed_bytes += run.iter().map(bytes).sum::<usize>().next_multiple_of(4);
        }
        if pipelines.last() != Some(&pipeline) {
            pipelines.push(pipeline);
        }
    }
    runs
}
