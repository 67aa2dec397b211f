//! Moves the origin, so that coordinates stay small around a camera that travels far.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::Scene;
use super::places::Places;
use super::rows::TransformRow;
use crate::SceneError;
use crate::range::check_range;

/// Keeps what a [shift](Scene::shift_origin) rounds off one position, so that what is left far behind comes
/// back to exactly where it was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unrounded(DVec3);

impl Unrounded {
    /// `position` less `offset`.
    #[inline]
    pub fn shift(&mut self, position: Vec3, offset: Vec3) -> Vec3 {
        // If they differ, it has been moved since.
        let exact = if self.0.as_vec3() == position { self.0 } else { position.as_dvec3() };
        self.0 = exact - offset.as_dvec3();
        self.0.as_vec3()
    }
}

impl Scene {
    /// The sum of all [shifts](Self::shift_origin): where the origin now is, seen from where it first was.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Makes `offset` the origin, by subtracting it from the position of every object, light, particle
    /// and probe. Subtract it from your cameras, and the picture stays as it was.
    ///
    /// Nothing counts as having moved: there is no motion blur, and no shadow map is drawn again. Edits that are
    /// queued are applied first. It takes time in proportion to the scene, on all workers.
    ///
    /// ```
    /// use renderq_renderer::{glam::*, *};
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// # let mut camera = Camera::looking_at(Vec3::X * 5000.0, Vec3::ZERO);
    /// let eye = camera.transform.translation;
    /// if eye.length() > 2000.0 {
    ///     scene.shift_origin(eye.round().into())?;
    ///     camera.transform.translation -= eye.round();
    /// }
    /// # Ok::<(), SceneError>(())
    /// ```
    pub fn shift_origin(&mut self, offset: Vec3) -> Result<(), SceneError> {
        let _span = tracing::info_span!("shift origin").entered();
        check_range("origin", (self.origin + offset.as_dvec3()).as_vec3().as_ref())?;
        if !self.is_applying_queued {
            self.apply_queued();
        }
        self.origin += offset.as_dvec3();
        let in_world_space = self.shift_renderables(offset);
        self.shift_objects(offset, &in_world_space);
        self.lights.shift_origin(offset);

        let places = Places::new(&self.objects, &self.materials, &self.geometries, &self.poses);
        // What has begun to mirror has moved, so the next refit notes it.
        let shifted = self.graph.shift_origin(offset, &places.refitting(&Default::default()));
        shifted.expect("the scene checks numbers when it is edited");
        Ok(())
    }

    /// Returns for each geometry whether its renderable has shifted it.
    fn shift_renderables(&mut self, offset: Vec3) -> Vec<bool> {
        let geometries = &mut self.geometries;
        let renderables = geometries.renderables.values_mut().iter_mut();
        let have_shifted: Vec<_> =
            renderables.map(|it| it.as_mut().is_some_and(|it| it.renderable.shift_origin(offset))).collect();
        let has_shifted = |geometry| {
            geometries.arena.slots.handle_at(geometry).is_some()
                && have_shifted[geometries.source(geometry).renderable.index() as usize]
        };
        let shifted: Vec<_> = (0..geometries.bounds.len() as u32).map(has_shifted).collect();
        for (bounds, _) in geometries.bounds.iter_mut().zip(&shifted).filter(|(_, has_shifted)| **has_shifted) {
            bounds.center -= offset;
        }
        shifted
    }

    fn shift_objects(&mut self, offset: Vec3, in_world_space: &[bool]) {
        let objects = &mut self.objects;
        let (slots, outlines, count) = (&objects.slots, &objects.outlines, objects.outlines.len());
        // The other rows are free, or are joints, which are in their objects' space.
        let is_shifted =
            |slot: u32| slots.handle_at(slot).is_some() && !in_world_space[outlines[slot as usize].geometry() as usize];
        objects.unrounded.resize(count, Unrounded::default());
        let rows = objects.transforms.rows.par_iter_mut().zip(&mut objects.unrounded).enumerate().with_min_len(4096);
        rows.filter(|&(slot, _)| is_shifted(slot as u32)).for_each(|(_, (row, unrounded))| {
            let mut transform = row.unpack();
            transform.translation = unrounded.shift(transform.translation.into(), offset).into();
            *row = TransformRow::unchecked(transform);
        });
        self.changes.shifted.extend((0..count as u32).filter(|&slot| is_shifted(slot)));
        self.changes.shift += offset;
    }
}
