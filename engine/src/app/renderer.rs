//! The plugin that draws.

use std::any::Any;

use super::{App, Failure, Phase, Plugin};
use crate::profiling::Reporter;
use crate::{FrameError, Gpu, Layers, LineSet, Recipe, RenderingProcess, Scene, SceneError, View};

/// The most changes that can be undone.
const MOST_UNDOS: usize = 64;

/// Some of a recipe's switches, and the target that it shows.
struct Switches {
    nodes: Vec<(String, bool)>,
    shown: Option<String>,
}

impl Switches {
    fn of(recipe: &Recipe) -> Self {
        let nodes =
            recipe.outline().into_iter().map(|(_, name)| (name.to_owned(), recipe.is_enabled(name) == Ok(true)));
        Self { nodes: nodes.collect(), shown: recipe.shown().map(str::to_owned) }
    }

    fn apply(&self, recipe: &mut Recipe) {
        recipe.show(self.shown.as_deref());
        // The game may have removed a node since.
        self.nodes.iter().for_each(|(name, is_enabled)| _ = recipe.set_enabled(name, *is_enabled));
    }
}

/// Draws an app's views and lines, passes its events on to the process, and reports to Tracy.
pub struct Renderer {
    /// The process, with its recipe, its settings and the last frame's figures.
    pub process: RenderingProcess,
    reporter: Reporter,
    /// Only while there are lines, so that the scene holds nothing but the game's objects otherwise.
    lines: Option<LineSet>,
    undos: Vec<Switches>,
    /// Whether the next frame's passes are timed, whatever the settings.
    pub(crate) times_next_frame: bool,
    refusal: Option<FrameError>,
}

impl Renderer {
    /// A renderer that follows `recipe`.
    pub fn new(gpu: &Gpu, recipe: Recipe) -> Self {
        let (process, reporter) = (RenderingProcess::new(&gpu.device, recipe), Reporter::new(gpu));
        Self { process, reporter, lines: None, undos: Vec::new(), times_next_frame: false, refusal: None }
    }

    /// Lets `edit` switch nodes and choose the target to show, for a menu that must not end the game. If a
    /// frame then fails, now or later, that is undone, and the error becomes the [refusal](Self::refusal).
    pub fn try_switching<T>(&mut self, edit: impl FnOnce(&mut Recipe) -> T) -> T {
        let recipe = &mut self.process.recipe;
        let (mut before, result) = (Switches::of(recipe), edit(recipe));
        before.nodes.retain(|(name, was)| recipe.is_enabled(name) != Ok(*was));
        if !before.nodes.is_empty() || before.shown.as_deref() != recipe.shown() {
            self.undos.drain(..self.undos.len().saturating_sub(MOST_UNDOS - 1));
            self.undos.push(before);
            self.refusal = None;
        }
        result
    }

    /// Why switches were last undone.
    pub fn refusal(&self) -> Option<&FrameError> {
        self.refusal.as_ref()
    }

    fn submit_lines(&mut self, App { world, lines, view, .. }: &mut App) -> Result<(), SceneError> {
        let scene = &mut world.scene;
        // The game may have begun another scene.
        self.lines.take_if(|set| !scene.contains(set.object));
        if lines.is_empty() {
            return self.lines.take().map_or(Ok(()), |set| set.remove(scene));
        }
        let set = *self.lines.insert(self.lines.map_or_else(|| LineSet::new(scene), Ok)?);
        set.submit(scene, lines).and(scene.set_layers(set.object, view.layers))
    }

    /// If that fails, undoes as few changes as mend it, or none if none do.
    fn draw(&mut self, scene: &mut Scene, views: &[View]) -> Result<(), FrameError> {
        let Err(error) = self.process.render(scene, views) else { return Ok(()) };
        let wanted = Switches::of(&self.process.recipe);
        for (index, undo) in self.undos.iter().enumerate().rev() {
            undo.apply(&mut self.process.recipe);
            if self.process.render(scene, views).is_ok() {
                self.undos.truncate(index);
                self.refusal = Some(error);
                return Ok(());
            }
        }
        wanted.apply(&mut self.process.recipe);
        Err(error)
    }
}

impl Plugin for Renderer {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Draw]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        self.submit_lines(app)?;
        app.more_views.insert(0, app.view.clone());
        let times_passes = self.process.settings.times_passes;
        self.process.settings.times_passes |= std::mem::take(&mut self.times_next_frame);
        let result = self.draw(&mut app.world.scene, &app.more_views);
        self.process.settings.times_passes = times_passes;
        // Nothing else is to find them there.
        self.lines.iter().try_for_each(|set| app.world.scene.set_layers(set.object, Layers::NONE))?;
        app.more_views.clear();
        self.reporter.report(&mut self.process);
        Ok(result?)
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        self.process.send_event(event);
        Ok(())
    }
}
