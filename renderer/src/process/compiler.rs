//! Makes one pipeline, on any thread.

use std::sync::Arc;

use crate::gpu::{self, layouts};
use crate::shader::{Bindings, Edits, Program};
use crate::{DepthStencil, PipelineSpec, Shader, ShaderError, Variant, VertexLayout};

/// With no stride, all the items of an object read its number.
fn object_numbers(vertices: &VertexLayout) -> wgpu::VertexBufferLayout<'static> {
    wgpu::VertexBufferLayout {
        array_stride: if vertices.has_items { 0 } else { size_of::<u32>() as u64 },
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    }
}

/// What a pipeline draws.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// Objects, with the layout of their effect's own bindings.
    Objects(Option<wgpu::BindGroupLayout>),
    /// One triangle that covers the output.
    Screen,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    pub(super) spec: PipelineSpec,
    pub(super) variant: Variant,
    pub(super) subject: Subject,
    /// Those of the pass.
    pub(super) inputs: Bindings,
}

impl PipelineKey {
    pub(super) fn shaders(&self) -> impl Iterator<Item = &Shader> {
        self.spec.modules.iter().map(|(_, shader)| shader).chain([&self.spec.shader])
    }

    /// Lends all that goes into its shader module.
    pub(super) fn with_program<T>(&self, edits: &Edits, work: impl FnOnce(&Program<'_>) -> T) -> T {
        let Self { spec, variant, inputs, .. } = self;
        let inputs_module = Shader::new("renderq::inputs", inputs.wgsl(layouts::VIEW_GROUP, layouts::FIRST_INPUT));
        let mut program = spec.program(edits);
        program.modules.push(("inputs", &inputs_module));
        program.features.extend(inputs.features().chain(variant.encodes_srgb.then(|| "ENCODES_SRGB".into())));
        let optional = [(10, "POSABLE"), (13, "SECOND_UVS"), (14, "INSTANCED")].into_iter();
        program
            .features
            .extend(optional.filter(|&(location, _)| variant.vertices.supplies(location)).map(|(_, flag)| flag.into()));
        work(&program)
    }

    /// The name of the shader that its author knows it by.
    pub(super) fn name(&self) -> &str {
        self.shaders().next().unwrap_or(&self.spec.shader).name()
    }
}

/// The shader module of one pipeline, as wgpu got it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LinkedShader {
    /// The name that errors give it.
    pub name: String,
    /// The text of each [`Shader`] that went into it.
    pub sources: Vec<String>,
    /// Plain WGSL, with imports and `@if`s resolved.
    pub wgsl: String,
}

#[derive(Clone)]
pub(super) struct Compiler {
    device: wgpu::Device,
    tables: wgpu::BindGroupLayout,
    material_textures: wgpu::BindGroupLayout,
    screen_triangle: wgpu::ShaderModule,
    pub(super) edits: Arc<Edits>,
}

impl Compiler {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            tables: layouts::tables(device),
            material_textures: layouts::material_textures(device),
            screen_triangle: device.create_shader_module(wgpu::include_wgsl!("screen_triangle.wgsl")),
            edits: Arc::default(),
        }
    }

    pub(super) fn compile(&self, key: &PipelineKey) -> Result<wgpu::RenderPipeline, ShaderError> {
        let (PipelineKey { spec, variant, .. }, name) = (key, key.name());
        let _span = tracing::info_span!("compile", shader = name).entered();
        let failure = |cause: &str| ShaderError { shader: name.into(), line: None, cause: cause.into() };
        if !variant.color_formats.is_empty() && spec.fragment.is_none() {
            return Err(failure("it has no fragment entry point, and the pass has a colour output"));
        } else if spec.depth.stencil.is_enabled()
            && variant.depth_format.is_some_and(|format| !format.has_stencil_aspect())
        {
            return Err(failure(
                "it uses the stencil: give the depth target a format with one, such as Depth24PlusStencil8",
            ));
        }
        // wgpu's places are in the linked text, so a fault in the code itself is looked for again.
        key.with_program(&self.edits, |program| {
            program.guarded(|| {
                let wgsl = program.link()?;
                gpu::checked(&self.device, || self.create(key, wgsl))
                    .map_err(|cause| program.check().err().unwrap_or_else(|| failure(&cause)))
            })
        })
    }

    pub(super) fn link(&self, key: &PipelineKey) -> Result<LinkedShader, ShaderError> {
        let wgsl = key.with_program(&self.edits, |program| program.guarded(|| program.link()))?;
        let sources = key.shaders().map(|shader| shader.text(&self.edits).into()).collect();
        Ok(LinkedShader { name: key.name().into(), sources, wgsl })
    }

    fn create(&self, key: &PipelineKey, wgsl: String) -> wgpu::RenderPipeline {
        let (PipelineKey { spec, variant, subject, inputs }, label, device) = (key, Some(key.name()), &self.device);
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        });
        let view = &layouts::view(device, inputs);
        let (groups, vertex_module, buffers) = match subject {
            Subject::Objects(own) => (
                [
                    Some(view),
                    Some(&self.tables),
                    spec.material_textures.then_some(&self.material_textures),
                    own.as_ref(),
                ],
                module,
                [object_numbers(&variant.vertices)]
                    .iter()
                    .chain(&variant.vertices.buffers)
                    .cloned()
                    .map(Some)
                    .collect(),
            ),
            Subject::Screen => ([Some(view), None, None, None], &self.screen_triangle, Vec::new()),
        };
        let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &groups, immediate_size: 0 };
        let target =
            |&format| Some(wgpu::ColorTargetState { format, blend: spec.blend, write_mask: wgpu::ColorWrites::ALL });
        let targets: Vec<_> = variant.color_formats.iter().map(target).collect();
        let DepthStencil { write, compare, bias, stencil, .. } = spec.depth.clone();

        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module: vertex_module,
                entry_point: Some(spec.vertex),
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            fragment: spec.fragment.map(|entry_point| wgpu::FragmentState {
                module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                targets: &targets,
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
                depth_write_enabled: Some(write),
                depth_compare: Some(compare),
                stencil,
                bias,
            }),
            multisample: wgpu::MultisampleState { count: variant.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
