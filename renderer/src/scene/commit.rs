//! Brings the graph and the device's tables up to date with what was edited.

use glam::Vec3;
use parking_lot::Mutex;
use rayon::prelude::*;
use renderq_culling::{BoundsSource, IdSet, Item, ItemId, SpatialGraph};

use super::geometry::Geometries;
use super::materials::Materials;
use super::objects::Objects;
use super::places::Places;
use super::poses::Poses;
use super::{Scene, both};
use crate::gpu::{self, Reader, Upload};

/// The changed objects that are worth waking another thread for.
const OBJECTS_PER_TASK: usize = 4096;
const CHECKED: &str = "the scene checks handles and numbers when it is edited";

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

impl Arrivals {
    /// Whether they are more like a world that is loaded than like churn.
    fn are_a_load(&self, graph: &SpatialGraph) -> bool {
        self.items.len() > graph.len().max(OBJECTS_PER_TASK)
    }

    fn enter(&mut self, graph: &mut SpatialGraph) {
        let (_span, are_a_load) = (tracing::info_span!("insert").entered(), self.are_a_load(graph));
        graph.insert_many(&self.items).expect(CHECKED);
        if are_a_load {
            *self = Self::default();
        }
    }
}

impl Changes {
    pub(super) fn forget(&mut self, slot: u32) {
        self.arrived.remove(slot);
        self.moved.remove(slot);
    }
}

impl Scene {
    /// Refits what has changed, ahead of the frame.
    pub(super) fn refit_early(&mut self) {
        self.refit();
        self.changes.arrivals.enter(&mut self.graph);
        self.rebatch_flipped();
    }

    /// Measures what has moved or arrived, and lists its rows for the device. Returns how many objects that is.
    fn refit(&mut self) -> usize {
        let _span = tracing::info_span!("refit").entered();
        let Self { objects, materials, geometries, poses, changes, graph, revisions, .. } = self;
        let Changes { arrived, moved, new_rows, changed_rows, flipped, arrivals, .. } = changes;
        arrivals.ids.clear();
        for group in arrived.groups() {
            arrivals.ids.extend(group.ids().map(ItemId));
            moved.remove_group(group);
        }
        let (moved_count, mut source) =
            (moved.len(), Places::new(objects, materials, geometries, poses).refitting(flipped));
        // So far those rows are mostly joints, each of which moves a box.
        source.cost += changed_rows.len() / moved_count.max(1);
        let count = arrivals.ids.len() + moved_count;
        let item = |&id: &ItemId| {
            let (record, material) = (&objects.records[id.0 as usize], objects.material(id.0));
            let (bounds, shows_through) = (source.bounds(id), materials.shows_through(material));
            Item { id, bounds, layers: record.seen_on(), tag: record.graph_tag(), shows_through }
        };
        let measure = || {
            arrivals.ids.par_iter().with_min_len(OBJECTS_PER_TASK).map(item).collect_into_vec(&mut arrivals.items);
            graph.update_many(moved, &source).expect(CHECKED);
        };
        both(count > OBJECTS_PER_TASK, measure, || {
            for (objects, rows) in [(&*arrived, new_rows), (&*moved, changed_rows)] {
                revisions.touch_set(objects);
                rows.insert_all(objects);
            }
        });
        [arrived, moved].into_iter().for_each(IdSet::clear);
        count
    }

    /// Refits what has changed, and then uploads it while the graph is put in order.
    pub(crate) fn synchronize(&mut self, upload: &mut Upload<'_>, motion_reader: Option<Reader>) {
        self.note_frame(upload.receipt.clone());
        self.streaming.outbox.send(upload);
        let changed = self.refit();
        let Self { objects, materials, changes, graph, lights, poses, .. } = self;
        let Changes { new_rows, changed_rows, shifted, shift, arrivals, .. } = changes;
        // A load needs much memory for each half, so they take turns.
        let is_shared = changed > OBJECTS_PER_TASK && !arrivals.are_a_load(graph);
        let arrange = || {
            arrivals.enter(graph);
            graph.maintain();
        };
        both(is_shared, arrange, || {
            lights.refit();
            let _span = tracing::info_span!("upload").entered();
            let (transforms, previous) = (&mut objects.transforms, &mut objects.previous_transforms);
            changed_rows.insert_all(shifted);
            previous.catch_up(&transforms.buffer, changed_rows, motion_reader, upload);
            previous.shift(&transforms.buffer, shifted, std::mem::take(shift), upload);
            transforms.dirty.insert_all(changed_rows);
            transforms.upload(upload);
            previous.follow(&transforms.buffer, new_rows, upload);
            [new_rows, changed_rows, shifted].into_iter().for_each(IdSet::clear);
            objects.materials.upload(upload);
            objects.values.upload(upload);
            poses.column.upload(upload);
            materials.mappings.upload(upload);
            materials.table.upload(upload);
        });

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
        &objects.transforms.buffer,
        &objects.materials.buffer,
        &objects.values.buffer,
        &poses.column.buffer,
        &materials.table.buffer,
        &objects.previous_transforms.buffer,
        &materials.mappings.buffer,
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
