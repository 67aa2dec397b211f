//! The pass that paints egui's meshes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use egui::epaint::{ImageData, ImageDelta, Primitive};
use parking_lot::Mutex;
use wgpu::util::DeviceExt;

use crate::glam::{UVec2, Vec2};
use crate::*;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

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
    gpu: Gpu,
    recipe: Arc<Recipe>,
    layout: wgpu::BindGroupLayout,
    images: HashMap<egui::TextureId, (wgpu::Texture, wgpu::BindGroup)>,
    painting: Arc<Mutex<Option<Painting>>>,
}

impl UiPainter {
    /// A painter for one `egui::Context`.
    pub fn new(gpu: &Gpu) -> Self {
        let (pipeline, painting) = (pipeline(&gpu.device), Arc::<Mutex<_>>::default());
        let layout = pipeline.get_bind_group_layout(0);
        let to_light =
            ScreenEffect::new(Shader::new("UI to light", include_str!("to_light.wesl")), [Input::texture("painted")]);
        let mut recipe = Recipe::default();
        recipe.resources.add("UI", RenderTarget::new(FORMAT));
        recipe.push(Node::pass("UI", UiPass { pipeline, painting: painting.clone() }).writes(["UI"]));
        recipe.push(Node::pass("UI to light", to_light).reads(["UI"]).writes([SCREEN]));
        Self { gpu: gpu.clone(), recipe: Arc::new(recipe), layout, images: HashMap::new(), painting }
    }

    /// Takes the shapes and textures out of `output`. Returns the view to draw last, unless there is nothing
    /// to paint. It must be recorded before the next call. Paint callbacks are passed over.
    pub fn paint(&mut self, context: &egui::Context, output: &mut egui::FullOutput, screen: &Target) -> Option<View> {
        let _span = tracing::info_span!("paint UI").entered();
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.update_image(id, delta));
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
            let Some((_, image)) = self.images.get(&mesh.texture_id).filter(|_| !in_pixels(clip_rect).is_empty())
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
        output.textures_delta.free.drain().for_each(|id| _ = self.images.remove(&id));

        let region = Some(in_pixels(covered)).filter(|region| !region.is_empty() && !indices.is_empty())?;
        let buffer = |contents, usage| {
            self.gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some("UI"), contents, usage })
        };
        let vertices = buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX);
        let indices = buffer(bytemuck::cast_slice(&indices), wgpu::BufferUsages::INDEX);
        *self.painting.lock() = Some(Painting { vertices, indices, draws });
        let mut view = View::of_recipe(self.recipe.clone(), screen.clone());
        (view.output, view.region) = (ViewOutput::Overlay, Some(region));
        Some(view)
    }

    fn update_image(
        &mut self,
        id: egui::TextureId,
        ImageDelta { image: ImageData::Color(image), options, pos }: &ImageDelta,
    ) {
        let [width, height] = image.resolution().map(|side| side as u32);
        let (size, limit) = (UVec2::new(width, height), self.gpu.device.limits().max_texture_dimension_2d);
        if size.min_element() == 0 || size.max_element() > limit {
            return;
        }
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        if pos.is_none() {
            self.images.insert(id, self.create_image(size, *options));
        }
        let Some((texture, _)) = self.images.get(&id) else { return };
        let [x, y] = pos.unwrap_or_default().map(|at| at as u32);
        let place = wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() };
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * width), rows_per_image: None };
        self.gpu.queue.write_texture(place, bytemuck::cast_slice(image.pixels()), layout, size);
    }

    fn create_image(&self, size: wgpu::Extent3d, options: egui::TextureOptions) -> (wgpu::Texture, wgpu::BindGroup) {
        let device = &self.gpu.device;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("UI"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let [mag_filter, min_filter] = [options.magnification, options.minification].map(|filter| match filter {
            egui::TextureFilter::Nearest => wgpu::FilterMode::Nearest,
            egui::TextureFilter::Linear => wgpu::FilterMode::Linear,
        });
        let wrap = match options.wrap_mode {
            egui::TextureWrapMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
            egui::TextureWrapMode::Repeat => wgpu::AddressMode::Repeat,
            egui::TextureWrapMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
        };
        let sampler = wgpu::SamplerDescriptor {
            mag_filter,
            min_filter,
            address_mode_u: wrap,
            address_mode_v: wrap,
            ..Default::default()
        };
        let (view, sampler) = (texture.create_view(&Default::default()), device.create_sampler(&sampler));
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
        ];
        (
            texture,
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("UI"), layout: &self.layout, entries }),
        )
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
