//! Many meshes in one set of buffers, so that they can share a multi-draw.

use std::ops::Range;

use glam::{Vec3, Vec4};
use range_alloc::RangeAllocator;
use wgpu::BufferUsages;

use super::{Attributes, PackedMesh};
use crate::handle::grown_to;
use crate::{Aabb, DrawRun, IndexedShape, Renderable, Shape, VertexLayout, gpu};

/// Each new page is as large as all before it, within these numbers of vertices.
const PAGE_VERTICES: Range<u32> = 1 << 16..1 << 21;
/// A closed, smooth mesh has about six indices for each vertex.
const INDICES_PER_VERTEX: u32 = 6;

pub(super) const MOST_EXTRAS: usize = 4;

const fn extra(attributes: &'static [wgpu::VertexAttribute]) -> wgpu::VertexBufferLayout<'static> {
    wgpu::VertexBufferLayout {
        array_stride: size_of::<Vec4>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes,
    }
}

const BUFFERS: &[wgpu::VertexBufferLayout<'static>] = &[
    wgpu::VertexBufferLayout {
        array_stride: size_of::<Vec3>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![1 => Float32x3],
    },
    wgpu::VertexBufferLayout {
        array_stride: size_of::<Attributes>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![2 => Snorm16x4, 3 => Snorm16x4, 4 => Float32x2, 5 => Float16x4],
    },
    extra(&wgpu::vertex_attr_array![6 => Float32x4]),
    extra(&wgpu::vertex_attr_array![7 => Float32x4]),
    extra(&wgpu::vertex_attr_array![8 => Float32x4]),
    extra(&wgpu::vertex_attr_array![9 => Float32x4]),
];

/// A page never grows, so nothing on the device ever has to move.
pub(crate) struct MeshPage {
    positions: wgpu::Buffer,
    attributes: wgpu::Buffer,
    /// All meshes of a page have as many.
    extras: Vec<wgpu::Buffer>,
    indices: wgpu::Buffer,
    free_vertices: RangeAllocator<u32>,
    free_indices: RangeAllocator<u32>,
    /// By shape. Apart from `details`, because every draw reads it.
    shapes: Vec<IndexedShape>,
    details: Vec<(Range<u32>, Aabb)>,
    free_shapes: Vec<Shape>,
}

impl MeshPage {
    /// A page with room for `mesh`, when the other pages have room for `pooled_vertices`.
    pub(crate) fn new(device: &wgpu::Device, mesh: &PackedMesh, pooled_vertices: u64) -> Self {
        let most = (device.limits().max_buffer_size / size_of::<Attributes>() as u64).min(PAGE_VERTICES.end.into());
        let usual = pooled_vertices.max(PAGE_VERTICES.start.into()).min(most) as u32;
        let vertices = usual.max(mesh.positions.len() as u32);
        let indices = (usual * INDICES_PER_VERTEX).max(mesh.indices.len() as u32);
        let buffer = |label, count: u32, stride: usize, usage| {
            gpu::buffer(device, label, u64::from(count) * stride as u64, usage)
        };
        Self {
            positions: buffer("mesh positions", vertices, size_of::<Vec3>(), BufferUsages::VERTEX),
            attributes: buffer("mesh attributes", vertices, size_of::<Attributes>(), BufferUsages::VERTEX),
            extras: mesh
                .extras
                .iter()
                .map(|_| buffer("mesh extras", vertices, size_of::<Vec4>(), BufferUsages::VERTEX))
                .collect(),
            indices: buffer("mesh indices", indices, size_of::<u32>(), BufferUsages::INDEX),
            free_vertices: RangeAllocator::new(0..vertices),
            free_indices: RangeAllocator::new(0..indices),
            shapes: Vec::new(),
            details: Vec::new(),
            free_shapes: Vec::new(),
        }
    }

    pub(crate) fn vertex_capacity(&self) -> u64 {
        self.free_vertices.initial_range().end.into()
    }

    /// Stores `mesh` if there is room.
    pub(crate) fn add(&mut self, queue: &wgpu::Queue, mesh: &PackedMesh) -> Option<Shape> {
        if mesh.extras.len() != self.extras.len() {
            return None;
        }
        let vertices = allocate(&mut self.free_vertices, mesh.positions.len())?;
        let Some(indices) = allocate(&mut self.free_indices, mesh.indices.len()) else {
            free(&mut self.free_vertices, vertices);
            return None;
        };
        write(queue, &self.positions, vertices.start, &mesh.positions);
        write(queue, &self.attributes, vertices.start, &mesh.attributes);
        self.extras.iter().zip(&mesh.extras).for_each(|(buffer, extra)| write(queue, buffer, vertices.start, extra));
        write(queue, &self.indices, indices.start, &mesh.indices);

        let shape = self.free_shapes.pop().unwrap_or(Shape(self.shapes.len() as u32));
        let base_vertex = vertices.start as i32;
        *grown_to(&mut self.shapes, shape.0, Default::default) = IndexedShape { indices, base_vertex };
        *grown_to(&mut self.details, shape.0, || (0..0, Aabb::EMPTY)) = (vertices, mesh.bounds);
        Some(shape)
    }

    pub(crate) fn remove(&mut self, shape: Shape) {
        free(&mut self.free_vertices, self.details[shape.0 as usize].0.clone());
        free(&mut self.free_indices, self.shapes[shape.0 as usize].indices.clone());
        self.free_shapes.push(shape);
    }
}

impl Renderable for MeshPage {
    fn changes_with_time(&self) -> bool {
        false
    }

    fn layout(&self) -> VertexLayout {
        VertexLayout { buffers: &BUFFERS[..BUFFERS.len() - MOST_EXTRAS + self.extras.len()], ..Default::default() }
    }

    fn bounds(&self, shape: Shape) -> Aabb {
        self.details[shape.0 as usize].1
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(1, self.positions.slice(..));
        pass.set_vertex_buffer(2, self.attributes.slice(..));
        (3..).zip(&self.extras).for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        run.draw_indexed(|shape| self.shapes[shape.0 as usize].clone());
    }
}

// The allocator refuses empty ranges, which an empty mesh needs.
fn allocate(allocator: &mut RangeAllocator<u32>, count: usize) -> Option<Range<u32>> {
    if count == 0 { Some(0..0) } else { allocator.allocate_range(count as u32).ok() }
}

fn free(allocator: &mut RangeAllocator<u32>, range: Range<u32>) {
    if !range.is_empty() {
        allocator.free_range(range);
    }
}

fn write<T: bytemuck::Pod>(queue: &wgpu::Queue, buffer: &wgpu::Buffer, first: u32, values: &[T]) {
    queue.write_buffer(buffer, u64::from(first) * size_of::<T>() as u64, bytemuck::cast_slice(values));
}
