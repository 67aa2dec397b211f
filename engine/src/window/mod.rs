//! A window, its input and cameras. Each is a plugin of an [`App`], and also serves a loop of your own:
//!
//! ```no_run
//! use renderq::glam::{Affine3A, Vec3};
//! use renderq::window::{FlyCamera, Window};
//! use renderq::*;
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let mut window = Window::open("A cube", 1280, 720)?;
//!     let mut scene = Scene::new(&window.gpu().device, &window.gpu().queue);
//!     let cube = scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?;
//!     let white = scene.add_material(StandardMaterial::default())?;
//!     scene.insert(Object::new(cube, white, Affine3A::IDENTITY))?;
//!
//!     let mut process = RenderingProcess::forward(&window.gpu().device);
//!     let (mut camera, mut pilot) = (Camera::looking_at(Vec3::splat(2.0), Vec3::ZERO), FlyCamera::default());
//!     while let Some(frame) = window.next_frame()? {
//!         pilot.steer(&mut camera, frame.input());
//!         process.render(&mut scene, &[View::new(camera, frame.target())])?;
//!         frame.present();
//!     }
//!     Ok(())
//! }
//! ```

mod cameras;
mod events;
mod input;
mod swapchain;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use winit;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::EventLoop;

pub use cameras::{FlyCamera, OrbitCamera};
pub use input::Input;

use crate::{App, Failure, Gpu, GpuError, Phase, Plugin, Target};
use events::Events;
use swapchain::Swapchain;

/// How long to wait for events while there is nothing to draw into.
const IDLE: Duration = Duration::from_millis(50);

