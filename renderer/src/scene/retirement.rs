//! Keeps removed meshes and textures in place until the frames that draw them are submitted.
//!
//! Those frames may still read them. Morph targets are written through wgpu's queue, ahead of the command
//! buffers submitted with them, so new ones in the old place would show in a frame recorded before them.

use std::collections::VecDeque;

use super::Scene;
use super::geometry::Source;
use crate::gpu::Receipt;
use crate::texture::TexturePlace;

#[derive(Clone, Copy)]
pub(super) enum Retired {
    Mesh(Source),
    Texture(TexturePlace),
}

enum Event {
    Recorded(Receipt),
    Removed(Retired),
}

/// Frames and removals, in the order in which they happened.
pub(super) struct Retirement(VecDeque<Event>);

impl Retirement {
    pub(super) fn new() -> Self {
        Self(VecDeque::with_capacity(16))
    }
}

impl Scene {
    pub(super) fn retire(&mut self, retired: Retired) {
        self.retirement.0.push_back(Event::Removed(retired));
        self.free_retired();
    }

    pub(super) fn note_frame(&mut self, receipt: Receipt) {
        let mut follows_a_loss = false;
        self.retirement.0.retain(|event| {
            let Event::Recorded(earlier) = event else { return true };
            if follows_a_loss {
                earlier.note_misled();
            }
            let is_lost = earlier.is_lost();
            follows_a_loss |= is_lost;
            !is_lost
        });
        self.free_retired();
        self.retirement.0.push_back(Event::Recorded(receipt));
    }

    /// No frame of a lost device will read anything.
    pub(super) fn forget_frames(&mut self) {
        self.retirement.0.retain(|event| matches!(event, Event::Removed(_)));
        self.free_retired();
    }

    fn free_retired(&mut self) {
        // A loss is left for the next frame to find.
        let is_over = |event: &mut Event| !matches!(event, Event::Recorded(receipt) if !receipt.has_arrived());
        while let Some(event) = self.retirement.0.pop_front_if(is_over) {
            match event {
                Event::Recorded(_) => {}
                Event::Removed(Retired::Mesh(source)) => self.geometries.free_mesh(&self.device, source),
                Event::Removed(Retired::Texture(place)) => {
                    self.recovery.iter().for_each(|it| it.forget(self.textures.pages.view(place.page).texture()));
                    self.textures.pages.remove(place);
                }
            }
        }
    }
}
