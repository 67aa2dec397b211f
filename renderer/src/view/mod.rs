//! What is looked at, from where, and where the picture goes.

mod camera;
mod detail;
mod lens;
mod memory;
mod refresh;
mod requests;
mod sight;
mod target;

use std::sync::Arc;

use glam::{Vec2, Vec4};

pub use camera::{Camera, Plane, Projection};
pub use detail::Detail;
pub(crate) use detail::{Chosen, Criteria, Judge};
pub(crate) use lens::Lens;
pub(crate) use memory::IDLE_FRAMES;
pub use memory::Memory;
pub use refresh::Refresh;
pub(crate) use refresh::{Choices, Circumstances, Contents, Need};
pub use requests::{Asked, Requester, Ticket, ViewRequests, Wishes};
pub(crate) use requests::{Askers, Standing};
pub use sight::Sight;
pub use target::Target;

use crate::range::in_range;
use crate::{Casting, Culler, Layers, Ray, Recipe, Rect, Steps, ViewError};

/// One picture of a scene. The game's cameras and the views that effects request are both this.
#[derive(Clone)]
#[non_exhaustive]
pub struct View {
    /// Where it is seen from.
    pub camera: Camera,
    /// Where the picture goes.
    pub target: Target,
    /// A texture of the game's that takes the place of the recipe's target `depth`, and holds the scene's
    /// depth afterwards. It needs that target's size, format and samples, and `TEXTURE_BINDING` usage.
    pub depth: Option<wgpu::TextureView>,
    /// How it is drawn, in place of the process's own recipe.
    pub recipe: Option<Arc<Recipe>>,
    /// What the target receives: at first the finished picture.
    pub output: ViewOutput,
    /// In which frames it is drawn: at first in all.
    pub refresh: Refresh,
    /// The visibility test, in place of the camera's frustum.
    pub culler: Option<Arc<dyn Culler>>,
    /// Whether the scene's [occluders](crate::Scene::set_occluder) spare it what they hide: at first yes.
    pub occlusion: bool,
    /// How much it draws of what is far away or small: at first all.
    pub detail: Detail,
    /// A plane that takes the place of the near plane, and must face away from the camera. Only
    /// what is in front of it is drawn.
    pub clip_plane: Option<Plane>,
    /// The only pixels of the picture that are needed. The others may be left blank.
    pub region: Option<Rect>,
    /// The layers that it sees: at first all.
    pub layers: Layers,
    /// The steps that it queues: at first all.
    pub steps: Steps,
    /// Whether it sees the objects that [cast shadows](crate::Casting), and not those that cameras see.
    pub sees_casters: bool,
    /// The linear colour behind everything, with premultiplied alpha: at first black.
    pub background: Vec4,
    /// What light is multiplied by before tone mapping: at first 1.
    pub exposure: f32,
    /// What shaders read as `view.parameters`.
    pub parameters: Vec4,
    /// What makes it the same view as in earlier frames, whose motion and exposure it carries on.
    /// At first `None`, which goes by its place in the list, or for a requested view by its target.
    pub history: Option<u64>,
}

/// What a view's target receives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ViewOutput {
    /// The finished picture.
    #[default]
    Picture,
    /// The finished picture without a background, over what the target holds. It has its own
    /// depth, so a first-person weapon never sinks into a wall.
    Overlay,
    /// The light, as the recipe has it [before its screen effects](crate::Node::ends_lighting).
    Light,
}

impl View {
    /// Everything that `camera` sees, drawn into `target`.
    pub fn new(camera: Camera, target: Target) -> Self {
        Self {
            camera,
            target,
            depth: None,
            recipe: None,
            output: ViewOutput::Picture,
            refresh: Refresh::default(),
            culler: None,
            occlusion: true,
            detail: Detail::default(),
            clip_plane: None,
            region: None,
            layers: Layers::ALL,
            steps: Steps::ALL,
            sees_casters: false,
            background: Vec4::W,
            exposure: 1.0,
            parameters: Vec4::ZERO,
            history: None,
        }
    }

    /// A view of no objects, for a recipe that is all screen effects.
    pub fn of_recipe(recipe: Arc<Recipe>, target: Target) -> Self {
        Self { recipe: Some(recipe), steps: Steps::NONE, ..Self::new(Camera::default(), target) }
    }

    /// The [light](ViewOutput::Light) of what this view shows, with its recipe, but through another
    /// camera and into another target.
    #[must_use]
    pub fn light_from(&self, camera: Camera, target: Target) -> Self {
        let Self { layers, steps, background, parameters, occlusion, detail, .. } = *self;
        let (recipe, output) = (self.recipe.clone(), ViewOutput::Light);
        Self { recipe, output, layers, steps, background, parameters, occlusion, detail, ..Self::new(camera, target) }
    }

    /// The ray from the near plane through a place in its picture, in pixels from the top left of its viewport.
    pub fn ray_through(&self, pixel: Vec2) -> Result<Ray, ViewError> {
        let lens = Lens::new(&self.camera, self.target.aspect())?;
        let place = (pixel / self.target.size().as_vec2() * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let inverse = lens.clip_from_relative.as_dmat4().inverse();
        let [near, farther] = [1.0, 0.5].map(|depth| inverse.project_point3(place.extend(depth).as_dvec3()));
        Ok(Ray::new(lens.eye + near.as_vec3(), (farther - near).normalize().as_vec3()))
    }

    /// Whether it shades objects, and is not a view of depth or of a recipe alone.
    pub(crate) fn is_shaded(&self) -> bool {
        self.steps != Steps::NONE && !self.target.format().has_depth_aspect()
    }

    pub(crate) fn unseen_casting(&self) -> Casting {
        if self.sees_casters { Casting::NoShadow } else { Casting::ShadowOnly }
    }

    /// Checks the view, and derives its matrices.
    pub(crate) fn lens(&self, features: wgpu::Features) -> Result<Lens, ViewError> {
        self.target.check(features)?;
        if !in_range(bytemuck::cast_slice(&[self.background, self.parameters])) || !in_range(&[self.exposure]) {
            return Err(ViewError::Appearance);
        } else if !self.detail.is_valid() {
            return Err(ViewError::Detail);
        }
        let lens = Lens::new(&self.camera, self.target.aspect())?;
        self.clip_plane.map_or(Ok(lens), |plane| lens.clipped_by(plane))
    }
}
