//! Axis-aligned boxes.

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

    /// The origin alone. Unlike [`Self::EMPTY`] it is valid, so it serves for what has no extent.
    pub const ZERO: Self = Self { center: Vec3::ZERO, half_size: Vec3::ZERO };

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
