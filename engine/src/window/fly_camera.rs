//! A camera that the user flies.

use std::f32::consts::FRAC_PI_2;

use winit::keyboard::KeyCode;

use super::Input;
use crate::Camera;
use crate::glam::{Affine3A, EulerRot, Quat, Vec3};

const RADIANS_PER_PIXEL: f32 = 0.003;
/// Short of straight up, where yaw has no meaning.
const STEEPEST: f32 = FRAC_PI_2 - 0.01;
const SPEED_PER_SCROLL_LINE: f32 = 1.2;
const HURRY: f32 = 4.0;
/// A longer frame, as after a stall, moves no further than one of this many seconds.
const LONGEST_STEP: f32 = 0.5;

/// Drag to look. W, A, S and D move, Q and E sink and rise, Shift hurries, and the wheel sets the
/// speed.
#[derive(Clone, Copy, Debug)]
pub struct FlyCamera {
    /// The camera, which the game may also change.
    pub camera: Camera,
    /// Units per second.
    pub speed: f32,
}

impl FlyCamera {
    /// Starts from `camera`, at 10 units per second.
    pub fn new(camera: Camera) -> Self {
        Self { camera, speed: 10.0 }
    }

    /// Applies one frame's input, and returns whether that moved or turned the camera.
    pub fn steer(&mut self, input: &Input) -> bool {
        self.speed = (self.speed * SPEED_PER_SCROLL_LINE.powf(input.scroll())).clamp(1e-3, 1e6);
        let axis = |more, less| f32::from(input.is_held(more)) - f32::from(input.is_held(less));
        let wish = Vec3::new(
            axis(KeyCode::KeyD, KeyCode::KeyA),
            axis(KeyCode::KeyE, KeyCode::KeyQ),
            axis(KeyCode::KeyS, KeyCode::KeyW),
        );
        let turn = input.drag() * RADIANS_PER_PIXEL;
        if wish == Vec3::ZERO && turn.length_squared() == 0.0 {
            return false;
        }

        let (scale, rotation, position) = self.camera.transform.to_scale_rotation_translation();
        let (yaw, pitch, _) = rotation.to_euler(EulerRot::YXZ);
        let rotation = Quat::from_euler(EulerRot::YXZ, yaw - turn.x, (pitch - turn.y).clamp(-STEEPEST, STEEPEST), 0.0);
        let hurry = if input.is_held(KeyCode::ShiftLeft) || input.is_held(KeyCode::ShiftRight) { HURRY } else { 1.0 };
        let distance = self.speed * hurry * input.elapsed().as_secs_f32().min(LONGEST_STEP);
        let heading = (rotation * wish.with_y(0.0) + Vec3::Y * wish.y).normalize_or_zero();
        self.camera.transform =
            Affine3A::from_scale_rotation_translation(scale, rotation, position + heading * distance);
        true
    }
}
