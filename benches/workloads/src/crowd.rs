//! A workload whose objects are copies of an animated model.

use std::path::PathBuf;

use crate::{Pose, Workload};

/// A glTF file, of which a copy stands in the place of each of a workload's objects. Each plays the
/// file's first animation, over and over.
#[derive(Clone, Debug, PartialEq)]
pub struct Crowd {
    /// The file.
    pub model: PathBuf,
    /// What its size is multiplied by.
    pub scale: f32,
    /// The places, the lights and the camera.
    pub workload: Workload,
}

impl Crowd {
    /// Where each copy stands, and how many seconds into the animation it begins.
    pub fn members(&self) -> impl Iterator<Item = (Pose, f32)> + use<> {
        let workload = self.workload;
        (0..workload.objects.into()).map(move |index| (workload.object(index).pose, workload.random(index, 10)))
    }
}
