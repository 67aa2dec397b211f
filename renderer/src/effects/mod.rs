//! The effects of the standard recipes, each made of target groups and screen effects.
//!
//! Each is a node and a settings resource of one name. Switch it with
//! [`Recipe::set_enabled`](crate::Recipe::set_enabled), and tune it with
//! [`Resources::get_mut`](crate::Resources::get_mut). Its `node` function adds its resources to a
//! recipe of your own, which must have the full-size targets `hdr` and `depth`, and for two of them
//! the [`DiscKernel`].

mod ambient_occlusion;
mod auto_exposure;
mod bloom;
mod depth_of_field;
mod distortion;
mod fog;
mod fxaa;
mod motion_blur;
mod tone_mapping;

use glam::{Vec2, Vec4};

pub use ambient_occlusion::AmbientOcclusion;
pub use auto_exposure::AutoExposure;
pub use bloom::Bloom;
pub use depth_of_field::DepthOfField;
pub use distortion::{Distortion, HeatHaze};
pub use fog::Fog;
pub use fxaa::Fxaa;
pub use motion_blur::{MotionBlur, velocity};
pub use tone_mapping::{ToneCurve, ToneMapping};

use crate::{RenderTarget, Resources, TargetSize};

/// Adds light, and leaves alpha as it is.
const ADD: wgpu::BlendState = {
    use wgpu::BlendFactor::{One, Zero};
    let color = wgpu::BlendComponent { src_factor: One, dst_factor: One, operation: wgpu::BlendOperation::Add };
    wgpu::BlendState { color, alpha: wgpu::BlendComponent { src_factor: Zero, ..color } }
};

/// The target through which automatic exposure reaches tone mapping. A recipe may have either alone.
fn add_exposure(resources: &mut Resources) {
    if resources.names().all(|name| name != "exposure") {
        resources.add(
            "exposure",
            RenderTarget::new(wgpu::TextureFormat::R32Float).sized(TargetSize::Pixels(glam::UVec2::ONE)),
        );
    }
}

crate::shader_struct! {
    /// `disc kernel`: points spread evenly over the unit disc, for depth of field and occlusion.
    #[derive(Clone, Debug)]
    pub struct DiscKernel {
        /// Each point's x, y and distance from the centre, from the inside out.
        pub taps: [Vec4; 32],
    }
}

impl Default for DiscKernel {
    fn default() -> Self {
        let golden_angle = std::f32::consts::PI * (3.0 - 5f32.sqrt());
        let tap = |index: usize| {
            let radius = ((index as f32 + 0.5) / 32.0).sqrt();
            (Vec2::from_angle(golden_angle * index as f32) * radius).extend(radius).extend(0.0)
        };
        Self { taps: std::array::from_fn(tap) }
    }
}
