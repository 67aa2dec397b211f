//! The thread pool of a program that has none of its own.

/// Starts rayon's global pool with `threads` workers, or one per core.
///
/// The calling thread is one of them, so a frame that it draws is never handed to another thread
/// and back. Call it once, early in `main`. Without it, the renderer uses rayon's default pool.
pub fn start_workers(threads: Option<usize>) -> Result<(), rayon::ThreadPoolBuildError> {
    let name = |index| format!("renderq worker {index}");
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .use_current_thread()
        .thread_name(name)
        .start_handler(move |index| crate::profiling::name_thread(&name(index)))
        .build_global()
}
