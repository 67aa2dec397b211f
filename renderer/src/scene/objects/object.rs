//! An object, as the game describes it.

use glam::{Affine3A, Vec4};

use crate::{GeometryHandle, Layers, MaterialHandle, PoseHandle};

/// A geometry placed in the scene with a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// What it shows.
    pub geometry: GeometryHandle,
    /// What it is drawn with.
    pub material: MaterialHandle,
    /// From its own space to world space. It may scale, shear and mirror.
    pub transform: Affine3A,
    /// What bends it, if its mesh has a skin or morph targets. Without one, that is at rest.
    pub pose: Option<PoseHandle>,
    /// Multiplied into the base colour and opacity. It never splits a draw.
    pub tint: Vec4,
    /// What `object_parameters` returns in shaders. They never split a draw.
    pub parameters: Vec4,
    /// The layers that it is on.
    pub layers: Layers,
    /// Whether any view may see it.
    pub visible: bool,
    /// Whether it casts a shadow, or is nothing else.
    pub casting: Casting,
    /// Whether shadows fall on it.
    pub receives_shadows: bool,
    /// A value of the game's, such as an entity.
    pub user_data: u64,
}

/// Who sees an object: cameras, the lights that cast shadows, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Casting {
    /// It is seen, and casts a shadow.
    #[default]
    Normal,
    /// It is seen, and casts none.
    NoShadow,
    /// Only its shadow is seen.
    ShadowOnly,
}

impl Object {
    /// A visible, untinted object on the default layer, which casts and receives shadows.
    pub fn new(geometry: GeometryHandle, material: MaterialHandle, transform: Affine3A) -> Self {
        Self {
            geometry,
            material,
            transform,
            pose: None,
            tint: Vec4::ONE,
            parameters: Vec4::ZERO,
            layers: Layers::DEFAULT,
            visible: true,
            casting: Casting::Normal,
            receives_shadows: true,
            user_data: 0,
        }
    }
}
