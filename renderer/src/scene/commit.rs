//! Brings the graph and the device's tables up to date with what was edited.

use arrayvec::ArrayVec;
use glam::Affine3A;
use parking_lot::Mutex;
use rayon::prelude::*;
use renderq_culling::{Item, ItemId, SpatialGraph};

use super::Scene;
use super::geometry::Geometries;
use super::materials::Materials;
use super::objects::{MaterialChoice, Objects, Outline, Record, TransformRow, mirrors};
use super::poses::Poses;
use crate::gpu::{self, DirtySet, Reader, RowGroup, Upload};
use crate::{Aabb, ObjectHandle, SceneError};

/// The changed objects that are worth waking another thread for.
const OBJECTS_PER_TASK: usize = 4096;

/// What became of the queued edits.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CommitReport {
    /// How many were applied.
    pub applied: usize,
    /// Why each of the others was refused, in order.
    pub refused: Vec<SceneError>,
}

/// Objects that the graph has yet to hear of.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) arrived: DirtySet,
    /// Their transforms or bounds changed.
    pub(super) moved: DirtySet,
    arrived_groups: Vec<RowGroup>,
    moved_groups: Vec<RowGroup>,
    arrived_ids: Vec<ItemId>,
    moved_ids: Vec<ItemId>,
    new_items: Vec<Item>,
    /// Their transforms have begun or ceased to mirror.
    flipped: Mutex<Vec<u32>>,
}

impl Changes {
    pub(super) fn forget(&mut self, slot: u32) {
        self.arrived.remove(slot);
        self.moved.remove(slot);
    }

    /// Turns the sets into lists. Moved rows are marked for upload here, a group at a time.
    fn list(&mut self, poses: &mut Poses, transforms_to_upload: &mut DirtySet) {
        let drain = |set: &mut DirtySet, groups: &mut Vec<RowGroup>, ids: &mut Vec<ItemId>| {
            groups.clear();
            set.drain(|group| groups.push(group));
            ids.clear();
            groups.iter().for_each(|group| group.append_rows(ids, ItemId));
        };
        drain(&mut self.arrived, &mut self.arrived_groups, &mut self.arrived_ids);
        self.arrived_ids.iter().for_each(|id| self.moved.remove(id.0));
        drain(&mut self.moved, &mut self.moved_groups, &mut self.moved_ids);
        poses.arrived.drain(|group| self.arrived_groups.push(group));
        poses.changed.drain(|group| self.moved_groups.push(group));
        self.moved_groups.iter().for_each(|&group| transforms_to_upload.insert_group(group));
    }

    fn refit(&mut self, graph: &mut SpatialGraph, places: Places<'_>, records: &[Record]) {
        let _span = tracing::info_span!("refit").entered();
        let fetch = |ItemId(slot)| (places.transforms[slot as usize], places.outlines[slot as usize]);
        let bounds_of = |ItemId(slot), (transform, outline): &(TransformRow, Outline)| {
            let transform = transform.unpack();
            if mirrors(&transform) != outline.is_mirrored() {
                note_flip(&self.flipped, slot);
            }
            places.bounds(slot, *outline, &transform)
        };
        let fill = |ids: &[ItemId], bounds: &mut [Aabb]| {
            let fetched: ArrayVec<_, { SpatialGraph::GROUP }> = ids.iter().map(|&id| fetch(id)).collect();
            ids.iter().zip(&fetched).zip(bounds).for_each(|((&id, fetched), bounds)| *bounds = bounds_of(id, fetched));
        };
        let item = |&id: &ItemId| {
            let record = &records[id.0 as usize];
            Item { id, bounds: bounds_of(id, &fetch(id)), layers: record.seen_on(), tag: record.graph_tag() }
        };
        self.arrived_ids.par_iter().with_min_len(OBJECTS_PER_TASK).map(item).collect_into_vec(&mut self.new_items);
        let result = graph.update_in_groups(&self.moved_ids, fill).and(graph.insert_many(&self.new_items));
        result.expect("the scene checks handles and numbers when it is edited");
        graph.maintain();
        // Keep what steady churn needs, not what loading the world did.
        if self.new_items.len() > (graph.len() / 2).max(OBJECTS_PER_TASK) {
            (self.new_items, self.arrived_ids) = Default::default();
        }
    }
}

#[cold]
fn note_flip(flipped: &Mutex<Vec<u32>>, slot: u32) {
    flipped.lock().push(slot);
}

/// What an object's bounds are computed from.
#[derive(Clone, Copy)]
struct Places<'a> {
    transforms: &'a [TransformRow],
    outlines: &'a [Outline],
    geometry_bounds: &'a [Aabb],
    materials: &'a [MaterialChoice],
    margins: &'a [f32],
    geometries: &'a Geometries,
    poses: &'a Poses,
}

impl<'a> Places<'a> {
    fn new(
        transforms: &'a [TransformRow],
        outlines: &'a [Outline],
        materials: (&'a [MaterialChoice], &'a [f32]),
        geometries: &'a Geometries,
        poses: &'a Poses,
    ) -> Self {
        let (geometry_bounds, (materials, margins)) = (&geometries.bounds[..], materials);
        Self { transforms, outlines, geometry_bounds, materials, margins, geometries, poses }
    }

