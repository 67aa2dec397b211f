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

/// How light brighter than the target can show is brought into its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMapping {
    /// It is not: the target clips it.
    None,
    /// Khronos PBR Neutral, which keeps base colours true and rolls highlights off to white.
    #[default]
    Neutral,
}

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
    /// How bright light is brought into range.
    pub tone_mapping: ToneMapping,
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
            tone_mapping: ToneMapping::default(),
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
