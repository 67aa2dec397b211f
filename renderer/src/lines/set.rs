//! Lines as an object of a scene.

use std::sync::LazyLock;

use glam::{Affine3A, DVec3, Vec3A};

use super::{Lines, Segment};
use crate::range::in_range;
use crate::*;

/// An object that shows [`Lines`], in the post-process step. It is culled as a whole.
#[derive(Clone, Copy, Debug)]
pub struct LineSet {
    /// The object, for its transform, layers, tint and visibility.
    pub object: ObjectHandle,
    renderable: RenderableHandle,
    geometry: GeometryHandle,
    material: MaterialHandle,
}

impl LineSet {
    /// Adds one with no lines.
    pub fn new(scene: &mut Scene) -> Result<Self, SceneError> {
        static EFFECTS: LazyLock<MetaEffect> = LazyLock::new(|| MetaEffect::new(LineEffect));
        let renderable = scene.add_renderable(Drawn {
            bounds: Aabb::ZERO,
            segments: Vec::new(),
            kept: None,
            origin: scene.origin(),
        })?;
        let (geometry, material) =
            (scene.add_geometry(renderable, Shape(0))?, scene.add_material(Material::new(EFFECTS.clone()))?);
        let object = Object { casting: Casting::NoShadow, ..Object::new(geometry, material, Affine3A::IDENTITY) };
        Ok(Self { object: scene.insert(object)?, renderable, geometry, material })
    }

    /// Shows `lines` until further notice. They are copied to the device once.
    pub fn keep(&self, scene: &mut Scene, lines: &Lines) -> Result<(), SceneError> {
        let (bounds, kept) = (measure(scene, lines)?, on_device(scene.device(), &lines.0));
        let drawn = self.renew(scene)?;
        (drawn.bounds, drawn.segments, drawn.kept) = (bounds, lines.0.clone(), kept);
        scene.refresh_bounds(self.geometry)
    }

    /// Shows `lines` in place of the last ones, and leaves it empty for the next frame's.
    pub fn submit(&self, scene: &mut Scene, lines: &mut Lines) -> Result<(), SceneError> {
        let bounds = measure(scene, lines).inspect_err(|_| lines.clear())?;
        let drawn = self.renew(scene)?;
        (drawn.bounds, drawn.kept) = (bounds, None);
        std::mem::swap(&mut drawn.segments, &mut lines.0);
        lines.clear();
        scene.refresh_bounds(self.geometry)
    }

    /// A shift of the origin has moved the object, and so the old lines. New ones are in the new
    /// coordinates, so it goes back, unless the game has placed it itself.
    fn renew<'a>(&self, scene: &'a mut Scene) -> Result<&'a mut Drawn, SceneError> {
        let origin = scene.origin();
        let shift = origin - std::mem::replace(&mut scene.renderable_mut::<Drawn>(self.renderable)?.origin, origin);
        if shift != DVec3::ZERO && scene.object(self.object)?.transform == Affine3A::from_translation(-shift.as_vec3())
        {
            scene.set_transform(self.object, Affine3A::IDENTITY)?;
        }
        scene.renderable_mut(self.renderable)
    }

    /// Takes it out of the scene.
    pub fn remove(self, scene: &mut Scene) -> Result<(), SceneError> {
        scene.remove(self.object)?;
        scene.remove_geometry(self.geometry)?;
        scene.remove_material(self.material).and(scene.remove_renderable(self.renderable))
    }
}

fn measure(scene: &Scene, lines: &Lines) -> Result<Aabb, SceneError> {
    let (bytes, limit) = (size_of_val(&lines.0[..]) as u64, scene.device().limits().max_buffer_size);
    if bytes > limit {
        return Err(MeshError::TooLarge { bytes, limit }.into());
    }
    // A sum keeps the NaN that `min` and `max` would lose.
    let (mut min, mut max, mut sum) = (Vec3A::MAX, Vec3A::MIN, Vec3A::ZERO);
    for segment in &lines.0 {
        let (start, end) = (Vec3A::from(segment.start), Vec3A::from(segment.end));
        (min, max, sum) = (min.min(start.min(end)), max.max(start.max(end)), sum + (start + end + segment.width));
    }
    match lines.is_empty() {
        true => Ok(Aabb::ZERO),
        false if sum.is_finite() && in_range(min.as_ref()) && in_range(max.as_ref()) => {
            Ok(Aabb::from_min_max(min.into(), max.into()))
        }
        false => Err(SceneError::OutOfRange("line")),
    }
}

struct Drawn {
    bounds: Aabb,
    segments: Vec<Segment>,
    kept: Option<wgpu::Buffer>,
    /// The scene's, when they were given.
    origin: DVec3,
}

fn on_device(device: &wgpu::Device, segments: &[Segment]) -> Option<wgpu::Buffer> {
    (!segments.is_empty()).then(|| {
        let buffer = gpu::buffer(device, "lines", size_of_val(segments) as u64, wgpu::BufferUsages::VERTEX);
        gpu::write_buffer(device, &buffer, bytemuck::cast_slice(segments));
        buffer
    })
}

impl Renderable for Drawn {
    fn layout(&self) -> VertexLayout {
        const SEGMENTS: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
            array_stride: size_of::<Segment>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Float32x3, 3 => Float16x4],
        };
        let topology = wgpu::PrimitiveTopology::TriangleStrip;
        VertexLayout { buffers: vec![SEGMENTS], topology, has_items: true, ..Default::default() }
    }

    fn bounds(&self, _: Shape) -> Aabb {
        self.bounds
    }

    fn is_tangible(&self) -> bool {
        false
    }

    fn streamed_bytes(&self, _: Shape) -> Option<usize> {
        Some(if self.kept.is_some() { 0 } else { size_of_val(&self.segments[..]) })
    }

    fn recover(&mut self, recovery: &Recovery) {
        self.kept = self.kept.take().and_then(|_| on_device(recovery.device(), &self.segments));
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        for (_, instances) in run.draws().filter(|_| !self.segments.is_empty()) {
            match &self.kept {
                Some(kept) => run.pass().set_vertex_buffer(1, kept.slice(..)),
                None => run.stream(self.segments.iter().copied()),
            }
            run.for_each_object(instances, |pass| pass.draw(0..4, 0..self.segments.len() as u32));
        }
    }
}

struct LineEffect;

impl Effect for LineEffect {
    fn step(&self) -> RenderingStep {
        RenderingStep::PostProcess
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        (variant.purpose == Purpose::COLOR).then(|| PipelineSpec {
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            cull: None,
            depth: DepthStencil { write: false, ..Default::default() },
            ..PipelineSpec::new(Shader::new("lines", include_str!("lines.wesl")))
        })
    }
}
