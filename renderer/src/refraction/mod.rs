//! Glass and liquids, which show a bent and tinted copy of the picture behind them.

mod water;

use glam::Vec3;

pub use water::Water;

use crate::*;

/// The copy, two ever smaller and softer ones, and its depth, with what shaders call them.
pub(crate) const COPIES: [(&str, &str); 4] = [
    ("behind", "behind"),
    ("blurred behind", "blurred_behind"),
    ("murky behind", "murky_behind"),
    ("depth behind", "depth_behind"),
];

/// Whether, and in which step, a surface shows what is behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Refracts {
    /// It does not.
    #[default]
    Never,
    /// In the transparent step. It shows opaque objects and liquids.
    AsGlass,
    /// In the reflection-refraction step, before anything translucent. It shows opaque objects.
    AsLiquid,
}

impl Refracts {
    /// The node that copies the picture for it.
    fn node(self) -> &'static str {
        if self == Self::AsLiquid { "behind liquids" } else { "behind glass" }
    }
}

/// Has the picture copied while such a surface is seen.
impl Effect for Refracts {
    fn step(&self) -> RenderingStep {
        RenderingStep::ReflectionRefraction
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }

    fn requests_views(&self) -> Asked {
        Asked::PerView
    }

    fn request_views(&self, _: &Requester, requests: &mut ViewRequests<'_>) {
        requests.wishes.run(self.node());
    }
}

/// What makes a [`StandardMaterial`] glass, as glTF's transmission, volume and index extensions
/// describe it. The material's roughness frosts it, and its base colour tints it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refraction {
    /// The share of the light that passes through, of what is not mirrored. At 0 the material is no
    /// glass, and only the index counts, for how much it mirrors.
    pub transmission: f32,
    /// The index of refraction.
    pub index: f32,
    /// How far light travels in it, before its object's scale. At 0 it is a thin sheet that bends nothing.
    pub thickness: f32,
    /// Whether it bends light as a ball of that diameter does, and not as a slab.
    pub is_round: bool,
    /// What is left of white light after `tint_distance` in it.
    pub tint: Vec3,
    /// See `tint`. It is in world units.
    pub tint_distance: f32,
    /// Linear: its red multiplies the transmission.
    pub transmission_map: Option<TextureBinding>,
    /// Linear: its green multiplies the thickness.
    pub thickness_map: Option<TextureBinding>,
}

impl Default for Refraction {
    /// Clear glass, a tenth of a unit thick.
    fn default() -> Self {
        Self {
            transmission: 1.0,
            index: 1.5,
            thickness: 0.1,
            is_round: false,
            tint: Vec3::ONE,
            tint_distance: 1.0,
            transmission_map: None,
            thickness_map: None,
        }
    }
}

/// The share of each colour that is absorbed per unit, for `tint` to be left after `distance`.
pub(crate) fn absorption(tint: Vec3, distance: f32) -> Vec3 {
    let distance = if distance < 1e-6 { 1e-6 } else { distance };
    -tint.map(|left| left.clamp(1e-6, 1.0).ln()) / distance
}

/// Draws the reflection-refraction step, from back to front, as [`TransparentPass`] does. Liquids
/// are drawn here, and mirrors and probes are queued, so that they can request their views.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReflectionRefractionPass;

impl RenderingPass for ReflectionRefractionPass {
    fn plan(&self) -> PassPlan {
        PassPlan {
            visit: Some(Visit::new(RenderingStep::ReflectionRefraction, SortOrder::BackToFront)),
            ..TransparentPass.plan()
        }
    }
}

impl ReflectionRefractionPass {
    /// The group `reflection-refraction`: this pass, between two copies of `hdr` and `depth` that are
    /// made only for views that see liquids or glass. It reads `fog`.
    pub fn node(resources: &mut Resources) -> Node {
        let [sharp, blurred, murky, depth] = COPIES.map(|(name, _)| name);
        for (name, share) in [(sharp, 1.0), (blurred, 1.0 / 4.0), (murky, 1.0 / 16.0)] {
            resources.add(name, RenderTarget::new(wgpu::TextureFormat::Rgba16Float).sized(TargetSize::Relative(share)));
        }
        resources.add(depth, RenderTarget::new(wgpu::TextureFormat::R32Float));
        let shader = Shader::new("picture behind", include_str!("behind.wesl"));
        let steps = [
            ("copy", "copy", "source", "hdr", sharp),
            ("blur", "shrink", "source", sharp, blurred),
            ("blur again", "shrink", "source", blurred, murky),
            ("measure", "measure", "depth", "depth", depth),
        ];
        let copies = |name: &str| {
            let passes = steps.map(|(verb, entry, input, from, to)| {
                let effect = ScreenEffect::new(shader.clone(), [Input::texture(input)]).entry(entry);
                Node::pass(format!("{verb} {name}"), effect).reads([from]).writes([to])
            });
            Node::group(name, passes).on_request()
        };
        let liquids = Node::pass("liquids", Self).reads(["fog"]);
        Node::group(
            "reflection-refraction",
            [copies(Refracts::AsLiquid.node()), liquids, copies(Refracts::AsGlass.node())],
        )
        .only_if(|scene| scene.uses_step(RenderingStep::ReflectionRefraction))
    }
}
