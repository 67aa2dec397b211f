//! Times passes on the device, and reads the results when they come, without waiting.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wgpu::BufferUsages;

use super::GpuPass;
use crate::gpu::{self, Receipt};

/// Each takes two of the queries that a set can have.
pub(super) const MOST_TIMED: u32 = wgpu::QUERY_SET_MAX_QUERIES / 2;
/// With more frames than this under way, a frame goes untimed.
const MOST_READINGS: usize = 8;
const BYTES: u64 = wgpu::QUERY_SET_MAX_QUERIES as u64 * size_of::<u64>() as u64;

/// One frame's times, on their way back.
struct Reading {
    buffer: wgpu::Buffer,
    passes: Vec<GpuPass>,
    is_mapped: Arc<AtomicBool>,
    /// While it is under way.
    receipt: Option<Receipt>,
    /// Whether it came back just before the last frame.
    is_news: bool,
}

pub(super) struct Stopwatch {
    pub(super) queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    /// The oldest first.
    readings: Vec<Reading>,
    nanoseconds_per_tick: f64,
}

impl Stopwatch {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let descriptor = wgpu::QuerySetDescriptor {
            label: Some("pass times"),
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MOST_TIMED,
        };
        Self {
            queries: device.create_query_set(&descriptor),
            resolved: gpu::buffer(device, "pass times", BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readings: Vec::new(),
            nanoseconds_per_tick: queue.get_timestamp_period().into(),
        }
    }

    /// Takes in the frames that the device has finished.
    pub(super) fn collect(&mut self) {
        for reading in &mut self.readings {
            reading.is_news = reading.is_mapped.swap(false, Ordering::Acquire);
            reading.receipt.take_if(|receipt| reading.is_news || receipt.is_lost());
            if reading.is_news {
                if let Ok(bytes) = reading.buffer.get_mapped_range(..) {
                    for (pass, ticks) in reading.passes.iter_mut().zip(bytes.as_chunks::<16>().0) {
                        let nanoseconds = |ticks: u64| (ticks as f64 * self.nanoseconds_per_tick) as u64;
                        let [start, end] = bytemuck::cast::<_, [u64; 2]>(*ticks).map(nanoseconds);
                        pass.nanoseconds = start..end.max(start);
                    }
                }
                reading.buffer.unmap();
            }
        }
    }

    pub(super) fn news(&self) -> impl Iterator<Item = &[GpuPass]> {
        self.readings.iter().filter(|reading| reading.is_news).map(|reading| &reading.passes[..])
    }

    /// The commands that send back the times of `passes`, which wrote the queries in order.
    pub(super) fn read(
        &mut self,
        device: &wgpu::Device,
        passes: impl Iterator<Item = GpuPass>,
        receipt: &Receipt,
    ) -> Option<wgpu::CommandBuffer> {
        let mut reading = match self.readings.iter().position(|reading| reading.receipt.is_none() && !reading.is_news) {
            Some(idle) => self.readings.remove(idle),
            None if self.readings.len() < MOST_READINGS => {
                let (buffer, (passes, is_mapped)) =
                    (gpu::buffer(device, "pass times", BYTES, BufferUsages::MAP_READ), Default::default());
                Reading { buffer, passes, is_mapped, receipt: None, is_news: false }
            }
            None => return None,
        };
        reading.passes.clear();
        reading.passes.extend(passes);
        let (reading, mut encoder) =
            (self.readings.push_mut(reading), device.create_command_encoder(&Default::default()));
        let (queries, is_mapped) = (2 * reading.passes.len() as u32, reading.is_mapped.clone());
        (queries > 0).then(|| {
            encoder.resolve_query_set(&self.queries, 0..queries, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(
                &self.resolved,
                0,
                &reading.buffer,
                0,
                u64::from(queries) * size_of::<u64>() as u64,
            );
            let note = move |mapped: Result<(), _>| is_mapped.store(mapped.is_ok(), Ordering::Release);
            encoder.map_buffer_on_submit(&reading.buffer, wgpu::MapMode::Read, .., note);
            reading.receipt = Some(receipt.clone());
            gpu::checked(device, || encoder.finish()).ok()
        })?
    }
}
