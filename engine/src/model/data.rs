//! A model before it is in a scene.

use std::sync::Arc;

use super::Blueprint;
use crate::*;

/// A model in memory, with its images decoded. Any thread can [read one](AssetRoot::read_gltf).
pub struct ModelData {
    pub(crate) textures: Vec<TextureData>,
    pub(crate) materials: Vec<MaterialData>,
    /// Each with its material.
    pub(crate) primitives: Vec<(MeshData, usize)>,
    pub(crate) blueprint: Arc<Blueprint>,
}

/// A material whose textures are not yet in a scene.
pub(crate) struct MaterialData {
    pub(crate) factors: StandardMaterial,
    /// Base colour, metallic-roughness, normal, occlusion, emissive, transmission and thickness.
    pub(crate) maps: [Option<MapData>; 7],
}

#[derive(Clone, Copy)]
pub(crate) struct MapData {
    pub(crate) texture: usize,
    pub(crate) sampler: Sampler,
    pub(crate) mapping: UvMapping,
}

impl MaterialData {
    pub(super) fn with_textures(&self, textures: &[TextureHandle]) -> StandardMaterial {
        let bind =
            |MapData { texture, sampler, mapping }| TextureBinding { texture: textures[texture], sampler, mapping };
        let [
            base_color_map,
            metallic_roughness_map,
            normal_map,
            occlusion_map,
            emissive_map,
            transmission_map,
            thickness_map,
        ] = self.maps.map(|map| map.map(bind));
        let refraction = self.factors.refraction.map(|it| Refraction { transmission_map, thickness_map, ..it });
        StandardMaterial {
            base_color_map,
            metallic_roughness_map,
            normal_map,
            occlusion_map,
            emissive_map,
            refraction,
            ..self.factors
        }
    }
}
