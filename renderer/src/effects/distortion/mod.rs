//! Objects that bend the picture behind them.

use std::sync::LazyLock;

use crate::*;

crate::shader_struct! {
    /// `distortion`: shifts the picture behind the objects of the post-process step that draw for
    /// [`Purpose::DISTORTION`], such as those with a [`HeatHaze`].
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct Distortion {
        /// What all shifts are multiplied by.
        #[serde(deserialize_with = "crate::non_negative")]
        pub strength: f32,
    }
}

impl Default for Distortion {
    fn default() -> Self {
        Self { strength: 1.0 }
    }
}

impl Distortion {
    /// Tests against `depth`, and filters `hdr`.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("distortion", Self::default());
        resources.add("shift", RenderTarget::new(wgpu::TextureFormat::Rg16Float));
        let inputs = [Input::texture("picture"), Input::texture("shift"), Input::constants::<Self>("settings")];
        let apply = ScreenEffect::new(Shader::new("distortion", include_str!("apply.wesl")), inputs);
        let passes = [
            Node::pass("shifts", ShiftPass).writes(["shift", "depth"]),
            Node::pass("apply shifts", apply).reads(["hdr", "shift", "distortion"]).filters("hdr"),
        ];
        Node::group("distortion", passes).switchable(false)
    }
}

struct ShiftPass;

impl RenderingPass for ShiftPass {
    fn plan(&self) -> PassPlan {
        let visit =
            Visit { purpose: Purpose::DISTORTION, ..Visit::new(RenderingStep::PostProcess, SortOrder::ByEffect) };
        PassPlan { outputs: vec![Output::Color, Output::DepthTest], ..PassPlan::visiting(visit) }
    }
}

shader_struct! {
    /// A material that shows nothing itself, and makes what is behind it shimmer while
    /// [`Distortion`] is on. It fades towards its outline.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct HeatHaze {
        /// The largest shift, as a share of the picture's height.
        pub shift: f32,
        /// Ripples per world unit.
        pub frequency: f32,
        /// How fast they rise, in world units per second.
        pub speed: f32,
    }
}

impl Default for HeatHaze {
    fn default() -> Self {
        Self { shift: 0.015, frequency: 4.0, speed: 1.0 }
    }
}

impl From<HeatHaze> for Material {
    fn from(haze: HeatHaze) -> Self {
        static EFFECTS: LazyLock<MetaEffect> = LazyLock::new(|| MetaEffect::new(HazeEffect));
        Self { parameters: Parameters::new(&haze), ..Self::new(EFFECTS.clone()) }
    }
}

struct HazeEffect;

impl Effect for HazeEffect {
    fn step(&self) -> RenderingStep {
        RenderingStep::PostProcess
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        let spec = || PipelineSpec {
            blend: Some(super::ADD),
            ..PipelineSpec::new(Shader::new("heat haze", include_str!("heat_haze.wesl")))
        };
        (variant.purpose == Purpose::DISTORTION).then(spec)
    }
}
