//! The material that most objects have.

use glam::{Vec3, Vec4};

use super::effect::{Coverage, StandardEffect};
use crate::{Material, TextureBinding};

/// Whether light falls on a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shading {
    /// glTF's metallic-roughness model.
    #[default]
    Lit,
    /// The base colour, as it is.
    Unlit,
}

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
            double_sided: false,
            base_color_map: None,
            metallic_roughness_map: None,
            normal_map: None,
            occlusion_map: None,
            emissive_map: None,
        }
    }
}

impl From<StandardMaterial> for Material {
    fn from(standard: StandardMaterial) -> Self {
        let (coverage, cutoff) = match standard.alpha {
            AlphaMode::Opaque => (Coverage::Opaque, 0.0),
            AlphaMode::Mask(cutoff) => (Coverage::Masked, cutoff),
            AlphaMode::Blend => (Coverage::Blended, 0.0),
        };
        let lit = standard.shading == Shading::Lit;
        // These orders are those of `surface.wesl`.
        let maps = [
            standard.base_color_map,
            standard.metallic_roughness_map.filter(|_| lit),
            standard.normal_map.filter(|_| lit),
            standard.occlusion_map.filter(|_| lit),
            standard.emissive_map.filter(|_| lit),
        ];
        let parameters = [
            standard.base_color,
            Vec4::new(standard.metallic, standard.roughness, standard.normal_scale, standard.occlusion_strength),
            standard.emissive.extend(cutoff),
        ];

        let effect =
            StandardEffect { lit, coverage, double_sided: standard.double_sided, maps: maps.map(|map| map.is_some()) };
        let mut material = Self::new(effect.shared());
        material.textures[..maps.len()].copy_from_slice(&maps);
        material.parameters[..parameters.len()].copy_from_slice(&parameters);
        material
    }
}
