//! Sorts every pass of every view, side by side.

use std::sync::Arc;

use foldhash::HashMap;

use super::keys::KeyTable;
use super::list::{List, Runs, survey};
use super::occasion::Occasion;
use super::pipelines::{PipelineId, Pipelines};
use super::views::Views;
use super::{DrawnObject, FrameStats, Skipped};
use crate::batch::Tag;

use crate::draws::Method;
use crate::queue::StepPairs;
use crate::recipe::bake::Baked;
use crate::view::IDLE_FRAMES;
use crate::{FrameError, Scene, View, ViewError};

/// Less is sorted sooner than another thread wakes.
const COST_PER_TASK: usize = 16_384;
/// A key table that no view has needed for this long is dropped.
const IDLE_TABLE_FRAMES: u32 = 600;

/// A frame's lists, in drawing order.
#[derive(Default)]
pub(super) struct Lists {
    /// Those past `len` are spares from larger frames.
    lists: Vec<List>,
    len: usize,
    tables: Vec<KeyTable>,
    /// By bake, pass and the format of the view's target, with the frames since each was used.
    screens: HashMap<(u64, usize, wgpu::TextureFormat), (PipelineId, u32)>,
}

impl Lists {
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Whether the recipe and the scene, as they were last drawn, could need `pipeline`.
    pub(super) fn uses(&self, pipeline: PipelineId) -> bool {
        let tables = self.tables.iter().filter(|table| table.idle_frames == 0);
        tables.flat_map(KeyTable::pipelines).any(|used| used == pipeline)
            || self.screens.values().any(|&screen| screen == (pipeline, 0))
    }

    pub(super) fn update_tables(&mut self, scene: &Scene, pipelines: &mut Pipelines) {
        self.tables.iter_mut().filter(|it| it.occasion.scene == scene.id).for_each(|it| it.update(scene, pipelines));
    }

    /// What the passes of recent frames would draw an object with, if their tables are up to date.
    pub(super) fn pipelines_for(&self, scene: &Scene, tag: Tag) -> impl Iterator<Item = PipelineId> {
        let tables = self.tables.iter().filter(|table| table.occasion.scene == scene.id);
        tables
            .flat_map(move |table| scene.batches.all_of(tag).filter_map(|(number, it)| table.pipeline_for(number, it)))
    }

    pub(super) fn all(&self) -> &[List] {
        &self.lists[..self.len]
    }

    /// The lists of each view that is drawn.
    pub(super) fn by_view(&self) -> impl Iterator<Item = &[List]> {
        self.all().chunk_by(|a, b| a.view == b.view)
    }

    pub(super) fn instances(&self, list: &List) -> &[u32] {
        &self.lists[list.source].sorted.instances
    }

    pub(super) fn table(&self, list: &List) -> Option<&KeyTable> {
        list.table.map(|table| &self.tables[table])
    }

    /// Fills the lists, and tells `pipelines` which it will need.
    pub(super) fn sort(&mut self, scene: &Scene, views: &Views, pipelines: &mut Pipelines, is_timed: bool) {
        self.tables.retain_mut(|table| {
            table.idle_frames += 1;
            table.idle_frames < IDLE_TABLE_FRAMES
        });
        self.screens.retain(|_, (_, idle_frames)| {
            *idle_frames += 1;
            *idle_frames < IDLE_FRAMES
        });
        for &index in &views.order {
            let (it, asked) = (&views.all[index], &views.culled[index].nodes);
            let is_asked = |node: &str| asked.contains(&node);
            self.add_view(scene, &it.baked, (index, &it.view, it.lens.mirrored), &is_asked, pipelines);
        }
        let (lists, tables) = (&mut self.lists[..self.len], &self.tables);
        let sort = |list: &mut List| {
            let (queues, method) = (views.culled[list.view].queues(), list.method);
            list.fill(tables, scene, is_timed, |sorted, visit, keys| {
                sorted.sort(StepPairs::new(queues, visit.step), (&visit.order, method), keys, scene);
            });
        };
        let cost_of = |index: usize, list: &List| {
            let visit = list.baked.passes[list.pass].plan.visit.as_ref();
            let visit = visit.filter(|_| list.source == index);
            visit.map_or(0, |visit| {
                StepPairs::new(views.culled[list.view].queues(), visit.step).len() * list.method.cost()
            })
        };
        lists.iter_mut().enumerate().for_each(|(index, list)| list.cost = cost_of(index, list));
        let cost = lists.iter().map(|list| list.cost).sum();
        sort_side_by_side(lists, cost, &sort);
        for index in 0..lists.len() {
            if let Ok([source, list]) = lists.get_disjoint_mut([lists[index].source, index])
                && source.cost > 0
            {
                list.fill(tables, scene, is_timed, |sorted, visit, keys| {
                    sorted.share(&source.sorted, &visit.order, keys)
                });
            }
        }
        lists
            .iter()
            .flat_map(|list| list.pipelines.iter().chain(&list.screen))
            .for_each(|&pipeline| pipelines.want(pipeline));
    }

