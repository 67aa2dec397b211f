//! Screen-space ambient occlusion, from depth alone.

use super::DiscKernel;
use crate::{Input, Node, RenderTarget, Resources, ScreenEffect, Shader};

crate::shader_struct! {
    /// `ambient occlusion`: dims the ambient light in creases and corners. The sun is not dimmed.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct AmbientOcclusion {
        /// How far away a surface still occludes, in world units.
        #[serde(deserialize_with = "crate::non_negative")]
        pub radius: f32,
        /// How dark corners get.
        #[serde(deserialize_with = "crate::non_negative")]
        pub strength: f32,
    }
}

impl Default for AmbientOcclusion {
    fn default() -> Self {
        Self { radius: 0.6, strength: 1.0 }
    }
}

impl AmbientOcclusion {
    /// Reads `depth` and the `disc kernel`, and writes the target `occlusion`.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("ambient occlusion", Self::default());
        ["noisy occlusion", "occlusion"]
            .into_iter()
            .for_each(|name| resources.add(name, RenderTarget::new(wgpu::TextureFormat::R8Unorm)));
        let shader = Shader::new("ambient occlusion", include_str!("ambient_occlusion.wesl"));
        let inputs =
            [Input::texture("depth"), Input::constants::<Self>("settings"), Input::constants::<DiscKernel>("kernel")];
        let blur = ScreenEffect::new(
            Shader::new("occlusion blur", include_str!("blur.wesl")),
            ["depth", "noisy"].map(Input::texture),
        );
        let passes = [
            Node::pass("find occlusion", ScreenEffect::new(shader, inputs))
                .reads(["depth", "ambient occlusion", "disc kernel"])
                .writes(["noisy occlusion"]),
            Node::pass("blur occlusion", blur).reads(["depth", "noisy occlusion"]).writes(["occlusion"]),
        ];
        Node::group("ambient occlusion", passes).switchable(false)
    }
}
