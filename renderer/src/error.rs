//! Everything that the renderer can refuse, and why.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use wgpu::TextureFormat;

use crate::{HandleKind, Panic, Rect, RenderingStep};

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
    /// The geometry is not of the kind that is named.
    #[error("this needs a geometry that is {0}")]
    WrongGeometry(&'static str),
    /// [Levels of detail](crate::Scene::add_levels) lack what is named.
    #[error("levels of detail need {0}")]
    Levels(&'static str),
    /// An [instance set](crate::Scene::add_instances) lacks what is named.
    #[error("an instance set needs {0}")]
    Instances(&'static str),
    /// An object's pose has fewer joints or weights than its mesh.
    #[error("the mesh needs {} joints and {} weights, and the pose has {} and {}", needs[0], needs[1], has[0], has[1])]
    PoseTooSmall {
        /// The pose's joints and weights.
        has: [usize; 2],
        /// The mesh's.
        needs: [usize; 2],
    },
    /// A queued edit, a hook, or an effect that an edit had to ask, panicked. What it had done by then stays done.
    #[error(transparent)]
    Panic(#[from] Panic),
    /// A pose was to have too many joints or weights.
    #[error("a pose holds at most 65,535 joints and as many weights")]
    PoseTooLarge,
    /// An [`Emitter`](crate::Emitter) has a negative size or time.
    #[error("an emitter's radius, rate, lifetime, spread and drag must be numbers from 0 to 1e15")]
    Emitter,
    /// The object is not one of those [`Particles`](crate::Particles).
    #[error("the object is not an emitter of these particles")]
    NoEmitter,
    /// A light lacks what is named.
    #[error("a light needs {0}")]
    Light(&'static str),
    /// A [`Probe`](crate::Probe) lacks what is named.
    #[error("a probe needs {0}")]
    Probe(&'static str),
    /// The device to [recover](crate::Scene::recover) on lacks what is named.
    #[error("the new device lacks what the old one had: {0}")]
    LesserDevice(String),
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
    #[error("{0} corners do not make whole triangles or lines")]
    PartialPrimitive(usize),
    #[error("the mesh has {0} morph targets, and a pose holds 65,535 weights")]
    TooManyTargets(usize),
    #[error("this device has room for {0} offsets of morph targets, and the mesh's do not fit beside the others")]
    MorphsFull(u64),
    #[error("the mesh has {vertices} positions but {found} {attribute}")]
    AttributeCount { attribute: &'static str, found: usize, vertices: usize },
    #[error("the mesh's {attribute} hold a value that is not a number between -1e15 and 1e15, at vertex {vertex}")]
    OutOfRange { attribute: &'static str, vertex: usize },
    #[error("the mesh has {0} extra attributes, and shaders take 4")]
    TooManyExtras(usize),
    #[error("vertices {vertices:?} and indices {indices:?} are not within the mesh's {} and {}", has[0], has[1])]
    PartOutside { vertices: Range<usize>, indices: Range<usize>, has: [usize; 2] },
    #[error(
        "to update a part, a mesh needs the counts of vertices and indices, the attributes and the topology that it had"
    )]
    NotAlike,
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
    #[error("{found} pixels are not {images} image(s) of {width}×{height}")]
    PixelCount { images: u32, width: u32, height: u32, found: usize },
    #[error("a sky needs a cube view of a filterable texture with TEXTURE_BINDING usage")]
    NotACube,
    #[error("a texture of {width}×{height} is above the device's limit of {limit} on a side")]
    TooLarge { width: u32, height: u32, limit: u32 },
    #[error("a material can only show a 2D, single-sample, filterable texture with TEXTURE_BINDING usage")]
    NotSampleable,
    #[error("{0:?} is not a colour format that every device with it can filter")]
    Unfilterable(TextureFormat),
    #[error("the device was not opened with {}, which a texture of {:?} needs", .0.required_features(), .0)]
    Unsupported(TextureFormat),
    #[error("{width}×{height} pixels are not whole blocks of {format:?}")]
    PartialBlocks { width: u32, height: u32, format: TextureFormat },
    #[error("a texture of this size has 1 to {most} levels, not {found}")]
    LevelCount { found: usize, most: u32 },
    #[error("level {level} needs {needed} bytes, and has {found}")]
    LevelBytes { level: u32, found: usize, needed: u64 },
    #[error("only RGBA with a byte for each can be painted, not {0:?}")]
    NotPaintable(TextureFormat),
    #[error("{} pixels at {} are not within {width}×{height}", part.size, part.origin)]
    PartOutside { part: Rect, width: u32, height: u32 },
    #[error("to update a part, a texture needs the size, format and levels that it had, and cannot be the game's own")]
    NotAlike,
    #[error("the texture is the game's own, or is drawn by a view, so the scene cannot replace it")]
    External,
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
    /// The camera is not behind its clip plane.
    #[error("the clip plane needs finite numbers, and must face away from the camera")]
    ClipPlane,
    /// The exposure, the background or a parameter is not finite.
    #[error("the exposure, the background or a parameter is not a finite number")]
    Appearance,
    /// A value of its [`Detail`](crate::Detail) is negative or not a number.
    #[error("the draw distance, smallest size, scale and hysteresis must be numbers of at least 0")]
    Detail,
    /// The target cannot be drawn into, for the reason given.
    #[error("the target {0}")]
    Target(&'static str),
}

/// The known name that is most like an unknown one, if any is like it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nearest(pub Option<String>);

impl Nearest {
    /// The one of the `known` names that is most like `name`, if any is like it.
    pub fn to<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let likeness = |known: &'a str| {
            (strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase()), known)
        };
        let best = known.map(likeness).filter(|&(likeness, _)| likeness > 0.4).max_by(|a, b| a.0.total_cmp(&b.0));
        Self(best.map(|(_, known)| known.into()))
    }
}

impl fmt::Display for Nearest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|name| write!(f, "; did you mean {name:?}?"))
    }
}

