//! What a frame tells about itself.

use std::time::Duration;

use crate::{CommitReport, ObjectHandle};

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
    /// Views drawn, requested ones included.
    pub views: usize,
    /// Requests for views that nested too deeply to be drawn.
    pub views_refused: usize,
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
    /// Pipelines that the frame had to wait for.
    pub pipelines_compiled: usize,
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
