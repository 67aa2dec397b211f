//! Many meshes in one set of buffers, so that they can share a multi-draw.

use std::ops::Range;

use glam::{Vec3, Vec4};
use range_alloc::RangeAllocator;
use wgpu::BufferUsages;

use super::staged::Spot;
use super::{Attributes, Class, Rarities, StagedMesh, Topology};
use crate::arena::grown_to;
use crate::gpu::{self, Destination, Recovery, Transfer};
use crate::{Aabb, DrawRun, IndexedShape, MeshError, Renderable, SceneError, Shape, Usage, VertexLayout};

/// Each new page is as large as all of its class before it, within these numbers of vertices.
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

    pub(crate) fn layout(self) -> VertexLayout {
        let topology = match self.topology {
            Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
            Topology::Lines => wgpu::PrimitiveTopology::LineList,
            Topology::Points => wgpu::PrimitiveTopology::PointList,
        };
        VertexLayout { buffers: self.buffers(), topology, ..Default::default() }
    }

    /// WebGPU promises eight vertex buffers, and an instance set takes two for itself.
    pub(crate) fn check_instancing(self) -> Result<(), SceneError> {
        let fits = self.extras < MOST_EXTRAS || !self.has_second_uvs;
        if fits { Ok(()) } else { Err(SceneError::Instances("a mesh with at most three extras, or no second UVs")) }
    }
}

/// A vertex or index buffer, and the bytes of each element.
#[derive(Clone)]
struct Stream(wgpu::Buffer, u64);

impl Stream {
    fn part(&self, elements: Range<u32>) -> wgpu::BufferSlice<'_> {
        self.0.slice(u64::from(elements.start) * self.1..u64::from(elements.end) * self.1)
    }
}

#[derive(Clone)]
struct Streams {
    /// As its class lists them.
    vertices: Vec<Stream>,
    indices: Stream,
}

impl Streams {
    fn move_buffers(&mut self, recovery: &Recovery) {
        self.vertices
            .iter_mut()
            .chain([&mut self.indices])
            .for_each(|Stream(buffer, _)| *buffer = recovery.buffer(buffer));
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>, first_slot: u32, vertices: Range<u32>, indices: Range<u32>) {
        for (slot, stream) in (first_slot..).zip(&self.vertices) {
            pass.set_vertex_buffer(slot, stream.part(vertices.clone()));
        }
        pass.set_index_buffer(self.indices.part(indices), wgpu::IndexFormat::Uint32);
    }
}

/// A page never grows, so nothing on the device ever has to move.
pub(crate) struct MeshPage {
    class: Class,
    streams: Streams,
    free_vertices: RangeAllocator<u32>,
    free_indices: RangeAllocator<u32>,
    /// How far vertices and indices have been written. wgpu would zero the rest if that were bound.
    written: (u32, u32),
    /// By shape. Apart from `details`, because every draw reads it.
    shapes: Vec<IndexedShape>,
    details: Vec<(Range<u32>, Aabb)>,
    free_shapes: Vec<Shape>,
}

impl MeshPage {
    /// A page with room for `mesh`, when the other pages have room for `pooled_vertices`.
    pub(crate) fn new(device: &wgpu::Device, mesh: &StagedMesh, pooled_vertices: u64) -> Self {
        let most = (device.limits().max_buffer_size / size_of::<Attributes>() as u64).min(PAGE_VERTICES.end.into());
        let usual = pooled_vertices.max(PAGE_VERTICES.start.into()).min(most) as u32;
        let (vertices, indices) = (usual.max(mesh.vertices), (usual * INDICES_PER_VERTEX).max(mesh.indices));
        let stream = |label, count: u32, stride: u64, usage| {
            Stream(gpu::buffer(device, label, u64::from(count) * stride, usage), stride)
        };
        let streams = Streams {
            vertices: (mesh.class.buffers().iter())
                .map(|layout| stream("mesh vertices", vertices, layout.array_stride, BufferUsages::VERTEX))
                .collect(),
            indices: stream("mesh indices", indices, size_of::<u32>() as u64, BufferUsages::INDEX),
        };
        let (free_vertices, free_indices) = (RangeAllocator::new(0..vertices), RangeAllocator::new(0..indices));
        let (shapes, details, free_shapes) = Default::default();
        Self { class: mesh.class, streams, free_vertices, free_indices, written: (1, 1), shapes, details, free_shapes }
    }

    pub(crate) fn move_buffers(&mut self, recovery: &Recovery) {
        self.streams.move_buffers(recovery);
    }

    /// In vertices, free or not.
    pub(crate) fn room_for(&self, class: Class) -> u64 {
        if class == self.class { self.free_vertices.initial_range().end.into() } else { 0 }
    }

    pub(crate) fn usage(&self) -> Usage {
        let usage = |Stream(buffer, stride): &Stream, free: &RangeAllocator<u32>| Usage {
            used: buffer.size() - u64::from(free.total_available()) * stride,
            reserved: buffer.size(),
        };
        let vertices = self.streams.vertices.iter().map(|stream| usage(stream, &self.free_vertices));
        vertices.chain([usage(&self.streams.indices, &self.free_indices)]).sum()
    }

