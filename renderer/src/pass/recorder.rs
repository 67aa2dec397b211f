//! What a pass records with.

use std::any::Any;
use std::ops::Range;

use crate::gpu::{IndirectWriter, layouts};
use crate::recipe::bake::Bound;
use crate::renderable::{Draw, StateId};
use crate::{DrawRun, Renderable, RenderableHandle, Resources, View};

/// All that is set between two draws.
#[derive(Clone, Copy)]
pub(crate) struct DrawState<'a> {
    pub(crate) pipeline: &'a wgpu::RenderPipeline,
    pub(crate) stencil_reference: Option<u32>,
    pub(crate) textures: Option<&'a wgpu::BindGroup>,
    pub(crate) effect: Option<&'a wgpu::BindGroup>,
    pub(crate) renderable: &'a dyn Renderable,
    pub(crate) renderable_handle: RenderableHandle,
}

pub(crate) trait StateSource {
    fn state(&self, id: StateId) -> DrawState<'_>;
}

/// The sorted draws of one piece of a pass, and what they refer to.
pub(crate) struct RunSource<'a> {
    pub(crate) draws: &'a [Draw],
    pub(crate) state_of: &'a dyn StateSource,
    /// With the offset of the view's uniforms.
    pub(crate) view_group: (&'a wgpu::BindGroup, u32),
    pub(crate) tables: &'a wgpu::BindGroup,
    pub(crate) instances: (&'a wgpu::Buffer, Range<u64>),
    pub(crate) lens: &'a crate::view::Lens,
}

/// The view that a pass is recording, and what its inputs and outputs are bound to.
#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    /// The view.
    pub view: &'a View,
    pub(crate) resources: &'a Resources,
    pub(crate) inputs: &'a [Bound],
    pub(crate) outputs: &'a [Bound],
    pub(crate) texture_of: &'a dyn Fn(usize) -> Option<wgpu::TextureView>,
}

impl<'a> PassContext<'a> {
    /// The value or buffer that is bound to the input at `index`, unless it is absent or no `T`.
    pub fn input<T: Any>(&self, index: usize) -> Option<&'a T> {
        self.resources.bound(*self.inputs.get(index)?)
    }

    /// The texture that is bound to the input at `index`, unless it is absent.
    pub fn input_texture(&self, index: usize) -> Option<wgpu::TextureView> {
        match *self.inputs.get(index)? {
            Bound::Image(image) => (self.texture_of)(image),
            other => self.resources.bound(other).cloned(),
        }
    }

    /// The buffer that is bound to the output at `index`.
    pub fn output_buffer(&self, index: usize) -> Option<&'a wgpu::Buffer> {
        self.resources.bound(*self.outputs.get(index)?)
    }
}

/// An open wgpu render pass, with the sorted draws that belong in it.
pub struct PassRecorder<'a> {
    pub(crate) pass: &'a mut wgpu::RenderPass<'static>,
    pub(crate) context: PassContext<'a>,
    pub(crate) is_first_piece: bool,
    pub(crate) source: RunSource<'a>,
    pub(crate) indirect: IndirectWriter<'a>,
    pub(crate) was_lent: bool,
}

impl<'a> PassRecorder<'a> {
    /// The view, and the pass's inputs.
    pub fn context(&self) -> PassContext<'a> {
        self.context
    }

    /// A long pass is split over workers. This is true for one piece, the one that runs first.
    pub fn is_first_piece(&self) -> bool {
        self.is_first_piece
    }

    /// The wgpu pass, for commands of the pass's own.
    pub fn pass(&mut self) -> &mut wgpu::RenderPass<'static> {
        self.was_lent = true;
        self.pass
    }

    /// Draws this piece's pairs, setting only the state that differs from one run to the next.
    ///
    /// # Panics
    ///
    /// If it is called again for a renderable that [streams](DrawRun::stream), which has room for one time.
    pub fn draw_queue(&mut self) {
        let Self { pass, source, indirect, .. } = self;
        if source.draws.is_empty() {
            return;
        }
        pass.set_bind_group(layouts::VIEW_GROUP, source.view_group.0, &[source.view_group.1]);
        pass.set_bind_group(layouts::TABLES_GROUP, source.tables, &[]);
        let objects = source.instances.0.slice(source.instances.1.clone());
        pass.set_vertex_buffer(0, objects);

        let mut previous: Option<DrawState<'_>> = None;
        for draws in source.draws.chunk_by(|a, b| a.state == b.state) {
            let state = source.state_of.state(draws[0].state);
            if previous.is_none_or(|previous| !std::ptr::eq(previous.pipeline, state.pipeline)) {
                pass.set_pipeline(state.pipeline);
                state.stencil_reference.into_iter().for_each(|reference| pass.set_stencil_reference(reference));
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
            let mut run = DrawRun {
                pass,
                draws,
                indirect,
                eye: source.lens.eye,
                depth_axis: source.lens.depth_axis,
                objects,
                has_drawn_items: false,
            };
            state.renderable.draw(&mut run);
            if run.has_drawn_items {
                pass.set_vertex_buffer(0, objects);
            }
            previous = Some(state);
        }
    }
}
