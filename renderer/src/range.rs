//! The numbers that the renderer accepts.

use glam::{Affine3A, Vec3, Vec3A};

use crate::SceneError;

/// The largest magnitude of a coordinate, scale or colour. Products of two stay finite.
pub(crate) const LARGEST: f32 = 1e15;

/// Whether all `values` are numbers that the renderer can compute with.
#[inline]
pub(crate) fn in_range(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & (value.abs() <= LARGEST))
}

/// Refuses `values` by the name `what` unless they are [`in_range`].
#[inline]
pub(crate) fn check_range(what: &'static str, values: &[f32]) -> Result<(), SceneError> {
    if in_range(values) { Ok(()) } else { Err(SceneError::OutOfRange(what)) }
}

/// Whether `value` is in range, and not negative.
pub(crate) fn is_size(value: f32) -> bool {
    (0.0..=LARGEST).contains(&value)
}

/// The nearest point that is in range, even to one that is not a number.
pub(crate) fn clamped(point: Vec3A) -> Vec3 {
    point.max(Vec3A::splat(-LARGEST)).min(Vec3A::splat(LARGEST)).into()
}

/// The same as [`in_range`] of its numbers, without taking them out of their registers.
#[inline]
pub(crate) fn transform_in_range(&Affine3A { matrix3: m, translation }: &Affine3A) -> bool {
    let within = |column: Vec3A| column.abs().cmple(Vec3A::splat(LARGEST));
    (within(m.x_axis) & within(m.y_axis) & within(m.z_axis) & within(translation)).all()
}
