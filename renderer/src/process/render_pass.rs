//! One worker's share of the recording: opens wgpu render passes and hands them to the passes.

use std::sync::atomic::Ordering;
use std::time::Instant;

use arrayvec::ArrayVec;
use glam::Vec4;
use wgpu::{LoadOp, Operations, StoreOp, WriteOnly};

use super::list::List;
use super::record::Frame;
use super::schedule::{Piece, Policy};
use super::uniforms::ViewUniforms;
use super::views::FrameView;
use crate::gpu::{IndirectWriter, copy_in_parallel, layouts};
use crate::pass::{DrawState, RunSource, StateSource};
use crate::recipe::bake::{Attachment, Segment, Storage};
use crate::renderable::StateId;
use crate::{PassContext, PassRecorder, Rect, TargetSize, ViewOutput, color};

/// The most that wgpu allows on any device.
const MOST_COLOR_TARGETS: usize = 8;

pub(super) struct Job<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) policy: Policy,
    pub(super) queries: Option<&'a wgpu::QuerySet>,
    pub(super) data: &'a wgpu::Buffer,
    /// What is left of its pieces' part of `data`.
    pub(super) memory: WriteOnly<'a, [u8]>,
    pub(super) indirect_draws: usize,
}

struct States<'a>(&'a Frame<'a>, &'a List);

impl StateSource for States<'_> {
    #[inline]
    fn state(&self, id: StateId) -> DrawState<'_> {
        let Self(frame, list) = self;
        frame.lists.table(list).expect("only visits have draws").resolve(id, frame.setting.scene, frame.pipelines)
    }
}

