//! A window, and the loop that draws into it.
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
//!     let mut eye = FlyCamera::new(Camera::looking_at(Vec3::new(2.0, 2.0, 3.0), Vec3::ZERO));
//!     while let Some(frame) = window.next_frame()? {
//!         eye.steer(frame.input());
//!         process.render(&mut scene, &[View::new(eye.camera, frame.target())])?;
//!         frame.present();
//!     }
//!     Ok(())
//! }
//! ```

mod events;
mod fly_camera;
mod input;
#[cfg(feature = "png")]
mod preview;

use std::sync::Arc;
use std::time::Duration;

use wgpu::CurrentSurfaceTexture;
pub use winit;
use winit::dpi::PhysicalSize;
use winit::event_loop::EventLoop;

pub use fly_camera::FlyCamera;
pub use input::Input;
#[cfg(feature = "png")]
pub use preview::preview;

use crate::{Gpu, GpuError, Target};
use events::Events;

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
    CannotPresent,
    /// There is no device.
    #[error(transparent)]
    Gpu(#[from] GpuError),
}

/// A window with a device that can draw into it. A program can open one, on its main thread.
pub struct Window {
    surface: wgpu::Surface<'static>,
    /// The size that the surface is configured for, while that configuration holds.
    configured: Option<PhysicalSize<u32>>,
    instance: wgpu::Instance,
    gpu: Gpu,
    window: Arc<winit::window::Window>,
    events: Events,
}

impl Window {
    /// Opens a window of this many pixels.
    pub fn open(title: &str, width: u32, height: u32) -> Result<Self, WindowError> {
        let event_loop = EventLoop::new()?;
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let attributes = winit::window::Window::default_attributes()
            .with_title(title)
            .with_inner_size(PhysicalSize::new(width, height));
        let (events, window) = Events::open(event_loop, attributes)?;
        let window = Arc::new(window);
        let surface = instance.create_surface(window.clone())?;
        Ok(Self { gpu: Gpu::open(&instance, Some(&surface))?, surface, configured: None, instance, window, events })
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// winit's window, for its title, cursor and the like.
    pub fn winit(&self) -> &winit::window::Window {
        &self.window
    }

    /// Handles events and waits for something to draw into. Returns `None` once the user has closed
    /// the window. While it is minimised or hidden, this does not return.
    pub fn next_frame(&mut self) -> Result<Option<Frame<'_>>, WindowError> {
        self.events.input.begin_frame();
        let mut patience = Duration::ZERO;
        while self.events.pump(patience) {
            if let Some(texture) = self.acquire()? {
                return Ok(Some(Frame { window: self, texture }));
            }
            patience = IDLE;
        }
        Ok(None)
    }

    fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, WindowError> {
        let size = self.window.inner_size();
        if size.width == 0 || size.height == 0 {
            return Ok(None);
        }
        if self.configured != Some(size) {
            self.configure(size)?;
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) => return Ok(Some(texture)),
            CurrentSurfaceTexture::Suboptimal(texture) => {
                self.configured = None;
                return Ok(Some(texture));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.configured = None,
            CurrentSurfaceTexture::Lost => {
                (self.surface, self.configured) = (self.instance.create_surface(self.window.clone())?, None)
            }
            CurrentSurfaceTexture::Validation => return Err(WindowError::CannotPresent),
        }
        Ok(None)
    }

    fn configure(&mut self, size: PhysicalSize<u32>) -> Result<(), WindowError> {
        let Gpu { adapter, device, .. } = &self.gpu;
        let [width, height] = [size.width, size.height].map(|side| side.min(device.limits().max_texture_dimension_2d));
        let mut configuration =
            self.surface.get_default_config(adapter, width, height).ok_or(WindowError::CannotPresent)?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        self.surface.configure(device, &configuration);
        self.configured = Some(size);
        Ok(())
    }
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
        Target::new(&self.texture.texture.create_view(&Default::default()))
    }

    /// What the user has done since the last frame.
    pub fn input(&self) -> &Input {
        &self.window.events.input
    }

    /// Shows the picture.
    pub fn present(self) {
        let span = tracing::info_span!("present").entered();
        self.window.window.pre_present_notify();
        self.window.gpu.queue.present(self.texture);
        drop(span);
        crate::profiling::mark_frame();
    }
}
