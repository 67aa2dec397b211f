//! Culls in waves: the caller's views, and then, side by side, those that visible effects request.

use std::ops::Range;

use rayon::prelude::*;
use renderq_culling::WalkScratch;

use super::FrameStats;
use crate::queue::QueueFiller;
use crate::view::Lens;
use crate::{FrameError, RenderQueue, RenderingStep, Requester, Scene, View, ViewRequests};

/// More queues than threads let a worker that starts late, or gets the busy part, be helped out.
const QUEUES_PER_THREAD: usize = 2;
/// In a smaller scene, culling all views takes less time than waking a worker.
const OBJECTS_FOR_PARALLEL_VIEWS: usize = 4096;

/// The views of one frame.
#[derive(Default)]
pub(super) struct Views {
    views: Vec<(View, Lens)>,
    /// One for each view, and spares from larger frames.
    results: Vec<Culled>,
    waves: Vec<Range<usize>>,
    requests: ViewRequests,
}

#[derive(Default)]
struct Culled {
    queues: Vec<RenderQueue>,
    scratch: WalkScratch,
}

impl Views {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &(View, Lens)> {
        self.views.iter()
    }

    pub(super) fn get(&self, view: usize) -> &(View, Lens) {
        &self.views[view]
    }

    pub(super) fn queues(&self, view: usize) -> &[RenderQueue] {
        let is_current = self.waves.last().is_some_and(|wave| view < wave.end);
        self.results.get(view).filter(|_| is_current).map_or(&[], |culled| &culled.queues)
    }

    /// Each view comes before the one that requested it.
    pub(super) fn in_drawing_order(&self) -> impl Iterator<Item = usize> {
        self.waves.iter().rev().flat_map(Range::clone)
    }

    pub(super) fn release_targets(&mut self) {
        self.views.clear();
        self.requests.0.clear();
    }

    pub(super) fn cull(
        &mut self,
        scene: &Scene,
        views: &[View],
        depth: u32,
        stats: &mut FrameStats,
    ) -> Result<(), FrameError> {
        self.release_targets();
        self.waves.clear();
        views.iter().try_for_each(|view| self.add(scene, view.clone()))?;
        let mut wave = 0..self.views.len();
        while !wave.is_empty() {
            self.cull_wave(scene, wave.clone());
            self.collect_requests(scene, wave.clone());
            self.waves.push(wave.clone());

            let mut requests = std::mem::take(&mut self.requests.0);
            for view in requests.drain(..) {
                if self.views.iter().any(|(known, _)| known.target == view.target) {
                    continue;
                } else if self.waves.len() > depth as usize {
                    stats.views_refused += 1;
                } else {
                    self.add(scene, view)?;
                }
            }
            self.requests.0 = requests;
            wave = wave.end..self.views.len();
        }

        let queues = (0..self.views.len()).flat_map(|view| self.queues(view));
        stats.pairs = queues.flat_map(|queue| RenderingStep::ALL.map(|step| queue.pair_count(step))).sum();
        stats.visible = self.queues(0).iter().map(|queue| queue.visible).sum();
        stats.views = self.views.len();
        Ok(())
    }

    fn add(&mut self, scene: &Scene, view: View) -> Result<(), FrameError> {
        let lens =
            view.lens(scene.device.features()).map_err(|cause| FrameError::View { view: self.views.len(), cause })?;
        self.views.push((view, lens));
        Ok(())
    }

    fn cull_wave(&mut self, scene: &Scene, wave: Range<usize>) {
        self.results.resize_with(self.results.len().max(wave.end), Culled::default);
        let queues = match rayon::current_num_threads() {
            1 => 1,
            threads => threads * QUEUES_PER_THREAD,
        };
        let views_per_task = if scene.len() < OBJECTS_FOR_PARALLEL_VIEWS { usize::MAX } else { 1 };
        let views = self.views[wave.clone()].par_iter().zip(&mut self.results[wave.clone()]).zip(wave);
        views.with_min_len(views_per_task).for_each(|(((view, lens), culled), index)| {
            let _span = tracing::info_span!("cull view", view = index).entered();
            culled.queues.resize_with(queues, RenderQueue::default);
            culled.queues.iter_mut().for_each(RenderQueue::clear);
            let filler =
                QueueFiller { batches: &scene.batches, steps: view.steps, eye: lens.eye, depth_axis: lens.depth_axis };
            let frustum = lens.frustum();
            let culler = view.culler.as_deref().unwrap_or(&frustum);
            scene.graph.walk(culler, view.layers, &mut culled.scratch, &mut culled.queues, |queue, cluster| {
                filler.fill(queue, cluster);
            });
        });
    }

    /// Asks effects in the order of the walk, so that views are numbered alike on any pool.
    fn collect_requests(&mut self, scene: &Scene, wave: Range<usize>) {
        for ((seen_from, _), culled) in self.views[wave.clone()].iter().zip(&self.results[wave]) {
            for &(batch, slot) in culled.queues.iter().flat_map(|queue| &queue.requesters) {
                let handle = scene.objects.slots.handle_at(slot).expect("the graph holds only live objects");
                let object = scene.object(handle).expect("the handle is live");
                let requester =
                    Requester { object: handle, transform: object.transform, user_data: object.user_data, seen_from };
                scene.batches.live(batch).effect.request_views(&requester, &mut self.requests);
            }
        }
    }
}
