//! The offsets of all morph targets, in one texture. Vertex shaders have textures to spare, but no
//! storage buffers.

use std::ops::Range;

use foldhash::HashMap;
use glam::{UVec2, Vec4};
use range_alloc::RangeAllocator;
use wgpu::TextureUsages;

use crate::{MeshError, Usage, gpu};

/// As in `pose.wesl`. Each mesh takes whole rows.
const WIDTH: u32 = 2048;

pub(crate) struct MorphPool {
    pub(crate) view: wgpu::TextureView,
    /// Whether `view` is newer than the scene's bind group.
    pub(crate) has_moved: bool,
    free_rows: RangeAllocator<u32>,
    /// Each mesh's texels, by their first row, for when the texture is made anew.
    texels: HashMap<u32, Vec<Vec4>>,
}

fn texture(device: &wgpu::Device, rows: u32) -> wgpu::TextureView {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let descriptor =
        gpu::texture_descriptor("morph targets", UVec2::new(WIDTH, rows), wgpu::TextureFormat::Rgba32Float, usage);
    device.create_texture(&descriptor).create_view(&Default::default())
}

impl MorphPool {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self {
            view: texture(device, 1),
            has_moved: false,
            free_rows: RangeAllocator::new(0..1),
            texels: HashMap::default(),
        }
    }

    /// Returns the rows that the texels are in.
    pub(crate) fn add(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        texels: Vec<Vec4>,
    ) -> Result<Range<u32>, MeshError> {
        if texels.is_empty() {
            return Ok(0..0);
        }
        let (needed, most) = (texels.len().div_ceil(WIDTH as usize) as u32, device.limits().max_texture_dimension_2d);
        let rows = loop {
            let height = self.free_rows.initial_range().end;
            match self.free_rows.allocate_range(needed) {
                Ok(rows) => break rows,
                Err(_) if height < most && needed <= most => {
                    self.free_rows.grow_to((height + needed).next_power_of_two().min(most));
                    self.remake(device, queue);
                }
                Err(_) => return Err(MeshError::MorphsFull(u64::from(most * WIDTH))),
            }
        };
        self.write(queue, rows.start, &texels);
        self.texels.insert(rows.start, texels);
        Ok(rows)
    }

    /// Makes the texture anew, at the size that its rows now need.
    pub(crate) fn remake(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        (self.view, self.has_moved) = (texture(device, self.free_rows.initial_range().end), true);
        self.texels.iter().for_each(|(&first_row, texels)| self.write(queue, first_row, texels));
    }

    fn write(&self, queue: &wgpu::Queue, first_row: u32, texels: &[Vec4]) {
        let (whole, rest) = texels.split_at(texels.len() / WIDTH as usize * WIDTH as usize);
        for (part, y) in [(whole, first_row), (rest, first_row + whole.len() as u32 / WIDTH)]
            .into_iter()
            .filter(|(part, _)| !part.is_empty())
        {
            let width = WIDTH.min(part.len() as u32);
            queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: 0, y, z: 0 },
                    ..self.view.texture().as_image_copy()
                },
                bytemuck::cast_slice(part),
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(16 * width), rows_per_image: None },
                wgpu::Extent3d { width, height: part.len() as u32 / width, depth_or_array_layers: 1 },
            );
        }
    }

    pub(crate) fn remove(&mut self, device: &wgpu::Device, rows: Range<u32>) {
        self.texels.remove(&rows.start);
        self.free_rows.free_range(rows);
        if self.usage().used == 0 && self.free_rows.initial_range().end > 1 {
            *self = Self { has_moved: true, ..Self::new(device) };
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        let bytes = |rows: u32| u64::from(rows * WIDTH) * size_of::<Vec4>() as u64;
        let rows = self.free_rows.initial_range().end;
        Usage { used: bytes(rows - self.free_rows.total_available()), reserved: bytes(rows) }
    }

    /// The number of the first texel of `rows`.
    pub(crate) fn address(rows: &Range<u32>) -> u32 {
        rows.start * WIDTH
    }
}
