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
    event_loop: EventLoop<()>,
    inbox: Inbox,
}

#[derive(Default)]
struct Inbox {
    pending: Vec<WindowEvent>,
    motion: DVec2,
    /// winit makes windows only from inside its loop, so the wish and the result wait here.
    to_open: Option<WindowAttributes>,
    opened: Option<Result<Window, OsError>>,
    is_closed: bool,
}

impl Events {
    pub(super) fn open(event_loop: EventLoop<()>, attributes: WindowAttributes) -> Result<(Self, Window), WindowError> {
        let mut events = Self { event_loop, inbox: Inbox { to_open: Some(attributes), ..Inbox::default() } };
        while events.pump(IDLE) {
            if let Some(window) = events.inbox.opened.take() {
                return Ok((events, window?));
            }
        }
        Err(WindowError::Closed)
    }

    /// Moves those that have come to the end of `events`. Returns all that the mouse has moved meanwhile, as one event.
    pub(super) fn take(&mut self, events: &mut Vec<WindowEvent>) -> Option<DeviceEvent> {
        events.append(&mut self.inbox.pending);
        let motion = std::mem::take(&mut self.inbox.motion);
        (motion != DVec2::ZERO).then(|| DeviceEvent::MouseMotion { delta: motion.into() })
    }

    /// Handles the events that come within `patience`. Returns whether the window is still wanted.
    pub(super) fn pump(&mut self, patience: Duration) -> bool {
        let status = self.event_loop.pump_app_events(Some(patience), &mut self.inbox);
        matches!(status, PumpStatus::Continue) && !self.inbox.is_closed
    }
}

impl ApplicationHandler for Inbox {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(attributes) = self.to_open.take() {
            self.opened = Some(event_loop.create_window(attributes));
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            self.motion += DVec2::from(delta);
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.is_closed |= matches!(event, WindowEvent::CloseRequested | WindowEvent::Destroyed);
        self.pending.push(event);
    }
}
