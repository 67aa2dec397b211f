//! Dense, reference-counted numbers for values that are equal.

use std::hash::Hash;

use foldhash::HashMap;

use crate::arena::grown_to;

/// Numbers depend only on the order of calls, never on hashes.
pub(crate) struct Interner<K, V> {
    numbers: HashMap<K, u32>,
    entries: Vec<Option<Entry<K, V>>>,
    free: Vec<u32>,
}

struct Entry<K, V> {
    references: u32,
    key: K,
    value: V,
}

impl<K, V> Default for Interner<K, V> {
    fn default() -> Self {
        Self { numbers: HashMap::default(), entries: Vec::new(), free: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Interner<K, V> {
    pub(crate) fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Takes another reference to `key`, if it has a number.
    #[inline]
    pub(crate) fn share(&mut self, key: &K) -> Option<u32> {
        let number = *self.numbers.get(key)?;
        self.entries[number as usize].as_mut()?.references += 1;
        Some(number)
    }

    /// Numbers a key that has no number, with one reference.
    pub(crate) fn add(&mut self, key: K, value: V) -> u32 {
        let number = self.free.pop().unwrap_or(self.entries.len() as u32);
        self.numbers.insert(key.clone(), number);
        *grown_to(&mut self.entries, number, || None) = Some(Entry { references: 1, key, value });
        number
    }

    /// Drops a reference, and returns the value if that was the last.
    pub(crate) fn release(&mut self, number: u32) -> Option<V> {
        let entry = self.entries[number as usize].take_if(|entry| {
            entry.references -= 1;
            entry.references == 0
        })?;
        self.numbers.remove(&entry.key);
        self.free.push(number);
        Some(entry.value)
    }

    #[inline]
    pub(crate) fn get(&self, number: u32) -> Option<(&K, &V)> {
        self.entries[number as usize].as_ref().map(|entry| (&entry.key, &entry.value))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries.iter_mut().flatten().map(|entry| (&entry.key, &mut entry.value))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &V)> {
        (0..).zip(&self.entries).filter_map(|(number, entry)| Some((number, &entry.as_ref()?.value)))
    }
}
