//! Flat surfaces that show the scene as a camera behind them would see it.

use glam::{Vec2, Vec3, Vec4Swizzles};

use super::Reflecting;
use super::pictures::{SeenMirror, SeenMirrors};
use crate::*;

/// How far ripples may read beyond a mirror's outline, as a share of the picture.
const MARGIN: f32 = 0.04;

/// Makes a flat surface mirror the scene in front of it, as strongly as its material mirrors anything.
///
/// The picture is sharp, and gives way to the sky's as the roughness goes from 0.15 to 0.6. Normals
/// that lean away from the plane ripple it. Mirrors in one plane share one view.
///
/// ```
/// use renderq_renderer::{glam::*, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let silver = StandardMaterial { metallic: 1.0, roughness: 0.0, ..Default::default() };
/// let mirror = scene.add_material(Mirror::default().on(silver))?;
/// let pane = scene.add_mesh(&MeshData::rectangle(Vec2::new(1.0, 2.0)))?;
/// scene.insert(Object::new(pane, mirror, Affine3A::IDENTITY))?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mirror {
    /// Its plane, in each object's own space: at first that of [`MeshData::rectangle`].
    pub plane: Plane,
    /// The layers that show in it, if not those of the view that sees it.
    pub layers: Option<Layers>,
}

impl Default for Mirror {
    fn default() -> Self {
        Self { plane: Plane { point: Vec3::ZERO, normal: Vec3::Z }, layers: None }
    }
}

impl Mirror {
    /// A lit standard or custom material that mirrors the scene. This makes a new meta-effect, so
    /// clone the result to vary its parameters.
    pub fn on(self, material: impl Into<Material>) -> Material {
        let material = material.into();
        Material { effects: Reflecting::all(&material.effects, "MIRROR", false).with(self), ..material }
    }
}

impl Effect for Mirror {
    fn step(&self) -> RenderingStep {
        RenderingStep::ReflectionRefraction
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        None
    }

    fn requests_views(&self) -> Asked {
        Asked::PerObject
    }

    /// Only notes the plane. The pass `mirrors` requests the views, once it knows how many there are.
    fn request_views(&self, requester: &Requester, requests: &mut ViewRequests<'_>) {
        let (transform, sight) = (requester.transform, requests.sight);
        let (a, b) = self.plane.normal.normalize_or(Vec3::Z).any_orthonormal_pair();
        let across = transform.transform_vector3(a).cross(transform.transform_vector3(b));
        let normal = (across * across.dot(transform.transform_vector3(self.plane.normal)).signum()).normalize_or_zero();
        let plane = Plane { point: transform.transform_point3(self.plane.point), normal };

        // Seen edge on, it has no pixels, and rounding could put the camera on either side.
        let facing = match sight.clip_from_relative().row(3).xyz() {
            Vec3::ZERO => -normal.dot(sight.depth_axis()),
            _ => plane.distance_to(sight.eye()) / (1.0 + 0.01 * plane.point.length().max(sight.eye().length())),
        };
        if facing > 1e-4 {
            let (layers, importance) = (self.layers.unwrap_or(sight.view.layers), requests.importance);
            let mirror = SeenMirror { plane, layers, outline: outline(requester.bounds, &sight), importance };
            requests.own.get::<SeenMirrors>().add(sight.frame, requester.number, mirror);
        }
    }
}

/// The corners, as UVs, of a rectangle of the picture that holds a box.
fn outline(bounds: Aabb, sight: &Sight<'_>) -> [Vec2; 2] {
    let (mut least, mut most) = (Vec2::MAX, Vec2::MIN);
    for corner in 0..8 {
        let signs = Vec3::from([1, 2, 4].map(|axis| if corner & axis == 0 { -1.0 } else { 1.0 }));
        let clip = sight.clip_from_relative() * (bounds.center - sight.eye() + bounds.half_size * signs).extend(1.0);
        if clip.w <= 0.0 {
            return [Vec2::ZERO, Vec2::ONE];
        }
        let uv = clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5;
        (least, most) = (least.min(uv), most.max(uv));
    }
    [least - MARGIN, most + MARGIN].map(|corner| corner.clamp(Vec2::ZERO, Vec2::ONE))
}
