//! Blurs an environment for each roughness, with views that are all screen effects.

use std::sync::Arc;

use glam::{UVec2, Vec4};
use wgpu::TextureUsages;

use crate::{EnvironmentMap, Input, Recipe, Recovery, Refresh, Resources, ScreenEffect, Shader, Target, View, gpu};

/// By level, the directions that are averaged. There are as many as `environment.wesl` has levels.
const SAMPLES: [u32; 5] = [1, 32, 128, 512, 2048];

/// Turns an [`EnvironmentMap`] into the light that surfaces of each roughness mirror.
///
/// The result is an unfolded octahedron, which `renderq::environment` reads. It is a plain 2D
/// texture, so it fits a material's slot. Its last level is the light on a matt surface.
pub struct EnvironmentFilter {
    texture: wgpu::Texture,
    views: Vec<View>,
}

impl EnvironmentFilter {
    /// A filter whose sharpest level has a side of `side`, rounded to a power of two from 256 to 2048.
    pub fn new(device: &wgpu::Device, source: &EnvironmentMap, side: u32) -> Self {
        let size = UVec2::splat(side.clamp(256, 2048).next_power_of_two());
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
        let descriptor = gpu::texture_descriptor("filtered environment", size, wgpu::TextureFormat::Rgba16Float, usage);
        let descriptor = wgpu::TextureDescriptor { mip_level_count: SAMPLES.len() as u32, ..descriptor };
        Self::between(source, [(); 2].map(|()| device.create_texture(&descriptor)))
    }

    /// Moves to the successors of its textures, with a `source` that has moved already. It is then drawn again.
    pub fn recover(&mut self, recovery: &Recovery, source: &EnvironmentMap) {
        let parameters = self.views[0].parameters;
        *self = Self::between(
            source,
            [self.views[0].target.view().texture(), &self.texture].map(|it| recovery.texture(it)),
        );
        self.views[0].parameters = parameters;
    }

    fn between(source: &EnvironmentMap, [shrunk, texture]: [wgpu::Texture; 2]) -> Self {
        let view = |recipe, texture, level, parameters| View {
            refresh: Refresh::with_request(),
            parameters,
            ..View::of_recipe(recipe, Target::layer(texture, 0, level))
        };
        let shrinking = (0..SAMPLES.len() as u32).map(|level| {
            let recipe = match level.checked_sub(1) {
                None => recipe("shrink", Input::environment("cube"), source.clone()),
                Some(larger) => {
                    recipe("shrink", Input::texture("source"), Target::layer(&shrunk, 0, larger).view().clone())
                }
            };
            view(recipe, &shrunk, level, Vec4::X)
        });
        let blur = recipe("blur", Input::texture("source"), shrunk.create_view(&Default::default()));
        let blurring = (0..).zip(SAMPLES).map(|(level, samples)| {
            view(blur.clone(), &texture, level, Vec4::new(level as f32, samples as f32, 0.0, 0.0))
        });
        Self { views: shrinking.chain(blurring).collect(), texture }
    }

    /// The result. Its alpha is 0 until it has been drawn.
    pub fn texture(&self) -> &wgpu::Texture {
        &self.texture
    }

    /// What to request, after any views that draw the source. They follow those, or are drawn once.
    pub fn views(&self) -> impl Iterator<Item = View> {
        self.views.iter().cloned()
    }

    /// Has it drawn again, with the source turned about Y by `rotation` and scaled by `brightness`.
    pub fn restart(&mut self, brightness: f32, rotation: f32) {
        self.views[0].parameters = Vec4::new(brightness, rotation, 0.0, 0.0);
        self.views[0].refresh.invalidate();
    }
}

fn recipe(entry: &'static str, input: Input, source: impl std::any::Any + Send + Sync) -> Arc<Recipe> {
    let mut resources = Resources::default();
    resources.add("source", source);
    let effect = ScreenEffect::new(Shader::new("environment filter", include_str!("filter.wesl")), [input]);
    Recipe::of_effect("environment filter", effect.entry(entry), resources).into()
}