impl Job<'_> {
    pub(super) fn record(&mut self, pieces: &[Piece], encoder: &mut wgpu::CommandEncoder) {
        // Only a whole wgpu pass can be timed on every device.
        let is_timed = self.policy.times_passes;
        for pieces in pieces.chunk_by(|_, next| !next.opens && !is_timed) {
            let started = self.policy.times_passes.then(Instant::now);
            let list = &self.frame.lists.all()[pieces[0].list];
            let (baked, segment) = (&list.baked, &list.baked.segments[pieces[0].segment]);
            if segment.attachments().next().is_none() {
                let _span = tracing::info_span!("record pass", pass = &*baked.passes[list.pass].name, view = list.view)
                    .entered();
                self.stamp(encoder, pieces[0].timer.map(|timer| 2 * timer));
                list.has_own_commands.store(true, Ordering::Relaxed);
                self.with_context(&pieces[0], |context| {
                    baked.passes[list.pass].call(|it| it.encode(encoder, &context))
                });
                self.stamp(encoder, pieces[0].timer.map(|timer| 2 * timer + 1));
            } else {
                let mut pass = self.begin(segment, pieces, encoder);
                self.confine(&pieces[0], &mut pass, false);
                pieces.iter().for_each(|piece| self.record_piece(piece, &mut pass));
            }
            if let Some(started) = started {
                list.record_nanoseconds.fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
            }
        }
    }

    /// Not every device can write a time between wgpu passes, so this makes an empty one.
    fn stamp(&self, encoder: &mut wgpu::CommandEncoder, query: Option<u32>) {
        if let Some(query_set) = self.queries.filter(|_| query.is_some()) {
            let writes = wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: query,
            };
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) });
        }
    }

    fn with_context<T>(&self, piece: &Piece, work: impl FnOnce(PassContext<'_>) -> T) -> T {
        let list = &self.frame.lists.all()[piece.list];
        let (pass, fittings) = (&list.baked.passes[list.pass], self.frame.fittings(list.view));
        let texture_of = |image: usize| fittings.textures[image].as_ref().map(|texture| texture.sampled.clone());
        let view = &self.frame.views.all[list.view].view;
        let resources = &self.frame.setting.recipe_of(view).resources;
        work(PassContext { view, resources, inputs: &pass.inputs, outputs: &pass.outputs, texture_of: &texture_of })
    }

    fn record_piece(&mut self, piece: &Piece, pass: &mut wgpu::RenderPass<'static>) {
        let Frame { setting, pipelines, lists, views, .. } = self.frame;
        let list = &lists.all()[piece.list];
        let baked = &list.baked;
        let _span =
            tracing::info_span!("record pass", pass = &*baked.passes[list.pass].name, view = list.view).entered();
        let group = self.frame.fittings(list.view).groups[list.pass].as_ref().expect("a pass that records has one");
        let view_group = (group, (views.all[list.view].turn * ViewUniforms::STRIDE) as u32);

        let mut memory = self.memory.split_off(..piece.bytes().len()).expect("the schedule measured the frame");
        if piece.brings_instances {
            let (instances, rest) = memory.split_at(piece.instances.len());
            copy_in_parallel(lists.instances(list), instances);
            memory = rest;
        }
        if let Some(screen) = list.screen.filter(|_| piece.is_first).and_then(|screen| pipelines.get(screen)) {
            pass.set_pipeline(screen);
            pass.set_bind_group(layouts::VIEW_GROUP, view_group.0, &[view_group.1]);
            pass.draw(0..3, 0..1);
        }
        let state_of = States(self.frame, list);
        self.indirect_draws += self.with_context(piece, |context| {
            let source = RunSource {
                draws: &list.sorted.draws[piece.draws.clone()],
                state_of: &state_of,
                view_group,
                lens: &views.all[list.view].lens,
                tables: &setting.scene.tables,
                instances: (self.data, piece.instances.start as u64..piece.instances.end as u64),
            };
            let indirect = IndirectWriter {
                memory: memory.slice(..),
                buffer: self.data,
                offset: piece.indirect.start as u64,
                multi_draw: self.policy.multi_draw,
                written: 0,
            };
            let mut recorder =
                PassRecorder { pass, context, is_first_piece: piece.is_first, source, indirect, was_lent: false };
            baked.passes[list.pass].call(|visitor| visitor.record(&mut recorder));
            let PassRecorder { was_lent, indirect: IndirectWriter { written, .. }, .. } = recorder;
            // The next pass may share this wgpu pass, and must not inherit a viewport.
            if was_lent {
                list.has_own_commands.store(true, Ordering::Relaxed);
                self.confine(piece, pass, true);
            }
            written
        });
    }

    /// Keeps drawing to the view's viewport and region. A new wgpu pass covers its whole texture.
    fn confine(&self, piece: &Piece, pass: &mut wgpu::RenderPass<'_>, was_disturbed: bool) {
        let list = &self.frame.lists.all()[piece.list];
        let FrameView { view, baked, .. } = &self.frame.views.all[list.view];
        let Some(attachment) = baked.segments[piece.segment].attachments().next() else { return };
        let image = &baked.images[attachment.image];
        let viewport = match image.storage {
            Storage::Screen => view.target.rect(),
            _ => Rect { size: image.size.pixels(view.target.size()), ..Rect::default() },
        };
        let scissor = match (view.region, image.size) {
            (Some(region), TargetSize::Relative(share)) => {
                let corners = [(region.origin.as_vec2() * share).floor(), (region.end().as_vec2() * share).ceil()];
                let [start, end] = corners.map(|corner| viewport.origin + corner.as_uvec2().min(viewport.size));
                Rect::between(start, end)
            }
            _ => viewport,
        };
        if was_disturbed || scissor != viewport || view.target.is_viewport() {
            let (origin, size) = (viewport.origin.as_vec2(), viewport.size.as_vec2());
            pass.set_viewport(origin.x, origin.y, size.x, size.y, 0.0, 1.0);
            pass.set_scissor_rect(scissor.origin.x, scissor.origin.y, scissor.size.x, scissor.size.y);
        }
    }

    /// Where a segment is split, only its first part clears and only its last discards or resolves.
    fn begin(
        &self,
        segment: &Segment,
        pieces: &[Piece],
        encoder: &mut wgpu::CommandEncoder,
    ) -> wgpu::RenderPass<'static> {
        let Frame { views, lists, .. } = self.frame;
        let (list, opens, closes) = (&lists.all()[pieces[0].list], pieces[0].opens, pieces[pieces.len() - 1].closes);
        let (FrameView { view, baked, .. }, fittings) = (&views.all[list.view], self.frame.fittings(list.view));
        let background = if view.output == ViewOutput::Overlay { Vec4::ZERO } else { view.background };
        let texture =
            |image: usize| fittings.textures[image].as_ref().map_or(view.target.view(), |texture| &texture.attachment);
        let clear_value = |attachment: &Attachment| {
            let image = &baked.images[attachment.image];
            let encodes = image.format.is_none() && color::needs_srgb_encoding(view.target.format());
            let value = image.clear.unwrap_or(background);
            (opens && attachment.clears)
                .then(|| if encodes { value.map(color::linear_to_srgb).with_w(value.w) } else { value })
        };
        let store =
            |attachment: &Attachment| if attachment.stores || !closes { StoreOp::Store } else { StoreOp::Discard };

        let colors = segment.colors.iter().map(|attachment| {
            let clear = |value: Vec4| {
                let [r, g, b, a] = value.as_dvec4().to_array();
                LoadOp::Clear(wgpu::Color { r, g, b, a })
            };
            Some(wgpu::RenderPassColorAttachment {
                view: texture(attachment.image),
                depth_slice: None,
                resolve_target: attachment.resolves_to.filter(|_| closes).map(texture),
                ops: Operations { load: clear_value(attachment).map_or(LoadOp::Load, clear), store: store(attachment) },
            })
        });
        let depth = segment.depth.as_ref().map(|attachment| {
            let (clear, store) = (clear_value(attachment), store(attachment));
            let has_stencil = baked.images[attachment.image].format.is_some_and(|format| format.has_stencil_aspect());
            wgpu::RenderPassDepthStencilAttachment {
                view: texture(attachment.image),
                depth_ops: Some(Operations {
                    load: clear.map_or(LoadOp::Load, |value| LoadOp::Clear(value.x.clamp(0.0, 1.0))),
                    store,
                }),
                stencil_ops: has_stencil
                    .then_some(Operations { load: clear.map_or(LoadOp::Load, |_| LoadOp::Clear(0)), store }),
            }
        });
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some(&baked.passes[list.pass].name),
            color_attachments: &colors.collect::<ArrayVec<_, MOST_COLOR_TARGETS>>(),
            depth_stencil_attachment: depth,
            timestamp_writes: self.queries.zip(pieces[0].timer).map(|(query_set, timer)| {
                wgpu::RenderPassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(2 * timer),
                    end_of_pass_write_index: Some(2 * timer + 1),
                }
            }),
            ..Default::default()
        };
        encoder.begin_render_pass(&descriptor).forget_lifetime()
    }
}
