//! The plugin that draws.

use std::any::Any;

use super::switches::Undos;
use super::{App, Failure, Phase, Plugin};
use crate::profiling::Reporter;
use crate::{FrameError, Gpu, Layers, LineSet, Recipe, RenderingProcess, SceneError};

/// Draws an app's views and lines, passes its events on to the process, and reports to Tracy.
pub struct Renderer {
    /// The process, with its recipe, its settings and the last frame's figures.
    pub process: RenderingProcess,
    reporter: Reporter,
    /// Only while there are lines, so that the scene holds nothing but the game's objects otherwise.
    lines: Option<LineSet>,
    undos: Undos,
    /// Whether the next frame's passes are timed, whatever the settings.
    pub(crate) times_next_frame: bool,
}

impl Renderer {
    /// A renderer that follows `recipe`.
    pub fn new(gpu: &Gpu, recipe: Recipe) -> Self {
        let (process, reporter) = (RenderingProcess::new(&gpu.device, recipe), Reporter::new(gpu));
        Self { process, reporter, lines: None, undos: Undos::default(), times_next_frame: false }
    }

    /// Lets `edit` switch nodes and choose the target to show, for a menu that must not end the game. If a
    /// frame then fails, now or later, that is undone, and the error becomes the [refusal](Self::refusal).
    pub fn try_switching<T>(&mut self, edit: impl FnOnce(&mut Recipe) -> T) -> T {
        self.undos.note(&mut self.process.recipe, edit)
    }

    /// Why switches were last undone.
    pub fn refusal(&self) -> Option<&FrameError> {
        self.undos.refusal.as_ref()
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
        let result = self.undos.draw(&mut self.process, &mut app.world.scene, &app.more_views);
        self.process.settings.times_passes = times_passes;
        // Nothing else is to find them there.
        self.lines.iter().try_for_each(|set| app.world.scene.set_layers(set.object, Layers::NONE))?;
        app.more_views.clear();
        self.reporter.report(&mut self.process);
        Ok(result?)
    }

    fn event(&mut self, app: &mut App, event: &dyn Any) -> Result<(), Failure> {
        match event.downcast_ref() {
            Some(recovery) => {
                self.process.recover(recovery);
                self.reporter.follow(&app.gpu);
            }
            None => self.process.send_event(event),
        }
        Ok(())
    }
}
