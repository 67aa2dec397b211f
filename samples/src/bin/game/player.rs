//! A drone that the keys steer, with a trail, and the camera behind it.

use std::any::Any;

use renderq::glam::{Affine3A, Quat, Vec3};
use renderq::window::Input;
use renderq::window::winit::keyboard::KeyCode::{KeyA, KeyD, KeyS, KeyW};
use renderq::*;

use crate::{ARENA, Caught, Restarted, add_part, sparks};

const START: Vec3 = Vec3::new(0.0, 0.7, 9.5);
const TOP_SPEED: f32 = 8.0;
const BLUE: Vec3 = Vec3::new(0.1, 0.5, 1.0);

pub(crate) struct Player {
    /// Where it was in the last frame, and where it is.
    pub(crate) stride: [Vec3; 2],
    velocity: Vec3,
    body: NodeHandle,
    trail: ObjectHandle,
}

impl Player {
    pub(crate) fn new(world: &mut World) -> Result<Self, WorldError> {
        let body = add_part(world, None, START, &MeshData::sphere(0.4, 24), Vec3::splat(0.8), 0.0)?;
        add_part(world, Some(body), Vec3::ZERO, &MeshData::torus(0.6, 0.06, 32), BLUE, 4.0)?;
        world
            .hierarchy
            .attach_light(body, world.scene.add_light(Light { color: BLUE, ..Light::point(START, 4.0, 6.0) })?)?;
        let trail = Emitter {
            position: START,
            rate: 120.0,
            radius: 0.2,
            velocity: Vec3::ZERO,
            spread: 0.4,
            gravity: Vec3::Y,
            ..sparks(BLUE * 0.3)
        };
        Ok(Self {
            stride: [START; 2],
            velocity: Vec3::ZERO,
            body,
            trail: world.particles.add(&mut world.scene, trail)?,
        })
    }

    /// Whether it came this near to a point in its last stride, however long that was.
    pub(crate) fn passed(&self, point: Vec3, within: f32) -> bool {
        let [from, to] = self.stride;
        let share = (point - from).dot(to - from) / from.distance_squared(to).max(1e-9);
        from.lerp(to, share.clamp(0.0, 1.0)).distance(point) < within
    }
}

impl Plugin for Player {
    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        let (input, seconds) = (app.plugin::<Input>()?, app.elapsed().as_secs_f32());
        let wish = Vec3::new(input.axis(KeyA, KeyD), 0.0, input.axis(KeyW, KeyS)).normalize_or_zero() * TOP_SPEED;
        self.velocity = wish.lerp(self.velocity, (-5.0 * seconds).exp());
        let position =
            (self.stride[1] + self.velocity * seconds).clamp(Vec3::splat(0.6 - ARENA), Vec3::splat(ARENA - 0.6));
        self.stride = [self.stride[1], position];

        let (world, tilt) = (&mut app.world, Quat::from_scaled_axis(Vec3::Y.cross(self.velocity) * 0.05));
        world.hierarchy.set_transform(self.body, Affine3A::from_rotation_translation(tilt, position))?;
        world.particles.edit(&mut world.scene, self.trail, |trail| trail.position = position)?;
        app.view.camera = Camera::looking_at(position * 0.5 + Vec3::new(0.0, 15.0, 15.0), position * 0.4);
        Ok(())
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        if event.is::<Caught>() || event.is::<Restarted>() {
            (self.stride, self.velocity) = ([START; 2], Vec3::ZERO);
        }
        Ok(())
    }
}
