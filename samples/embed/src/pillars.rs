//! The host's entities. An object's handle is one of their components.

use anyhow::Result;
use renderq_renderer::glam::{Affine3A, Vec3, Vec4};
use renderq_renderer::{Lighting, MeshData, Object, ObjectHandle, Scene, StandardMaterial};

struct Bobbing {
    rest: Vec3,
    phase: f32,
}

pub(crate) fn spawn(scene: &mut Scene) -> Result<hecs::World> {
    scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() })?;
    let pillar = scene.add_mesh(&MeshData::cuboid(Vec3::new(0.9, 5.0, 0.9)))?;
    let clay =
        scene.add_material(StandardMaterial { base_color: Vec4::new(0.9, 0.35, 0.12, 1.0), ..Default::default() })?;
    let mut entities = hecs::World::new();
    for rest in (-4..=4).flat_map(|x| (-4..=4).map(move |z| Vec3::new(x as f32, 0.0, z as f32) * 1.4)) {
        let entity = entities.spawn((Bobbing { rest: rest.with_y(-1.5), phase: 0.6 * rest.length() },));
        let object = Object { user_data: entity.to_bits().get(), ..Object::new(pillar, clay, Affine3A::IDENTITY) };
        entities.insert_one(entity, scene.insert(object)?)?;
    }
    Ok(entities)
}

pub(crate) fn update(entities: &mut hecs::World, scene: &mut Scene) -> Result<()> {
    let seconds = scene.time();
    for (&object, Bobbing { rest, phase }) in entities.query_mut::<(&ObjectHandle, &Bobbing)>() {
        scene
            .set_transform(object, Affine3A::from_translation(rest + Vec3::Y * 0.8 * (2.0 * seconds - phase).sin()))?;
    }
    Ok(())
}
