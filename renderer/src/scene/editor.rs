//! Edits queued from any thread.

use crossbeam::channel::Sender;
use glam::{Affine3A, Vec4};

use super::{Object, Scene};
use crate::handle::{Reservations, kind};
use crate::{
    GeometryHandle, Light, LightHandle, Material, MaterialHandle, MeshData, ObjectHandle, SceneError, TextureData,
    TextureHandle,
};

type AnyEdit = Box<dyn FnOnce(&mut Scene) -> Result<(), SceneError> + Send>;

/// The edits that games make by the thousand have their own variants, so that they allocate nothing.
pub(super) enum Edit {
    Insert(ObjectHandle, Object),
    Remove(ObjectHandle),
    Transform(ObjectHandle, Affine3A),
    Tint(ObjectHandle, Vec4),
    Parameters(ObjectHandle, Vec4),
    Light(LightHandle, Light),
    Other(AnyEdit),
}

impl Edit {
    pub(super) fn apply(self, scene: &mut Scene) -> Result<(), SceneError> {
        match self {
            Self::Insert(handle, object) => scene.insert_reserved(handle, &object),
            Self::Remove(object) => scene.remove(object),
            Self::Transform(object, transform) => scene.set_transform(object, transform),
            Self::Tint(object, tint) => scene.set_tint(object, tint),
            Self::Parameters(object, parameters) => scene.set_parameters(object, parameters),
            Self::Light(handle, light) => scene.replace_light(handle, light),
            Self::Other(edit) => edit(scene),
        }
    }
}

/// Queues edits of a [`Scene`] from any thread, even while a frame is being recorded.
///
/// The next commit applies them in order, and its [`CommitReport`](crate::CommitReport) lists the
/// ones that it refused. New handles come at once and can be used in later queued edits. The scene
/// itself knows them after that commit.
///
/// ```
/// use renderq_renderer::glam::{Affine3A, Vec3};
/// use renderq_renderer::*;
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// let mut scene = Scene::new(&device, &queue);
/// let editor = scene.editor();
/// let loader = std::thread::spawn(move || {
///     let mesh = editor.add_mesh(&MeshData::cuboid(Vec3::ONE))?;
///     let material = editor.add_material(StandardMaterial::default())?;
///     editor.insert(Object::new(mesh, material, Affine3A::IDENTITY))
/// });
/// let object = loader.join().unwrap()?;
///
/// assert_eq!(scene.commit().refused, []);
/// assert!(scene.object(object).is_ok());
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone)]
pub struct SceneEditor {
    edits: Sender<Edit>,
    objects: Reservations<kind::Object>,
    geometries: Reservations<kind::Geometry>,
    materials: Reservations<kind::Material>,
    textures: Reservations<kind::Texture>,
    lights: Reservations<kind::Light>,
    largest_buffer: u64,
}

impl Scene {
    /// A handle through which any thread can queue edits.
    pub fn editor(&self) -> SceneEditor {
        SceneEditor {
            edits: self.queued.0.clone(),
            objects: self.objects.slots.reservations.clone(),
            geometries: self.geometries.arena.slots.reservations.clone(),
            materials: self.materials.arena.slots.reservations.clone(),
            textures: self.textures.arena.slots.reservations.clone(),
            lights: self.lights.arena.slots.reservations.clone(),
            largest_buffer: self.device.limits().max_buffer_size,
        }
    }
}

impl SceneEditor {
    /// Queues [`Scene::insert`].
    pub fn insert(&self, object: Object) -> Result<ObjectHandle, SceneError> {
        let handle = self.objects.reserve()?;
        self.send(Edit::Insert(handle, object)).map(|()| handle)
    }

    /// Queues [`Scene::remove`].
    pub fn remove(&self, object: ObjectHandle) -> Result<(), SceneError> {
        self.send(Edit::Remove(object))
    }

    /// Queues [`Scene::set_transform`].
    pub fn set_transform(&self, object: ObjectHandle, transform: Affine3A) -> Result<(), SceneError> {
        self.send(Edit::Transform(object, transform))
    }

    /// Queues [`Scene::set_tint`].
    pub fn set_tint(&self, object: ObjectHandle, tint: Vec4) -> Result<(), SceneError> {
        self.send(Edit::Tint(object, tint))
    }

    /// Queues [`Scene::set_parameters`].
    pub fn set_parameters(&self, object: ObjectHandle, parameters: Vec4) -> Result<(), SceneError> {
        self.send(Edit::Parameters(object, parameters))
    }

    /// Checks and packs a mesh on this thread, and queues [`Scene::add_mesh`].
    pub fn add_mesh(&self, mesh: &MeshData) -> Result<GeometryHandle, SceneError> {
        let (packed, handle) = (mesh.pack(self.largest_buffer)?, self.geometries.reserve()?);
        self.queue(move |scene| scene.add_reserved_mesh(handle, &packed)).map(|()| handle)
    }

    /// Queues [`Scene::add_texture`].
    pub fn add_texture(&self, data: TextureData) -> Result<TextureHandle, SceneError> {
        let handle = self.textures.reserve()?;
        self.queue(move |scene| scene.add_reserved_texture(handle, &data).map(drop)).map(|()| handle)
    }

    /// Queues [`Scene::add_material`].
    pub fn add_material(&self, material: impl Into<Material>) -> Result<MaterialHandle, SceneError> {
        let (material, handle) = (material.into(), self.materials.reserve()?);
        self.queue(move |scene| scene.add_reserved_material(handle, material)).map(|()| handle)
    }

    /// Queues [`Scene::add_light`].
    pub fn add_light(&self, light: Light) -> Result<LightHandle, SceneError> {
        let handle = self.lights.reserve()?;
        self.queue(move |scene| scene.add_reserved_light(handle, light)).map(|()| handle)
    }

    /// Queues [`Scene::replace_light`].
    pub fn replace_light(&self, handle: LightHandle, light: Light) -> Result<(), SceneError> {
        self.send(Edit::Light(handle, light))
    }

    /// Queues any other edit, or several that must land in the same frame.
    pub fn queue(
        &self,
        edit: impl FnOnce(&mut Scene) -> Result<(), SceneError> + Send + 'static,
    ) -> Result<(), SceneError> {
        self.send(Edit::Other(Box::new(edit)))
    }

    fn send(&self, edit: Edit) -> Result<(), SceneError> {
        self.edits.send(edit).map_err(|_| SceneError::SceneDropped)
    }
}
