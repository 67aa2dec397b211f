//! Draws a picture for each plane of the mirrors that a view sees. Each view has its own array of
//! them, so that split screens and mirrors in mirrors all show their own.

use glam::{UVec2, UVec4, Vec2, Vec3};
use wgpu::{TextureFormat, TextureUsages};

use crate::*;

/// `mirrors`: how the pictures of [`Mirror`]s and [`Water`] are drawn.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Mirrors {
    /// The most planes that get a picture in one view. Less prominent ones mirror only the sky.
    pub most_planes: u32,
    /// The size of a picture, as a share of the view's, up to 1.
    #[serde(deserialize_with = "crate::non_negative")]
    pub resolution: f32,
}

impl Default for Mirrors {
    fn default() -> Self {
        Self { most_planes: 4, resolution: 1.0 }
    }
}

impl Mirrors {
    /// The node `mirrors`, which supplies what `renderq::reflection` reads.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("mirrors", Self::default());
        resources.add("mirror table", PerView::Buffer);
        resources.add("mirror pictures", PerView::TextureArray);
        let node = Node::pass("mirrors", MirrorPass).reads(["mirrors"]).writes(["mirror table", "mirror pictures"]);
        node.only_if(|scene| scene.uses_step(RenderingStep::ReflectionRefraction)).switchable(true)
    }
}

#[derive(Clone, Copy)]
pub(super) struct SeenMirror {
    pub(super) plane: Plane,
    pub(super) layers: Layers,
    /// The corners of the part of the view that it can cover, as UVs.
    pub(super) outline: [Vec2; 2],
    pub(super) importance: f32,
}

/// The mirrors that one view sees in one frame.
#[derive(Default)]
pub(super) struct SeenMirrors {
    frame: u64,
    /// With the layer and the request of each that has a picture.
    planes: Vec<(SeenMirror, Option<(u32, Ticket)>)>,
    /// Objects' numbers, and their places in `planes`.
    objects: Vec<(u32, usize)>,
    ranking: Vec<usize>,
    layers: Vec<Target>,
    array: Option<wgpu::TextureView>,
    /// For each layer, a name under which its view keeps its state when the array is made anew.
    names: Vec<u64>,
}

impl SeenMirrors {
    pub(super) fn add(&mut self, frame: u64, object: u32, new: SeenMirror) {
        self.begin(frame);
        let is_same = |(old, _): &(SeenMirror, _)| {
            let tolerance = 1e-4 + 1e-6 * new.plane.point.length();
            old.layers == new.layers
                && old.plane.normal.abs_diff_eq(new.plane.normal, 1e-4)
                && old.plane.distance_to(new.plane.point).abs() < tolerance
        };
        let place = self.planes.iter().position(is_same).unwrap_or(self.planes.len());
        match self.planes.get_mut(place) {
            Some((old, _)) => {
                old.outline = [old.outline[0].min(new.outline[0]), old.outline[1].max(new.outline[1])];
                old.importance = old.importance.max(new.importance);
            }
            None => self.planes.push((new, None)),
        }
        self.objects.push((object, place));
    }

    fn begin(&mut self, frame: u64) {
        if std::mem::replace(&mut self.frame, frame) != frame {
            self.planes.clear();
            self.objects.clear();
        }
    }

    fn make_room(&mut self, device: &wgpu::Device, size: UVec2, layers: usize) {
        let fits = self.layers.len() >= layers && self.layers.first().is_none_or(|layer| layer.size() == size);
        if self.array.is_none() || !fits {
            let extent = if layers == 0 { glam::UVec3::ONE } else { size.extend(layers as u32) };
            let (texture, array) = new_array(device, extent);
            self.layers = (0..layers as u32).map(|layer| Target::layer(&texture, layer, 0)).collect();
            self.array = Some(array);
            self.names.resize_with(self.names.len().max(layers), || !crate::handle::unique_number());
        }
    }
}

fn new_array(device: &wgpu::Device, extent: glam::UVec3) -> (wgpu::Texture, wgpu::TextureView) {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    gpu::texture_array(device, "mirror pictures", extent, TextureFormat::Rgba16Float, usage)
}

