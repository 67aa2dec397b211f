//! A workload as Bevy entities and systems.

use std::collections::VecDeque;

use bevy::asset::RenderAssetUsages;
use bevy::camera::RenderTarget;
use bevy::camera::visibility::NoCpuCulling;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap, PointLightShadowMap};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::render::view::NoIndirectDrawing;
use renderq_workloads::{Motion, Workload};

use crate::Mode;

/// The number of the frame being updated.
#[derive(Resource)]
pub struct Frame(pub u32);

#[derive(Component)]
struct Moving(Motion);

#[derive(Resource)]
struct Population {
    workload: Workload,
    meshes: Vec<Handle<Mesh>>,
    opaque: Vec<Handle<StandardMaterial>>,
    blended: Vec<Handle<StandardMaterial>>,
    oldest_first: VecDeque<Entity>,
}

/// Adds the workload to `app`, and returns the image that it is drawn into.
pub fn install(app: &mut App, workload: Workload, has_boxes: bool, mode: Mode, size: UVec2) -> Handle<Image> {
    app.insert_resource(mode)
        .add_systems(Update, ((churn.run_if(move || has_boxes), move_objects).chain(), move_camera));
    let world = app.world_mut();
    let population = Population::new(world, workload);
    world.insert_resource(population);
    spawn_lights(world, workload);

    let target = world.add_asset(Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None));
    // Bevy's `far` only culls. Its projection has no far plane.
    let projection = PerspectiveProjection { fov: Workload::VERTICAL_FOV, near: Workload::NEAR, far: 1e9, ..default() };
    let mut camera = world.spawn((
        Camera3d::default(),
        RenderTarget::from(target.clone()),
        Projection::from(projection),
        Tonemapping::KhronosPbrNeutral,
        Msaa::Off,
    ));
    match mode {
        Mode::Default => &mut camera,
        Mode::Gpu => camera.insert(NoCpuCulling),
        Mode::Direct => camera.insert(NoIndirectDrawing),
    };
    target
}

impl Population {
    fn new(world: &mut World, workload: Workload) -> Self {
        let meshes = (0..workload.meshes)
            .map(|mesh| world.add_asset(Cuboid::from_size(workload.mesh_edges(mesh).into())))
            .collect();
        let side = Workload::TEXTURE_SIZE;
        let textures: Vec<Handle<Image>> = (0..workload.textures)
            .map(|texture| {
                world.add_asset(Image::new(
                    Extent3d { width: side, height: side, depth_or_array_layers: 1 },
                    TextureDimension::D2,
                    workload.texture_pixels(texture),
                    TextureFormat::Rgba8UnormSrgb,
                    RenderAssetUsages::RENDER_WORLD,
                ))
            })
            .collect();
        let mut materials = |used: bool, alpha, alpha_mode| {
            let material = |index| {
                let [r, g, b] = workload.material_color(index);
                world.add_asset(StandardMaterial {
                    base_color: Color::linear_rgba(r, g, b, alpha),
                    base_color_texture: workload.material_texture(index).map(|at| textures[at as usize].clone()),
                    perceptual_roughness: Workload::ROUGHNESS,
                    alpha_mode,
                    ..default()
                })
            };
            (0..if used { workload.materials } else { 0 }).map(material).collect()
        };
        let opaque = materials(workload.transparent < 1.0, 1.0, AlphaMode::Opaque);
        let blended = materials(workload.transparent > 0.0, Workload::BLENDED_ALPHA, AlphaMode::Blend);
        Self { workload, meshes, opaque, blended, oldest_first: VecDeque::new() }
    }

