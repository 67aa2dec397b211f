//! The blur of a lens, away from its focal plane.

use super::DiscKernel;
use crate::{Input, Node, RenderTarget, Resources, ScreenEffect, Shader};

crate::shader_struct! {
    /// `depth of field`: blurs what is nearer or farther than the focus. Translucent objects take the
    /// blur of what is behind them.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct DepthOfField {
        /// The distance that is sharp, in world units.
        #[serde(deserialize_with = "crate::non_negative")]
        pub focus_distance: f32,
        /// The radius of the blur at infinity, as a share of the picture's height.
        #[serde(deserialize_with = "crate::non_negative")]
        pub far_blur: f32,
        /// The largest radius, in the same measure. Near things reach it.
        #[serde(deserialize_with = "crate::non_negative")]
        pub largest_blur: f32,
    }
}

impl Default for DepthOfField {
    fn default() -> Self {
        Self { focus_distance: 10.0, far_blur: 0.008, largest_blur: 0.014 }
    }
}

impl DepthOfField {
    /// Reads `depth` and the `disc kernel`, and filters `hdr`.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("depth of field", Self::default());
        resources.add("color and blur", RenderTarget::new(wgpu::TextureFormat::Rgba16Float));
        let [picture, settings] = [Input::texture("picture"), Input::constants::<Self>("settings")];
        let measure = ScreenEffect::new(
            Shader::new("blur size", include_str!("measure.wesl")),
            [picture, Input::texture("depth"), settings],
        );
        let inputs = [picture, Input::texture("source"), settings, Input::constants::<DiscKernel>("kernel")];
        let gather = ScreenEffect::new(Shader::new("lens blur", include_str!("gather.wesl")), inputs);
        let passes = [
            Node::pass("blur size", measure).reads(["hdr", "depth", "depth of field"]).writes(["color and blur"]),
            Node::pass("lens blur", gather)
                .reads(["hdr", "color and blur", "depth of field", "disc kernel"])
                .filters("hdr"),
        ];
        Node::group("depth of field", passes).switchable(false)
    }
}
