//! Spreads large uploads over frames.
//!
//! An edit takes effect in the scene's tables at once, so that no other edit has to wait for it. Only
//! its bytes queue. An asset has at most one upload in the queue: an update joins it, and a replacement
//! takes its place.

mod admission;

use std::collections::{BTreeMap, VecDeque};

use crossbeam::channel::Sender;
use foldhash::HashMap;

use super::Scene;
use super::meshes::StoredMesh;
use super::textures::StoredTexture;
use crate::gpu::{Outbox, Transfer};
use crate::{CommitReport, GeometryHandle, MaterialHandle, ObjectHandle, TextureHandle};

/// Something that may have to wait for the device. Its handle converts to this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Streamed {
    Geometry(GeometryHandle),
    Texture(TextureHandle),
    Material(MaterialHandle),
    Object(ObjectHandle),
}

macro_rules! converts {
    ($($handle:ty => $variant:ident),*) => {$(
        impl From<$handle> for Streamed {
            fn from(handle: $handle) -> Self {
                Self::$variant(handle)
            }
        }
    )*};
}

converts!(GeometryHandle => Geometry, TextureHandle => Texture, MaterialHandle => Material, ObjectHandle => Object);

/// When an edit's bytes are sent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    NextFrame,
    Budgeted,
}

/// What an upload is for, and so what happens when it is complete.
pub(super) enum Errand {
    New(Streamed),
    Update(Streamed),
    ReplaceMesh(GeometryHandle, StoredMesh),
    ReplaceTexture(TextureHandle, StoredTexture),
}

impl Errand {
    fn asset(&self) -> Streamed {
        match *self {
            Self::New(asset) | Self::Update(asset) => asset,
            Self::ReplaceMesh(geometry, _) => geometry.into(),
            Self::ReplaceTexture(texture, _) => texture.into(),
        }
    }
}

struct Job {
    errand: Errand,
    transfers: VecDeque<Transfer>,
    waiting: Vec<ObjectHandle>,
}

enum Entry {
    Job(Job),
    /// It is passed when it is dropped.
    Fence(Sender<()>),
}

pub(super) struct Streaming {
    queue: BTreeMap<u64, Entry>,
    entries: u64,
    places: HashMap<Streamed, u64>,
    pub(super) outbox: Outbox,
    /// Objects that are held back, and are not known to lack data.
    pub(super) applicants: Vec<ObjectHandle>,
    /// Those that wait only for the applicants.
    fences: Vec<Sender<()>>,
    budget: u64,
}

impl Streaming {
    pub(super) fn new() -> Self {
        let (queue, entries, places, outbox, applicants, fences) = Default::default();
        Self { queue, entries, places, outbox, applicants, fences, budget: 2 << 20 }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.outbox.bytes() + self.jobs().flat_map(|job| &job.transfers).map(Transfer::bytes).sum::<u64>()
    }

    pub(super) fn add_fence(&mut self, sender: Sender<()>) {
        self.push(Entry::Fence(sender));
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.queue.values().filter_map(|entry| if let Entry::Job(job) = entry { Some(job) } else { None })
    }

    fn job(&mut self, asset: Streamed) -> Option<&mut Job> {
        if let Entry::Job(job) = self.queue.get_mut(self.places.get(&asset)?)? { Some(job) } else { None }
    }

    /// What is under way for an asset.
    pub(super) fn errand(&mut self, asset: impl Into<Streamed>) -> Option<&mut Errand> {
        self.job(asset.into()).map(|job| &mut job.errand)
    }

    fn push(&mut self, entry: Entry) -> u64 {
        self.entries += 1;
        self.queue.insert(self.entries, entry);
        self.entries
    }

    fn take(&mut self, asset: Streamed) -> Option<Job> {
        let Entry::Job(mut job) = self.queue.remove(&self.places.remove(&asset)?)? else { return None };
        self.applicants.append(&mut job.waiting);
        Some(job)
    }

    /// Whether nothing of an asset can be shown yet.
    fn lacks(&self, asset: Streamed) -> bool {
        let entry = self.places.get(&asset).map(|place| &self.queue[place]);
        matches!(entry, Some(Entry::Job(Job { errand: Errand::New(_), .. })))
    }

