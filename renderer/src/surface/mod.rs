//! Materials that are written as a surface function. The variants for every standard pass are
//! made from it. The standard material is one of them.

mod custom;
mod generated;

pub use custom::{AnyGlobals, CustomMaterial, CustomMaterialDescriptor, Globals};
pub(crate) use generated::own_module;

use crate::{DepthStencil, Effect, EffectBindings, PipelineSpec, Purpose, RenderingStep, Shader, Variant};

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
pub(crate) struct Needs {
    /// The flags of `template.wesl` for the attributes that it reads, and any of its own.
    pub(crate) features: Vec<&'static str>,
    pub(crate) material_textures: bool,
}

#[derive(Clone)]
pub(crate) struct SurfaceEffect {
    /// The functions, and the code generated for them.
    pub(crate) user: Shader,
    pub(crate) own: Shader,
    pub(crate) for_color: Needs,
    /// To find only the opacity.
    pub(crate) for_mask: Needs,
    pub(crate) shading: Shading,
    pub(crate) coverage: Coverage,
    pub(crate) double_sided: bool,
    /// The bounds margin, if there is a `displace` function.
    pub(crate) displacement: Option<f32>,
    pub(crate) depth: DepthStencil,
    pub(crate) priority: i16,
    pub(crate) bindings: Option<EffectBindings>,
}

impl SurfaceEffect {
    /// The pipeline for one of the template's purposes.
    pub(crate) fn spec(&self, purpose: &'static str, variant: Option<&Variant>) -> PipelineSpec {
        let needs_color = matches!(purpose, "COLOR" | "GBUFFER");
        let (masked, blended) = (self.coverage == Coverage::Masked, self.coverage == Coverage::Blended);
        let mut spec = PipelineSpec {
            features: vec![purpose],
            fragment: (masked || purpose != "DEPTH").then_some("fragment"),
            blend: blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            cull: (!self.double_sided).then_some(wgpu::Face::Back),
            depth: DepthStencil { write: self.depth.write && !blended, ..self.depth.clone() },
            ..PipelineSpec::new(Shader::new("surface template", include_str!("template.wesl")))
        };
        // Otherwise nothing of the material is left, and all such materials share their draws.
        if needs_color || masked || self.displacement.is_some() {
            let needs = if needs_color { &self.for_color } else { &self.for_mask };
            let flags = [
                ("SHADED", needs_color || masked),
                ("LIT", needs_color && self.shading == Shading::Lit),
                // The occlusion at its pixels is that of whatever is behind it.
                ("UNOCCLUDED", !self.is_plainly_opaque()),
                ("MASKED", masked),
                ("BLENDED", blended),
                ("DISPLACED", self.displacement.is_some()),
            ];
            let attributes =
                variant.into_iter().flat_map(|variant| variant.vertices.buffers).flat_map(|buffer| buffer.attributes);
            let is_supplied = |location| attributes.clone().any(|attribute| attribute.shader_location == location);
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

    /// Whether the surface is simply the nearest thing where it is drawn. Only then can other
    /// passes lay down its depth ahead of its colour.
    fn is_plainly_opaque(&self) -> bool {
        let usual = DepthStencil { bias: self.depth.bias, ..Default::default() };
        self.coverage != Coverage::Blended && self.depth == usual && self.priority == 0
    }
}

impl Effect for SurfaceEffect {
    fn name(&self) -> &str {
        self.user.name()
    }

    fn step(&self) -> RenderingStep {
        if self.coverage == Coverage::Blended { RenderingStep::Transparent } else { RenderingStep::Opaque }
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        let purpose = match variant.purpose {
            Purpose::COLOR => "COLOR",
            Purpose::VELOCITY if self.coverage != Coverage::Blended && self.depth.write => {
                let depth = DepthStencil { bias: self.depth.bias, ..Default::default() };
                return Some(PipelineSpec { depth, ..self.spec("VELOCITY", Some(variant)) });
            }
            _ if !self.is_plainly_opaque() => return None,
            Purpose::DEPTH => "DEPTH",
            Purpose::GBUFFER => "GBUFFER",
            _ => return None,
        };
        Some(self.spec(purpose, Some(variant)))
    }

    fn bindings(&self) -> Option<EffectBindings> {
        self.bindings.clone()
    }

    fn bounds_margin(&self) -> f32 {
        self.displacement.unwrap_or(0.0)
    }
}
