//! Sentries that patrol a path, with searchlights.

use renderq::glam::{Affine3A, Vec3};
use renderq::*;

use crate::player::Player;
use crate::{Caught, add_part, sparks};

const RED: Vec3 = Vec3::new(1.0, 0.08, 0.05);
const SPEED: f32 = 5.0;

pub(crate) struct Sentries {
    path: Path,
    sentries: Vec<NodeHandle>,
    sparks: ObjectHandle,
}

/// A figure of eight.
fn patrol() -> Path {
    let at = |x, z| Vec3::new(x, 0.05, z);
    let lobe = |path: Path, side: f32| {
        let outwards = path.line_to(at(3.0 * side, -4.0)).curve_to(at(7.5 * side, -10.0), at(8.0 * side, 0.0));
        outwards.curve_to(at(8.5 * side, 10.0), at(3.0 * side, 4.0)).line_to(at(0.0, 0.0))
    };
    lobe(lobe(Path::new(at(0.0, 0.0)), 1.0), -1.0)
}

impl Sentries {
    pub(crate) fn new(world: &mut World) -> Result<Self, WorldError> {
        let (path, mut lines) = (patrol(), Lines::default());
        lines.path(&path, Pen::new(RED * 0.6));
        LineSet::new(&mut world.scene)?.keep(&mut world.scene, &lines)?;
        let mut sentries = Vec::new();
        for _ in 0..3 {
            let sentry =
                add_part(world, None, Vec3::ZERO, &MeshData::cuboid(Vec3::new(1.0, 0.8, 1.2)), Vec3::splat(0.15), 0.0)?;
            let eye = add_part(world, Some(sentry), Vec3::new(0.0, 0.2, -0.6), &MeshData::sphere(0.22, 12), RED, 8.0)?;
            let beam = Light { color: RED, ..Light::point(Vec3::ZERO, 120.0, 8.0).aimed(Vec3::NEG_Z, 0.3, 0.55) };
            world.hierarchy.attach_light(eye, world.scene.add_light(beam)?)?;
            sentries.push(sentry);
        }
        Ok(Self { path, sentries, sparks: world.particles.add(&mut world.scene, sparks(RED))? })
    }
}

impl Plugin for Sentries {
    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        for (index, &sentry) in self.sentries.iter().enumerate() {
            let distance =
                SPEED * app.world.scene.time() + self.path.length() * (index as f32 + 0.3) / self.sentries.len() as f32;
            let PathPoint { position, direction } = self.path.at(distance % self.path.length());
            let position = position.with_y(0.6);
            let facing: Affine3A = Camera::looking_along(position, direction).transform;
            app.world.hierarchy.set_transform(sentry, facing)?;
            if app.plugin::<Player>()?.passed(position, 1.1) {
                let World { scene, particles, .. } = &mut app.world;
                particles.edit(scene, self.sparks, |sparks| sparks.position = position).and(particles.burst(
                    scene,
                    self.sparks,
                    400,
                ))?;
                app.send(Caught);
            }
        }
        Ok(())
    }
}
