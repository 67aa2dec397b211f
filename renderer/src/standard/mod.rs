//! The standard material, passes and recipes. They use nothing that a game's own cannot.

mod material;
mod passes;
mod recipes;

pub use material::{AlphaMode, StandardMaterial};
pub use passes::{
    DepthFirstPass, FinalPass, GBufferPass, OpaquePass, PostProcessPass, PreProcessPass, TransparentPass,
    lighting_inputs,
};
