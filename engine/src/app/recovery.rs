//! Moves an app to a new device when its own is lost.

use std::time::{Duration, Instant};

use super::{App, AppError};
use crate::{Gpu, GpuError, Target, WorldError};

/// How long a driver is given to restart.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(200);
/// If a frame itself makes the device fail, recovering is no use.
const MOST_LOSSES_IN_A_ROW: u32 = 5;
/// A device that has lasted so many frames ends such a row.
const FRAMES_OF_HEALTH: u32 = 100;

#[derive(Default)]
pub(super) struct Losses {
    in_a_row: u32,
    frames_since: u32,
}

impl App {
    pub(super) fn recover_if_lost(&mut self) -> Result<(), AppError> {
        let Losses { in_a_row, frames_since } = &mut self.losses;
        if !crate::is_device_lost(&self.gpu.device) {
            *frames_since = frames_since.saturating_add(1);
            return Ok(());
        }
        *in_a_row = if std::mem::take(frames_since) < FRAMES_OF_HEALTH { *in_a_row + 1 } else { 1 };
        if *in_a_row > MOST_LOSSES_IN_A_ROW {
            return Err(AppError::DeviceKeepsFailing(*in_a_row));
        }

        let gpu = reopen(&self.gpu)?;
        let recovery = self.world.scene.recover(&gpu.device, &gpu.queue).map_err(WorldError::from)?;
        self.gpu = gpu;
        self.set_screen(Target::new(&recovery.view(self.screen.view())).viewport(self.screen.rect()));
        self.view.depth = self.view.depth.as_ref().map(|depth| recovery.view(depth));
        // Ahead of the events that are waiting, whose hearers may use the device.
        self.events.push_front(Box::new(recovery));
        Ok(())
    }
}

fn reopen(lost: &Gpu) -> Result<Gpu, GpuError> {
    let began = Instant::now();
    loop {
        match lost.reopen() {
            Err(_) if began.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
            result => return result,
        }
    }
}
