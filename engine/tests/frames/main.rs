//! Whole frames, drawn through the public API on a real adapter. They fail without one.
//!
//! Set `RENDERQ_PICTURES` to a folder to have every picture saved there.

mod baking;
mod cases;
mod custom_materials;
mod determinism;
mod edits;
mod effects;
mod extending;
mod hosting;
mod materials;
mod misuse;
mod passes;
mod recipes;
mod settings;
mod shaders;
mod stage;
