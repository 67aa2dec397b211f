//! The plugin that draws.

use std::any::Any;

use super::{App, Failure, Phase, Plugin};
use crate::profiling::Reporter;
use crate::{FrameError, Gpu, LineSet, Recipe, RenderingProcess, SceneError};

type Undo = Box<dyn FnOnce(&mut Recipe)>;

/// Draws an app's views and lines, passes its events on to the process, and reports to Tracy.
pub struct Renderer {
    /// The process, with its recipe, its settings and the last frame's figures.
    pub process: RenderingProcess,
    reporter: Reporter,
    /// Only while there are lines, so that the scene holds nothing but the game's objects otherwise.
    lines: Option<LineSet>,
    undos: Vec<Undo>,
    refusal: Option<FrameError>,
}

impl Renderer {
    /// A renderer that follows `recipe`.
    pub fn new(gpu: &Gpu, recipe: Recipe) -> Self {
        let (process, reporter) = (RenderingProcess::new(&gpu.device, recipe), Reporter::new(gpu));
        Self { process, reporter, lines: None, undos: Vec::new(), refusal: None }
    }

    /// Lets `edit` switch nodes and choose the target to show, for a menu that must not end the game. If a
    /// frame then fails, now or later, that is undone, and the error becomes the [refusal](Self::refusal).
    pub fn try_switching<T>(&mut self, edit: impl FnOnce(&mut Recipe) -> T) -> T {
        let recipe = &mut self.process.recipe;
        let states = |recipe: &Recipe| {
            Vec::from_iter(recipe.outline().into_iter().map(|(_, name)| (name.to_owned(), recipe.is_enabled(name))))
        };
        let (mut before, shown, result) = (states(recipe), recipe.shown().map(str::to_owned), edit(recipe));
        before.retain(|(name, was)| recipe.is_enabled(name) != *was);
        self.refusal = None;
        self.undos.push(Box::new(move |recipe| {
            recipe.show(shown.as_deref());
            // The game may have removed a node since.
            before.into_iter().for_each(|(name, was)| _ = was.and_then(|was| recipe.set_enabled(&name, was)));
        }));
        result
    }

    /// Why switches were last undone.
    pub fn refusal(&self) -> Option<&FrameError> {
        self.refusal.as_ref()
    }

    fn submit_lines(&mut self, App { world, lines, view, .. }: &mut App) -> Result<(), SceneError> {
        if lines.is_empty() {
            return self.lines.take().map_or(Ok(()), |set| set.remove(&mut world.scene));
        }
        let set = *self.lines.insert(self.lines.map_or_else(|| LineSet::new(&mut world.scene), Ok)?);
        set.submit(&mut world.scene, lines).and(world.scene.set_layers(set.object, view.layers))
    }
}

impl Plugin for Renderer {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Draw]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        self.submit_lines(app)?;
        app.more_views.insert(0, app.view.clone());
        let mut draw = |process: &mut RenderingProcess| process.render(&mut app.world.scene, &app.more_views).map(drop);
        let mut result = draw(&mut self.process);
        while let Err(
            error @ (FrameError::Bake(_)
            | FrameError::Shader(_)
            | FrameError::Inputs { .. }
            | FrameError::StepNotVisited { .. }),
        ) = &result
            && let Some(undo) = self.undos.pop()
        {
            undo(&mut self.process.recipe);
            self.refusal = Some(error.clone());
            result = draw(&mut self.process);
        }
        app.more_views.clear();
        self.reporter.report(&mut self.process);
        Ok(result?)
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        self.process.send_event(event);
        Ok(())
    }
}
