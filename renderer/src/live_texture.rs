//! Textures that a view draws, while something that is seen shows them.

use std::sync::Arc;

use glam::UVec2;
use parking_lot::Mutex;
use wgpu::{TextureFormat, TextureUsages};

use crate::*;

/// A texture, with mipmaps, that is drawn before each frame in which an object that shows it is seen:
/// a minimap, a monitor, or a procedural pattern. It holds linear values.
///
/// ```
/// use renderq_renderer::{glam::*, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let from_above = Camera::looking_at(Vec3::Y * 50.0, Vec3::ZERO);
/// let minimap = LiveTexture::new(&mut scene, UVec2::splat(256), from_above)?;
/// minimap.edit(|view| view.refresh = Refresh::every(4));
/// scene.add_material(StandardMaterial { base_color_map: Some(minimap.texture().into()), ..Default::default() })?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone)]
pub struct LiveTexture {
    views: Arc<LiveViews>,
    texture: TextureHandle,
}

/// The game's view, and then those that draw the mipmaps.
struct LiveViews(Mutex<Vec<View>>);

/// `view` drawing into `texture`, and then the views that draw its mipmaps.
fn views_into(texture: &wgpu::Texture, view: impl FnOnce(Target) -> View) -> Vec<View> {
    let levels: Vec<_> = (0..texture.mip_level_count()).map(|level| Target::layer(texture, 0, level)).collect();
    let mipmap = |[larger, smaller]: &[Target; 2]| {
        let mut resources = Resources::default();
        resources.add("larger", larger.view().clone());
        let recipe = Recipe::of_effect("mipmap", ScreenEffect::copy(), resources);
        View { refresh: Refresh::with_request(), ..View::of_recipe(recipe.into(), smaller.clone()) }
    };
    [view(levels[0].clone())].into_iter().chain(levels.array_windows().map(mipmap)).collect()
}

impl LiveTexture {
    /// A texture that shows `scene` through `camera`.
    pub fn new(scene: &mut Scene, size: UVec2, camera: Camera) -> Result<Self, SceneError> {
        texture::check_size(scene.device(), size)?;
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let mut descriptor = gpu::texture_descriptor("live texture", size, TextureFormat::Rgba16Float, usage);
        descriptor.mip_level_count = size.max_element().ilog2() + 1;
        let texture = scene.device().create_texture(&descriptor);
        let views = Arc::new(LiveViews(Mutex::new(views_into(&texture, |target| View::new(camera, target)))));
        Ok(Self { texture: scene.add_requested_texture(&texture, views.clone())?, views })
    }

    /// A texture that is drawn by the entry point `fragment` of a [screen effect](ScreenEffect). It can
    /// read `view.time` and `view.parameters`.
    pub fn procedural(scene: &mut Scene, size: UVec2, shader: Shader) -> Result<Self, SceneError> {
        let recipe = Recipe::of_effect("procedural texture", ScreenEffect::new(shader, []), Resources::default());
        let texture = Self::new(scene, size, Camera::default())?;
        texture.edit(|view| *view = View::of_recipe(recipe.into(), view.target.clone()));
        Ok(texture)
    }

    /// Changes the view that draws it: its camera, recipe, exposure, refresh or anything but its target.
    pub fn edit(&self, edit: impl FnOnce(&mut View)) {
        let view = &mut self.views.0.lock()[0];
        let target = view.target.clone();
        edit(view);
        view.target = target;
    }

    /// What materials show. The scene lets go of the view when this is [removed](Scene::remove_texture).
    pub fn texture(&self) -> TextureHandle {
        self.texture
    }
}

impl Effect for LiveViews {
    fn step(&self) -> RenderingStep {
        RenderingStep::PreProcess
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }

    fn requests_views(&self) -> Asked {
        Asked::PerView
    }

    fn request_views(&self, _: &Requester, requests: &mut ViewRequests<'_>) {
        requests.request(self.0.lock().iter().cloned());
    }

    fn recover(&self, recovery: &Recovery) {
        let views = &mut *self.0.lock();
        let (old, first) = (views[0].target.view().texture(), &views[0]);
        if recovery.texture(old) != *old {
            let depth = first.depth.as_ref().map(|depth| recovery.view(depth));
            *views = views_into(&recovery.texture(old), |target| View { target, depth, ..first.clone() });
        }
    }
}
