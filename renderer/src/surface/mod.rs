//! Materials that are written as a surface function. The variants for every standard pass are
//! made from it. The standard material is one of them.

mod bindings;
mod custom;
mod generated;
mod globals;
mod refraction;
mod standard;

use std::sync::Arc;

pub use custom::{CustomMaterial, CustomMaterialDescriptor, NamedBuffer};
use generated::own_module;
pub use globals::{AnyGlobals, Globals};
pub use refraction::{Refraction, Refracts};
pub use standard::{AlphaMode, StandardMaterial};

use crate::{DepthStencil, Effect, EffectBindings, MetaEffect, PipelineSpec, Purpose, RenderingStep, Shader, Variant};

/// Whether light falls on a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shading {
    /// glTF's metallic-roughness model.
    #[default]
    Lit,
    /// The base colour, as it is.
    Unlit,
}

/// What a surface's opacity means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface is cut away where it is below the cutoff.
    Masked,
    /// The surface is blended, in the transparent step.
    Blended,
}

/// The `@if` flags of the extra vertex attributes, which follow the mesh's five.
const EXTRA_FEATURES: [(u32, &str); 4] = [(6, "EXTRA_0"), (7, "EXTRA_1"), (8, "EXTRA_2"), (9, "EXTRA_3")];

/// What a surface function needs in order to run.
#[derive(Clone)]
struct Needs {
    /// The flags of `template.wesl` for the attributes that it reads, and any of its own.
    features: Vec<&'static str>,
    material_textures: bool,
}

#[derive(Clone)]
struct SurfaceEffect {
    /// The functions, and the code generated for them.
    user: Shader,
    own: Shader,
    for_color: Needs,
    /// To find only the opacity.
    for_mask: Needs,
    shading: Shading,
    coverage: Coverage,
    refracts: Refracts,
    double_sided: bool,
    /// Whether its functions may answer differently from one frame to the next.
    is_animated: bool,
    /// The bounds margin, if there is a `displace` function.
    displacement: Option<f32>,
    depth: DepthStencil,
    priority: i16,
    bindings: Option<Arc<bindings::OwnBindings>>,
}

impl SurfaceEffect {
    /// A lit, opaque, one-sided and still surface.
    fn new(user: Shader, own: Shader, needs: Needs) -> Self {
        Self {
            user,
            own,
            for_color: needs.clone(),
            for_mask: needs,
            shading: Shading::Lit,
            coverage: Coverage::Opaque,
            refracts: Refracts::Never,
            double_sided: false,
            is_animated: false,
            displacement: None,
            depth: DepthStencil::default(),
            priority: 0,
            bindings: None,
        }
    }

    /// The pipeline for one of the template's purposes.
    fn spec(&self, purpose: &'static str, variant: Option<&Variant>) -> PipelineSpec {
        let needs_color = matches!(purpose, "COLOR" | "GBUFFER");
        let blended = self.coverage == Coverage::Blended;
        let mut spec = PipelineSpec {
            features: vec![purpose],
            fragment: (!self.is_solid() || purpose != "DEPTH").then_some("fragment"),
            blend: blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            cull: (!self.double_sided).then_some(wgpu::Face::Back),
            depth: DepthStencil { write: self.depth.write && !blended, ..self.depth.clone() },
            ..PipelineSpec::new(Shader::new("surface template", include_str!("template.wesl")))
        };
        // Otherwise nothing of the material is left, and all such materials share their draws.
        if needs_color || self.has_own_outline() {
            let needs = if needs_color { &self.for_color } else { &self.for_mask };
            let flags = [
                ("SHADED", needs_color || !self.is_solid()),
                ("LIT", needs_color && self.shading == Shading::Lit),
                // The occlusion at its pixels is that of whatever is behind it.
                ("UNOCCLUDED", !self.is_plainly_opaque()),
                ("MASKED", self.coverage == Coverage::Masked),
                ("BLENDED", blended),
                ("REFRACTS", self.refracts != Refracts::Never),
                ("DISPLACED", self.displacement.is_some()),
            ];
            let is_supplied = |location| variant.is_some_and(|variant| variant.vertices.supplies(location));
            let extras = EXTRA_FEATURES
                .map(|(location, flag)| (flag, needs.features.contains(&"CUSTOM") && is_supplied(location)));
            spec.features.extend(flags.into_iter().chain(extras).filter_map(|(flag, on)| on.then_some(flag)));
            spec.features.extend(&needs.features);
            spec.modules = vec![("user", self.user.clone()), ("own", self.own.clone())];
            spec.material_textures = needs.material_textures;
            spec.priority = self.priority;
        }
        spec
    }

    fn is_solid(&self) -> bool {
        self.coverage == Coverage::Opaque && self.refracts == Refracts::Never
    }

    /// Whether its depth takes its own functions to draw.
    fn has_own_outline(&self) -> bool {
        !self.is_solid() || self.displacement.is_some()
    }

    /// Whether the surface is simply the nearest thing where it is drawn. Only then can other
    /// passes lay down its depth ahead of its colour.
    fn is_plainly_opaque(&self) -> bool {
        let usual = DepthStencil { bias: self.depth.bias, ..Default::default() };
        self.step() == RenderingStep::Opaque && self.depth == usual && self.priority == 0
    }
}

impl From<SurfaceEffect> for MetaEffect {
    fn from(surface: SurfaceEffect) -> Self {
        match surface.refracts {
            Refracts::Never => Self::new(surface),
            refracts => Self::new(surface).with(refracts),
        }
    }
}

impl Effect for SurfaceEffect {
    fn name(&self) -> &str {
        self.user.name()
    }

    fn step(&self) -> RenderingStep {
        match (self.refracts, self.coverage) {
            (Refracts::AsLiquid, _) => RenderingStep::ReflectionRefraction,
            (Refracts::AsGlass, _) | (_, Coverage::Blended) => RenderingStep::Transparent,
            _ => RenderingStep::Opaque,
        }
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        let purpose = match variant.purpose {
            Purpose::COLOR => "COLOR",
            Purpose::VELOCITY if self.coverage != Coverage::Blended && self.depth.write => {
                let depth = DepthStencil { bias: self.depth.bias, ..Default::default() };
                return Some(PipelineSpec { depth, ..self.spec("VELOCITY", Some(variant)) });
            }
            // What leaves no depth behind it, such as a backdrop, is no obstacle to light either.
            Purpose::SHADOW if self.depth.write || self.coverage == Coverage::Blended => {
                let (depth, spec) = (DepthStencil::default(), self.spec("DEPTH", Some(variant)));
                return Some(PipelineSpec { depth, blend: None, priority: 0, ..spec });
            }
            Purpose::PICK => {
                let (depth, spec) = (DepthStencil::default(), self.spec("PICK", Some(variant)));
                return Some(PipelineSpec { depth, blend: None, ..spec });
            }
            _ if !self.is_plainly_opaque() => return None,
            Purpose::DEPTH => "DEPTH",
            Purpose::GBUFFER => "GBUFFER",
            _ => return None,
        };
        Some(self.spec(purpose, Some(variant)))
    }

    fn bindings(&self) -> Option<EffectBindings> {
        self.bindings.as_ref().map(|own| own.get())
    }

    fn recover(&self, recovery: &crate::Recovery) {
        self.bindings.iter().for_each(|own| own.recover(recovery));
    }

    fn changes_with_time(&self, purpose: Purpose) -> bool {
        self.is_animated && (self.has_own_outline() || !matches!(purpose, Purpose::DEPTH | Purpose::SHADOW))
    }

    fn bounds_margin(&self) -> f32 {
        self.displacement.unwrap_or(0.0)
    }
}