    /// Tells `pipelines` of all that `view` could need, whatever it sees.
    pub(super) fn want_everything(
        &mut self,
        scene: &Scene,
        baked: &Arc<Baked>,
        (view, mirrored): (&View, bool),
        pipelines: &mut Pipelines,
    ) {
        self.clear();
        self.add_view(scene, baked, (0, view, mirrored), &|_| true, pipelines);
        for list in self.all() {
            self.table(list)
                .into_iter()
                .flat_map(KeyTable::pipelines)
                .chain(list.screen)
                .for_each(|pipeline| pipelines.want(pipeline));
        }
        self.clear();
    }

    /// Adds an empty list for each pass, with an up-to-date key table.
    fn add_view(
        &mut self,
        scene: &Scene,
        baked: &Arc<Baked>,
        (index, view, view_is_mirrored): (usize, &View, bool),
        is_asked: &dyn Fn(&str) -> bool,
        pipelines: &mut Pipelines,
    ) {
        let first = self.len;
        for (number, pass) in baked.passes.iter().enumerate() {
            let occasion = || Occasion::new(scene, pass, view, view_is_mirrored);
            let is_running = pass.records() && pass.on_request.as_deref().is_none_or(is_asked);
            let screen = pass.plan.screen.as_ref().filter(|_| is_running).map(|draw| {
                let entry = self.screens.entry((baked.number, number, view.target.format()));
                let (screen, idle_frames) =
                    entry.or_insert_with(|| (pipelines.number(occasion().screen_pipeline(draw)), 0));
                *idle_frames = 0;
                *screen
            });
            let table = pass.plan.visit.as_ref().filter(|_| is_running).map(|_| {
                let occasion = occasion();
                let place = self.tables.iter().position(|table| table.occasion == occasion).unwrap_or_else(|| {
                    self.tables.push(KeyTable::new(occasion.clone()));
                    self.tables.len() - 1
                });
                // The same setup from the latest bake, which compares by its address.
                (self.tables[place].occasion, self.tables[place].idle_frames) = (occasion, 0);
                self.tables[place].update(scene, pipelines);
                place
            });
            let visit = pass.plan.visit.as_ref().zip(table);
            let method = visit.map_or(Method::Nothing, |(visit, table)| {
                Method::new(&visit.order, self.tables[table].draw_keys(), !pass.setup.colors.is_empty())
            });
            let step_of = |pass: usize| baked.passes[pass].plan.visit.as_ref().map(|visit| visit.step);
            let can_serve = |&earlier: &usize| {
                [method, self.lists[earlier].method] == [Method::ByBatch; 2]
                    && step_of(earlier - first) == step_of(number)
            };
            let source = (first..self.len).find(can_serve).unwrap_or(self.len);
            let list = crate::arena::grown_to(&mut self.lists, self.len as u32, List::default);
            (list.method, list.source) = (method, source);
            (list.view, list.pass, list.table, list.screen, list.runs) =
                (index, number, table, screen, Runs::default());
            (list.baked, list.is_running, list.is_incomplete) = (baked.clone(), is_running, false);
            (list.sort_time, list.record_nanoseconds, list.has_own_commands) = Default::default();
            list.sorted.draws.clear();
            list.pipelines.clear();
            self.len += 1;
        }
    }

