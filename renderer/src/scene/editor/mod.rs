//! Edits queued from any thread.

mod assets;

use crossbeam::channel::Sender;
use glam::{Affine3A, DVec3, Vec3, Vec4};

pub use assets::Fence;

use super::{Object, Scene};
use crate::arena::Reservations;
use crate::gpu::Allowance;
use crate::handle::kind;
use crate::{Culprit, Light, LightHandle, ObjectHandle, Panic, SceneError};

type AnyEdit = Box<dyn FnOnce(&mut Scene) -> Result<(), SceneError> + Send>;

/// What became of the queued edits.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CommitReport {
    /// How many were applied.
    pub applied: usize,
    /// Why each of the others was refused, in order.
    pub refused: Vec<SceneError>,
}

pub(super) struct Edit {
    action: Action,
    /// Where its positions count from, if not from the scene's origin.
    anchor: Option<DVec3>,
}

/// The edits that games make by the thousand have their own variants, so that they allocate nothing.
enum Action {
    Insert(ObjectHandle, Object),
    Remove(ObjectHandle),
    Transform(ObjectHandle, Affine3A),
    Transforms(Vec<ObjectHandle>, Vec<Affine3A>),
    Tint(ObjectHandle, Vec4),
    Parameters(ObjectHandle, Vec4),
    AddLight(LightHandle, Light),
    Light(LightHandle, Light),
    Other(AnyEdit),
}

impl Edit {
    fn apply(self, scene: &mut Scene) -> Result<(), SceneError> {
        let offset = self.anchor.map(|anchor| anchor - scene.origin);
        let point = |at: Vec3| offset.map_or(at, |offset| (at.as_dvec3() + offset).as_vec3());
        let placed = |it: Affine3A| Affine3A { translation: point(it.translation.into()).into(), ..it };
        let lit = |light: Light| Light { position: point(light.position), ..light };
        match self.action {
            Action::Insert(handle, it) => {
                scene.insert_reserved(handle, &Object { transform: placed(it.transform), ..it }, true)
            }
            Action::Remove(object) => scene.remove(object),
            Action::Transform(object, transform) => scene.set_transform(object, placed(transform)),
            Action::Transforms(objects, transforms) => {
                let singly = objects.iter().zip(&transforms);
                // The game cannot know what has been removed by now, and that must not hold up the rest.
                scene.set_transforms(&objects, |index| placed(transforms[index])).or_else(|_| {
                    singly.map(|(&object, &it)| scene.set_transform(object, placed(it))).fold(Ok(()), Result::and)
                })
            }
            Action::Tint(object, tint) => scene.set_tint(object, tint),
            Action::Parameters(object, parameters) => scene.set_parameters(object, parameters),
            Action::AddLight(handle, light) => scene.add_reserved_light(handle, lit(light)),
            Action::Light(handle, light) => scene.replace_light(handle, lit(light)),
            Action::Other(edit) => Panic::catch(|| Culprit::QueuedEdit, || edit(scene))?,
        }
    }
}

/// Queues edits of a [`Scene`] from any thread, even while a frame is being recorded.
///
/// The next commit applies them in order, and its [`CommitReport`](crate::CommitReport) lists the
/// ones that it refused. New handles come at once and can be used in later queued edits. The scene
/// itself knows them after that commit. An object appears once its data is on the device and its
/// pipelines are [compiled](crate::MissingPipelines).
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
    allowance: Allowance,
    anchor: Option<DVec3>,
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
            allowance: self.allowance,
            anchor: None,
        }
    }

    /// Applies the edits that have been queued so far. Every frame begins with this, so call it
    /// only to use their handles, or see their errors, sooner.
    pub fn commit(&mut self) -> CommitReport {
        self.apply_queued();
        std::mem::take(&mut self.report)
    }

    pub(super) fn apply_queued(&mut self) {
        self.is_applying_queued = true;
        // Edits that arrive meanwhile wait, so that a busy thread cannot hold the frame up.
        for _ in 0..self.queued.1.len() {
            let Ok(edit) = self.queued.1.try_recv() else { break };
            match edit.apply(self) {
                Ok(()) => self.report.applied += 1,
                Err(error) => self.report.refused.push(error),
            }
        }
        self.is_applying_queued = false;
        self.objects.slots.share_freed();
    }
}

impl SceneEditor {
    /// An editor whose objects' and lights' positions count from a fixed point, however the origin is
    /// [shifted](Scene::shift_origin). The point is given as [`Scene::origin`] is. Use one on any thread
    /// that cannot know when a shift happens.
    #[must_use]
    pub fn anchored_at(&self, anchor: DVec3) -> Self {
        Self { anchor: Some(anchor), ..self.clone() }
    }

    /// Queues [`Scene::insert`].
    pub fn insert(&self, object: Object) -> Result<ObjectHandle, SceneError> {
        let handle = self.objects.reserve()?;
        self.send(Action::Insert(handle, object)).map(|()| handle)
    }

    /// Queues [`Scene::remove`].
    pub fn remove(&self, object: ObjectHandle) -> Result<(), SceneError> {
        self.send(Action::Remove(object))
    }

    /// Queues [`Scene::set_transform`].
    pub fn set_transform(&self, object: ObjectHandle, transform: Affine3A) -> Result<(), SceneError> {
        self.send(Action::Transform(object, transform))
    }

    /// Queues many moves as one edit, which is faster. Objects that cannot be moved are passed
    /// over, and the report has the cause for the first.
    pub fn set_transforms(&self, moves: impl IntoIterator<Item = (ObjectHandle, Affine3A)>) -> Result<(), SceneError> {
        let (objects, transforms) = moves.into_iter().unzip();
        self.send(Action::Transforms(objects, transforms))
    }

    /// Queues [`Scene::set_tint`].
    pub fn set_tint(&self, object: ObjectHandle, tint: Vec4) -> Result<(), SceneError> {
        self.send(Action::Tint(object, tint))
    }

    /// Queues [`Scene::set_parameters`].
    pub fn set_parameters(&self, object: ObjectHandle, parameters: Vec4) -> Result<(), SceneError> {
        self.send(Action::Parameters(object, parameters))
    }

    /// Queues [`Scene::add_light`].
    pub fn add_light(&self, light: Light) -> Result<LightHandle, SceneError> {
        let handle = self.lights.reserve()?;
        self.send(Action::AddLight(handle, light)).map(|()| handle)
    }

    /// Queues [`Scene::replace_light`].
    pub fn replace_light(&self, handle: LightHandle, light: Light) -> Result<(), SceneError> {
        self.send(Action::Light(handle, light))
    }

    /// Queues [`Scene::remove_light`].
    pub fn remove_light(&self, light: LightHandle) -> Result<(), SceneError> {
        self.queue(move |scene| scene.remove_light(light))
    }

    /// Queues any other edit, or several that must land in the same frame.
    pub fn queue(
        &self,
        edit: impl FnOnce(&mut Scene) -> Result<(), SceneError> + Send + 'static,
    ) -> Result<(), SceneError> {
        self.send(Action::Other(Box::new(edit)))
    }

    fn send(&self, action: Action) -> Result<(), SceneError> {
        self.edits.send(Edit { action, anchor: self.anchor }).map_err(|_| SceneError::SceneDropped)
    }
}
