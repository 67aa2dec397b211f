//! Bloom, on a chain of ever smaller targets.

use crate::{Input, Node, RenderTarget, Resources, ScreenEffect, Shader, TargetSize};

const LEVELS: u32 = 6;

crate::shader_struct! {
    /// `bloom`: a glow around what is brighter than a threshold.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct Bloom {
        /// The light above which a pixel glows, before exposure.
        #[serde(deserialize_with = "crate::non_negative")]
        pub threshold: f32,
        /// The share of the light above the threshold that is added as glow.
        #[serde(deserialize_with = "crate::non_negative")]
        pub intensity: f32,
        /// From 0 for a tight glow to 1 for a wide one.
        #[serde(deserialize_with = "crate::non_negative")]
        pub spread: f32,
    }
}

impl Default for Bloom {
    fn default() -> Self {
        Self { threshold: 1.0, intensity: 0.35, spread: 0.65 }
    }
}

impl Bloom {
    /// Reads `hdr`, and adds to it.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("bloom", Self::default());
        let level = |number| if number == 0 { "hdr".to_owned() } else { format!("bloom {number}") };
        for number in 1..=LEVELS {
            let size = TargetSize::Relative(0.5f32.powi(number as i32));
            resources.add(level(number), RenderTarget::new(wgpu::TextureFormat::Rgba16Float).sized(size));
        }
        let effect = ScreenEffect::new(
            Shader::new("bloom", include_str!("bloom.wesl")),
            [Input::texture("source"), Input::constants::<Self>("settings")],
        );
        let step = |entry, blend: Option<_>, from, to| {
            let effect = blend.into_iter().fold(effect.clone().entry(entry), ScreenEffect::blended);
            Node::pass(format!("bloom {from} to {to}"), effect).reads([level(from), "bloom".into()]).writes([level(to)])
        };
        let down = (1..LEVELS).map(|from| step("shrink", None, from, from + 1));
        let up = (1..LEVELS).rev().map(|to| step("widen", Some(wgpu::BlendState::ALPHA_BLENDING), to + 1, to));
        let passes = [step("extract", None, 0, 1)].into_iter().chain(down).chain(up).chain([step(
            "glow",
            Some(super::ADD),
            1,
            0,
        )]);
        Node::group("bloom", passes).switchable(false)
    }
}
