//! Gathers plugins, and starts an app with them.

use std::time::Duration;

use super::{App, AppError, Failure, Phase, Plugin, Slot};
use crate::{Camera, Gpu, Scene, Target, View, World, WorldError};

type Maker = Box<dyn FnOnce(&Gpu) -> Slot>;

/// An [`App`] that has yet to start.
#[must_use]
pub struct AppBuilder {
    gpu: Option<Gpu>,
    plugins_gpu: Option<Gpu>,
    size: [u32; 2],
    plugins: Vec<Maker>,
}

impl App {
    /// A builder with no plugins.
    pub fn builder() -> AppBuilder {
        AppBuilder { gpu: None, plugins_gpu: None, size: [1280, 720], plugins: Vec::new() }
    }
}

impl AppBuilder {
    /// Adds a plugin.
    pub fn plugin(self, plugin: impl Plugin) -> Self {
        let gpu = plugin.gpu();
        let mut builder = self.plugin_with(|_| plugin);
        if gpu.is_some() {
            builder.plugins_gpu = gpu;
            builder.plugins.rotate_right(1);
        }
        builder
    }

    /// Adds a plugin that is made from the device.
    pub fn plugin_with<P: Plugin>(mut self, make: impl FnOnce(&Gpu) -> P + 'static) -> Self {
        self.plugins.push(Box::new(|gpu| Slot::new(make(gpu))));
        self
    }

    /// Adds code that runs once, as a plugin's [set-up](Plugin::set_up) does.
    pub fn set_up(mut self, set_up: impl FnOnce(&mut App) -> Result<(), Failure> + 'static) -> Self {
        self.plugins.push(Box::new(|_| Slot::once(set_up)));
        self
    }

    /// The device, if no plugin brings one. Otherwise it is [`Gpu::new`].
    pub fn gpu(self, gpu: Gpu) -> Self {
        Self { gpu: Some(gpu), ..self }
    }

    /// The size of the screen, if there is no window. Otherwise it is 1280×720.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Opens the device and sets the plugins up.
    pub fn build(self) -> Result<App, AppError> {
        let gpu = self.plugins_gpu.or(self.gpu).map_or_else(Gpu::new, Ok)?;
        let screen = Target::offscreen(&gpu.device, self.size[0], self.size[1])?;
        let mut app = App {
            world: World::new(Scene::new(&gpu.device, &gpu.queue)).map_err(WorldError::from)?,
            gpu,
            view: View::new(Camera::default(), screen.clone()),
            more_views: Vec::new(),
            screen,
            lines: Default::default(),
            fixed_step: Some(Duration::from_secs(1) / 60),
            plugins: Vec::new(),
            events: Default::default(),
            phase: Phase::Begin,
            frame_began: None,
            elapsed: Duration::ZERO,
            is_exiting: false,
            losses: Default::default(),
        };
        self.plugins.into_iter().try_for_each(|make| app.register(make(&app.gpu)).map(drop))?;
        (0..app.plugins.len()).try_for_each(|index| app.call(index, "set-up", Plugin::set_up))?;
        Ok(app)
    }
}
