//! Axis-aligned boxes, one at a time and sixteen at a time.

use fearless_simd::{Simd, f32x16, prelude::*};
use glam::{Affine3A, Vec3, Vec3A};

/// An axis-aligned box.
///
/// It is kept as a centre and a half size, not as corners, so that boxes of different sizes around
/// one point have exactly one centre, and sorting by depth cannot make them flicker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The middle.
    pub center: Vec3,
    /// Half of the edge lengths.
    pub half_size: Vec3,
}

impl Aabb {
    /// The box that holds nothing, from which unions start. It is not [valid](Self::is_valid).
    pub const EMPTY: Self = Self { center: Vec3::ZERO, half_size: Vec3::MIN };

    /// How far from the origin a valid box may reach, which leaves sums room not to overflow.
    pub const REACH: f32 = 1e37;

    /// The box with these edge lengths around `center`.
    pub fn from_center_size(center: Vec3, size: Vec3) -> Self {
        Self { center, half_size: size.abs() / 2.0 }
    }

    /// The box between two corners, rounded outwards.
    #[inline]
    pub fn from_min_max(min: Vec3, max: Vec3) -> Self {
        let center = min * 0.5 + max * 0.5;
        let half_size = (max - center).max(center - min);
        let falls_short = (center - half_size).cmpgt(min) | (center + half_size).cmplt(max);
        Self { center, half_size: Vec3::select(falls_short, half_size * (1.0 + f32::EPSILON), half_size) }
    }

    /// The smallest box around `points`, if there are any.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let corners = points.into_iter().map(|point| (point, point)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        corners.map(|(min, max)| Self::from_min_max(min, max))
    }

    /// Whether its size is not negative and it lies within [`Self::REACH`], which rules out NaN.
    #[inline]
    pub fn is_valid(&self) -> bool {
        // Not through `Vec3A`: putting a `Vec3` back into a register stalls on the stack.
        let reach = self.center.abs() + self.half_size;
        (self.half_size.cmpge(Vec3::ZERO) & reach.cmple(Vec3::splat(Self::REACH))).all()
    }

    /// The corner with the least coordinates.
    #[inline]
    pub fn min(&self) -> Vec3 {
        self.center - self.half_size
    }

    /// The corner with the greatest coordinates.
    #[inline]
    pub fn max(&self) -> Vec3 {
        self.center + self.half_size
    }

    /// The edge lengths.
    #[inline]
    pub fn size(&self) -> Vec3 {
        self.half_size * 2.0
    }

    /// The eight corners. Bits 0, 1 and 2 of an index choose the greater x, y and z.
    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|bits| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max(), self.min()))
    }

    /// The square of the distance from its centre to a corner.
    #[inline]
    pub fn radius_squared(&self) -> f32 {
        self.half_size.length_squared()
    }

    /// The square of the distance from `point` to its nearest point.
    #[inline]
    pub fn distance_squared(&self, point: Vec3) -> f32 {
        (self.min() - point).max(point - self.max()).max(Vec3::ZERO).length_squared()
    }

    /// Whether no part of `other` is outside.
    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (self.min().cmple(other.min()) & other.max().cmple(self.max())).all()
    }

    /// The smallest box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self::from_min_max(self.min().min(other.min()), self.max().max(other.max()))
    }

    /// The smallest box around this one after any affine transform, mirrors and shears included.
    #[inline]
    pub fn transformed(&self, transform: &Affine3A) -> Self {
        Self {
            center: transform.transform_point3a(self.center.into()).into(),
            half_size: (transform.matrix3.abs() * Vec3A::from(self.half_size)).into(),
        }
    }
}

/// Sixteen boxes as a structure of arrays, the unit that SIMD tests work on.
///
/// It always comes with a mask of the lanes in use. The other lanes hold leftovers.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Boxes {
    /// The centres, by axis and then by lane.
    pub center: [[f32; Self::LANES]; 3],
    /// The half sizes, by axis and then by lane.
    pub half_size: [[f32; Self::LANES]; 3],
}

impl Boxes {
    /// The number of boxes.
    pub const LANES: usize = 16;

    /// [`Aabb::EMPTY`] in every lane.
    pub const EMPTY: Self = Self { center: [[0.0; Self::LANES]; 3], half_size: [[f32::MIN; Self::LANES]; 3] };

    /// The box in one lane.
    #[inline]
    pub fn get(&self, lane: usize) -> Aabb {
        let vector = |axes: &[[f32; Self::LANES]; 3]| Vec3::new(axes[0][lane], axes[1][lane], axes[2][lane]);
        Aabb { center: vector(&self.center), half_size: vector(&self.half_size) }
    }

    /// Replaces the box in one lane.
    #[inline]
    pub fn set(&mut self, lane: usize, bounds: Aabb) {
        for axis in 0..3 {
            self.center[axis][lane] = bounds.center[axis];
            self.half_size[axis][lane] = bounds.half_size[axis];
        }
    }

