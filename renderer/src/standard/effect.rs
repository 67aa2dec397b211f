//! The effect behind [`StandardMaterial`](super::StandardMaterial). Its shader is specialised, so
//! a map that is absent costs nothing.

use std::sync::OnceLock;

use crate::{Effect, MetaEffect, PipelineSpec, Purpose, RenderingStep, Shader, Variant};

/// The `@if` flags of the maps, by texture slot.
const MAP_FEATURES: [&str; 5] =
    ["BASE_COLOR_MAP", "METALLIC_ROUGHNESS_MAP", "NORMAL_MAP", "OCCLUSION_MAP", "EMISSIVE_MAP"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    Opaque,
    Masked,
    Blended,
}

#[derive(Clone, Copy)]
pub(super) struct StandardEffect {
    pub(super) lit: bool,
    pub(super) coverage: Coverage,
    pub(super) double_sided: bool,
    pub(super) maps: [bool; MAP_FEATURES.len()],
}

impl StandardEffect {
    /// The one meta-effect that all materials with these choices share.
    pub(super) fn shared(self) -> MetaEffect {
        const CHOICES: usize = 3 << (2 + MAP_FEATURES.len());
        static SHARED: [OnceLock<MetaEffect>; CHOICES] = [const { OnceLock::new() }; CHOICES];
        let flags = [self.lit, self.double_sided].into_iter().chain(self.maps);
        let index = flags.fold(self.coverage as usize, |index, flag| index << 1 | usize::from(flag));
        SHARED[index].get_or_init(|| MetaEffect::new(self)).clone()
    }

    /// The pipeline that reads no more than the first `maps` slots, with these further flags.
    fn spec(&self, maps: usize, features: &[(&'static str, bool)]) -> PipelineSpec {
        let maps = &self.maps[..maps];
        let textured = maps.contains(&true);
        let common = [("TEXTURED", textured), ("MASKED", self.coverage == Coverage::Masked)];
        let flags = MAP_FEATURES.into_iter().zip(maps.iter().copied()).chain(common).chain(features.iter().copied());
        PipelineSpec {
            features: flags.filter_map(|(feature, on)| on.then_some(feature)).collect(),
            material_textures: textured,
            cull: (!self.double_sided).then_some(wgpu::Face::Back),
            ..PipelineSpec::new(Shader::new("standard surface", include_str!("surface.wesl")))
        }
    }
}

impl Effect for StandardEffect {
    fn name(&self) -> &str {
        if self.lit { "standard" } else { "unlit" }
    }

    fn step(&self) -> RenderingStep {
        if self.coverage == Coverage::Blended { RenderingStep::Transparent } else { RenderingStep::Opaque }
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        let blended = self.coverage == Coverage::Blended;
        match (variant.purpose, self.coverage) {
            (Purpose::COLOR, _) => Some(PipelineSpec {
                blend: blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                depth_write: !blended,
                ..self.spec(
                    self.maps.len(),
                    &[("LIT", self.lit), ("BLENDED", blended), ("ENCODES_SRGB", variant.needs_srgb_encoding())],
                )
            }),
            (Purpose::DEPTH, Coverage::Opaque) => {
                Some(PipelineSpec { vertex: "depth_vertex", fragment: None, ..self.spec(0, &[]) })
            }
            (Purpose::DEPTH, Coverage::Masked) => {
                Some(PipelineSpec { fragment: Some("depth_fragment"), ..self.spec(1, &[]) })
            }
            _ => None,
        }
    }
}
