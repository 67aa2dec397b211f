//! Shadows of the sun and of lights. Each map is a requested view that draws into a tile of one
//! atlas, and only when something in it has changed.

mod atlas;
mod cascades;
mod map;

use std::sync::{Arc, LazyLock};

use glam::{Mat4, UVec2, Vec3, Vec4};
use wgpu::{TextureFormat, TextureUsages};

use crate::*;
use atlas::{Atlas, Owner, Want};
use cascades::Splits;
use map::Subject;

const FORMAT: TextureFormat = TextureFormat::Depth32Float;
const MOST_CASCADES: usize = 4;

/// `shadows`: how the shadows of [the sun](Lighting::sun_shadows) and of [lights](Light::shadow) are drawn.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Shadows {
    /// How far beyond the near plane the sun's shadows reach. An orthographic camera has that much
    /// depth around the objects that it sees.
    #[serde(deserialize_with = "crate::non_negative")]
    pub distance: f32,
    /// The maps that share that distance, from 1 to 4.
    pub cascades: u32,
    /// The side of each in texels, rounded up to a power of two. Small views get smaller ones.
    pub cascade_size: u32,
    /// How many texels a slanted surface is lifted, so that it does not shade itself.
    #[serde(deserialize_with = "crate::non_negative")]
    pub normal_bias: f32,
    /// The most that the atlas grows to. When it is full, the least important maps shrink.
    pub atlas_megabytes: u32,
}

impl Default for Shadows {
    fn default() -> Self {
        Self { distance: 150.0, cascades: 4, cascade_size: 2048, normal_bias: 2.0, atlas_megabytes: 512 }
    }
}

impl Shadows {
    /// The node `shadows`, which runs for scenes that have any. It supplies what `renderq::shadows` reads.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("shadows", Self::default());
        resources.add("shadow maps", PerView::Buffer);
        resources.add("shadow atlas", PerView::DepthArray);
        let node = Node::pass("shadows", ShadowPass).reads(["shadows"]).writes(["shadow maps", "shadow atlas"]);
        node.only_if(Scene::has_shadows).switchable(true)
    }
}

/// The maps that one view reads: the cascades, and then the lights'.
#[derive(Default)]
struct ViewShadows {
    /// What the atlas knows the view by.
    name: Option<u64>,
    splits: Splits,

    wants: Vec<Want>,
    /// `None` for a map that lights nothing in view, or has found no room.
    subjects: Vec<Option<Subject>>,
    rows: Vec<Option<(Ticket, MapRow)>>,
    atlas: Option<wgpu::TextureView>,
}

/// A map as `shadows.wesl` reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct MapRow {
    /// To texels of its page, and depth.
    page_from_relative: Mat4,
    /// The corners between which the filter can be centred.
    limits: Vec4,
    /// Its layer, and the size of a texel where w is 1. The size is 0 for a map that is absent.
    facts: Vec4,
}

impl ViewShadows {
    /// Lists the maps that `sight` needs.
    fn survey(&mut self, sight: &Sight<'_>, settings: &Shadows, ShadowedLights(lights): &mut ShadowedLights) {
        lights.clear();
        self.wants.clear();
        self.subjects.clear();
        let name = *self.name.get_or_insert_with(crate::handle::unique_number);
        // More than four texels for a pixel could not be seen.
        let side = settings.cascade_size.min(sight.view.target.size().y.saturating_mul(4));
        self.splits = Splits::new(sight, settings);
        for cascade in 0..MOST_CASCADES {
            self.add(Owner::Cascade(name, cascade), self.splits.subject(cascade, sight), side, 1.0);
        }
        for (handle, light, shadow) in sight.lights().filter_map(|(handle, it)| Some((handle, it, it.shadow?))) {
            let ((center, radius), first) = (light.bounding_sphere(), self.subjects.len());
            for (face, subject) in Subject::of_light(light, shadow).into_iter().enumerate() {
                let subject = Some(subject).filter(|subject| subject.may_show_in(sight));
                self.add(Owner::Light(handle, face), subject, shadow.size, sight.prominence(center, radius));
            }
            let is_cube = self.subjects.len() > first + 1;
            lights.push((handle, 2 * first as u32 + u32::from(is_cube)));
        }
    }

    fn add(&mut self, owner: Owner, subject: Option<Subject>, side: u32, importance: f32) {
        self.wants.extend(subject.is_some().then_some(Want { owner, side, importance, map: self.subjects.len() }));
        self.subjects.push(subject);
    }
}

struct ShadowPass;

impl RenderingPass for ShadowPass {
    fn plan(&self) -> PassPlan {
        let (inputs, outputs) = (vec![Input::value::<Shadows>("settings")], vec![Output::PerView; 2]);
        PassPlan { inputs, outputs, ..PassPlan::default() }
    }

