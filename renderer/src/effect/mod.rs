//! Ways to draw a renderable.

mod pipeline;
mod requests;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use pipeline::{DepthStencil, EffectBindings, PipelineSpec, Purpose, Variant};
pub use requests::{Requester, ViewRequests};

use crate::RenderingStep;

/// One way to draw a renderable in one step.
///
/// Apart from [`request_views`](Self::request_views), its answers are remembered and must not
/// change.
///
/// ```
/// use renderq_renderer::*;
///
/// struct Silhouette;
///
/// impl Effect for Silhouette {
///     fn step(&self) -> RenderingStep {
///         RenderingStep::Opaque
///     }
///
///     fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
///         let shader = Shader::new("silhouette", "
///             import renderq::object::{clip_position, object_transform};
///
///             @vertex fn vertex(@location(0) object: u32, @location(1) at: vec3f) -> @builtin(position) vec4f {
///                 return clip_position(object_transform(object), at);
///             }
///
///             @fragment fn fragment() -> @location(0) vec4f {
///                 return vec4f(0, 0, 0, 1);
///             }
///         ");
///         (variant.purpose == Purpose::COLOR).then(|| PipelineSpec::new(shader))
///     }
/// }
///
/// let material = Material::new(MetaEffect::new(Silhouette));
/// ```
pub trait Effect: Send + Sync + 'static {
    /// What errors call it.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// The step whose queue it goes into.
    fn step(&self) -> RenderingStep;

    /// The pipeline for a variant that a pass asks for, or `None` to be left out of that pass.
    ///
    /// Effects that give equal answers share one pipeline, and their objects share draws.
    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec>;

    /// Resources of its own, bound as group 3.
    fn bindings(&self) -> Option<EffectBindings> {
        None
    }

    /// The farthest that its shaders move a vertex along any axis, in world units. The bounds of
    /// its objects grow by this much.
    fn bounds_margin(&self) -> f32 {
        0.0
    }

    /// Whether [`request_views`](Self::request_views) should be called.
    fn requests_views(&self) -> bool {
        false
    }

    /// Asks for other views of the scene. It is called for each object with this effect that a
    /// view sees, and what it asks for is drawn before that view.
    fn request_views(&self, _requester: &Requester<'_>, _requests: &mut ViewRequests) {}
}

/// The effects that an object is drawn with, in order.
///
/// Make one for each combination and clone it into materials: the scene knows clones to be the
/// same without asking, which keeps its tables small.
#[derive(Clone)]
pub struct MetaEffect {
    id: MetaEffectId,
    effects: Arc<[Arc<dyn Effect>]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MetaEffectId(u64);

impl MetaEffect {
    /// Just one effect.
    pub fn new(effect: impl Effect) -> Self {
        Self::from_parts(&[], effect)
    }

    /// These effects and one more.
    #[must_use]
    pub fn with(&self, effect: impl Effect) -> Self {
        Self::from_parts(&self.effects, effect)
    }

    /// The effects.
    pub fn effects(&self) -> &[Arc<dyn Effect>] {
        &self.effects
    }

    pub(crate) fn id(&self) -> MetaEffectId {
        self.id
    }

    fn from_parts(first: &[Arc<dyn Effect>], last: impl Effect) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: MetaEffectId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            effects: first.iter().cloned().chain([Arc::new(last) as _]).collect(),
        }
    }
}

impl fmt::Debug for MetaEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.effects.iter().map(|effect| effect.name())).finish()
    }
}
