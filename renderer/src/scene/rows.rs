//! The packed forms in which an object is stored.

use glam::{Affine3A, Mat3A, Vec3A, Vec4};

use crate::SceneError;
use crate::range::transform_in_range;

/// An object's material, as `object.wesl` reads it.
///
/// ```text
///        31        30..0
/// | unshadowed | material |
/// ```
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct MaterialChoice(u32);

impl MaterialChoice {
    const UNSHADOWED: u32 = 1 << 31;

    pub(super) fn new(material: u32, receives_shadows: bool) -> Self {
        Self(material | if receives_shadows { 0 } else { Self::UNSHADOWED })
    }

    #[inline]
    pub(super) fn material(self) -> u32 {
        self.0 % Self::UNSHADOWED
    }

    pub(super) fn receives_shadows(self) -> bool {
        self.0 < Self::UNSHADOWED
    }
}

/// A transform as shaders read it: three columns, with the translation in their w.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct TransformRow([Vec4; 3]);

impl TransformRow {
    #[inline]
    pub(super) fn new(transform: Affine3A) -> Result<Self, SceneError> {
        if transform_in_range(&transform) {
            Ok(Self::unchecked(transform))
        } else {
            Err(SceneError::OutOfRange("transform"))
        }
    }

    #[inline]
    pub(super) fn unchecked(Affine3A { matrix3: m, translation: t }: Affine3A) -> Self {
        Self([m.x_axis.extend(t.x), m.y_axis.extend(t.y), m.z_axis.extend(t.z)])
    }

    #[inline]
    pub(super) fn unpack(&self) -> Affine3A {
        let [x, y, z] = self.0;
        let matrix3 = Mat3A::from_cols(Vec3A::from_vec4(x), Vec3A::from_vec4(y), Vec3A::from_vec4(z));
        Affine3A { matrix3, translation: Vec3A::new(x.w, y.w, z.w) }
    }
}

/// All that refitting reads of an object but its transform.
///
/// ```text
///      31       30        29       28..0
/// | mirrored | posed | has levels | geometry |
/// ```
#[derive(Clone, Copy, Default)]
pub(super) struct Outline(u32);

impl Outline {
    pub(super) const GEOMETRIES: u32 = Self::HAS_LEVELS;
    const HAS_LEVELS: u32 = 1 << 29;
    const POSED: u32 = 1 << 30;
    const MIRRORED: u32 = 1 << 31;

    pub(super) fn showing(self, geometry: u32, has_levels: bool) -> Self {
        Self(self.0 & (Self::POSED | Self::MIRRORED) | (Self::HAS_LEVELS * u32::from(has_levels)) | geometry)
    }

    #[inline]
    pub(super) fn has_levels(self) -> bool {
        self.0 & Self::HAS_LEVELS != 0
    }

    pub(super) fn mirrored(self, is_mirrored: bool) -> Self {
        Self(self.0 & !Self::MIRRORED | (Self::MIRRORED * u32::from(is_mirrored)))
    }

    pub(super) fn posed(self, is_posed: bool) -> Self {
        Self(self.0 & !Self::POSED | (Self::POSED * u32::from(is_posed)))
    }

    #[inline]
    pub(super) fn is_posed(self) -> bool {
        self.0 & Self::POSED != 0
    }

    #[inline]
    pub(super) fn geometry(self) -> u32 {
        self.0 % Self::GEOMETRIES
    }

    #[inline]
    pub(super) fn is_mirrored(self) -> bool {
        self.0 >= Self::MIRRORED
    }
}

#[inline]
pub(super) fn mirrors(transform: &Affine3A) -> bool {
    transform.matrix3.determinant() < 0.0
}
