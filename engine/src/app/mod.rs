//! A loop of plugins around a [`World`]. All that it does can also be done without it.

mod builder;
mod plugin;
mod recovery;
mod renderer;
mod switches;

use std::any::{Any, type_name};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

pub use builder::AppBuilder;
use plugin::Slot;
pub use plugin::{AppError, Failure, Phase, Plugin};
pub use renderer::Renderer;

use crate::{Culprit, Gpu, Lines, Panic, Target, View, World};

/// A longer frame, as after a stall, counts as this long.
const LONGEST_FRAME: Duration = Duration::from_millis(500);

/// What all plugins share. Without a [window](crate::window::Window) among them it is headless: it draws into
/// a texture, and each frame is a sixtieth of a second.
///
/// ```
/// use renderq::{glam::*, *};
///
/// let game = App::standard(Recipe::forward()).size(64, 64).set_up(|app| {
///     let scene = &mut app.world.scene;
///     let (cube, white) = (scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?, scene.add_material(StandardMaterial::default())?);
///     let cube = scene.insert(Object::new(cube, white, Affine3A::IDENTITY))?;
///     app.view.camera = Camera::looking_at(Vec3::splat(2.0), Vec3::ZERO);
///     app.each_frame(move |app| {
///         let scene = &mut app.world.scene;
///         Ok(scene.set_transform(cube, Affine3A::from_rotation_y(scene.time()))?)
///     });
///     Ok(())
/// });
///
/// let mut app = game.build()?;
/// app.step()?;
/// assert_ne!(Picture::read(&app.gpu.device, &app.screen)?.pixel(32, 32), [0, 0, 0, 255]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct App {
    /// The device.
    pub gpu: Gpu,
    /// The scene, and what moves it.
    pub world: World,
    /// The main view. Each frame begins with the whole screen as its target.
    pub view: View,
    /// Views to draw after that, in this frame only.
    pub more_views: Vec<View>,
    /// What this frame is drawn into. Keep it no longer than the frame.
    pub screen: Target,
    /// Lines to draw, in this frame only.
    pub lines: Lines,
    /// How long each frame counts as, or `None` to go by the clock.
    pub fixed_step: Option<Duration>,
    plugins: Vec<Slot>,
    events: VecDeque<Box<dyn Any>>,
    phase: Phase,
    frame_began: Option<Instant>,
    elapsed: Duration,
    is_exiting: bool,
    losses: recovery::Losses,
}

/// The event of [`App::shift_origin`]: subtract this from the positions that you keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OriginShift(pub crate::glam::Vec3);

impl App {
    /// Runs frames until a plugin [exits](Self::exit) or fails.
    pub fn run(&mut self) -> Result<(), AppError> {
        while self.step()? {}
        Ok(())
    }

    /// Runs one frame, and returns whether another is wanted. An error cuts it short, except for its
    /// [end](Phase::End), and the next can still run.
    ///
    /// A lost device is no error. The next step opens a new one, moves the scene there, and sends the
    /// [`Recovery`](crate::Recovery) to all plugins.
    pub fn step(&mut self) -> Result<bool, AppError> {
        self.recover_if_lost()?;
        let result = self.run_frame();
        self.lines.clear();
        crate::profiling::mark_frame();
        match result.and(self.run_phase(Phase::End)) {
            Err(error) if !crate::is_device_lost(&self.gpu.device) => Err(error),
            _ => Ok(!self.is_exiting),
        }
    }

    fn run_frame(&mut self) -> Result<(), AppError> {
        self.deliver_events()?;
        self.run_phase(Phase::Begin)?;
        if self.is_exiting {
            return Ok(());
        }
        self.begin_frame();
        [Phase::Input, Phase::Game, Phase::Camera].into_iter().try_for_each(|it| self.run_phase(it))?;
        self.world.advance(self.elapsed.as_secs_f32())?;
        [Phase::Late, Phase::Overlay, Phase::Draw].into_iter().try_for_each(|it| self.run_phase(it))
    }

    /// Makes `offset` the [origin](crate::World::shift_origin) of the world, the cameras and this frame's
    /// lines, and sends [`OriginShift`].
    pub fn shift_origin(&mut self, offset: crate::glam::Vec3) -> Result<(), crate::SceneError> {
        self.world.shift_origin(offset)?;
        for view in self.more_views.iter_mut().chain([&mut self.view]) {
            view.camera.transform.translation -= crate::glam::Vec3A::from(offset);
        }
        self.lines.translate(-offset);
        self.send(OriginShift(offset));
        Ok(())
    }

    /// Makes this frame the last.
    pub fn exit(&mut self) {
        self.is_exiting = true;
    }

