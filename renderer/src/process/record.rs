//! Records a frame's command buffers, side by side.

use std::sync::atomic::Ordering;

use wgpu::{BufferUsages, WriteOnly};

use super::bakes::Bakes;
use super::fittings::{Fitter, Fittings, Order};
use super::list::List;
use super::lists::Lists;
use super::pipelines::Pipelines;
use super::render_pass::Job;
use super::schedule::{self, Policy, Schedule};
use super::supplies::Supplies;
use super::timing::Stopwatch;
use super::uniforms::{Moment, ViewUniforms};
use super::views::{FrameView, Setting, Views};
use super::{GpuPass, ProcessSettings};
use crate::gpu::{self, IndirectWriter, Receipt, Staging};
use crate::recipe::bake::Baked;
use crate::{FrameError, Resources};

/// What the earlier stages have made of a frame.
pub(super) struct Frame<'a> {
    pub(super) setting: Setting<'a>,
    pub(super) bakes: &'a Bakes,
    pub(super) pipelines: &'a Pipelines,
    pub(super) views: &'a Views,
    pub(super) lists: &'a Lists,
}

impl Frame<'_> {
    pub(super) fn fittings(&self, view: usize) -> &Fittings {
        let FrameView { state, bake, .. } = &self.views.all[view];
        state.as_ref().map_or(&self.bakes[*bake].fittings, |state| &state.fittings)
    }
}

pub(super) struct Recorder {
    device: wgpu::Device,
    schedule: Schedule,
    pub(super) stopwatch: Option<Stopwatch>,
    fitter: Fitter,
    /// Uniforms, instances and draw arguments. A frame's first commands fill it, so frames that wait
    /// for one submit can share it.
    data: wgpu::Buffer,
    /// The views' uniforms, as they begin `data`.
    uniforms: Vec<u8>,
    constants: Vec<u8>,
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
            stopwatch: None,
            device: device.clone(),
            fitter: Fitter::new(device),
            constants: Vec::new(),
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
        if self.schedule.jobs.is_empty() {
            return Ok(0);
        }
        let mut staged = staging.allocate(self.schedule.bytes as u64, self.largest_buffer);
        staged.copy(uploads, 0..self.schedule.bytes, &self.data, 0);
        let (mut uniforms, memory) = staged.bytes(0..self.schedule.bytes).split_at(self.uniforms.len());
        uniforms.copy_from_slice(&self.uniforms);