    fn spawn(&mut self, world: &mut World, index: u64) {
        let object = self.workload.object(index);
        let materials = if object.blended { &self.blended } else { &self.opaque };
        let parts = (
            Mesh3d(self.meshes[object.mesh as usize].clone()),
            MeshMaterial3d(materials[object.material as usize].clone()),
            Transform::from_translation(object.pose.position.into())
                .with_rotation(Quat::from_rotation_y(object.pose.yaw)),
        );
        // One bundle for each case, so that no entity moves between archetypes.
        let entity = match (object.motion.map(Moving), *world.resource::<Mode>() == Mode::Gpu) {
            (None, false) => world.spawn(parts),
            (None, true) => world.spawn((parts, NoCpuCulling)),
            (Some(moving), false) => world.spawn((parts, moving)),
            (Some(moving), true) => world.spawn((parts, moving, NoCpuCulling)),
        };
        self.oldest_first.push_back(entity.id());
    }
}

fn spawn_lights(world: &mut World, workload: Workload) {
    const SUN_LUX: f32 = 3000.0;
    // Bevy takes lumens, as if they went in all directions.
    let lumens = |candela_per_lux: f32| candela_per_lux * SUN_LUX * 4.0 * std::f32::consts::PI;
    let (intensity, range) = (lumens(Workload::LAMP_INTENSITY), Workload::LAMP_RANGE);

    world.insert_resource(DirectionalLightShadowMap { size: 2048 });
    world.insert_resource(PointLightShadowMap { size: Workload::LAMP_SHADOW_SIZE as usize });
    world.spawn((
        DirectionalLight { illuminance: SUN_LUX, shadow_maps_enabled: workload.sun_shadows, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 4, maximum_distance: 150.0, ..default() }.build(),
        Transform::IDENTITY.looking_to(Vec3::from(Workload::SUN_DIRECTION), Vec3::Y),
    ));
    for lamp in 0..workload.lamps {
        world.spawn((
            PointLight { intensity, range, shadow_maps_enabled: true, ..default() },
            Transform::from_translation(workload.lamp_position(lamp).into()),
        ));
    }
    let [inner_angle, outer_angle] = Workload::SPOT_ANGLES;
    for spot in 0..workload.spots {
        world.spawn((
            SpotLight { intensity, range, inner_angle, outer_angle, shadow_maps_enabled: true, ..default() },
            Transform::from_translation(workload.spot_position(spot).into()).looking_to(Vec3::NEG_Y, Vec3::Z),
        ));
    }
    for light in (0..workload.lights).map(|light| workload.light(light)) {
        let (color, intensity) = (LinearRgba::from_f32_array_no_alpha(light.color), lumens(Workload::LIGHT_INTENSITY));
        world.spawn((
            PointLight { color: color.into(), intensity, range: Workload::LIGHT_RANGE, ..default() },
            Moving(light.motion),
        ));
    }
}

fn churn(world: &mut World) {
    let frame = world.resource::<Frame>().0;
    world.resource_scope(|world, mut population: Mut<Population>| {
        let Workload { objects, .. } = population.workload;
        for index in population.oldest_first.len() as u64..objects.into() {
            population.spawn(world, index);
        }
        // A screenshot takes several updates of the last frame.
        if world.is_resource_changed::<Frame>() {
            for index in population.workload.arrivals(frame) {
                if let Some(oldest) = population.oldest_first.pop_front() {
                    world.despawn(oldest);
                }
                population.spawn(world, index);
            }
        }
    });
}

fn move_objects(frame: Res<Frame>, mut objects: Query<(&Moving, &mut Transform)>) {
    let (swing, yaw) = Motion::swing_and_yaw(frame.0);
    let rotation = Quat::from_rotation_y(yaw);
    objects.par_iter_mut().for_each(|(Moving(motion), mut transform)| {
        transform.translation = motion.position(swing).into();
        transform.rotation = rotation;
    });
}

fn move_camera(frame: Res<Frame>, population: Res<Population>, mut camera: Single<&mut Transform, With<Camera3d>>) {
    let viewpoint = population.workload.viewpoint(frame.0);
    camera.translation = viewpoint.position.into();
    camera.rotation = Quat::from_rotation_y(viewpoint.yaw) * Quat::from_rotation_x(viewpoint.pitch);
}
