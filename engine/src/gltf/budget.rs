//! Keeps a small file from asking for a great deal.
//!
//! Entries can share data, so what a model takes is not bounded by the size of its file. Accessors,
//! primitives and images are counted by what they claim, before the first is decoded.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{GltfFault, Result};

/// The most that a model's files may take, and also what they decode to, with one spawned copy.
const MOST_BYTES: u64 = 8 << 30;

#[derive(Default)]
pub(super) struct Budget(AtomicU64);

impl Budget {
    /// Counts memory before it is taken, and returns the count of things as a size.
    pub(super) fn allow(&self, what: &'static str, count: u64, bytes_each: usize) -> Result<usize> {
        let bytes = count.saturating_mul(bytes_each as u64).min(MOST_BYTES + 1);
        let is_within = self.0.fetch_add(bytes, Ordering::Relaxed) + bytes <= MOST_BYTES;
        usize::try_from(count).ok().filter(|_| is_within).ok_or(GltfFault::TooLarge { what, limit: MOST_BYTES })
    }
}
