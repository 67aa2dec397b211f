//! The objects that use a geometry or a material, so that changing one costs only as much as
//! there are of them.

#[derive(Default)]
pub(super) struct Users(Vec<u32>);

/// An object's place among [`Users`].
#[derive(Clone, Copy, Default)]
pub(super) struct UserIndex(u32);

impl Users {
    pub(super) fn slots(&self) -> &[u32] {
        &self.0
    }

    pub(super) fn add(&mut self, slot: u32) -> UserIndex {
        self.0.push(slot);
        UserIndex(self.0.len() as u32 - 1)
    }

    /// Returns the slot of the object that now has this place, if one does.
    pub(super) fn remove(&mut self, place: UserIndex) -> Option<u32> {
        self.0.swap_remove(place.0 as usize);
        self.0.get(place.0 as usize).copied()
    }
}
