//! The passes that draw the scene.

use crate::effects::Fog;
use crate::{Input, Output, PassPlan, Purpose, RenderingPass, RenderingStep, SortOrder, Visit};

/// What shading reads, if it is there: ambient occlusion and fog.
pub(super) fn shading_inputs() -> [Input; 2] {
    [Input::texture("occlusion").optional(), Input::constants::<Fog>("fog").optional()]
}

fn through_fog(step: RenderingStep) -> PassPlan {
    let [_, fog] = shading_inputs();
    PassPlan { inputs: vec![fog], ..PassPlan::visiting(Visit::new(step, SortOrder::BackToFront)) }
}

/// Draws the depth of the opaque step from front to back, so that the next pass shades each pixel
/// once. Leaving it out changes no pixel. It writes a depth target.
#[derive(Clone, Copy, Debug, Default)]
pub struct DepthFirstPass {
    /// Whether to order object by object instead of in bands, at the cost of instancing.
    pub exact: bool,
}

impl RenderingPass for DepthFirstPass {
    fn plan(&self) -> PassPlan {
        let order = if self.exact { SortOrder::ExactFrontToBack } else { SortOrder::FrontToBack };
        let visit = Visit { purpose: Purpose::DEPTH, is_dispensable: true, ..Visit::new(RenderingStep::Opaque, order) };
        PassPlan { outputs: vec![Output::Depth], ..PassPlan::visiting(visit) }
    }
}

/// Draws the opaque step, by effect. It may read ambient occlusion and [`Fog`], and writes colour
/// and depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpaquePass;

impl RenderingPass for OpaquePass {
    fn plan(&self) -> PassPlan {
        PassPlan {
            inputs: shading_inputs().into(),
            ..PassPlan::visiting(Visit::new(RenderingStep::Opaque, SortOrder::ByEffect))
        }
    }
}

/// Draws, as [`OpaquePass`] does, the effects of these priorities that [`GBufferPass`] cannot.
pub(super) struct LeftoverPass(pub(super) std::ops::RangeInclusive<i16>);

impl RenderingPass for LeftoverPass {
    fn plan(&self) -> PassPlan {
        let plan = OpaquePass.plan();
        let visit =
            plan.visit.map(|visit| Visit { unless: Some(Purpose::GBUFFER), priorities: self.0.clone(), ..visit });
        PassPlan { visit, ..plan }
    }
}

/// Draws the unlit surfaces of the opaque step, by effect. It writes three colour targets, as
/// `renderq::gbuffer` packs them, and depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct GBufferPass;

impl RenderingPass for GBufferPass {
    fn plan(&self) -> PassPlan {
        let visit = Visit { purpose: Purpose::GBUFFER, ..Visit::new(RenderingStep::Opaque, SortOrder::ByEffect) };
        PassPlan {
            outputs: vec![Output::Color, Output::Color, Output::Color, Output::Depth],
            ..PassPlan::visiting(visit)
        }
    }
}

/// Draws the transparent step, from back to front. It may read [`Fog`], and writes colour and depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct TransparentPass;

impl RenderingPass for TransparentPass {
    fn plan(&self) -> PassPlan {
        through_fog(RenderingStep::Transparent)
    }
}

/// Draws the colour of the post-process step over the lit picture, as [`TransparentPass`] does.
#[derive(Clone, Copy, Debug, Default)]
pub struct PostProcessPass;

impl RenderingPass for PostProcessPass {
    fn plan(&self) -> PassPlan {
        through_fog(RenderingStep::PostProcess)
    }
}

/// Draws the final step, from back to front. It writes one colour target, without depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct FinalPass;

impl RenderingPass for FinalPass {
    fn plan(&self) -> PassPlan {
        PassPlan {
            outputs: vec![Output::Color],
            ..PassPlan::visiting(Visit::new(RenderingStep::Final, SortOrder::BackToFront))
        }
    }
}
