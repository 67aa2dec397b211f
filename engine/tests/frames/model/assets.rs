//! Assets as the reference keeps them, and as a scene takes them.

use std::sync::{Arc, Mutex};

use wgpu::util::DeviceExt;

use crate::stage::*;

pub(super) const JOINTS: usize = 2;
/// The bounds margin of a displaced material.
pub(super) const DISPLACEMENT: f32 = 0.5;

/// A square of sRGB pixels.
#[derive(Clone, Debug)]
pub(super) struct Image {
    pub(super) side: u32,
    pub(super) pixels: Vec<[u8; 4]>,
}

impl Image {
    const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

    /// Without mipmaps, so that an update changes only the pixels that it names.
    pub(super) fn data(&self) -> TextureData {
        TextureData::from_levels(self.side, self.side, Self::FORMAT, vec![self.pixels.concat()]).unwrap()
    }

    fn on_device(&self, gpu: &Gpu) -> wgpu::Texture {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: self.side, height: self.side, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: Self::FORMAT,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: Some(wgpu::TextureViewDimension::D2Array),
        };
        let texture = gpu.device.create_texture(&descriptor);
        self.write(&gpu.queue, &texture);
        texture
    }

    fn write(&self, queue: &wgpu::Queue, texture: &wgpu::Texture) {
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * self.side), ..Default::default() };
        queue.write_texture(texture.as_image_copy(), self.pixels.as_flattened(), layout, texture.size());
    }
}

/// Whose a texture is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    Scene,
    Game,
    Effect,
}

/// It requests nothing, but gives the materials that show its texture a second effect.
struct IdleSource;

impl Effect for IdleSource {
    fn step(&self) -> RenderingStep {
        RenderingStep::PreProcess
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "there are few, and they are copied")]
pub(super) enum Paint {
    Standard(StandardMaterial),
    Displaced(Vec3),
}

impl Paint {
    pub(super) fn map(&self) -> Option<TextureBinding> {
        if let Self::Standard(standard) = self { standard.base_color_map } else { None }
    }

    pub(super) fn is_blended(&self) -> bool {
        matches!(self, Self::Standard(StandardMaterial { alpha: AlphaMode::Blend, .. }))
    }
}

shader_struct! {
    struct Colored { color: Vec3 }
}

/// A renderable of the game's own. Each shape is one small triangle, in a box of the size that it claims.
pub(super) struct Markers {
    pub(super) claimed_size: f32,
    vertices: wgpu::Buffer,
}

impl Renderable for Markers {
    fn layout(&self) -> VertexLayout {
        const VERTICES: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
            array_stride: 64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![1 => Float32x3, 2 => Float32x3, 3 => Float32x4, 4 => Float32x2, 5 => Float32x4],
        };
        VertexLayout { buffers: vec![VERTICES], ..Default::default() }
    }

    fn bounds(&self, _: Shape) -> Aabb {
        Aabb::from_center_size(Vec3::ZERO, Vec3::splat(self.claimed_size))
    }

    fn changes_with_time(&self) -> bool {
        false
    }

    fn recover(&mut self, recovery: &Recovery) {
        self.vertices = marker_vertices(recovery.device());
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(1, self.vertices.slice(..));
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        for (_, instances) in run.draws() {
            run.pass().draw(0..3, instances);
        }
    }
}

fn marker_vertices(device: &wgpu::Device) -> wgpu::Buffer {
    let vertex = |[x, y]: [f32; 2]| [x, y, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, x, y, 1.0, 1.0, 1.0, 1.0];
    let corners = [[-0.5, -0.5], [0.5, -0.5], [0.0, 0.5]].map(vertex);
    let (contents, usage) = (bytemuck::cast_slice(&corners), wgpu::BufferUsages::VERTEX);
    let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
    device.create_buffer_init(&descriptor)
}

/// Makes what needs a device.
#[derive(Clone)]
pub(super) struct Workshop {
    pub(super) gpu: Gpu,
    displaced: Arc<CustomMaterial<Colored>>,
    /// The textures that scenes have been lent, to fill their successors.
    lent: Arc<Mutex<Vec<(wgpu::Texture, Image)>>>,
}

impl Workshop {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let source = "import renderq::own;
            import renderq::surface::{Point, Surface, Vertex, plain_surface};
            fn surface(point: Point) -> Surface {
                var out = plain_surface(point);
                out.base_color = own::parameters(point.material).color;
                return out;
            }
            fn displace(vertex: Vertex) -> vec3f { return vec3f(0.4, 0, 0); }";
        let descriptor = CustomMaterialDescriptor { displacement: Some(DISPLACEMENT), ..Default::default() };
        let displaced = CustomMaterial::new(Shader::new("displaced", source), &descriptor).unwrap();
        Self { gpu: gpu.clone(), displaced: displaced.into(), lent: Arc::default() }
    }

    pub(super) fn move_to(&mut self, gpu: Gpu, recovery: &Recovery) {
        for (texture, image) in &mut *self.lent.lock().unwrap() {
            *texture = recovery.texture(texture);
            image.write(&gpu.queue, texture);
        }
        self.gpu = gpu;
    }

    fn lend(&self, image: &Image) -> wgpu::Texture {
        let texture = image.on_device(&self.gpu);
        self.lent.lock().unwrap().push((texture.clone(), image.clone()));
        texture
    }

    pub(super) fn material(&self, paint: Paint) -> Material {
        match paint {
            Paint::Standard(standard) => standard.into(),
            Paint::Displaced(color) => self.displaced.with(&Colored { color }, []),
        }
    }

    pub(super) fn markers(&self, claimed_size: f32) -> Markers {
        Markers { claimed_size, vertices: marker_vertices(&self.gpu.device) }
    }

    pub(super) fn add_texture(
        &self,
        scene: &mut Scene,
        image: &Image,
        owner: Owner,
    ) -> Result<TextureHandle, SceneError> {
        match owner {
            Owner::Scene => scene.add_texture(&image.data()),
            Owner::Game => scene.add_external_texture(&self.lend(image)),
            Owner::Effect => scene.add_requested_texture(&self.lend(image), Arc::new(IdleSource)),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Pose {
    pub(super) joints: Vec<Affine3A>,
    pub(super) weights: Vec<f32>,
}

impl Pose {
    pub(super) fn write(&self, values: PoseValues<'_>) {
        values.joints.iter_mut().zip(&self.joints).for_each(|(old, new)| *old = *new);
        values.weights.iter_mut().zip(&self.weights).for_each(|(old, new)| *old = *new);
    }
}

/// The joints and weights that a pose must have for a mesh.
pub(super) fn needs_of(mesh: &MeshData) -> [usize; 2] {
    [if mesh.skin.is_empty() { 0 } else { JOINTS }, mesh.morph_targets.len()]
}
