//! Finds out whether a recorded upload ever reached the device.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Pending,
    Arrived,
    /// Its command buffer was dropped without being submitted.
    Lost,
}

#[derive(Clone, Default)]
pub(crate) struct Receipt(Arc<Signature>);

#[derive(Default)]
struct Signature {
    fate: AtomicU8,
    is_misled: AtomicBool,
}

impl Receipt {
    /// Whether the frame is neither known to have been submitted nor to have been dropped.
    pub(crate) fn is_pending(&self) -> bool {
        self.fate() == Fate::Pending
    }

    pub(crate) fn has_arrived(&self) -> bool {
        self.fate() == Fate::Arrived
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.fate() == Fate::Lost
    }

    /// Notes that its frame counted on an earlier one, which was lost.
    pub(crate) fn note_misled(&self) {
        self.0.is_misled.store(true, Ordering::Relaxed);
    }

    /// Whether what its frame drew is missing, or was drawn from old data.
    pub(crate) fn is_spoilt(&self) -> bool {
        self.is_lost() || self.0.is_misled.load(Ordering::Relaxed)
    }

    pub(super) fn fate(&self) -> Fate {
        [Fate::Pending, Fate::Arrived, Fate::Lost][usize::from(self.0.fate.load(Ordering::Relaxed))]
    }
}

/// Travels with the command buffer, and signs the receipt when wgpu lets go of it.
struct Courier(Receipt, Fate);

impl Courier {
    fn arrive(mut self) {
        self.1 = Fate::Arrived;
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.0.0.fate.store(self.1 as u8, Ordering::Relaxed);
    }
}

/// Receipts are reused, so that a frame allocates none.
pub(crate) struct Receipts(Vec<Receipt>);

impl Receipts {
    pub(crate) fn new() -> Self {
        // Enough for the frames that a swap chain keeps in flight.
        Self((0..8).map(|_| Receipt::default()).collect())
    }

    /// A receipt for whatever `encoder` records.
    pub(crate) fn issue(&mut self, encoder: &wgpu::CommandEncoder) -> Receipt {
        let receipt = match self.0.iter().find(|receipt| Arc::strong_count(&receipt.0) == 1) {
            Some(unused) => unused.clone(),
            None => self.0.push_mut(Receipt::default()).clone(),
        };
        // Pairs with the release of the last courier's reference, so its signature comes first.
        std::sync::atomic::fence(Ordering::Acquire);
        receipt.0.fate.store(Fate::Pending as u8, Ordering::Relaxed);
        receipt.0.is_misled.store(false, Ordering::Relaxed);
        let courier = Courier(receipt.clone(), Fate::Lost);
        encoder.on_submitted_work_done(move || courier.arrive());
        receipt
    }
}