    /// The phase that the frame is in.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// The time since the last frame, of at most half a second. In the first frame it is zero.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Has every plugin [hear](Plugin::event) of something, as soon as the running one has returned.
    pub fn send(&mut self, event: impl Any) {
        self.events.push_back(Box::new(event));
    }

    /// Adds a plugin and sets it up, for one that needs the app in order to be made.
    pub fn add<P: Plugin>(&mut self, plugin: P) -> Result<(), AppError> {
        let index = self.register(Slot::new(plugin))?;
        self.call(index, "set-up", Plugin::set_up).inspect_err(|_| self.plugins[index] = Slot::closure(|_| Ok(())))
    }

    /// Has `update` called in the game's phase of each frame.
    pub fn each_frame(&mut self, update: impl FnMut(&mut Self) -> Result<(), Failure> + 'static) {
        self.plugins.push(Slot::closure(update));
    }

    /// The plugin of a type.
    pub fn plugin<P: Plugin>(&self) -> Result<&P, AppError> {
        let plugin = self.plugins[self.index_of::<P>()?].plugin.as_deref();
        plugin.and_then(|it| (it as &dyn Any).downcast_ref()).ok_or(AppError::Busy(type_name::<P>()))
    }

    /// The same, to change.
    pub fn plugin_mut<P: Plugin>(&mut self) -> Result<&mut P, AppError> {
        let index = self.index_of::<P>()?;
        let plugin = self.plugins[index].plugin.as_deref_mut();
        plugin.and_then(|it| (it as &mut dyn Any).downcast_mut()).ok_or(AppError::Busy(type_name::<P>()))
    }

    /// The same, together with the rest of the app.
    pub fn with_plugin<P: Plugin, T>(&mut self, work: impl FnOnce(&mut P, &mut Self) -> T) -> Result<T, AppError> {
        let lent = self
            .lend(self.index_of::<P>()?, |plugin, app| (plugin as &mut dyn Any).downcast_mut().map(|it| work(it, app)));
        lent.flatten().ok_or(AppError::Busy(type_name::<P>()))
    }

    /// Makes `screen` the target of the main view, and lets go of the last one.
    pub fn set_screen(&mut self, screen: Target) {
        self.more_views.clear();
        (self.view.target, self.screen) = (screen.clone(), screen);
    }

    fn begin_frame(&mut self) {
        let now = Instant::now();
        let since = |before| self.fixed_step.unwrap_or(LONGEST_FRAME.min(now - before));
        self.elapsed = self.frame_began.map_or(Duration::ZERO, since);
        self.frame_began = Some(now);
        self.set_screen(self.screen.clone());
    }

    fn run_phase(&mut self, phase: Phase) -> Result<(), AppError> {
        self.phase = phase;
        for index in 0..self.plugins.len() {
            if self.plugins[index].phases.contains(&phase) {
                self.call(index, "update", Plugin::update)?;
                self.deliver_events()?;
            }
        }
        Ok(())
    }

    fn deliver_events(&mut self) -> Result<(), AppError> {
        while let Some(event) = self.events.pop_front() {
            // All hear of it, whichever fails.
            let tell = (0..self.plugins.len())
                .map(|index| self.call(index, "event", |plugin, app| plugin.event(app, &*event)));
            tell.fold(Ok(()), Result::and)?;
        }
        Ok(())
    }

    fn register(&mut self, slot: Slot) -> Result<usize, AppError> {
        if slot.id.is_some() && self.plugins.iter().any(|other| other.id == slot.id) {
            return Err(AppError::Doubled(slot.name));
        }
        self.plugins.push(slot);
        Ok(self.plugins.len() - 1)
    }

    fn index_of<P: Plugin>(&self) -> Result<usize, AppError> {
        let id = Some(std::any::TypeId::of::<P>());
        self.plugins.iter().position(|slot| slot.id == id).ok_or(AppError::Missing(type_name::<P>()))
    }

    fn call(
        &mut self,
        index: usize,
        hook: &'static str,
        call: impl FnOnce(&mut dyn Plugin, &mut Self) -> Result<(), Failure>,
    ) -> Result<(), AppError> {
        let name = self.plugins[index].name;
        let result = self.lend(index, |plugin, app| Panic::catch(|| Culprit::Plugin(name), || call(plugin, app)));
        result.transpose()?.unwrap_or(Ok(())).map_err(|cause| AppError::Plugin { plugin: name, hook, cause })
    }

    /// A plugin is out of its slot while it runs, so that it can have the whole app.
    fn lend<T>(&mut self, index: usize, work: impl FnOnce(&mut dyn Plugin, &mut Self) -> T) -> Option<T> {
        let mut plugin = self.plugins[index].plugin.take()?;
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut *plugin, self)));
        self.plugins[index].plugin = Some(plugin);
        Some(result.unwrap_or_else(|payload| resume_unwind(payload)))
    }
}
