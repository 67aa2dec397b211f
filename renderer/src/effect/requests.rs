//! How an effect asks for another view of the scene.

use glam::Affine3A;

use crate::{ObjectHandle, View};

/// A visible object whose effect may request views.
#[non_exhaustive]
pub struct Requester<'a> {
    /// The object.
    pub object: ObjectHandle,
    /// Where it is.
    pub transform: Affine3A,
    /// The game's value for it.
    pub user_data: u64,
    /// The view that sees it.
    pub seen_from: &'a View,
}

/// Collects the views that effects ask for.
#[derive(Default)]
pub struct ViewRequests(pub(crate) Vec<View>);

impl ViewRequests {
    /// Asks for `view`. A target is drawn once per frame: later requests for it share the first.
    pub fn request(&mut self, view: View) {
        self.0.push(view);
    }
}
