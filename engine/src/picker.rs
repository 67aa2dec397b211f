//! Finds the object that a pixel shows.

use crate::glam::{Mat4, UVec2, Vec2};
use crate::*;

const STEPS: [RenderingStep; 3] =
    [RenderingStep::Opaque, RenderingStep::ReflectionRefraction, RenderingStep::Transparent];

/// Why nothing could be picked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PickError {
    /// The pixel could not be drawn.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// It could not be read back.
    #[error(transparent)]
    Picture(#[from] PictureError),
}

struct PickPass(RenderingStep);

impl RenderingPass for PickPass {
    fn plan(&self) -> PassPlan {
        PassPlan::visiting(Visit { purpose: Purpose::PICK, ..Visit::new(self.0, SortOrder::ByEffect) })
    }
}

/// Finds the object that a pixel shows, by drawing that pixel again. So it is exact for posed, displaced
/// and masked meshes. Translucent ones count as solid, and effects that decline [`Purpose::PICK`] as absent.
pub struct Picker {
    device: wgpu::Device,
    process: RenderingProcess,
    pixel: Target,
}

impl Picker {
    /// A picker for scenes on this device. It follows them to another.
    pub fn new(device: &wgpu::Device) -> Self {
        let mut recipe = Recipe::default();
        recipe.resources.add("depth", RenderTarget::new(wgpu::TextureFormat::Depth32Float));
        let passes = STEPS.map(|step| Node::pass(format!("pick {step:?}"), PickPass(step)));
        recipe.push(Node::target_group("pick", [SCREEN, "depth"], passes));
        let mut process = RenderingProcess::new(device, recipe);
        // Or a probe would be drawn with this recipe.
        process.settings.view_budget = 0;
        let pixel = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("pick"),
            size: Default::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Self { device: device.clone(), process, pixel: Target::new(&pixel.create_view(&Default::default())) }
    }

    /// The nearest object at a pixel of the texture that `view` draws into. It waits for the device, so it
    /// is for a click and not for every frame.
    pub fn pick(&mut self, scene: &mut Scene, view: &View, pixel: UVec2) -> Result<Option<ObjectHandle>, PickError> {
        if *scene.device() != self.device {
            *self = Self::new(scene.device());
        }
        let rect = view.target.rect();
        if rect.intersection(Rect { origin: pixel, size: UVec2::ONE }).is_empty() {
            return Ok(None);
        }
        let projection =
            view.camera.projection.matrix(view.target.aspect()).map_err(|cause| FrameError::View { view: 0, cause })?;
        let (size, center) = (rect.size.as_vec2(), (pixel - rect.origin).as_vec2() + 0.5);
        let zoom = Mat4::from_translation(((size - 2.0 * center) * Vec2::new(1.0, -1.0)).extend(0.0))
            * Mat4::from_scale(size.extend(1.0));
        let mut narrow =
            View::new(Camera { projection: Projection::Custom(zoom * projection), ..view.camera }, self.pixel.clone());
        (narrow.layers, narrow.clip_plane, narrow.parameters) = (view.layers, view.clip_plane, view.parameters);
        // It knows nothing of the view's past, so it takes the finest level that the view could be showing.
        let scale = view.detail.scale * (1.0 + view.detail.hysteresis);
        let smallest_size = view.detail.smallest_size * (1.0 + view.detail.hysteresis);
        narrow.detail = crate::Detail { scale: scale / size.y, smallest_size, hysteresis: 0.0, ..view.detail };
        narrow.culler = view.culler.clone();
        narrow.occlusion = false;
        narrow.steps = STEPS.into_iter().filter(|&step| view.steps.contains(step)).collect();
        self.process.render(scene, &[narrow])?;
        let [r, g, b, _] = Picture::read(&self.device, &self.pixel)?.pixel(0, 0);
        Ok(u32::from_le_bytes([r, g, b, 0]).checked_sub(1).and_then(|number| scene.object_numbered(number)))
    }
}
