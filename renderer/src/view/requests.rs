//! How effects and passes ask for other views of the scene.

use std::collections::hash_map::Entry;
use std::ops::Range;

use foldhash::HashMap;
use glam::Affine3A;

use crate::{Aabb, Memory, ObjectHandle, Sight, Target, View};

/// How often an effect is [asked for views](crate::Effect::request_views).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    /// It needs none.
    Never,
    /// For each view that sees it, about the most prominent of its objects that look alike.
    PerView,
    /// For each view, about each of its objects that the view sees.
    PerObject,
}

/// A visible object whose effect may request views.
#[non_exhaustive]
pub struct Requester {
    /// The object.
    pub object: ObjectHandle,
    /// The number that shaders know it by.
    pub number: u32,
    /// Where it is.
    pub transform: Affine3A,
    /// The box around it, in world space.
    pub bounds: Aabb,
    /// The game's value for it.
    pub user_data: u64,
}

/// What an effect or a pass is given when a view sees it or runs it.
#[non_exhaustive]
pub struct ViewRequests<'a> {
    /// That view, and what it sees.
    pub sight: Sight<'a>,
    /// What is kept for that view.
    pub own: &'a mut Memory,
    /// What is kept for all views of the scene.
    pub shared: &'a mut Memory,
    /// Takes the requests.
    pub wishes: Wishes<'a>,
    /// For an effect, the [prominence](Sight::prominence) of its object. For a pass, 1.
    pub importance: f32,
}

impl ViewRequests<'_> {
    /// [Asks](Wishes::request) for `views`, with the [`importance`](Self::importance) as it stands.
    pub fn request(&mut self, views: impl IntoIterator<Item = View>) -> Ticket {
        self.wishes.request(self.importance, views)
    }
}

/// Stands for a request in the frame that it was made in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(pub(crate) Option<usize>);

/// Takes one view's requests.
pub struct Wishes<'a> {
    pub(crate) standing: &'a mut Standing,
    /// The view that asks, and its importance.
    pub(crate) asker: usize,
    pub(crate) weight: f32,
    /// The requests that it has made.
    pub(crate) made: &'a mut Vec<usize>,
    /// The nodes that it has asked to run.
    pub(crate) nodes: &'a mut Vec<&'static str>,
}

impl Wishes<'_> {
    /// Asks for `views`, to be drawn in order before the view that asks: all of them, or none.
    ///
    /// Requests whose first views have one target are equal, and share the first that was made.
    /// Over the [budget](crate::ProcessSettings::view_budget), the least important are refused.
    pub fn request(&mut self, importance: f32, views: impl IntoIterator<Item = View>) -> Ticket {
        let (Standing { requests, views: waiting, by_target, .. }, mut views) =
            (&mut *self.standing, views.into_iter());
        let Some(first) = views.next() else { return Ticket(None) };
        let number = match by_target.entry(first.target.clone()) {
            Entry::Occupied(equal) => *equal.get(),
            Entry::Vacant(new) => {
                let start = waiting.len();
                waiting.extend([first].into_iter().chain(views));
                let askers = Askers { foremost: self.asker, are_several: false };
                requests.push(Request { views: start..waiting.len(), askers, ..Request::default() });
                *new.insert(requests.len() - 1)
            }
        };
        let Request { importance: greatest, askers, .. } = &mut requests[number];
        askers.are_several |= askers.foremost != self.asker;
        if importance * self.weight > *greatest {
            (*greatest, askers.foremost) = (importance * self.weight, self.asker);
        }
        if self.made.last() != Some(&number) {
            self.made.push(number);
        }
        Ticket(Some(number))
    }

    /// Has the view that asks run the [node](crate::Node::on_request) of this name in this frame.
    pub fn run(&mut self, node: &'static str) {
        if !self.nodes.contains(&node) {
            self.nodes.push(node);
        }
    }

    /// Counts views as [over budget](crate::FrameStats::views_over_budget) that the caller had no
    /// room to ask for.
    pub fn forgo(&mut self, views: usize) {
        self.standing.over_budget += views;
    }

    /// Whether the view that asks is [shallow enough](crate::ProcessSettings::view_depth) to be
    /// granted views that shade objects.
    pub fn may_nest(&self) -> bool {
        self.standing.may_nest
    }

    /// Counts views as [too deep](crate::FrameStats::views_too_deep) that the caller did not ask for
    /// for that reason.
    pub fn forgo_too_deep(&mut self, views: usize) {
        self.standing.too_deep += views;
    }
}

/// All the requests of a frame.
#[derive(Default)]
pub(crate) struct Standing {
    pub(crate) requests: Vec<Request>,
    /// The views of the requests that are not yet decided.
    pub(crate) views: Vec<View>,
    by_target: HashMap<Target, usize>,
    /// For the views that are asking now.
    pub(crate) may_nest: bool,
    /// The views that were refused.
    pub(crate) too_deep: usize,
    pub(crate) over_budget: usize,
}

#[derive(Default)]
pub(crate) struct Request {
    /// Places in [`Standing::views`], and once it is granted, among the frame's views.
    pub(crate) views: Range<usize>,
    pub(crate) importance: f32,
    pub(crate) askers: Askers,
    pub(crate) is_granted: bool,
    pub(crate) is_over_budget: bool,
    pub(crate) is_ordered: bool,
}

/// The views that have made a request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Askers {
    /// The one to which it matters most.
    pub(crate) foremost: usize,
    pub(crate) are_several: bool,
}

impl Standing {
    pub(crate) fn clear(&mut self) {
        self.requests.clear();
        self.views.clear();
        self.by_target.clear();
        (self.too_deep, self.over_budget) = (0, 0);
    }

    /// Lets requests for `target` count as granted, with nothing more to draw than `view`.
    pub(crate) fn add_listed(&mut self, target: &Target, view: usize) {
        self.by_target.entry(target.clone()).or_insert(self.requests.len());
        self.requests.push(Request { views: view..view + 1, is_granted: true, ..Request::default() });
    }

    pub(crate) fn is_granted(&self, Ticket(number): Ticket) -> bool {
        number.and_then(|number| self.requests.get(number)).is_some_and(|request| request.is_granted)
    }
}
