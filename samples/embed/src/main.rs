//! A program that owns its winit loop, its device, its entities and a wgpu pass, and has the renderer draw
//! the rest. Its pass floods the scene, and the renderer's depth lets the pillars stand out of that.

mod flood;
mod pillars;

use std::sync::Arc;

use anyhow::{Context, Result};
use pollster::block_on;
use renderq_renderer::glam::Vec3;
use renderq_renderer::{Camera, RenderingProcess, Scene, Target, View};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

struct Host {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    /// There is none while the surface needs configuring.
    depth: Option<wgpu::TextureView>,
    device: wgpu::Device,
    queue: wgpu::Queue,
    window: Arc<Window>,
    entities: hecs::World,
    flood: flood::Flood,
    scene: Scene,
    process: RenderingProcess,
}

impl Host {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes().with_title("embed"))?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let wish = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = block_on(instance.request_adapter(&wish))?;
        let (device, queue) = block_on(adapter.request_device(&renderq_renderer::device_descriptor(&adapter)))?;
        let configuration = surface.get_default_config(&adapter, 1, 1).context("the adapter cannot present")?;

        let (mut scene, process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
        let (entities, flood) = (pillars::spawn(&mut scene)?, flood::Flood::new(&device, configuration.format));
        Ok(Self { surface, configuration, depth: None, device, queue, window, entities, flood, scene, process })
    }

    fn draw(&mut self) -> Result<()> {
        let depth = self.depth.take().unwrap_or_else(|| self.configure());
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else { return Ok(()) };
        let color = frame.texture.create_view(&Default::default());
        pillars::update(&mut self.entities, &mut self.scene)?;

        let camera = Camera::looking_at(Vec3::new(9.0, 9.0, 15.0), Vec3::ZERO);
        let mut view = View::new(camera, Target::new(&color));
        view.depth = Some(depth.clone());
        let own_pass = self.flood.record(&self.device, &self.queue, &view, &depth)?;
        self.queue.submit(self.process.record(&mut self.scene, &[view])?.chain([own_pass]));
        self.queue.present(frame);
        self.depth = Some(depth);
        Ok(())
    }

    /// Fits the surface to the window, and returns a depth texture to match.
    fn configure(&mut self) -> wgpu::TextureView {
        let [width, height] = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        (self.configuration.width, self.configuration.height) = (width, height);
        self.surface.configure(&self.device, &self.configuration);
        let depth = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("depth"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: DEPTH_FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        depth.create_view(&Default::default())
    }
}

/// There is no host until the loop has begun.
struct Program(Result<Option<Host>>);

impl ApplicationHandler for Program {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = Host::new(event_loop).map(Some);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(host)) = &mut self.0 else { return };
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::Resized(_) => host.depth = None,
            WindowEvent::RedrawRequested => match host.draw() {
                Ok(()) => host.window.request_redraw(),
                Err(error) => self.0 = Err(error),
            },
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.0.is_err() {
            event_loop.exit();
        }
    }

    /// The surface must go before the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.0.iter_mut().for_each(|host| *host = None);
    }
}

fn main() -> Result<()> {
    let mut program = Program(Ok(None));
    EventLoop::new()?.run_app(&mut program)?;
    program.0.map(drop)
}
