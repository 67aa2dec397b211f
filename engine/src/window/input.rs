//! The keyboard and mouse, frame by frame.

use std::any::Any;
use std::collections::HashSet;
use std::hash::Hash;
use std::time::Duration;

use winit::event::{DeviceEvent, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::glam::Vec2;
use crate::{App, Failure, Phase, Plugin};

/// Touchpads scroll by pixels, and wheels by lines.
const PIXELS_PER_LINE: f32 = 40.0;

/// What the user is doing, and has done since the last frame. As a plugin, it hears of that in events.
#[derive(Debug, Default)]
pub struct Input {
    keys: Buttons<KeyCode>,
    buttons: Buttons<MouseButton>,
    cursor: Option<Vec2>,
    drag: Vec2,
    motion: Vec2,
    scroll: f32,
    elapsed: Duration,
}

#[derive(Debug)]
struct Buttons<B> {
    held: HashSet<B>,
    pressed: HashSet<B>,
}

impl<B> Default for Buttons<B> {
    fn default() -> Self {
        Self { held: HashSet::new(), pressed: HashSet::new() }
    }
}

impl<B: Copy + Eq + Hash> Buttons<B> {
    fn observe(&mut self, button: B, is_down: bool) {
        if !is_down {
            self.held.remove(&button);
        } else if self.held.insert(button) {
            self.pressed.insert(button);
        }
    }

    fn is_held(&self, button: B) -> bool {
        self.held.contains(&button) || self.pressed.contains(&button)
    }
}

impl Input {
    /// Whether the key in this place on the keyboard is down, or went down since the last frame.
    pub fn is_held(&self, key: KeyCode) -> bool {
        self.keys.is_held(key)
    }

    /// Whether it went down since the last frame.
    pub fn was_pressed(&self, key: KeyCode) -> bool {
        self.keys.pressed.contains(&key)
    }

    /// −1 while only the first key is held, 1 while only the second is, and otherwise 0.
    pub fn axis(&self, less: KeyCode, more: KeyCode) -> f32 {
        f32::from(self.is_held(more)) - f32::from(self.is_held(less))
    }

    /// Whether a mouse button is down, or went down since the last frame.
    pub fn is_button_held(&self, button: MouseButton) -> bool {
        self.buttons.is_held(button)
    }

    /// Whether it went down since the last frame.
    pub fn was_button_pressed(&self, button: MouseButton) -> bool {
        self.buttons.pressed.contains(&button)
    }

    /// Where the cursor was last seen, in pixels from the top left.
    pub fn cursor(&self) -> Option<Vec2> {
        self.cursor
    }

    /// How far it has moved with a button down, in pixels, rightwards and downwards.
    pub fn drag(&self) -> Vec2 {
        self.drag
    }

    /// How far the mouse itself has moved, in its own units. That goes on while the cursor is grabbed.
    pub fn motion(&self) -> Vec2 {
        self.motion
    }

    /// How far the wheel has turned away from the user, in lines.
    pub fn scroll(&self) -> f32 {
        self.scroll
    }

    /// The time since the last frame.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Forgets what the user is doing with the mouse or the keyboard, because it was meant for a UI.
    #[cfg(feature = "ui")]
    pub(crate) fn withhold(&mut self, mouse: bool, keyboard: bool) {
        if mouse {
            (self.buttons, self.drag, self.motion, self.scroll) = Default::default();
        }
        if keyboard {
            self.keys = Buttons::default();
        }
    }

    pub(super) fn set_elapsed(&mut self, elapsed: Duration) {
        self.elapsed = elapsed;
    }

    pub(super) fn end_frame(&mut self) {
        self.keys.pressed.clear();
        self.buttons.pressed.clear();
        (self.drag, self.motion, self.scroll) = Default::default();
    }

    pub(super) fn observe_motion(&mut self, event: &DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta: (x, y) } = *event {
            self.motion += Vec2::new(x as f32, y as f32);
        }
    }

    pub(super) fn observe(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. },
                is_synthetic,
                ..
            } => {
                // Such a key was already down when the window got the focus.
                self.keys.held.extend(is_synthetic.then_some(key));
                self.keys.observe(key, state.is_pressed());
            }
            WindowEvent::MouseInput { state, button, .. } => self.buttons.observe(button, state.is_pressed()),
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                if let Some(before) = self.cursor.replace(now).filter(|_| !self.buttons.held.is_empty()) {
                    self.drag += now - before;
                }
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => self.scroll += lines,
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                self.scroll += pixels.y as f32 / PIXELS_PER_LINE;
            }
            // The releases will go to another window.
            WindowEvent::Focused(false) => {
                self.keys.held.clear();
                self.buttons.held.clear();
            }
            _ => {}
        }
    }
}

impl Plugin for Input {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Input, Phase::End]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        if app.phase() == Phase::Input {
            self.set_elapsed(app.elapsed())
        } else {
            self.end_frame()
        }
        Ok(())
    }

    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        event.downcast_ref().into_iter().for_each(|event| self.observe(event));
        event.downcast_ref().into_iter().for_each(|event| self.observe_motion(event));
        Ok(())
    }
}
