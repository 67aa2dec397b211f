//! Records a frame's command buffers, side by side.

use wgpu::{BufferUsages, WriteOnly};

use super::ProcessSettings;
use super::cull::Views;
use super::pipelines::Pipelines;
use super::render_pass::Job;
use super::schedule::{self, Policy, Schedule};
use super::sorting::Lists;
use super::uniforms::{Moment, ViewUniforms};
use super::view_state::{Sources, ViewStates};
use crate::gpu::{self, IndirectWriter, Staging};
use crate::recipe::bake::Baked;
use crate::{FrameError, Recipe, Scene};

/// What the earlier stages have made of a frame.
pub(super) struct Frame<'a> {
    pub(super) device: &'a wgpu::Device,
    pub(super) scene: &'a Scene,
    pub(super) recipe: &'a Recipe,
    pub(super) baked: &'a Baked,
    pub(super) pipelines: &'a Pipelines,
    pub(super) views: &'a Views,
    pub(super) lists: &'a Lists,
    pub(super) settings: ProcessSettings,
}

pub(super) struct Recorder {
    schedule: Schedule,
    pub(super) states: ViewStates,
    /// Constants, uniforms, instances and draw arguments. A frame's first command fills it, so
    /// frames that wait for one submit can share it.
    data: wgpu::Buffer,
    /// The constants and the views' uniforms, as they begin `data`.
    uniforms: Vec<u8>,
    largest_buffer: u64,
    finished: Vec<Option<wgpu::CommandBuffer>>,
}

fn frame_data(device: &wgpu::Device, bytes: u64) -> wgpu::Buffer {
    gpu::buffer(device, "frame data", bytes, BufferUsages::UNIFORM | BufferUsages::VERTEX | BufferUsages::INDIRECT)
}

impl Recorder {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            schedule: Schedule::default(),
            states: ViewStates::new(device),
            data: frame_data(device, 1 << 16),
            uniforms: Vec::new(),
            largest_buffer: device.limits().max_buffer_size,
            finished: Vec::new(),
        }
    }

    /// Appends the passes' command buffers to `recorded`, to follow `uploads`. Returns how many
    /// draws were indirect.
    pub(super) fn record(
        &mut self,
        frame: &Frame<'_>,
        staging: &mut Staging,
        uploads: &mut wgpu::CommandEncoder,
        recorded: &mut Vec<wgpu::CommandBuffer>,
    ) -> Result<usize, FrameError> {
        self.prepare(frame)?;
        if self.schedule.jobs.is_empty() {
            return Ok(0);
        }
        self.write_uniforms(frame)?;
        let mut staged = staging.allocate(self.schedule.bytes as u64, self.largest_buffer);
        staged.copy(uploads, 0..self.schedule.bytes, &self.data, 0);
        let (mut uniforms, memory) = staged.bytes.slice(..self.schedule.bytes).split_at(self.uniforms.len());
        uniforms.copy_from_slice(&self.uniforms);

        let mut finished = std::mem::take(&mut self.finished);
        finished.resize_with(self.schedule.jobs.len(), || None);
        let indirect_draws = self.run_jobs(frame, &self.schedule.jobs, memory, &mut finished);
        recorded.extend(finished.drain(..).flatten());
        self.finished = finished;
        Ok(indirect_draws)
    }

    fn prepare(&mut self, frame: &Frame<'_>) -> Result<(), FrameError> {
        let policy = Policy {
            multi_draw: frame.settings.multi_draw && frame.device.features().contains(IndirectWriter::FEATURES),
            cost_per_worker: frame.settings.draws_per_worker.max(1) as usize,
            threads: rayon::current_num_threads(),
        };
        self.uniforms.resize(frame.baked.constant_bytes() + frame.views.iter().len() * ViewUniforms::STRIDE, 0);
        self.schedule.plan(frame.lists.all(), frame.baked, self.uniforms.len(), policy);
        let (bytes, limit) = (self.schedule.bytes as u64, self.largest_buffer);
        if bytes > limit {
            return Err(FrameError::TooLarge { bytes, limit });
        }
        if bytes > self.data.size() {
            self.data = frame_data(frame.device, bytes.next_power_of_two().min(limit));
        }
        let sources =
            Sources { device: frame.device, recipe: frame.recipe, baked: frame.baked, frame_data: &self.data };
        self.states.prepare(frame.views.identities(frame.scene), &sources)
    }

    fn write_uniforms(&mut self, frame: &Frame<'_>) -> Result<(), FrameError> {
        for constants in &frame.baked.constants {
            let entry = &frame.recipe.resources.entries[constants.resource];
            if !(constants.write)(&*entry.value, &mut self.uniforms[constants.bytes.clone()]) {
                let cause = "it holds a value that is not a number between -1e15 and 1e15".into();
                return Err(FrameError::Resource { name: entry.name.clone(), cause });
            }
        }
        let (time, places) =
            (frame.scene.time(), self.uniforms[frame.baked.constant_bytes()..].chunks_mut(ViewUniforms::STRIDE));
        for (index, (&(ref view, lens), place)) in frame.views.iter().zip(places).enumerate() {
            let now = Moment { lens, size: view.target.size(), time };
            let uniforms = ViewUniforms::new(view, now, self.states.get(index).previous, frame.scene.lighting());
            place[..size_of_val(&uniforms)].copy_from_slice(bytemuck::bytes_of(&uniforms));
            self.states.remember(index, now);
        }
        Ok(())
    }

    /// Halves `jobs`, and their `memory`, until each has a worker.
    fn run_jobs(
        &self,
        frame: &Frame<'_>,
        jobs: &[schedule::Job],
        memory: WriteOnly<'_, [u8]>,
        finished: &mut [Option<wgpu::CommandBuffer>],
    ) -> usize {
        if let [job] = jobs {
            let _span = tracing::info_span!("record task").entered();
            let mut encoder = frame.device.create_command_encoder(&Default::default());
            let mut job_state = Job { frame, states: &self.states, data: &self.data, memory, indirect_draws: 0 };
            job_state.record(&self.schedule.pieces[job.pieces.clone()], &mut encoder);
            // This is where wgpu validates and calls the driver, so it belongs on the worker.
            finished[0] = Some(tracing::info_span!("finish").in_scope(|| encoder.finish()));
            job_state.indirect_draws
        } else {
            let (jobs, finished) = (jobs.split_at(jobs.len() / 2), finished.split_at_mut(jobs.len() / 2));
            let start = |jobs: &[schedule::Job]| self.schedule.pieces[jobs[0].pieces.start].bytes().start;
            let memory = memory.split_at(start(jobs.1) - start(jobs.0));
            let (first, second) = rayon::join(
                || self.run_jobs(frame, jobs.0, memory.0, finished.0),
                || self.run_jobs(frame, jobs.1, memory.1, finished.1),
            );
            first + second
        }
    }
}