    /// Sends what `left` allows, and returns the next asset of which nothing remains to be sent.
    fn advance(&mut self, left: &mut u64) -> Option<Streamed> {
        while let Some(fence) = self.queue.first_entry().filter(|first| matches!(first.get(), Entry::Fence(_))) {
            if let Entry::Fence(sender) = fence.remove() {
                self.fences.push(sender);
            }
        }
        let Entry::Job(job) = self.queue.values_mut().next()? else { return None };
        while !job.transfers.is_empty() {
            // An update goes in one piece, since what it changes is being shown.
            let is_update = matches!(job.errand, Errand::Update(_));
            let count = if is_update { job.transfers.len() } else { 1 };
            let bytes: u64 = job.transfers.iter().take(count).map(Transfer::bytes).sum();
            if bytes > *left && *left < self.budget {
                return None;
            }
            *left = left.saturating_sub(bytes);
            self.outbox.next.extend(job.transfers.drain(..count));
        }
        Some(job.errand.asset())
    }
}

impl Scene {
    /// Sets how many bytes of the meshes and textures from [editors](Self::editor) one frame sends to the
    /// device: at first 2 MiB. A frame always sends something: a megabyte, or one whole update of a part.
    pub fn set_upload_budget(&mut self, bytes: u64) {
        self.streaming.budget = bytes.max(1);
    }

    /// Starts an upload for an asset that has none under way.
    pub(super) fn send(&mut self, errand: Errand, transfers: Vec<Transfer>, pace: Pace) {
        if pace == Pace::NextFrame {
            self.streaming.outbox.next.extend(transfers);
            return self.complete(errand);
        }
        let (asset, job) = (errand.asset(), Job { errand, transfers: transfers.into(), waiting: Vec::new() });
        let place = self.streaming.push(Entry::Job(job));
        self.streaming.places.insert(asset, place);
    }

    /// Starts one in place of whatever is under way. If nothing is shown yet, it is the asset's first.
    pub(super) fn send_replacement(&mut self, mut errand: Errand, transfers: Vec<Transfer>, pace: Pace) {
        let (asset, is_shown) = (errand.asset(), !self.streaming.lacks(errand.asset()));
        self.cancel(asset);
        if !is_shown {
            self.complete(std::mem::replace(&mut errand, Errand::New(asset)));
        }
        self.send(errand, transfers, pace);
    }

    /// Starts one, or adds to the one that is under way.
    pub(super) fn send_update(&mut self, asset: Streamed, transfers: Vec<Transfer>, pace: Pace) {
        let Some(job) = self.streaming.job(asset) else { return self.send(Errand::Update(asset), transfers, pace) };
        job.transfers.extend(transfers);
        if pace == Pace::NextFrame {
            self.hurry(asset);
        }
    }

    /// Has the next frame send what is left of an asset's upload, if it has one.
    pub(super) fn hurry(&mut self, asset: impl Into<Streamed>) {
        if let Some(Job { errand, transfers, .. }) = self.streaming.take(asset.into()) {
            self.send(errand, transfers.into(), Pace::NextFrame);
        }
    }

    pub(super) fn hurry_all(&mut self) {
        let assets = self.streaming.jobs().map(|job| job.errand.asset());
        Vec::from_iter(assets).into_iter().for_each(|asset| self.hurry(asset));
    }

    /// The same, unless that is its first, of which nothing is shown yet.
    pub(super) fn hurry_change(&mut self, asset: impl Into<Streamed>) {
        let asset = asset.into();
        if !self.streaming.lacks(asset) {
            self.hurry(asset);
        }
    }

    /// Gives up the upload of an asset that has been removed or replaced.
    pub(super) fn cancel(&mut self, asset: impl Into<Streamed>) {
        match self.streaming.take(asset.into()).map(|job| job.errand) {
            Some(Errand::ReplaceMesh(_, stored)) => self.discard_mesh(stored),
            Some(Errand::ReplaceTexture(_, stored)) => self.discard_texture(stored.place),
            _ => {}
        }
    }

    fn complete(&mut self, errand: Errand) {
        match errand {
            Errand::New(Streamed::Geometry(it)) | Errand::Update(Streamed::Geometry(it)) => self.note_arrival(it),
            Errand::Update(Streamed::Texture(texture)) => self.note_texture_update(texture),
            Errand::ReplaceMesh(geometry, stored) => self.swap_mesh(geometry, stored),
            Errand::ReplaceTexture(texture, stored) => self.swap_texture(texture, stored),
            Errand::New(_) | Errand::Update(_) => {}
        }
    }

    /// Applies the queued edits, and sends one frame's share of the uploads.
    pub(crate) fn begin_frame(&mut self) -> CommitReport {
        self.apply_queued();
        // While frames are being dropped, what they lost is all that is sent.
        let (mut left, is_behind) = (self.streaming.budget, self.streaming.outbox.has_losses());
        while !is_behind && let Some(asset) = self.streaming.advance(&mut left) {
            self.hurry(asset);
        }
        std::mem::take(&mut self.report)
    }
}
