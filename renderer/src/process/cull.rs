//! Culls in waves: the caller's views, and then, side by side, those that they have requested.

use std::ops::Range;

use rayon::prelude::*;

use super::asking::Asking;
use super::bakes::Bakes;
use super::seeing::fill;
use super::views::{Culled, FrameView, Setting, Views};
use super::{FrameStats, ProcessSettings};
use crate::panics::blame;
use crate::view::{Contents, Need, Standing};
use crate::{Culprit, FrameError, RenderQueue, Scene, Steps, View};

/// More queues than threads let a worker that starts late, or gets the busy part, be helped out.
const QUEUES_PER_THREAD: usize = 4;
/// Where the views times the objects are fewer, culling takes less time than waking a worker.
const WORK_FOR_PARALLEL_VIEWS: usize = 65_536;
/// How much deeper than shaded views the others may nest: a shadow map, and a texture that masks it.
const LEAF_LEVELS: u32 = 2;

/// A frame's cull.
pub(super) struct Waves<'a> {
    pub(super) views: &'a mut Views,
    pub(super) bakes: &'a mut Bakes,
    pub(super) asking: &'a mut Asking,
    pub(super) setting: Setting<'a>,
    pub(super) limits: ProcessSettings,
    pub(super) stats: &'a mut FrameStats,
}

