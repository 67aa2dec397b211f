//! How a process goes about its work.

use std::time::Duration;

/// The choices that can change from frame to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessSettings {
    /// Whether to use multi-draw where the device has it natively. The picture is the same.
    pub multi_draw: bool,
    /// The recording work, counted in direct draws, that is worth a worker. A pass with twice as
    /// much is split, and passes with less than a quarter share a command buffer.
    pub draws_per_worker: u32,
    /// How deep requested views may nest. At 1, a mirror in a mirror shows only the sky. Views of
    /// depth or of no objects, such as shadow maps and their masks, may go two deeper.
    pub view_depth: u32,
    /// The most requested views that a frame culls. The least important are refused, and each level
    /// of nesting is served before the next.
    pub view_budget: u32,
    /// Whether each pass is [timed](crate::RenderingProcess::passes), on the device too if that has
    /// `TIMESTAMP_QUERY`. Passes then don't share wgpu render passes, which costs a little.
    pub times_passes: bool,
    /// What a frame does about objects whose pipelines are not compiled yet.
    pub missing_pipelines: MissingPipelines,
    /// How often to look whether a [loaded shader](crate::Shader::load) has been saved, if ever.
    pub shader_reload: Option<Duration>,
}

impl Default for ProcessSettings {
    fn default() -> Self {
        Self {
            multi_draw: true,
            draws_per_worker: 2048,
            view_depth: 2,
            view_budget: 1024,
            times_passes: false,
            missing_pipelines: MissingPipelines::HoldBackStreamed,
            shader_reload: Some(Duration::from_millis(250)),
        }
    }
}

/// What a frame does about objects whose pipelines are not compiled yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingPipelines {
    /// It waits for them, so that it is complete.
    Wait,
    /// The same, but an object from a [`SceneEditor`](crate::SceneEditor) does not appear until a thread has
    /// compiled them. That is the default.
    HoldBackStreamed,
    /// It leaves them out while a thread compiles them, and lists them in
    /// [`FrameStats::skipped`](crate::FrameStats::skipped). It still waits for screen effects.
    Skip,
}
