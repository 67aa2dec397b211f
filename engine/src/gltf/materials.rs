//! Materials and samplers, and the images that they need.

use indexmap::{IndexMap, IndexSet};
use json::extensions::texture::TextureTransform;
use json::texture::{MagFilter, MinFilter, WrappingMode};
use wgpu::FilterMode::{Linear, Nearest};

use super::document::{Document, extension, known};
use super::images::ImageUse;
use super::{Result, invalid, json, within};
use crate::glam::{Affine2, Vec3, Vec4};
use crate::model::{MapData, MaterialData};
use crate::*;

/// Which of a primitive's `TEXCOORD` sets are its UVs, and its second UVs.
pub(super) type UvSets = [u32; 2];

/// The materials that primitives have, and the images that those show.
#[derive(Default)]
pub(super) struct Palette {
    /// By their number in the file, and whether they have to do without light.
    pub(super) materials: IndexMap<(Option<json::Index<json::Material>>, bool), MaterialData>,
    pub(super) uv_sets: Vec<UvSets>,
    pub(super) images: IndexSet<ImageUse>,
}

/// A texture as a material names it.
struct Reference {
    texture: json::Index<json::Texture>,
    uv_set: u32,
    transform: Affine2,
}

impl Reference {
    fn new(texture: json::Index<json::Texture>, uv_set: u32, moved: Option<&TextureTransform>) -> Self {
        // V runs downwards, so an anticlockwise turn is a negative angle.
        let transform = moved
            .map(|it| Affine2::from_scale_angle_translation(it.scale.0.into(), -it.rotation.0, it.offset.0.into()));
        Self {
            texture,
            uv_set: moved.and_then(|it| it.tex_coord).unwrap_or(uv_set),
            transform: transform.unwrap_or_default(),
        }
    }

    fn of(info: &Option<json::texture::Info>) -> Option<Self> {
        info.as_ref().map(|it| {
            Self::new(it.index, it.tex_coord, it.extensions.as_ref().and_then(|it| it.texture_transform.as_ref()))
        })
    }
}

impl Palette {
    /// The place of a material, which is added if it is new.
    pub(super) fn add(
        &mut self,
        document: &Document<'_>,
        index: Option<json::Index<json::Material>>,
        is_unlit: bool,
    ) -> Result<usize> {
        if let Some(place) = self.materials.get_index_of(&(index, is_unlit)) {
            return Ok(place);
        }
        let default = json::Material::default();
        let material = index.map_or(Ok(&default), |index| document.get(index))?;
        let (data, uv_sets) =
            self.convert(document, material, is_unlit).map_err(within("material", index.map_or(0, |it| it.value())))?;
        self.uv_sets.push(uv_sets);
        Ok(self.materials.insert_full((index, is_unlit), data).0)
    }

    fn convert(
        &mut self,
        document: &Document<'_>,
        material: &json::Material,
        is_unlit: bool,
    ) -> Result<(MaterialData, UvSets)> {
        let (factors, mut references) = (factors(material, is_unlit)?, references(material)?);
        let is_glass = factors.refraction.is_some_and(|it| it.transmission > 0.0);
        let shown = if factors.shading == Shading::Unlit {
            1
        } else if is_glass {
            7
        } else {
            5
        };
        references[shown..].fill_with(|| None);

        let (used, mut uv_sets) = (Vec::from_iter(references.iter().flatten().map(|it| it.uv_set)), [0, 1]);
        for &set in &used {
            if !uv_sets.contains(&set) {
                *uv_sets
                    .iter_mut()
                    .find(|set| !used.contains(set))
                    .ok_or_else(|| invalid!("it reads more than two sets of UVs"))? = set;
            }
        }
        let mut maps = [None; 7];
        for (slot, reference) in references.iter().enumerate().filter_map(|(slot, it)| Some((slot, it.as_ref()?))) {
            let texture = document.get(reference.texture)?;
            // This is how `gltf-json` marks a texture whose only image is that of some extension.
            if texture.source.value() != u32::MAX as usize {
                let space = if matches!(slot, 0 | 4) { ColorSpace::Srgb } else { ColorSpace::Linear };
                maps[slot] = Some(MapData {
                    texture: self.images.insert_full((texture.source, space)).0,
                    sampler: texture.sampler.map(|it| sampler(document.get(it)?)).transpose()?.unwrap_or_default(),
                    mapping: UvMapping {
                        uses_second_uvs: reference.uv_set == uv_sets[1],
                        transform: reference.transform,
                    },
                });
            }
        }
        Ok((MaterialData { factors, maps }, uv_sets))
    }
}

