//! Many copies of one mesh, as one shape.

use glam::{Quat, Vec3, Vec4};

use super::page::Excerpt;
use crate::error::check_range;
use crate::gpu::{self, Destination, Load, Rows, Transfer};
use crate::{Aabb, DrawRun, MeshError, Renderable, SceneError, Shape, VertexLayout};

/// One copy of the mesh in an [instance set](crate::Scene::add_instances). It takes 28 bytes on the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Where it is, in the space of the object that shows the set.
    pub position: Vec3,
    /// How it is turned.
    pub rotation: Quat,
    /// What its size is multiplied by. It cannot be negative.
    pub scale: f32,
    /// Multiplied into the base colour and opacity, in 256 steps from 0 to 1.
    pub tint: Vec4,
}

impl Placement {
    /// An untinted copy that is not turned or scaled.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: 1.0, tint: Vec4::ONE }
    }

    #[inline]
    fn pack(&self) -> Result<Packed, SceneError> {
        let (place, rotation) = (self.position.extend(self.scale), Vec4::from(self.rotation));
        check_range("placement", bytemuck::cast_slice(&[place, rotation, self.tint]))?;
        let rotation = rotation.try_normalize().filter(|_| self.scale >= 0.0);
        let rotation =
            rotation.ok_or(SceneError::Instances("rotations that are not zero, and scales of at least 0"))?;
        Ok(Packed {
            place: place.to_array(),
            rotation: (rotation * f32::from(i16::MAX)).to_array().map(|it| it as i16),
            tint: (self.tint * 255.0 + 0.5).to_array().map(|it| it as u8),
        })
    }
}

/// A placement as `object.wesl` reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Packed {
    place: [f32; 4],
    rotation: [i16; 4],
    tint: [u8; 4],
}

const PLACEMENTS: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Packed>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![14 => Float32x4, 15 => Uint32x3],
};

#[derive(Clone)]
pub(crate) struct Placements {
    buffer: wgpu::Buffer,
    positions: Aabb,
    largest_scale: f32,
}

impl Placements {
    /// Returns them with what fills their buffer.
    pub(crate) fn stage(device: &wgpu::Device, all: &[Placement]) -> Result<(Self, Vec<Transfer>), SceneError> {
        let (bytes, limit) = ((all.len() * size_of::<Packed>()) as u64, device.limits().max_buffer_size);
        if bytes > limit.min(u32::MAX.into()) {
            return Err(MeshError::TooLarge { bytes, limit: limit.min(u32::MAX.into()) }.into());
        }
        let mut packed = Vec::with_capacity(all.len());
        all.iter().try_for_each(|placement| placement.pack().map(|it| packed.push(it)))?;
        let buffer = gpu::buffer(device, "placements", bytes, wgpu::BufferUsages::VERTEX);
        let loads = Load::stage(device, Rows::of_bytes(bytemuck::cast_slice(&packed))).into_iter();
        let transfers =
            loads.map(|load| load.addressed(|offset| Destination::Bytes { buffer: buffer.clone(), offset })).collect();
        let positions = Aabb::around(all.iter().map(|it| it.position)).unwrap_or(super::NO_BOUNDS);
        Ok((Self { buffer, positions, largest_scale: all.iter().map(|it| it.scale).fold(0.0, f32::max) }, transfers))
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.buffer.size()
    }
}

pub(crate) struct InstanceSet {
    pub(crate) mesh: Excerpt,
    pub(crate) placements: Placements,
}

impl InstanceSet {
    fn is_empty(&self) -> bool {
        self.mesh.corners() == 0 || self.placements.bytes() == 0
    }
}

impl Renderable for InstanceSet {
    fn changes_with_time(&self) -> bool {
        false
    }

    fn layout(&self) -> VertexLayout {
        let mut layout = VertexLayout { has_items: true, ..self.mesh.layout() };
        layout.buffers.insert(0, PLACEMENTS);
        layout
    }

    /// Whichever way a copy is turned.
    fn bounds(&self, _: Shape) -> Aabb {
        let (Placements { positions, largest_scale, .. }, mesh) = (&self.placements, self.mesh.bounds);
        let reach = (mesh.center.abs() + mesh.half_size).length() * largest_scale;
        Aabb { half_size: (positions.half_size + reach).min(Vec3::splat(1e15)), ..*positions }
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        if !self.is_empty() {
            pass.set_vertex_buffer(1, self.placements.buffer.slice(..));
            self.mesh.bind(pass, 2);
        }
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        let count = (self.placements.bytes() / PLACEMENTS.array_stride) as u32;
        for (_, instances) in run.draws().filter(|_| !self.is_empty()) {
            run.for_each_object(instances, |pass| pass.draw_indexed(0..self.mesh.corners(), 0, 0..count));
        }
    }
}
