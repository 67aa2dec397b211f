//! Switches passes, and puts targets on the screen.

use crate::{RenderTarget, Renderer};

pub(super) fn show_switches(ui: &mut egui::Ui, renderer: &mut Renderer) {
    let (recipe, mut switched) = (&renderer.process.recipe, None);
    for (depth, name) in recipe.outline() {
        ui.horizontal(|ui| {
            ui.add_space(14.0 * depth as f32);
            let mut is_enabled = recipe.is_enabled(name) == Ok(true);
            if ui.checkbox(&mut is_enabled, name).changed() {
                switched = Some((name.to_owned(), is_enabled));
            }
        });
    }
    if let Some((name, is_enabled)) = switched {
        renderer.try_switching(|recipe| recipe.set_enabled(&name, is_enabled)).expect("the name is a node's");
    }
}

pub(super) fn show_targets(ui: &mut egui::Ui, renderer: &mut Renderer) {
    let recipe = &renderer.process.recipe;
    let (resources, mut shown) = (&recipe.resources, recipe.shown());
    ui.horizontal_wrapped(|ui| {
        ui.selectable_value(&mut shown, None, "The picture");
        for name in resources.names().filter(|name| resources.get::<RenderTarget>(name).is_ok()) {
            ui.selectable_value(&mut shown, Some(name), name);
        }
    });
    if shown != recipe.shown() {
        let shown = shown.map(str::to_owned);
        renderer.try_switching(|recipe| recipe.show(shown.as_deref()));
    }
}
