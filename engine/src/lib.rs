//! A multi-threaded render-queue engine core on wgpu.
//!
//! This crate re-exports [`renderq_renderer`], and adds what a program needs around it: a device,
//! a window, pictures, worker threads and profiling. A game that has those already needs only the
//! renderer.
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
//! let picture = Picture::read(&gpu, &target)?;
//! assert_ne!(picture.pixel(160, 120), picture.pixel(0, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod gpu;
#[cfg(feature = "hdr")]
mod panorama;
mod picture;
pub mod profiling;
#[cfg(feature = "window")]
pub mod window;
mod workers;

pub use gpu::{Gpu, GpuError};
#[cfg(feature = "hdr")]
pub use panorama::{PanoramaError, load_panorama};
pub use picture::{Picture, PictureError};
pub use renderq_renderer::*;
pub use workers::start_workers;

/// Compiles the code in the manual.
#[cfg(all(doctest, feature = "window"))]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
#[doc = include_str!("../../docs/lighting.md")]
#[doc = include_str!("../../docs/recipes.md")]
#[doc = include_str!("../../docs/views.md")]
struct Manual;
