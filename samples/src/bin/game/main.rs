//! A small game: steer with W, A, S and D, gather the gems, and keep away from the sentries.
//! Each part is a plugin. They find each other by type, and tell each other things in events.

mod gems;
mod hud;
mod player;
mod sentries;

use renderq::glam::{Affine3A, Vec3, Vec4};
use renderq::*;

/// Half the side of the floor.
const ARENA: f32 = 11.0;

/// The events.
struct Gathered;
struct Caught;
struct Restarted;

fn main() -> anyhow::Result<()> {
    let mut recipe = Recipe::forward();
    ["msaa", "bloom"].into_iter().try_for_each(|effect| recipe.set_enabled(effect, true))?;
    let game = App::standard(recipe).plugin(hud::Hud::default()).set_up(|app| {
        build_arena(&mut app.world.scene)?;
        app.view.background = Vec4::new(0.004, 0.006, 0.015, 1.0);
        let (player, gems, sentries) = (
            player::Player::new(&mut app.world)?,
            gems::Gems::new(&mut app.world)?,
            sentries::Sentries::new(&mut app.world)?,
        );
        Ok(app.add(player).and(app.add(gems)).and(app.add(sentries))?)
    });
    renderq_samples::show("game", 10, game)
}

fn build_arena(scene: &mut Scene) -> Result<(), SceneError> {
    let (sun, sky) = (Vec3::new(0.9, 1.0, 1.4), Vec3::new(0.08, 0.1, 0.16));
    scene.set_lighting(Lighting {
        sun,
        sky,
        sun_direction: Vec3::new(0.6, -1.0, 0.3),
        sun_shadows: true,
        ..Default::default()
    })?;
    let (tile, stone) = (
        scene.add_mesh(&MeshData::cuboid(Vec3::new(1.94, 1.0, 1.94)))?,
        scene.add_material(StandardMaterial::default())?,
    );
    for (x, z) in (-6..=6).flat_map(|x| (-6..=6).map(move |z| (x, z))) {
        let at = Vec3::new(2.0 * x as f32, 0.0, 2.0 * z as f32);
        let (height, shade) =
            if at.abs().max_element() > ARENA { (0.3, 0.5) } else { (-0.5, 0.25 + 0.06 * ((x + z) & 1) as f32) };
        scene.insert(Object {
            tint: Vec3::splat(shade).extend(1.0),
            ..Object::new(tile, stone, Affine3A::from_translation(at.with_y(height)))
        })?;
    }
    Ok(())
}

/// Adds a node that carries a mesh, which glows by `glow` times its colour.
fn add_part(
    world: &mut World,
    parent: Option<NodeHandle>,
    at: Vec3,
    mesh: &MeshData,
    color: Vec3,
    glow: f32,
) -> Result<NodeHandle, WorldError> {
    let material = StandardMaterial {
        base_color: color.extend(1.0),
        emissive: color * glow,
        roughness: 0.3,
        ..Default::default()
    };
    let (mesh, material) = (world.scene.add_mesh(mesh)?, world.scene.add_material(material)?);
    let node = world.hierarchy.add(parent, Affine3A::from_translation(at))?;
    world.hierarchy.attach(node, world.scene.insert(Object::new(mesh, material, Affine3A::IDENTITY))?)?;
    Ok(node)
}

/// Sparks that come only in bursts.
fn sparks(color: Vec3) -> Emitter {
    let colors = [8.0, 4.0, 1.0, 0.0].map(|brightness| (color * brightness).extend(1.0));
    Emitter {
        rate: 0.0,
        lifetime: [0.5, 1.1],
        spread: 6.0,
        drag: 1.5,
        sizes: [0.2, 0.16, 0.12, 0.05],
        colors,
        ..Default::default()
    }
}