/// In the order of [`MaterialData::maps`].
fn references(material: &json::Material) -> Result<[Option<Reference>; 7]> {
    let moved = |texture, uv_set, others| {
        Ok(Reference::new(texture, uv_set, extension(others, "KHR_texture_transform")?.as_ref()))
    };
    let (pbr, extensions) = (&material.pbr_metallic_roughness, material.extensions.as_ref());
    Ok([
        Reference::of(&pbr.base_color_texture),
        Reference::of(&pbr.metallic_roughness_texture),
        (material.normal_texture.as_ref())
            .map(|it| moved(it.index, it.tex_coord, it.extensions.as_ref().map(|it| &it.others)))
            .transpose()?,
        (material.occlusion_texture.as_ref())
            .map(|it| moved(it.index, it.tex_coord, it.extensions.as_ref().map(|it| &it.others)))
            .transpose()?,
        Reference::of(&material.emissive_texture),
        extensions.and_then(|it| Reference::of(&it.transmission.as_ref()?.transmission_texture)),
        extensions.and_then(|it| Reference::of(&it.volume.as_ref()?.thickness_texture)),
    ])
}

fn factors(material: &json::Material, is_unlit: bool) -> Result<StandardMaterial> {
    let (pbr, extensions) = (&material.pbr_metallic_roughness, material.extensions.clone().unwrap_or_default());
    let refraction = (extensions.transmission.is_some() || extensions.ior.is_some()).then(|| {
        let volume = extensions.volume.unwrap_or_default();
        Refraction {
            transmission: extensions.transmission.map_or(0.0, |it| it.transmission_factor.0),
            // glTF has 0 stand for an index so high that all light is mirrored.
            index: extensions.ior.map_or(1.5, |it| if it.ior.0 == 0.0 { 1e4 } else { it.ior.0 }),
            thickness: volume.thickness_factor.0,
            tint: volume.attenuation_color.0.into(),
            tint_distance: volume.attenuation_distance.0,
            ..Default::default()
        }
    });
    let emissive =
        Vec3::from(material.emissive_factor.0) * extensions.emissive_strength.map_or(1.0, |it| it.emissive_strength.0);
    // Points and lines without normals show the sum of their colour and their own light.
    let glow = if is_unlit && extensions.unlit.is_none() { emissive } else { Vec3::ZERO };
    Ok(StandardMaterial {
        shading: if is_unlit || extensions.unlit.is_some() { Shading::Unlit } else { Shading::Lit },
        base_color: glow.extend(0.0) + Vec4::from(pbr.base_color_factor.0),
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        emissive,
        normal_scale: material.normal_texture.as_ref().map_or(1.0, |it| it.scale),
        occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |it| it.strength.0),
        alpha: match known(material.alpha_mode, "alphaMode")? {
            json::material::AlphaMode::Opaque => AlphaMode::Opaque,
            json::material::AlphaMode::Mask => AlphaMode::Mask(material.alpha_cutoff.unwrap_or_default().0),
            json::material::AlphaMode::Blend => AlphaMode::Blend,
        },
        refraction,
        double_sided: material.double_sided,
        ..Default::default()
    })
}

fn sampler(sampler: &json::texture::Sampler) -> Result<Sampler> {
    let wrap = |mode| {
        known(mode, "sampler's wrapping").map(|mode| match mode {
            WrappingMode::ClampToEdge => Wrap::Clamp,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::Repeat => Wrap::Repeat,
        })
    };
    let magnify = sampler.mag_filter.map(|filter| known(filter, "sampler's magFilter")).transpose()?;
    let (minify, mipmaps) = match sampler.min_filter.map(|filter| known(filter, "sampler's minFilter")).transpose()? {
        Some(MinFilter::Nearest) => (Nearest, None),
        Some(MinFilter::Linear) => (Linear, None),
        Some(MinFilter::NearestMipmapNearest) => (Nearest, Some(Nearest)),
        Some(MinFilter::LinearMipmapNearest) => (Linear, Some(Nearest)),
        Some(MinFilter::NearestMipmapLinear) => (Nearest, Some(Linear)),
        Some(MinFilter::LinearMipmapLinear) | None => (Linear, Some(Linear)),
    };
    let magnify = if magnify == Some(MagFilter::Nearest) { Nearest } else { Linear };
    Ok(Sampler { wrap: [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?], magnify, minify, mipmaps, ..Default::default() })
}
