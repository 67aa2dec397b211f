//! Axis-aligned boxes, sixteen at a time.

use fearless_simd::{Simd, f32x16, prelude::*};
use glam::Vec3;

use crate::Aabb;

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
