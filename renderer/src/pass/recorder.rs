//! What a pass records with.

use std::ops::Range;

use crate::gpu::{IndirectWriter, layouts};
use crate::sort::{Draw, StateId};
use crate::{DrawRun, Renderable, RenderableHandle, View};

/// All that is set between two draws.
#[derive(Clone, Copy)]
pub(crate) struct DrawState<'a> {
    pub(crate) pipeline: &'a wgpu::RenderPipeline,
    pub(crate) textures: Option<&'a wgpu::BindGroup>,
    pub(crate) effect: Option<&'a wgpu::BindGroup>,
    pub(crate) renderable: &'a dyn Renderable,
    pub(crate) renderable_handle: RenderableHandle,
}

/// The sorted draws of one piece of a pass, and what they refer to.
pub(crate) struct RunSource<'a> {
    pub(crate) draws: &'a [Draw],
    pub(crate) state_of: &'a dyn Fn(StateId) -> DrawState<'a>,
    /// With the offset of the view's uniforms.
    pub(crate) view_group: (&'a wgpu::BindGroup, u32),
    pub(crate) tables: &'a wgpu::BindGroup,
    pub(crate) instances: (&'a wgpu::Buffer, Range<u64>),
}

/// An open wgpu render pass, with the sorted draws that belong in it.
pub struct PassRecorder<'a> {
    pub(crate) pass: wgpu::RenderPass<'static>,
    pub(crate) view: &'a View,
    pub(crate) is_first_piece: bool,
    pub(crate) source: RunSource<'a>,
    pub(crate) indirect: IndirectWriter<'a>,
}

impl PassRecorder<'_> {
    /// The view being drawn.
    pub fn view(&self) -> &View {
        self.view
    }

    /// A long pass is split over workers. This is true for one piece, the one that runs first.
    pub fn is_first_piece(&self) -> bool {
        self.is_first_piece
    }

    /// The wgpu pass, for commands of the pass's own.
    pub fn pass(&mut self) -> &mut wgpu::RenderPass<'static> {
        &mut self.pass
    }

    /// Draws this piece's pairs, setting only the state that differs from one run to the next.
    pub fn draw_queue(&mut self) {
        let Self { pass, source, indirect, .. } = self;
        if source.draws.is_empty() {
            return;
        }
        pass.set_bind_group(layouts::VIEW_GROUP, source.view_group.0, &[source.view_group.1]);
        pass.set_bind_group(layouts::TABLES_GROUP, source.tables, &[]);
        pass.set_vertex_buffer(0, source.instances.0.slice(source.instances.1.clone()));

        let mut previous: Option<DrawState<'_>> = None;
        for draws in source.draws.chunk_by(|a, b| a.state == b.state) {
            let state = (source.state_of)(draws[0].state);
            if previous.is_none_or(|previous| !std::ptr::eq(previous.pipeline, state.pipeline)) {
                pass.set_pipeline(state.pipeline);
            }
            // wgpu skips a bind group that is already set.
            for (index, group) in [(layouts::TEXTURES_GROUP, state.textures), (layouts::EFFECT_GROUP, state.effect)] {
                if group.is_some() {
                    pass.set_bind_group(index, group, &[]);
                }
            }
            if previous.is_none_or(|previous| previous.renderable_handle != state.renderable_handle) {
                state.renderable.bind(pass);
            }
            state.renderable.draw(&mut DrawRun { pass, draws, indirect });
            previous = Some(state);
        }
    }
}
