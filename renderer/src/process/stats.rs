//! What a frame tells about itself.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::{CommitReport, ObjectHandle, ShaderError};

/// The wall time of each stage of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageTimes {
    /// Applying queued edits, refitting the graph and staging changed rows.
    pub commit: Duration,
    /// Filling the queues of all views.
    pub cull: Duration,
    /// Turning them into draws, and compiling any new pipelines.
    pub sort: Duration,
    /// Recording and finishing command buffers.
    pub record: Duration,
    /// Submitting them. Zero when the host does that.
    pub submit: Duration,
}

/// The figures of one frame.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// Where the time went.
    pub times: StageTimes,
    /// What became of the queued edits.
    pub commit: CommitReport,
    /// Objects that the first view sees.
    pub visible: usize,
    /// Occluders that were drawn for it.
    pub occluders: usize,
    /// Lights that reach into it.
    pub visible_lights: usize,
    /// Views drawn, requested ones included.
    pub views: usize,
    /// Views that were not drawn because their targets [still hold](crate::Refresh) their pictures.
    pub views_kept: usize,
    /// Requested views that were refused because they [nested too deeply](crate::ProcessSettings::view_depth).
    pub views_too_deep: usize,
    /// Those that were refused for the [budget](crate::ProcessSettings::view_budget), or for want of room.
    pub views_over_budget: usize,
    /// (Effect, renderable) pairs queued, in all views.
    pub pairs: usize,
    /// Instanced draws, whether direct or part of a multi-draw.
    pub draws: usize,
    /// Those of them that were part of a multi-draw.
    pub indirect_draws: usize,
    /// Runs of draws with no change of state between them.
    pub runs: usize,
    /// Command buffers, the one for uploads included.
    pub command_buffers: usize,
    /// The size of the object and material rows uploaded.
    pub uploaded_bytes: usize,
    /// The size of the meshes, textures and instance sets uploaded.
    pub asset_bytes: usize,
    /// Pipelines that the frame had to wait for.
    pub pipelines_compiled: usize,
    /// What was left out because its pipeline was [not ready](crate::MissingPipelines::Skip).
    pub skipped: Vec<Skipped>,
    /// Shader files that were saved broken since the last frame. Their last good versions were used.
    pub shader_errors: Vec<ShaderError>,
}

/// What one pass did for one view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassStats<'a> {
    /// The view, numbered as in [`DrawnObject::view`].
    pub view: usize,
    /// The name of the pass.
    pub pass: &'a str,
    /// The pairs that it drew.
    pub pairs: usize,
    /// The instanced draws that they made.
    pub draws: usize,
    /// How long sorting and recording them took, while passes are [timed](crate::ProcessSettings::times_passes).
    /// wgpu's own work in `finish` is not in it.
    pub cpu_time: Duration,
}

/// When the device ran a pass, or one piece of a long one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuPass {
    /// The view, as its own frame numbered it.
    pub view: usize,
    /// The name of the pass.
    pub pass: Arc<str>,
    /// By the device's clock.
    pub nanoseconds: Range<u64>,
}

/// Objects that a pass left out while their pipeline compiles.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The name of the pass.
    pub pass: String,
    /// The name of their shader.
    pub shader: String,
    /// How many there were.
    pub objects: usize,
}

impl Skipped {
    pub(super) fn add(list: &mut Vec<Self>, pass: &str, shader: &str, objects: u32) {
        match list.iter_mut().find(|entry| entry.pass == pass && entry.shader == shader) {
            Some(entry) => entry.objects += objects as usize,
            None => list.push(Self { pass: pass.into(), shader: shader.into(), objects: objects as usize }),
        }
    }
}

/// One object, as one pass drew it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DrawnObject<'a> {
    /// The view: the caller's count from 0, and the requested ones follow.
    pub view: usize,
    /// The name of the pass.
    pub pass: &'a str,
    /// Which of the pass's draws it was an instance of.
    pub draw: usize,
    /// The object.
    pub object: ObjectHandle,
}
