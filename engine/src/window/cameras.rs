//! Cameras that the user steers. As plugins, they steer the app's main view.

use std::f32::consts::FRAC_PI_2;

use winit::event::MouseButton;
use winit::keyboard::KeyCode;

use super::Input;
use crate::glam::{Affine3A, EulerRot, Quat, Vec2, Vec3};
use crate::{App, Camera, Failure, OriginShift, Phase, Plugin, Projection};

/// Short of straight up, where yaw has no meaning.
const STEEPEST: f32 = FRAC_PI_2 - 0.01;
const FACTOR_PER_SCROLL_LINE: f32 = 1.2;
const HURRY: f32 = 4.0;

/// An upright rotation, turned rightwards and downwards by so many radians.
fn turned(rotation: Quat, turn: Vec2) -> Quat {
    let (yaw, pitch, _) = rotation.to_euler(EulerRot::YXZ);
    Quat::from_euler(EulerRot::YXZ, yaw - turn.x, (pitch - turn.y).clamp(-STEEPEST, STEEPEST), 0.0)
}

/// Drag to look. W, A, S and D move, Q and E sink and rise, Shift hurries, and the wheel sets the speed.
#[derive(Clone, Copy, Debug)]
pub struct FlyCamera {
    /// Units per second: at first 10.
    pub speed: f32,
}

impl Default for FlyCamera {
    fn default() -> Self {
        Self { speed: 10.0 }
    }
}

impl FlyCamera {
    /// Applies one frame's input.
    pub fn steer(&mut self, camera: &mut Camera, input: &Input) {
        const RADIANS_PER_PIXEL: f32 = 0.003;
        /// A longer frame, as after a stall, moves no further than one of this many seconds.
        const LONGEST_STEP: f32 = 0.5;

        self.speed = (self.speed * FACTOR_PER_SCROLL_LINE.powf(input.scroll())).clamp(1e-3, 1e6);
        let wish = Vec3::new(
            input.axis(KeyCode::KeyA, KeyCode::KeyD),
            input.axis(KeyCode::KeyQ, KeyCode::KeyE),
            input.axis(KeyCode::KeyW, KeyCode::KeyS),
        );
        if wish == Vec3::ZERO && input.drag() == Vec2::ZERO {
            return;
        }
        let (scale, rotation, position) = camera.transform.to_scale_rotation_translation();
        let rotation = turned(rotation, input.drag() * RADIANS_PER_PIXEL);
        let hurry = if input.is_held(KeyCode::ShiftLeft) || input.is_held(KeyCode::ShiftRight) { HURRY } else { 1.0 };
        let distance = self.speed * hurry * input.elapsed().as_secs_f32().min(LONGEST_STEP);
        let heading = (rotation * wish.with_y(0.0) + Vec3::Y * wish.y).normalize_or_zero();
        camera.transform = Affine3A::from_scale_rotation_translation(scale, rotation, position + heading * distance);
    }
}

/// Drag to circle a point, drag with another button to shift that, and turn the wheel to come closer.
#[derive(Clone, Copy, Debug, Default)]
pub struct OrbitCamera {
    /// The point: at first the origin.
    pub focus: Vec3,
}

impl OrbitCamera {
    /// Applies one frame's input.
    pub fn steer(&mut self, camera: &mut Camera, input: &Input) {
        const RADIANS_PER_PIXEL: f32 = 0.006;
        const DISTANCES_PER_PIXEL: f32 = 0.0012;

        if input.drag() == Vec2::ZERO && input.scroll() == 0.0 {
            return;
        }
        let (scale, mut rotation, position) = camera.transform.to_scale_rotation_translation();
        let offset = rotation.inverse() * (position - self.focus);
        if input.is_button_held(MouseButton::Right) || input.is_button_held(MouseButton::Middle) {
            self.focus +=
                rotation * (input.drag() * Vec2::new(-1.0, 1.0)).extend(0.0) * offset.length() * DISTANCES_PER_PIXEL;
        } else if input.drag() != Vec2::ZERO {
            rotation = turned(rotation, input.drag() * RADIANS_PER_PIXEL);
        }
        let zoom = FACTOR_PER_SCROLL_LINE.powf(-input.scroll().clamp(-20.0, 20.0));
        let offset = match &mut camera.projection {
            Projection::Orthographic { height, .. } => {
                *height = (*height * zoom).clamp(1e-6, 1e9);
                offset
            }
            _ => offset * zoom.clamp(1e-6 / offset.length().max(1e-6), 1e9 / offset.length().max(1e-6)),
        };
        camera.transform = Affine3A::from_scale_rotation_translation(scale, rotation, self.focus + rotation * offset);
    }
}

impl Plugin for FlyCamera {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Camera]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        Ok(app.with_plugin(|input: &mut Input, app| self.steer(&mut app.view.camera, input))?)
    }
}

impl Plugin for OrbitCamera {
    fn event(&mut self, _: &mut App, event: &dyn std::any::Any) -> Result<(), Failure> {
        self.focus -= event.downcast_ref().map_or(Vec3::ZERO, |OriginShift(offset)| *offset);
        Ok(())
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Camera]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        Ok(app.with_plugin(|input: &mut Input, app| self.steer(&mut app.view.camera, input))?)
    }
}
