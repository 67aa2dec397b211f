//! Numbers pipelines when passes first hear of them, and compiles them when first drawn with.

use indexmap::IndexMap;
use rayon::prelude::*;

use crate::gpu::layouts;
use crate::{FrameError, PipelineSpec, Variant};

const INSTANCE_BUFFER: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<u32>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Uint32],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PipelineId(u32);

/// What a pipeline draws.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// Objects, with the layout of their effect's own bindings.
    Objects(Option<wgpu::BindGroupLayout>),
    /// One triangle that covers the target.
    Screen,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    pub(super) spec: PipelineSpec,
    pub(super) variant: Variant,
    pub(super) subject: Subject,
}

enum Status {
    Numbered,
    Wanted,
    Ready(wgpu::RenderPipeline),
    Failed(FrameError),
}

pub(super) struct Pipelines {
    known: IndexMap<PipelineKey, Status, foldhash::fast::RandomState>,
    wanted: Vec<PipelineId>,
    layouts: SharedLayouts,
}

struct SharedLayouts {
    view: wgpu::BindGroupLayout,
    tables: wgpu::BindGroupLayout,
    material_textures: wgpu::BindGroupLayout,
    screen_input: wgpu::BindGroupLayout,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let layouts = SharedLayouts {
            view: layouts::view(device),
            tables: layouts::tables(device),
            material_textures: layouts::material_textures(device),
            screen_input: layouts::screen_input(device),
        };
        Self { known: IndexMap::default(), wanted: Vec::new(), layouts }
    }

    pub(super) fn number(&mut self, key: PipelineKey) -> PipelineId {
        let entry = self.known.entry(key);
        let id = PipelineId(entry.index() as u32);
        entry.or_insert(Status::Numbered);
        id
    }

    /// Notes that this frame draws with `id`.
    #[inline]
    pub(super) fn want(&mut self, id: PipelineId) {
        let status = &mut self.known[id.0 as usize];
        match status {
            Status::Wanted | Status::Ready(_) => return,
            Status::Numbered => *status = Status::Wanted,
            Status::Failed(_) => {}
        }
        self.wanted.push(id);
    }

    /// Compiles, in parallel, what this frame lacks, and returns how many that was.
    /// A pipeline that fails is not tried again, but fails each frame that wants it.
    pub(super) fn compile_wanted(&mut self, device: &wgpu::Device) -> Result<usize, FrameError> {
        if self.wanted.is_empty() {
            return Ok(0);
        }
        let compile = |&id: &PipelineId| match self.known.get_index(id.0 as usize)? {
            (key, Status::Wanted) => Some((id, self.layouts.compile(device, key))),
            _ => None,
        };
        let results: Vec<_> = self.wanted.par_iter().filter_map(compile).collect();
        let compiled = results.len();
        for (id, result) in results {
            self.known[id.0 as usize] = result.map_or_else(Status::Failed, Status::Ready);
        }
        self.wanted.drain(..).try_fold(compiled, |compiled, id| match &self.known[id.0 as usize] {
            Status::Failed(error) => Err(error.clone()),
            _ => Ok(compiled),
        })
    }

    #[inline]
    pub(super) fn get(&self, id: PipelineId) -> &wgpu::RenderPipeline {
        match &self.known[id.0 as usize] {
            Status::Ready(pipeline) => pipeline,
            _ => unreachable!("a frame compiles what it wants before it records"),
        }
    }
}

impl SharedLayouts {
    fn compile(&self, device: &wgpu::Device, key: &PipelineKey) -> Result<wgpu::RenderPipeline, FrameError> {
        let shader = &key.spec.shader;
        let _span = tracing::info_span!("compile", shader = shader.name()).entered();
        let failure = |cause| FrameError::Pipeline { shader: shader.name().into(), cause };
        if key.variant.color_format.is_some() && key.spec.fragment.is_none() {
            return Err(failure("it has no fragment entry point, and the pass has a colour output".into()));
        }
        let wgsl = shader.link(&key.spec.features).map_err(failure)?;

        // Scopes belong to this thread, so they catch nothing of the host's.
        let [outer, inner] =
            [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation].map(|filter| device.push_error_scope(filter));
        let pipeline = self.create(device, key, wgsl);
        let [invalid, internal] = [inner, outer].map(|scope| pollster::block_on(scope.pop()));
        invalid.or(internal).map_or(Ok(pipeline), |error| Err(failure(error.to_string())))
    }

    fn create(&self, device: &wgpu::Device, key: &PipelineKey, wgsl: String) -> wgpu::RenderPipeline {
        let PipelineKey { spec, variant, subject } = key;
        let label = Some(spec.shader.name());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        });
        let (groups, buffers) = match subject {
            Subject::Objects(own) => (
                [
                    Some(&self.view),
                    Some(&self.tables),
                    spec.material_textures.then_some(&self.material_textures),
                    own.as_ref(),
                ],
                std::iter::once(&INSTANCE_BUFFER).chain(variant.vertices.buffers).cloned().map(Some).collect(),
            ),
            Subject::Screen => ([Some(&self.view), None, Some(&self.screen_input), None], Vec::new()),
        };
        let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &groups, immediate_size: 0 };
        let write_mask = wgpu::ColorWrites::ALL;
        let target =
            variant.color_format.map(|format| Some(wgpu::ColorTargetState { format, blend: spec.blend, write_mask }));

        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: Some(spec.vertex),
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            fragment: spec.fragment.map(|entry_point| wgpu::FragmentState {
                module: &module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                targets: target.as_slice(),
            }),
            primitive: wgpu::PrimitiveState {
                topology: variant.vertices.topology,
                strip_index_format: variant.vertices.strip_index_format,
                front_face: variant.front_face,
                cull_mode: spec.cull,
                ..Default::default()
            },
            depth_stencil: variant.depth_format.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(spec.depth_write),
                depth_compare: Some(spec.depth_compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: variant.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
