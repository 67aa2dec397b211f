//! The pass that draws nothing itself.

use crate::{PassPlan, RenderingPass, RenderingStep};

/// Has the pre-process step queued, so that its effects can request the views that draw their textures.
#[derive(Clone, Copy, Debug, Default)]
pub struct PreProcessPass;

impl RenderingPass for PreProcessPass {
    fn plan(&self) -> PassPlan {
        PassPlan { serves: Some(RenderingStep::PreProcess), ..PassPlan::default() }
    }
}
