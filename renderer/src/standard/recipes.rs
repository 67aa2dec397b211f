//! The two standard ways to draw a frame, over the same queues and materials.

use wgpu::TextureFormat::{Depth32Float, Rgba8UnormSrgb, Rgba16Float};

use super::passes::*;
use crate::effects::*;
use crate::{
    Input, LightsPass, Mirrors, Node, PreProcessPass, Recipe, RenderTarget, RenderingProcess, RenderingStep, SCREEN,
    ScreenEffect, Shader, Shadows, Sky, refraction_nodes,
};

impl RenderingProcess {
    /// A process with the [forward recipe](Recipe::forward).
    pub fn forward(device: &wgpu::Device) -> Self {
        Self::new(device, Recipe::forward())
    }
}

impl Recipe {
    /// Shades each object as it is drawn. All [effects](crate::effects) are there, switched off.
    pub fn forward() -> Self {
        let mut recipe = Self::with_picture();
        let scene = [
            Node::pass("depth-first", DepthFirstPass::default()),
            AmbientOcclusion::node(&mut recipe.resources),
            Sky::node(),
            Node::pass("opaque", OpaquePass).reads(["occlusion", "fog"]),
            recipe.over_the_opaque(),
        ];
        recipe.push(Node::group("msaa", []).multisamples("depth", 4).switchable(false));
        recipe.push(Node::target_group("scene", ["hdr", "depth"], scene).ends_lighting("hdr"));
        recipe.with_effects()
    }

    /// Draws opaque surfaces into a G-buffer and lights each pixel once. Transparency is forward.
    /// All [effects](crate::effects) but MSAA are there, switched off.
    pub fn deferred() -> Self {
        const GBUFFER: [&str; 4] = ["surface color", "surface shape", "surface light", "depth"];
        let mut recipe = Self::with_picture();
        for (name, format) in GBUFFER.into_iter().zip([Rgba8UnormSrgb, Rgba16Float, Rgba16Float]) {
            recipe.resources.add(name, RenderTarget::new(format));
        }
        let inputs = ["color", "shape", "light", "depth"].map(Input::texture).into_iter().chain(shading_inputs());
        let lighting =
            ScreenEffect::new(Shader::new("deferred lighting", include_str!("deferred_lighting.wesl")), inputs);
        let scene = [
            Node::pass("depth-first", DepthFirstPass::default()),
            Sky::node(),
            Node::pass("backdrop", LeftoverPass(i16::MIN..=-1)).reads(["occlusion", "fog"]),
            Node::target_group("surfaces", GBUFFER, [Node::pass("G-buffer", GBufferPass)]),
            AmbientOcclusion::node(&mut recipe.resources),
            Node::pass("lighting", lighting).reads(GBUFFER.into_iter().chain(["occlusion", "fog"])).writes(["hdr"]),
            Node::pass("opaque", LeftoverPass(0..=i16::MAX)).reads(["occlusion", "fog"]),
            recipe.over_the_opaque(),
        ];
        recipe.push(Node::target_group("scene", ["hdr", "depth"], scene).ends_lighting("hdr"));
        recipe.with_effects()
    }

    fn with_picture() -> Self {
        let mut recipe = Self::default();
        recipe.resources.add("hdr", RenderTarget { clear: None, ..RenderTarget::new(Rgba16Float) });
        recipe.resources.add("depth", RenderTarget::new(Depth32Float));
        recipe.resources.add("disc kernel", DiscKernel::default());
        let pre_process = [
            Node::pass("live textures", PreProcessPass).only_if(|scene| scene.uses_step(RenderingStep::PreProcess)),
            Sky::light_node(&mut recipe.resources),
            Shadows::node(&mut recipe.resources),
            LightsPass::node(&mut recipe.resources),
            Mirrors::node(&mut recipe.resources),
        ];
        recipe.push(Node::group("pre-process", pre_process));
        recipe
    }

    fn over_the_opaque(&mut self) -> Node {
        let fog = Fog::node(&mut self.resources);
        let [behind_liquids, behind_glass] = refraction_nodes(&mut self.resources);
        let liquids = [behind_liquids, Node::pass("liquids", ReflectionRefractionPass).reads(["fog"]), behind_glass];
        let passes = [
            fog,
            Node::group("reflection-refraction", liquids)
                .only_if(|scene| scene.uses_step(RenderingStep::ReflectionRefraction)),
            Node::pass("transparent", TransparentPass).reads(["fog"]),
            Node::pass("post-process", PostProcessPass).reads(["fog"]),
        ];
        Node::group("blending", passes)
    }

    fn with_effects(mut self) -> Self {
        let effects = [
            velocity,
            Distortion::node,
            DepthOfField::node,
            MotionBlur::node,
            Bloom::node,
            AutoExposure::node,
            ToneMapping::node,
            Fxaa::node,
        ];
        for effect in effects {
            let node = effect(&mut self.resources);
            self.push(node);
        }
        self.push(Node::pass("final", FinalPass).writes([SCREEN]));
        self
    }
}
