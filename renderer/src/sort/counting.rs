//! A sort for small keys that merges its inputs as it goes.

/// A stable counting sort that keeps its memory between calls.
#[derive(Default)]
pub struct CountingSort {
    cursors: Vec<u32>,
}

impl CountingSort {
    /// Replaces `sorted` with the values of all `parts`, in the order of their buckets. Returns,
    /// for each bucket, where its values end. `parts` is gone through twice.
    ///
    /// # Panics
    ///
    /// If a bucket is not below `buckets`.
    ///
    /// ```
    /// let parts = [vec![(1, 'a'), (0, 'b')], vec![(1, 'c')]];
    /// let (mut sort, mut sorted) = (renderq_renderer::sort::CountingSort::default(), Vec::new());
    /// let ends = sort.merge(parts.iter().map(|part| part.iter().copied()), 2, &mut sorted);
    /// assert_eq!((ends, &sorted[..]), (&[1, 3][..], &['b', 'a', 'c'][..]));
    /// ```
    #[inline]
    pub fn merge<T: Copy + Default>(
        &mut self,
        parts: impl Iterator<Item = impl Iterator<Item = (u32, T)>> + Clone,
        buckets: usize,
        sorted: &mut Vec<T>,
    ) -> &[u32] {
        self.cursors.clear();
        self.cursors.resize(buckets, 0);
        let cursors = &mut self.cursors[..];
        for part in parts.clone() {
            part.for_each(|(bucket, _)| cursors[bucket as usize] += 1);
        }
        let total = cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));

        sorted.resize(total as usize, T::default());
        let sorted = &mut sorted[..];
        for part in parts {
            part.for_each(|(bucket, value)| {
                let cursor = &mut cursors[bucket as usize];
                let place = *cursor as usize;
                *cursor += 1;
                sorted[place] = value;
            });
        }
        cursors
    }
}
