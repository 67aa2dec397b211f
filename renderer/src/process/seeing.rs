//! Finds what one view sees.

use renderq_culling::{Both, Culler, Occlusion, Sphere};

use super::views::{Culled, FrameView};
use crate::batch::Tag;
use crate::queue::QueueFiller;
use crate::view::{Choices, Judge, Lens};
use crate::{RenderQueue, RenderingStep, Scene, Steps, View};

/// Fills so many queues, and lists the lights.
pub(super) fn fill(
    culled: &mut Culled,
    queues: usize,
    FrameView { view, lens, baked, judge, .. }: &FrameView,
    scene: &Scene,
) {
    culled.requests.clear();
    culled.nodes.clear();
    culled.lights.clear();
    culled.filled = if view.steps == Steps::NONE { 0 } else { queues };
    culled.queues.resize_with(culled.queues.len().max(culled.filled), RenderQueue::default);
    let Culled { queues, filled, lights, scratch, occlusion, .. } = culled;
    let queues = &mut queues[..*filled];
    queues.iter_mut().for_each(RenderQueue::clear);

    let steps = Steps(view.steps.0 & baked.live_steps.0);
    let filler = QueueFiller {
        scene,
        judge,
        steps,
        hiding_bit: Tag::default().with(view.unseen_casting()),
        eye: lens.eye,
        depth_axis: lens.depth_axis,
    };
    let frustum = lens.frustum_of(view);
    let (own, reach) = (view.culler.as_deref().unwrap_or(&frustum), judge.reach());
    let within_reach = reach.as_ref().map(|reach| Both(own, reach));
    let culler = within_reach.as_ref().map_or(own, |both| both);
    culled.occluders = draw_occluders(occlusion, culler, (view, lens, judge), steps, scene);
    let unhidden = occlusion.as_deref().filter(|_| culled.occluders > 0).map(|occlusion| Both(culler, occlusion));
    let culler = unhidden.as_ref().map_or(culler, |both| both);
    if !queues.is_empty() {
        scene.graph.walk(culler, view.layers, scratch, queues, |queue, cluster| filler.fill(queue, cluster));
    }
    if view.is_shaded() && !scene.lights.graph.is_empty() {
        // Not with the view's own culler: a light that it rejects may still reach what it accepts.
        let near_enough = Sphere::new(lens.eye, view.detail.draw_distance);
        let (culler, lights) = (Both(&frustum, &near_enough), std::slice::from_mut(lights));
        scene.lights.graph.walk(&culler, view.layers, scratch, lights, |lights, cluster| {
            lights.extend(cluster.ids().map(|id| id.0));
        });
    }
    culled.pairs = queues.iter().map(RenderQueue::total_pairs).sum();
    let criteria = judge.criteria(scene);
    let needs_digest = view.refresh.is_on_change() && (criteria.is_some() || culled.occluders > 0);
    let digest = needs_digest.then(|| queues.iter().map(RenderQueue::digest).fold(0, u64::wrapping_add));
    culled.choices = Choices { criteria, digest };
}

/// Draws those that `culler` sees, if the view draws `steps` in which any could hide something. Returns how many.
pub(super) fn draw_occluders(
    occlusion: &mut Option<Box<Occlusion>>,
    culler: &dyn Culler,
    (view, lens, judge): (&View, &Lens, &Judge),
    steps: Steps,
    scene: &Scene,
) -> usize {
    if scene.geometries.occluders == 0 || !view.occlusion || !steps.contains(RenderingStep::Opaque) {
        return 0;
    }
    let (occlusion, size) = (occlusion.get_or_insert_default(), view.target.size());
    occlusion.begin(lens.eye, lens.cropped(view.region, size), view.region.map_or(size, |region| region.size));
    occlusion.draw_from(&scene.graph, culler, view.layers, |item| {
        scene.occluder_of(item, Tag::default().with(view.unseen_casting()), judge)
    });
    occlusion.occluders()
}
