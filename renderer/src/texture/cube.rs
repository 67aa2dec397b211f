//! Pictures of all that surrounds a point.

use std::fmt;
use std::sync::Arc;

use glam::{UVec2, Vec3};
use half::f16;
use parking_lot::Mutex;
use rayon::prelude::*;
use wgpu::util::DeviceExt;
use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use crate::{Recovery, TextureError, gpu};

const FORMAT: TextureFormat = TextureFormat::Rgba16Float;

/// A cube view of a filterable texture: a resource for passes, or a [`Sky`](crate::Sky).
#[derive(Clone)]
pub struct EnvironmentMap {
    view: wgpu::TextureView,
    /// If it was made from pixels.
    backup: Option<Arc<Backup>>,
}

/// The texels, and the cube that they were last put in, with its device.
struct Backup {
    texels: Vec<[f16; 4]>,
    cube: Mutex<(wgpu::Device, wgpu::TextureView)>,
}

impl PartialEq for EnvironmentMap {
    fn eq(&self, other: &Self) -> bool {
        self.view == other.view
    }
}

impl fmt::Debug for EnvironmentMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EnvironmentMap").field(&self.view).finish()
    }
}

/// A cube view of your own.
impl From<wgpu::TextureView> for EnvironmentMap {
    fn from(view: wgpu::TextureView) -> Self {
        Self { view, backup: None }
    }
}

impl EnvironmentMap {
    /// Takes the linear pixels of six square faces, one after another: +X, −X, +Y, −Y, +Z and −Z.
    /// Light above 65,504 is cut to that.
    pub fn from_faces(device: &wgpu::Device, side: u32, pixels: &[Vec3]) -> Result<Self, TextureError> {
        super::check_size(device, UVec2::splat(side))?;
        check_count(6, UVec2::splat(side), pixels)?;
        let texel = |light: &Vec3| light.max(Vec3::ZERO).min(Vec3::splat(f16::MAX.into())).extend(1.0).to_array();
        let texels: Vec<_> = pixels.par_iter().map(|light| texel(light).map(f16::from_f32)).collect();
        let view = filled_cube(device, side, &texels);
        let cube = Mutex::new((device.clone(), view.clone()));
        Ok(Self { view, backup: Some(Backup { texels, cube }.into()) })
    }

    /// A black one that can be drawn into.
    pub(crate) fn blank(device: &wgpu::Device, side: u32) -> Result<Self, TextureError> {
        super::check_size(device, UVec2::splat(side))?;
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
        Ok(cube_view(&device.create_texture(&cube_descriptor(side, usage))).into())
    }

    /// Its cube view.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// Moves to a new device: with its pixels if it was made from any, and otherwise to its texture's successor.
    /// Scenes and processes do this for theirs.
    pub fn recover(&mut self, recovery: &Recovery) {
        let Some(Backup { texels, cube }) = self.backup.as_deref() else {
            return self.view = cube_view(&recovery.texture(self.view.texture()));
        };
        let (device, view) = &mut *cube.lock();
        if device != recovery.device() {
            (*view, *device) =
                (filled_cube(recovery.device(), view.texture().width(), texels), recovery.device().clone());
        }
        self.view = view.clone();
    }

    pub(crate) fn has_backup(&self) -> bool {
        self.backup.is_some()
    }

    /// Whether shaders can read it. wgpu cannot be asked about a view, so this binds it.
    pub(crate) fn check(&self, device: &wgpu::Device) -> Result<(), TextureError> {
        let cube = (wgpu::ShaderStages::FRAGMENT, gpu::layouts::texture(TextureViewDimension::Cube));
        let bind = || {
            let layout = gpu::layouts::layout(device, "cube", [cube]);
            gpu::bind_group(device, "cube", &layout, [wgpu::BindingResource::TextureView(&self.view)])
        };
        gpu::checked(device, bind).map(drop).map_err(|_| TextureError::NotACube)
    }
}

fn cube_view(texture: &wgpu::Texture) -> wgpu::TextureView {
    let dimension = Some(TextureViewDimension::Cube);
    texture.create_view(&wgpu::TextureViewDescriptor { dimension, array_layer_count: Some(6), ..Default::default() })
}

fn filled_cube(device: &wgpu::Device, side: u32, texels: &[[f16; 4]]) -> wgpu::TextureView {
    let (descriptor, bytes) = (cube_descriptor(side, TextureUsages::TEXTURE_BINDING), bytemuck::cast_slice(texels));
    cube_view(&device.create_texture_with_data(&device.queue(), &descriptor, Default::default(), bytes))
}

fn cube_descriptor(side: u32, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    let mut descriptor = gpu::texture_descriptor("environment", UVec2::splat(side), FORMAT, usage);
    descriptor.size.depth_or_array_layers = 6;
    descriptor.texture_binding_view_dimension = Some(TextureViewDimension::Cube);
    descriptor
}

pub(crate) fn check_count(images: u32, size: UVec2, pixels: &[Vec3]) -> Result<(), TextureError> {
    let is_right = size.as_u64vec2().element_product().checked_mul(images.into()) == Some(pixels.len() as u64);
    is_right.then_some(()).ok_or(TextureError::PixelCount {
        images,
        width: size.x,
        height: size.y,
        found: pixels.len(),
    })
}
