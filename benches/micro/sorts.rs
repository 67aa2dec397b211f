//! The renderer's two sorts against the standard library's and `radsort`.

use divan::Bencher;
use renderq::sort::{CountingSort, RadixSort, float_key};

const COUNTS: [usize; 3] = [1000, 75_000, 1_000_000];
const DRAW_KEYS: u32 = 1000;

/// Times `sort` on a list that is refilled, as the renderer's is, from the same unsorted one.
fn time<T: Copy>(bencher: Bencher, unsorted: Vec<T>, mut sort: impl FnMut(&mut Vec<T>)) {
    let mut items = Vec::new();
    bencher.bench_local(|| {
        items.clone_from(&unsorted);
        sort(divan::black_box(&mut items));
    });
}

/// Entries of (depth, draw key, slot).
mod by_depth {
    use super::*;

    fn entries(count: usize) -> Vec<[u32; 3]> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..count as u32).map(|slot| [float_key(10.0 + 700.0 * rng.f32().sqrt()), rng.u32(..DRAW_KEYS), slot]).collect()
    }

    #[divan::bench(args = COUNTS)]
    fn renderq_radix(bencher: Bencher, count: usize) {
        let mut sort = RadixSort::default();
        time(bencher, entries(count), |entries| sort.sort(entries, |entry| entry[0]));
    }

    #[divan::bench(args = COUNTS)]
    fn radsort(bencher: Bencher, count: usize) {
        time(bencher, entries(count), |entries| radsort::sort_by_key(entries, |entry| entry[0]));
    }

    #[divan::bench(args = COUNTS)]
    fn sort_unstable(bencher: Bencher, count: usize) {
        time(bencher, entries(count), |entries| entries.sort_unstable_by_key(|entry| entry[0]));
    }
}

/// Pairs of (draw key, slot).
mod by_effect {
    use super::*;

    fn pairs(count: usize) -> Vec<(u32, u32)> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..count as u32).map(|slot| (rng.u32(..DRAW_KEYS), slot)).collect()
    }

    #[divan::bench(args = COUNTS)]
    fn renderq_counting(bencher: Bencher, count: usize) {
        let (mut sort, mut slots) = (CountingSort::default(), Vec::new());
        time(bencher, pairs(count), |pairs| {
            divan::black_box(sort.merge(std::iter::once(pairs.iter().copied()), DRAW_KEYS as usize, &mut slots));
        });
    }

    #[divan::bench(args = COUNTS)]
    fn radsort(bencher: Bencher, count: usize) {
        time(bencher, pairs(count), |pairs| radsort::sort_by_key(pairs, |pair| pair.0 as u16));
    }

    #[divan::bench(args = COUNTS)]
    fn sort_unstable(bencher: Bencher, count: usize) {
        time(bencher, pairs(count), |pairs| pairs.sort_unstable_by_key(|pair| pair.0));
    }
}
