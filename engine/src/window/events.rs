//! Pumps winit's events, so that the game keeps its own loop.

use std::time::Duration;

use winit::application::ApplicationHandler;
use winit::error::OsError;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{Window, WindowAttributes, WindowId};

use super::{IDLE, WindowError};
use crate::glam::DVec2;

pub(super) struct Events {
    /// Those since the last frame.
    pub(super) pending: Vec<WindowEvent>,
    motion: DVec2,
    event_loop: EventLoop<()>,
    /// winit makes windows only from inside its loop, so the wish and the result wait here.
    to_open: Option<WindowAttributes>,
    opened: Option<Result<Window, OsError>>,
    is_closed: bool,
}

struct Handler<'a> {
    pending: &'a mut Vec<WindowEvent>,
    motion: &'a mut DVec2,
    to_open: &'a mut Option<WindowAttributes>,
    opened: &'a mut Option<Result<Window, OsError>>,
    is_closed: &'a mut bool,
}

impl Events {
    pub(super) fn open(event_loop: EventLoop<()>, attributes: WindowAttributes) -> Result<(Self, Window), WindowError> {
        let mut events = Self {
            pending: Vec::new(),
            motion: DVec2::ZERO,
            event_loop,
            to_open: Some(attributes),
            opened: None,
            is_closed: false,
        };
        while events.pump(IDLE) {
            if let Some(window) = events.opened.take() {
                return Ok((events, window?));
            }
        }
        Err(WindowError::Closed)
    }

    /// All that the mouse has moved since the last call, as one event.
    pub(super) fn take_motion(&mut self) -> Option<DeviceEvent> {
        (self.motion != DVec2::ZERO)
            .then(|| DeviceEvent::MouseMotion { delta: std::mem::take(&mut self.motion).into() })
    }

    /// Handles the events that come within `patience`. Returns whether the window is still wanted.
    pub(super) fn pump(&mut self, patience: Duration) -> bool {
        let Self { pending, motion, event_loop, to_open, opened, is_closed } = self;
        let status =
            event_loop.pump_app_events(Some(patience), &mut Handler { pending, motion, to_open, opened, is_closed });
        matches!(status, PumpStatus::Continue) && !self.is_closed
    }
}

impl ApplicationHandler for Handler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(attributes) = self.to_open.take() {
            *self.opened = Some(event_loop.create_window(attributes));
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            *self.motion += DVec2::from(delta);
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        *self.is_closed |= matches!(event, WindowEvent::CloseRequested | WindowEvent::Destroyed);
        self.pending.push(event);
    }
}
