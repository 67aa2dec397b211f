//! The standard effects and passes. They use nothing that a game's own cannot.

mod effect;
mod material;
mod passes;

pub use material::{AlphaMode, Shading, StandardMaterial};
pub use passes::{DepthFirstPass, FinalPass, OpaquePass, TransparentPass};
