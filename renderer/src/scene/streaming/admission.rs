//! Holds objects back until they can be drawn.

use super::Streamed;
use crate::Scene;
use crate::batch::Tag;

impl Scene {
    /// Whether something is in the scene, and all its data has gone out with a frame or will with the next.
    /// An object is resident once it is no longer held back.
    pub fn is_resident(&self, what: impl Into<Streamed>) -> bool {
        let is_sent = |asset| !self.streaming.places.contains_key(&asset);
        match what.into() {
            Streamed::Geometry(it) => {
                self.geometries.arena.get(it).is_ok()
                    && self.geometry_data(it.index(), &mut |it| !is_sent(it)).is_none()
            }
            Streamed::Texture(it) => self.textures.arena.get(it).is_ok() && is_sent(it.into()),
            Streamed::Material(it) => {
                self.materials.arena.get(it).is_ok_and(|it| it.textures().all(|it| is_sent(it.into())))
            }
            Streamed::Object(it) => self.contains(it) && !self.objects.records[it.index() as usize].is_held_back,
        }
    }

    /// A geometry, or one that it is made of, that is `wanted`.
    fn geometry_data(&self, geometry: u32, wanted: &mut dyn FnMut(Streamed) -> bool) -> Option<Streamed> {
        let own = Some(self.geometries.arena.handle_in_use(geometry).into()).filter(|&own| wanted(own));
        own.or_else(|| self.geometries.arena[geometry].parts().find_map(|part| self.geometry_data(part, wanted)))
    }

    /// An asset without which an object cannot be shown.
    #[inline]
    pub(in crate::scene) fn missing_data(&self, slot: u32) -> Option<Streamed> {
        if self.streaming.places.is_empty() {
            return None;
        }
        let mut textures = self.materials.arena[self.objects.material(slot)].textures().map(Streamed::from);
        let geometry = self.objects.outlines[slot as usize].geometry();
        let mut is_missing = |asset| self.streaming.lacks(asset);
        textures.find(|&texture| is_missing(texture)).or_else(|| self.geometry_data(geometry, &mut is_missing))
    }

    /// Follows a change in what an object needs. One that has appeared never vanishes again, so that cannot wait.
    pub(in crate::scene) fn reconsider(&mut self, slot: u32) {
        if self.objects.records[slot as usize].is_held_back {
            return self.streaming.applicants.extend(self.objects.slots.handle_at(slot));
        }
        while let Some(asset) = self.missing_data(slot) {
            self.hurry(asset);
        }
    }

    pub(crate) fn has_applicants(&self) -> bool {
        !self.streaming.applicants.is_empty() || !self.streaming.fences.is_empty()
    }

    /// Lets the objects appear that have their data, and whose batches `has_pipelines` accepts.
    pub(crate) fn admit(&mut self, mut has_pipelines: impl FnMut(&Self, Tag) -> bool) {
        let mut applicants = std::mem::take(&mut self.streaming.applicants);
        applicants.retain(|&object| {
            let is_held_back = |&slot: &u32| self.objects.records[slot as usize].is_held_back;
            let Some(slot) = self.objects.slots.check(object).ok().filter(is_held_back) else { return false };
            // Asked first, so that compiling and uploading go side by side.
            let is_drawable = has_pipelines(self, self.objects.records[slot as usize].tag);
            match self.missing_data(slot).and_then(|asset| self.streaming.job(asset)) {
                Some(job) => job.waiting.push(object),
                _ if is_drawable => self.edit_record(slot, |record| record.is_held_back = false),
                _ => return true,
            }
            false
        });
        if applicants.is_empty() {
            self.streaming.fences.clear();
        }
        self.streaming.applicants = applicants;
    }
}
