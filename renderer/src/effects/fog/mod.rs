//! Height fog. Each surface applies it as it is shaded, so translucent ones get their own share.

use glam::Vec3;

use crate::{Input, Node, Resources, ScreenEffect, Shader};

crate::shader_struct! {
    /// `fog`: fog that thins out with height.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct Fog {
        /// Its linear colour.
        pub color: Vec3,
        /// The share of light that it takes per world unit, at `height`.
        #[serde(deserialize_with = "crate::non_negative")]
        pub density: f32,
        /// The height at which it has that density.
        pub height: f32,
        /// How fast it thins upwards: by a factor of e over 1 / `falloff` units. At 0 it is even.
        #[serde(deserialize_with = "crate::non_negative")]
        pub falloff: f32,
    }
}

impl Default for Fog {
    fn default() -> Self {
        Self { color: Vec3::new(0.5, 0.6, 0.7), density: 0.02, height: 0.0, falloff: 0.1 }
    }
}

impl Fog {
    /// Fogs the background of its group's colour and depth targets, and switches the value `fog`.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("fog", Self::default());
        let effect =
            ScreenEffect::new(Shader::new("fog", include_str!("background.wesl")), [Input::constants::<Self>("fog")]);
        let effect = effect.on_background().blended(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        Node::pass("fog", effect).reads(["fog"]).enables("fog").switchable(false)
    }
}
