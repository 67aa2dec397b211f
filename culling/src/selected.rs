//! Parallel, mutable access to chosen elements of a slice, without `unsafe`.

use std::ops::{Index, IndexMut};

use prefetch_index::prefetch_index;

/// How many steps ahead a loop over scattered rows should ask for their memory.
pub const LOOK_AHEAD: usize = 24;

/// Calls `visit(k, &mut items[index_of(k)], &mut results[k])` for each `k` in `results`, in
/// parallel once there are more than `grain`. Calls for one item happen in the order of `k`.
///
/// # Panics
///
/// May panic if `index_of` decreases or points past `items`.
pub fn for_each_selected<T: Send, R: Send>(
    items: &mut [T],
    results: &mut [R],
    grain: usize,
    index_of: impl Fn(usize) -> usize + Sync,
    visit: impl Fn(usize, &mut T, &mut R) + Sync,
) {
    let visit_part = |mut items: Part<'_, T>, results: Part<'_, R>| {
        let last = results.end() - 1;
        for (k, result) in (results.start..).zip(results.elements) {
            // An item may reach into the cache line where the next begins.
            let later = index_of(last.min(k + LOOK_AHEAD)) - items.start;
            [later, later + 1].into_iter().for_each(|index| prefetch_index(&*items.elements, index));
            visit(k, &mut items[index_of(k)], result);
        }
    };
    share_out(Part::whole(items), Part::whole(results), grain, &index_of, &visit_part);
}

/// Part of a slice, indexed as the whole is.
pub(crate) struct Part<'a, T> {
    pub(crate) elements: &'a mut [T],
    pub(crate) start: usize,
}

impl<'a, T> Part<'a, T> {
    pub(crate) fn whole(elements: &'a mut [T]) -> Self {
        Self { elements, start: 0 }
    }

    pub(crate) fn end(&self) -> usize {
        self.start + self.elements.len()
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let (before, after) = self.elements.split_at_mut(index - self.start);
        (Self { elements: before, ..self }, Self { elements: after, start: index })
    }
}

impl<T> Index<usize> for Part<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.elements[index - self.start]
    }
}

impl<T> IndexMut<usize> for Part<'_, T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.elements[index - self.start]
    }
}

/// As [`for_each_selected`], but `visit` gets a worker's whole share, which is never empty.
pub(crate) fn share_out<T: Send, R: Send>(
    items: Part<'_, T>,
    results: Part<'_, R>,
    grain: usize,
    index_of: &(impl Fn(usize) -> usize + Sync),
    visit: &(impl Fn(Part<'_, T>, Part<'_, R>) + Sync),
) {
    // Never cut between two picks of one item.
    if results.elements.len() > grain.max(1)
        && let Some(cut) =
            (results.start.midpoint(results.end())..results.end()).find(|&k| index_of(k) != index_of(k - 1))
    {
        let (items, results) = (items.split_at(index_of(cut)), results.split_at(cut));
        rayon::join(
            || share_out(items.0, results.0, grain, index_of, visit),
            || share_out(items.1, results.1, grain, index_of, visit),
        );
    } else if !results.elements.is_empty() {
        visit(items, results);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn repeated_picks_arrive_in_order() {
        let picks = [1, 1, 1, 1, 1, 2, 5, 5, 6];
        let (mut visits, mut earlier_visits) = ([0; 7], [9; 9]);
        super::for_each_selected(
            &mut visits,
            &mut earlier_visits,
            1,
            |k| picks[k],
            |_, visits, earlier| {
                *earlier = *visits;
                *visits += 1;
            },
        );
        assert_eq!(visits, [0, 5, 1, 0, 0, 2, 1]);
        assert_eq!(earlier_visits, [0, 1, 2, 3, 4, 0, 0, 1, 0]);
    }
}
