//! Finds out that a device is lost, and gives its resources successors on a new one.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::handle::unique_number;

/// Whether a device has been lost or destroyed. This leaves its callback to its owner.
pub fn is_device_lost(device: &wgpu::Device) -> bool {
    // wgpu reports no error for what fails on such a device, but cannot map a buffer there.
    let probe = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("is the device lost?"),
        size: wgpu::MAP_ALIGNMENT,
        // To Vulkan, mapping is no usage, and a buffer must have one.
        usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    });
    probe.get_mapped_range_mut(..).is_err()
}

/// The move to a new device, from [`Scene::recover`](crate::Scene::recover).
///
/// It gives each buffer and texture of the old device a successor of the same shape and usage, which is blank.
/// All who ask get the same one. So where the scene showed a texture of yours, or a material read a buffer of
/// yours, it now has what you get here to fill. Do not ask for the successor of what you made on the new device.
#[derive(Clone)]
pub struct Recovery {
    device: wgpu::Device,
    /// What is numbered before this was made for an earlier device.
    pub(crate) number: u64,
    buffers: Arc<Successors<wgpu::Buffer>>,
    textures: Arc<Successors<wgpu::Texture>>,
}

struct Successors<T> {
    known: Mutex<HashMap<T, T>>,
    /// Those of the recovery before, which some may have missed.
    earlier: Option<Arc<Self>>,
}

impl<T: Clone + Eq + Hash> Successors<T> {
    fn after(earlier: Option<&Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { known: Mutex::default(), earlier: earlier.cloned() })
    }

    /// What it had become before this recovery.
    fn forebear(&self, old: &T) -> T {
        let Some(earlier) = &self.earlier else { return old.clone() };
        let old = earlier.forebear(old);
        earlier.known.lock().get(&old).cloned().unwrap_or(old)
    }

    /// A successor is its own, so that it may be asked for twice.
    fn of(&self, old: &T, create: impl FnOnce() -> T) -> T {
        let (old, known) = (self.forebear(old), &mut *self.known.lock());
        let new = known.entry(old).or_insert_with(create).clone();
        known.entry(new.clone()).or_insert(new).clone()
    }
}

impl Recovery {
    pub(crate) fn new(device: &wgpu::Device, earlier: Option<&Self>) -> Self {
        Self {
            device: device.clone(),
            number: unique_number(),
            buffers: Successors::after(earlier.map(|it| &it.buffers)),
            textures: Successors::after(earlier.map(|it| &it.textures)),
        }
    }

    /// Lets go of a texture, if it is a successor.
    pub(crate) fn forget(&self, texture: &wgpu::Texture) {
        self.textures.known.lock().retain(|_, new| new != texture);
    }

    /// The new device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The successor of a buffer.
    pub fn buffer(&self, old: &wgpu::Buffer) -> wgpu::Buffer {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("recovered"),
            size: old.size(),
            usage: old.usage(),
            mapped_at_creation: false,
        };
        self.buffers.of(old, || self.device.create_buffer(&descriptor))
    }

    /// The successor of a texture. wgpu does not tell a texture's view formats, so it has none.
    pub fn texture(&self, old: &wgpu::Texture) -> wgpu::Texture {
        let descriptor = wgpu::TextureDescriptor {
            label: Some("recovered"),
            size: old.size(),
            mip_level_count: old.mip_level_count(),
            sample_count: old.sample_count(),
            dimension: old.dimension(),
            format: old.format(),
            usage: old.usage(),
            view_formats: &[],
            texture_binding_view_dimension: old.texture_binding_view_dimension(),
        };
        self.textures.of(old, || self.device.create_texture(&descriptor))
    }

    /// The default view of the successor of a view's texture.
    pub fn view(&self, old: &wgpu::TextureView) -> wgpu::TextureView {
        self.texture(old.texture()).create_view(&Default::default())
    }
}
