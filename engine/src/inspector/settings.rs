//! An editor for settings of any type, by way of their TOML form.

use super::complain;
use crate::toml::{Table, Value};
use crate::{InvalidSetting, Recipe, Renderer};

pub(super) struct Editor {
    path: String,
    /// What the last save or load came to.
    outcome: Option<Result<&'static str, String>>,
    /// A value that was refused, such as a half-typed word. It stays on show, to be finished.
    draft: Option<(String, Value, InvalidSetting)>,
}

impl Default for Editor {
    fn default() -> Self {
        Self { path: "settings.toml".into(), outcome: None, draft: None }
    }
}

impl Editor {
    pub(super) fn show(&mut self, ui: &mut egui::Ui, renderer: &mut Renderer) {
        ui.horizontal(|ui| {
            if ui.button("Save").clicked() {
                self.outcome = Some(
                    renderer.process.recipe.save_settings(&self.path).map(|()| "Saved.").map_err(|it| it.to_string()),
                );
            }
            if ui.button("Load").clicked() {
                let loaded = renderer.try_switching(|recipe| recipe.load_settings(&self.path));
                (self.outcome, self.draft) = (Some(loaded.map(|()| "Loaded.").map_err(|it| it.to_string())), None);
            }
            ui.text_edit_singleline(&mut self.path);
        });
        match &self.outcome {
            Some(Ok(done)) => _ = ui.label(*done),
            Some(Err(error)) => complain(ui, error),
            None => {}
        }
        match renderer.process.recipe.settings() {
            Ok(settings) => {
                settings.into_iter().for_each(|setting| self.show_one(ui, setting, &mut renderer.process.recipe))
            }
            Err(error) => complain(ui, error),
        }
    }

    fn show_one(&mut self, ui: &mut egui::Ui, (name, value): (String, Value), recipe: &mut Recipe) {
        egui::CollapsingHeader::new(&name).show(ui, |ui| {
            let draft = self.draft.as_ref().filter(|(drafted, ..)| *drafted == name);
            let before = draft.map_or(value, |(_, value, _)| value.clone());
            let mut value = before.clone();
            edit(ui, &mut value);
            draft.into_iter().for_each(|(.., error)| complain(ui, error));
            if value != before {
                let refusal = recipe.set_settings(Table::from_iter([(name.clone(), value.clone())])).err();
                self.draft = refusal.map(|error| (name.clone(), value, error));
            }
        });
    }
}

fn edit(ui: &mut egui::Ui, value: &mut Value) {
    match value {
        Value::Boolean(flag) => _ = ui.checkbox(flag, ""),
        Value::Integer(number) => _ = ui.add(egui::DragValue::new(number)),
        Value::Float(number) => {
            let speed = (0.01 * number.abs()).max(1e-4);
            ui.add(egui::DragValue::new(number).speed(speed));
        }
        Value::String(text) => _ = ui.add(egui::TextEdit::singleline(text).desired_width(120.0)),
        Value::Datetime(date) => _ = ui.label(date.to_string()),
        Value::Array(values) => {
            ui.horizontal_wrapped(|ui| {
                (0..).zip(values).for_each(|(index, value)| _ = ui.push_id(index, |ui| edit(ui, value)))
            });
        }
        Value::Table(fields) => {
            egui::Grid::new("fields").show(ui, |ui| {
                for (name, value) in fields.iter_mut() {
                    ui.label(name);
                    ui.push_id(name, |ui| edit(ui, value));
                    ui.end_row();
                }
            });
        }
    }
}
