//! Everything that the renderer can refuse, and why.

use crate::{HandleKind, RenderingStep};

/// Why a scene refused an edit. A refused edit changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// What the handle names is not in the scene.
    #[error("the {0} was removed, or its queued creation was refused or is not yet committed")]
    StaleHandle(HandleKind),
    /// The handle was made by another scene.
    #[error("the {0} belongs to another scene")]
    ForeignHandle(HandleKind),
    /// It cannot be removed while something refers to it.
    #[error("the {kind} is still used in {users} place(s)")]
    InUse {
        /// What was to be removed.
        kind: HandleKind,
        /// How many references there are.
        users: usize,
    },
    /// The named value holds a NaN, an infinity, or a number above 1e15.
    #[error("the {0} holds a value that is not a number between -1e15 and 1e15")]
    OutOfRange(&'static str),
    /// The scene holds as many of these as the device's limits allow.
    #[error("this device has room for {capacity} {kind} entries, and all are taken")]
    Full {
        /// What was to be added.
        kind: HandleKind,
        /// The most that fit.
        capacity: u32,
    },
    /// The renderable is not of the type that was asked for, which is named.
    #[error("the renderable is not a {0}")]
    WrongRenderable(&'static str),
    /// The scene behind a [`SceneEditor`](crate::SceneEditor) is gone.
    #[error("the scene has been dropped")]
    SceneDropped,
    /// Bad mesh data.
    #[error(transparent)]
    Mesh(#[from] MeshError),
    /// Bad texture data.
    #[error(transparent)]
    Texture(#[from] TextureError),
}

/// The first entry of a bulk edit that was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("entry {index}: {cause}")]
pub struct BulkError {
    /// Its place in the list.
    pub index: usize,
    /// Why it was refused.
    pub cause: SceneError,
}

/// What is wrong with a mesh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum MeshError {
    #[error("index {index} points past the mesh's {vertices} vertices")]
    IndexOutOfRange { index: u32, vertices: usize },
    #[error("{0} corners do not make whole triangles")]
    PartialTriangle(usize),
    #[error("the mesh has {vertices} positions but {found} {attribute}")]
    AttributeCount { attribute: &'static str, found: usize, vertices: usize },
    #[error("the mesh's {attribute} hold a value that is not a number between -1e15 and 1e15, at vertex {vertex}")]
    OutOfRange { attribute: &'static str, vertex: usize },
    #[error("the mesh needs a buffer of {bytes} bytes, and the device allows {limit}")]
    TooLarge { bytes: u64, limit: u64 },
}

/// What is wrong with a texture.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum TextureError {
    #[error("a texture of {width}×{height} has no pixels")]
    Empty { width: u32, height: u32 },
    #[error("{found} bytes are not {width}×{height} pixels of four bytes each")]
    ByteCount { width: u32, height: u32, found: usize },
    #[error("a texture of {width}×{height} is above the device's limit of {limit} on a side")]
    TooLarge { width: u32, height: u32, limit: u32 },
    #[error("a material can only show a 2D, single-sample, filterable texture with TEXTURE_BINDING usage")]
    NotSampleable,
}

/// What is wrong with a view.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ViewError {
    /// The camera's transform has no inverse.
    #[error("the camera's transform is not finite, or flattens space")]
    Transform,
    /// The projection shows nothing.
    #[error("the projection needs a field of view between 0 and π or a height above 0, and near before far")]
    Projection,
    /// The exposure or the background is not finite.
    #[error("the exposure or the background is not a finite number")]
    Appearance,
    /// The target cannot be drawn into, for the reason given.
    #[error("the target {0}")]
    Target(&'static str),
}

/// Why a list of passes is not a recipe. The strings name passes.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum BakeError {
    #[error("two passes are named {0:?}")]
    DuplicateName(String),
    #[error("pass {0:?} has neither a colour output nor depth")]
    NoAttachment(String),
    #[error("pass {0:?} has a screen shader, which reads the HDR picture, so its output must be the target")]
    ScreenOutput(String),
    #[error("pass {0:?} reads the HDR picture before any pass has written it")]
    ReadBeforeWrite(String),
    #[error("no pass writes the view's target")]
    TargetNotWritten,
}

/// Why a frame was not recorded. The scene keeps all its edits, and the next frame can run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum FrameError {
    /// Views count from 0: the caller's first, then the requested ones.
    #[error("view {view}: {cause}")]
    View { view: usize, cause: ViewError },
    #[error("shader {shader:?} does not make a pipeline: {cause}")]
    Pipeline { shader: String, cause: String },
    #[error("effect {effect:?} draws in step {step:?}, which no pass visits: add one, or take it out of `View::steps`")]
    StepNotVisited { effect: String, step: RenderingStep },
    #[error("the scene and the process were made for different devices")]
    ForeignScene,
    #[error("the frame's draws need a buffer of {bytes} bytes, and the device allows {limit}")]
    TooLarge { bytes: u64, limit: u64 },
}

/// The largest magnitude of a coordinate, scale or colour. Products of two stay finite.
const LARGEST: f32 = 1e15;

/// Whether all `values` are numbers that the renderer can compute with.
#[inline]
pub(crate) fn in_range(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & (value.abs() <= LARGEST))
}

/// Refuses `values` by the name `what` unless they are [`in_range`].
#[inline]
pub(crate) fn check_range(what: &'static str, values: &[f32]) -> Result<(), SceneError> {
    if in_range(values) { Ok(()) } else { Err(SceneError::OutOfRange(what)) }
}
