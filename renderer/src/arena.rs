//! The tables that handles index.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::SceneError;
use crate::handle::{Handle, Kind, SceneId};

/// Hands out handles to any thread, ahead of what they will name.
#[derive(Clone)]
pub(crate) struct Reservations<K> {
    scene: SceneId,
    capacity: u32,
    free: Arc<Mutex<FreeHandles<K>>>,
}

struct FreeHandles<K> {
    recycled: Vec<Handle<K>>,
    next_index: u32,
}

impl<K: Kind> Reservations<K> {
    pub(crate) fn reserve(&self) -> Result<Handle<K>, SceneError> {
        let mut free = self.free.lock();
        if let Some(handle) = free.recycled.pop() {
            return Ok(handle);
        }
        if free.next_index == self.capacity {
            return Err(SceneError::Full { kind: K::KIND, capacity: self.capacity });
        }
        free.next_index += 1;
        Ok(Handle::new(self.scene, free.next_index - 1, NonZeroU32::MIN))
    }

    /// Takes a run of indices out of use for good, and returns the first.
    pub(crate) fn set_aside(&self, count: u32) -> Result<u32, SceneError> {
        let mut free = self.free.lock();
        let end = free.next_index.checked_add(count).filter(|&end| end <= self.capacity);
        Ok(std::mem::replace(
            &mut free.next_index,
            end.ok_or(SceneError::Full { kind: K::KIND, capacity: self.capacity })?,
        ))
    }

    /// Lets the handle's index be used again.
    pub(crate) fn release(&self, handle: Handle<K>) {
        self.free.lock().recycled.extend(handle.successor());
    }
}

/// Knows which handles are live.
pub(crate) struct Slots<K> {
    pub(crate) reservations: Reservations<K>,
    generations: Vec<Option<NonZeroU32>>,
    /// Freed since they were last [shared](Self::share_freed). A lock would wait for all that an edit has yet to write.
    freed: Vec<Handle<K>>,
    len: usize,
}

impl<K: Kind> Slots<K> {
    pub(crate) fn new(scene: SceneId, capacity: u32) -> Self {
        let free = Arc::new(Mutex::new(FreeHandles { recycled: Vec::new(), next_index: 0 }));
        Self {
            reservations: Reservations { scene, capacity, free },
            generations: Vec::new(),
            freed: Vec::new(),
            len: 0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The index of a live handle.
    #[inline]
    pub(crate) fn check(&self, handle: Handle<K>) -> Result<u32, SceneError> {
        if handle.scene != self.reservations.scene {
            Err(SceneError::ForeignHandle(K::KIND))
        } else if self.generations.get(handle.index() as usize) != Some(&Some(handle.generation)) {
            Err(SceneError::StaleHandle(K::KIND))
        } else {
            Ok(handle.index())
        }
    }

    /// Asks for the memory that checking a handle will read.
    #[inline]
    pub(crate) fn expect(&self, handle: Handle<K>) {
        prefetch_index::prefetch_index(&self.generations, handle.index() as usize);
    }

    /// The live handle with this index.
    #[inline]
    pub(crate) fn handle_at(&self, index: u32) -> Option<Handle<K>> {
        let generation = (*self.generations.get(index as usize)?)?;
        Some(Handle::new(self.reservations.scene, index, generation))
    }

    /// Makes a reserved handle live.
    pub(crate) fn occupy(&mut self, handle: Handle<K>) {
        *grown_to(&mut self.generations, handle.index(), || None) = Some(handle.generation);
        self.len += 1;
    }

    /// Makes a live handle stale. Other threads can have its index once it is [shared](Self::share_freed).
    pub(crate) fn vacate(&mut self, handle: Handle<K>) {
        self.generations[handle.index() as usize] = None;
        self.len -= 1;
        self.freed.extend(handle.successor());
        // Nobody must be told that there is no room while some is kept here.
        if self.generations.len() > self.reservations.capacity as usize / 2 {
            self.share_freed();
        }
    }

    /// As [`Reservations::reserve`], but without a lock if a handle has just been freed.
    #[inline]
    pub(crate) fn reserve(&mut self) -> Result<Handle<K>, SceneError> {
        self.freed.pop().map_or_else(|| self.reservations.reserve(), Ok)
    }

    pub(crate) fn share_freed(&mut self) {
        if !self.freed.is_empty() {
            self.reservations.free.lock().recycled.append(&mut self.freed);
        }
    }
}

/// Values behind handles. Indexing by a bare index is for references that keep the value alive.
pub(crate) struct Arena<K, V> {
    pub(crate) slots: Slots<K>,
    values: Vec<Option<V>>,
}

impl<K: Kind, V> Arena<K, V> {
    pub(crate) fn new(scene: SceneId, capacity: u32) -> Self {
        Self { slots: Slots::new(scene, capacity), values: Vec::new() }
    }

    pub(crate) fn reserve(&self) -> Result<Handle<K>, SceneError> {
        self.slots.reservations.reserve()
    }

    pub(crate) fn get(&self, handle: Handle<K>) -> Result<&V, SceneError> {
        self.slots.check(handle).map(|index| &self[index])
    }

    pub(crate) fn get_mut(&mut self, handle: Handle<K>) -> Result<&mut V, SceneError> {
        self.slots.check(handle).map(|index| &mut self[index])
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &V> {
        self.values.iter().flatten()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Handle<K>, &V)> {
        (0..).zip(&self.values).filter_map(|(index, value)| self.slots.handle_at(index).zip(value.as_ref()))
    }

    /// By index.
    pub(crate) fn values_mut(&mut self) -> &mut [Option<V>] {
        &mut self.values
    }

    pub(crate) fn handle_in_use(&self, index: u32) -> Handle<K> {
        self.slots.handle_at(index).expect("what is in use cannot be removed")
    }

    /// Stores `value` behind a reserved handle.
    pub(crate) fn fill(&mut self, handle: Handle<K>, value: V) {
        self.slots.occupy(handle);
        *grown_to(&mut self.values, handle.index(), || None) = Some(value);
    }

    /// Removes a value unless `users` counts any.
    pub(crate) fn remove_unused(&mut self, handle: Handle<K>, users: impl Fn(&V) -> usize) -> Result<V, SceneError> {
        match users(self.get(handle)?) {
            0 => self.slots.vacate(handle),
            users => return Err(SceneError::InUse { kind: K::KIND, users }),
        }
        self.slots.share_freed();
        Ok(self.values[handle.index() as usize].take().expect("a live handle has a value"))
    }
}

impl<K, V> Index<u32> for Arena<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, index: u32) -> &V {
        self.values[index as usize].as_ref().expect("what is in use cannot be removed")
    }
}

impl<K, V> IndexMut<u32> for Arena<K, V> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut V {
        self.values[index as usize].as_mut().expect("what is in use cannot be removed")
    }
}

/// The element at `index`, after padding `list` with `blank`s as far as that takes.
#[inline]
pub(crate) fn grown_to<T>(list: &mut Vec<T>, index: u32, blank: impl FnMut() -> T) -> &mut T {
    if list.len() <= index as usize {
        list.resize_with(index as usize + 1, blank);
    }
    &mut list[index as usize]
}
