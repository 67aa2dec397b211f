//! egui, for a game's HUD and for the inspector.

mod images;
mod painter;

use std::any::Any;

use winit::event::WindowEvent;

pub use painter::UiPainter;

use crate::window::{Input, Window};
use crate::{App, Failure, Gpu, Phase, Plugin};

/// The plugin that runs egui, and paints it over the whole screen. While it has the pointer or the
/// keyboard, [`Input`] has not.
///
/// ```
/// use renderq::*;
///
/// let mut app = App::standard(Recipe::forward()).gpu(Gpu::noop()?).build()?;
/// app.each_frame(|app| {
///     egui::Window::new("Score").show(app.plugin::<Ui>()?.context(), |ui| ui.heading("1200"));
///     Ok(())
/// });
/// app.step()?;
/// # Ok::<(), AppError>(())
/// ```
pub struct Ui {
    context: egui::Context,
    painter: UiPainter,
    /// What turns the window's events into egui's, if there is a window.
    translator: Option<egui_winit::State>,
    events: Vec<egui::Event>,
    is_in_pass: bool,
}

impl Ui {
    /// With egui's default fonts and style. egui calls the hooks of its own plugins only around one closure,
    /// and here many plugins add widgets. So labels, which need those, cannot be selected.
    pub fn new(gpu: &Gpu) -> Self {
        let context = egui::Context::default();
        context.all_styles_mut(|style| style.interaction.selectable_labels = false);
        Self { context, painter: UiPainter::new(&gpu.device), translator: None, events: Vec::new(), is_in_pass: false }
    }

    /// What to add widgets to, from [`Phase::Game`] to [`Phase::Late`].
    pub fn context(&self) -> &egui::Context {
        &self.context
    }

    /// Adds to the next frame's input, for a gamepad's cursor or a test.
    pub fn push_event(&mut self, event: egui::Event) {
        self.events.push(event);
    }

    fn begin(&mut self, app: &mut App) -> Result<(), Failure> {
        // The last frame may have failed half way.
        let views = app.more_views.len();
        self.end(app)?;
        app.more_views.truncate(views);
        let mut input = match &mut self.translator {
            Some(translator) => translator.take_egui_input(app.plugin::<Window>()?.winit()),
            None => {
                let size = egui::Vec2::from(app.screen.size().as_vec2().to_array()) / self.context.zoom_factor();
                egui::RawInput {
                    screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size)),
                    ..Default::default()
                }
            }
        };
        input.max_texture_side = Some(app.gpu.device.limits().max_texture_dimension_2d as usize);
        input.events.append(&mut self.events);
        // Escape takes the focus away as the pass begins.
        let was_typing = self.context.text_edit_focused();
        self.context.begin_pass(input);
        // Without a root, egui takes the whole screen for its own.
        self.context.root_ui(|_| ());
        self.is_in_pass = true;
        if let Ok(input) = app.plugin_mut::<Input>() {
            input.withhold(self.context.egui_wants_pointer_input(), was_typing || self.context.text_edit_focused());
        }
        Ok(())
    }

    fn end(&mut self, app: &mut App) -> Result<(), Failure> {
        if std::mem::take(&mut self.is_in_pass) {
            if self.context.input(|input| input.pointer.any_released()) {
                egui::DragAndDrop::clear_payload(&self.context);
            }
            let mut output = self.context.end_pass();
            app.more_views.extend(self.painter.paint(&self.context, &mut output, &app.screen));
            if let Some(translator) = &mut self.translator {
                translator.handle_platform_output(app.plugin::<Window>()?.winit(), output.platform_output);
            }
        }
        Ok(())
    }
}

impl Plugin for Ui {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Input, Phase::Overlay]
    }

    fn set_up(&mut self, app: &mut App) -> Result<(), Failure> {
        self.translator = app.plugin::<Window>().ok().map(Window::winit).map(|window| {
            egui_winit::State::new(
                self.context.clone(),
                egui::ViewportId::ROOT,
                window,
                Some(window.scale_factor() as f32),
                None,
                None,
            )
        });
        Ok(())
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        if app.phase() == Phase::Input { self.begin(app) } else { self.end(app) }
    }

    fn event(&mut self, app: &mut App, event: &dyn Any) -> Result<(), Failure> {
        event.downcast_ref().into_iter().for_each(|recovery| self.painter.recover(recovery));
        if let Some((translator, event)) = self.translator.as_mut().zip(event.downcast_ref::<WindowEvent>()) {
            _ = translator.on_window_event(app.plugin::<Window>()?.winit(), event);
        }
        Ok(())
    }
}
