//! Vertices and pixels on their way to the device.
//!
//! The thread that has them packs them into loads of about a megabyte, so that a frame can stop after any of them.
//! Loads are on the heap, and so belong to no device.

use std::sync::Arc;

use glam::{UVec2, UVec3};

/// The most that one load holds, unless a single row of pixels is longer.
const LOAD_BYTES: usize = 1 << 20;

/// Bytes, and where they belong. Pixels are in rows with nothing between them.
#[derive(Clone)]
pub(crate) struct Load<To> {
    pub(super) data: Arc<[u8]>,
    pub(super) to: To,
}

/// Cuts a buffer's contents into loads. `to` is given the offset of each.
pub(crate) fn buffer_loads<To>(bytes: &[u8], to: impl Fn(u64) -> To) -> impl Iterator<Item = Load<To>> {
    let offsets = (0..).step_by(LOAD_BYTES);
    bytes.chunks(LOAD_BYTES).zip(offsets).map(move |(data, offset)| Load { data: data.into(), to: to(offset) })
}

/// Cuts rows of `width` bytes, which begin `stride` apart, into loads. `to` is given the rows of each.
pub(crate) fn pixel_loads<To>(
    bytes: &[u8],
    width: usize,
    stride: usize,
    to: impl Fn(std::ops::Range<u32>) -> To,
) -> impl Iterator<Item = Load<To>> {
    let count = (LOAD_BYTES / width).max(1);
    bytes.chunks(count * stride).zip((0..).step_by(count)).map(move |(part, first)| {
        let rows = part.chunks(stride).map(|row| &row[..width]);
        let to = to(first..first + rows.len() as u32);
        Load { data: if width == stride { part.into() } else { Vec::from_iter(rows).concat().into() }, to }
    })
}

impl<To> Load<To> {
    pub(crate) fn bytes(&self) -> u64 {
        self.data.len() as u64
    }

    pub(crate) fn addressed(self, destination: impl FnOnce(To) -> Destination) -> Transfer {
        Load { data: self.data, to: destination(self.to) }
    }
}

#[derive(Clone)]
pub(crate) enum Destination {
    Bytes {
        buffer: wgpu::Buffer,
        offset: u64,
    },
    /// The origin and the size are whole blocks of the texture's format.
    Pixels {
        texture: wgpu::Texture,
        level: u32,
        origin: UVec3,
        size: UVec2,
    },
}

pub(crate) type Transfer = Load<Destination>;

/// Bytes along a row, and rows. A buffer is one row.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub(super) start: glam::U64Vec2,
    pub(super) size: glam::U64Vec2,
}

impl Transfer {
    /// What it covers of its buffer, or of its level of its texture.
    pub(super) fn area(&self) -> Area {
        match &self.to {
            &Destination::Bytes { offset, .. } => Area { start: [offset, 0].into(), size: [self.bytes(), 1].into() },
            Destination::Pixels { texture, origin, size, .. } => {
                let (block, bytes) =
                    (UVec2::from(texture.format().block_dimensions()), texture.format().block_copy_size(None));
                let measure = |pixels: UVec2| (pixels / block * UVec2::new(bytes.unwrap_or(0), 1)).as_u64vec2();
                Area { start: measure(origin.truncate()), size: measure(*size) }
            }
        }
    }
}
