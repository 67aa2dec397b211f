//! A window's surface, kept fit to draw into.

#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::sync::Arc;

use wgpu::{CurrentSurfaceTexture, SurfaceTexture};
use winit::dpi::PhysicalSize;

use super::WindowError;
use crate::{Gpu, is_device_lost};

/// A window can change between being measured and being configured, so wgpu may refuse a few times for no lasting cause.
const MOST_REFUSALS: u32 = 20;

pub(super) struct Swapchain {
    surface: wgpu::Surface<'static>,
    /// The size that the surface is configured for, while that configuration holds.
    configured: Option<PhysicalSize<u32>>,
    refusals: u32,
    pub(super) gpu: Gpu,
    pub(super) window: Arc<winit::window::Window>,
}

impl Swapchain {
    pub(super) fn new(instance: &wgpu::Instance, window: Arc<winit::window::Window>) -> Result<Self, WindowError> {
        let surface = instance.create_surface(window.clone())?;
        Ok(Self { gpu: Gpu::open(instance, Some(&surface))?, surface, configured: None, refusals: 0, window })
    }

    pub(super) fn set_gpu(&mut self, gpu: Gpu) -> Result<(), WindowError> {
        self.gpu = gpu;
        self.renew_surface()
    }

    /// `None` if there is nothing to draw into just now.
    pub(super) fn acquire(&mut self) -> Result<Option<SurfaceTexture>, WindowError> {
        let size = self.window.inner_size();
        if size.width == 0 || size.height == 0 {
            return Ok(None);
        }
        if self.configured != Some(size)
            && let Err(error) = self.configure(size)
        {
            return self.react(CurrentSurfaceTexture::Validation, error);
        }
        let (outcome, error) = self.caught(|| self.surface.get_current_texture());
        self.react(outcome, error)
    }

    pub(super) fn present(&self, texture: SurfaceTexture) {
        let _span = tracing::info_span!("present").entered();
        self.window.pre_present_notify();
        self.gpu.queue.present(texture);
    }

    fn react(
        &mut self,
        outcome: CurrentSurfaceTexture,
        error: Option<wgpu::Error>,
    ) -> Result<Option<SurfaceTexture>, WindowError> {
        let (texture, is_optimal) = match outcome {
            CurrentSurfaceTexture::Success(texture) => (texture, true),
            CurrentSurfaceTexture::Suboptimal(texture) => (texture, false),
            _ if is_device_lost(&self.gpu.device) => return Err(WindowError::DeviceLost),
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => return Ok(None),
            CurrentSurfaceTexture::Outdated => {
                self.configured = None;
                return Ok(None);
            }
            CurrentSurfaceTexture::Validation if self.refusals == MOST_REFUSALS => {
                return Err(WindowError::CannotPresent(error));
            }
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                self.refusals += u32::from(matches!(outcome, CurrentSurfaceTexture::Validation));
                return self.renew_surface().map(|()| None);
            }
        };
        (self.configured, self.refusals) = (self.configured.filter(|_| is_optimal), 0);
        Ok(Some(texture))
    }

    fn renew_surface(&mut self) -> Result<(), WindowError> {
        (self.surface, self.configured) = (self.gpu.instance.create_surface(self.window.clone())?, None);
        Ok(())
    }

    /// The format is chosen anew, since another monitor may offer others.
    fn configure(&mut self, size: PhysicalSize<u32>) -> Result<(), Option<wgpu::Error>> {
        let Gpu { adapter, device, .. } = &self.gpu;
        let [width, height] = [size.width, size.height].map(|side| side.min(device.limits().max_texture_dimension_2d));
        let mut configuration = self.surface.get_default_config(adapter, width, height).ok_or(None)?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let ((), error) = self.caught(|| self.surface.configure(device, &configuration));
        // wgpu panics if a surface that it has never configured is asked for a texture.
        self.configured = (error.is_none() && !is_device_lost(device)).then_some(size);
        self.configured.map(drop).ok_or(error)
    }

    /// Keeps an error from wgpu's default handler, which would end the program.
    fn caught<T>(&self, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        (work(), pollster::block_on(scope.pop()))
    }
}
