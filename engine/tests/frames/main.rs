//! Whole frames, drawn through the public API on a real adapter. They fail without one.
//!
//! Set `RENDERQ_PICTURES` to a folder to have every picture saved there.

mod app;
mod baking;
mod cameras;
mod cases;
mod custom_materials;
mod detail;
mod determinism;
mod edits;
mod effects;
mod extending;
mod faults;
mod gltf;
mod hierarchy;
mod hosting;
mod inspecting;
mod inspector;
mod instances;
mod ktx;
mod lights;
mod lines;
mod materials;
mod misuse;
mod model;
mod occlusion;
mod origin;
mod particles;
mod passes;
mod poses;
mod queries;
mod recipes;
mod recovery;
mod reflections;
mod refraction;
mod requests;
mod settings;
mod shaders;
mod shadow_cache;
mod shadows;
mod sky;
mod stage;
mod streaming;
