//! Textures that a process makes for its passes to draw into.

use glam::{UVec2, Vec4};

/// The size of a [`RenderTarget`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetSize {
    /// This share of the width and of the height of the view's target, rounded up. It follows the
    /// target when that is resized.
    Relative(f32),
    /// This many pixels.
    Pixels(UVec2),
}

impl TargetSize {
    /// The size of the view's target.
    pub const FULL: Self = Self::Relative(1.0);

    pub(crate) fn pixels(self, screen: UVec2) -> UVec2 {
        match self {
            Self::Relative(share) => (screen.as_vec2() * share).ceil().as_uvec2().max(UVec2::ONE),
            Self::Pixels(size) => size,
        }
    }
}

/// A texture that a process makes, for each view that needs it. One that no pass needs is not made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderTarget {
    /// Any colour or depth format that the device can render to.
    pub format: wgpu::TextureFormat,
    /// Its size.
    pub size: TargetSize,
    /// What its first writer clears it to: for depth the `x`, and for `None` the view's background.
    pub clear: Option<Vec4>,
    /// Whether each view keeps it from frame to frame. It then starts as zero, is never cleared, and
    /// may be read before it is written.
    pub is_persistent: bool,
    /// Whether an [overlay](crate::ViewOutput::Overlay) uses the persistent one of the view beneath it.
    pub is_shared_with_overlays: bool,
}

impl RenderTarget {
    /// A full-size target that is cleared to zero, which for depth is the far plane.
    pub const fn new(format: wgpu::TextureFormat) -> Self {
        let (size, clear) = (TargetSize::FULL, Some(Vec4::ZERO));
        Self { format, size, clear, is_persistent: false, is_shared_with_overlays: false }
    }

    /// The same at another size.
    #[must_use]
    pub const fn sized(self, size: TargetSize) -> Self {
        Self { size, ..self }
    }
}
