//! The passes that fit a recipe to a view's target.

use wgpu::TextureFormat;

use crate::recipe::SCREEN;
use crate::{Input, Node, Output, PassPlan, Recipe, RenderingPass, ScreenDraw, ScreenEffect, Shader, View, ViewOutput};

/// All about a view that changes how its recipe is baked.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ending {
    pub(crate) output: ViewOutput,
    /// The format of the target, if it holds depth.
    pub(crate) depth: Option<TextureFormat>,
    /// Whether the target is only a part of its texture.
    pub(crate) is_viewport: bool,
    pub(crate) lends_depth: bool,
}

impl Ending {
    pub(crate) fn of(view: &View) -> Self {
        let depth = Some(view.target.format()).filter(TextureFormat::has_depth_aspect);
        let output = if depth.is_some() { ViewOutput::Picture } else { view.output };
        Self { output, depth, is_viewport: view.target.is_viewport(), lends_depth: view.depth.is_some() }
    }

    /// Whether what the texture holds must survive, so that a render pass cannot clear it.
    pub(super) fn keeps_texture(self) -> bool {
        self.is_viewport || self.output == ViewOutput::Overlay
    }

    /// What comes before the recipe's nodes.
    pub(super) fn first(self) -> Option<Node> {
        (self.is_viewport && self.depth.is_some()).then(|| Node::pass("clear viewport", ClearDepth).writes([SCREEN]))
    }

    /// What comes after them. `light` is the target that they were cut short at, if they were.
    pub(super) fn last(self, recipe: &Recipe, light: Option<&str>) -> Vec<Node> {
        if let Some(light) = light {
            return vec![Node::pass("light to target", ScreenEffect::copy()).reads([light]).writes([SCREEN])];
        }
        let shown = recipe.shown.iter().filter(|_| self.output == ViewOutput::Picture).map(|target| {
            let shader = Shader::new("show target", include_str!("show.wesl"));
            Node::pass("show target", ScreenEffect::new(shader, [Input::texture("source")])).reads([target])
        });
        // By way of a whole picture, so that no pass has to know where it ends up.
        let placed = (self.keeps_texture() && self.depth.is_none()).then(|| {
            let blend = (self.output == ViewOutput::Overlay).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            let copy = blend.into_iter().fold(ScreenEffect::copy(), |copy, blend| copy.entry("over").blended(blend));
            Node::pass("picture to target", copy).reads([SCREEN])
        });
        shown.chain(placed).map(|node| node.filters(SCREEN)).collect()
    }
}

struct ClearDepth;

impl RenderingPass for ClearDepth {
    fn plan(&self) -> PassPlan {
        let shader = Shader::new("clear depth", "@fragment fn fragment() {}");
        let screen = Some(ScreenDraw { shader, fragment: "fragment", blend: None });
        PassPlan { outputs: vec![Output::Depth], screen, ..PassPlan::default() }
    }
}
