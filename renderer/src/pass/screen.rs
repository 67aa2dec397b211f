//! The pass that all full-screen work is made of.

use super::ScreenDraw;
use crate::{Input, Output, PassPlan, RenderingPass, Shader};

/// A pass that runs a fragment shader for each pixel of one target, or of the screen. It takes any
/// number of textures and constants.
///
/// ```
/// use renderq_renderer::*;
///
/// let shader = Shader::new("negative", "
///     import renderq::inputs::source_at;
///     import renderq::screen::Pixel;
///
///     @fragment fn fragment(pixel: Pixel) -> @location(0) vec4f {
///         return vec4f(1 - saturate(source_at(pixel.uv).rgb), 1);
///     }
/// ");
/// let negative = ScreenEffect::new(shader, [Input::texture("source")]);
/// let mut recipe = Recipe::forward();
/// recipe.insert_before("display", Node::pass("negative", negative).reads(["hdr"]).filters("hdr"))?;
/// # Ok::<(), RecipeError>(())
/// ```
#[derive(Clone)]
pub struct ScreenEffect {
    draw: ScreenDraw,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
}

impl ScreenEffect {
    /// Runs the entry point `fragment`.
    pub fn new(shader: Shader, inputs: impl IntoIterator<Item = Input>) -> Self {
        let draw = ScreenDraw { shader, fragment: "fragment", blend: None };
        Self { draw, inputs: inputs.into_iter().collect(), outputs: vec![Output::Color] }
    }

    /// Copies its one input, scaled to fit.
    pub fn copy() -> Self {
        Self::new(Shader::new("copy", include_str!("copy.wesl")), [Input::texture("picture")])
    }

    /// Blends its colour with what the target holds.
    #[must_use]
    pub fn blended(mut self, blend: wgpu::BlendState) -> Self {
        self.draw.blend = Some(blend);
        self
    }

    /// Runs another entry point.
    #[must_use]
    pub fn entry(mut self, fragment: &'static str) -> Self {
        self.draw.fragment = fragment;
        self
    }

    /// Runs only where nothing has been drawn. It then has a depth target as its second output.
    /// An [overlay](crate::ViewOutput::Overlay) has no background, and leaves it out.
    #[must_use]
    pub fn on_background(self) -> Self {
        Self { outputs: vec![Output::Color, Output::DepthTest], ..self }
    }
}

impl RenderingPass for ScreenEffect {
    fn plan(&self) -> PassPlan {
        let Self { draw, inputs, outputs } = self.clone();
        PassPlan { inputs, outputs, screen: Some(draw), ..PassPlan::default() }
    }
}
