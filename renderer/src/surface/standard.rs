//! The material that most objects have.

use std::sync::OnceLock;

use glam::{Vec3, Vec4};

use super::{Needs, SurfaceEffect, own_module};
use crate::shader::Bindings;
use crate::{
    Coverage, Material, MetaEffect, Parameters, Refraction, Refracts, Shader, ShaderStruct, Shading, TextureBinding,
    shader_struct,
};

/// What the base colour's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface is cut away where alpha is below this.
    Mask(f32),
    /// Opacity. The object is drawn in the transparent step.
    Blend,
}

/// A material as glTF describes one. Colours are linear, and each map multiplies its factor.
///
/// ```
/// use renderq_renderer::glam::Vec4;
/// use renderq_renderer::{AlphaMode, StandardMaterial};
///
/// let tinted_glass = StandardMaterial {
///     base_color: Vec4::new(0.2, 0.6, 1.0, 0.4),
///     roughness: 0.1,
///     alpha: AlphaMode::Blend,
///     ..Default::default()
/// };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StandardMaterial {
    /// Whether light falls on it.
    pub shading: Shading,
    /// Its colour and alpha. Vertex colours and the object's tint multiply it.
    pub base_color: Vec4,
    /// 0 for a dielectric and 1 for a metal.
    pub metallic: f32,
    /// 0 for a mirror and 1 for matt.
    pub roughness: f32,
    /// The light that it gives off.
    pub emissive: Vec3,
    /// How strongly the normal map bends the surface.
    pub normal_scale: f32,
    /// How much of the occlusion map counts.
    pub occlusion_strength: f32,
    /// What alpha means.
    pub alpha: AlphaMode,
    /// What makes it glass.
    pub refraction: Option<Refraction>,
    /// Whether its back is drawn too, lit as a front.
    pub double_sided: bool,
    /// sRGB colour, and alpha.
    pub base_color_map: Option<TextureBinding>,
    /// Linear: roughness in green, metallic in blue.
    pub metallic_roughness_map: Option<TextureBinding>,
    /// Linear: tangent-space normals, with green pointing up the image.
    pub normal_map: Option<TextureBinding>,
    /// Linear: in red, how much ambient light arrives.
    pub occlusion_map: Option<TextureBinding>,
    /// sRGB.
    pub emissive_map: Option<TextureBinding>,
}

impl Default for StandardMaterial {
    /// A white, fairly rough, opaque dielectric.
    fn default() -> Self {
        Self {
            shading: Shading::Lit,
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.5,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: AlphaMode::Opaque,
            refraction: None,
            double_sided: false,
            base_color_map: None,
            metallic_roughness_map: None,
            normal_map: None,
            occlusion_map: None,
            emissive_map: None,
        }
    }
}

shader_struct! {
    struct Factors {
        base_color: Vec4,
        emissive: Vec3,
        cutoff: f32,
        metallic: f32,
        roughness: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        absorption: Vec3,
        // Transmission, index, thickness, and 1 if it is round.
        refraction: Vec4,
    }
}

/// By texture slot: each map's name in `standard.wesl`, and its flag.
const MAPS: [(&str, &str); 7] = [
    ("base_color_map", "BASE_COLOR_MAP"),
    ("metallic_roughness_map", "METALLIC_ROUGHNESS_MAP"),
    ("normal_map", "NORMAL_MAP"),
    ("occlusion_map", "OCCLUSION_MAP"),
    ("emissive_map", "EMISSIVE_MAP"),
    ("transmission_map", "TRANSMISSION_MAP"),
    ("thickness_map", "THICKNESS_MAP"),
];

impl From<StandardMaterial> for Material {
    fn from(standard: StandardMaterial) -> Self {
        let StandardMaterial { base_color, metallic, roughness, normal_scale, occlusion_strength, .. } = standard;
        let (coverage, cutoff) = match standard.alpha {
            AlphaMode::Opaque => (Coverage::Opaque, 0.0),
            AlphaMode::Mask(cutoff) => (Coverage::Masked, cutoff),
            AlphaMode::Blend => (Coverage::Blended, 0.0),
        };
        let lit = standard.shading == Shading::Lit;
        let mut textures = [None; Self::TEXTURES];
        textures[0] = standard.base_color_map;
        if lit {
            (textures[1], textures[2]) = (standard.metallic_roughness_map, standard.normal_map);
            (textures[3], textures[4]) = (standard.occlusion_map, standard.emissive_map);
            if let Some(refraction) = &standard.refraction {
                (textures[5], textures[6]) = (refraction.transmission_map, refraction.thickness_map);
            }
        }

        let emissive = if lit { standard.emissive } else { Vec3::ZERO };
        let (absorption, refraction) =
            standard.refraction.as_ref().map_or((Vec3::ZERO, Vec4::Y * Refraction::default().index), |it| {
                (it.absorption(), Vec4::new(it.transmission, it.index, it.thickness, it.is_round.into()))
            });
        let factors = Factors {
            base_color,
            emissive,
            cutoff,
            metallic,
            roughness,
            normal_scale,
            occlusion_strength,
            absorption,
            refraction,
        };
        let is_mapped = textures.iter().flatten().any(|binding| binding.mapping != Default::default());
        let effects =
            shared_effects(&standard, coverage, std::array::from_fn(|slot| textures[slot].is_some()), is_mapped);
        Self { effects, parameters: Parameters::new(&factors), textures }
    }
}

/// The one meta-effect of all materials that make the same choices.
fn shared_effects(
    standard: &StandardMaterial,
    coverage: Coverage,
    maps: [bool; MAPS.len()],
    is_mapped: bool,
) -> MetaEffect {
    const CHOICES: usize = 3 << (4 + MAPS.len());
    static SHARED: [OnceLock<MetaEffect>; CHOICES] = [const { OnceLock::new() }; CHOICES];

    let (&StandardMaterial { shading, double_sided, .. }, lit) = (standard, standard.shading == Shading::Lit);
    let needs = |maps: &[bool], normals: bool| {
        let material_textures = maps.contains(&true);
        let attributes = [
            ("UVS", material_textures),
            ("MAPPED_UVS", is_mapped && material_textures),
            ("NORMALS", normals),
            ("TANGENTS", maps.get(2) == Some(&true)),
        ];
        let flags = MAPS.iter().zip(maps).map(|(&(_, flag), &on)| (flag, on)).chain(attributes);
        Needs { features: flags.filter_map(|(flag, on)| on.then_some(flag)).collect(), material_textures }
    };
    let is_glass = lit && standard.refraction.as_ref().is_some_and(|it| it.transmission != 0.0);
    let create = || {
        let own = own_module(Factors::FIELDS, &MAPS.map(|(name, _)| name), &Bindings::default());
        MetaEffect::from(SurfaceEffect {
            for_mask: needs(&maps[..1], false),
            shading,
            coverage,
            refracts: if is_glass { Refracts::AsGlass } else { Refracts::Never },
            double_sided,
            ..SurfaceEffect::new(
                Shader::new("standard material", include_str!("standard.wesl")),
                own,
                needs(&maps, lit),
            )
        })
    };
    let index = [lit, double_sided, is_glass, is_mapped]
        .into_iter()
        .chain(maps)
        .fold(coverage as usize, |index, flag| index << 1 | usize::from(flag));
    SHARED[index].get_or_init(create).clone()
}
