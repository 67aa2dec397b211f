//! Copies of an animated model.

use std::error::Error;
use std::time::Duration;

use bevy::asset::AssetPath;
use bevy::camera::visibility::NoCpuCulling;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy::world_serialization::WorldInstanceReady;
use renderq_workloads::Crowd;

use crate::Mode;

/// A copy that has yet to be spawned, with the time at which its animation begins.
#[derive(Component)]
struct Waiting(f32);

#[derive(Resource)]
struct Animation(Handle<AnimationGraph>, AnimationNodeIndex);

/// Loads the model, and updates `app` until all copies play.
pub fn install(app: &mut App, crowd: &Crowd) -> Result<(), Box<dyn Error>> {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
    let (world, path) = (app.world_mut(), AssetPath::from_path_buf(crowd.model.canonicalize()?));
    let assets = world.resource::<AssetServer>().clone();
    let model = assets.load(GltfAssetLabel::Scene(0).from_asset(path.clone()));
    let (graph, clip) = AnimationGraph::from_clip(assets.load(GltfAssetLabel::Animation(0).from_asset(path)));
    let graph = world.add_asset(graph);
    world.insert_resource(Animation(graph, clip));
    world.add_observer(play);
    for (pose, start) in crowd.members() {
        let transform = Transform::from_translation(pose.position.into())
            .with_rotation(Quat::from_rotation_y(pose.yaw))
            .with_scale(Vec3::splat(crowd.scale));
        world.spawn((WorldAssetRoot(model.clone()), transform, Waiting(start)));
    }
    while app.world_mut().query::<&Waiting>().iter(app.world()).next().is_some() {
        if assets.load_state(&model).is_failed() {
            return Err("Bevy could not load the model".into());
        }
        crate::update(app)?;
    }
    Ok(())
}

fn play(
    ready: On<WorldInstanceReady>,
    (animation, mode): (Res<Animation>, Res<Mode>),
    (children, waiting, meshes): (Query<&Children>, Query<&Waiting>, Query<(), With<Mesh3d>>),
    mut players: Query<&mut AnimationPlayer>,
    mut commands: Commands,
) -> Result {
    let &Waiting(start) = waiting.get(ready.entity)?;
    for entity in children.iter_descendants(ready.entity) {
        if let Ok(mut player) = players.get_mut(entity) {
            player.play(animation.1).repeat().seek_to(start);
            commands.entity(entity).insert(AnimationGraphHandle(animation.0.clone()));
        }
        if *mode == Mode::Gpu && meshes.contains(entity) {
            commands.entity(entity).insert(NoCpuCulling);
        }
    }
    commands.entity(ready.entity).remove::<Waiting>();
    Ok(())
}
