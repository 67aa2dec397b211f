//! Whole frames, drawn through the public API on a real adapter. They fail without one.
//!
//! Set `RENDERQ_PICTURES` to a folder to have every picture saved there.

mod baking;
mod cameras;
mod cases;
mod custom_materials;
mod determinism;
mod edits;
mod effects;
mod extending;
mod hosting;
mod lights;
mod materials;
mod misuse;
mod passes;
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
