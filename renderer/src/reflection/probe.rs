//! Cube maps of the scene, for curved surfaces to mirror.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use parking_lot::Mutex;

use super::Reflecting;
use crate::range::check_range;
use crate::*;

/// When a [`Probe`] is drawn, while an object that uses it is seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProbeRefresh {
    /// The first time, and after it is [moved](Probe::move_to) or [invalidated](Probe::invalidate).
    #[default]
    Once,
    /// All six faces in every frame.
    EveryFrame,
    /// All six the first time, and then one in each frame.
    FacePerFrame,
}

/// What a [`Probe`] is made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProbeDescriptor {
    /// Where it looks from.
    pub position: Vec3,
    /// The side of each face, in pixels.
    pub size: u32,
    /// Nothing nearer than this shows in it.
    pub near: f32,
    /// The layers that show in it.
    pub layers: Layers,
    /// When it is drawn.
    pub refresh: ProbeRefresh,
}

impl Default for ProbeDescriptor {
    fn default() -> Self {
        Self { position: Vec3::ZERO, size: 128, near: 0.1, layers: Layers::ALL, refresh: ProbeRefresh::Once }
    }
}

/// The scene as it looks from one point. It takes the place of the sky for the materials that it is
/// [put on](Self::on), both in what they mirror and in their ambient light.
///
/// ```
/// use renderq_renderer::{glam::*, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let probe = Probe::new(&mut scene, &ProbeDescriptor { position: Vec3::Y, ..Default::default() })?;
/// let chrome = probe.on(StandardMaterial { metallic: 1.0, roughness: 0.1, ..Default::default() })?;
/// let (chrome, ball) = (scene.add_material(chrome)?, scene.add_mesh(&MeshData::sphere(0.5, 32))?);
/// scene.insert(Object::new(ball, chrome, Affine3A::from_translation(Vec3::Y)))?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone)]
pub struct Probe {
    views: Arc<ProbeViews>,
    texture: TextureHandle,
}

struct ProbeViews {
    descriptor: ProbeDescriptor,
    /// As [`Scene::origin`] is given.
    position: Mutex<DVec3>,
    refreshes: [Refresh; 6],
    pictures: Mutex<Pictures>,
}

struct Pictures {
    map: EnvironmentMap,
    filter: EnvironmentFilter,
    faces: [Target; 6],
}

impl Probe {
    /// Makes a probe for `scene`. It is drawn with the process's own recipe.
    pub fn new(scene: &mut Scene, descriptor: &ProbeDescriptor) -> Result<Self, SceneError> {
        check_range("probe", descriptor.position.extend(descriptor.near).as_ref())?;
        if descriptor.near <= 0.0 {
            return Err(SceneError::Probe("a near distance above 0"));
        }
        let (map, faces) = EnvironmentMap::drawable(scene.device(), descriptor.size)?;
        let filter = EnvironmentFilter::new(scene.device(), &map, 2 * descriptor.size);
        let texture = filter.texture().clone();
        let refresh = |face| match descriptor.refresh {
            ProbeRefresh::Once => Refresh::once(),
            ProbeRefresh::EveryFrame => Refresh::default(),
            ProbeRefresh::FacePerFrame => Refresh::in_turn(face as u32, 6),
        };
        let views = Arc::new(ProbeViews {
            descriptor: *descriptor,
            position: Mutex::new(scene.origin() + descriptor.position.as_dvec3()),
            refreshes: std::array::from_fn(refresh),
            pictures: Mutex::new(Pictures { map, filter, faces }),
        });
        Ok(Self { texture: scene.add_requested_texture(&texture, views.clone())?, views })
    }

    /// A lit standard or custom material that is surrounded by this probe, which takes its last
    /// texture slot. This makes a new meta-effect, so clone the result to vary its parameters.
    pub fn on(&self, material: impl Into<Material>) -> Result<Material, SceneError> {
        let mut material = material.into();
        if material.textures[Material::TEXTURES - 1].replace(self.texture.into()).is_some() {
            return Err(SceneError::Probe("the last texture slot of its material"));
        }
        Ok(Material { effects: Reflecting::all(&material.effects, "PROBE", true), ..material })
    }

    /// Makes it look from another point.
    pub fn move_to(&self, scene: &Scene, position: Vec3) -> Result<(), SceneError> {
        check_range("probe", position.as_ref())?;
        let position = scene.origin() + position.as_dvec3();
        let has_moved = std::mem::replace(&mut *self.views.position.lock(), position) != position;
        if has_moved && self.views.descriptor.refresh == ProbeRefresh::Once {
            self.invalidate();
        }
        Ok(())
    }

    /// Has all of it drawn when it is next seen.
    pub fn invalidate(&self) {
        self.views.refreshes.iter().for_each(Refresh::invalidate);
    }

    /// Its texture. The scene lets go of the probe when that is [removed](Scene::remove_texture).
    pub fn texture(&self) -> TextureHandle {
        self.texture
    }
}

impl Effect for ProbeViews {
    fn step(&self) -> RenderingStep {
        RenderingStep::ReflectionRefraction
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }

    fn requests_views(&self) -> Asked {
        Asked::PerView
    }

    fn request_views(&self, _: &Requester, requests: &mut ViewRequests<'_>) {
        let (ProbeDescriptor { near, layers, .. }, &View { background, detail, .. }) =
            (self.descriptor, requests.sight.view);
        let position = (*self.position.lock() - requests.sight.scene.origin()).as_vec3();
        let face = |(camera, (target, refresh)): (Camera, (&Target, &Refresh))| View {
            output: ViewOutput::Light,
            refresh: refresh.clone(),
            // Debug lines would stay in it.
            steps: Steps::ALL.without(RenderingStep::PostProcess),
            layers,
            background,
            detail,
            ..View::new(camera, target.clone())
        };
        let Pictures { filter, faces, .. } = &*self.pictures.lock();
        let faces = Camera::cube_faces(position, near).into_iter().zip(faces.iter().zip(&self.refreshes)).map(face);
        requests.request(faces.chain(filter.views()));
    }

    fn recover(&self, recovery: &Recovery) {
        let Pictures { map, filter, faces } = &mut *self.pictures.lock();
        if recovery.texture(filter.texture()) != *filter.texture() {
            map.recover(recovery);
            filter.recover(recovery, map);
            *faces = std::array::from_fn(|face| Target::layer(map.view().texture(), face as u32, 0));
        }
    }
}
