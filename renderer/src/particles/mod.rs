//! Sparks, smoke and the like: many small cards that face the camera.

mod swarm;

use std::sync::LazyLock;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use crate::range::{check_range, is_size};
use crate::*;
use swarm::{Swarm, Swarms};

/// The particles that are worth waking another thread for.
const PARTICLES_PER_TASK: usize = 16_384;

/// Where particles come from, and how they move. They move in world space, so they trail behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Emitter {
    /// The middle of the ball in which they appear.
    pub position: Vec3,
    /// Its radius.
    pub radius: f32,
    /// How many appear in a second.
    pub rate: f32,
    /// The least and the most seconds that one lives.
    pub lifetime: [f32; 2],
    /// Their velocity at first.
    pub velocity: Vec3,
    /// The greatest speed that is added to that, in a random direction.
    pub spread: f32,
    /// Their acceleration.
    pub gravity: Vec3,
    /// The share of their speed that they lose per second, at first.
    pub drag: f32,
    /// The most that live at once. No more appear until some have died.
    pub capacity: u32,
    /// Their width, at four evenly spaced ages from birth to death.
    pub sizes: [f32; 4],
    /// Their linear colour and opacity, at those ages. Light does not fall on them.
    pub colors: [Vec4; 4],
    /// How they join the picture.
    pub blending: ParticleBlending,
    /// What each shows, turned at random. Without one, it is a soft disc.
    pub texture: Option<TextureBinding>,
}

/// How particles join the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ParticleBlending {
    /// They add light, in any order.
    #[default]
    Additive,
    /// They cover what is behind them, and are sorted by depth for each view.
    Sorted,
}

impl Default for Emitter {
    /// A small white fountain.
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            radius: 0.0,
            rate: 50.0,
            lifetime: [1.0, 1.5],
            velocity: Vec3::Y * 4.0,
            spread: 1.0,
            gravity: Vec3::Y * -5.0,
            drag: 0.0,
            capacity: 1 << 20,
            sizes: [0.1; 4],
            colors: [Vec4::ONE, Vec4::ONE, Vec4::ONE, Vec4::ONE.with_w(0.0)],
            blending: ParticleBlending::Additive,
            texture: None,
        }
    }
}

shader_struct! {
    struct Looks {
        colors: [Vec4; 4],
        sizes: Vec4,
        // Whether they cover, and whether they have a texture.
        flags: Vec4,
    }
}

impl Emitter {
    fn material(&self) -> Result<Material, SceneError> {
        static EFFECTS: LazyLock<MetaEffect> = LazyLock::new(|| MetaEffect::new(ParticleEffect));
        let Self { position, radius, rate, lifetime, velocity, spread, gravity, drag, .. } = *self;
        check_range("emitter", bytemuck::cast_slice(&[position, velocity, gravity]))?;
        if ![radius, rate, spread, drag, lifetime[0], lifetime[1]].into_iter().all(is_size) {
            return Err(SceneError::Emitter);
        }
        let flags = [self.blending == ParticleBlending::Sorted, self.texture.is_some(), false, false].map(f32::from);
        let looks = Looks { colors: self.colors, sizes: self.sizes.into(), flags: flags.into() };
        let mut material = Material { parameters: Parameters::new(&looks), ..Material::new(EFFECTS.clone()) };
        material.textures[0] = self.texture;
        Ok(material)
    }
}

struct ParticleEffect;

impl Effect for ParticleEffect {
    fn step(&self) -> RenderingStep {
        RenderingStep::Transparent
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        (variant.purpose == Purpose::COLOR).then(|| PipelineSpec {
            material_textures: true,
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            cull: None,
            depth: DepthStencil { write: false, ..Default::default() },
            ..PipelineSpec::new(Shader::new("particles", include_str!("particles.wesl")))
        })
    }
}

