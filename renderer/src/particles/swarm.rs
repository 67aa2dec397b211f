//! The particles of each emitter: how they move, and how they are drawn.

use std::cell::RefCell;

use foldhash::HashMap;
use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::{Emitter, PARTICLES_PER_TASK, ParticleBlending};
use crate::range::clamped;
use crate::sort::{RadixSort, float_key};
use crate::*;

#[derive(Clone, Copy)]
struct Particle {
    /// With its age in w, from 0 to 1.
    place: Vec4,
    /// How fast that changes.
    velocity: Vec4,
}

/// A particle as `particles.wesl` reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Card {
    place: [f32; 4],
    /// Any number that stays the same through its life.
    seed: f32,
}

impl Particle {
    #[inline]
    fn card(&self) -> Card {
        Card { place: self.place.to_array(), seed: self.velocity.w }
    }
}

pub(super) struct Swarm {
    pub(super) emitter: Emitter,
    pub(super) object: ObjectHandle,
    pub(super) geometry: GeometryHandle,
    pub(super) material: MaterialHandle,
    pub(super) bursting: u32,
    particles: Vec<Particle>,
    bounds: Aabb,
    /// The part of a particle that is due, and where the emitter was.
    due: f32,
    last_position: Vec3,
    random: fastrand::Rng,
}

impl Swarm {
    pub(super) fn new(
        emitter: Emitter,
        object: ObjectHandle,
        geometry: GeometryHandle,
        material: MaterialHandle,
    ) -> Self {
        let (bounds, random) =
            (Aabb::from_center_size(emitter.position, Vec3::ZERO), fastrand::Rng::with_seed(object.index().into()));
        let (particles, last_position) = (Vec::new(), emitter.position);
        Self { emitter, object, geometry, material, bursting: 0, particles, bounds, due: 0.0, last_position, random }
    }

    pub(super) fn len(&self) -> usize {
        self.particles.len()
    }

    pub(super) fn advance(&mut self, seconds: f32) {
        let step = Step::new(&self.emitter, seconds);
        let corners = self
            .particles
            .par_chunks_mut(PARTICLES_PER_TASK)
            .map(|particles| particles.iter_mut().fold(NO_CORNERS, |corners, particle| step.apply(particle, corners)));
        let mut corners = corners.reduce(|| NO_CORNERS, |a, b| (a.0.min(b.0), a.1.max(b.1)));
        let mut index = 0;
        while let Some(particle) = self.particles.get(index) {
            if particle.place.w < 1.0 { index += 1 } else { _ = self.particles.swap_remove(index) }
        }

        // Each is born at its own moment of the step, so that they don't come in sheets.
        let due = self.due + self.emitter.rate * seconds;
        let (steady, burst) = (due as u32, std::mem::take(&mut self.bursting));
        let room = (self.emitter.capacity as usize).saturating_sub(self.particles.len());
        for born in (0..steady.saturating_add(burst)).take(room) {
            let lived = born.checked_sub(burst).map_or(0.0, |later| (later as f32 + due.fract()) / due);
            let mut particle = self.newborn(self.emitter.position.lerp(self.last_position, lived));
            corners = Step::new(&self.emitter, lived * seconds).apply(&mut particle, corners);
            self.particles.extend((particle.place.w < 1.0).then_some(particle));
        }
        (self.due, self.last_position) = (due.fract(), self.emitter.position);

        let (min, max) =
            if self.particles.is_empty() { (self.last_position.into(), self.last_position.into()) } else { corners };
        let reach = self.emitter.sizes.into_iter().fold(0.0, |most, size| size.abs().max(most)) * 0.71;
        self.bounds = Aabb::from_min_max(clamped(min - reach), clamped(max + reach));
    }

    fn newborn(&mut self, origin: Vec3) -> Particle {
        let (Emitter { radius, velocity, spread, lifetime: [least, most], .. }, random) =
            (self.emitter, &mut self.random);
        let mut in_ball = || loop {
            let point = Vec3::from([(); 3].map(|()| 2.0 * random.f32() - 1.0));
            if point.length_squared() <= 1.0 {
                break point;
            }
        };
        let (place, velocity) = (origin + in_ball() * radius, velocity + in_ball() * spread);
        // The lowest bits of its rate of ageing differ even if all live as long, and serve as its seed.
        let ageing = 1.0 / (least + (most - least) * random.f32()).max(1e-6);
        Particle {
            place: place.extend(0.0),
            velocity: velocity.extend(f32::from_bits(ageing.to_bits() ^ random.u32(..256))),
        }
    }
}

type Corners = (Vec3A, Vec3A);
const NO_CORNERS: Corners = (Vec3A::MAX, Vec3A::MIN);

/// What some time does to a particle.
struct Step {
    seconds: f32,
    kept: Vec4,
    gained: Vec4,
}

