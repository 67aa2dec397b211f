//! When a view is drawn, and when its target keeps the picture that it has.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Criteria, Lens};
use crate::gpu::Receipt;
use crate::handle::SceneId;
use crate::recipe::Edition;
use crate::scene::Revision;
use crate::{Layers, Rect, Steps, Target, View};

/// In which frames a view is drawn. The default is all of them.
///
/// It remembers what was drawn, so keep one for each target and clone it into every frame's view.
/// A view is always drawn the first time, and after its target, its own recipe or a shader has changed.
/// A window has a new target in each frame, so it is of no use there.
///
/// ```
/// # use renderq_renderer::*;
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let (mut scene, mut process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
/// let mut minimap = View::new(Camera::default(), Target::offscreen(&device, 64, 64)?);
/// minimap.refresh = Refresh::every(3);
/// for drawn in [1, 0, 0, 1] {
///     assert_eq!(process.render(&mut scene, &[minimap.clone()])?.views, drawn);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Refresh(Option<Arc<(Rule, Mutex<History>)>>);

#[derive(Clone, Copy)]
enum Rule {
    Once,
    InTurn { turn: u32, frames: u32 },
    OnChange,
    WithRequest,
}

#[derive(Default)]
struct History {
    /// The frames that have had the view.
    frames: u64,
    drawn: Option<Drawn>,
}

struct Drawn {
    target: Target,
    circumstances: Circumstances,
    outlook: Outlook,
    contents: Option<Contents>,
    /// Until the frame is known to have been submitted.
    receipt: Option<Receipt>,
}

/// What a view is drawn from.
#[derive(Clone, Copy)]
pub(crate) struct Circumstances {
    pub(crate) scene: SceneId,
    pub(crate) origin: glam::DVec3,
    pub(crate) recipe: Option<[Edition; 2]>,
    pub(crate) shaders: Option<Edition>,
    pub(crate) nesting: u32,
}

impl Circumstances {
    /// A picture from deeper down may lack the mirrors that it could have now.
    fn outdate(self, then: Self) -> bool {
        (self.scene, self.recipe, self.shaders) != (then.scene, then.recipe, then.shaders)
            || self.nesting < then.nesting
    }
}

/// All of a view that decides which objects it draws, and where.
#[derive(PartialEq)]
struct Outlook(Lens, Option<Rect>, Layers, Steps, bool, glam::Vec4);

impl Outlook {
    fn of(view: &View, lens: &Lens) -> Self {
        Self(*lens, view.region, view.layers, view.steps, view.sees_casters, view.parameters)
    }
}

/// What a view drew. If it now has as many pairs, and none is of an object that has changed since,
/// they are the same ones.
#[derive(Clone, Copy)]
pub(crate) struct Contents {
    pub(crate) revision: Revision,
    pub(crate) pairs: usize,
    pub(crate) choices: Choices,
}

/// What a view chose of objects and levels, which can change with occluders and with the camera that it serves.
#[derive(Clone, Copy, Default)]
pub(crate) struct Choices {
    pub(crate) criteria: Option<Criteria>,
    /// Of its pairs, if it had any choice.
    pub(crate) digest: Option<u64>,
}

/// Whether a view is to be drawn.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Draw,
    Keep,
    DrawUnlessStill(Contents),
}

impl Refresh {
    /// In the first frame, and then not until it is [invalidated](Self::invalidate).
    pub fn once() -> Self {
        Self::new(Rule::Once)
    }

    /// In one of so many frames.
    pub fn every(frames: u32) -> Self {
        Self::in_turn(0, frames)
    }

    /// In one of so many frames, counted from 0, so that several views can share out their cost.
    pub fn in_turn(turn: u32, frames: u32) -> Self {
        Self::new(Rule::InTurn { turn: turn % frames.max(1), frames: frames.max(1) })
    }

    /// Whenever its camera or an object in it has changed, or an effect in it
    /// [changes with time](crate::Effect::changes_with_time). Light does not count, so this is for
    /// views of depth, such as shadow maps.
    pub fn on_change() -> Self {
        Self::new(Rule::OnChange)
    }

    /// Whenever an earlier view of the same [request](crate::ViewRequests::request) is.
    pub fn with_request() -> Self {
        Self::new(Rule::WithRequest)
    }

    /// Has the view drawn in its next frame.
    pub fn invalidate(&self) {
        self.0.iter().for_each(|shared| shared.1.lock().drawn = None);
    }

    pub(crate) fn is_on_change(&self) -> bool {
        matches!(self.0.as_deref(), Some((Rule::OnChange, _)))
    }

    fn new(rule: Rule) -> Self {
        Self(Some(Arc::new((rule, Mutex::default()))))
    }

    /// Counts a frame, and decides it.
    pub(crate) fn need(&self, view: &View, lens: &Lens, now: Circumstances, earlier_is_drawn: bool) -> Need {
        let Some((rule, history)) = self.0.as_deref() else { return Need::Draw };
        let History { frames: frame, drawn } = &mut *history.lock();
        *frame += 1;
        drawn.take_if(|drawn| {
            let is_settled = |receipt: &mut Receipt| !receipt.is_pending() || receipt.is_spoilt();
            let is_spoilt = drawn.receipt.take_if(is_settled).is_some_and(|it| it.is_spoilt());
            is_spoilt || now.outdate(drawn.circumstances) || drawn.target != view.target
        });
        if let Some(Drawn { circumstances: then, outlook: Outlook(earlier, ..), contents, .. }) = drawn {
            let shift = now.origin - std::mem::replace(&mut then.origin, now.origin);
            if shift != glam::DVec3::ZERO {
                *contents = contents.filter(|_| lens.is_shifted(earlier, shift));
                *earlier = *lens;
            }
        }
        let need = match (*rule, &*drawn) {
            (_, None) => Need::Draw,
            (Rule::InTurn { turn, frames }, _) if (*frame - 1) % u64::from(frames) == turn.into() => Need::Draw,
            (Rule::WithRequest, _) if earlier_is_drawn => Need::Draw,
            // One culler cannot be compared with another.
            (Rule::OnChange, Some(drawn)) if view.culler.is_none() && drawn.outlook == Outlook::of(view, lens) => {
                drawn.contents.map_or(Need::Draw, Need::DrawUnlessStill)
            }
            (Rule::OnChange, _) => Need::Draw,
            _ => Need::Keep,
        };
        // In case the frame fails.
        drawn.take_if(|_| matches!(need, Need::Draw));
        need
    }

    /// `contents` is `None` if something that was drawn changes with time.
    pub(crate) fn note_drawn(
        &self,
        (view, lens): (&View, &Lens),
        circumstances: Circumstances,
        contents: Option<Contents>,
        receipt: &Receipt,
    ) {
        if let Some((_, history)) = self.0.as_deref() {
            let (target, outlook, receipt) = (view.target.clone(), Outlook::of(view, lens), Some(receipt.clone()));
            history.lock().drawn = Some(Drawn { target, circumstances, outlook, contents, receipt });
        }
    }

    /// Notes that the picture is still right, and what it would be drawn from now.
    pub(crate) fn confirm(&self, contents: Contents) {
        if let Some((_, history)) = self.0.as_deref()
            && let Some(Drawn { contents: Some(known), .. }) = &mut history.lock().drawn
        {
            *known = contents;
        }
    }
}
