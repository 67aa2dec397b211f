//! The keyboard and mouse, frame by frame.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::glam::Vec2;

/// Touchpads scroll by pixels, and wheels by lines.
const PIXELS_PER_LINE: f32 = 40.0;

/// What the user is doing, and has done since the last frame.
#[derive(Debug, Default)]
pub struct Input {
    held_keys: HashSet<KeyCode>,
    pressed_keys: HashSet<KeyCode>,
    held_buttons: HashSet<MouseButton>,
    cursor: Option<Vec2>,
    drag: Vec2,
    scroll: f32,
    frame_began: Option<Instant>,
    elapsed: Duration,
}

impl Input {
    /// Whether the key in this place on the keyboard is down, or went down since the last frame.
    pub fn is_held(&self, key: KeyCode) -> bool {
        self.held_keys.contains(&key) || self.was_pressed(key)
    }

    /// Whether it went down since the last frame.
    pub fn was_pressed(&self, key: KeyCode) -> bool {
        self.pressed_keys.contains(&key)
    }

    /// How far the cursor has moved with a button down, in pixels, rightwards and downwards.
    pub fn drag(&self) -> Vec2 {
        self.drag
    }

    /// How far the wheel has turned away from the user, in lines.
    pub fn scroll(&self) -> f32 {
        self.scroll
    }

    /// The time since the last frame.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    pub(super) fn begin_frame(&mut self) {
        let now = Instant::now();
        self.elapsed = self.frame_began.replace(now).map_or(Duration::ZERO, |before| now - before);
        self.pressed_keys.clear();
        (self.drag, self.scroll) = (Vec2::ZERO, 0.0);
    }

    pub(super) fn observe(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. }, ..
            } => {
                if !state.is_pressed() {
                    self.held_keys.remove(&key);
                } else if self.held_keys.insert(key) {
                    self.pressed_keys.insert(key);
                }
            }
            WindowEvent::MouseInput { state, button, .. } if state.is_pressed() => _ = self.held_buttons.insert(button),
            WindowEvent::MouseInput { button, .. } => _ = self.held_buttons.remove(&button),
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                if let Some(before) = self.cursor.replace(now).filter(|_| !self.held_buttons.is_empty()) {
                    self.drag += now - before;
                }
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => self.scroll += lines,
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                self.scroll += pixels.y as f32 / PIXELS_PER_LINE;
            }
            // The releases will go to another window.
            WindowEvent::Focused(false) => {
                self.held_keys.clear();
                self.held_buttons.clear();
            }
            _ => {}
        }
    }
}
