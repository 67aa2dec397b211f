//! Models: read once, added to a world once, and spawned any number of times.

mod blueprint;
mod clip;
mod data;
mod instance;
mod instances;
mod player;

use std::sync::Arc;

pub(crate) use blueprint::*;
pub(crate) use clip::{ClipData, Interpolation, Property, Track, unit_rotation};
pub use data::ModelData;
pub(crate) use data::{MapData, MaterialData};
pub use instance::ModelInstance;
pub(crate) use instances::Instances;
pub use player::Playback;

use crate::*;

/// One of a model's animations, numbered from 0 as in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Clip(pub usize);

/// A model whose meshes, materials and textures are in a [`World`]. Clones are cheap, and the same model.
///
/// ```no_run
/// use renderq::{glam::Affine3A, *};
///
/// # let gpu = Gpu::noop()?;
/// # let mut world = World::new(Scene::new(&gpu.device, &gpu.queue))?;
/// let fox = world.add_model(&AssetRoot::new("assets").read_gltf("models/fox.glb")?)?;
/// let one = world.spawn(&fox, Affine3A::IDENTITY)?;
/// world.instance_mut(one)?.play(Playback::new(fox.clip("Run")?))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Model(Arc<Parts>);

#[derive(Default)]
struct Parts {
    blueprint: Arc<Blueprint>,
    textures: Vec<TextureHandle>,
    materials: Vec<MaterialHandle>,
    primitives: Vec<Object>,
}

impl Parts {
    fn add(&mut self, scene: &mut Scene, data: &ModelData) -> Result<(), SceneError> {
        for texture in &data.textures {
            self.textures.push(scene.add_texture(texture)?);
        }
        for material in &data.materials {
            self.materials.push(scene.add_material(material.with_textures(&self.textures))?);
        }
        for (mesh, material) in &data.primitives {
            self.primitives.push(Object::new(scene.add_mesh(mesh)?, self.materials[*material], Default::default()));
        }
        Ok(())
    }

    /// Removes all that can be, and returns the first refusal.
    fn remove(&self, scene: &mut Scene) -> Result<(), SceneError> {
        let mut result = self.primitives.iter().map(|it| scene.remove_geometry(it.geometry)).fold(Ok(()), Result::and);
        result = self.materials.iter().map(|&it| scene.remove_material(it)).fold(result, Result::and);
        self.textures.iter().map(|&it| scene.remove_texture(it)).fold(result, Result::and)
    }
}

impl Model {
    pub(crate) fn add_to(scene: &mut Scene, data: &ModelData) -> Result<Self, SceneError> {
        let mut parts = Parts { blueprint: data.blueprint.clone(), ..Parts::default() };
        parts.add(scene, data).inspect_err(|_| _ = parts.remove(scene))?;
        Ok(Self(Arc::new(parts)))
    }

    pub(crate) fn remove_from(&self, scene: &mut Scene) -> Result<(), SceneError> {
        self.0.remove(scene)
    }

    /// The name and the length in seconds of each [`Clip`].
    pub fn clips(&self) -> impl ExactSizeIterator<Item = (Option<&str>, f32)> {
        self.0.blueprint.clips.iter().map(|clip| (clip.name.as_deref(), clip.duration))
    }

    /// The first clip of a name.
    pub fn clip(&self, name: &str) -> Result<Clip, WorldError> {
        let found = self.clips().position(|(own, _)| own == Some(name));
        let nearest = || Nearest::to(name, self.clips().filter_map(|(own, _)| own));
        found.map(Clip).ok_or_else(|| WorldError::NoSuchName {
            what: "animation",
            name: name.into(),
            nearest: nearest(),
        })
    }

    /// The name of each of its scenes.
    pub fn scenes(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.0.blueprint.scenes.iter().map(|scene| scene.name.as_deref())
    }

    /// The scene that [`World::spawn`] spawns.
    pub fn default_scene(&self) -> usize {
        self.0.blueprint.default_scene
    }

    /// How many cameras it has.
    pub fn camera_count(&self) -> usize {
        self.0.blueprint.cameras.len()
    }

    /// Its materials, for [`Scene::replace_material`].
    pub fn materials(&self) -> &[MaterialHandle] {
        &self.0.materials
    }
}
