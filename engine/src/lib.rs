//! A multi-threaded render-queue engine core on wgpu.
//!
//! This crate re-exports [`renderq_renderer`], and adds what a game needs around it: an [`App`] of
//! plugins, a window, a [`Hierarchy`], glTF models and their animation, a UI, an inspector and Tracy.
//! Each part can be used without the others, and a game that has its own needs only the renderer.
//!
//! ```
//! use renderq::glam::{Affine3A, Vec3};
//! use renderq::*;
//!
//! let gpu = Gpu::new()?;
//! let mut scene = Scene::new(&gpu.device, &gpu.queue);
//! let cube = scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?;
//! let white = scene.add_material(StandardMaterial::default())?;
//! scene.insert(Object::new(cube, white, Affine3A::IDENTITY))?;
//!
//! let target = Target::offscreen(&gpu.device, 320, 240)?;
//! let camera = Camera::looking_at(Vec3::new(2.0, 2.0, 3.0), Vec3::ZERO);
//! RenderingProcess::forward(&gpu.device).render(&mut scene, &[View::new(camera, target.clone())])?;
//!
//! let picture = Picture::read(&gpu.device, &target)?;
//! assert_ne!(picture.pixel(160, 120), picture.pixel(0, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod app;
mod error;
#[cfg(feature = "gltf")]
mod gltf;
mod gpu;
mod hierarchy;
#[cfg(feature = "ui")]
mod inspector;
#[cfg(feature = "ktx2")]
mod ktx;
#[cfg(any(feature = "gltf", feature = "hdr", feature = "ktx2"))]
mod load;
#[cfg(feature = "gltf")]
mod model;
#[cfg(feature = "hdr")]
mod panorama;
mod picker;
mod picture;
pub mod profiling;
mod standard;
#[cfg(feature = "ui")]
mod ui;
#[cfg(feature = "window")]
pub mod window;
mod workers;
mod world;

pub use app::{App, AppBuilder, AppError, Failure, OriginShift, Phase, Plugin, Renderer};
pub use error::WorldError;
pub use gpu::{Gpu, GpuError};
pub use hierarchy::{Hierarchy, NodeHandle};
#[cfg(feature = "ktx2")]
pub use ktx::{Ktx2Fault, decode_ktx2, load_ktx2};
#[cfg(any(feature = "gltf", feature = "hdr", feature = "ktx2"))]
pub use load::LoadError;
#[cfg(feature = "hdr")]
pub use panorama::load_panorama;
pub use picker::{PickError, Picker};
pub use picture::{Picture, PictureError};
pub use renderq_renderer::*;
pub use workers::start_workers;
pub use world::{Appearance, World};
#[cfg(feature = "ui")]
pub use {
    egui,
    inspector::Inspector,
    ui::{Ui, UiPainter},
};
#[cfg(feature = "gltf")]
pub use {
    gltf::{AssetRoot, GltfFault},
    model::{Clip, Model, ModelData, ModelInstance, Playback},
};

/// Compiles the code in the manual.
#[cfg(all(doctest, feature = "ui", feature = "gltf"))]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/assets.md")]
#[doc = include_str!("../../docs/embedding.md")]
#[doc = include_str!("../../docs/engine.md")]
#[doc = include_str!("../../docs/extending.md")]
#[doc = include_str!("../../docs/getting-started.md")]
#[doc = include_str!("../../docs/lighting.md")]
#[doc = include_str!("../../docs/limits.md")]
#[doc = include_str!("../../docs/recipes.md")]
#[doc = include_str!("../../docs/views.md")]
#[doc = include_str!("../../docs/worlds.md")]
struct Manual;
