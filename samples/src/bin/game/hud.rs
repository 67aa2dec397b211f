//! Keeps the score, and shows it.

use std::any::Any;

use renderq::egui::{Align2, Color32, RichText};
use renderq::window::Window;
use renderq::*;

use crate::{Caught, Gathered, Restarted, gems};

const LIVES: usize = 3;

#[derive(Default)]
pub(crate) struct Hud {
    gathered: usize,
    caught: usize,
}

impl Hud {
    fn score(&self) -> String {
        format!("Gems {} of {}, lives {}", self.gathered, gems::PLACES.len(), LIVES - self.caught)
    }

    fn verdict(&self) -> Option<&str> {
        (self.gathered == gems::PLACES.len())
            .then_some("All gems gathered")
            .or((self.caught == LIVES).then_some("Caught"))
    }
}

impl Plugin for Hud {
    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        let context = app.plugin::<Ui>()?.context().clone();
        egui::Area::new(egui::Id::unique("score")).anchor(Align2::CENTER_TOP, [0.0, 12.0]).show(&context, |ui| {
            ui.label(RichText::new(self.score()).size(26.0).color(Color32::WHITE));
        });
        if let Some(verdict) = self.verdict() {
            egui::Window::new(verdict).anchor(Align2::CENTER_CENTER, [0.0; 2]).collapsible(false).show(
                &context,
                |ui| {
                    if ui.button("Play again").clicked() {
                        app.send(Restarted);
                    }
                },
            );
        }
        Ok(())
    }

    fn event(&mut self, app: &mut App, event: &dyn Any) -> Result<(), Failure> {
        match self.verdict() {
            _ if event.is::<Restarted>() => *self = Self::default(),
            None if event.is::<Gathered>() => self.gathered += 1,
            None if event.is::<Caught>() => self.caught += 1,
            _ => return Ok(()),
        }
        app.plugin::<Window>().into_iter().for_each(|window| window.winit().set_title(&self.score()));
        Ok(())
    }
}
