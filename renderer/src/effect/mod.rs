//! Ways to draw a renderable.

mod pipeline;
mod traits;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use pipeline::{DepthStencil, EffectBindings, PipelineSpec, Purpose, Variant};

use traits::Traits;

use crate::handle::unique_number;
use crate::panics::{Culprit, Panic, blame, catch_blamed};
use crate::{Asked, RenderingStep, Requester, ViewRequests};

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

    /// Makes its resources anew, on the device that its scene has [moved to](crate::Scene::recover). It hears of that
    /// for each material that has it, even a later one, so it should look whether it is on that device already.
    fn recover(&self, _recovery: &crate::Recovery) {}

    /// The farthest that its shaders move a vertex along any axis, in world units. The bounds of
    /// its objects grow by this much.
    fn bounds_margin(&self) -> f32 {
        0.0
    }

    /// Whether what it draws for `purpose` can change while its objects and their materials stay as
    /// they are: with time, or with its own bindings. Shadow maps that it is in are then drawn in
    /// every frame, so say no if that is so.
    fn changes_with_time(&self, _purpose: Purpose) -> bool {
        true
    }

    /// Whether a pass of the game's own draws it over what is in front, so that [occluders](crate::Scene::set_occluder)
    /// must not hide it. That goes without saying after the transparent step, in steps of the game's own, and
    /// for a colour pipeline with a depth bias, a stencil or an unusual depth test.
    fn shows_through(&self) -> bool {
        false
    }

    /// When [`request_views`](Self::request_views) should be called.
    fn requests_views(&self) -> Asked {
        Asked::Never
    }

    /// Asks for other views of the scene, on behalf of an object that a view sees. They are drawn
    /// before that view.
    fn request_views(&self, _requester: &Requester, _requests: &mut ViewRequests<'_>) {}
}

/// Runs code of an effect's, which is blamed for a panic.
pub(crate) fn ask<T>(effect: &dyn Effect, work: impl FnOnce(&dyn Effect) -> T) -> T {
    blame(|| Culprit::Effect(effect.name().into()), || work(effect))
}

/// The effects that an object is drawn with, in order.
///
/// Make one for each combination and clone it into materials: the scene knows clones to be the
/// same without asking, which keeps its tables small.
#[derive(Clone)]
pub struct MetaEffect {
    id: MetaEffectId,
    effects: Arc<[Arc<dyn Effect>]>,
    traits: Arc<OnceLock<Traits>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MetaEffectId(u64);

impl MetaEffect {
    /// Just one effect.
    pub fn new(effect: impl Effect) -> Self {
        Self::from_iter([Arc::new(effect) as _])
    }

    /// These effects and one more.
    #[must_use]
    pub fn with(&self, effect: impl Effect) -> Self {
        Self::from_iter(self.effects.iter().cloned().chain([Arc::new(effect) as _]))
    }

    /// The effects.
    pub fn effects(&self) -> &[Arc<dyn Effect>] {
        &self.effects
    }

    pub(crate) fn id(&self) -> MetaEffectId {
        self.id
    }

    /// Asks now what the scene will ask later, while a panic can still refuse an edit. Halfway through an object's, it
    /// could not. Its traits take longer, so they are worked out only if they are wanted, or it requests views.
    pub(crate) fn survey(&self, wants_traits: bool) -> Result<(), Panic> {
        catch_blamed(|| {
            for effect in &*self.effects {
                let (_, _, asked) = ask(&**effect, |it| (it.step(), it.bounds_margin(), it.requests_views()));
                if wants_traits || asked != Asked::Never {
                    self.traits();
                }
            }
            Ok(())
        })
    }

    pub(crate) fn recover(&self, recovery: &crate::Recovery) -> Result<(), Panic> {
        catch_blamed(|| {
            self.effects.iter().for_each(|effect| ask(&**effect, |it| it.recover(recovery)));
            Ok(())
        })
    }

    #[inline]
    pub(crate) fn traits(&self) -> Traits {
        *self.traits.get_or_init(|| Traits::of(&self.effects))
    }
}

/// An object whose material has none is not drawn.
impl FromIterator<Arc<dyn Effect>> for MetaEffect {
    fn from_iter<I: IntoIterator<Item = Arc<dyn Effect>>>(effects: I) -> Self {
        let mut effects = Vec::from_iter(effects);
        if effects.is_empty() {
            effects.push(Arc::new(Nothing));
        }
        Self { id: MetaEffectId(unique_number()), effects: effects.into(), traits: Arc::default() }
    }
}

/// Every object needs a batch, and so an effect.
struct Nothing;

impl Effect for Nothing {
    fn step(&self) -> RenderingStep {
        RenderingStep::Opaque
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }
}

impl fmt::Debug for MetaEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.effects.iter().map(|effect| effect.name())).finish()
    }
}
