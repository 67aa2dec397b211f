//! Visitors of a step's queues.

mod recorder;

pub use recorder::PassRecorder;
pub(crate) use recorder::{DrawState, RunSource};

use crate::{Purpose, RenderingStep, Shader, SortOrder};

/// A visitor of one step: it has the step's pairs sorted, and records them.
///
/// Several passes may visit one step. A pass keeps no state for a view, because it may be recording
/// several views, and several pieces of one, at the same time.
///
/// ```
/// use renderq_renderer::*;
///
/// /// Draws the post-process step over the lit picture, ignoring depth.
/// struct Overlay;
///
/// impl RenderingPass for Overlay {
///     fn plan(&self) -> PassPlan {
///         PassPlan { depth: false, ..PassPlan::new("overlay", RenderingStep::PostProcess, SortOrder::BackToFront) }
///     }
/// }
///
/// # let (device, _) = wgpu::Device::noop(&Default::default());
/// let recipe: Vec<Box<dyn RenderingPass>> =
///     vec![Box::new(OpaquePass), Box::new(TransparentPass), Box::new(Overlay), Box::new(FinalPass)];
/// let process = RenderingProcess::new(&device, recipe)?;
/// # Ok::<(), BakeError>(())
/// ```
pub trait RenderingPass: Send + Sync + 'static {
    /// What it visits and writes. It is asked once, when the process is made.
    fn plan(&self) -> PassPlan;

    /// Records one piece of one view, on any thread.
    fn record(&self, recorder: &mut PassRecorder<'_>) {
        recorder.draw_queue();
    }
}

/// Where a pass's colour goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The view's linear, half-float picture, before tone mapping.
    Hdr,
    /// The view's target.
    Target,
}

/// What a pass visits and writes.
///
/// The first pass to write an attachment clears it, and later ones add to it.
#[derive(Clone, Debug)]
pub struct PassPlan {
    /// What profiles and errors call it.
    pub name: String,
    /// The step whose pairs it draws.
    pub step: RenderingStep,
    /// Their order.
    pub order: SortOrder,
    /// What it asks effects for.
    pub purpose: Purpose,
    /// Where its colour goes, if it has any.
    pub output: Option<Output>,
    /// Whether it uses the view's depth buffer.
    pub depth: bool,
    /// A shader that is run for every pixel before the pairs are drawn. It reads the HDR picture
    /// through `renderq::screen`, and has the entry points `vertex` and `fragment`.
    pub screen: Option<Shader>,
    /// About how many draws it records of its own. With none, it is skipped when it has no pairs.
    pub own_draws: u32,
}

impl PassPlan {
    /// A pass that draws colour into the HDR picture, with depth.
    pub fn new(name: impl Into<String>, step: RenderingStep, order: SortOrder) -> Self {
        let (name, purpose, output) = (name.into(), Purpose::COLOR, Some(Output::Hdr));
        Self { name, step, order, purpose, output, depth: true, screen: None, own_draws: 0 }
    }
}
