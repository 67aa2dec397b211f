//! Logarithmic bands of depth. A band is a float's exponent, so finding it takes one shift.

use fearless_simd::{Level, dispatch};

const MOST_BANDS: i32 = 16;

type Span = (i32, i32);

/// The bands that a list of depths spans, nearest first.
#[derive(Clone, Copy)]
pub(super) struct Bands {
    nearest: i32,
    pub(super) count: u32,
}

impl Bands {
    /// A single band, for a sort that ignores depth.
    pub(super) const ONE: Self = Self { nearest: 0, count: 1 };

    /// The least and the greatest exponent.
    pub(super) fn span_of<'a>(depths: impl Iterator<Item = &'a [f32]>) -> Span {
        dispatch!(Level::new(), _simd => {
            let (mut nearest, mut farthest) = (i32::MAX, 0);
            for part in depths {
                for &depth in part {
                    (nearest, farthest) = (nearest.min(exponent(depth)), farthest.max(exponent(depth)));
                }
            }
            (nearest, farthest)
        })
    }

    pub(super) fn join(a: Span, b: Span) -> Span {
        (a.0.min(b.0), a.1.max(b.1))
    }

    /// Counts down from the farthest depth. The nearest band takes whatever is left.
    pub(super) fn over((nearest, farthest): Span) -> Self {
        let nearest = nearest.clamp((farthest + 1 - MOST_BANDS).max(0), farthest);
        Self { nearest, count: (farthest - nearest + 1) as u32 }
    }

    #[inline(always)]
    pub(super) fn of(self, depth: f32) -> u32 {
        (exponent(depth) - self.nearest).max(0) as u32
    }
}

/// Negative for depths behind the eye.
#[inline(always)]
fn exponent(depth: f32) -> i32 {
    depth.to_bits().cast_signed() >> (f32::MANTISSA_DIGITS - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_double_in_depth_and_the_nearest_takes_the_rest() {
        let bands_of = |depths: &[f32]| {
            let bands = Bands::over(Bands::span_of(std::iter::once(depths)));
            (bands.count, depths.iter().map(|&depth| bands.of(depth)).collect::<Vec<_>>())
        };
        assert_eq!(bands_of(&[5.0, 7.9, 8.0, 40.0]), (4, vec![0, 0, 1, 3]));
        assert_eq!(bands_of(&[-3.0, 0.0, 1.0, 2.0, 32768.0]), (16, vec![0, 0, 0, 1, 15]));
        assert_eq!(bands_of(&[-3.0, -1e-40]).1, [0, 0]);
    }
}