/// Why a recipe has no such node or resource.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum RecipeError {
    #[error("there is no pass or group named {name:?}{nearest}")]
    UnknownNode { name: String, nearest: Nearest },
    #[error("there is no resource named {name:?}{nearest}")]
    UnknownResource { name: String, nearest: Nearest },
    #[error("resource {name:?} is a {found}, not a {wanted}")]
    WrongType { name: String, found: &'static str, wanted: &'static str },
}

/// Why a recipe cannot run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum BakeError {
    #[error("two {what} are named {name:?}")]
    DuplicateName { what: &'static str, name: String },
    #[error("{pass:?} names {resource:?}, and there is no such resource{nearest}")]
    UnknownName { pass: String, resource: String, nearest: Nearest },
    #[error("{pass:?} needs {wanted}, and {resource:?} is {found}")]
    WrongType { pass: String, resource: String, found: String, wanted: &'static str },
    #[error("{pass:?} has {wanted} {what}, and is given {given:?}")]
    WrongCount { pass: String, what: &'static str, wanted: usize, given: Vec<String> },
    #[error(
        "{pass:?} must declare an output, a target if it draws, at most {limit} colour targets, at most one of \
         depth, and nothing beside a `PerView`"
    )]
    Outputs { pass: String, limit: usize },
    #[error("{pass:?} reads {resource:?}, which no pass that is on has written by then")]
    NeverWritten { pass: String, resource: String },
    #[error("{pass:?} both reads and writes {resource:?}: to make a new version of it, use `Node::filters`")]
    ReadAndWritten { pass: String, resource: String },
    #[error("{pass:?} has {resource:?} as two of its outputs")]
    WrittenTwice { pass: String, resource: String },
    #[error("{pass:?} reads the screen, which only a pass that filters it can")]
    ScreenRead { pass: String },
    #[error("{pass:?} draws into {resources:?}, which differ in size")]
    SizeMismatch { pass: String, resources: [String; 2] },
    #[error("{pass:?} uses {resource:?}, which has {fault}")]
    Target { pass: String, resource: String, fault: &'static str },
    #[error("no pass that is on writes the screen")]
    ScreenNotWritten,
}

/// What is wrong with a shader.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{shader}{}: {cause}", line_suffix(*line))]
pub struct ShaderError {
    /// Its file or name.
    pub shader: String,
    /// The line, from 1, if the fault has one.
    pub line: Option<u32>,
    /// The fault.
    pub cause: String,
}

/// Why settings were not saved or loaded. Neither the file nor the recipe has changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line_suffix(*line))]
pub struct SettingsError {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1, if the fault has one.
    pub line: Option<u32>,
    /// The fault.
    pub cause: String,
}

/// Why a setting was not read or changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidSetting(pub String);

fn line_suffix(line: Option<u32>) -> String {
    line.map(|line| format!(":{line}")).unwrap_or_default()
}

/// The line, from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> Option<u32> {
    Some(text.as_bytes().get(..offset)?.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1)
}

/// Why a frame was not recorded. The scene keeps all its edits, and the next frame can run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum FrameError {
    /// Views count from 0: the caller's first, then the requested ones.
    #[error("view {view}: {cause}")]
    View { view: usize, cause: ViewError },
    #[error(transparent)]
    Bake(#[from] BakeError),
    #[error(transparent)]
    Shader(#[from] ShaderError),
    #[error(transparent)]
    Scene(#[from] SceneError),
    #[error("resource {name:?}: {cause}")]
    Resource { name: String, cause: String },
    #[error("the inputs of {pass:?} cannot be bound: {cause}")]
    Inputs { pass: String, cause: String },
    #[error("effect {effect:?} draws in step {step:?}, which no pass visits: add one, or take it out of `View::steps`")]
    StepNotVisited { effect: String, step: RenderingStep },
    /// The scene and the process can [recover](crate::Scene::recover) on a new one.
    #[error("the device has been lost")]
    DeviceLost,
    #[error("the scene and the process were made for different devices")]
    ForeignScene,
    #[error("the frame's draws need a buffer of {bytes} bytes, and the device allows {limit}")]
    TooLarge { bytes: u64, limit: u64 },
    #[error(transparent)]
    Panic(#[from] Panic),
    /// wgpu checks a command buffer as a whole, so the fault is in one of `passes`.
    #[error("wgpu refused the commands of {passes:?}: {cause}")]
    Commands { passes: Vec<String>, cause: String },
}