    /// Makes a place for `mesh`, if it is of this class and there is room.
    pub(crate) fn add(&mut self, mesh: &StagedMesh) -> Option<Shape> {
        if mesh.class != self.class {
            return None;
        }
        let vertices = allocate(&mut self.free_vertices, mesh.vertices)?;
        let Some(indices) = allocate(&mut self.free_indices, mesh.indices) else {
            free(&mut self.free_vertices, vertices);
            return None;
        };
        let shape = self.free_shapes.pop().unwrap_or(Shape(self.shapes.len() as u32));
        let base_vertex = vertices.start as i32;
        *grown_to(&mut self.shapes, shape.0, Default::default) = IndexedShape { indices, base_vertex };
        *grown_to(&mut self.details, shape.0, || (0..0, Aabb::ZERO)) = (vertices, mesh.bounds.unwrap_or(Aabb::ZERO));
        Some(shape)
    }

    /// The vertices and the indices of a shape.
    fn ranges(&self, shape: Shape) -> (Range<u32>, Range<u32>) {
        (self.details[shape.0 as usize].0.clone(), self.shapes[shape.0 as usize].indices.clone())
    }

    /// The bounds of what is staged of a shape, and the transfers that take it to its place.
    pub(crate) fn address(&self, shape: Shape, mesh: StagedMesh) -> Result<(Option<Aabb>, Vec<Transfer>), MeshError> {
        let (vertices, indices) = self.ranges(shape);
        if (mesh.class, mesh.vertices as usize, mesh.indices as usize) != (self.class, vertices.len(), indices.len()) {
            return Err(MeshError::NotAlike);
        }
        let destination = |Spot { buffer, offset }| {
            let (Stream(buffer, stride), first) = buffer
                .map_or((&self.streams.indices, indices.start), |at| (&self.streams.vertices[at], vertices.start));
            Destination::Bytes { buffer: buffer.clone(), offset: u64::from(first) * stride + offset }
        };
        Ok((mesh.bounds, mesh.loads.into_iter().map(|load| load.addressed(destination)).collect()))
    }

    pub(crate) fn note_arrival(&mut self, shape: Shape) {
        let (vertices, indices) = self.ranges(shape);
        self.written = (self.written.0.max(vertices.end), self.written.1.max(indices.end));
    }

    pub(crate) fn grow_bounds(&mut self, shape: Shape, more: Aabb) {
        let bounds = &mut self.details[shape.0 as usize].1;
        *bounds = if bounds.contains(&more) { *bounds } else { bounds.union(more) };
    }

    pub(crate) fn excerpt(&self, shape: Shape) -> Result<Excerpt, SceneError> {
        let (class, mut streams) = (Class { is_posable: false, ..self.class }, self.streams.clone());
        streams.vertices.truncate(class.buffers().len());
        class.check_instancing().map(|()| Excerpt {
            class,
            streams,
            ranges: self.ranges(shape),
            bounds: self.bounds(shape),
        })
    }

    pub(crate) fn remove(&mut self, shape: Shape) {
        let (vertices, indices) = self.ranges(shape);
        free(&mut self.free_vertices, vertices);
        free(&mut self.free_indices, indices);
        self.free_shapes.push(shape);
    }
}

impl Renderable for MeshPage {
    fn changes_with_time(&self) -> bool {
        false
    }

    fn layout(&self) -> VertexLayout {
        self.class.layout()
    }

    fn bounds(&self, shape: Shape) -> Aabb {
        self.details[shape.0 as usize].1
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.streams.bind(pass, 1, 0..self.written.0, 0..self.written.1);
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        run.draw_indexed(|shape| self.shapes[shape.0 as usize].clone());
    }
}

/// One mesh of a page, at rest, to be drawn apart from the others.
pub(crate) struct Excerpt {
    class: Class,
    streams: Streams,
    ranges: (Range<u32>, Range<u32>),
    pub(super) bounds: Aabb,
}

impl Excerpt {
    pub(super) fn move_buffers(&mut self, recovery: &Recovery) {
        self.streams.move_buffers(recovery);
    }

    pub(super) fn layout(&self) -> VertexLayout {
        self.class.layout()
    }

    pub(super) fn corners(&self) -> u32 {
        self.ranges.1.len() as u32
    }

    pub(super) fn bind(&self, pass: &mut wgpu::RenderPass<'_>, first_slot: u32) {
        self.streams.bind(pass, first_slot, self.ranges.0.clone(), self.ranges.1.clone());
    }
}

// The allocator refuses empty ranges, which an empty mesh needs.
fn allocate(allocator: &mut RangeAllocator<u32>, count: u32) -> Option<Range<u32>> {
    if count == 0 { Some(0..0) } else { allocator.allocate_range(count).ok() }
}

fn free(allocator: &mut RangeAllocator<u32>, range: Range<u32>) {
    if !range.is_empty() {
        allocator.free_range(range);
    }
}
