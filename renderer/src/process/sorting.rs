//! Sorts every pass of every view, side by side.

use rayon::prelude::*;

use super::cull::Views;
use super::keys::{KeyTable, Occasion};
use super::pipelines::{PipelineId, Pipelines};
use super::recipe::Recipe;
use super::{DrawnObject, FrameStats};
use crate::gpu::IndirectWriter;
use crate::sort::DrawList;
use crate::{FrameError, Output, Scene, ViewError};

/// A frame with fewer pairs is sorted sooner than another thread wakes.
pub(super) const PAIRS_PER_TASK: usize = 8192;
/// A key table that no view has needed for this long is dropped.
const IDLE_FRAMES: u32 = 600;

/// One pass of one view.
#[derive(Default)]
pub(super) struct List {
    pub(super) view: usize,
    pub(super) pass: usize,
    table: usize,
    pub(super) sorted: DrawList,
    pub(super) runs: Runs,
    /// The pipeline of each run, without repeats in a row.
    pipelines: Vec<PipelineId>,
}

/// What it will take to record a list.
#[derive(Clone, Copy, Default)]
pub(super) struct Runs {
    pub(super) count: usize,
    /// The draws in runs that are long enough for a multi-draw.
    pub(super) multi_draws: usize,
    pub(super) indirect_bytes: usize,
}

/// A frame's lists, in drawing order.
#[derive(Default)]
pub(super) struct Lists {
    /// Those past `len` are spares from larger frames.
    lists: Vec<List>,
    len: usize,
    tables: Vec<KeyTable>,
}

impl Lists {
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    pub(super) fn all(&self) -> &[List] {
        &self.lists[..self.len]
    }

    pub(super) fn table(&self, list: &List) -> &KeyTable {
        &self.tables[list.table]
    }

    /// Fills the lists, and tells `pipelines` which it will need.
    pub(super) fn sort(
        &mut self,
        scene: &Scene,
        recipe: &Recipe,
        views: &Views,
        pipelines: &mut Pipelines,
        stats: &mut FrameStats,
    ) {
        self.assign(scene, recipe, views, pipelines);
        let (lists, tables) = (&mut self.lists[..self.len], &self.tables);
        let (fewest, most) = if stats.pairs < PAIRS_PER_TASK { (usize::MAX, usize::MAX) } else { (1, 1) };
        lists.par_iter_mut().with_min_len(fewest).with_max_len(most).for_each(|list| {
            let (plan, table) = (&recipe.passes[list.pass].plan, &tables[list.table]);
            let _span = tracing::info_span!("sort pass", pass = plan.name, view = list.view).entered();
            let queues = views.queues(list.view).iter().map(|queue| queue.pairs(plan.step));
            list.sorted.sort(queues, plan.order, table.draw_keys(), |slot| scene.objects.serial(slot));
            list.survey(table);
        });
        for list in lists {
            list.pipelines.iter().chain(&tables[list.table].screen).for_each(|&pipeline| pipelines.want(pipeline));
            stats.draws += list.sorted.draws.len();
            stats.runs += list.runs.count;
        }
    }

    /// Makes a list for each pass of each view, with an up-to-date key table.
    fn assign(&mut self, scene: &Scene, recipe: &Recipe, views: &Views, pipelines: &mut Pipelines) {
        self.tables.retain_mut(|table| {
            table.idle_frames += 1;
            table.idle_frames < IDLE_FRAMES
        });
        for view in views.in_drawing_order() {
            let (description, lens) = views.get(view);
            for (pass, baked) in recipe.passes.iter().enumerate() {
                let color_format = Occasion::color_format(&baked.plan, description.target.format());
                let occasion = Occasion { scene: scene.id, pass, color_format, view_is_mirrored: lens.mirrored };
                let table = self.tables.iter().position(|table| table.occasion == occasion).unwrap_or_else(|| {
                    self.tables.push(KeyTable::new(occasion, &baked.plan, pipelines));
                    self.tables.len() - 1
                });
                self.tables[table].idle_frames = 0;
                self.tables[table].update(scene, baked, pipelines);

                let list = crate::handle::grown_to(&mut self.lists, self.len as u32, List::default);
                (list.view, list.pass, list.table) = (view, pass, table);
                self.len += 1;
            }
        }
    }

    /// Refuses a view that would read its target in a pass that writes it.
    pub(super) fn check_feedback(&self, scene: &Scene, recipe: &Recipe, views: &Views) -> Result<(), FrameError> {
        for list in self.all().iter().filter(|list| recipe.passes[list.pass].plan.output == Some(Output::Target)) {
            let target = views.get(list.view).0.target.view().texture();
            let runs = list.sorted.draws.chunk_by(|a, b| a.state == b.state);
            if runs
                .filter_map(|run| self.table(list).textures(run[0].state))
                .any(|set| scene.textures.shows(set, target))
            {
                let cause = ViewError::Target("is shown by a material in a pass that draws into it");
                return Err(FrameError::View { view: list.view, cause });
            }
        }
        Ok(())
    }

    pub(super) fn drawn<'a>(&'a self, recipe: &'a Recipe, scene: &'a Scene) -> impl Iterator<Item = DrawnObject<'a>> {
        self.all().iter().flat_map(move |list| {
            let (view, pass) = (list.view, &*recipe.passes[list.pass].plan.name);
            list.sorted.draws.iter().enumerate().flat_map(move |(draw, instanced)| {
                let slots = instanced.instances().map(|instance| list.sorted.instances[instance as usize]);
                let objects = slots.filter_map(|slot| scene.objects.slots.handle_at(slot));
                objects.map(move |object| DrawnObject { view, pass, draw, object })
            })
        })
    }
}

impl List {
    fn survey(&mut self, table: &KeyTable) {
        self.runs = Runs::default();
        self.pipelines.clear();
        for run in self.sorted.draws.chunk_by(|a, b| a.state == b.state) {
            let (bytes, pipeline) = (IndirectWriter::bytes_for(run.len()), table.pipeline(run[0].state));
            self.runs.count += 1;
            self.runs.multi_draws += if bytes > 0 { run.len() } else { 0 };
            self.runs.indirect_bytes += bytes;
            if self.pipelines.last() != Some(&pipeline) {
                self.pipelines.push(pipeline);
            }
        }
    }
}