impl Step {
    fn new(emitter: &Emitter, seconds: f32) -> Self {
        let kept = Vec3::splat((-emitter.drag * seconds).exp()).extend(1.0);
        Self { seconds, kept, gained: (emitter.gravity * seconds).extend(0.0) }
    }

    #[inline]
    fn apply(&self, particle: &mut Particle, (min, max): Corners) -> Corners {
        let velocity = particle.velocity * self.kept + self.gained;
        particle.place += (particle.velocity + velocity) * (0.5 * self.seconds);
        particle.velocity = velocity;
        (min.min(Vec3A::from_vec4(particle.place)), max.max(Vec3A::from_vec4(particle.place)))
    }
}

/// The renderable. A shape is a place in `all`.
#[derive(Default)]
pub(super) struct Swarms {
    pub(super) all: Vec<Option<Swarm>>,
    shapes: HashMap<ObjectHandle, Shape>,
    free: Vec<Shape>,
}

impl Swarms {
    pub(super) fn free_shape(&self) -> Shape {
        self.free.last().copied().unwrap_or(Shape(self.all.len() as u32))
    }

    /// Takes the [free shape](Self::free_shape).
    pub(super) fn put(&mut self, shape: Shape, swarm: Swarm) {
        self.free.pop();
        self.shapes.insert(swarm.object, shape);
        *crate::arena::grown_to(&mut self.all, shape.0, || None) = Some(swarm);
    }

    pub(super) fn get(&self, emitter: ObjectHandle) -> Result<&Swarm, SceneError> {
        self.shapes.get(&emitter).and_then(|&shape| self.of(shape)).ok_or(SceneError::NoEmitter)
    }

    pub(super) fn get_mut(&mut self, emitter: ObjectHandle) -> Result<&mut Swarm, SceneError> {
        self.shapes.get(&emitter).and_then(|shape| self.all[shape.0 as usize].as_mut()).ok_or(SceneError::NoEmitter)
    }

    pub(super) fn take(&mut self, emitter: ObjectHandle) -> Result<Swarm, SceneError> {
        let shape = self.shapes.remove(&emitter).ok_or(SceneError::NoEmitter)?;
        self.free.push(shape);
        self.all[shape.0 as usize].take().ok_or(SceneError::NoEmitter)
    }

    fn of(&self, shape: Shape) -> Option<&Swarm> {
        self.all.get(shape.0 as usize)?.as_ref()
    }
}

impl Renderable for Swarms {
    fn layout(&self) -> VertexLayout {
        const CARDS: wgpu::VertexBufferLayout<'_> = wgpu::VertexBufferLayout {
            array_stride: size_of::<Card>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Uint32],
        };
        let topology = wgpu::PrimitiveTopology::TriangleStrip;
        VertexLayout { buffers: vec![CARDS], topology, has_items: true, ..Default::default() }
    }

    fn bounds(&self, shape: Shape) -> Aabb {
        self.of(shape).map_or(Aabb::ZERO, |swarm| swarm.bounds)
    }

    fn is_tangible(&self) -> bool {
        false
    }

    fn streamed_bytes(&self, shape: Shape) -> Option<usize> {
        Some(self.of(shape).map_or(0, |swarm| swarm.len() * size_of::<Card>()))
    }

    fn shift_origin(&mut self, offset: Vec3) -> bool {
        for Swarm { emitter, particles, bounds, last_position, .. } in self.all.iter_mut().flatten() {
            [&mut emitter.position, &mut bounds.center, last_position].into_iter().for_each(|it| *it -= offset);
            particles.iter_mut().for_each(|particle| particle.place -= offset.extend(0.0));
        }
        true
    }

    fn draw(&self, run: &mut DrawRun<'_, '_>) {
        /// Depths as keys, each with its particle's place.
        type Order = (Vec<(u32, u32)>, RadixSort<(u32, u32)>);
        thread_local!(static ORDER: RefCell<Order> = RefCell::default());

        for (shape, instances) in run.draws() {
            let Some(Swarm { particles, emitter, .. }) = self.of(shape).filter(|it| it.len() > 0) else { continue };
            if emitter.blending == ParticleBlending::Additive {
                run.stream(particles.iter().map(Particle::card));
            } else {
                let (eye, axis) = (run.eye().extend(0.0), run.depth_axis().extend(0.0));
                ORDER.with_borrow_mut(|(order, sort)| {
                    order.clear();
                    order
                        .extend(particles.iter().map(|particle| !float_key((particle.place - eye).dot(axis))).zip(0..));
                    sort.sort(order, |&(key, _)| key);
                    run.stream(order.iter().map(|&(_, index)| particles[index as usize].card()));
                });
            }
            run.for_each_object(instances, |pass| pass.draw(0..4, 0..particles.len() as u32));
        }
    }
}