        let mut finished = std::mem::take(&mut self.finished);
        finished.resize_with(self.schedule.jobs.len(), || None);
        let indirect_draws = self.run_jobs(frame, &self.schedule.jobs, memory, &mut finished)?;
        recorded.extend(finished.drain(..).flatten());
        self.finished = finished;
        Ok(indirect_draws)
    }

    /// Takes in the device's times for earlier frames, and starts or stops asking for them.
    pub(super) fn wind_stopwatch(&mut self, is_wanted: bool, queue: &wgpu::Queue) {
        if is_wanted && self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            self.stopwatch.get_or_insert_with(|| Stopwatch::new(&self.device, queue)).collect();
        } else {
            self.stopwatch = None;
        }
    }

    /// The commands that send back the device's times for this frame.
    pub(super) fn read_stopwatch(&mut self, lists: &Lists, receipt: &Receipt) -> Option<wgpu::CommandBuffer> {
        let timed =
            self.schedule.pieces.iter().filter(|piece| piece.timer.is_some()).map(|piece| &lists.all()[piece.list]);
        let passes = timed.map(|list| GpuPass {
            view: list.view,
            pass: list.baked.passes[list.pass].name.clone(),
            nanoseconds: 0..0,
        });
        self.stopwatch.as_mut()?.read(&self.device, passes, receipt)
    }

    /// Shares the lists out, and makes room for their data.
    pub(super) fn plan(&mut self, lists: &Lists, views: &Views, settings: ProcessSettings) -> Result<(), FrameError> {
        let policy = Policy {
            times_passes: settings.times_passes,
            multi_draw: settings.multi_draw && self.device.features().contains(IndirectWriter::FEATURES),
            cost_per_worker: settings.draws_per_worker.max(1) as usize,
            threads: rayon::current_num_threads(),
        };
        self.uniforms.resize(views.order.len() * ViewUniforms::STRIDE, 0);
        self.schedule.plan(lists.all(), self.uniforms.len(), policy);
        let (bytes, limit) = (self.schedule.bytes as u64, self.largest_buffer);
        if bytes > limit {
            return Err(FrameError::TooLarge { bytes, limit });
        }
        if bytes > self.data.size() {
            self.data = frame_data(&self.device, bytes.next_power_of_two().min(limit));
        }
        Ok(())
    }

    /// Gives each view its constants, supplies, fittings and uniforms.
    pub(super) fn equip(
        &mut self,
        (views, bakes, setting): (&mut Views, &mut Bakes, Setting<'_>),
        staging: &mut Staging,
        uploads: &mut wgpu::CommandEncoder,
    ) -> Result<(), FrameError> {
        let (time, lighting, no_supplies) = (setting.scene.time(), setting.scene.lighting(), Supplies::default());
        for (&index, place) in views.order.iter().zip(self.uniforms.chunks_mut(ViewUniforms::STRIDE)) {
            let FrameView { view, lens, bake, baked, state, .. } = &mut views.all[index];
            let (bake, resources) = (&mut bakes[*bake], &setting.recipe_of(view).resources);
            if !std::mem::replace(&mut bake.is_sent, true) {
                write_constants(baked, resources, &mut self.constants)?;
                staging.send(uploads, &self.constants, &bake.constants, 0);
            }
            let now = Moment { lens: *lens, origin: setting.scene.origin(), size: view.target.size(), time };
            let (fittings, supplies, owners, previous) = match state {
                Some(state) => {
                    state.supplies.upload((baked, resources), &self.device, staging, uploads)?;
                    let owners = [state.number, state.number_beneath];
                    (&mut state.fittings, &state.supplies, owners, state.previous.replace(now))
                }
                None => (&mut bake.fittings, &no_supplies, [0; 2], None),
            };
            let (constants, frame_data, target, depth) =
                (&bake.constants, &self.data, &view.target, view.depth.as_ref());
            self.fitter
                .fit(fittings, &Order { baked, resources, constants, frame_data, target, depth, supplies, owners })?;
            let uniforms = ViewUniforms::new(view, now, previous, lighting);
            place[..size_of_val(&uniforms)].copy_from_slice(bytemuck::bytes_of(&uniforms));
        }
        self.fitter.drop_unused();
        Ok(())
    }

    /// Halves `jobs`, and their `memory`, until each has a worker.
    fn run_jobs(
        &self,
        frame: &Frame<'_>,
        jobs: &[schedule::Job],
        memory: WriteOnly<'_, [u8]>,
        finished: &mut [Option<wgpu::CommandBuffer>],
    ) -> Result<usize, FrameError> {
        if let [job] = jobs {
            let _span = tracing::info_span!("record task").entered();
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut job_state = Job {
                frame,
                policy: self.schedule.policy,
                queries: self.stopwatch.as_ref().map(|it| &it.queries),
                data: &self.data,
                memory,
                indirect_draws: 0,
            };
            let pieces = &self.schedule.pieces[job.pieces.clone()];
            job_state.record(pieces, &mut encoder);
            // This is where wgpu validates and calls the driver, so it belongs on the worker. The host's error
            // scopes don't reach here, and wgpu's default handler would panic.
            let commands = tracing::info_span!("finish").in_scope(|| gpu::checked(&self.device, || encoder.finish()));
            finished[0] =
                Some(commands.map_err(|cause| FrameError::Commands { passes: suspects(frame, pieces), cause })?);
            Ok(job_state.indirect_draws)
        } else {
            let (jobs, finished) = (jobs.split_at(jobs.len() / 2), finished.split_at_mut(jobs.len() / 2));
            let start = |jobs: &[schedule::Job]| self.schedule.pieces[jobs[0].pieces.start].bytes().start;
            let memory = memory.split_at(start(jobs.1) - start(jobs.0));
            let (first, second) = rayon::join(
                || self.run_jobs(frame, jobs.0, memory.0, finished.0),
                || self.run_jobs(frame, jobs.1, memory.1, finished.1),
            );
            Ok(first? + second?)
        }
    }
}

/// The passes among `pieces` that have commands of their own. If none has, a renderable of any may be at fault.
fn suspects(frame: &Frame<'_>, pieces: &[schedule::Piece]) -> Vec<String> {
    let lists = pieces.iter().map(|piece| &frame.lists.all()[piece.list]);
    let has_own = |list: &List| list.has_own_commands.load(Ordering::Relaxed);
    let has_any_own = lists.clone().any(has_own);
    let names =
        lists.filter(|list| has_own(list) == has_any_own).map(|list| list.baked.passes[list.pass].name.to_string());
    names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn write_constants(baked: &Baked, resources: &Resources, bytes: &mut Vec<u8>) -> Result<(), FrameError> {
    bytes.resize(baked.constant_bytes(), 0);
    for constants in &baked.constants {
        let entry = &resources.entries[constants.resource];
        if !(constants.write)(&*entry.value, &mut bytes[constants.bytes.clone()]) {
            let cause = "it holds a value that is not a number between -1e15 and 1e15".into();
            return Err(FrameError::Resource { name: entry.name.clone(), cause });
        }
    }
    Ok(())
}
