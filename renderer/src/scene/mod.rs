//! The retained scene: objects, and the geometry, materials and textures that they share.

mod bulk;
mod commit;
mod editor;
mod geometry;
mod instances;
mod levels;
mod lighting;
mod lights;
mod materials;
mod memory;
mod meshes;
mod objects;
mod occluders;
mod origin;
mod places;
mod poses;
mod queries;
mod recovery;
mod retirement;
mod revisions;
mod rows;
mod sky;
mod streaming;
mod textures;
mod users;

use std::time::Instant;

use crossbeam::channel::{Receiver, Sender};
use renderq_culling::SpatialGraph;

pub use editor::{CommitReport, Fence, SceneEditor};
pub use levels::Level;
pub use lighting::Lighting;
pub use memory::MemoryReport;
pub use objects::{Casting, Object};
pub use origin::Unrounded;
pub use queries::{ObjectHit, Queries};
pub(crate) use revisions::Revision;
pub use sky::{Atmosphere, Sky, SkySource};
pub use streaming::Streamed;

use crate::batch::Batches;
use crate::gpu::{Allowance, Recovery};
use crate::handle::SceneId;

/// Everything that can be drawn, kept from frame to frame.
///
/// Edits take effect in the next frame, which refits and uploads only what they changed. A refused
/// edit leaves the scene as it was. Other threads edit through a [`SceneEditor`].
///
/// The scene keeps all of itself on the CPU too, so that it can [recover](Self::recover) from a lost device.
///
/// ```
/// use renderq_renderer::glam::{Affine3A, Vec3, Vec4};
/// use renderq_renderer::*;
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// let mut scene = Scene::new(&device, &queue);
/// let ball = scene.add_mesh(&MeshData::sphere(0.5, 24))?;
/// let steel = scene.add_material(StandardMaterial { metallic: 1.0, ..Default::default() })?;
/// let object = scene.insert(Object::new(ball, steel, Affine3A::IDENTITY))?;
///
/// scene.set_transform(object, Affine3A::from_translation(Vec3::Y))?;
/// scene.set_tint(object, Vec4::new(1.0, 0.2, 0.2, 1.0))?;
/// scene.remove(object)?;
/// assert_eq!(scene.remove(object), Err(SceneError::StaleHandle(HandleKind::Object)));
/// # Ok::<(), SceneError>(())
/// ```
pub struct Scene {
    pub(crate) id: SceneId,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    allowance: Allowance,
    keeps_backups: bool,
    /// The last, for what the game has held back from it.
    pub(crate) recovery: Option<Recovery>,
    pub(crate) objects: objects::Objects,
    pub(crate) geometries: geometry::Geometries,
    pub(crate) materials: materials::Materials,
    pub(crate) textures: textures::Textures,
    poses: poses::Poses,
    pub(crate) lights: lights::Lights,
    pub(crate) revisions: revisions::Revisions,
    pub(crate) batches: Batches,
    pub(crate) graph: SpatialGraph,
    /// The object and material tables, as bind group 1.
    pub(crate) tables: wgpu::BindGroup,
    lighting: Lighting,
    sky: Option<crate::Sky>,
    created: Instant,
    time: Option<f32>,
    changes: commit::Changes,
    retirement: retirement::Retirement,
    bulk_scratch: bulk::Scratch,
    origin: glam::DVec3,
    streaming: streaming::Streaming,
    queued: (Sender<editor::Edit>, Receiver<editor::Edit>),
    is_applying_queued: bool,
    /// What the next commit has to tell.
    report: CommitReport,
}

impl Scene {
    /// An empty scene whose data will live on `device`, whose queue is `queue`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let id = SceneId::unique();
        let (objects, materials) = (objects::Objects::new(id, device), materials::Materials::new(id, device));
        let (geometries, poses) = (geometry::Geometries::new(id, device), poses::Poses::new(id, device));
        Self {
            id,
            device: device.clone(),
            queue: queue.clone(),
            allowance: Allowance::of(device),
            keeps_backups: true,
            recovery: None,
            tables: commit::bind_tables(device, &objects, &materials, &poses, &geometries),
            objects,
            geometries,
            poses,
            materials,
            textures: textures::Textures::new(id, device, queue),
            lights: lights::Lights::new(id),
            revisions: revisions::Revisions::default(),
            batches: Batches::default(),
            graph: SpatialGraph::new(),
            lighting: Lighting::default(),
            sky: None,
            created: Instant::now(),
            time: None,
            changes: commit::Changes::default(),
            retirement: retirement::Retirement::new(),
            bulk_scratch: bulk::Scratch::default(),
            origin: glam::DVec3::ZERO,
            streaming: streaming::Streaming::new(),
            queued: crossbeam::channel::unbounded(),
            is_applying_queued: false,
            report: CommitReport::default(),
        }
    }

    /// The device that its data lives on.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Where the objects were in the last frame. An item's id is the number that shaders know it by.
    pub fn graph(&self) -> &SpatialGraph {
        &self.graph
    }

    /// Whether any object has an effect in `step`.
    pub fn uses_step(&self, step: crate::RenderingStep) -> bool {
        self.batches.has_any_in(step)
    }

    /// The time in seconds that shaders see. Until it is set, it is the scene's age.
    pub fn time(&self) -> f32 {
        self.time.unwrap_or_else(|| self.created.elapsed().as_secs_f32())
    }

    /// Sets the time that shaders see. It then stands still until it is set again.
    pub fn set_time(&mut self, seconds: f32) -> Result<(), crate::SceneError> {
        crate::range::check_range("time", &[seconds]).map(|()| self.time = Some(seconds))
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.objects.slots.len()
    }

    /// Whether there are no objects.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Does two things, side by side or in turn.
fn both(is_worth_a_worker: bool, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    _ = if is_worth_a_worker { rayon::join(first, second) } else { (first(), second()) };
}
