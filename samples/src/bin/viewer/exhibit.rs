//! The model on show, and the camera that frames it.

use anyhow::Result;
use renderq::glam::{Affine3A, EulerRot, Quat, Vec2, Vec3};
use renderq::window::OrbitCamera;
use renderq::*;

use crate::{Flags, studio};

pub(crate) struct Exhibit {
    pub(crate) model: Model,
    pub(crate) root: NodeHandle,
    pub(crate) scene: usize,
    /// The file's camera that is looked through.
    pub(crate) camera: Option<usize>,
    grid: Option<LineSet>,
}

impl Exhibit {
    /// After an error, the world is as it was.
    pub(crate) fn new(app: &mut App, data: &ModelData, flags: &Flags) -> Result<Self> {
        let model = app.world.add_model(data)?;
        let scene = flags.scene.unwrap_or(model.default_scene());
        let mut exhibit = Self { model, root: NodeHandle::default(), scene, camera: flags.camera, grid: None };
        match exhibit.show_scene(app, flags) {
            Ok(()) => Ok(exhibit),
            Err(error) => exhibit.remove(app).and(Err(error)),
        }
    }

    pub(crate) fn remove(self, app: &mut App) -> Result<()> {
        self.grid.into_iter().try_for_each(|grid| grid.remove(&mut app.world.scene))?;
        Ok(app.world.remove_model(&self.model)?)
    }

    pub(crate) fn counts(&self, app: &App) -> Result<(usize, usize)> {
        Ok(app.world.instance(self.root).map(|instance| (instance.objects().len(), instance.triangles()))?)
    }

    /// Spawns `self.scene` in place of the last one, and frames it. In a window, it plays.
    pub(crate) fn show_scene(&mut self, app: &mut App, flags: &Flags) -> Result<()> {
        let (lights, world) = (app.world.scene.light_count(), &mut app.world);
        let root = world.spawn_scene(&self.model, self.scene, Affine3A::IDENTITY)?;
        let has_lights = world.scene.light_count() > lights;
        // At first there is none.
        _ = world.remove(std::mem::replace(&mut self.root, root));
        if self.model.clips().len() > 0 && (flags.time.is_some() || app.fixed_step.is_none()) {
            let playing = Playback::new(Clip(0));
            let held = flags.time.map(|time| Playback { time, speed: 0.0, repeats: false, ..playing });
            world.instance_mut(root)?.play(held.unwrap_or(playing))?;
        }
        world.advance(0.0)?;

        let bounds = world.instance(root)?.bounds(&world.scene).filter(|bounds| bounds.half_size.length() > 1e-9);
        let bounds = bounds.unwrap_or(Aabb::from_center_size(Vec3::ZERO, Vec3::ONE));
        if !flags.plain {
            let grid = *self.grid.insert(self.grid.map_or_else(|| LineSet::new(&mut world.scene), Ok)?);
            grid.keep(&mut world.scene, &studio::grid(bounds))?;
        }
        app.view.camera = framing(bounds, app.screen.aspect());
        app.plugin_mut::<OrbitCamera>()?.focus = bounds.center;
        self.follow_camera(app)?;
        studio::light(app, bounds, has_lights, flags)
    }

    pub(crate) fn follow_camera(&self, app: &mut App) -> Result<()> {
        if let Some(camera) = self.camera {
            app.view.camera = app.world.instance(self.root)?.camera(&app.world.hierarchy, camera)?;
        }
        Ok(())
    }
}

/// From the front, a little above and to the right, as near as shows all corners.
fn framing(bounds: Aabb, aspect: f32) -> Camera {
    const VERTICAL_FOV: f32 = 0.7;
    const MARGIN: f32 = 1.15;

    let rotation = Quat::from_euler(EulerRot::YXZ, 0.3, -0.25, 0.0);
    let slopes = Vec2::new(aspect, 1.0) * (VERTICAL_FOV / 2.0).tan() / MARGIN;
    let distance_for = |corner: Vec3| {
        let corner = rotation.inverse() * corner;
        corner.z + (corner.truncate().abs() / slopes).max_element()
    };
    let radius = bounds.half_size.length();
    let distance =
        Aabb { center: Vec3::ZERO, ..bounds }.corners().into_iter().map(distance_for).fold(1.1 * radius, f32::max);
    Camera {
        transform: Affine3A::from_rotation_translation(rotation, bounds.center + rotation * Vec3::Z * distance),
        projection: Projection::Perspective { vertical_fov: VERTICAL_FOV, near: radius / 200.0, far: f32::INFINITY },
    }
}
