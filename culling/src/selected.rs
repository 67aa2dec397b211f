//! Parallel, mutable access to chosen elements of a slice, without `unsafe`.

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
    Selection { grain: grain.max(1), index_of, visit }.run((items, 0), (results, 0));
}

struct Selection<I, V> {
    grain: usize,
    index_of: I,
    visit: V,
}

/// Part of a slice, and where in the whole it starts.
type Part<'a, T> = (&'a mut [T], usize);

impl<I: Fn(usize) -> usize + Sync, V: Sync> Selection<I, V> {
    fn run<T: Send, R: Send>(&self, (items, first_index): Part<T>, (results, first): Part<R>)
    where
        V: Fn(usize, &mut T, &mut R),
    {
        let (index_of, end) = (&self.index_of, first + results.len());
        // Never cut between two picks of one item.
        if results.len() > self.grain
            && let Some(cut) = (first.midpoint(end)..end).find(|&k| index_of(k) != index_of(k - 1))
        {
            let items = items.split_at_mut(index_of(cut) - first_index);
            let results = results.split_at_mut(cut - first);
            rayon::join(
                || self.run((items.0, first_index), (results.0, first)),
                || self.run((items.1, index_of(cut)), (results.1, cut)),
            );
        } else {
            for (k, result) in (first..).zip(results) {
                (self.visit)(k, &mut items[index_of(k) - first_index], result);
            }
        }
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
