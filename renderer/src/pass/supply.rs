//! What a pass hands to later passes, anew for each view.

use crate::view::Standing;
use crate::{Memory, Sight, Ticket};

/// A resource that stands for what a pass [supplies](crate::RenderingPass::supply) for each view.
/// Only fragment shaders can read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PerView {
    /// A storage buffer, for an [`Input::buffer`](crate::Input::buffer). It may be longer than what
    /// was put in it.
    Buffer,
    /// A filterable texture, for an [`Input::texture`](crate::Input::texture).
    Texture,
    /// An array of them. Shaders get only its name.
    TextureArray,
    /// An array of depth textures. Shaders get only its name.
    DepthArray,
    /// A cube, for an [`Input::environment`](crate::Input::environment).
    Cube,
}

/// One output's value for one view.
#[derive(Default)]
#[non_exhaustive]
pub struct Supplied {
    /// For a buffer, its contents. They start each frame empty.
    pub words: Vec<u32>,
    /// For a texture, the texture. It has to be given in each frame.
    pub texture: Option<wgpu::TextureView>,
}

impl Supplied {
    /// Appends values to a buffer.
    #[inline]
    pub fn push<T: bytemuck::Pod>(&mut self, values: &[T]) {
        self.words.extend_from_slice(bytemuck::cast_slice(values));
    }
}

/// What a pass is given to fill its [`PerView`] outputs for one view.
#[non_exhaustive]
pub struct Supply<'a> {
    /// The view, and what it sees.
    pub sight: Sight<'a>,
    /// What is kept for it.
    pub own: &'a mut Memory,
    /// The outputs, in order.
    pub outputs: &'a mut [Supplied],
    /// What became of the frame's requests.
    pub verdicts: Verdicts<'a>,
}

/// What became of a frame's requests for views.
#[derive(Clone, Copy)]
pub struct Verdicts<'a>(pub(crate) &'a Standing);

impl Verdicts<'_> {
    /// Whether the targets of a request hold their pictures in this frame.
    pub fn is_granted(self, ticket: Ticket) -> bool {
        self.0.is_granted(ticket)
    }
}
