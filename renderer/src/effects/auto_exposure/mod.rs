//! Exposure that follows the brightness of the picture.

use glam::UVec2;
use wgpu::TextureFormat::{R32Float, Rg32Float};

use crate::{Input, Node, RenderTarget, Resources, ScreenEffect, Shader, TargetSize};

crate::shader_struct! {
    /// `auto exposure`: brings the geometric mean of the picture's luminance to middle grey. Black
    /// pixels don't count. Manual exposure applies on top.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct AutoExposure {
        /// How fast it adapts: in 1 / `speed` seconds, it goes 63% of the way.
        #[serde(deserialize_with = "crate::non_negative")]
        pub speed: f32,
        /// The most that it darkens, in stops.
        #[serde(deserialize_with = "crate::non_negative")]
        pub most_darkening: f32,
        /// The most that it brightens, in stops.
        #[serde(deserialize_with = "crate::non_negative")]
        pub most_brightening: f32,
    }
}

impl Default for AutoExposure {
    fn default() -> Self {
        Self { speed: 2.0, most_darkening: 20.0, most_brightening: 8.0 }
    }
}

impl AutoExposure {
    /// Reads `hdr`, and writes the stops to add into the one-pixel target `exposure`.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("auto exposure", Self::default());
        let square = |format, side| RenderTarget::new(format).sized(TargetSize::Pixels(UVec2::splat(side)));
        resources.add("fine brightness", square(Rg32Float, 64));
        resources.add("coarse brightness", square(Rg32Float, 8));
        super::add_exposure(resources);
        let previous = RenderTarget { is_persistent: true, is_shared_with_overlays: true, ..square(R32Float, 1) };
        resources.add("previous exposure", previous);

        let shader = Shader::new("auto exposure", include_str!("auto_exposure.wesl"));
        let step = |entry| ScreenEffect::new(shader.clone(), [Input::texture("source")]).entry(entry);
        let adapt = ScreenEffect::new(
            shader.clone(),
            [Input::texture("source"), Input::texture("previous"), Input::constants::<Self>("settings")],
        );
        let passes = [
            Node::pass("meter", step("meter")).reads(["hdr"]).writes(["fine brightness"]),
            Node::pass("sum brightness", step("sum")).reads(["fine brightness"]).writes(["coarse brightness"]),
            Node::pass("adapt", adapt.entry("adapt"))
                .reads(["coarse brightness", "previous exposure", "auto exposure"])
                .writes(["exposure"]),
            Node::pass("keep exposure", step("keep")).reads(["exposure"]).writes(["previous exposure"]),
        ];
        Node::group("auto exposure", passes).switchable(false)
    }
}
