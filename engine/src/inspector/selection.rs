//! One object: what it is, and why it is not drawn.

use super::complain;
use crate::glam::{Vec2, Vec3};
use crate::{App, Object, ObjectHandle, Pen, Picker, RenderingProcess};

#[derive(Default)]
pub(super) struct Selection {
    picker: Option<Picker>,
    failure: Option<String>,
    /// For choosing an object that cannot be clicked.
    number: u32,
}

impl Selection {
    /// Returns whether there was a click in the picture.
    pub(super) fn pick_on_click(
        &mut self,
        context: &egui::Context,
        app: &mut App,
        selected: &mut Option<ObjectHandle>,
    ) -> bool {
        let click = context.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()));
        let Some(click) = click.filter(|_| !context.is_pointer_over_egui()) else { return false };
        let pixel = (Vec2::new(click.x, click.y) * context.pixels_per_point()).as_uvec2();
        let picked = self.picker.get_or_insert_with(|| Picker::new(&app.gpu.device)).pick(
            &mut app.world.scene,
            &app.view,
            pixel,
        );
        (self.failure, *selected) = (picked.as_ref().err().map(ToString::to_string), picked.unwrap_or_default());
        true
    }

    pub(super) fn show(
        &mut self,
        ui: &mut egui::Ui,
        process: &mut RenderingProcess,
        app: &mut App,
        selected: &mut Option<ObjectHandle>,
    ) {
        let scene = &mut app.world.scene;
        ui.horizontal(|ui| {
            ui.label("Click one, or choose number");
            if ui.add(egui::DragValue::new(&mut self.number)).changed() | ui.button("Go").clicked() {
                *selected = scene.object_numbered(self.number);
            }
        });
        self.failure.iter().for_each(|failure| complain(ui, failure));
        let Some((handle, Ok(object))) = selected.map(|handle| (handle, scene.object(handle))) else { return };
        let Object { geometry, material, transform, layers, casting, user_data, mut visible, .. } = object;
        ui.strong(format!("{handle:?}"));
        ui.label(format!("{geometry:?}, {material:?}, user data {user_data}"));
        ui.label(format!("at {:.2}, on layers {:#b}, casting {casting:?}", transform.translation, layers.0));
        if ui.checkbox(&mut visible, "Visible").changed() {
            scene.set_visible(handle, visible).expect("the object was just read");
        }
        match process.why_not_drawn(scene, &app.view, handle) {
            Ok(None) => _ = ui.label("The main view draws it."),
            Ok(Some(reason)) => complain(ui, format!("It is not drawn: {reason}.")),
            Err(error) => complain(ui, error),
        }
    }
}

pub(super) fn outline(app: &mut App, selected: Option<ObjectHandle>) {
    if let Some(Ok(bounds)) = selected.map(|object| app.world.scene.bounds(object)) {
        app.lines.aabb(bounds, Pen { tests_depth: false, ..Pen::new(Vec3::new(1.0, 0.35, 0.0)) });
    }
}
