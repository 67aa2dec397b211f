//! The velocity of each pixel, and the blur along it.

use wgpu::TextureFormat::Rg16Float;

use crate::*;

crate::shader_struct! {
    /// `motion blur`: smears all but blended objects along their motion and the camera's, by up to 32 pixels
    /// each way. Send a [`CameraCut`] when the camera jumps.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct MotionBlur {
        /// The share of the time between two frames for which the shutter is open.
        #[serde(deserialize_with = "crate::non_negative")]
        pub shutter: f32,
    }
}

impl Default for MotionBlur {
    fn default() -> Self {
        Self { shutter: 0.5 }
    }
}

impl MotionBlur {
    /// Reads `depth` and [`velocity`], and filters `hdr`.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("motion blur", Self::default());
        resources.add("fine motion", RenderTarget::new(Rg16Float).sized(TargetSize::Relative(1.0 / 8.0)));
        resources.add("coarse motion", RenderTarget::new(Rg16Float).sized(TargetSize::Relative(1.0 / 32.0)));
        let fastest =
            ScreenEffect::new(Shader::new("fastest motion", include_str!("fastest.wesl")), [Input::texture("source")]);
        let inputs = ["picture", "depth", "velocity", "tiles"]
            .map(Input::texture)
            .into_iter()
            .chain([Input::constants::<Self>("settings")]);
        let smear = ScreenEffect::new(Shader::new("motion blur", include_str!("smear.wesl")), inputs);
        let passes = [
            Node::pass("fine motion", fastest.clone().entry("of_8")).reads(["velocity"]).writes(["fine motion"]),
            Node::pass("coarse motion", fastest.entry("of_4")).reads(["fine motion"]).writes(["coarse motion"]),
            Node::pass("smear", smear)
                .reads(["hdr", "depth", "velocity", "coarse motion", "motion blur"])
                .filters("hdr"),
        ];
        Node::group("motion blur", passes).switchable(false)
    }
}

/// Tests against `depth` and writes the target `velocity`: how far each pixel has moved since the
/// previous frame, as a share of the picture. It runs only while another pass reads that.
pub fn velocity(resources: &mut Resources) -> Node {
    resources.add("velocity", RenderTarget::new(Rg16Float));
    let background =
        ScreenEffect::new(Shader::new("background velocity", include_str!("background.wesl")), []).on_background();
    let refracting =
        [("liquid velocity", RenderingStep::ReflectionRefraction), ("glass velocity", RenderingStep::Transparent)];
    let refracting = refracting.map(|(name, step)| Node::pass(name, VelocityPass(step)));
    let passes = [
        Node::pass("background velocity", background),
        Node::pass("object velocity", VelocityPass(RenderingStep::Opaque)),
        Node::group("refracting velocity", refracting)
            .only_if(|scene| scene.uses_step(RenderingStep::ReflectionRefraction)),
    ];
    Node::target_group("velocity", ["velocity", "depth"], passes)
}

struct VelocityPass(RenderingStep);

impl RenderingPass for VelocityPass {
    fn plan(&self) -> PassPlan {
        let visit =
            Visit { purpose: Purpose::VELOCITY, previous_transforms: true, ..Visit::new(self.0, SortOrder::ByEffect) };
        PassPlan { outputs: vec![Output::Color, Output::DepthTest], ..PassPlan::visiting(visit) }
    }
}
