//! The passes that draw the scene.

use crate::effects::Fog;

use crate::{Input, Output, PassPlan, Purpose, RenderingPass, RenderingStep, SortOrder, Visit, refraction_inputs};

/// What a pass needs for its shaders to have lights, shadows, the sky's light and mirrors. The inputs
/// bind themselves, wherever the recipe supplies them.
pub fn lighting_inputs() -> [Input; 7] {
    [
        Input::buffer("lights", "array<mat3x4f>").always_from("lights"),
        Input::buffer("light_cells", "array<u32>").always_from("light cells"),
        Input::buffer("shadow_maps", "array<vec4f>").always_from("shadow maps"),
        Input::texture("shadow_atlas").always_from("shadow atlas"),
        Input::texture("sky_light").always_from("sky light"),
        Input::buffer("mirror_table", "array<vec4u>").always_from("mirror table"),
        Input::texture("mirror_pictures").always_from("mirror pictures"),
    ]
}

fn fog_input() -> Input {
    Input::constants::<Fog>("fog").optional()
}

/// What opaque shading reads, if it is there: ambient occlusion, fog and the lighting.
pub(super) fn shading_inputs() -> Vec<Input> {
    [Input::texture("occlusion").optional(), fog_input()].into_iter().chain(lighting_inputs()).collect()
}

fn through_fog(step: RenderingStep) -> PassPlan {
    let inputs = [fog_input()].into_iter().chain(lighting_inputs()).chain(refraction_inputs()).collect();
    PassPlan { inputs, ..PassPlan::visiting(Visit::new(step, SortOrder::BackToFront)) }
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
            inputs: shading_inputs(),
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

/// Draws the reflection-refraction step, as [`TransparentPass`] does. Liquids are drawn here, and mirrors and probes
/// are queued, so that they can request their views.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReflectionRefractionPass;

impl RenderingPass for ReflectionRefractionPass {
    fn plan(&self) -> PassPlan {
        through_fog(RenderingStep::ReflectionRefraction)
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
