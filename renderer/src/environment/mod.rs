//! Makes environment maps, and works out the light that they cast.

mod filter;

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

pub use filter::EnvironmentFilter;

use crate::texture::check_count;
use crate::{Camera, EnvironmentMap, Target, TextureError};

impl EnvironmentMap {
    /// Takes the linear pixels of an equirectangular panorama, row by row from the top. Its middle
    /// lies along −Z, and +X is to the right of that.
    pub fn from_panorama(device: &wgpu::Device, size: UVec2, pixels: &[Vec3]) -> Result<Self, TextureError> {
        if size.min_element() == 0 {
            return Err(TextureError::Empty { width: size.x, height: size.y });
        }
        check_count(1, size, pixels)?;
        // The middle of a face is then about as sharp as the panorama.
        let side = (size.x / 3).min(size.y).clamp(1, device.limits().max_texture_dimension_2d);
        let (faces, length) = (Camera::cube_faces(Vec3::ZERO, 1.0), side as usize);
        let texel = |index: usize| {
            let at = (Vec2::new((index % length) as f32, (index / length % length) as f32) + 0.5) / side as f32;
            let ray = Vec3::new(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, -1.0).normalize();
            let way = faces[index / length / length].transform.transform_vector3(ray);
            let uv = Vec2::new(way.x.atan2(-way.z) / TAU + 0.5, way.y.clamp(-1.0, 1.0).acos() / PI);
            bilinear(size, pixels, uv)
        };
        Self::from_faces(device, side, &(0..6 * length * length).into_par_iter().map(texel).collect::<Vec<_>>())
    }

    /// A black one, and its faces as targets for the cameras of [`Camera::cube_faces`].
    pub fn drawable(device: &wgpu::Device, side: u32) -> Result<(Self, [Target; 6]), TextureError> {
        let map = Self::blank(device, side)?;
        let faces = std::array::from_fn(|face| Target::layer(map.view().texture(), face as u32, 0));
        Ok((map, faces))
    }
}

/// Reads a panorama, which wraps from side to side.
fn bilinear(size: UVec2, pixels: &[Vec3], uv: Vec2) -> Vec3 {
    let (at, [width, height]) = (uv * size.as_vec2() - 0.5, size.as_i64vec2().to_array());
    let (corner, blend) = (at.floor().as_i64vec2(), at - at.floor());
    let row = |y: i64| {
        let pixel =
            |x: i64| pixels[(y.clamp(0, height - 1) * width + x.rem_euclid(width)) as usize].min(Vec3::splat(1e30));
        pixel(corner.x).lerp(pixel(corner.x + 1), blend.x)
    };
    row(corner.y).lerp(row(corner.y + 1), blend.y)
}
