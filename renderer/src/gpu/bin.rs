//! Leaves the freeing of resources to a worker, since a large one can take milliseconds.

use std::sync::Arc;

use crossbeam::queue::SegQueue;
use parking_lot::Mutex;

/// Nothing in it outlives it. A worker with the last hold on a device would unload the driver while the program exits.
#[derive(Default)]
pub(crate) struct Bin(Arc<Contents>);

#[derive(Default)]
struct Contents {
    resources: SegQueue<Box<dyn Send>>,
    being_emptied: Mutex<()>,
}

impl Contents {
    fn empty(&self) {
        let _turn = self.being_emptied.lock();
        while self.resources.pop().is_some() {}
    }
}

impl Bin {
    pub(crate) fn throw(&self, resource: impl Send + 'static) {
        self.0.resources.push(Box::new(resource));
        let contents = self.0.clone();
        rayon::spawn(move || contents.empty());
    }
}

impl Drop for Bin {
    fn drop(&mut self) {
        self.0.empty();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_empty_when_it_is_dropped_though_no_worker_has_had_time() {
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
            let (bin, resource) = (Bin::default(), Arc::new(()));
            bin.throw(resource.clone());
            assert_eq!(Arc::strong_count(&resource), 2);
            drop(bin);
            assert_eq!(Arc::strong_count(&resource), 1);
        });
    }
}
