//! Lakes and pools.

use std::sync::LazyLock;

use glam::Vec3;

use crate::*;

/// A material for a level [rectangle](MeshData::rectangle) that ripples, mirrors the scene, and shows
/// what is under it ever more dimly with depth. It casts no shadow.
///
/// ```
/// use renderq_renderer::{glam::*, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let (lake, water) = (scene.add_mesh(&MeshData::rectangle(Vec2::splat(50.0)))?, scene.add_material(Water::default())?);
/// scene.insert(Object::new(lake, water, Affine3A::from_rotation_x(-std::f32::consts::FRAC_PI_2)))?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Water {
    /// What is left of white light after one unit in it.
    pub tint: Vec3,
    /// The colour that it has where it is too deep to see the bottom.
    pub murk: Vec3,
    /// How steep its ripples are. At 0 it is a flat mirror.
    pub choppiness: f32,
    /// The length of the longest ripples, in world units.
    pub wavelength: f32,
    /// How fast they change, in wavelengths per second.
    pub speed: f32,
}

impl Default for Water {
    fn default() -> Self {
        let (tint, murk) = (Vec3::new(0.55, 0.8, 0.82), Vec3::new(0.005, 0.04, 0.05));
        Self { tint, murk, choppiness: 0.08, wavelength: 1.0, speed: 0.5 }
    }
}

shader_struct! {
    #[derive(Default)]
    struct Values {
        absorption: Vec3,
        choppiness: f32,
        murk: Vec3,
        wavelength: f32,
        speed: f32,
    }
}

impl From<Water> for Material {
    fn from(Water { tint, murk, choppiness, wavelength, speed }: Water) -> Self {
        static EFFECTS: LazyLock<MetaEffect> = LazyLock::new(|| {
            let descriptor = CustomMaterialDescriptor { refracts: Refracts::AsLiquid, ..Default::default() };
            let kind = CustomMaterial::new(Shader::new("water", include_str!("water.wesl")), &descriptor)
                .expect("the shader is tested");
            Mirror::default().on(kind.with(&Values::default(), [])).effects
        });
        let absorption = Refraction { tint, ..Default::default() }.absorption();
        let values = Values { absorption, choppiness, murk, wavelength, speed };
        Self { parameters: Parameters::new(&values), ..Self::new(EFFECTS.clone()) }
    }
}
