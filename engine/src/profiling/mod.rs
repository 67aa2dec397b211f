//! Profiling with Tracy. Without the `tracy` feature, everything here does nothing.
//!
//! The renderer emits `tracing` spans whatever the features, so any other subscriber works too.

#[cfg(feature = "tracy")]
mod timeline;

#[cfg(feature = "tracy")]
use tracing_tracy::client::{Client, plot};

use crate::{Gpu, RenderingProcess};

/// Makes Tracy the program's `tracing` subscriber. Call it first in `main`.
///
/// Tracy listens on the loopback interface only, and records only while a profiler is connected.
/// A program with a subscriber of its own adds `tracing_tracy::TracyLayer` to that instead.
pub fn start() -> Result<(), tracing::subscriber::SetGlobalDefaultError> {
    #[cfg(feature = "tracy")]
    {
        use tracing_subscriber::layer::SubscriberExt;
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default()),
        )?;
    }
    name_thread("main");
    Ok(())
}

/// Marks the end of a frame. An [`App`](crate::App) and a window's `Frame` do this themselves.
pub fn mark_frame() {
    #[cfg(feature = "tracy")]
    if let Some(client) = Client::running() {
        client.frame_mark();
    }
}

/// Gives Tracy a process's figures as plots, and its passes as zones on the device's timeline. An
/// app's [`Renderer`](crate::Renderer) has one.
pub struct Reporter {
    #[cfg(feature = "tracy")]
    timeline: Option<timeline::Timeline>,
    /// Whether the process timed its passes before a profiler connected.
    #[cfg(feature = "tracy")]
    timed_before: Option<bool>,
}

#[cfg_attr(not(feature = "tracy"), expect(unused_variables))]
impl Reporter {
    /// Waits for the device once, to read its clock.
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            #[cfg(feature = "tracy")]
            timeline: Client::running().and_then(|client| timeline::Timeline::new(client, gpu)),
            #[cfg(feature = "tracy")]
            timed_before: None,
        }
    }

    /// Goes on with a new device, in a row of its own.
    pub fn follow(&mut self, gpu: &Gpu) {
        #[cfg(feature = "tracy")]
        (self.timeline = Self::new(gpu).timeline);
    }

    /// Call it after each frame. While a profiler is connected, it has the passes timed. It never waits.
    pub fn report(&mut self, process: &mut RenderingProcess) {
        #[cfg(feature = "tracy")]
        if Client::is_running() && Client::is_connected() {
            self.timed_before.get_or_insert(std::mem::replace(&mut process.settings.times_passes, true));
            let stats = process.stats();
            plot!("visible objects", stats.visible as f64);
            plot!("views", stats.views as f64);
            plot!("draws", stats.draws as f64);
            plot!("uploaded bytes", (stats.uploaded_bytes + stats.asset_bytes) as f64);
            self.timeline.iter().for_each(|timeline| process.gpu_times().flatten().for_each(|pass| timeline.add(pass)));
        } else if let Some(before) = self.timed_before.take() {
            process.settings.times_passes = before;
        }
    }
}

#[cfg_attr(not(feature = "tracy"), expect(unused_variables))]
pub(crate) fn name_thread(name: &str) {
    #[cfg(feature = "tracy")]
    if let Some(client) = Client::running() {
        client.set_thread_name(name);
    }
}
