//! Rectangles of pixels.

use glam::UVec2;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// Its top left corner.
    pub origin: UVec2,
    /// Its width and height.
    pub size: UVec2,
}

impl Rect {
    /// The rectangle of this size whose top left corner is `x` from the left and `y` from the top.
    pub fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { origin: UVec2::new(x, y), size: UVec2::new(width, height) }
    }

    /// The rectangle between two corners, which is empty if they are the wrong way round.
    pub fn between(origin: UVec2, end: UVec2) -> Self {
        Self { origin, size: end.saturating_sub(origin) }
    }

    /// Its bottom right corner.
    pub fn end(self) -> UVec2 {
        self.origin.saturating_add(self.size)
    }

    /// The pixels that are in both.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        Self::between(self.origin.max(other.origin), self.end().min(other.end()))
    }

    /// Whether it has no pixels.
    pub fn is_empty(self) -> bool {
        self.size.min_element() == 0
    }
}
