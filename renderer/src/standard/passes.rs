//! The passes of the forward recipe.

use crate::{Output, PassPlan, Purpose, RenderingPass, RenderingProcess, RenderingStep, Shader, SortOrder};

impl RenderingProcess {
    /// The usual recipe: depth-first, opaque, transparent and final.
    pub fn forward(device: &wgpu::Device) -> Self {
        let passes: Vec<Box<dyn RenderingPass>> = vec![
            Box::new(DepthFirstPass::default()),
            Box::new(OpaquePass),
            Box::new(TransparentPass),
            Box::new(FinalPass),
        ];
        Self::new(device, passes).expect("the forward recipe is valid")
    }
}

/// Draws the depth of the opaque step from front to back, so that the opaque pass shades each
/// pixel once. Leaving it out changes no pixel.
#[derive(Clone, Copy, Debug, Default)]
pub struct DepthFirstPass {
    /// Whether to order object by object instead of in bands, at the cost of instancing.
    pub exact: bool,
}

impl RenderingPass for DepthFirstPass {
    fn plan(&self) -> PassPlan {
        let order = if self.exact { SortOrder::ExactFrontToBack } else { SortOrder::FrontToBack };
        PassPlan { purpose: Purpose::DEPTH, output: None, ..PassPlan::new("depth-first", RenderingStep::Opaque, order) }
    }
}

/// Draws the opaque step, by effect.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpaquePass;

impl RenderingPass for OpaquePass {
    fn plan(&self) -> PassPlan {
        PassPlan::new("opaque", RenderingStep::Opaque, SortOrder::ByEffect)
    }
}

/// Draws the transparent step, from back to front.
#[derive(Clone, Copy, Debug, Default)]
pub struct TransparentPass;

impl RenderingPass for TransparentPass {
    fn plan(&self) -> PassPlan {
        PassPlan::new("transparent", RenderingStep::Transparent, SortOrder::BackToFront)
    }
}

/// Tone-maps the HDR picture onto the view's target, and draws the final step over it.
#[derive(Clone, Copy, Debug, Default)]
pub struct FinalPass;

impl RenderingPass for FinalPass {
    fn plan(&self) -> PassPlan {
        PassPlan {
            output: Some(Output::Target),
            depth: false,
            screen: Some(Shader::new("tone mapping", include_str!("tone_mapping.wesl"))),
            ..PassPlan::new("final", RenderingStep::Final, SortOrder::BackToFront)
        }
    }
}
