//! When each object last changed, so that a view can tell whether its picture still holds.

use renderq_culling::{IdSet, set_bits};

use crate::arena::grown_to;

/// The state of a scene at one commit. It wraps, so only recent ones can be compared.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Revision(u32);

#[derive(Default)]
pub(crate) struct Revisions {
    pub(crate) committed: Revision,
    of_objects: Vec<Revision>,
    of_materials: Vec<Revision>,
    /// The last that changed anything, that changed a material, and that may have changed all.
    of_any: Revision,
    of_any_material: Revision,
    of_all: Revision,
}

impl Revisions {
    fn open(&self) -> Revision {
        Revision(self.committed.0.wrapping_add(1))
    }

    #[inline]
    pub(super) fn touch_objects(&mut self, slots: impl IntoIterator<Item = u32>) {
        let open = self.open();
        for slot in slots {
            (*grown_to(&mut self.of_objects, slot, || open), self.of_any) = (open, open);
        }
    }

    pub(super) fn touch_set(&mut self, slots: &IdSet) {
        let open = self.open();
        for group in slots.groups() {
            grown_to(&mut self.of_objects, group.span().end - 1, || open);
            let span = &mut self.of_objects[group.span().start as usize..group.span().end as usize];
            if group.is_full() {
                span.fill(open)
            } else {
                set_bits(group.members).for_each(|bit| span[bit] = open)
            }
            self.of_any = open;
        }
    }

    pub(super) fn touch_material(&mut self, material: u32) {
        let open = self.open();
        *grown_to(&mut self.of_materials, material, Revision::default) = open;
        (self.of_any, self.of_any_material) = (open, open);
    }

    pub(super) fn touch_all(&mut self) {
        (self.of_any, self.of_all) = (self.open(), self.open());
    }

    pub(super) fn commit(&mut self) {
        self.committed = self.open();
    }

    #[inline]
    fn is_after(&self, stamp: Revision, since: Revision) -> bool {
        self.committed.0.wrapping_sub(stamp.0) < self.committed.0.wrapping_sub(since.0)
    }

    pub(crate) fn has_any_changed(&self, since: Revision) -> bool {
        self.is_after(self.of_any, since)
    }

    pub(super) fn have_changed(&self, slots: &[u32], material_of: impl Fn(u32) -> u32, since: Revision) -> bool {
        let has_new_material = |&slot: &u32| {
            self.of_materials.get(material_of(slot) as usize).is_some_and(|&stamp| self.is_after(stamp, since))
        };
        self.is_after(self.of_all, since)
            || slots.iter().any(|&slot| self.is_after(self.of_objects[slot as usize], since))
            || (self.is_after(self.of_any_material, since) && slots.iter().any(has_new_material))
    }
}

impl super::Scene {
    /// Whether any of these objects, or the material of one, has changed.
    pub(crate) fn have_changed(&self, slots: &[u32], since: Revision) -> bool {
        self.revisions.have_changed(slots, |slot| self.objects.material(slot), since)
    }
}
