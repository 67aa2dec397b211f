//! A list of passes, checked once.

use crate::{BakeError, FrameError, Output, PassPlan, RenderingPass, RenderingStep, Scene, Steps};

pub(super) struct BakedPass {
    pub(super) visitor: Box<dyn RenderingPass>,
    pub(super) plan: PassPlan,
    /// It is the first to write its output, so it has to run even with nothing to draw.
    pub(super) clears_output: bool,
}

pub(super) struct Recipe {
    pub(super) passes: Vec<BakedPass>,
    visited: Steps,
}

impl Recipe {
    pub(super) fn bake(visitors: Vec<Box<dyn RenderingPass>>) -> Result<Self, BakeError> {
        let mut passes: Vec<BakedPass> = Vec::new();
        for visitor in visitors {
            let plan = visitor.plan();
            let is_written = |output| passes.iter().any(|earlier| earlier.plan.output == Some(output));
            if passes.iter().any(|earlier| earlier.plan.name == plan.name) {
                return Err(BakeError::DuplicateName(plan.name));
            } else if plan.output.is_none() && !plan.depth {
                return Err(BakeError::NoAttachment(plan.name));
            } else if plan.screen.is_some() && plan.output != Some(Output::Target) {
                return Err(BakeError::ScreenOutput(plan.name));
            } else if plan.screen.is_some() && !is_written(Output::Hdr) {
                return Err(BakeError::ReadBeforeWrite(plan.name));
            }
            let clears_output = plan.output.is_some_and(|output| !is_written(output));
            passes.push(BakedPass { visitor, plan, clears_output });
        }
        if !passes.iter().any(|pass| pass.plan.output == Some(Output::Target)) {
            return Err(BakeError::TargetNotWritten);
        }
        Ok(Self { visited: passes.iter().map(|pass| pass.plan.step).collect(), passes })
    }

    /// Refuses a scene with an effect that would be queued and never drawn, in view or not.
    pub(super) fn check_visits(&self, scene: &Scene, queued: Steps) -> Result<(), FrameError> {
        for step in RenderingStep::ALL.into_iter().filter(|&step| queued.contains(step) && !self.visited.contains(step))
        {
            if let Some(effect) = scene.batches.any_in(step) {
                return Err(FrameError::StepNotVisited { effect: effect.name().into(), step });
            }
        }
        Ok(())
    }
}
