//! Keyframes, and the values between them.

use std::ops::Range;
use std::sync::Arc;

use crate::glam::{Quat, Vec4};

pub(crate) struct ClipData {
    pub(crate) name: Option<String>,
    pub(crate) duration: f32,
    pub(crate) tracks: Vec<Track>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the slope before it, its own, and the slope after.
    Cubic,
}

/// One property of one node.
#[derive(Clone, PartialEq)]
pub(crate) struct Property {
    pub(crate) node: usize,
    /// Among the model's animated values.
    pub(crate) place: Range<usize>,
    pub(crate) is_rotation: bool,
}

pub(crate) struct Track {
    pub(crate) property: Property,
    pub(crate) interpolation: Interpolation,
    /// At least one, in order.
    pub(crate) times: Arc<[f32]>,
    pub(crate) values: Arc<[f32]>,
}

/// Where a time falls among keys.
#[derive(Clone, Copy)]
struct Moment {
    keys: [usize; 2],
    /// How far from the first to the second, and how many seconds they are apart.
    share: f32,
    span: f32,
}

impl Moment {
    fn among(times: &[f32], time: f32) -> Self {
        let next = times.partition_point(|&key| key <= time);
        let keys = [next.saturating_sub(1), next.min(times.len() - 1)];
        let span = times[keys[1]] - times[keys[0]];
        Self { keys, span, share: if span > 0.0 { (time - times[keys[0]]) / span } else { 0.0 } }
    }
}

impl ClipData {
    /// Overwrites the values that it has tracks for. Before its first key and after its last, those hold.
    pub(super) fn sample(&self, time: f32, values: &mut [f32]) {
        for tracks in self.tracks.chunk_by(|a, b| Arc::ptr_eq(&a.times, &b.times)) {
            let moment = Moment::among(&tracks[0].times, time);
            tracks.iter().for_each(|track| track.sample(moment, &mut values[track.property.place.clone()]));
        }
    }
}

impl Track {
    #[inline]
    fn sample(&self, Moment { keys: [from, to], share: t, span }: Moment, out: &mut [f32]) {
        let width = out.len();
        let value = |index: usize| &self.values[index * width..][..width];
        match self.interpolation {
            Interpolation::Step => out.copy_from_slice(value(from)),
            Interpolation::Linear => return self.property.blend(value(from), value(to), t, out),
            Interpolation::Cubic => {
                let (t2, t3) = (t * t, t * t * t);
                let weights =
                    [2.0 * t3 - 3.0 * t2 + 1.0, span * (t3 - 2.0 * t2 + t), span * (t3 - t2), 3.0 * t2 - 2.0 * t3];
                let terms = [3 * from + 1, 3 * from + 2, 3 * to, 3 * to + 1].map(value);
                for (axis, out) in out.iter_mut().enumerate() {
                    *out = terms.iter().zip(weights).map(|(term, weight)| term[axis] * weight).sum();
                }
            }
        }
        if self.property.is_rotation {
            unit_rotation(Vec4::from_slice(out)).write_to_slice(out);
        }
    }
}

/// Quantised keys, and the curves between keys, are not quite of unit length.
#[inline]
pub(crate) fn unit_rotation(quaternion: Vec4) -> Quat {
    Quat::from_vec4(quaternion.normalize_or(Vec4::W))
}

impl Property {
    /// A rotation takes the shortest way, at an even speed.
    #[inline]
    pub(super) fn blend(&self, from: &[f32], to: &[f32], share: f32, out: &mut [f32]) {
        if self.is_rotation {
            slerp(Vec4::from_slice(from), Vec4::from_slice(to), share).write_to_slice(out);
        } else {
            out.iter_mut().zip(from.iter().zip(to)).for_each(|(out, (from, to))| *out = from + (to - from) * share);
        }
    }
}

/// Neighbouring keys are rarely far apart, and there a series takes the place of the sines.
#[inline]
fn slerp(from: Vec4, to: Vec4, share: f32) -> Quat {
    let cosine = from.dot(to);
    let (to, gap) = (to * cosine.signum(), cosine.abs() - 1.0);
    if gap.abs() > 0.05 {
        return unit_rotation(from).slerp(unit_rotation(to), share).normalize();
    }
    let weight = |t: f32| t * (1.0 + (t * t - 1.0) * (gap * (1.0 / 3.0)) * (1.0 + (t * t - 4.0) * (gap * 0.1)));
    Quat::from_vec4((from * weight(1.0 - share) + to * weight(share)).normalize())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::glam::Vec3;

    #[test]
    fn rotations_at_any_angle_are_blended_at_an_even_speed() {
        for (angle, share) in (0..310).flat_map(|step| [0.1, 0.3, 0.8].map(|share| (step as f32 / 100.0, share))) {
            let turned = |angle: f32| Vec4::from(Quat::from_axis_angle(Vec3::ONE.normalize(), 0.5 + angle));
            assert!(
                Vec4::from(slerp(turned(0.0), -turned(angle), share)).abs_diff_eq(turned(angle * share), 1e-5),
                "{angle}"
            );
        }
    }
}
