//! What a recipe is made of: visitors of a step's queues, and screen effects.

mod ports;
mod pre_process;
mod recorder;
mod screen;
mod supply;

use std::any::Any;
use std::ops::RangeInclusive;

pub use ports::{Input, Output};
pub(crate) use ports::{InputKind, WriteConstants};
pub use pre_process::PreProcessPass;
pub(crate) use recorder::{DrawState, RunSource, StateSource};
pub use recorder::{PassContext, PassRecorder};
pub use screen::ScreenEffect;
pub use supply::{PerView, Supplied, Supply, Verdicts};

use crate::{Purpose, RenderingStep, Resources, Scene, SortOrder, View, ViewRequests};

/// One piece of work in a frame, most often a visitor of a step: it has the step's pairs sorted,
/// and records them.
///
/// A pass declares only the types of what it reads and writes. A [`Node`](crate::Node) binds names
/// to them, so one pass can serve in many places. It keeps no state for a view, because it may be
/// recording several views, and several pieces of one, at the same time.
///
/// ```
/// use renderq_renderer::*;
///
/// /// Draws a step of the game's own over the lit picture, ignoring depth.
/// struct Overlay(RenderingStep);
///
/// impl RenderingPass for Overlay {
///     fn plan(&self) -> PassPlan {
///         PassPlan { outputs: vec![Output::Color], ..PassPlan::visiting(Visit::new(self.0, SortOrder::BackToFront)) }
///     }
/// }
///
/// let mut recipe = Recipe::forward();
/// recipe.insert_after("transparent", Node::pass("overlay", Overlay(RenderingStep::custom("overlay")?)))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait RenderingPass: Send + Sync + 'static {
    /// What it reads, writes and draws. It is asked once, when its node is made.
    fn plan(&self) -> PassPlan;

    /// Asks for other views, on behalf of a view that runs it, after that view's effects have.
    fn request_views(&self, _requests: &mut ViewRequests<'_>) {}

    /// One view of each kind that it may request for `view`, for
    /// [`compile_ahead`](crate::RenderingProcess::compile_ahead). They are not drawn.
    fn typical_views(&self, _scene: &Scene, _view: &View) -> Vec<View> {
        Vec::new()
    }

    /// Fills its [`PerView`] outputs for one view, on any thread, once all requests are decided.
    fn supply(&self, _supply: &mut Supply<'_>) {}

    /// Records one piece of one view, on any thread, if the pass has a colour or depth output.
    fn record(&self, recorder: &mut PassRecorder<'_>) {
        recorder.draw_queue();
    }

    /// Records one view, if the pass has only buffers as its outputs: for compute work and copies.
    fn encode(&self, _encoder: &mut wgpu::CommandEncoder, _context: &PassContext<'_>) {}

    /// Hears of what the game gives to [`send_event`](crate::RenderingProcess::send_event).
    fn on_event(&self, _event: &dyn Any, _resources: &mut Resources) {}
}

/// What a pass reads, writes and draws.
#[derive(Clone, Default)]
pub struct PassPlan {
    /// What it reads. Its shaders import them from `renderq::inputs`.
    pub inputs: Vec<Input>,
    /// What it writes. The first pass to write a target clears it, and later ones add to it.
    pub outputs: Vec<Output>,
    /// The step whose pairs it draws.
    pub visit: Option<Visit>,
    /// A step that it has queued without drawing it, so that the effects there can request views.
    pub serves: Option<RenderingStep>,
    /// What it draws over the whole output, before any pairs.
    pub screen: Option<ScreenDraw>,
    /// About how many draws it records of its own. With none, it is skipped when it has no pairs.
    pub own_draws: u32,
}

impl PassPlan {
    /// A pass that draws a step into one colour target, with depth.
    pub fn visiting(visit: Visit) -> Self {
        Self { outputs: vec![Output::Color, Output::Depth], visit: Some(visit), ..Self::default() }
    }
}

/// How a pass visits a step.
#[derive(Clone)]
pub struct Visit {
    /// The step.
    pub step: RenderingStep,
    /// The order of its pairs.
    pub order: SortOrder,
    /// What it asks effects for.
    pub purpose: Purpose,
    /// What it asks those for that decline.
    pub or_else: Option<Purpose>,
    /// A depth bias that is added to that of each effect which draws triangles.
    pub depth_bias: wgpu::DepthBiasState,
    /// Effects that also have a pipeline for this purpose are left out.
    pub unless: Option<Purpose>,
    /// The [sort priorities](crate::PipelineSpec::priority) that it draws.
    pub priorities: RangeInclusive<i16>,
    /// Whether its shaders call `previous_transform`. The scene keeps those only while one does.
    pub previous_transforms: bool,
    /// Whether it only speeds later passes up. It is then left out while they are
    /// [skipping](crate::MissingPipelines::Skip) objects, which would otherwise leave holes.
    pub is_dispensable: bool,
}

impl Visit {
    /// A visit for colour.
    pub fn new(step: RenderingStep, order: SortOrder) -> Self {
        Self {
            step,
            order,
            purpose: Purpose::COLOR,
            or_else: None,
            depth_bias: Default::default(),
            unless: None,
            priorities: i16::MIN..=i16::MAX,
            previous_transforms: false,
            is_dispensable: false,
        }
    }
}

/// A fragment shader that runs for every pixel of a pass's output. If that is depth alone, it is
/// replaced: by the far plane, unless the shader gives a depth.
#[derive(Clone)]
pub struct ScreenDraw {
    /// The code.
    pub shader: crate::Shader,
    /// The entry point, which takes a `renderq::screen::Pixel`.
    pub fragment: &'static str,
    /// How its colour joins what is there.
    pub blend: Option<wgpu::BlendState>,
}