/// The view from behind `plane`. Each point of the plane keeps its place in the picture.
fn mirrored(view: &View, plane: Plane, target: Target) -> View {
    let projection =
        view.camera.projection.matrix(view.target.aspect()).map_or(view.camera.projection, Projection::Custom);
    view.light_from(Camera { transform: plane.reflection() * view.camera.transform, projection }, target)
}

struct MirrorPass;

impl RenderingPass for MirrorPass {
    fn plan(&self) -> PassPlan {
        let (inputs, outputs) = (vec![Input::value::<Mirrors>("settings")], vec![Output::PerView; 2]);
        PassPlan { inputs, outputs, ..PassPlan::default() }
    }

    fn request_views(&self, ViewRequests { sight, own, wishes, .. }: &mut ViewRequests<'_>) {
        let (Some(settings), seen, device) =
            (sight.input::<Mirrors>(0), own.get::<SeenMirrors>(), sight.scene.device())
        else {
            return;
        };
        seen.begin(sight.frame);
        let SeenMirrors { planes, ranking, .. } = seen;
        ranking.clear();
        ranking.extend(0..planes.len());
        ranking.sort_unstable_by(|&a, &b| planes[b].0.importance.total_cmp(&planes[a].0.importance).then(a.cmp(&b)));
        if !wishes.may_nest() {
            wishes.forgo_too_deep(ranking.len());
            ranking.clear();
        }
        let most = settings.most_planes.min(device.limits().max_texture_array_layers) as usize;
        wishes.forgo(ranking.len().saturating_sub(most));
        ranking.truncate(most);

        let whole = sight.view.target.size();
        let size = (whole.as_vec2() * settings.resolution.min(1.0)).as_uvec2().max(UVec2::ONE);
        seen.make_room(device, size, seen.ranking.len());
        let needed = sight.view.region.map_or([UVec2::ZERO, whole], |region| [region.origin, region.end()]);
        let [least, most] = needed.map(|corner| corner.as_vec2() / whole.as_vec2());
        for (layer, &place) in seen.ranking.iter().enumerate() {
            let (SeenMirror { plane, layers, outline, importance }, picture) = &mut seen.planes[place];
            *outline = [outline[0].max(least), outline[1].min(most)];
            let corners = [(outline[0] * size.as_vec2()).floor(), (outline[1] * size.as_vec2()).ceil()];
            // A little in front, or the back of a double-sided mirror would hide its own picture.
            let clearance = 1e-3 + 2e-5 * plane.distance_to(sight.eye()).abs() + 1e-6 * plane.point.length();
            let view = View {
                clip_plane: Some(Plane { point: plane.point + plane.normal * clearance, ..*plane }),
                region: Some(Rect::between(corners[0].as_uvec2(), corners[1].as_uvec2())),
                layers: *layers,
                history: Some(seen.names[layer]),
                ..mirrored(sight.view, *plane, seen.layers[layer].clone())
            };
            *picture = Some((layer as u32, wishes.request(*importance, [view])));
        }
    }

    fn typical_views(&self, scene: &Scene, view: &View) -> Vec<View> {
        let target = Target::layer(&new_array(scene.device(), glam::UVec3::ONE).0, 0, 0);
        let once = mirrored(view, Plane { point: Vec3::ZERO, normal: Vec3::Z }, target.clone());
        vec![once, view.light_from(view.camera, target)]
    }

    /// The number of objects that have a picture, and then three vectors for each, in their order.
    fn supply(&self, Supply { own, outputs, verdicts, .. }: &mut Supply<'_>) {
        let ([table, pictures], seen) = (outputs, own.get::<SeenMirrors>()) else { return };
        pictures.texture = seen.array.clone();
        seen.objects.sort_unstable();
        table.push(&[UVec4::ZERO]);
        for &(object, place) in &seen.objects {
            if let (SeenMirror { plane, outline, .. }, Some((layer, ticket))) = seen.planes[place]
                && verdicts.is_granted(ticket)
            {
                table.words[0] += 1;
                table.push(&[object, layer, 0, 0]);
                table.push(&outline);
                table.push(&[plane.normal.extend(0.0)]);
            }
        }
    }
}
