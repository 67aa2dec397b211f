//! Opens a device.

use pollster::block_on;
use wgpu::Features;

/// Why there is no device.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No driver offers one.
    #[error(
        "found no graphics adapter. Install your GPU's Vulkan, Metal or DirectX 12 driver. To draw without a GPU on \
         Debian or Ubuntu: apt-get install libvulkan1 mesa-vulkan-drivers"
    )]
    NoAdapter(#[from] wgpu::RequestAdapterError),
    /// The adapter refused.
    #[error("the graphics adapter would not open a device")]
    Device(#[from] wgpu::RequestDeviceError),
}

/// A device, and the adapter that it is on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gpu {
    /// The adapter.
    pub adapter: wgpu::Adapter,
    /// The device, with what [`device_descriptor`](crate::device_descriptor) asks for.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// What the adapter came from.
    pub instance: wgpu::Instance,
}

impl Gpu {
    /// Opens the fastest adapter, without a window. wgpu's `WGPU_BACKEND` and `WGPU_POWER_PREF`
    /// environment variables apply.
    pub fn new() -> Result<Self, GpuError> {
        Self::open(&wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env()), None)
    }

    /// A device with a desktop GPU's features and limits that validates everything, copies
    /// buffers and runs no shaders. A frame on it takes only the CPU's time.
    pub fn noop() -> Result<Self, GpuError> {
        let mut instance = wgpu::InstanceDescriptor::new_without_display_handle();
        instance.backends = wgpu::Backends::NOOP;
        instance.backend_options.noop.enable = true;
        let instance = wgpu::Instance::new(instance);
        let adapter = block_on(instance.request_adapter(&Default::default()))?;
        let unusual = Features::all_experimental_mask()
            | Features::MAPPABLE_PRIMARY_BUFFERS
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
        let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features() - unusual,
            required_limits: wgpu::Limits {
                max_buffer_size: i32::MAX as u64,
                max_storage_buffer_binding_size: i32::MAX as u64 & !3,
                max_texture_dimension_2d: 16384,
                max_texture_array_layers: 2048,
                ..Default::default()
            },
            ..Default::default()
        }))?;
        Ok(Self { adapter, device, queue, instance })
    }

    /// Opens a device with the same features and limits, after this one is lost. It is on the same graphics card if that
    /// is still there. While a driver restarts, this can fail for some seconds.
    pub fn reopen(&self) -> Result<Self, GpuError> {
        let card = |adapter: &wgpu::Adapter| (adapter.get_info().vendor, adapter.get_info().device);
        let adapters = block_on(self.instance.enumerate_adapters(self.adapter.get_info().backend.into()));
        let same = adapters.into_iter().find(|adapter| card(adapter) == card(&self.adapter));
        let adapter = same.map_or_else(|| fastest(&self.instance, None), Ok)?;
        let (required_features, required_limits) = (self.device.features(), self.device.limits());
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&descriptor))?;
        Ok(Self { adapter, device, queue, instance: self.instance.clone() })
    }

    pub(crate) fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self, GpuError> {
        let adapter = fastest(instance, surface)?;
        let (device, queue) = block_on(adapter.request_device(&crate::device_descriptor(&adapter)))?;
        Ok(Self { adapter, device, queue, instance: instance.clone() })
    }
}

fn fastest(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<wgpu::Adapter, GpuError> {
    Ok(block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    }))?)
}
