//! A window that shows what a frame is made of, and changes it.

mod culling;
mod recipe;
mod selection;
mod settings;
mod timing;

use crate::{App, Failure, ObjectHandle, OriginShift, Phase, Plugin, Renderer, Ui};

/// The plugin behind F1: times, passes, settings, targets, culling and objects. It needs a [`Renderer`]
/// and a [`Ui`], and costs nothing while it is closed.
pub struct Inspector {
    /// Whether it is shown.
    pub is_open: bool,
    /// The key that opens and closes it.
    pub key: egui::Key,
    /// The object that it describes. A click in the picture chooses another.
    pub selected: Option<ObjectHandle>,
    timing: timing::Timing,
    settings: settings::Editor,
    culling: culling::Culling,
    selection: selection::Selection,
}

impl Default for Inspector {
    fn default() -> Self {
        let (timing, settings, culling, selection) = Default::default();
        Self { is_open: false, key: egui::Key::F1, selected: None, timing, settings, culling, selection }
    }
}

impl Inspector {
    fn show(&mut self, context: &egui::Context, renderer: &mut Renderer, app: &mut App) {
        let Self { is_open, selected, timing, settings, culling, selection, .. } = self;
        renderer.times_next_frame = true;
        timing.note_frame(&renderer.process);
        let has_picked = selection.pick_on_click(context, app, selected);
        let height = (context.content_rect().height() - 80.0).max(100.0);
        let window = egui::Window::new("Inspector").open(is_open).default_pos([8.0, 8.0]).default_size([380.0, height]);
        window.vscroll(true).show(context, |ui| {
            timing.show_frames(ui, renderer.process.stats());
            if let Some(refusal) = renderer.refusal() {
                complain(ui, format!("That was undone: {refusal}"));
            }
            ui.collapsing("Views and passes", |ui| timing.show_passes(ui, &renderer.process));
            ui.collapsing("Switches", |ui| recipe::show_switches(ui, renderer));
            ui.collapsing("Targets", |ui| recipe::show_targets(ui, renderer));
            ui.collapsing("Settings", |ui| settings.show(ui, renderer));
            ui.collapsing("Culling", |ui| culling.show(ui, &mut app.view));
            let object = egui::CollapsingHeader::new("Object").open(has_picked.then_some(true));
            object.show(ui, |ui| selection.show(ui, &mut renderer.process, app, selected));
        });
        culling.draw(app);
        selection::outline(app, *selected);
    }
}

impl Plugin for Inspector {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Late]
    }

    fn set_up(&mut self, app: &mut App) -> Result<(), Failure> {
        Ok(app.plugin::<Renderer>().and(app.plugin::<Ui>()).map(drop)?)
    }

    fn event(&mut self, app: &mut App, event: &dyn std::any::Any) -> Result<(), Failure> {
        if let Some(&OriginShift(offset)) = event.downcast_ref() {
            self.culling.shift_origin(&mut app.view, offset);
        }
        Ok(())
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        let context = app.plugin::<Ui>()?.context().clone();
        let is_key = |event: &egui::Event| matches!(*event, egui::Event::Key { key, pressed: true, repeat: false, .. } if key == self.key);
        self.is_open ^= context.input(|input| input.events.iter().any(is_key));
        if self.is_open {
            app.with_plugin(|renderer, app| self.show(&context, renderer, app))?;
        } else {
            self.timing = Default::default();
            self.culling.thaw(&mut app.view);
        }
        Ok(())
    }
}

fn complain(ui: &mut egui::Ui, message: impl ToString) {
    ui.colored_label(ui.visuals().warn_fg_color, message.to_string());
}
