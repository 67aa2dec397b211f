//! A view after it has been culled.

use std::any::Any;

use glam::{Mat4, Vec3};

use super::Lens;
use crate::recipe::bake::Bound;
use crate::{Light, LightHandle, RenderQueue, RenderingStep, Resources, Scene, View};

/// A view that is being drawn, and what it sees.
#[derive(Clone, Copy)]
pub struct Sight<'a> {
    /// The scene.
    pub scene: &'a Scene,
    /// The view.
    pub view: &'a View,
    /// Counts the frames in which the process has drawn this scene.
    pub frame: u64,
    pub(crate) lens: &'a Lens,
    pub(crate) queues: &'a [RenderQueue],
    pub(crate) lights: &'a [u32],
    pub(crate) resources: &'a Resources,
    pub(crate) inputs: &'a [Bound],
}

impl<'a> Sight<'a> {
    /// For a pass, the value that is bound to its input at `index`, unless it is absent or no `T`.
    pub fn input<T: Any>(&self, index: usize) -> Option<&'a T> {
        self.resources.bound(*self.inputs.get(index)?)
    }

    /// The lights that reach into the view. Neighbours in space tend to be neighbours here.
    pub fn lights(&self) -> impl ExactSizeIterator<Item = (LightHandle, &'a Light)> + use<'a> {
        let lights = &self.scene.lights.arena;
        self.lights.iter().map(|&slot| (lights.handle_in_use(slot), &lights[slot]))
    }

    /// About how far in front of the eye its opaque objects are on average, if it sees any.
    pub fn mean_depth(&self) -> Option<f32> {
        let depths = self.queues.iter().flat_map(|queue| queue.pairs(RenderingStep::Opaque).depths());
        // Whole numbers add up alike however the work was shared out.
        let (sum, count) = depths.fold((0, 0), |(sum, count), &depth| (sum + i64::from(depth as i32), count + 1));
        sum.checked_div(count).map(|mean| mean as f32)
    }

    /// Where the view is seen from. Shaders' positions are relative to this.
    pub fn eye(&self) -> Vec3 {
        self.lens.eye
    }

    /// Its dot product with a position relative to the eye is how far in front that is.
    pub fn depth_axis(&self) -> Vec3 {
        self.lens.depth_axis
    }

    /// From positions relative to the eye to clip space.
    pub fn clip_from_relative(&self) -> Mat4 {
        self.lens.clip_from_relative
    }

    /// Whether any of the convex shape with these corners may be in view.
    pub fn may_see(&self, corners: impl IntoIterator<Item = Vec3>) -> bool {
        let clip_from_relative = self.lens.cropped(self.view.region, self.view.target.size());
        let planes_passed = |corner: Vec3| {
            let clip = clip_from_relative * (corner - self.lens.eye).extend(1.0);
            let (xyz, w) = (clip.truncate(), Vec3::splat(clip.w));
            xyz.cmple(w).bitmask() | xyz.cmpge(-w.with_z(0.0)).bitmask() << 3
        };
        corners.into_iter().fold(0, |passed, corner| passed | planes_passed(corner)) == 0b11_1111
    }

    /// How large a ball appears, from 0 towards 1.
    pub fn prominence(&self, center: Vec3, radius: f32) -> f32 {
        self.lens.prominence(center, radius)
    }
}
