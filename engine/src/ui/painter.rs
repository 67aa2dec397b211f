//! The pass that paints egui's meshes.

use std::ops::Range;
use std::sync::Arc;

use egui::epaint::Primitive;
use parking_lot::Mutex;

use super::images::{FORMAT, Images};
use crate::glam::Vec2;
use crate::*;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Vertex {
    clip: Vec2,
    uv: Vec2,
    color: [u8; 4],
}

struct Draw {
    scissor: Rect,
    image: wgpu::BindGroup,
    indices: Range<u32>,
}

/// One frame's meshes.
struct Painting {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    draws: Vec<Draw>,
}

struct UiPass {
    pipeline: wgpu::RenderPipeline,
    painting: Arc<Mutex<Option<Painting>>>,
}

impl RenderingPass for UiPass {
    fn plan(&self) -> PassPlan {
        PassPlan { outputs: vec![Output::Color], own_draws: 16, ..PassPlan::default() }
    }

    fn record(&self, recorder: &mut PassRecorder<'_>) {
        let (Some(Painting { vertices, indices, draws }), pass) = (&*self.painting.lock(), recorder.pass()) else {
            return;
        };
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for Draw { scissor: Rect { origin, size }, image, indices } in draws {
            pass.set_scissor_rect(origin.x, origin.y, size.x, size.y);
            pass.set_bind_group(0, image, &[]);
            pass.draw_indexed(indices.clone(), 0, 0..1);
        }
    }
}

/// Paints egui as the final step of a frame: a view that goes over all others. It needs no [`App`].
pub struct UiPainter {
    device: wgpu::Device,
    recipe: Arc<Recipe>,
    images: Images,
    painting: Arc<Mutex<Option<Painting>>>,
}

impl UiPainter {
    /// A painter for one `egui::Context`.
    pub fn new(device: &wgpu::Device) -> Self {
        let (pipeline, painting) = (pipeline(device), Arc::<Mutex<_>>::default());
        let images = Images::new(device, pipeline.get_bind_group_layout(0));
        let to_light =
            ScreenEffect::new(Shader::new("UI to light", include_str!("to_light.wesl")), [Input::texture("painted")]);
        let mut recipe = Recipe::default();
        recipe.resources.add("UI", RenderTarget::new(FORMAT));
        recipe.push(Node::pass("UI", UiPass { pipeline, painting: painting.clone() }).writes(["UI"]));
        recipe.push(Node::pass("UI to light", to_light).reads(["UI"]).writes([SCREEN]));
        Self { device: device.clone(), recipe: Arc::new(recipe), images, painting }
    }

    /// Moves to a new device, with egui's textures.
    pub fn recover(&mut self, recovery: &Recovery) {
        let old = std::mem::replace(self, Self::new(recovery.device()));
        self.images.take_over(old.images);
    }

    /// Takes the shapes and textures out of `output`. Returns the view to draw last, unless there is nothing
    /// to paint. It must be recorded before the next call. Paint callbacks are passed over.
    pub fn paint(&mut self, context: &egui::Context, output: &mut egui::FullOutput, screen: &Target) -> Option<View> {
        let _span = tracing::info_span!("paint UI").entered();
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.images.update(id, delta));
        }
        let (scale, size) = (output.pixels_per_point, screen.size());
        let in_pixels = |egui::Rect { min, max }| {
            let [min, max] = [min, max].map(|it| (Vec2::new(it.x, it.y) * scale).round().as_uvec2().min(size));
            Rect::between(min, max)
        };
        let (mut vertices, mut indices, mut draws, mut covered) =
            (Vec::new(), Vec::new(), Vec::new(), egui::Rect::NOTHING);
        for egui::ClippedPrimitive { clip_rect, primitive } in
            context.tessellate(std::mem::take(&mut output.shapes), scale)
        {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let Some(image) = self.images.bind_group(mesh.texture_id).filter(|_| !in_pixels(clip_rect).is_empty())
            else {
                continue;
            };
            let first = indices.len() as u32;
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend(mesh.vertices.iter().map(|it| Vertex {
                clip: Vec2::new(it.pos.x, -it.pos.y) * (2.0 * scale) / size.as_vec2() + Vec2::new(-1.0, 1.0),
                uv: Vec2::new(it.uv.x, it.uv.y),
                color: it.color.to_array(),
            }));
            draws.push(Draw {
                scissor: in_pixels(clip_rect),
                image: image.clone(),
                indices: first..indices.len() as u32,
            });
            covered |= mesh.calc_bounds().expand(1.0).intersect(clip_rect);
        }
        output.textures_delta.free.drain().for_each(|id| self.images.free(id));

        let region = Some(in_pixels(covered)).filter(|region| !region.is_empty() && !indices.is_empty())?;
        // `create_buffer_init` and `write_buffer` both panic on a lost device.
        let buffer = |contents: &[u8], usage| {
            let size = contents.len() as u64;
            let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("UI"),
                size,
                usage,
                mapped_at_creation: true,
            });
            buffer.get_mapped_range_mut(..).into_iter().for_each(|mut mapped| mapped.copy_from_slice(contents));
            buffer.unmap();
            buffer
        };
        let vertices = buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX);
        let indices = buffer(bytemuck::cast_slice(&indices), wgpu::BufferUsages::INDEX);
        *self.painting.lock() = Some(Painting { vertices, indices, draws });
        let mut view = View::of_recipe(self.recipe.clone(), screen.clone());
        (view.output, view.region) = (ViewOutput::Overlay, Some(region));
        Some(view)
    }
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("painter.wgsl"));
    let vertices = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
    };
    let target =
        wgpu::ColorTargetState { blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING), ..FORMAT.into() };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("UI"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(vertices)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
