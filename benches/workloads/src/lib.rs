//! Benchmark scenes defined by formula, the flags that choose one, and the report of a timed run.
//!
//! This crate depends on no renderer and no maths library, so every engine under comparison
//! builds its scene from the same numbers.

mod crowd;
mod flags;
mod report;
mod scene;

pub use crowd::Crowd;
pub use flags::{Backend, Preset, RunFlags, SceneFlags};
pub use report::{Report, Stages, Timing};
pub use scene::{Layout, LightSpec, Motion, ObjectSpec, Pose, Viewpoint, Workload};
