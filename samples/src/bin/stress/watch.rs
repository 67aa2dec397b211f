//! A script played in real time, for someone to fly through and inspect.

use std::time::{Duration, Instant};

use renderq::window::Window;
use renderq::*;

use crate::Script;

pub(crate) struct Watch {
    script: Box<dyn Script>,
    /// Where the script last put the camera. Once the user has moved that, it is theirs.
    scripted: Option<Camera>,
    /// The figures since the title was last set.
    since: Option<Instant>,
    frames: u32,
    cpu_time: Duration,
    frame_began: Instant,
}

impl Watch {
    pub(crate) fn new(script: Box<dyn Script>) -> Self {
        Self { script, scripted: None, since: None, frames: 0, cpu_time: Duration::ZERO, frame_began: Instant::now() }
    }

    fn play(&mut self, app: &mut App) -> Result<(), Failure> {
        self.frame_began = Instant::now();
        let frame = (app.world.scene.time() * 60.0) as u32;
        if self.scripted.is_none_or(|scripted| scripted == app.view.camera) {
            let View { camera, background, .. } = self.script.view(frame, app.screen.clone());
            (self.scripted, app.view.camera, app.view.background) = (Some(camera), camera, background);
        }
        self.script.advance(&mut app.world.scene, frame)
    }

    /// Shows the figures of the last half second.
    fn set_title(&mut self, app: &App) -> Result<(), Failure> {
        self.frames += 1;
        self.cpu_time += self.frame_began.elapsed();
        let elapsed = self.since.unwrap_or(self.frame_began).elapsed();
        if self.since.is_none() || elapsed >= Duration::from_millis(500) {
            let &FrameStats { visible, draws, .. } = app.plugin::<Renderer>()?.process.stats();
            app.plugin::<Window>()?.winit().set_title(&format!(
                "renderq: {} objects, {visible} visible, {draws} draws, CPU {:.2?}, {:.0} frames/s",
                app.world.scene.len(),
                self.cpu_time / self.frames,
                f64::from(self.frames) / elapsed.as_secs_f64(),
            ));
            (self.since, self.frames, self.cpu_time) = (Some(Instant::now()), 0, Duration::ZERO);
        }
        Ok(())
    }
}

impl Plugin for Watch {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Game, Phase::Draw]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        if app.phase() == Phase::Game { self.play(app) } else { self.set_title(app) }
    }
}
