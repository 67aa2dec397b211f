//! A render-queue renderer for a wgpu device that you own.
//!
//! You keep a [`Scene`] of objects. In each frame a [`RenderingProcess`] has workers cull it into
//! [`RenderQueue`]s, one pair per [`Effect`] of each visible object. Its [`RenderingPass`]es then
//! sort the pairs and record them, side by side, on the caller's rayon pool.
//!
//! ```
//! use renderq_renderer::glam::{Affine3A, Vec3};
//! use renderq_renderer::*;
//!
//! # let (device, queue) = wgpu::Device::noop(&Default::default());
//! # let target = Target::offscreen(&device, 64, 64)?.view().clone();
//! let mut scene = Scene::new(&device, &queue);
//! let cube = scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?;
//! let grey = scene.add_material(StandardMaterial::default())?;
//! scene.insert(Object::new(cube, grey, Affine3A::IDENTITY))?;
//! let mut process = RenderingProcess::forward(&device);
//!
//! // In each frame, with any `wgpu::TextureView`:
//! let camera = Camera::looking_at(Vec3::new(2.0, 2.0, 3.0), Vec3::ZERO);
//! let stats = process.render(&mut scene, &[View::new(camera, Target::new(&target))])?;
//! assert_eq!(stats.visible, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arena;
mod batch;
pub mod color;
mod draws;
mod effect;
pub mod effects;
mod environment;
mod error;
mod gpu;
mod handle;
mod interner;
mod light;
mod light_grid;
mod lines;
mod live_texture;
mod material;
mod mesh;
mod panics;
mod particles;
mod pass;
mod range;
mod rect;

mod process;
mod queue;
mod recipe;
mod reflection;
mod refraction;
mod renderable;
mod scene;
mod shader;
mod shadows;
mod sky;
pub mod sort;
mod standard;
mod step;
mod surface;
mod text_file;
mod texture;
mod view;

pub use {glam, renderq_culling as culling, toml, wgpu};

pub use culling::{Aabb, Culler, Layers, Occluder, OccluderError, Ray};
pub use effect::{DepthStencil, Effect, EffectBindings, MetaEffect, PipelineSpec, Purpose, Variant};
pub use environment::EnvironmentFilter;
pub use error::{
    BakeError, BulkError, FrameError, InvalidSetting, MeshError, Nearest, RecipeError, SceneError, SettingsError,
    ShaderError, TextureError, ViewError,
};
pub use gpu::{Recovery, Usage, device_descriptor, is_device_lost};
pub use handle::{
    GeometryHandle, Handle, HandleKind, LightHandle, MaterialHandle, ObjectHandle, PoseHandle, RenderableHandle,
    TextureHandle,
};
pub use light::{Cone, Light, LightShadow};
pub use light_grid::{LightsPass, ShadowedLights};
pub use lines::{LineSet, Lines, Path, PathPoint, Pen};
pub use live_texture::LiveTexture;
pub use material::{Material, Parameters, TextureBinding, UvMapping};
pub use mesh::{Influence, MeshData, MeshPart, MorphTarget, Placement, PoseValues, Topology};
pub use panics::{Culprit, Panic};
pub use particles::{Emitter, ParticleBlending, Particles};
pub use pass::{
    Input, Output, PassContext, PassPlan, PassRecorder, PerView, PreProcessPass, RenderingPass, ScreenDraw,
    ScreenEffect, Supplied, Supply, Verdicts, Visit,
};
pub use rect::Rect;

pub use process::{
    CameraCut, DrawnObject, FrameStats, GpuPass, LinkedShader, MissingPipelines, NotDrawn, PassStats, ProcessSettings,
    RenderingProcess, Skipped, StageTimes,
};
pub use queue::RenderQueue;
pub use recipe::{Node, Recipe, RenderTarget, Resources, SCREEN, Settings, TargetSize, non_negative};
pub use reflection::{Mirror, Mirrors, Probe, ProbeDescriptor, ProbeRefresh};
pub use refraction::{Water, refraction_inputs, refraction_nodes};
pub use renderable::{DrawRun, IndexedShape, Renderable, Shape, VertexLayout};
pub use scene::{
    Atmosphere, Casting, CommitReport, Fence, Level, Lighting, MemoryReport, Object, ObjectHit, Queries, Scene,
    SceneEditor, Sky, SkySource, Streamed, Unrounded,
};
pub use shader::{Field, Shader, ShaderStruct, ShaderValue};
pub use shadows::Shadows;

pub use sort::{SortItem, SortOrder};
pub use standard::{
    DepthFirstPass, FinalPass, GBufferPass, OpaquePass, PostProcessPass, ReflectionRefractionPass, TransparentPass,
    lighting_inputs,
};
pub use step::{CustomStep, RenderingStep, Steps, TooManySteps};
pub use surface::{
    AlphaMode, AnyGlobals, Coverage, CustomMaterial, CustomMaterialDescriptor, Globals, NamedBuffer, Refraction,
    Refracts, Shading, StandardMaterial,
};
pub use texture::{ColorSpace, EnvironmentMap, Sampler, TextureData, Wrap};
pub use view::{
    Asked, Camera, Detail, Memory, Plane, Projection, Refresh, Requester, Sight, Target, Ticket, View, ViewOutput,
    ViewRequests, Wishes,
};