    /// The least and the greatest coordinates along one axis.
    #[inline(always)]
    pub fn along<S: Simd>(&self, simd: S, axis: usize) -> (f32x16<S>, f32x16<S>) {
        let center = f32x16::load_array_ref(simd, &self.center[axis]);
        let half_size = f32x16::load_array_ref(simd, &self.half_size[axis]);
        (center - half_size, center + half_size)
    }

    /// Each [`Aabb::radius_squared`], rounded as that is.
    #[inline(always)]
    pub(crate) fn radii_squared<S: Simd>(&self, simd: S) -> f32x16<S> {
        let mut sum = f32x16::splat(simd, 0.0);
        for half_sizes in &self.half_size {
            let half_size = f32x16::load_array_ref(simd, half_sizes);
            sum += half_size * half_size;
        }
        sum
    }

    /// Each [`Aabb::distance_squared`], rounded as that is. With `FARTHEST`, the same to the farthest point.
    #[inline(always)]
    pub(crate) fn distances_squared<S: Simd, const FARTHEST: bool>(&self, simd: S, point: Vec3) -> f32x16<S> {
        let mut sum = f32x16::splat(simd, 0.0);
        for axis in 0..3 {
            let (min, max) = self.along(simd, axis);
            let (start, end) = (min - point[axis], max - point[axis]);
            let gap = if FARTHEST { end.max(-start) } else { start.max(-end).max(0.0) };
            sum += gap * gap;
        }
        sum
    }

    /// Copies those of the chosen lanes of `new` that are [valid](Aabb::is_valid), and returns them.
    #[inline(always)]
    pub(crate) fn take_valid<S: Simd>(simd: S, blocks: &mut [Self], new: &[Self], lanes: u64) -> u64 {
        let (load, mut taken) = (
            #[inline(always)]
            |axis: &[f32; Self::LANES]| f32x16::load_array_ref(simd, axis),
            0,
        );
        for (index, (old, new)) in blocks.iter_mut().zip(new).enumerate() {
            let mut valid = fearless_simd::mask32x16::from_bitmask(simd, block_lanes(lanes, index).into());
            for (center, half_size) in new.center.iter().zip(&new.half_size) {
                valid &= load(half_size).simd_ge(0.0) & (load(center).abs() + load(half_size)).simd_le(Aabb::REACH);
            }
            for axis in 0..3 {
                old.center[axis] = valid.select(load(&new.center[axis]), load(&old.center[axis])).to_array();
                old.half_size[axis] = valid.select(load(&new.half_size[axis]), load(&old.half_size[axis])).to_array();
            }
            taken |= valid.to_bitmask() << (index * Self::LANES);
        }
        taken
    }

    /// The greatest [`Aabb::radius_squared`] among the chosen lanes of up to four blocks.
    #[inline(always)]
    pub(crate) fn largest<S: Simd>(simd: S, blocks: &[Self], lanes: u64) -> f32 {
        let mut largest = f32x16::splat(simd, 0.0);
        for (index, block) in blocks.iter().enumerate() {
            let chosen = fearless_simd::mask32x16::from_bitmask(simd, block_lanes(lanes, index).into());
            largest = chosen.select(largest.max(block.radii_squared(simd)), largest);
        }
        largest.reduce_max()
    }

    /// The box around the chosen lanes of up to four blocks.
    #[inline(always)]
    pub(crate) fn union<S: Simd>(simd: S, blocks: &[Self], lanes: u64) -> Aabb {
        let (mut union_min, mut union_max) = (Vec3::ZERO, Vec3::ZERO);
        for axis in 0..3 {
            let (mut least, mut greatest) = Self::EMPTY.along(simd, axis);
            for (index, block) in blocks.iter().enumerate() {
                let chosen = fearless_simd::mask32x16::from_bitmask(simd, block_lanes(lanes, index).into());
                let (min, max) = block.along(simd, axis);
                least = chosen.select(least.min(min), least);
                greatest = chosen.select(greatest.max(max), greatest);
            }
            (union_min[axis], union_max[axis]) = (least.reduce_min(), greatest.reduce_max());
        }
        Aabb::from_min_max(union_min, union_max)
    }
}

/// The part of a cluster's lane mask that belongs to one of its blocks.
#[inline(always)]
pub(crate) fn block_lanes(lanes: u64, block: usize) -> u16 {
    (lanes >> (block * Boxes::LANES)) as u16
}

/// The positions of the bits that are set in `mask`, lowest first.
#[inline(always)]
pub fn set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut rest = mask.into();
    std::iter::from_fn(move || {
        let lowest = (rest != 0).then(|| rest.trailing_zeros() as usize);
        rest &= rest.wrapping_sub(1);
        lowest
    })
}
