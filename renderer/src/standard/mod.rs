//! The standard passes and recipes. They use nothing that a game's own cannot.

mod passes;
mod recipes;

pub use passes::{
    DepthFirstPass, FinalPass, GBufferPass, OpaquePass, PostProcessPass, ReflectionRefractionPass, TransparentPass,
    lighting_inputs,
};
