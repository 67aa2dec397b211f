//! A set of ids, or of row numbers, whose cost follows its members and not the greatest of them.

use fearless_simd::{Level, dispatch};

use crate::set_bits;

const BITS: usize = u64::BITS as usize;

/// Sixty-four consecutive ids, and which of them are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)] // Shaders read it.
pub struct IdGroup {
    /// A bit for each, from the lowest.
    pub members: u64,
    index: u64,
}

impl IdGroup {
    /// All sixty-four.
    #[inline]
    pub fn span(self) -> std::ops::Range<u32> {
        self.index as u32 * u64::BITS..(self.index as u32 + 1) * u64::BITS
    }

    /// Whether all are meant.
    #[inline]
    pub fn is_full(self) -> bool {
        self.members == u64::MAX
    }

    /// Those that are meant, in order.
    #[inline]
    pub fn ids(self) -> impl Iterator<Item = u32> {
        set_bits(self.members).map(move |bit| self.span().start + bit as u32)
    }

    /// Those of them that `set` lacks.
    #[inline]
    #[must_use]
    pub fn without(self, set: &IdSet) -> Self {
        Self { members: self.members & !set.word(self.index as usize), ..self }
    }

    #[inline]
    fn of(id: u32) -> Self {
        Self { index: (id / u64::BITS).into(), members: 1 << (id % u64::BITS) }
    }
}

/// A bit for each id, and a bit for each sixty-four of those, so that it is read in order without a sort.
///
/// ```
/// let set = renderq_culling::IdSet::from_iter([70_000, 3, 70_000, 64]);
/// assert!(set.ids().eq([3, 64, 70_000]));
/// ```
#[derive(Default)]
pub struct IdSet {
    pages: Vec<[u64; BITS]>,
    /// For each page, the words that are not 0.
    in_use: Vec<u64>,
}

impl IdSet {
    /// Counts its members.
    pub fn len(&self) -> usize {
        let pages = self.pages.iter().zip(&self.in_use).filter(|(_, in_use)| **in_use != 0);
        dispatch!(Level::new(), _simd => {
            let mut count = 0;
            for (page, _) in pages {
                count += page.iter().map(|word| word.count_ones() as usize).sum::<usize>();
            }
            count
        })
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.in_use.iter().all(|&words| words == 0)
    }

    /// Whether `id` is a member.
    #[inline]
    pub fn contains(&self, id: u32) -> bool {
        self.word(id as usize / BITS) >> (id as usize % BITS) & 1 != 0
    }

    /// Adds an id.
    #[inline]
    pub fn insert(&mut self, id: u32) {
        self.insert_group(IdGroup::of(id));
    }

    /// Adds the members of a group.
    #[inline]
    pub fn insert_group(&mut self, IdGroup { members, index }: IdGroup) {
        let (page, word) = (index as usize / BITS, index as usize % BITS);
        if page >= self.pages.len() {
            self.grow(page + 1);
        }
        self.pages[page][word] |= members;
        self.in_use[page] |= u64::from(members != 0) << word;
    }

    /// Adds the members of another set.
    pub fn insert_all(&mut self, other: &Self) {
        if other.pages.len() > self.pages.len() {
            self.grow(other.pages.len());
        }
        let theirs = other.pages.iter().zip(&other.in_use);
        for ((page, in_use), (their_page, &their_words)) in self.pages.iter_mut().zip(&mut self.in_use).zip(theirs) {
            if their_words != 0 {
                page.iter_mut().zip(their_page).for_each(|(word, theirs)| *word |= theirs);
                *in_use |= their_words;
            }
        }
    }

    /// Takes an id out.
    #[inline]
    pub fn remove(&mut self, id: u32) {
        self.remove_group(IdGroup::of(id));
    }

    /// Takes the members of a group out.
    #[inline]
    pub fn remove_group(&mut self, IdGroup { members, index }: IdGroup) {
        let (page, word) = (index as usize / BITS, index as usize % BITS);
        if let Some(words) = self.pages.get_mut(page) {
            words[word] &= !members;
            self.in_use[page] &= !(u64::from(words[word] == 0) << word);
        }
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        for (page, in_use) in self.pages.iter_mut().zip(&mut self.in_use).filter(|(_, in_use)| **in_use != 0) {
            (*page, *in_use) = ([0; BITS], 0);
        }
    }

    /// The groups that have a member, in order.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = IdGroup> {
        self.pages.iter().zip(&self.in_use).enumerate().flat_map(|(page, (words, &in_use))| {
            set_bits(in_use).map(move |word| IdGroup { members: words[word], index: (page * BITS + word) as u64 })
        })
    }

    /// The members, in order.
    #[inline]
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.groups().flat_map(IdGroup::ids)
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.pages.as_flattened().get(index).copied().unwrap_or(0)
    }

    #[cold]
    fn grow(&mut self, pages: usize) {
        self.pages.resize(pages, [0; BITS]);
        self.in_use.resize(self.pages.len(), 0);
    }
}

/// It is fastest when they are in order.
impl Extend<u32> for IdSet {
    #[inline]
    fn extend<I: IntoIterator<Item = u32>>(&mut self, ids: I) {
        let last = ids.into_iter().map(IdGroup::of).reduce(|group, next| {
            if next.index == group.index {
                return IdGroup { members: group.members | next.members, ..group };
            }
            self.insert_group(group);
            next
        });
        last.into_iter().for_each(|group| self.insert_group(group));
    }
}

impl FromIterator<u32> for IdSet {
    fn from_iter<I: IntoIterator<Item = u32>>(ids: I) -> Self {
        let mut set = Self::default();
        set.extend(ids);
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree_set() {
        let (mut rng, mut set, mut model) = (fastrand::Rng::with_seed(1), IdSet::default(), BTreeSet::new());
        for _ in 0..2000 {
            let (from, spread) = (rng.u32(..20_000), 1 << rng.u32(..14));
            let ids = Vec::from_iter((0..rng.usize(..200)).map(|_| from + rng.u32(..spread)));
            let other = IdSet::from_iter(ids.iter().copied());
            match rng.u8(..41) {
                0..10 => (set.extend(ids.iter().copied()), model.extend(&ids)),
                10..20 => (set.insert_all(&other), model.extend(&ids)),
                20..30 => (ids.iter().for_each(|&id| set.remove(id)), model.retain(|id| !ids.contains(id))),
                30..40 => (other.groups().for_each(|it| set.remove_group(it)), model.retain(|id| !ids.contains(id))),
                _ => (set.clear(), model.clear()),
            };
            assert!(set.ids().eq(model.iter().copied()) && set.groups().all(|group| group.members != 0));
            assert_eq!(
                (set.len(), set.is_empty(), set.contains(from)),
                (model.len(), model.is_empty(), model.contains(&from))
            );
        }
    }
}
