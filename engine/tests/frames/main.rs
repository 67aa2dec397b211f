//! Whole frames, drawn through the public API on a real adapter. They fail without one.
//!
//! Set `RENDERQ_PICTURES` to a folder to have every picture saved there.

mod app;
mod baking;
mod cameras;
mod cases;
mod custom_materials;
mod determinism;
mod edits;
mod effects;
mod extending;
mod gltf;
mod hierarchy;
mod hosting;
mod inspecting;
mod inspector;
mod lights;
mod lines;
mod materials;
mod misuse;
mod particles;
mod passes;
mod poses;
mod recipes;
mod reflections;
mod refraction;
mod requests;
mod settings;
mod shaders;
mod shadow_cache;
mod shadows;
mod sky;
mod stage;
