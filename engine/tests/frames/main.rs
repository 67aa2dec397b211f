//! Whole frames, drawn through the public API on a real adapter. They fail without one.
//!
//! Set `RENDERQ_PICTURES` to a folder to have every picture saved there.

mod cases;
mod determinism;
mod edits;
mod extending;
mod hosting;
mod materials;
mod misuse;
mod passes;
mod stage;
