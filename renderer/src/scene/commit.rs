//! Brings the graph and the device's tables up to date with what was edited.

use glam::Vec3;
use parking_lot::Mutex;
use rayon::prelude::*;
use renderq_culling::{BoundsSource, IdSet, Item, ItemId, SpatialGraph};

use super::Scene;
use super::geometry::Geometries;
use super::materials::Materials;
use super::objects::{Objects, Record};
use super::places::{Places, Refitting};
use super::poses::Poses;
use crate::gpu::{self, Reader, Upload};

/// The changed objects that are worth waking another thread for.
const OBJECTS_PER_TASK: usize = 4096;

/// What the graph and the device have yet to hear of.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) arrived: IdSet,
    /// Objects whose transforms or bounds changed.
    pub(super) moved: IdSet,
    /// Rows of transforms that only the device has yet to hear of.
    pub(super) new_rows: IdSet,
    pub(super) changed_rows: IdSet,
    /// The rows from which so much has been subtracted, as the origin moved.
    pub(super) shifted: IdSet,
    pub(super) shift: Vec3,
    /// Their transforms have begun or ceased to mirror.
    pub(super) flipped: Mutex<Vec<u32>>,
    arrivals: Arrivals,
}

/// Objects on their way into the graph.
#[derive(Default)]
struct Arrivals {
    ids: Vec<ItemId>,
    items: Vec<Item>,
}

impl Changes {
    pub(super) fn forget(&mut self, slot: u32) {
        self.arrived.remove(slot);
        self.moved.remove(slot);
    }

    /// Lists the arrivals, and adds them and what has moved to the rows for the device.
    fn sort_out(&mut self) {
        self.arrivals.ids.clear();
        for group in self.arrived.groups() {
            self.arrivals.ids.extend(group.ids().map(ItemId));
            self.new_rows.insert_group(group);
            self.moved.remove_group(group);
        }
        self.changed_rows.insert_all(&self.moved);
    }
}

impl Arrivals {
    /// Whether they are more like a world that is loaded than like churn.
    fn are_a_load(&self, graph: &SpatialGraph) -> bool {
        self.ids.len() > graph.len().max(OBJECTS_PER_TASK)
    }

    fn refit(
        &mut self,
        graph: &mut SpatialGraph,
        moved: &IdSet,
        source: &Refitting<'_>,
        item: impl Fn(ItemId) -> Item + Sync,
    ) {
        let (_span, are_a_load) = (tracing::info_span!("refit").entered(), self.are_a_load(graph));
        self.ids.par_iter().with_min_len(OBJECTS_PER_TASK).map(|&id| item(id)).collect_into_vec(&mut self.items);
        let moved = graph.update_many(moved, source);
        moved.and(graph.insert_many(&self.items)).expect("the scene checks handles and numbers when it is edited");
        if are_a_load {
            *self = Self::default();
        }
    }
}

fn item(id: ItemId, source: &Refitting<'_>, records: &[Record], shows_through: impl Fn(u32) -> bool) -> Item {
    let (record, material) = (&records[id.0 as usize], source.places.materials[id.0 as usize].material());
    let (bounds, shows_through) = (source.bounds(id), shows_through(material));
    Item { id, bounds, layers: record.seen_on(), tag: record.graph_tag(), shows_through }
}

impl Scene {
    /// Refits what has changed, ahead of the frame.
    pub(super) fn refit_early(&mut self) {
        let Self { objects, materials, geometries, poses, changes, graph, revisions, .. } = self;
        changes.sort_out();
        [&changes.arrived, &changes.moved].into_iter().for_each(|set| revisions.touch_set(set));
        let source = Places::new(objects, materials, geometries, poses).refitting(&changes.flipped);
        let shows_through = |it| materials.arena[it].shows_through(materials.are_surveyed);
        changes.arrivals.refit(graph, &changes.moved, &source, |id| item(id, &source, &objects.records, shows_through));
        self.finish_refit();
    }

    /// Refits and uploads what changed, side by side.
    pub(crate) fn synchronize(&mut self, upload: &mut Upload<'_>, motion_reader: Option<Reader>) {
        self.note_frame(upload.receipt.clone());
        self.streaming.outbox.send(upload);
        let Self { objects, materials, geometries, changes, graph, lights, revisions, poses, .. } = self;
        changes.sort_out();
        poses.column.upload(upload);
        let Changes { arrived, moved, new_rows, changed_rows, shifted, shift, flipped, arrivals } = changes;
        // A load needs much memory for each half, so they take turns.
        let is_shared = arrivals.ids.len() + moved.len() > OBJECTS_PER_TASK && !arrivals.are_a_load(graph);
        let (transforms, outlines, radii) = (&objects.transforms.rows, &objects.outlines, &objects.radii);
        let margins = &materials.margins;
        let source =
            Places { transforms, outlines, radii, materials: &objects.materials.rows, margins, geometries, poses }
                .refitting(flipped);
        let mut refit = || {
            let shows_through = |it| materials.arena[it].shows_through(materials.are_surveyed);
            arrivals.refit(graph, moved, &source, |id| item(id, &source, &objects.records, shows_through));
            graph.maintain();
        };
        let mut upload_rows = || {
            lights.refit();
            let _span = tracing::info_span!("upload").entered();
            [&*arrived, &*moved].into_iter().for_each(|set| revisions.touch_set(set));
            let (mirror, previous) = (&mut objects.transforms.mirror, &mut objects.previous_transforms);
            changed_rows.insert_all(shifted);
            previous.catch_up(&mirror.buffer, changed_rows, motion_reader, upload);
            previous.shift(&mirror.buffer, shifted, std::mem::take(shift), upload);
            mirror.dirty.insert_all(changed_rows);
            mirror.upload(transforms, upload);
            previous.follow(&mirror.buffer, new_rows, upload);
            [&mut *new_rows, changed_rows, shifted].into_iter().for_each(IdSet::clear);
            objects.materials.mirror.upload(&objects.materials.rows, upload);
            objects.values.upload(upload);
            materials.mappings.upload(upload);
            materials.table.upload(upload);
        };
        _ = if is_shared { rayon::join(refit, upload_rows) } else { (refit(), upload_rows()) };

        if std::mem::take(&mut self.geometries.morphs.has_moved) || upload.reallocated {
            self.tables = bind_tables(&self.device, &self.objects, &self.materials, &self.poses, &self.geometries);
        }
        self.finish_refit();
        self.revisions.commit();
    }

    fn finish_refit(&mut self) {
        self.changes.arrived.clear();
        self.changes.moved.clear();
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
