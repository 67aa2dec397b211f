//! Micro-benchmarks: `cargo bench -p renderq-benches [FILTER]`.

mod awkward;
mod cull;
mod engine;
mod field;
mod frames;
mod sorts;
mod worlds;

fn main() {
    renderq::start_workers(None).expect("no pool exists yet");
    divan::main();
}

/// A pool of `threads` workers, or with 0 one per core.
fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started")
}
