//! Anti-aliasing of the finished picture, after Timothy Lottes's FXAA.

use crate::{Input, Node, Resources, SCREEN, ScreenEffect, Shader};

crate::shader_struct! {
    /// `fxaa`: smooths the steps along edges.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct Fxaa {
        /// The contrast, as a share of the local brightness, from which an edge is smoothed.
        #[serde(deserialize_with = "crate::non_negative")]
        pub threshold: f32,
        /// From 0 to 1, how much detail smaller than a pixel is softened.
        #[serde(deserialize_with = "crate::non_negative")]
        pub softness: f32,
    }
}

impl Default for Fxaa {
    fn default() -> Self {
        Self { threshold: 0.125, softness: 0.5 }
    }
}

impl Fxaa {
    /// Filters the screen.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("fxaa", Self::default());
        let effect = ScreenEffect::new(
            Shader::new("fxaa", include_str!("fxaa.wesl")),
            [Input::texture("picture"), Input::constants::<Self>("settings")],
        );
        Node::pass("fxaa", effect).reads([SCREEN, "fxaa"]).filters(SCREEN).switchable(false)
    }
}
