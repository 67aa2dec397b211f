//! The things of one kind that the reference holds, by the scene's own handles.

use std::hash::Hash;

use indexmap::IndexMap;

use super::refusals::Fault;
use crate::stage::*;

pub(super) struct Table<H, T> {
    pub(super) live: IndexMap<H, T, foldhash::fast::RandomState>,
    /// With those that are gone, were refused or are still queued.
    pub(super) issued: Vec<H>,
    /// A handle of another scene.
    foreign: H,
    kind: HandleKind,
}

impl<H: Copy + Eq + Hash, T> Table<H, T> {
    pub(super) fn new(kind: HandleKind, foreign: H) -> Self {
        Self { live: IndexMap::default(), issued: Vec::new(), foreign, kind }
    }

    pub(super) fn add(&mut self, handle: H, value: T) {
        assert!(self.live.insert(handle, value).is_none(), "one handle names two things");
    }

    pub(super) fn remove(&mut self, handle: H) {
        self.live.swap_remove(&handle);
    }

    pub(super) fn get(&self, handle: H) -> Result<&T, Fault> {
        self.live.get(&handle).ok_or(if handle == self.foreign { Fault::Foreign } else { Fault::Stale }(self.kind))
    }

    pub(super) fn fault(&self, handle: H) -> Option<Fault> {
        self.get(handle).err()
    }

    pub(super) fn removal_fault(&self, handle: H, is_used: bool) -> Option<Fault> {
        self.fault(handle).or(is_used.then_some(Fault::InUse(self.kind)))
    }

    /// If there is none, the foreign one.
    pub(super) fn any_live(&self, rng: &mut fastrand::Rng) -> H {
        self.live.get_index(rng.usize(..self.live.len().max(1))).map_or(self.foreign, |(&handle, _)| handle)
    }

    /// Often one of the newest, since edits that follow each other closely are the likeliest to clash.
    pub(super) fn any(&self, rng: &mut fastrand::Rng) -> H {
        let among = match rng.u8(..100) {
            0 => &[][..],
            1..4 => &self.issued,
            4..25 => &self.issued[self.issued.len().saturating_sub(2)..],
            _ => return self.any_live(rng),
        };
        rng.choice(among).copied().unwrap_or(self.foreign)
    }
}

impl<H: Eq + Hash, T> std::ops::Index<H> for Table<H, T> {
    type Output = T;

    fn index(&self, handle: H) -> &T {
        &self.live[&handle]
    }
}

impl<H: Eq + Hash, T> std::ops::IndexMut<H> for Table<H, T> {
    fn index_mut(&mut self, handle: H) -> &mut T {
        &mut self.live[&handle]
    }
}
