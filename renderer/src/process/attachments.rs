//! The HDR picture and the depth buffer. Views are drawn one after another, so all of one size
//! share them.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::gpu;

pub(super) const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// A size that no view has had for this long is dropped.
const IDLE_FRAMES: u32 = 120;
/// Only this many idle sizes are kept at all, since dragging a window's edge makes one per frame.
const IDLE_SIZES: usize = 2;

pub(super) struct Attachments {
    size: UVec2,
    idle_frames: u32,
    pub(super) hdr: wgpu::TextureView,
    pub(super) depth: wgpu::TextureView,
    /// `hdr`, for screen shaders.
    pub(super) screen_input: wgpu::BindGroup,
}

#[derive(Default)]
pub(super) struct AttachmentPool(Vec<Attachments>);

impl AttachmentPool {
    /// Makes sure of the sizes that this frame needs.
    pub(super) fn prepare(&mut self, device: &wgpu::Device, sizes: impl Iterator<Item = UVec2>) {
        self.0.iter_mut().for_each(|attachments| attachments.idle_frames += 1);
        for size in sizes {
            match self.0.iter_mut().find(|attachments| attachments.size == size) {
                Some(attachments) => attachments.idle_frames = 0,
                None => self.0.push(Attachments::new(device, size)),
            }
        }
        self.0.sort_unstable_by_key(|attachments| attachments.idle_frames);
        let [in_use, recent] = [1, IDLE_FRAMES].map(|frames| self.0.partition_point(|set| set.idle_frames < frames));
        self.0.truncate(recent.min(in_use + IDLE_SIZES));
    }

    pub(super) fn get(&self, size: UVec2) -> &Attachments {
        self.0.iter().find(|attachments| attachments.size == size).expect("the frame's sizes were prepared")
    }
}

impl Attachments {
    fn new(device: &wgpu::Device, size: UVec2) -> Self {
        let attachment = |label, format, usage| {
            let descriptor = gpu::texture_descriptor(label, size, format, TextureUsages::RENDER_ATTACHMENT | usage);
            device.create_texture(&descriptor).create_view(&Default::default())
        };
        let hdr = attachment("HDR picture", HDR_FORMAT, TextureUsages::TEXTURE_BINDING);
        let input = [wgpu::BindingResource::TextureView(&hdr)];
        let screen_input = gpu::bind_group(device, "screen input", &gpu::layouts::screen_input(device), input);
        Self {
            size,
            idle_frames: 0,
            depth: attachment("depth", DEPTH_FORMAT, TextureUsages::empty()),
            hdr,
            screen_input,
        }
    }
}