/// Why there is no window, or no next frame.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WindowError {
    /// There is no display, or this program has already opened a window.
    #[error("cannot connect to a display")]
    NoDisplay(#[from] winit::error::EventLoopError),
    /// The system refused the window.
    #[error("cannot open a window")]
    Open(#[from] winit::error::OsError),
    /// The display went away before the window had opened.
    #[error("the display closed before the window opened")]
    Closed,
    /// The window cannot be drawn into.
    #[error("cannot make a surface for the window")]
    Surface(#[from] wgpu::CreateSurfaceError),
    /// The adapter cannot draw into the window.
    #[error("the graphics adapter cannot present to the window")]
    CannotPresent(#[source] Option<wgpu::Error>),
    /// The device has been lost. [Reopen](Gpu::reopen) it, and [give](Window::set_gpu) the window the new one.
    #[error("the device has been lost")]
    DeviceLost,
    /// There is no device.
    #[error(transparent)]
    Gpu(#[from] GpuError),
}

/// A window with a device that can draw into it. A program can open one, on its main thread.
///
/// As a plugin it sends winit's `WindowEvent`s and `DeviceEvent::MouseMotion`, makes the app go by
/// the clock, and ends it when closed.
pub struct Window {
    /// While an app draws a frame: its picture, and the screen that the app has between frames.
    lent: Option<(wgpu::SurfaceTexture, Target)>,
    swapchain: Swapchain,
    events: Events,
    /// Those of this frame.
    received: Vec<WindowEvent>,
    input: Input,
    frame_began: Option<Instant>,
}

impl Window {
    /// Opens a window of this many pixels.
    pub fn open(title: &str, width: u32, height: u32) -> Result<Self, WindowError> {
        Self::open_in(EventLoop::new()?, title, width, height)
    }

    fn open_in(event_loop: EventLoop<()>, title: &str, width: u32, height: u32) -> Result<Self, WindowError> {
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let attributes = winit::window::Window::default_attributes()
            .with_title(title)
            .with_inner_size(PhysicalSize::new(width, height));
        let (events, window) = Events::open(event_loop, attributes)?;
        let swapchain = Swapchain::new(&instance, Arc::new(window))?;
        Ok(Self { lent: None, swapchain, events, received: Vec::new(), input: Input::default(), frame_began: None })
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.swapchain.gpu
    }

    /// Goes on with a device that has been [reopened](Gpu::reopen). In an app, it does so by itself.
    pub fn set_gpu(&mut self, gpu: Gpu) -> Result<(), WindowError> {
        self.swapchain.set_gpu(gpu)
    }

    /// winit's window, for its title, cursor and the like.
    pub fn winit(&self) -> &winit::window::Window {
        &self.swapchain.window
    }

    /// Handles events and waits for something to draw into. Returns `None` once the user has closed
    /// the window. While it is minimised or hidden, this does not return.
    pub fn next_frame(&mut self) -> Result<Option<Frame<'_>>, WindowError> {
        self.received.clear();
        let (texture, now) = (self.wait()?, Instant::now());
        self.input.end_frame();
        self.input.set_elapsed(self.frame_began.replace(now).map_or(Duration::ZERO, |before| now - before));
        let motion = self.events.take(&mut self.received);
        self.received.iter().for_each(|event| self.input.observe(event));
        motion.iter().for_each(|event| self.input.observe_motion(event));
        Ok(texture.map(|texture| Frame { window: self, texture }))
    }

    fn wait(&mut self) -> Result<Option<wgpu::SurfaceTexture>, WindowError> {
        let mut patience = Duration::ZERO;
        while self.events.pump(patience) {
            if let Some(texture) = self.swapchain.acquire()? {
                return Ok(Some(texture));
            }
            patience = IDLE;
        }
        Ok(None)
    }
}

impl Plugin for Window {
    fn gpu(&self) -> Option<Gpu> {
        Some(self.gpu().clone())
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Begin, Phase::End]
    }

    fn set_up(&mut self, app: &mut App) -> Result<(), Failure> {
        if app.gpu.device != self.gpu().device {
            return Err(Failure::msg("a window must be given to the builder, so that the app runs on its device"));
        }
        let PhysicalSize { width, height } = self.winit().inner_size();
        app.set_screen(Target::offscreen(&self.gpu().device, width.max(1), height.max(1))?);
        app.fixed_step = None;
        Ok(())
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        // At the beginning of a frame, there is one only if the end of the last has failed.
        if let Some((texture, own_screen)) = self.lent.take() {
            app.set_screen(own_screen);
            self.swapchain.present(texture);
        }
        if app.phase() == Phase::Begin {
            self.lent = self.wait()?.map(|texture| (texture, app.screen.clone()));
            match &self.lent {
                Some((texture, _)) => app.set_screen(target_of(texture)),
                None => app.exit(),
            }
            let motion = self.events.take(&mut self.received);
            self.received.drain(..).for_each(|event| app.send(event));
            motion.into_iter().for_each(|event| app.send(event));
        }
        Ok(())
    }

    fn event(&mut self, app: &mut App, event: &dyn std::any::Any) -> Result<(), Failure> {
        if event.is::<crate::Recovery>() {
            self.lent = None;
            self.set_gpu(app.gpu.clone())?;
        }
        Ok(())
    }
}

fn target_of(texture: &wgpu::SurfaceTexture) -> Target {
    Target::new(&texture.texture.create_view(&Default::default()))
}

/// The window's next picture. Draw into its [target](Self::target), and then present it.
#[must_use = "nothing is shown until the frame is presented"]
pub struct Frame<'a> {
    window: &'a Window,
    texture: wgpu::SurfaceTexture,
}

impl Frame<'_> {
    /// What to draw into. Keep it no longer than the frame.
    pub fn target(&self) -> Target {
        target_of(&self.texture)
    }

    /// What the user has done since the last frame.
    pub fn input(&self) -> &Input {
        &self.window.input
    }

    /// The same as winit's events.
    pub fn events(&self) -> &[WindowEvent] {
        &self.window.received
    }

    /// Shows the picture.
    pub fn present(self) {
        self.window.swapchain.present(self.texture);
        crate::profiling::mark_frame();
    }
}
