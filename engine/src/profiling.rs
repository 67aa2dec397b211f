//! Profiling with Tracy. Without the `tracy` feature, everything here does nothing.
//!
//! The renderer emits `tracing` spans whatever the features, so any other subscriber works too.

#[cfg(feature = "tracy")]
use tracing_tracy::client::Client;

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

/// Marks the end of a frame. The window does this itself; a headless loop has to.
pub fn mark_frame() {
    #[cfg(feature = "tracy")]
    if let Some(client) = Client::running() {
        client.frame_mark();
    }
}

#[cfg_attr(not(feature = "tracy"), expect(unused_variables))]
pub(crate) fn name_thread(name: &str) {
    #[cfg(feature = "tracy")]
    if let Some(client) = Client::running() {
        client.set_thread_name(name);
    }
}
