//! What is looked at, from where, and where the picture goes.

mod camera;
mod target;

use std::sync::Arc;

use glam::Vec4;

pub(crate) use camera::Lens;
pub use camera::{Camera, Projection};
pub use target::Target;

use crate::error::in_range;
use crate::{Culler, Layers, Steps, ViewError};

/// One picture of a scene. The game's cameras and the views that effects request are both this.
#[derive(Clone)]
#[non_exhaustive]
pub struct View {
    /// Where it is seen from.
    pub camera: Camera,
    /// Where the picture goes.
    pub target: Target,
    /// The visibility test, in place of the camera's frustum.
    pub culler: Option<Arc<dyn Culler>>,
    /// The layers that it sees: at first all.
    pub layers: Layers,
    /// The steps that it queues: at first all.
    pub steps: Steps,
    /// The linear colour behind everything, with premultiplied alpha: at first black.
    pub background: Vec4,
    /// What light is multiplied by before tone mapping: at first 1.
    pub exposure: f32,
    /// What makes it the same view as in earlier frames, whose motion and exposure it carries on.
    /// At first `None`, which goes by its place in the list. A requested view goes by its target.
    pub history: Option<u64>,
}

impl View {
    /// Everything that `camera` sees, drawn into `target`.
    pub fn new(camera: Camera, target: Target) -> Self {
        Self {
            camera,
            target,
            culler: None,
            layers: Layers::ALL,
            steps: Steps::ALL,
            background: Vec4::W,
            exposure: 1.0,
            history: None,
        }
    }

    /// Checks the view, and derives its matrices.
    pub(crate) fn lens(&self, features: wgpu::Features) -> Result<Lens, ViewError> {
        self.target.check(features)?;
        if !in_range(&self.background.to_array()) || !in_range(&[self.exposure]) {
            return Err(ViewError::Appearance);
        }
        let size = self.target.size().as_vec2();
        self.camera.lens(size.x / size.y)
    }
}
