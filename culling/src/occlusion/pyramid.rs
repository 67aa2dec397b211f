//! The depth buffer, and ever coarser copies of it.
//!
//! Depth is reversed. A cell holds a depth that all of it is hidden beyond, and 0 hides nothing.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};
use glam::UVec2;
use rayon::prelude::*;

use super::patches::{Patch, Patches};
use crate::Boxes;

const LANES: usize = Boxes::LANES;
const LANE_NUMBERS: [f32; LANES] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
pub(super) const LONGEST_SIDE: u32 = 256;
/// A box is tested at the finest level at which it spans at most a vector's columns, and this many rows.
const ROWS_PER_TEST: u32 = 16;
const LEVELS: usize = (LONGEST_SIDE / (ROWS_PER_TEST - 1)).ilog2() as usize + 2;
/// Fewer are drawn sooner than another thread wakes.
const PATCHES_FOR_THREADS: usize = 64;

/// A vector can be loaded from any column. Those beyond the picture are infinite, and so never the least.
type Row = [f32; LONGEST_SIDE as usize + LANES];

#[derive(Default)]
pub(super) struct Pyramid {
    pub(super) size: UVec2,
    levels: [Vec<Row>; LEVELS],
}

impl Pyramid {
    pub(super) fn clear(&mut self, size: UVec2) {
        if std::mem::replace(&mut self.size, size) != size {
            for (level, rows) in self.levels.iter_mut().enumerate() {
                rows.clear();
                rows.resize(size.y.div_ceil(1 << level) as usize, [f32::INFINITY; _]);
            }
        }
        self.levels[0].iter_mut().for_each(|row| row[..size.x as usize].fill(0.0));
    }

    /// Each worker takes bands of rows.
    pub(super) fn draw(&mut self, simd: Level, patches: &Patches) {
        let bands_per_task = if patches.all.len() < PATCHES_FOR_THREADS { usize::MAX } else { 1 };
        self.levels[0].par_chunks_mut(LANES).enumerate().with_min_len(bands_per_task).for_each(|(band, rows)| {
            let first_row = (band * LANES) as f32;
            dispatch!(simd, simd => for patch in &patches.all {
                if patch.corners[1].y >= first_row && patch.corners[0].y < first_row + LANES as f32 {
                    draw_patch(simd, rows, first_row, patch, patches);
                }
            });
        });
        dispatch!(simd, simd => self.coarsen(simd));
    }

    #[inline(always)]
    fn coarsen<S: Simd>(&mut self, simd: S) {
        for level in 1..LEVELS {
            let [finer, coarser] = self.levels.get_disjoint_mut([level - 1, level]).expect("the levels differ");
            for (row, pair) in coarser.iter_mut().zip(finer.chunks(2)) {
                for column in (0..self.size.x.div_ceil(1 << level) as usize).step_by(LANES) {
                    let (upper, lower) = (&pair[0], &pair[pair.len() - 1]);
                    let left = load(simd, upper, 2 * column).min(load(simd, lower, 2 * column));
                    let right = load(simd, upper, 2 * column + LANES).min(load(simd, lower, 2 * column + LANES));
                    left.unzip_low(right).min(left.unzip_high(right)).store_slice(&mut row[column..][..LANES]);
                }
            }
        }
    }

    /// Whether something at `depth` may show in the cells from `min` to `max`, both included.
    #[inline(always)]
    pub(super) fn shows<S: Simd>(&self, simd: S, min: UVec2, max: UVec2, depth: f32) -> bool {
        let excess = ((max - min) / UVec2::new(LANES as u32 - 1, ROWS_PER_TEST - 1)).max_element();
        let level = u32::BITS - excess.leading_zeros();
        let (min, max) = (min >> level, max >> level);
        let mut farthest = f32x16::splat(simd, f32::INFINITY);
        for row in &self.levels[level as usize][min.y as usize..=max.y as usize] {
            farthest = farthest.min(load(simd, row, min.x as usize));
        }
        farthest.simd_le(depth).to_bitmask().trailing_zeros() <= max.x - min.x
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &Row, column: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &row[column..][..LANES])
}

/// Finds the spans of all the band's rows at once, and then fills each a vector at a time.
#[inline(always)]
fn draw_patch<S: Simd>(simd: S, rows: &mut [Row], first_row: f32, patch: &Patch, patches: &Patches) {
    let lanes = f32x16::load_array(simd, LANE_NUMBERS);
    let (mut starts, mut ends) = (f32x16::splat(simd, patch.corners[0].x), f32x16::splat(simd, patch.corners[1].x));
    for border in &patches.borders[patch.borders.clone()] {
        let columns = (lanes + first_row) * border.line.y + border.line.x;
        if border.keeps_right { starts = starts.max(columns) } else { ends = ends.min(columns) }
    }
    let (starts, ends, planes) = (starts.ceil(), ends.floor(), &patches.planes[patch.planes.clone()]);
    let filled = starts.simd_le(ends).to_bitmask() & ((1 << rows.len()) - 1);
    let (starts, ends) = (starts.to_array(), ends.to_array());
    for lane in crate::set_bits(filled) {
        let (row, y, start, end) = (&mut rows[lane], first_row + lane as f32, starts[lane], ends[lane]);
        for column in (start as usize / LANES * LANES..=end as usize).step_by(LANES) {
            let (x, mut depth) = (lanes + column as f32, f32x16::splat(simd, 1.0));
            for plane in planes {
                depth = depth.min(x * plane.x + (y * plane.y + plane.z));
            }
            let old = load(simd, row, column);
            (x.simd_ge(start) & x.simd_le(end)).select(old.max(depth), old).store_slice(&mut row[column..][..LANES]);
        }
    }
}
