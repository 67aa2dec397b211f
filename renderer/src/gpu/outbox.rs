//! Records the copies of transfers, and again if their frame is dropped.

use std::collections::VecDeque;

use glam::UVec3;

use super::receipt::Receipt;
use super::{Destination, Transfer, Upload, copy_in_parallel};

/// Smaller loads that carry on from each other share a copy.
const SMALL_BYTES: usize = 1 << 17;
const MOST_RUN_BYTES: usize = 1 << 20;
const MOST_OPEN_RUNS: usize = 8;
/// DirectX 12 copies pixels from other offsets by a detour.
const PIXEL_ALIGNMENT: u64 = 512;

/// The transfers that the next frame begins with, and those of frames that may yet be dropped.
#[derive(Default)]
pub(crate) struct Outbox {
    pub(crate) next: Vec<Transfer>,
    sent: VecDeque<(Receipt, Vec<Transfer>)>,
}

impl Outbox {
    pub(crate) fn has_losses(&self) -> bool {
        self.sent.iter().any(|(receipt, _)| receipt.is_lost())
    }

    pub(crate) fn send(&mut self, upload: &mut Upload<'_>) {
        // Later ones go again too, or the lost ones would overwrite them.
        if let Some(lost) = self.sent.iter().position(|(receipt, _)| receipt.is_lost()) {
            self.next.splice(..0, self.sent.drain(lost..).flat_map(|(_, transfers)| transfers));
        }
        while self.sent.pop_front_if(|(receipt, _)| receipt.has_arrived()).is_some() {}
        if !self.next.is_empty() {
            let _span = tracing::info_span!("send assets").entered();
            let mut runs = Runs::default();
            self.next.iter().for_each(|transfer| record(transfer, &mut runs, upload));
            runs.close_all(upload);
            self.sent.push_back((upload.receipt.clone(), std::mem::take(&mut self.next)));
        }
    }

    /// What the device is not yet known to have.
    pub(crate) fn bytes(&self) -> u64 {
        let unconfirmed = self.sent.iter().filter(|(receipt, _)| !receipt.has_arrived());
        unconfirmed.flat_map(|(_, transfers)| transfers).chain(&self.next).map(Transfer::bytes).sum()
    }
}

fn record(transfer @ Transfer { data, to }: &Transfer, runs: &mut Runs, upload: &mut Upload<'_>) {
    upload.asset_bytes += data.len();
    match *to {
        Destination::Bytes { ref buffer, offset } if data.len() < SMALL_BYTES => runs.add(data, buffer, offset, upload),
        Destination::Bytes { ref buffer, offset } => {
            runs.close_all(upload);
            upload.staging.send(upload.encoder, data, buffer, offset);
        }
        Destination::Pixels { ref texture, level, origin: UVec3 { x, y, z }, size } => {
            let [width, rows] = transfer.area().size.to_array().map(|it| it as usize);
            let pitch = width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
            let mut staged = upload.staging.allocate_aligned((rows * pitch) as u64, PIXEL_ALIGNMENT, u64::MAX);
            let pieces = data.chunks(if width == pitch { data.len() } else { width });
            for (piece, start) in pieces.zip((0..).step_by(pitch)) {
                copy_in_parallel(piece, staged.bytes(start..start + piece.len()));
            }
            let layout = wgpu::TexelCopyBufferLayout {
                offset: staged.offset,
                bytes_per_row: Some(pitch as u32),
                rows_per_image: None,
            };
            let origin = wgpu::Origin3d { x, y, z };
            upload.encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: &staged.buffer, layout },
                wgpu::TexelCopyTextureInfo { mip_level: level, origin, ..texture.as_image_copy() },
                wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            );
        }
    }
}

/// Small loads that are yet to be copied, for each buffer the ones that carry on from each other.
#[derive(Default)]
struct Runs(Vec<Run>);

struct Run {
    buffer: wgpu::Buffer,
    offset: u64,
    bytes: Vec<u8>,
}

impl Runs {
    fn add(&mut self, bytes: &[u8], buffer: &wgpu::Buffer, offset: u64, upload: &mut Upload<'_>) {
        if let Some(index) = self.0.iter().position(|run| run.buffer == *buffer) {
            let run = &mut self.0[index];
            if run.offset + run.bytes.len() as u64 == offset && run.bytes.len() < MOST_RUN_BYTES {
                return run.bytes.extend_from_slice(bytes);
            }
            self.0.swap_remove(index).close(upload);
        } else if self.0.len() == MOST_OPEN_RUNS {
            self.close_all(upload);
        }
        self.0.push(Run { buffer: buffer.clone(), offset, bytes: bytes.into() });
    }

    fn close_all(&mut self, upload: &mut Upload<'_>) {
        self.0.drain(..).for_each(|run| run.close(upload));
    }
}

impl Run {
    fn close(self, upload: &mut Upload<'_>) {
        upload.staging.send(upload.encoder, &self.bytes, &self.buffer, self.offset);
    }
}
