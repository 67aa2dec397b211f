//! Culls in waves: the caller's views, and then, side by side, those that visible effects request.

use std::ops::Range;

use rayon::prelude::*;
use renderq_culling::WalkScratch;

use super::FrameStats;
use super::view_state::Identity;
use crate::queue::QueueFiller;
use crate::view::Lens;
use crate::{FrameError, Object, RenderQueue, Requester, Scene, Steps, Target, View, ViewRequests};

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
    /// Each view comes after those that it requested.
    order: Vec<usize>,
    requests: ViewRequests,
    /// How many of the views are the caller's.
    listed: usize,
}

#[derive(Default)]
struct Culled {
    queues: Vec<RenderQueue>,
    scratch: WalkScratch,
    /// The views that this one requested.
    reads: Vec<usize>,
    is_ordered: bool,
}

impl Views {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &(View, Lens)> {
        self.views.iter()
    }

    pub(super) fn identities(&self, scene: &Scene) -> impl Iterator<Item = (Identity, &Target)> {
        self.views.iter().enumerate().map(|(index, (view, _))| {
            let identity = match view.history {
                // A request is often a copy of the view that saw its requester, name and all.
                _ if index >= self.listed => Identity::Requested(view.target.view().clone()),
                Some(name) => Identity::Named(scene.id, name),
                None => Identity::Listed(scene.id, index),
            };
            (identity, &view.target)
        })
    }

    pub(super) fn get(&self, view: usize) -> &(View, Lens) {
        &self.views[view]
    }

    pub(super) fn queues(&self, view: usize) -> &[RenderQueue] {
        self.results[..self.order.len()].get(view).map_or(&[], |culled| &culled.queues)
    }

    pub(super) fn in_drawing_order(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied()
    }

    pub(super) fn release_targets(&mut self) {
        self.views.clear();
    }

    pub(super) fn cull(
        &mut self,
        scene: &Scene,
        views: &[View],
        (steps, depth): (Steps, u32),
        stats: &mut FrameStats,
    ) -> Result<(), FrameError> {
        self.release_targets();
        self.order.clear();
        self.listed = views.len();
        views.iter().try_for_each(|view| self.add(scene, view.clone()))?;
        let (mut wave, mut nesting) = (0..self.views.len(), 0);
        while !wave.is_empty() {
            self.cull_wave(scene, steps, wave.clone());
            // In the order of views and of the walk, so that views are numbered alike on any pool.
            for view in wave.clone() {
                stats.views_refused += self.take_requests(scene, view, nesting < depth)?;
            }
            (wave, nesting) = (wave.end..self.views.len(), nesting + 1);
        }
        (0..views.len()).for_each(|view| self.put_in_order(view));

        let queues = (0..self.views.len()).flat_map(|view| self.queues(view));
        stats.pairs = queues.map(RenderQueue::total_pairs).sum();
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

    fn cull_wave(&mut self, scene: &Scene, steps: Steps, wave: Range<usize>) {
        self.results.resize_with(self.results.len().max(wave.end), Culled::default);
        let queues = match rayon::current_num_threads() {
            1 => 1,
            threads => threads * QUEUES_PER_THREAD,
        };
        let views_per_task = if scene.len() < OBJECTS_FOR_PARALLEL_VIEWS { usize::MAX } else { 1 };
        let views = self.views[wave.clone()].par_iter().zip(&mut self.results[wave.clone()]).zip(wave);
        views.with_min_len(views_per_task).for_each(|(((view, lens), culled), index)| {
            let _span = tracing::info_span!("cull view", view = index).entered();
            culled.reads.clear();
            culled.is_ordered = false;
            culled.queues.resize_with(queues, RenderQueue::default);
            culled.queues.iter_mut().for_each(RenderQueue::clear);
            let filler = QueueFiller {
                batches: &scene.batches,
                steps: Steps(view.steps.0 & steps.0),
                eye: lens.eye,
                depth_axis: lens.depth_axis,
            };
            let frustum = lens.frustum();
            let culler = view.culler.as_deref().unwrap_or(&frustum);
            scene.graph.walk(culler, view.layers, &mut culled.scratch, &mut culled.queues, |queue, cluster| {
                filler.fill(queue, cluster);
            });
        });
    }

    /// Asks the effects that `view` sees for their requests. Returns how many had to be refused.
    fn take_requests(&mut self, scene: &Scene, view: usize, may_add: bool) -> Result<usize, FrameError> {
        let mut requests = std::mem::take(&mut self.requests);
        for &(batch, slot) in self.results[view].queues.iter().flat_map(|queue| &queue.requesters) {
            let object = scene.objects.slots.handle_at(slot).expect("the graph holds only live objects");
            let Object { transform, user_data, .. } = scene.object(object).expect("the handle is live");
            let requester = Requester { object, transform, user_data, seen_from: &self.views[view].0 };
            scene.batches.live(batch).effect.request_views(&requester, &mut requests);
        }
        let mut refused = 0;
        for request in requests.0.drain(..) {
            match self.views.iter().position(|(known, _)| known.target == request.target) {
                Some(shared) => self.results[view].reads.push(shared),
                None if may_add => {
                    self.results[view].reads.push(self.views.len());
                    self.add(scene, request)?;
                }
                None => refused += 1,
            }
        }
        self.requests = requests;
        Ok(refused)
    }

    /// Where views request each other, the one that is reached last reads the previous frame.
    fn put_in_order(&mut self, view: usize) {
        if !std::mem::replace(&mut self.results[view].is_ordered, true) {
            (0..self.results[view].reads.len()).for_each(|read| self.put_in_order(self.results[view].reads[read]));
            self.order.push(view);
        }
    }
}
