//! A scene, with all that moves it from frame to frame.

#[cfg(feature = "gltf")]
mod models;

use indexmap::IndexMap;

use crate::glam::Vec4;
use crate::{Culprit, Hierarchy, NodeHandle, ObjectHandle, Panic, Particles, Scene, SceneError, WorldError};

/// What a [hook](World::set_hook) can change of its object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Appearance {
    /// Its [tint](crate::Object::tint).
    pub tint: Vec4,
    /// Its [values for shaders](crate::Object::parameters).
    pub parameters: Vec4,
}

type Hook = Box<dyn FnMut(&mut Appearance, f32) + Send + Sync>;

/// A scene with a hierarchy, particles, hooks and animated models. It needs no [`App`](crate::App) and no window.
///
/// ```
/// use renderq::{glam::*, *};
///
/// # let gpu = Gpu::noop()?;
/// let mut world = World::new(Scene::new(&gpu.device, &gpu.queue))?;
/// # let (mesh, material) = (world.scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?, world.scene.add_material(StandardMaterial::default())?);
/// let beacon = world.scene.insert(Object::new(mesh, material, Affine3A::IDENTITY))?;
/// world.set_hook(beacon, |looks, seconds| looks.tint.x = seconds.fract())?;
///
/// // In each frame, before it is drawn:
/// world.advance(0.25)?;
/// assert_eq!(world.scene.object(beacon)?.tint.x, 0.25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    /// What is drawn.
    pub scene: Scene,
    /// The nodes that carry its objects and lights.
    pub hierarchy: Hierarchy,
    /// Its emitters.
    pub particles: Particles,
    #[cfg(feature = "gltf")]
    instances: crate::model::Instances,
    hooks: IndexMap<ObjectHandle, Hook>,
    seconds: f64,
}

impl World {
    /// A world around `scene`, at time 0.
    pub fn new(mut scene: Scene) -> Result<Self, SceneError> {
        scene.set_time(0.0)?;
        Ok(Self {
            particles: Particles::new(&mut scene)?,
            scene,
            hierarchy: Hierarchy::default(),
            #[cfg(feature = "gltf")]
            instances: Default::default(),
            hooks: IndexMap::new(),
            seconds: 0.0,
        })
    }

    /// Removes a node, such as the root of a spawned model, with all that is below it and all that they carry.
    pub fn remove(&mut self, node: NodeHandle) -> Result<(), WorldError> {
        self.hierarchy.remove(&mut self.scene, node)
    }

    /// Makes `offset` the [origin](Scene::shift_origin) of the scene and of the hierarchy.
    pub fn shift_origin(&mut self, offset: crate::glam::Vec3) -> Result<(), SceneError> {
        self.scene.shift_origin(offset).map(|()| self.hierarchy.shift_origin(offset))
    }

    /// Has `hook` called with an object's appearance and the scene's time at each [`advance`](Self::advance),
    /// in place of its last one, until it is removed or panics.
    pub fn set_hook(
        &mut self,
        object: ObjectHandle,
        hook: impl FnMut(&mut Appearance, f32) + Send + Sync + 'static,
    ) -> Result<(), SceneError> {
        self.scene.object(object).map(|_| _ = self.hooks.insert(object, Box::new(hook)))
    }

    /// Leaves an object as its hook last left it.
    pub fn remove_hook(&mut self, object: ObjectHandle) {
        self.hooks.swap_remove(&object);
    }

    /// Lets so many seconds pass: sets the scene's time, plays animations, propagates the hierarchy, poses
    /// models, moves particles and calls hooks. A value out of range is an error, but holds nothing else up.
    pub fn advance(&mut self, seconds: f32) -> Result<(), WorldError> {
        let _span = tracing::info_span!("advance").entered();
        self.scene.set_time((self.seconds + f64::from(seconds)) as f32)?;
        self.seconds += f64::from(seconds);
        #[cfg(feature = "gltf")]
        self.instances.animate(&mut self.scene, &mut self.hierarchy, seconds);
        let result = self.hierarchy.propagate(&mut self.scene);
        #[cfg(feature = "gltf")]
        let result = result.and(self.instances.pose(&mut self.scene, &self.hierarchy));
        result.and(self.particles.advance(&mut self.scene, seconds).and(self.call_hooks()).map_err(Into::into))
    }

    fn call_hooks(&mut self) -> Result<(), SceneError> {
        let (scene, mut result) = (&mut self.scene, Ok(()));
        self.hooks.retain(|&object, hook| {
            let Ok(crate::Object { tint, parameters, .. }) = scene.object(object) else { return false };
            let mut looks = Appearance { tint, parameters };
            if let Err(panic) = Panic::catch(|| Culprit::Hook(object), || hook(&mut looks, scene.time())) {
                result = Err(panic.into());
                return false;
            }
            // What has not changed must not make cached shadows be drawn again.
            let tinted = if looks.tint == tint { Ok(()) } else { scene.set_tint(object, looks.tint) };
            let tuned =
                if looks.parameters == parameters { Ok(()) } else { scene.set_parameters(object, looks.parameters) };
            if let Err(error) = tinted.and(tuned) {
                result = Err(error);
            }
            true
        });
        result
    }
}
