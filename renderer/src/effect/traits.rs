//! What the scene infers of a meta-effect from the pipelines that it would draw a mesh with.

use std::sync::Arc;

use wgpu::{CompareFunction, TextureFormat};

use super::{DepthStencil, Effect, PipelineSpec, Purpose, Variant, ask};
use crate::RenderingStep;

#[derive(Clone, Copy)]
pub(crate) struct Traits {
    /// Whether something of it may be seen through what is in front.
    pub(crate) shows_through: bool,
    /// Whether it hides all that is behind its front faces, and leaves those where they are.
    pub(crate) is_solid: bool,
    /// Whether it reads textures for its shadow.
    pub(crate) has_textured_shadow: bool,
}

impl Traits {
    pub(super) fn of(effects: &[Arc<dyn Effect>]) -> Self {
        let any = |question: fn(&dyn Effect) -> bool| {
            // All are asked, so that one that panics does so now.
            effects.iter().map(|effect| ask(&**effect, question)).fold(false, |any, answer| any | answer)
        };
        Self {
            shows_through: any(shows_through),
            is_solid: any(is_solid),
            has_textured_shadow: any(has_textured_shadow),
        }
    }
}

fn has_textured_shadow(effect: &dyn Effect) -> bool {
    let spec = [Purpose::SHADOW, Purpose::DEPTH].into_iter().find_map(|purpose| typical_spec(effect, purpose));
    spec.is_some_and(|spec| spec.material_textures)
}

fn typical_spec(effect: &dyn Effect, purpose: Purpose) -> Option<PipelineSpec> {
    effect.pipeline(&Variant {
        purpose,
        color_formats: Vec::from_iter((purpose == Purpose::COLOR).then_some(TextureFormat::Rgba16Float)),
        encodes_srgb: false,
        depth_format: Some(TextureFormat::Depth32Float),
        samples: 1,
        front_face: wgpu::FrontFace::Ccw,
        vertices: crate::mesh::Class::default().layout(),
    })
}

fn shows_through(effect: &dyn Effect) -> bool {
    use RenderingStep::*;
    let ignores_depth = |PipelineSpec { depth, .. }| {
        !matches!(depth.compare, CompareFunction::Greater | CompareFunction::GreaterEqual | CompareFunction::Equal)
            || depth.bias.is_enabled()
            || depth.stencil.is_enabled()
    };
    effect.shows_through()
        || !matches!(effect.step(), PreProcess | ReflectionRefraction | Opaque | Transparent)
        || typical_spec(effect, Purpose::COLOR).is_some_and(ignores_depth)
}

fn is_solid(effect: &dyn Effect) -> bool {
    let is_plain = |spec: &PipelineSpec| {
        spec.depth == DepthStencil::default() && spec.blend.is_none() && spec.cull != Some(wgpu::Face::Front)
    };
    // One that needs no fragment shader for its depth discards nothing.
    effect.step() == RenderingStep::Opaque
        && effect.bounds_margin() == 0.0
        && typical_spec(effect, Purpose::COLOR).is_some_and(|spec| is_plain(&spec))
        && typical_spec(effect, Purpose::DEPTH).is_some_and(|spec| is_plain(&spec) && spec.fragment.is_none())
}
