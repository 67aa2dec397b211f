//! Records a frame's command buffers, side by side.

use wgpu::{BufferUsages, LoadOp, StoreOp, WriteOnly};

use super::ProcessSettings;
use super::attachments::AttachmentPool;
use super::cull::Views;
use super::pipelines::Pipelines;
use super::recipe::Recipe;
use super::schedule::{Job, Piece, Policy, Schedule};
use super::sorting::Lists;
use super::uniforms::ViewUniforms;
use crate::gpu::{self, IndirectWriter, Staging, layouts};
use crate::pass::RunSource;
use crate::{FrameError, Output, PassRecorder, Scene, color};

/// What the earlier stages have made of a frame.
pub(super) struct Frame<'a> {
    pub(super) device: &'a wgpu::Device,
    pub(super) scene: &'a Scene,
    pub(super) recipe: &'a Recipe,
    pub(super) pipelines: &'a Pipelines,
    pub(super) views: &'a Views,
    pub(super) lists: &'a Lists,
    pub(super) settings: ProcessSettings,
}

pub(super) struct Recorder {
    schedule: Schedule,
    attachments: AttachmentPool,
    data: FrameData,
    largest_buffer: u64,
    finished: Vec<Option<wgpu::CommandBuffer>>,
}

/// Uniforms, instances and draw arguments. A frame's first command fills it, so frames that wait
/// for one submit can share it.
struct FrameData {
    buffer: wgpu::Buffer,
    view_group: wgpu::BindGroup,
}

impl FrameData {
    fn new(device: &wgpu::Device, bytes: u64) -> Self {
        let buffer = gpu::buffer(
            device,
            "frame data",
            bytes,
            BufferUsages::UNIFORM | BufferUsages::VERTEX | BufferUsages::INDIRECT,
        );
        let size = wgpu::BufferSize::new(size_of::<ViewUniforms>() as u64);
        let uniforms = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffer, offset: 0, size });
        Self { view_group: gpu::bind_group(device, "view", &layouts::view(device), [uniforms]), buffer }
    }
}