/// The emitters of one scene.
///
/// Each is one object, which is culled by the bounds of its particles and ordered among other
/// translucent objects. Its handle sets its layers, tint and visibility too. Leave its transform alone.
///
/// ```
/// use renderq_renderer::*;
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let particles = Particles::new(&mut scene)?;
/// let fountain = particles.add(&mut scene, Emitter { rate: 100.0, ..Default::default() })?;
/// particles.advance(&mut scene, 0.5)?;
/// assert_eq!(particles.count(&scene, fountain)?, 50);
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Particles(RenderableHandle);

impl Particles {
    /// Registers particles with `scene`.
    pub fn new(scene: &mut Scene) -> Result<Self, SceneError> {
        scene.add_renderable(Swarms::default()).map(Self)
    }

    /// Adds an emitter.
    pub fn add(self, scene: &mut Scene, emitter: Emitter) -> Result<ObjectHandle, SceneError> {
        let shape = scene.renderable::<Swarms>(self.0)?.free_shape();
        let material = scene.add_material(emitter.material()?)?;
        let geometry = scene.add_geometry(self.0, shape)?;
        let object = Object { casting: Casting::NoShadow, ..Object::new(geometry, material, Affine3A::IDENTITY) };
        let object = scene.insert(object)?;
        scene.renderable_mut::<Swarms>(self.0)?.put(shape, Swarm::new(emitter, object, geometry, material));
        Ok(object)
    }

    /// Changes an emitter. Its particles live on.
    pub fn edit(
        self,
        scene: &mut Scene,
        emitter: ObjectHandle,
        edit: impl FnOnce(&mut Emitter),
    ) -> Result<(), SceneError> {
        let &Swarm { emitter: mut edited, material, .. } = scene.renderable::<Swarms>(self.0)?.get(emitter)?;
        edit(&mut edited);
        scene.replace_material(material, edited.material()?)?;
        scene.renderable_mut::<Swarms>(self.0)?.get_mut(emitter).map(|swarm| swarm.emitter = edited)
    }

    /// Has so many more particles appear at once, at the next [`advance`](Self::advance).
    pub fn burst(self, scene: &mut Scene, emitter: ObjectHandle, count: u32) -> Result<(), SceneError> {
        let swarm = scene.renderable_mut::<Swarms>(self.0)?.get_mut(emitter)?;
        swarm.bursting = swarm.bursting.saturating_add(count);
        Ok(())
    }

    /// How many of an emitter's particles are alive.
    pub fn count(self, scene: &Scene, emitter: ObjectHandle) -> Result<usize, SceneError> {
        scene.renderable::<Swarms>(self.0)?.get(emitter).map(Swarm::len)
    }

    /// Removes an emitter and its particles.
    pub fn remove(self, scene: &mut Scene, emitter: ObjectHandle) -> Result<(), SceneError> {
        let Swarm { geometry, material, .. } = scene.renderable_mut::<Swarms>(self.0)?.take(emitter)?;
        // The game may have removed the object itself.
        _ = scene.remove(emitter);
        scene.remove_geometry(geometry).and(scene.remove_material(material))
    }

    /// Lets so many seconds pass for all emitters, in parallel.
    pub fn advance(self, scene: &mut Scene, seconds: f32) -> Result<(), SceneError> {
        let _span = tracing::info_span!("advance particles").entered();
        check_range("time", &[seconds])?;
        let swarms = &mut scene.renderable_mut::<Swarms>(self.0)?.all;
        let (count, particles) = (swarms.len(), swarms.iter().flatten().map(Swarm::len).sum::<usize>());
        let per_task = (PARTICLES_PER_TASK * count / particles.max(1)).max(1);
        swarms.par_iter_mut().with_min_len(per_task).for_each(|swarm| {
            swarm.iter_mut().for_each(|swarm| swarm.advance(seconds.max(0.0)));
        });
        for index in 0..count {
            let geometry = scene.renderable::<Swarms>(self.0)?.all[index].as_ref().map(|swarm| swarm.geometry);
            geometry.into_iter().try_for_each(|geometry| scene.refresh_bounds(geometry))?;
        }
        Ok(())
    }
}
