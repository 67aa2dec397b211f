//! Prepares a scene's sky whenever it changes, and draws it behind each view.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use crate::*;

const ATMOSPHERE_SIDE: u32 = 512;
const FILTERED_SIDE: u32 = 512;

impl Sky {
    /// The node `sky light`, which supplies the `sky light` that shading reads. It runs for scenes
    /// that have a sky.
    pub fn light_node(resources: &mut Resources) -> Node {
        let outputs = [("sky light", PerView::Texture), ("sky map", PerView::Cube), ("sky values", PerView::Buffer)];
        outputs.into_iter().for_each(|(name, kind)| resources.add(name, kind));
        Node::pass("sky light", SkyLightPass).writes(outputs.map(|(name, _)| name)).only_if(has_sky)
    }

    /// The node `sky`, which draws the background of its group's colour and depth targets. It comes
    /// after `sky light`.
    pub fn node() -> Node {
        let inputs = [Input::environment("map"), Input::buffer("values", "vec4f")];
        let effect = ScreenEffect::new(Shader::new("sky", include_str!("sky.wesl")), inputs).on_background();
        Node::pass("sky", effect).reads(["sky map", "sky values"]).only_if(has_sky)
    }
}

fn has_sky(scene: &Scene) -> bool {
    scene.sky().is_some()
}

/// A sky on the device.
struct Prepared {
    map: EnvironmentMap,
    /// What draws the map, if it is an atmosphere.
    faces: Vec<View>,
    filter: EnvironmentFilter,
    light: wgpu::TextureView,
    /// What was last drawn, with the light that an atmosphere depends on.
    shown: Option<(Sky, [Vec3; 3])>,
}

impl Prepared {
    fn new(device: &wgpu::Device, source: &SkySource) -> Self {
        let (map, faces) = match source {
            SkySource::Map(map) => (map.clone(), Vec::new()),
            SkySource::Atmosphere(_) => {
                let (map, targets) =
                    EnvironmentMap::drawable(device, ATMOSPHERE_SIDE).expect("all devices have that size");
                let effect = ScreenEffect::new(Shader::new("atmosphere", include_str!("air.wesl")), []);
                let recipe = Arc::new(Recipe::of_effect("atmosphere", effect, Resources::default()));
                let face = |(camera, target)| View {
                    camera,
                    refresh: Refresh::with_request(),
                    ..View::of_recipe(recipe.clone(), target)
                };
                (map, Camera::cube_faces(Vec3::ZERO, 1.0).into_iter().zip(targets).map(face).collect())
            }
        };
        let filter = EnvironmentFilter::new(device, &map, FILTERED_SIDE);
        Self { map, faces, light: filter.texture().create_view(&Default::default()), filter, shown: None }
    }

    fn is_for(&self, source: &SkySource) -> bool {
        match source {
            SkySource::Map(map) => *map == self.map,
            SkySource::Atmosphere(_) => !self.faces.is_empty(),
        }
    }

    fn show(&mut self, sky: &Sky, Lighting { sun_direction, sun, ground, .. }: Lighting) {
        let light = if self.faces.is_empty() { [Vec3::ZERO; 3] } else { [sun_direction, sun, ground] };
        let wanted = Some((sky.clone(), light));
        if self.shown != wanted {
            self.shown = wanted;
            let [brightness, rotation, ..] = values(sky).to_array();
            self.filter.restart(brightness, rotation);
            if let SkySource::Atmosphere(Atmosphere { haze, clouds, cloud_drift }) = sky.source {
                self.faces.iter_mut().for_each(|face| face.parameters = cloud_drift.extend(clouds).extend(haze));
                self.faces[0].refresh.invalidate();
            }
        }
    }

    fn views(&self) -> impl Iterator<Item = View> {
        self.faces.iter().cloned().chain(self.filter.views())
    }
}

/// As `sky.wesl` reads them: the brightness, the turn, and whether the sun is to be added.
fn values(sky: &Sky) -> Vec4 {
    match sky.source {
        SkySource::Map(_) => Vec4::new(sky.brightness.max(0.0), sky.rotation, 0.0, 0.0),
        SkySource::Atmosphere(_) => Vec4::new(sky.brightness.max(0.0), 0.0, 1.0, 0.0),
    }
}

/// The filtered light and the map, on their way from the scene's memory to a view's supply.
#[derive(Default)]
struct Textures([Option<wgpu::TextureView>; 2]);

struct SkyLightPass;

impl RenderingPass for SkyLightPass {
    fn plan(&self) -> PassPlan {
        PassPlan { outputs: vec![Output::PerView; 3], ..PassPlan::default() }
    }

    fn request_views(&self, ViewRequests { sight, own, shared, wishes, .. }: &mut ViewRequests<'_>) {
        let (Some(sky), prepared) = (sight.scene.sky(), shared.get::<Option<Prepared>>()) else { return };
        prepared.take_if(|prepared| !prepared.is_for(&sky.source));
        let prepared = prepared.get_or_insert_with(|| Prepared::new(sight.scene.device(), &sky.source));
        prepared.show(sky, sight.scene.lighting());
        wishes.request(1.0, prepared.views());
        own.get::<Textures>().0 = [&prepared.light, prepared.map.view()].map(|view| Some(view.clone()));
    }

    fn typical_views(&self, scene: &Scene, _: &View) -> Vec<View> {
        scene.sky().map_or(Vec::new(), |sky| Prepared::new(scene.device(), &sky.source).views().collect())
    }

    fn supply(&self, Supply { sight, own, outputs, .. }: &mut Supply<'_>) {
        let ([light, map, numbers], Some(sky)) = (outputs, sight.scene.sky()) else { return };
        [light.texture, map.texture] = std::mem::take(&mut own.get::<Textures>().0);
        numbers.push(&[values(sky)]);
    }
}
