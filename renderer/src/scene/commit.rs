//! Brings the graph and the device's tables up to date with what was edited.

use glam::Vec3;
use parking_lot::Mutex;
use rayon::prelude::*;
use renderq_culling::{Item, ItemId, SpatialGraph};

use super::Scene;
use super::geometry::Geometries;
use super::materials::Materials;
use super::objects::{Objects, Record};
use super::places::Places;
use super::poses::Poses;
use super::revisions::Revisions;
use crate::gpu::{self, DirtySet, Reader, RowGroup, Upload};

/// The changed objects that are worth waking another thread for.
const OBJECTS_PER_TASK: usize = 4096;

/// What the graph and the device have yet to hear of.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) arrived: DirtySet,
    /// Objects whose transforms or bounds changed.
    pub(super) moved: DirtySet,
    /// Rows of transforms that only the device has yet to hear of.
    pub(super) new_rows: DirtySet,
    pub(super) changed_rows: DirtySet,
    /// The rows from which so much has been subtracted, as the origin moved.
    pub(super) shifted: DirtySet,
    pub(super) shift: Vec3,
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

    /// Turns the sets of objects into lists, and adds them to the rows for the device.
    fn list_objects(&mut self, revisions: &mut Revisions) {
        let drain = |set: &mut DirtySet, rows: &mut DirtySet, ids: &mut Vec<ItemId>| {
            ids.clear();
            set.drain(|group| {
                rows.insert_group(group);
                group.append_rows(ids, ItemId);
            });
        };
        drain(&mut self.arrived, &mut self.new_rows, &mut self.arrived_ids);
        self.arrived_ids.iter().for_each(|id| self.moved.remove(id.0));
        drain(&mut self.moved, &mut self.changed_rows, &mut self.moved_ids);
        revisions.touch_objects(self.arrived_ids.iter().map(|id| id.0));
        revisions.touch_objects(self.moved_ids.iter().map(|id| id.0));
    }

    /// Marks the changed transforms for upload, after their previous values have been seen to.
    fn list_rows(&mut self, objects: &mut Objects, motion_reader: Option<Reader>, upload: &mut Upload<'_>) {
        let (mut shifted, mirror) = (Vec::new(), &mut objects.transforms.mirror);
        self.shifted.drain(|group| shifted.push(group));
        shifted.iter().for_each(|&group| self.changed_rows.insert_group(group));
        for (rows, groups) in
            [(&mut self.new_rows, &mut self.arrived_groups), (&mut self.changed_rows, &mut self.moved_groups)]
        {
            groups.clear();
            rows.drain(|group| groups.push(group));
        }
        self.moved_groups.iter().for_each(|&group| mirror.dirty.insert_group(group));
        objects.previous_transforms.catch_up(&mirror.buffer, &self.moved_groups, motion_reader, upload);
        objects.previous_transforms.shift(&mirror.buffer, &shifted, std::mem::take(&mut self.shift), upload);
    }

    fn refit(
        &mut self,
        graph: &mut SpatialGraph,
        places: Places<'_>,
        records: &[Record],
        shows_through: impl Fn(u32) -> bool + Sync,
    ) {
        let _span = tracing::info_span!("refit").entered();
        let flipped = |slot| note_flip(&self.flipped, slot);
        let item = |&id: &ItemId| {
            let (record, bounds) = (&records[id.0 as usize], places.refit(id.0, &places.fetch(id.0), flipped));
            let shows_through = shows_through(places.materials[id.0 as usize].material());
            Item { id, bounds, layers: record.seen_on(), tag: record.graph_tag(), shows_through }
        };
        self.arrived_ids.par_iter().with_min_len(OBJECTS_PER_TASK).map(item).collect_into_vec(&mut self.new_items);
        let moved = graph.update_in_groups(&self.moved_ids, |ids, bounds| places.measure(ids, bounds, flipped));
        moved.and(graph.insert_many(&self.new_items)).expect("the scene checks handles and numbers when it is edited");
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

impl Scene {
    /// Refits what has changed, ahead of the frame.
    pub(super) fn refit_early(&mut self) {
        let Self { objects, materials, geometries, poses, changes, graph, revisions, .. } = self;
        changes.list_objects(revisions);
        let places = Places::new(objects, materials, geometries, poses);
        changes.refit(graph, places, &objects.records, |it| materials.arena[it].shows_through(materials.are_surveyed));
        self.rebatch_flipped();
    }

    /// Refits and uploads what changed, side by side.
    pub(crate) fn synchronize(&mut self, upload: &mut Upload<'_>, motion_reader: Option<Reader>) {
        self.note_frame(upload.receipt.clone());
        self.streaming.outbox.send(upload);
        let Self { objects, materials, geometries, changes, graph, lights, revisions, poses, .. } = self;
        changes.list_objects(revisions);
        changes.list_rows(objects, motion_reader, upload);
        poses.column.upload(upload);
        let is_large = changes.moved_ids.len() + changes.arrived_ids.len() > OBJECTS_PER_TASK;
        let (transforms, outlines, radii) = (&objects.transforms.rows, &objects.outlines, &objects.radii);
        let margins = &materials.margins;
        let places =
            Places { transforms, outlines, radii, materials: &objects.materials.rows, margins, geometries, poses };
        let mut refit = || {
            changes
                .refit(graph, places, &objects.records, |it| materials.arena[it].shows_through(materials.are_surveyed));
            graph.maintain();
        };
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

/// In the order of their bindings.
pub(super) fn tables<'a>(objects: &'a Objects, materials: &'a Materials, poses: &'a Poses) -> [&'a wgpu::Buffer; 7] {
    [
        &objects.transforms.mirror.buffer,
        &objects.materials.mirror.buffer,
        &objects.values.mirror.buffer,
        &poses.column.mirror.buffer,
        &materials.table.mirror.buffer,
        &objects.previous_transforms.buffer,
        &materials.mappings.mirror.buffer,
    ]
}

pub(super) fn bind_tables(
    device: &wgpu::Device,
    objects: &Objects,
    materials: &Materials,
    poses: &Poses,
    geometries: &Geometries,
) -> wgpu::BindGroup {
    let buffers = tables(objects, materials, poses).map(wgpu::Buffer::as_entire_binding);
    let morphs = wgpu::BindingResource::TextureView(&geometries.morphs.view);
    gpu::bind_group(device, "tables", &gpu::layouts::tables(device), buffers.into_iter().chain([morphs]))
}