    fn request_views(&self, ViewRequests { sight, own, shared, wishes, .. }: &mut ViewRequests<'_>) {
        let Some(settings) = sight.input::<Shadows>(0) else { return };
        let mut lights = std::mem::take(own.get());
        own.get::<ViewShadows>().survey(sight, settings, &mut lights);
        *own.get() = lights;
        let (shadows, atlas) = (own.get::<ViewShadows>(), shared.get::<Atlas>());
        shadows.atlas = Some(atlas.place(&mut shadows.wants, sight, settings.atlas_megabytes));
        shadows.rows.clear();
        shadows.rows.resize(shadows.subjects.len(), None);
        for want in &shadows.wants {
            let (Some(subject), Some((layer, target, refresh))) = (shadows.subjects[want.map], atlas.tile(want.owner))
            else {
                wishes.forgo(1);
                continue;
            };
            let (rect, (camera, texel)) = (target.rect(), subject.camera(target.size().x));
            // Such as that of a light whose range is too small or too large to compute with.
            let Ok(clip_from_relative) = camera.clip_from_relative(1.0) else { continue };
            let half = rect.size.as_vec2() / 2.0;
            let page_from_relative = Mat4::from_translation((rect.origin.as_vec2() + half).extend(0.0))
                * Mat4::from_scale(Vec3::new(half.x, -half.y, 1.0))
                * clip_from_relative
                * Mat4::from_translation(sight.eye() - Vec3::from(camera.transform.translation));
            let (least, most) = (rect.origin.as_vec2() + map::FILTER_RADIUS, rect.end().as_vec2() - map::FILTER_RADIUS);
            let (limits, facts) = (least.extend(most.x).extend(most.y), Vec4::new(layer as f32, texel, 0.0, 0.0));
            let view = View { refresh, layers: sight.scene.lighting().shadow_layers, ..caster_view(camera, target) };
            let ticket = wishes.request(want.importance, [view]);
            shadows.rows[want.map] = Some((ticket, MapRow { page_from_relative, limits, facts }));
        }
    }

    fn typical_views(&self, scene: &Scene, _: &View) -> Vec<View> {
        let descriptor = gpu::texture_descriptor("map", UVec2::splat(2), FORMAT, TextureUsages::RENDER_ATTACHMENT);
        let page = Target::layer(&scene.device().create_texture(&descriptor), 0, 0);
        let tile = page.viewport(Rect::new(0, 0, 1, 1));
        vec![caster_view(Camera::default(), page), caster_view(Camera::cube_faces(Vec3::ZERO, 1.0)[0], tile)]
    }

    fn supply(&self, Supply { sight, own, outputs, verdicts }: &mut Supply<'_>) {
        let ([maps, atlas], Some(settings)) = (outputs, sight.input::<Shadows>(0)) else { return };
        let shadows = own.get::<ViewShadows>();
        atlas.texture = shadows.atlas.take();
        let Splits { start, ends, count, .. } = shadows.splits;
        maps.push(&[Vec4::from(ends), Vec4::new(start, count as f32, settings.normal_bias, 0.0)]);
        for row in &shadows.rows {
            let granted = row.filter(|&(ticket, _)| verdicts.is_granted(ticket));
            maps.push(&[granted.map_or(bytemuck::Zeroable::zeroed(), |(_, row)| row)]);
        }
    }
}

fn caster_view(camera: Camera, target: Target) -> View {
    static RECIPE: LazyLock<Arc<Recipe>> = LazyLock::new(|| {
        let mut recipe = Recipe::default();
        recipe.push(Node::pass("live masks", PreProcessPass));
        recipe.push(Node::pass("shadow casters", CasterPass(RenderingStep::Opaque)).writes([SCREEN]));
        recipe.push(Node::pass("translucent casters", CasterPass(RenderingStep::Transparent)).writes([SCREEN]));
        recipe.into()
    });
    let steps = [RenderingStep::PreProcess, RenderingStep::Opaque, RenderingStep::Transparent].into_iter().collect();
    View { recipe: Some(RECIPE.clone()), steps, sees_casters: true, occlusion: false, ..View::new(camera, target) }
}

struct CasterPass(RenderingStep);

impl RenderingPass for CasterPass {
    fn plan(&self) -> PassPlan {
        let visit = Visit {
            purpose: Purpose::SHADOW,
            or_else: Some(Purpose::DEPTH),
            // This covers the filter's inner taps whatever a normal map says, and the normal bias the rest.
            depth_bias: wgpu::DepthBiasState { slope_scale: -2.0, ..Default::default() },
            ..Visit::new(self.0, SortOrder::ByEffect)
        };
        PassPlan { outputs: vec![Output::Depth], ..PassPlan::visiting(visit) }
    }
}
