//! Cuts a view into slices of depth, each with a map of the sun's shadows.

use glam::{DMat2, DMat4, DVec2, DVec3, Vec3, Vec4Swizzles};

use super::map::Subject;
use super::{MOST_CASCADES, Shadows};
use crate::Sight;

/// How much farther each slice ends than the one before it.
const GROWTH: f32 = 3.0;
/// From this share of its end, a slice fades into the next. As in `shadows.wesl`.
const FADE_FROM: f32 = 0.85;

#[derive(Clone, Copy, Default)]
pub(super) struct Splits {
    /// The depth at which the first slice begins, and how far beyond that each slice ends.
    pub(super) start: f32,
    pub(super) ends: [f32; MOST_CASCADES],
    pub(super) count: usize,
    projection: DMat4,
    /// The camera's scale along its axis, and its greatest.
    scales: (f32, f32),
}

impl Splits {
    pub(super) fn new(sight: &Sight<'_>, settings: &Shadows) -> Self {
        let (lighting, camera) = (sight.scene.lighting(), sight.view.camera);
        let has_sun = lighting.sun != Vec3::ZERO && lighting.sun_direction.try_normalize().is_some();
        let has_shadows = lighting.sun_shadows && has_sun && settings.distance > 0.0;
        let Some(projection) = camera.projection.matrix(sight.view.target.aspect()).ok().filter(|_| has_shadows) else {
            return Self::default();
        };
        // Rounded, or the size of a texel would tremble as the camera turns.
        let axes = [0, 1, 2].map(|axis| camera.transform.matrix3.col(axis).length());
        let axes = Vec3::from(axes.map(|scale| ((scale.log2() * 256.0).round() / 256.0).exp2()));
        let [near, far] = [1.0, 0.0].map(|depth| {
            let point = projection.as_dmat4().inverse() * glam::DVec4::new(0.0, 0.0, depth, 1.0);
            (-point.z / point.w.max(1e-30)) as f32 * axes.z
        });
        let reach = settings.distance.min(far - near).min(1e9);
        let mut count = (settings.cascades as usize).clamp(1, MOST_CASCADES);
        let (is_parallel, mut start) = (projection.row(3).xyz() == Vec3::ZERO, near);
        if is_parallel {
            // Such a camera may stand anywhere along its axis, so the slices go where the objects are.
            // They move by whole slices, which changes no map.
            let slice = reach / count as f32;
            let wanted = sight.mean_depth().map_or(near, |mean| ((mean - reach / 2.0) / slice).round() * slice);
            start = wanted.min(far - reach).max(near);
        } else {
            // A short view, such as that of a player's hands, needs no finer slices than a long one has.
            let spared = (settings.distance / reach).log(GROWTH) as usize;
            count = count.saturating_sub(spared).max(1);
        }
        // Without perspective, the far slices need as much detail as the near ones.
        let ends = std::array::from_fn(|slice| match (count.saturating_sub(slice + 1), is_parallel) {
            (beyond, true) => reach * (count - beyond) as f32 / count as f32,
            (beyond, false) => reach / GROWTH.powi(beyond as i32),
        });
        Self { start, ends, count, projection: projection.as_dmat4(), scales: (axes.z, axes.max_element()) }
    }

    /// The ball around a slice. It is measured in camera space, so it keeps its size as the camera turns.
    pub(super) fn subject(&self, slice: usize, sight: &Sight<'_>) -> Option<Subject> {
        let end = *self.ends[..self.count].get(slice)?;
        let from = slice.checked_sub(1).map_or(0.0, |before| self.ends[before] * FADE_FROM);
        let [near, far] = [from, end].map(|depth| self.corners(f64::from((self.start + depth) / self.scales.0)));
        let transform = sight.view.camera.transform.as_daffine3();
        let corners = near.into_iter().chain(far);
        if !sight.may_see(corners.clone().map(|corner| transform.transform_point3(corner).as_vec3())) {
            return None;
        }
        // On the line between the middles of its ends, where both are as far away if that can be.
        let [near_middle, far_middle] = [near, far].map(|corners| corners.iter().sum::<DVec3>() / 4.0);
        let widening = far[0].distance_squared(far_middle) - near[0].distance_squared(near_middle);
        let share = 0.5 + 0.5 * widening / near_middle.distance_squared(far_middle).max(1e-30);
        let center = near_middle.lerp(far_middle, share.clamp(0.0, 1.0));
        let radius = corners.map(|corner| corner.distance(center)).fold(0.0, f64::max) as f32 * self.scales.1;
        let sun_direction = sight.scene.lighting().sun_direction;
        Some(Subject::Sunlit {
            center: transform.transform_point3(center),
            origin: sight.scene.origin(),
            radius,
            sun_direction,
        })
    }

    /// The points at a depth that show at the corners of the picture, in camera space.
    fn corners(&self, depth: f64) -> [DVec3; 4] {
        let [x, y, w] = [0, 1, 3].map(|row| self.projection.row(row));
        [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].map(|(across, up)| {
            let (a, b) = (x - w * across, y - w * up);
            let known = DVec2::new(a.z * depth - a.w, b.z * depth - b.w);
            (DMat2::from_cols(a.xy(), b.xy()).transpose().inverse() * known).extend(-depth)
        })
    }
}
