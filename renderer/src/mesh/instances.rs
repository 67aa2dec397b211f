//! Many copies of one mesh, as one shape.

use std::ops::Range;

use glam::{Quat, Vec3, Vec4};
use range_alloc::RangeAllocator;

use super::page::Excerpt;
use crate::arena::grown_to;
use crate::gpu::{self, Allowance, Destination, Load, Recovery, Transfer, buffer_loads};
use crate::range::{LARGEST, check_range};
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

/// Each new page is as large as all before it, up to so many copies, or as its first set.
const PAGE_COPIES: u32 = 1 << 18;

/// How far a set's copies reach.
#[derive(Clone, Copy)]
struct Spread {
    positions: Aabb,
    largest_scale: f32,
}

/// A set that has been checked, packed and staged.
pub(crate) struct StagedSet {
    count: u32,
    spread: Spread,
    /// With their offsets in the set.
    loads: Vec<Load<u64>>,
}

impl StagedSet {
    pub(crate) fn new(allowance: Allowance, all: &[Placement]) -> Result<Self, SceneError> {
        let (bytes, limit) = ((all.len() * size_of::<Packed>()) as u64, allowance.buffer_bytes);
        if bytes > limit {
            return Err(MeshError::TooLarge { bytes, limit }.into());
        }
        let mut packed = Vec::with_capacity(all.len());
        all.iter().try_for_each(|placement| placement.pack().map(|it| packed.push(it)))?;
        let positions = Aabb::around(all.iter().map(|it| it.position)).unwrap_or(Aabb::ZERO);
        Ok(Self {
            count: all.len() as u32,
            spread: Spread { positions, largest_scale: all.iter().map(|it| it.scale).fold(0.0, f32::max) },
            loads: buffer_loads(bytemuck::cast_slice(&packed), |offset| offset).collect(),
        })
    }
}

struct Page {
    buffer: wgpu::Buffer,
    free: RangeAllocator<u32>,
}

struct Set {
    /// Its page and its place in that, unless it is empty.
    copies: Option<(usize, Range<u32>)>,
    spread: Spread,
}

/// All the sets of one mesh, each of which is a shape. They share buffers, so that little is bound between two.
pub(crate) struct InstanceSets {
    mesh: Excerpt,
    pages: Vec<Option<Page>>,
    sets: Vec<Set>,
    free_shapes: Vec<Shape>,
}

impl InstanceSets {
    pub(crate) fn new(mesh: Excerpt) -> Self {
        Self { mesh, pages: Vec::new(), sets: Vec::new(), free_shapes: Vec::new() }
    }

    /// Takes out all sets, to be drawn with another mesh.
    pub(crate) fn hand_over(&mut self, mesh: Excerpt) -> Self {
        let (pages, sets) = (std::mem::take(&mut self.pages), std::mem::take(&mut self.sets));
        Self { mesh, pages, sets, free_shapes: std::mem::take(&mut self.free_shapes) }
    }

    pub(crate) fn move_buffers(&mut self, recovery: &Recovery) {
        self.mesh.move_buffers(recovery);
        self.pages.iter_mut().flatten().for_each(|page| page.buffer = recovery.buffer(&page.buffer));
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(|page| page.buffer.size()).sum()
    }

    /// Returns its shape, and the transfers that take it to its place.
    pub(crate) fn add(&mut self, device: &wgpu::Device, staged: StagedSet) -> (Shape, Vec<Transfer>) {
        let (StagedSet { count, spread, loads }, mut transfers) = (staged, Vec::new());
        let copies = (count > 0).then(|| self.allocate(device, count));
        if let Some((page, copies)) = &copies {
            let (buffer, start) = (self.buffer(*page), u64::from(copies.start) * PLACEMENTS.array_stride);
            let destination = |offset| Destination::Bytes { buffer: buffer.clone(), offset: start + offset };
            transfers.extend(loads.into_iter().map(|load| load.addressed(destination)));
        }
        let shape = self.free_shapes.pop().unwrap_or(Shape(self.sets.len() as u32));
        *grown_to(&mut self.sets, shape.0, || Set { copies: None, spread }) = Set { copies, spread };
        (shape, transfers)
    }

    /// Its place can be used again at once: what fills that is recorded after the frames that have drawn it.
    pub(crate) fn remove(&mut self, shape: Shape) {
        if let Some((page, copies)) = self.sets[shape.0 as usize].copies.take() {
            self.pages[page].take_if(|page| {
                page.free.free_range(copies);
                page.free.is_empty()
            });
        }
        self.free_shapes.push(shape);
    }

    fn allocate(&mut self, device: &wgpu::Device, count: u32) -> (usize, Range<u32>) {
        let mut pages = self.pages.iter_mut().enumerate();
        if let Some(found) =
            pages.find_map(|(index, page)| Some((index, page.as_mut()?.free.allocate_range(count).ok()?)))
        {
            return found;
        }
        let usual =
            (self.bytes().min(device.limits().max_buffer_size) / PLACEMENTS.array_stride).min(PAGE_COPIES.into());
        let room = count.max(usual as u32);
        let buffer =
            gpu::buffer(device, "placements", u64::from(room) * PLACEMENTS.array_stride, wgpu::BufferUsages::VERTEX);
        let index = self.pages.iter().position(Option::is_none).unwrap_or(self.pages.len());
        let page = grown_to(&mut self.pages, index as u32, || None)
            .insert(Page { buffer, free: RangeAllocator::new(0..room) });
        (index, page.free.allocate_range(count).expect("the page was made to fit"))
    }

    fn buffer(&self, page: usize) -> &wgpu::Buffer {
        &self.pages[page].as_ref().expect("a set keeps its page").buffer
    }
}

impl Renderable for InstanceSets {
    fn changes_with_time(&self) -> bool {
        false
    }

    fn layout(&self) -> VertexLayout {
        let mut layout = VertexLayout { has_items: true, ..self.mesh.layout() };
        layout.buffers.insert(0, PLACEMENTS);
        layout
    }

    /// Whichever way a copy is turned.
    fn bounds(&self, shape: Shape) -> Aabb {
        let (Spread { positions, largest_scale }, mesh) = (self.sets[shape.0 as usize].spread, self.mesh.bounds);
        let reach = (mesh.center.abs() + mesh.half_size).length() * largest_scale;
        Aabb { half_size: (positions.half_size + reach).min(Vec3::splat(LARGEST)), ..positions }
    }

    fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        if self.mesh.corners() > 0 {
            self.mesh.bind(pass, 2);
        }
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        for (shape, instances) in run.draws().filter(|_| self.mesh.corners() > 0) {
            let Some((page, copies)) = &self.sets[shape.0 as usize].copies else { continue };
            // Not by a first instance, or `instance_index` would not be the copy's number.
            let [start, end] = [copies.start, copies.end].map(|copy| u64::from(copy) * PLACEMENTS.array_stride);
            run.pass().set_vertex_buffer(1, self.buffer(*page).slice(start..end));
            run.for_each_object(instances, |pass| pass.draw_indexed(0..self.mesh.corners(), 0, 0..copies.len() as u32));
        }
    }
}