impl Recorder {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            schedule: Schedule::default(),
            attachments: AttachmentPool::default(),
            data: FrameData::new(device, 1 << 16),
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
        let mut finished = std::mem::take(&mut self.finished);
        finished.resize_with(self.schedule.jobs.len(), || None);
        let mut indirect_draws = 0;
        if self.schedule.bytes > 0 {
            let mut staged = staging.allocate(self.schedule.bytes as u64, self.largest_buffer);
            staged.copy(uploads, 0..self.schedule.bytes, &self.data.buffer, 0);
            let mut memory = staged.bytes.slice(..self.schedule.bytes);
            for (view, lens) in frame.views.iter() {
                let uniforms = ViewUniforms::new(view, lens, frame.scene.lighting());
                take(&mut memory, ViewUniforms::STRIDE)
                    .slice(..size_of_val(&uniforms))
                    .copy_from_slice(bytemuck::bytes_of(&uniforms));
            }
            indirect_draws = self.run_jobs(frame, &self.schedule.jobs, memory, &mut finished);
        }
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
        self.schedule.plan(frame.lists.all(), frame.recipe, frame.views.iter().len() * ViewUniforms::STRIDE, policy);
        let (bytes, limit) = (self.schedule.bytes as u64, self.largest_buffer);
        if bytes > limit {
            return Err(FrameError::TooLarge { bytes, limit });
        }
        if bytes > self.data.buffer.size() {
            self.data = FrameData::new(frame.device, bytes.next_power_of_two().min(limit));
        }
        self.attachments.prepare(frame.device, frame.views.iter().map(|(view, _)| view.target.size()));
        Ok(())
    }

    /// Halves `jobs`, and their `memory`, until each has a worker.
    fn run_jobs(
        &self,
        frame: &Frame<'_>,
        jobs: &[Job],
        mut memory: WriteOnly<'_, [u8]>,
        finished: &mut [Option<wgpu::CommandBuffer>],
    ) -> usize {
        if let [job] = jobs {
            let _span = tracing::info_span!("record task").entered();
            let mut encoder = frame.device.create_command_encoder(&Default::default());
            let mut indirect_draws = 0;
            for piece in &self.schedule.pieces[job.pieces.clone()] {
                indirect_draws += self.record_piece(frame, piece, &mut encoder, take(&mut memory, piece.bytes().len()));
            }
            // This is where wgpu validates and calls the driver, so it belongs on the worker.
            finished[0] = Some(tracing::info_span!("finish").in_scope(|| encoder.finish()));
            indirect_draws
        } else {
            let (jobs, finished) = (jobs.split_at(jobs.len() / 2), finished.split_at_mut(jobs.len() / 2));
            let start = |jobs: &[Job]| self.schedule.pieces[jobs[0].pieces.start].bytes().start;
            let memory = memory.split_at(start(jobs.1) - start(jobs.0));
            let (first, second) = rayon::join(
                || self.run_jobs(frame, jobs.0, memory.0, finished.0),
                || self.run_jobs(frame, jobs.1, memory.1, finished.1),
            );
            first + second
        }
    }

    fn record_piece(
        &self,
        frame: &Frame<'_>,
        piece: &Piece,
        encoder: &mut wgpu::CommandEncoder,
        mut memory: WriteOnly<'_, [u8]>,
    ) -> usize {
        let list = &frame.lists.all()[piece.list];
        let (baked, table, (view, _)) =
            (&frame.recipe.passes[list.pass], frame.lists.table(list), frame.views.get(list.view));
        let _span = tracing::info_span!("record pass", pass = baked.plan.name, view = list.view).entered();
        let view_group = (&self.data.view_group, (list.view * ViewUniforms::STRIDE) as u32);

        let mut pass = self.begin_pass(frame, piece, encoder);
        if piece.is_first {
            let instances = bytemuck::cast_slice(&list.sorted.instances);
            take(&mut memory, piece.instances.len()).copy_from_slice(&instances[..piece.instances.len()]);
            if let Some(screen) = table.screen {
                pass.set_pipeline(frame.pipelines.get(screen));
                pass.set_bind_group(layouts::VIEW_GROUP, view_group.0, &[view_group.1]);
                pass.set_bind_group(
                    layouts::TEXTURES_GROUP,
                    &self.attachments.get(view.target.size()).screen_input,
                    &[],
                );
                pass.draw(0..3, 0..1);
            }
        }
        let state_of = |state| table.resolve(state, frame.scene, frame.pipelines);
        let mut recorder = PassRecorder {
            pass,
            view,
            is_first_piece: piece.is_first,
            source: RunSource {
                draws: &list.sorted.draws[piece.draws.clone()],
                state_of: &state_of,
                view_group,
                tables: &frame.scene.tables,
                instances: (&self.data.buffer, piece.instances.start as u64..piece.instances.end as u64),
            },
            indirect: IndirectWriter {
                memory: memory.slice(..),
                buffer: &self.data.buffer,
                offset: piece.indirect.start as u64,
                written: 0,
            },
        };
        baked.visitor.record(&mut recorder);
        recorder.indirect.written
    }

    fn begin_pass(
        &self,
        frame: &Frame<'_>,
        piece: &Piece,
        encoder: &mut wgpu::CommandEncoder,
    ) -> wgpu::RenderPass<'static> {
        let list = &frame.lists.all()[piece.list];
        let (baked, table, (view, _)) =
            (&frame.recipe.passes[list.pass], frame.lists.table(list), frame.views.get(list.view));
        let attachments = self.attachments.get(view.target.size());
        let encodes = table.occasion.color_format.is_some_and(color::needs_srgb_encoding);
        let background = if encodes {
            view.background.map(color::linear_to_srgb).with_w(view.background.w)
        } else {
            view.background
        };
        let [r, g, b, a] = background.as_dvec4().to_array();
        let load = if piece.is_first && baked.clears_output {
            LoadOp::Clear(wgpu::Color { r, g, b, a })
        } else {
            LoadOp::Load
        };
        let color = baked.plan.output.map(|output| {
            let view = if output == Output::Hdr { &attachments.hdr } else { view.target.view() };
            let ops = wgpu::Operations { load, store: StoreOp::Store };
            Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
        });
        let depth = baked.plan.depth.then_some(wgpu::RenderPassDepthStencilAttachment {
            view: &attachments.depth,
            depth_ops: Some(wgpu::Operations {
                load: if piece.clears_depth { LoadOp::Clear(0.0) } else { LoadOp::Load },
                store: if piece.keeps_depth { StoreOp::Store } else { StoreOp::Discard },
            }),
            stencil_ops: None,
        });
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some(&baked.plan.name),
            color_attachments: color.as_slice(),
            depth_stencil_attachment: depth,
            ..Default::default()
        };
        encoder.begin_render_pass(&descriptor).forget_lifetime()
    }
}

/// The first `bytes` of `memory`, which keeps the rest.
fn take<'a>(memory: &mut WriteOnly<'a, [u8]>, bytes: usize) -> WriteOnly<'a, [u8]> {
    memory.split_off(..bytes).expect("the schedule measured the frame")
}
