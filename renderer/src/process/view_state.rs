//! What a process keeps for each view from frame to frame.

use foldhash::HashMap;

use super::fittings::Fittings;
use super::supplies::Supplies;
use super::uniforms::Moment;
use super::views::{FrameView, Views};
use crate::handle::{SceneId, unique_number};
use crate::view::{Chosen, IDLE_FRAMES, Judge};
use crate::{Memory, Scene, Target, ViewOutput};

/// What makes a view the same one as in an earlier frame.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    /// With how many earlier views of the frame have the same name.
    Named(u64, usize),
    /// Its place in the caller's list.
    Listed(usize),
    Requested(Target, ViewOutput),
}

pub(super) struct ViewState {
    identity: (SceneId, Identity),
    idle_frames: u32,
    /// No other state has had it.
    pub(super) number: u64,
    /// That of the view beneath an overlay, and otherwise its own.
    pub(super) number_beneath: u64,
    pub(super) previous: Option<Moment>,
    chosen: Chosen,
    pub(super) memory: Memory,
    pub(super) supplies: Supplies,
    pub(super) fittings: Fittings,
}

#[derive(Default)]
pub(super) struct ViewStates(HashMap<(SceneId, Identity), Box<ViewState>>);

impl ViewStates {
    pub(super) fn begin_frame(&mut self) {
        self.0.retain(|_, state| {
            state.idle_frames += 1;
            state.idle_frames < IDLE_FRAMES
        });
    }

    pub(super) fn forget_history(&mut self) {
        self.0.values_mut().for_each(|state| state.previous = None);
    }

    pub(super) fn put_back(&mut self, state: Box<ViewState>) {
        self.0.insert(state.identity.clone(), state);
    }

    fn take(&mut self, identity: (SceneId, Identity)) -> Box<ViewState> {
        self.0.remove(&identity).unwrap_or_else(|| {
            let (number, (previous, chosen, memory, supplies, fittings)) = (unique_number(), Default::default());
            let number_beneath = number;
            Box::new(ViewState {
                identity,
                idle_frames: 0,
                number,
                number_beneath,
                previous,
                chosen,
                memory,
                supplies,
                fittings,
            })
        })
    }
}

impl Views {
    /// Gives a view its judge. One of casters shares that of the view which it serves.
    pub(super) fn appoint_judge(&mut self, index: usize, scene: &Scene) {
        let (earlier, [FrameView { view, lens, askers, state, judge, .. }, ..]) = self.all.split_at_mut(index) else {
            return;
        };
        *judge = match (askers.filter(|_| view.sees_casters), state) {
            (Some(askers), _) if askers.are_several => earlier[askers.foremost].judge.without_reach(),
            (Some(askers), _) => earlier[askers.foremost].judge.clone(),
            (None, None) => Judge::new(lens, view.detail, Chosen::default()),
            (None, Some(state)) => {
                state.chosen.cover(if view.is_shaded() { scene.objects.slots_with_levels() } else { 0 });
                Judge::new(lens, view.detail, state.chosen.clone())
            }
        };
    }

    /// Gives a view its state, unless it is like a shadow map and has nothing to keep.
    pub(super) fn lend_state(&mut self, index: usize, listed: usize, scene: &Scene) {
        let (earlier, [FrameView { view, baked, state: place, .. }, ..]) = self.all.split_at_mut(index) else { return };
        if !view.is_shaded() && !baked.needs_fittings() {
            return;
        }
        let namesakes = |views: &[FrameView]| views.iter().filter(|it| it.view.history == view.history).count();
        let identity = match view.history {
            // A request is often a copy of the view that saw its requester, name and all.
            Some(name) if index < listed || namesakes(earlier) == 0 => Identity::Named(name, namesakes(earlier)),
            _ if index < listed => Identity::Listed(index),
            _ => Identity::Requested(view.target.clone(), view.output),
        };
        let state = place.insert(self.states.take((scene.id, identity)));
        let beneath = earlier.iter().rev().take_while(|_| view.output == ViewOutput::Overlay);
        let beneath = beneath.filter(|it| it.view.target == view.target).find_map(|it| it.state.as_ref());
        (state.idle_frames, state.number_beneath) = (0, beneath.map_or(state.number, |it| it.number_beneath));
        state.memory.begin_frame();
    }
}
