//! Finds objects by where they are, for picking and gameplay.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use renderq_culling::{Hit, ItemId, Ray};

use super::Scene;
use crate::{Casting, Culler, Layers, ObjectHandle};

/// An object, and how far away its bounds begin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectHit {
    /// The object.
    pub object: ObjectHandle,
    /// It is 0 from inside them.
    pub distance: f32,
}

/// Questions about where a scene's objects are. Any number of threads can ask at once.
///
/// They go by bounds, since a scene keeps no vertices. They don't find lines or particles, nor objects that
/// are hidden, are only a shadow, or have [yet to appear](Scene::is_resident).
///
/// ```
/// use renderq_renderer::{culling::*, glam::*, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// # let (cube, grey) = (scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?, scene.add_material(StandardMaterial::default())?);
/// let object = scene.insert(Object::new(cube, grey, Affine3A::from_translation(Vec3::X * 5.0)))?;
///
/// let queries = scene.queries();
/// let first = queries.along(Ray::new(Vec3::ZERO, Vec3::X), Layers::ALL).next();
/// assert_eq!(first, Some(ObjectHit { object, distance: 4.5 }));
/// assert_eq!(queries.within(&Sphere::new(Vec3::ZERO, 4.0), Layers::ALL), []);
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Queries<'a>(&'a Scene);

impl Scene {
    /// Brings the graph up to date with the edits so far, which the next frame then need not do.
    pub fn queries(&mut self) -> Queries<'_> {
        self.refit_early();
        Queries(self)
    }
}

impl<'a> Queries<'a> {
    /// The objects whose world-space bounds `region` sees: an [`Aabb`](crate::Aabb), a sphere, a frustum
    /// or any other.
    pub fn within(self, region: &dyn Culler, layers: Layers) -> Vec<ObjectHandle> {
        let mut found = Vec::new();
        self.0
            .graph
            .for_each(region, layers, |item| found.extend(self.is_tangible(item.id).then(|| self.handle(item.id))));
        found
    }

    /// All objects, from the one whose world-space bounds are nearest. It searches only as far as it is read.
    pub fn nearest(self, point: Vec3, layers: Layers) -> impl Iterator<Item = ObjectHit> + use<'a> {
        let hits = self.0.graph.nearest(point, layers).filter(move |hit| self.is_tangible(hit.id));
        hits.map(move |Hit { id, distance }| ObjectHit { object: self.handle(id), distance })
    }

    /// The objects whose own boxes `ray` meets, the nearest first. Those boxes turn with their objects.
    /// It searches only as far as it is read.
    pub fn along(self, ray: Ray, layers: Layers) -> impl Iterator<Item = ObjectHit> + use<'a> {
        // An object's own box lies within its world-space one, so no later hit can come before one that is due.
        let (mut rough, mut exact) =
            (self.0.graph.along(ray, layers).filter(move |hit| self.is_tangible(hit.id)).peekable(), BinaryHeap::new());
        std::iter::from_fn(move || {
            let is_due = |exact: &BinaryHeap<_>, next: f32| {
                exact.peek().is_some_and(|&Reverse((bits, _))| bits < next.to_bits())
            };
            while let Some(hit) = rough.next_if(|next| !is_due(&exact, next.distance)) {
                exact.extend(self.refine(ray, hit).map(|distance| Reverse((distance.to_bits(), hit.id))));
            }
            exact.pop().map(|Reverse((bits, id))| ObjectHit { object: self.handle(id), distance: f32::from_bits(bits) })
        })
    }

    fn refine(self, ray: Ray, Hit { id: ItemId(slot), distance }: Hit) -> Option<f32> {
        let places = self.0.places();
        let (row, outline) = places.fetch(slot);
        let transform = row.unpack();
        let relative = Ray { origin: ray.origin - Vec3::from(transform.translation), ..ray };
        let local = relative.transformed(&glam::Affine3A::from_mat3(transform.matrix3.inverse().into()));
        // What is flattened or displaced has no box of its own.
        if !local.origin.is_finite() || !local.direction.is_finite() || places.margin(slot) > 0.0 {
            return Some(distance);
        }
        local.distance_to(&places.in_own_space(slot, outline)).map(|own| own.max(distance).abs())
    }

    fn is_tangible(self, ItemId(slot): ItemId) -> bool {
        let Scene { objects, geometries, .. } = self.0;
        objects.records[slot as usize].casting != Casting::ShadowOnly
            && geometries
                .renderable(geometries.source(objects.outlines[slot as usize].geometry()).renderable)
                .is_tangible()
    }

    fn handle(self, id: ItemId) -> ObjectHandle {
        self.0.object_numbered(id.0).expect("the graph holds only live objects")
    }
}