impl Waves<'_> {
    pub(super) fn run(mut self, listed: &[View]) -> Result<(), FrameError> {
        let scene = self.setting.scene;
        self.views.states.begin_frame();
        self.asking.begin_frame(scene);
        for (index, view) in listed.iter().enumerate() {
            self.views.add([view.clone()], (1.0, None, 0), self.setting, self.bakes)?;
            self.views.standing.add_listed(&view.target, index);
        }
        self.views.redraw_overlapping();
        let (mut wave, mut nesting, mut budget) = (0..listed.len(), 0, self.limits.view_budget as usize);
        while !wave.is_empty() {
            for index in wave.clone() {
                if !matches!(self.views.all[index].need, None | Some(Need::Keep)) {
                    self.views.lend_state(index, listed.len(), scene);
                    self.views.appoint_judge(index, scene);
                }
            }
            self.cull(wave.clone());
            let first_request = self.views.standing.requests.len();
            nesting += 1;
            self.views.standing.may_nest = nesting <= self.limits.view_depth;
            // In the order of views and of the walk, so that requests are numbered alike on any pool.
            for index in wave.clone() {
                if self.views.all[index].is_drawn() {
                    self.check_steps(index)?;
                    self.asking.ask(self.views, index, self.setting);
                }
            }
            self.decide(first_request, nesting, &mut budget)?;
            wave = wave.end..self.views.all.len();
        }
        (0..listed.len()).for_each(|request| self.views.put_in_order(request));
        self.count();
        Ok(())
    }

    fn cull(&mut self, wave: Range<usize>) {
        let (scene, Views { all, culled, .. }) = (self.setting.scene, &mut *self.views);
        culled.resize_with(culled.len().max(wave.end), Culled::default);
        // With many views, each worker has whole ones to take.
        let queues = match rayon::current_num_threads() {
            1 => 1,
            threads => (threads * QUEUES_PER_THREAD).div_ceil(wave.len().div_ceil(2)),
        };
        let views_per_task = if scene.len() * wave.len() < WORK_FOR_PARALLEL_VIEWS { usize::MAX } else { 1 };
        let views = all[wave.clone()].par_iter_mut().zip(&mut culled[wave.clone()]).zip(wave);
        views.with_min_len(views_per_task).for_each(|((view, culled), index)| {
            view.need = view.need.map(|need| match need {
                Need::Keep => need,
                Need::DrawUnlessStill(drawn) if is_surely_still(view, drawn, scene) => Need::Keep,
                _ => {
                    let _span = tracing::info_span!("cull view", view = index).entered();
                    blame(|| Culprit::Culler(index), || fill(culled, queues, view, scene));
                    match need {
                        Need::DrawUnlessStill(drawn) if is_still(culled, drawn, scene) => {
                            view.view.refresh.confirm(culled.contents(scene));
                            Need::Keep
                        }
                        _ => Need::Draw,
                    }
                }
            });
        });
    }

    /// An effect that no pass would ever draw is refused, whether it is in view or not.
    fn check_steps(&self, index: usize) -> Result<(), FrameError> {
        let FrameView { view, baked, .. } = &self.views.all[index];
        let stray = self.setting.scene.batches.any_in(Steps(view.steps.0 & !baked.known_steps.0));
        stray.map_or(Ok(()), |batch| {
            Err(FrameError::StepNotVisited { effect: batch.effect.name().into(), step: batch.step })
        })
    }

    /// Adds the views of the requests from `first` on, and grants the most important that fit.
    fn decide(&mut self, first: usize, nesting: u32, budget: &mut usize) -> Result<(), FrameError> {
        let (new, mut waiting) =
            (first..self.views.standing.requests.len(), std::mem::take(&mut self.views.standing.views));
        let mut unadded = waiting.drain(..);
        for number in new.clone() {
            let (request, start) = (&self.views.standing.requests[number], self.views.all.len());
            self.views.add(
                unadded.by_ref().take(request.views.len()),
                (request.importance, Some(request.askers), nesting),
                self.setting,
                self.bakes,
            )?;
            self.views.standing.requests[number].views = start..self.views.all.len();
        }
        drop(unadded);
        self.views.standing.views = waiting;

        let (Standing { requests, may_nest, too_deep, over_budget, .. }, ranking) =
            (&mut self.views.standing, &mut self.asking.ranking);
        ranking.clear();
        ranking.extend(new);
        ranking.sort_unstable_by(|&a, &b| requests[b].importance.total_cmp(&requests[a].importance).then(a.cmp(&b)));
        for &number in &*ranking {
            let views = &mut self.views.all[requests[number].views.clone()];
            let culled = views.iter().filter(|it| it.view.steps != Steps::NONE && !matches!(it.need, Some(Need::Keep)));
            let cost = culled.clone().count();
            if nesting.saturating_sub(LEAF_LEVELS) > self.limits.view_depth {
                *too_deep += views.len();
            } else if !*may_nest && culled.clone().any(|it| it.view.is_shaded()) {
                *too_deep += cost;
            } else if cost > *budget {
                (*over_budget, requests[number].is_over_budget) = (*over_budget + cost, true);
            } else {
                (*budget, requests[number].is_granted) = (*budget - cost, true);
                continue;
            }
            views.iter_mut().for_each(|view| view.need = None);
        }
        Ok(())
    }

    fn count(&mut self) {
        let (stats, views) = (&mut *self.stats, &*self.views);
        stats.views = views.order.len();
        stats.views_kept = views.all.iter().filter(|view| matches!(view.need, Some(Need::Keep))).count();
        (stats.views_too_deep, stats.views_over_budget) = (views.standing.too_deep, views.standing.over_budget);
        stats.pairs = views.order.iter().map(|&view| views.culled[view].pairs).sum();
        if views.all.first().is_some_and(FrameView::is_drawn) {
            stats.visible = views.culled[0].queues().iter().map(|queue| queue.visible).sum();
            stats.occluders = views.culled[0].occluders;
            stats.visible_lights = views.culled[0].lights.len();
        }
    }
}

/// Without culling again.
fn is_surely_still(view: &FrameView, drawn: Contents, scene: &Scene) -> bool {
    !scene.revisions.has_any_changed(drawn.revision) && drawn.choices.criteria == view.judge.criteria(scene)
}

fn is_still(culled: &Culled, drawn: Contents, scene: &Scene) -> bool {
    let mut objects = culled.queues().iter().flat_map(RenderQueue::slots);
    culled.pairs == drawn.pairs
        && culled.choices.digest == drawn.choices.digest
        && !objects.any(|slots| scene.have_changed(slots, drawn.revision))
}
