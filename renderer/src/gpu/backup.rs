//! What is kept of an asset for a new device: the very transfers that took it to the old one.

use std::sync::Arc;

use super::{Destination, Recovery, Transfer};

/// Freeing more is left to a worker.
const LARGE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Backup {
    transfers: Box<[Transfer]>,
    is_forgone: bool,
    is_blank: bool,
}

impl Backup {
    pub(crate) fn of(transfers: &[Transfer], is_wanted: bool) -> Self {
        Self {
            transfers: if is_wanted { transfers.into() } else { Box::default() },
            is_forgone: !is_wanted,
            is_blank: false,
        }
    }

    /// Whether the asset's data went with a lost device.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_blank
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.transfers.iter().map(Transfer::bytes).sum()
    }

    /// Takes in the transfers of an update of a part.
    pub(crate) fn patch(&mut self, updates: &[Transfer]) {
        for update in updates {
            let alike = self.transfers.iter_mut().filter(|kept| is_same_image(&kept.to, &update.to));
            alike.for_each(|kept| copy_overlap(update, kept));
        }
    }

    /// Its transfers, to the successors of the places that they went to.
    pub(crate) fn recover(&mut self, recovery: &Recovery) -> &[Transfer] {
        self.is_blank = self.is_forgone;
        for transfer in &mut self.transfers {
            match &mut transfer.to {
                Destination::Bytes { buffer, .. } => *buffer = recovery.buffer(buffer),
                Destination::Pixels { texture, .. } => *texture = recovery.texture(texture),
            }
        }
        &self.transfers
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        if self.bytes() > LARGE_BYTES {
            // Only the bytes, since their destinations would keep the device.
            let bytes = Vec::from_iter(std::mem::take(&mut self.transfers).into_iter().map(|transfer| transfer.data));
            rayon::spawn(move || drop(bytes));
        }
    }
}

/// An asset has one layer of one texture, so only its levels have to be told apart.
fn is_same_image(a: &Destination, b: &Destination) -> bool {
    match (a, b) {
        (Destination::Bytes { buffer: a, .. }, Destination::Bytes { buffer: b, .. }) => a == b,
        (Destination::Pixels { level: a, .. }, Destination::Pixels { level: b, .. }) => a == b,
        _ => false,
    }
}

fn copy_overlap(from: &Transfer, to: &mut Transfer) {
    let areas = [from.area(), to.area()];
    let start = areas[0].start.max(areas[1].start);
    let end = (areas[0].start + areas[0].size).min(areas[1].start + areas[1].size);
    if start.cmplt(end).all() {
        // It is copied first if it is still on its way.
        let (data, width) = (Arc::make_mut(&mut to.data), (end.x - start.x) as usize);
        for row in start.y..end.y {
            let [source, place] = areas.map(|it| ((row - it.start.y) * it.size.x + start.x - it.start.x) as usize);
            data[place..][..width].copy_from_slice(&from.data[source..][..width]);
        }
    }
}
