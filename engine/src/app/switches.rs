//! Undoes the switches that keep a frame from being drawn.

use crate::{FrameError, Recipe, RenderingProcess, Scene, View};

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

#[derive(Default)]
pub(super) struct Undos {
    earlier: Vec<Switches>,
    /// Why some were last undone.
    pub(super) refusal: Option<FrameError>,
}

impl Undos {
    /// Remembers how to undo what `edit` switches.
    pub(super) fn note<T>(&mut self, recipe: &mut Recipe, edit: impl FnOnce(&mut Recipe) -> T) -> T {
        let (mut before, result) = (Switches::of(recipe), edit(recipe));
        before.nodes.retain(|(name, was)| recipe.is_enabled(name) != Ok(*was));
        if !before.nodes.is_empty() || before.shown.as_deref() != recipe.shown() {
            self.earlier.drain(..self.earlier.len().saturating_sub(MOST_UNDOS - 1));
            self.earlier.push(before);
            self.refusal = None;
        }
        result
    }

    /// If that fails, undoes as few changes as mend it, or none if none do.
    pub(super) fn draw(
        &mut self,
        process: &mut RenderingProcess,
        scene: &mut Scene,
        views: &[View],
    ) -> Result<(), FrameError> {
        let Err(error) = process.render(scene, views) else { return Ok(()) };
        let wanted = Switches::of(&process.recipe);
        for (index, undo) in self.earlier.iter().enumerate().rev() {
            undo.apply(&mut process.recipe);
            if process.render(scene, views).is_ok() {
                self.earlier.truncate(index);
                self.refusal = Some(error);
                return Ok(());
            }
        }
        wanted.apply(&mut process.recipe);
        Err(error)
    }
}
