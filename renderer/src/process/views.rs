//! The views of one frame, and their order.

use std::sync::Arc;

use renderq_culling::{Occlusion, WalkScratch};

use super::bakes::{BakeId, Bakes};
use super::view_state::{ViewState, ViewStates};
use crate::recipe::Edition;
use crate::recipe::bake::Baked;
use crate::view::{Askers, Choices, Circumstances, Contents, Judge, Lens, Need, Standing};
use crate::{FrameError, Recipe, RenderQueue, Scene, View, ViewOutput};

/// What all the views of a frame are drawn from.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) scene: &'a Scene,
    /// The process's own.
    pub(super) recipe: &'a Recipe,
    pub(super) shaders: Option<Edition>,
}

impl<'a> Setting<'a> {
    pub(super) fn recipe_of(&self, view: &'a View) -> &'a Recipe {
        view.recipe.as_deref().unwrap_or(self.recipe)
    }

    pub(super) fn circumstances(&self, view: &View, nesting: u32) -> Circumstances {
        // A probe is not drawn again for each process that sees it.
        let recipe = (view.recipe.is_some() || !view.is_shaded()).then(|| self.recipe_of(view).editions());
        let nesting = if view.is_shaded() { nesting } else { 0 };
        Circumstances { scene: self.scene.id, origin: self.scene.origin(), recipe, shaders: self.shaders, nesting }
    }
}

pub(super) struct FrameView {
    pub(super) view: View,
    pub(super) lens: Lens,
    pub(super) bake: BakeId,
    pub(super) baked: Arc<Baked>,
    /// `None` if it was refused, or has no pixels.
    pub(super) need: Option<Need>,
    pub(super) importance: f32,
    /// Unless it is one of the caller's.
    pub(super) askers: Option<Askers>,
    pub(super) judge: Judge,
    /// How many requests lie between it and one of the caller's views.
    pub(super) nesting: u32,
    /// Its place among the views that are drawn.
    pub(super) turn: usize,
    /// On loan for the frame.
    pub(super) state: Option<Box<ViewState>>,
}

impl FrameView {
    pub(super) fn is_drawn(&self) -> bool {
        matches!(self.need, Some(Need::Draw))
    }
}

/// What a view was found to see and to need. It is kept apart, so that its memory outlasts the frame.
#[derive(Default)]
pub(super) struct Culled {
    /// The first `filled` are this frame's.
    pub(super) queues: Vec<RenderQueue>,
    pub(super) filled: usize,
    pub(super) pairs: usize,
    pub(super) lights: Vec<u32>,
    pub(super) choices: Choices,
    pub(super) occluders: usize,
    pub(super) occlusion: Option<Box<Occlusion>>,
    pub(super) scratch: WalkScratch,
    /// The requests that it has made, and the nodes that it has asked to run.
    pub(super) requests: Vec<usize>,
    pub(super) nodes: Vec<&'static str>,
}

impl Culled {
    pub(super) fn queues(&self) -> &[RenderQueue] {
        &self.queues[..self.filled]
    }

    pub(super) fn contents(&self, scene: &Scene) -> Contents {
        Contents { revision: scene.revisions.committed, pairs: self.pairs, choices: self.choices }
    }
}

#[derive(Default)]
pub(super) struct Views {
    /// The caller's, and then those that were requested.
    pub(super) all: Vec<FrameView>,
    /// One for each view, and spares from larger frames.
    pub(super) culled: Vec<Culled>,
    /// The views that are drawn, each after those that it requested.
    pub(super) order: Vec<usize>,
    pub(super) standing: Standing,
    pub(super) states: ViewStates,
}

impl Views {
    pub(super) fn queues(&self, view: usize) -> &[RenderQueue] {
        self.culled.get(view).filter(|_| self.order.contains(&view)).map_or(&[], Culled::queues)
    }

    /// Lets go of the frame's targets and recipes.
    pub(super) fn release(&mut self) {
        self.all.drain(..).filter_map(|view| view.state).for_each(|state| self.states.put_back(state));
        self.standing.clear();
    }

    /// Adds views that are drawn one after another.
    pub(super) fn add(
        &mut self,
        views: impl IntoIterator<Item = View>,
        (importance, askers, nesting): (f32, Option<Askers>, u32),
        setting: Setting<'_>,
        bakes: &mut Bakes,
    ) -> Result<(), FrameError> {
        let mut is_any_drawn = false;
        for view in views {
            let lens = view.lens(setting.scene.device.features());
            let lens = lens.map_err(|cause| FrameError::View { view: self.all.len(), cause })?;
            let bake = bakes.for_view(&view, setting.recipe, setting.scene)?;
            let has_pixels = !view.target.rect().is_empty();
            let need = has_pixels
                .then(|| view.refresh.need(&view, &lens, setting.circumstances(&view, nesting), is_any_drawn));
            is_any_drawn |= !matches!(need, None | Some(Need::Keep));
            let baked = bakes[bake].baked.clone();
            let (judge, turn, state) = Default::default();
            self.all.push(FrameView { view, lens, bake, baked, need, importance, askers, judge, nesting, turn, state });
        }
        Ok(())
    }

    /// Among the caller's views, one that is drawn wipes out those after it, and an overlay needs
    /// those beneath it afresh.
    pub(super) fn redraw_overlapping(&mut self) {
        let count = self.all.len();
        let pairs = (0..count).flat_map(|above| (0..above).map(move |below| (below, above)));
        let downwards = pairs.clone().rev().map(|(below, above)| (above, below));
        for (from, to) in downwards.chain(pairs) {
            let [source, other] = [from, to].map(|index| &self.all[index]);
            if !matches!(other.need, None | Some(Need::Draw))
                && !matches!(source.need, None | Some(Need::Keep))
                && (from < to || source.view.output == ViewOutput::Overlay)
                && source.view.target.overlaps(&other.view.target)
            {
                self.all[to].need = Some(Need::Draw);
            }
        }
    }

    /// Where requests depend on each other, the one that is reached last reads the previous frame.
    pub(super) fn put_in_order(&mut self, request: usize) {
        let request = &mut self.standing.requests[request];
        if !request.is_granted || std::mem::replace(&mut request.is_ordered, true) {
            return;
        }
        for view in request.views.clone() {
            if self.all[view].is_drawn() {
                for made in 0..self.culled[view].requests.len() {
                    self.put_in_order(self.culled[view].requests[made]);
                }
                self.all[view].turn = self.order.len();
                self.order.push(view);
            }
        }
    }
}
