//! A sort for 32-bit keys.

use super::CountingSort;

/// Up to this many, comparing is faster, and the standard library does it without allocating.
const FEW: usize = 96;
/// Wider digits mean fewer passes, until their counters and write streams outgrow the cache.
const WIDEST_DIGIT: u32 = 12;

/// A stable radix sort that keeps its memory between calls, and skips the bits that all keys share.
#[derive(Default)]
pub struct RadixSort<T> {
    counting: CountingSort,
    spare: Vec<T>,
}

impl<T: Copy + Default> RadixSort<T> {
    /// Sorts `items` by `key`. Their memory may be exchanged with the sort's own.
    ///
    /// ```
    /// let mut items = vec![(7, 'a'), (3, 'b'), (7, 'c')];
    /// renderq_renderer::sort::RadixSort::default().sort(&mut items, |item| item.0);
    /// assert_eq!(items, [(3, 'b'), (7, 'a'), (7, 'c')]);
    /// ```
    pub fn sort(&mut self, items: &mut Vec<T>, key: impl Fn(&T) -> u32) {
        if items.len() <= FEW {
            return items.sort_by_key(key);
        }
        let (least, greatest) = items.iter().map(&key).fold((u32::MAX, 0), |(a, b), key| (a.min(key), b.max(key)));
        let bits = u32::BITS - (greatest - least).leading_zeros();
        let passes = bits.div_ceil(items.len().ilog2().min(WIDEST_DIGIT));
        for pass in 0..passes {
            let width = bits.div_ceil(passes);
            let digit = |item: &T| ((key(item) - least) >> (pass * width) & ((1 << width) - 1), *item);
            self.counting.merge(std::iter::once(items.iter().map(digit)), 1 << width, &mut self.spare);
            std::mem::swap(items, &mut self.spare);
        }
    }
}

/// A key that sorts as `value` does.
#[inline]
pub fn float_key(value: f32) -> u32 {
    // Adding zero turns −0 into +0.
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_stable_sort() {
        let (mut rng, mut sort) = (fastrand::Rng::with_seed(1), RadixSort::default());
        for _ in 0..300 {
            let (least, spread) = (rng.u32(..), u32::MAX >> rng.u32(..32));
            let count = rng.usize(..20_000) >> rng.u32(..10);
            let mut items: Vec<_> = (0..count).map(|index| (least.wrapping_add(rng.u32(..=spread)), index)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            sort.sort(&mut items, |item| item.0);
            assert!(items == expected);
        }
    }

    #[test]
    fn float_keys_keep_the_order_of_numbers() {
        assert!([-1e30, -1.0, -1e-30, 0.0, 1e-30, 1.0, 1e30].map(float_key).is_sorted_by(|a, b| a < b));
        assert_eq!(float_key(-0.0), float_key(0.0));
    }
}
