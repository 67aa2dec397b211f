//! What makes a surface glass or a liquid.

use glam::Vec3;

use crate::{Asked, Effect, PipelineSpec, RenderingStep, Requester, TextureBinding, Variant, ViewRequests};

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
    /// The [node](crate::Node::on_request) that it asks to copy the picture.
    pub fn node(self) -> &'static str {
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

/// What makes a [`StandardMaterial`](crate::StandardMaterial) glass, as glTF's transmission, volume and index extensions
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

impl Refraction {
    /// The share of each colour that it absorbs per unit, as a shader's `Surface` takes it.
    pub fn absorption(&self) -> Vec3 {
        let distance = if self.tint_distance < 1e-6 { 1e-6 } else { self.tint_distance };
        -self.tint.map(|left| left.clamp(1e-6, 1.0).ln()) / distance
    }
}