    #[inline(always)]
    fn bounds(&self, slot: u32, outline: Outline, transform: &Affine3A) -> Aabb {
        let mut bounds = self.geometry_bounds[outline.geometry() as usize];
        if outline.is_posed() {
            bounds = self.posed_bounds(slot, outline.geometry()).unwrap_or(bounds);
        }
        bounds = bounds.transformed(transform);
        if !self.margins.is_empty() {
            bounds.half_size += self.margins.get(self.materials[slot as usize].material() as usize).unwrap_or(&0.0);
        }
        bounds
    }

    #[inline(never)]
    fn posed_bounds(&self, slot: u32, geometry: u32) -> Option<Aabb> {
        self.geometries.rig(geometry).map(|rig| self.poses.bounds(slot, rig))
    }
}

impl Scene {
    /// Applies the edits that have been queued so far. Every frame begins with this, so call it
    /// only to use their handles, or see their errors, sooner.
    pub fn commit(&mut self) -> CommitReport {
        let mut report = CommitReport::default();
        // Edits that arrive meanwhile wait, so that a busy thread cannot hold the frame up.
        for _ in 0..self.queued.1.len() {
            let Ok(edit) = self.queued.1.try_recv() else { break };
            match edit.apply(self) {
                Ok(()) => report.applied += 1,
                Err(error) => report.refused.push(error),
            }
        }
        report
    }

    /// The box that an object is culled by, as it is placed and posed now.
    pub fn bounds(&self, object: ObjectHandle) -> Result<Aabb, SceneError> {
        let (Objects { transforms, outlines, materials, .. }, slot) =
            (&self.objects, self.objects.slots.check(object)?);
        let places = Places::new(
            &transforms.rows,
            outlines,
            (&materials.rows, &self.materials.margins),
            &self.geometries,
            &self.poses,
        );
        Ok(places.bounds(slot, outlines[slot as usize], &transforms.get(slot).unpack()))
    }

    /// Refits and uploads what changed, side by side.
    pub(crate) fn synchronize(&mut self, upload: &mut Upload<'_>, motion_reader: Option<Reader>) {
        self.note_frame(upload.receipt.clone());
        let Self { objects, materials, changes, graph, lights, revisions, poses, .. } = self;
        changes.list(poses, &mut objects.transforms.mirror.dirty);
        poses.column.upload(upload);
        revisions.touch_objects(changes.arrived_ids.iter().map(|id| id.0));
        revisions.touch_objects(changes.moved_ids.iter().map(|id| id.0));
        objects.previous_transforms.catch_up(
            &objects.transforms.mirror.buffer,
            &changes.moved_groups,
            motion_reader,
            upload,
        );
        let is_large = changes.moved_ids.len() + changes.arrived_ids.len() > OBJECTS_PER_TASK;
        let transforms = &objects.transforms.rows;
        let places = Places::new(
            transforms,
            &objects.outlines,
            (&objects.materials.rows, &materials.margins),
            &self.geometries,
            poses,
        );
        let mut refit = || changes.refit(graph, places, &objects.records);
        let mut upload_rows = || {
            lights.refit();
            let _span = tracing::info_span!("upload").entered();
            objects.transforms.mirror.upload(transforms, upload);
            objects.materials.mirror.upload(&objects.materials.rows, upload);
            objects.values.upload(upload);
            materials.mappings.upload(upload);
            materials.table.upload(upload);
        };
        _ = if is_large { rayon::join(refit, upload_rows) } else { (refit(), upload_rows()) };

        objects.previous_transforms.follow(&objects.transforms.mirror.buffer, &changes.arrived_groups, upload);
        if std::mem::take(&mut self.geometries.morphs.has_moved) || upload.reallocated {
            self.tables = bind_tables(&self.device, &self.objects, &self.materials, &self.poses, &self.geometries);
        }
        self.rebatch_flipped();
        self.revisions.commit();
    }

    fn rebatch_flipped(&mut self) {
        let mut flipped = std::mem::take(self.changes.flipped.get_mut());
        // Workers found them in any order, and batch numbers must not depend on that.
        flipped.sort_unstable();
        for slot in flipped.drain(..) {
            let outline = &mut self.objects.outlines[slot as usize];
            *outline = outline.mirrored(!outline.is_mirrored());
            self.rebatch(slot);
        }
        *self.changes.flipped.get_mut() = flipped;
    }
}

pub(super) fn bind_tables(
    device: &wgpu::Device,
    objects: &Objects,
    materials: &Materials,
    poses: &Poses,
    geometries: &Geometries,
) -> wgpu::BindGroup {
    let buffers = [
        &objects.transforms.mirror.buffer,
        &objects.materials.mirror.buffer,
        &objects.values.mirror.buffer,
        &poses.column.mirror.buffer,
        &materials.table.mirror.buffer,
        &objects.previous_transforms.buffer,
        &materials.mappings.mirror.buffer,
    ];
    let morphs = wgpu::BindingResource::TextureView(&geometries.morphs.view);
    let resources = buffers.map(wgpu::Buffer::as_entire_binding).into_iter().chain([morphs]);
    gpu::bind_group(device, "tables", &gpu::layouts::tables(device), resources)
}
