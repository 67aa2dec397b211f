//! Gems that spin and twinkle, and burst when they are gathered.

use std::any::Any;

use renderq::glam::{Affine3A, Quat, Vec3};
use renderq::*;

use crate::player::Player;
use crate::{Gathered, Restarted, add_part, sparks};

pub(crate) const PLACES: [[f32; 2]; 9] =
    [[0.0, 7.5], [0.0, 0.0], [0.0, -9.0], [-9.0, -9.0], [9.0, -9.0], [-4.5, 0.0], [4.5, 0.0], [-9.0, 8.0], [9.0, 8.0]];
const GOLD: Vec3 = Vec3::new(1.0, 0.65, 0.1);

pub(crate) struct Gems {
    /// Each with whether it is still there.
    gems: Vec<(NodeHandle, Vec3, bool)>,
    sparks: ObjectHandle,
}

impl Gems {
    pub(crate) fn new(world: &mut World) -> Result<Self, WorldError> {
        let mut gems = Vec::new();
        for at in PLACES.map(|[x, z]| Vec3::new(x, 0.7, z)) {
            let gem =
                add_part(world, None, at, &MeshData { normals: Vec::new(), ..MeshData::sphere(0.45, 4) }, GOLD, 0.5)?;
            world
                .hierarchy
                .attach_light(gem, world.scene.add_light(Light { color: GOLD, ..Light::point(at, 2.0, 4.0) })?)?;
            let twinkle =
                move |looks: &mut Appearance, seconds: f32| looks.tint.y = 0.8 + 0.2 * (5.0 * seconds + at.x).sin();
            world.set_hook(world.hierarchy.objects(gem)?[0], twinkle)?;
            gems.push((gem, at, true));
        }
        Ok(Self { gems, sparks: world.particles.add(&mut world.scene, sparks(GOLD))? })
    }
}

impl Plugin for Gems {
    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        for &mut (gem, at, ref mut is_there) in &mut self.gems {
            if *is_there && app.plugin::<Player>()?.passed(at, 1.0) {
                *is_there = false;
                let World { scene, particles, .. } = &mut app.world;
                particles.edit(scene, self.sparks, |sparks| sparks.position = at).and(particles.burst(
                    scene,
                    self.sparks,
                    200,
                ))?;
                app.send(Gathered);
            }
            let spin = Quat::from_rotation_y(2.0 * app.world.scene.time());
            app.world.hierarchy.set_transform(gem, Affine3A::from_rotation_translation(spin, at))?;
            app.world.hierarchy.set_visible(gem, *is_there)?;
        }
        Ok(())
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        self.gems.iter_mut().for_each(|(.., is_there)| *is_there |= event.is::<Restarted>());
        Ok(())
    }
}
