//! Many meshes in one set of buffers, so that they can share a multi-draw.

use std::ops::Range;

use glam::{Vec3, Vec4};
use range_alloc::RangeAllocator;
use wgpu::BufferUsages;

use super::{Attributes, Class, PackedMesh, Rarities, Topology};
use crate::handle::grown_to;
use crate::{Aabb, DrawRun, IndexedShape, Renderable, Shape, VertexLayout, gpu};

/// Each new page is as large as all before it, within these numbers of vertices.
const PAGE_VERTICES: Range<u32> = 1 << 16..1 << 21;
/// A closed, smooth mesh has about six indices for each vertex.
const INDICES_PER_VERTEX: u32 = 6;

pub(super) const MOST_EXTRAS: usize = 4;

const fn buffer<T>(attributes: &'static [wgpu::VertexAttribute]) -> wgpu::VertexBufferLayout<'static> {
    wgpu::VertexBufferLayout {
        array_stride: size_of::<T>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes,
    }
}

const RARITIES: &[wgpu::VertexAttribute] =
    &wgpu::vertex_attr_array![10 => Uint16x4, 11 => Unorm16x4, 12 => Uint32x2, 13 => Float32x2];
const EXTRAS: [wgpu::VertexBufferLayout<'static>; MOST_EXTRAS] = [
    buffer::<Vec4>(&wgpu::vertex_attr_array![6 => Float32x4]),
    buffer::<Vec4>(&wgpu::vertex_attr_array![7 => Float32x4]),
    buffer::<Vec4>(&wgpu::vertex_attr_array![8 => Float32x4]),
    buffer::<Vec4>(&wgpu::vertex_attr_array![9 => Float32x4]),
];

impl Class {
    fn buffers(self) -> Vec<wgpu::VertexBufferLayout<'static>> {
        const ALWAYS: [wgpu::VertexBufferLayout<'static>; 2] = [
            buffer::<Vec3>(&wgpu::vertex_attr_array![1 => Float32x3]),
            buffer::<Attributes>(
                &wgpu::vertex_attr_array![2 => Snorm16x4, 3 => Snorm16x4, 4 => Float32x2, 5 => Float16x4],
            ),
        ];
        let rarities = &RARITIES[if self.is_posable { 0 } else { 3 }..if self.has_second_uvs { 4 } else { 3 }];
        let rarities = (!rarities.is_empty()).then(|| buffer::<Rarities>(rarities));
        ALWAYS.into_iter().chain(EXTRAS.into_iter().take(self.extras)).chain(rarities).collect()
    }
}

/// A page never grows, so nothing on the device ever has to move.
pub(crate) struct MeshPage {
    class: Class,
    /// As its class lists them.
    vertices: Vec<wgpu::Buffer>,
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
            class: mesh.class,
            vertices: (mesh.class.buffers().iter())
                .map(|layout| buffer("mesh vertices", vertices, layout.array_stride as usize, BufferUsages::VERTEX))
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

    /// Stores `mesh`, whose morph targets begin at a texel, if it is of this class and there is room.
    pub(crate) fn add(&mut self, queue: &wgpu::Queue, mesh: &PackedMesh, morph_address: u32) -> Option<Shape> {
        if mesh.class != self.class {
            return None;
        }
        let vertices = allocate(&mut self.free_vertices, mesh.positions.len())?;
        let Some(indices) = allocate(&mut self.free_indices, mesh.indices.len()) else {
            free(&mut self.free_vertices, vertices);
            return None;
        };
        let placed = |&it: &Rarities| Rarities { morphs: [it.morphs[0] + morph_address, it.morphs[1]], ..it };
        write(queue, &self.vertices[0], vertices.start, &mesh.positions);
        write(queue, &self.vertices[1], vertices.start, &mesh.attributes);
        self.vertices[2..]
            .iter()
            .zip(&mesh.extras)
            .for_each(|(buffer, extra)| write(queue, buffer, vertices.start, extra));
        if let Some(buffer) = self.vertices.get(2 + self.class.extras) {
            write(queue, buffer, vertices.start, &mesh.rarities.iter().map(placed).collect::<Vec<_>>());
        }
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
        let topology = match self.class.topology {
            Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
            Topology::Lines => wgpu::PrimitiveTopology::LineList,
            Topology::Points => wgpu::PrimitiveTopology::PointList,
        };
        VertexLayout { buffers: self.class.buffers(), topology, strip_index_format: None }
    }

    fn bounds(&self, shape: Shape) -> Aabb {
        self.details[shape.0 as usize].1
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        (1..).zip(&self.vertices).for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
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