    /// Takes out the draws whose pipelines are still compiling, and counts the rest.
    pub(super) fn skip_unready(&mut self, scene: &Scene, pipelines: &Pipelines, stats: &mut FrameStats) {
        let is_ready = |list: &List| list.pipelines.iter().all(|&pipeline| pipelines.get(pipeline).is_some());
        for of_view in
            self.lists[..self.len].chunk_by_mut(|a, b| a.view == b.view).filter(|lists| !lists.iter().all(is_ready))
        {
            let baked = of_view[0].baked.clone();
            for (list, pass) in of_view.iter_mut().zip(&baked.passes) {
                list.is_incomplete = true;
                let Some((visit, table)) = pass.plan.visit.as_ref().zip(list.table.map(|table| &self.tables[table]))
                else {
                    continue;
                };
                list.sorted.draws.retain(|draw| {
                    let pipeline = table.pipeline(draw.state);
                    let is_missing = pipelines.get(pipeline).is_none();
                    if is_missing && !visit.is_dispensable {
                        Skipped::add(
                            &mut stats.skipped,
                            &pass.name,
                            pipelines.key(pipeline).name(),
                            draw.instance_count,
                        );
                    }
                    !is_missing && !visit.is_dispensable
                });
                list.runs = survey(&list.sorted.draws, table, scene, &mut list.pipelines);
            }
        }
        stats.draws = self.all().iter().map(|list| list.sorted.draws.len()).sum();
        stats.runs = self.all().iter().map(|list| list.runs.count).sum();
    }

    /// Refuses a view that would read its target in a render pass that writes it.
    pub(super) fn check_feedback(&self, scene: &Scene, views: &Views) -> Result<(), FrameError> {
        let on_screen = |list| Some((list, self.table(list).filter(|table| table.occasion.screen_format.is_some())?));
        for (list, table) in self.all().iter().filter_map(on_screen) {
            let target = views.all[list.view].view.target.view().texture();
            let mut sets =
                list.sorted.draws.chunk_by(|a, b| a.state == b.state).filter_map(|run| table.textures(run[0].state));
            if sets.any(|set| scene.textures.shows(set, target)) {
                let cause = ViewError::Target("is shown by a material in a pass that draws into it");
                return Err(FrameError::View { view: list.view, cause });
            }
        }
        Ok(())
    }

    pub(super) fn drawn<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = DrawnObject<'a>> {
        self.all().iter().flat_map(move |list| {
            let (view, pass) = (list.view, &*list.baked.passes[list.pass].name);
            list.sorted.draws.iter().enumerate().flat_map(move |(draw, instanced)| {
                let slots = instanced.instances().map(|instance| self.instances(list)[instance as usize]);
                let objects = slots.filter_map(|slot| scene.objects.slots.handle_at(slot));
                objects.map(move |object| DrawnObject { view, pass, draw, object })
            })
        })
    }
}

/// Halves `lists` by their `cost` for as long as that is worth a worker.
///
/// The larger part stays on this thread. So a long list's shares go to the workers that culled them, and still have
/// them in their caches.
fn sort_side_by_side(lists: &mut [List], cost: usize, sort: &(impl Fn(&mut List) + Sync)) {
    let sums = lists.iter().scan(0, |sum, list| Some(std::mem::replace(sum, *sum + list.cost)));
    match sums.enumerate().min_by_key(|&(_, before)| before.abs_diff(cost - before)) {
        Some((cut, before)) if before.min(cost - before) >= COST_PER_TASK => {
            let (first, second) = lists.split_at_mut(cut);
            let mut parts = [(first, before), (second, cost - before)];
            parts.sort_by_key(|part| part.1);
            let [smaller, larger] = parts;
            rayon::join(
                || sort_side_by_side(larger.0, larger.1, sort),
                || sort_side_by_side(smaller.0, smaller.1, sort),
            );
        }
        _ => lists.iter_mut().filter(|list| list.cost > 0).for_each(sort),
    }
}
