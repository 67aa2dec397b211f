//! What passes and effects keep from one frame to the next.

use std::any::Any;

/// What has not been used for this many frames is dropped.
pub(crate) const IDLE_FRAMES: u32 = 120;

/// Values that a process keeps between frames, one of each type. A value that nothing asks for in
/// 120 frames is dropped.
#[derive(Default)]
pub struct Memory {
    /// Each with the frames since it was last asked for.
    values: Vec<(Box<dyn Any + Send + Sync>, u32)>,
}

impl Memory {
    /// The value of this type, which starts as its default.
    pub fn get<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        let place = self.values.iter().position(|(value, _)| value.is::<T>()).unwrap_or_else(|| {
            self.values.push((Box::<T>::default(), 0));
            self.values.len() - 1
        });
        let (value, idle_frames) = &mut self.values[place];
        *idle_frames = 0;
        value.downcast_mut().expect("it was found by its type")
    }

    /// The value of this type, if it has been [asked for](Self::get) in this frame.
    pub fn of_this_frame<T: Any>(&self) -> Option<&T> {
        self.values.iter().filter(|(_, idle_frames)| *idle_frames == 0).find_map(|(value, _)| value.downcast_ref())
    }

    pub(crate) fn begin_frame(&mut self) {
        self.values.retain_mut(|(_, idle_frames)| {
            *idle_frames += 1;
            *idle_frames < IDLE_FRAMES
        });
    }
}
