//! Edits of many objects at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Affine3A;
use rayon::prelude::*;
use renderq_culling::{IdSet, LOOK_AHEAD, for_each_selected};

use super::rows::TransformRow;
use super::{Object, Scene};
use crate::sort::RadixSort;
use crate::{BulkError, ObjectHandle, SceneError};

/// The transforms that are worth a task of their own.
const TRANSFORMS_PER_TASK: usize = 6144;

#[derive(Default)]
pub(super) struct Scratch {
    /// Slots, each with its place in the caller's list.
    by_slot: Vec<(u32, u32)>,
    sort: RadixSort<(u32, u32)>,
}

impl Scene {
    /// Adds all of `objects`, or on an error none.
    pub fn insert_many(&mut self, objects: impl IntoIterator<Item = Object>) -> Result<Vec<ObjectHandle>, BulkError> {
        let objects = objects.into_iter();
        let mut handles = Vec::with_capacity(objects.size_hint().0);
        for (index, object) in objects.enumerate() {
            match self.insert(object) {
                Ok(handle) => handles.push(handle),
                Err(cause) => return self.remove_many(&handles).and(Err(BulkError { index, cause })),
            }
        }
        Ok(handles)
    }

    /// Removes all of `objects`, or if a handle is stale none. A handle may come twice.
    pub fn remove_many(&mut self, objects: &[ObjectHandle]) -> Result<(), BulkError> {
        self.check_all(objects)?;
        // Only a handle that comes for the second time can fail now.
        objects.iter().for_each(|&object| _ = self.remove(object));
        Ok(())
    }

    /// Gives `objects[i]` the transform `transform_of(i)`, which is called from several threads.
    /// It is fastest when the handles are sorted. Of a handle that comes twice, the last counts.
    ///
    /// If a handle is stale, nothing changes. An object whose transform is not finite stays where
    /// it was, the others move, and the error names the first such object.
    pub fn set_transforms(
        &mut self,
        objects: &[ObjectHandle],
        transform_of: impl Fn(usize) -> Affine3A + Sync,
    ) -> Result<(), BulkError> {
        let _span = tracing::info_span!("set transforms").entered();
        let is_sorted = self.check_all(objects)?;
        let first_refused = AtomicUsize::new(usize::MAX);
        let write = |index: usize, row: &mut TransformRow| match TransformRow::new(transform_of(index)) {
            Ok(new) => *row = new,
            Err(_) => _ = first_refused.fetch_min(index, Ordering::Relaxed),
        };

        // Threads can share out the table only if its rows are visited in order.
        let (rows, moved) = (&mut self.objects.transforms.rows, &mut self.changes.moved);
        if is_sorted {
            write_rows(rows, moved, objects.len(), |k| objects[k].index(), write);
        } else {
            let Scratch { by_slot, sort } = &mut self.bulk_scratch;
            by_slot.clear();
            by_slot.extend(objects.iter().map(|object| object.index()).zip(0..));
            sort.sort(by_slot, |&(slot, _)| slot);
            write_rows(rows, moved, objects.len(), |k| by_slot[k].0, |k, row| write(by_slot[k].1 as usize, row));
        }
        match first_refused.into_inner() {
            usize::MAX => Ok(()),
            index => Err(BulkError { index, cause: SceneError::OutOfRange("transform") }),
        }
    }

    /// Returns whether they are in the order of their slots.
    fn check_all(&self, objects: &[ObjectHandle]) -> Result<bool, BulkError> {
        let check_part = |(part, handles): (usize, &[ObjectHandle])| {
            let first = part * TRANSFORMS_PER_TASK;
            let (mut before, mut is_sorted) = (objects[first.saturating_sub(1)].index(), true);
            for (index, &object) in (first..).zip(handles) {
                objects.get(index + LOOK_AHEAD).into_iter().for_each(|&later| self.objects.slots.expect(later));
                let slot = self.objects.slots.check(object).map_err(|cause| BulkError { index, cause })?;
                is_sorted &= std::mem::replace(&mut before, slot) <= slot;
            }
            Ok(is_sorted)
        };
        if objects.len() <= TRANSFORMS_PER_TASK {
            return if objects.is_empty() { Ok(true) } else { check_part((0, objects)) };
        }
        let verdicts = objects.par_chunks(TRANSFORMS_PER_TASK).enumerate().map(check_part);
        verdicts.reduce(|| Ok(true), |first, second| Ok(first? & second?))
    }
}

fn write_rows(
    rows: &mut [TransformRow],
    moved: &mut IdSet,
    count: usize,
    slot_of: impl Fn(usize) -> u32 + Sync,
    write: impl Fn(usize, &mut TransformRow) + Sync,
) {
    let write_all = || {
        let calls = &mut vec![(); count];
        for_each_selected(rows, calls, TRANSFORMS_PER_TASK, |k| slot_of(k) as usize, |k, row, ()| write(k, row));
    };
    super::both(count > TRANSFORMS_PER_TASK, || moved.extend((0..count).map(&slot_of)), write_all);
}
