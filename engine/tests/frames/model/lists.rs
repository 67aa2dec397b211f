//! Compares what each pass drew with what the naive renderer would.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Run;
use super::assets::Paint;
use super::naive::{Sighting, Verdict};
use super::reference::Placed;
use crate::stage::*;

/// A draw's number, and an object's place in the reference.
type List = Vec<(usize, usize)>;

/// What cannot differ within a draw that shades.
fn shader_of(paint: &Paint) -> Option<impl PartialEq + std::fmt::Debug> {
    let Paint::Standard(standard) = paint else { return None };
    Some((standard.shading, standard.alpha, standard.base_color_map.map(|map| map.sampler)))
}

impl Run {
    /// By view and pass.
    fn lists(&self) -> BTreeMap<(usize, &str), List> {
        let (drawn, mut lists) = (Vec::from_iter(self.process.drawn(&self.scene)), BTreeMap::new());
        let place = |object| self.reference.objects.live.get_index_of(&object).expect("a removed object is drawn");
        for pass in drawn.chunk_by(|a, b| (a.view, a.pass) == (b.view, b.pass)) {
            lists.insert((pass[0].view, pass[0].pass), pass.iter().map(|it| (it.draw, place(it.object))).collect());
        }
        let pairs: usize = self.process.passes().map(|pass| pass.pairs).sum();
        assert_eq!(drawn.len(), pairs, "a pass drew a slot that holds no object");
        lists
    }

    /// Of the whole order of the last frame, requested views included.
    pub(super) fn order_hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.lists().hash(&mut hasher);
        hasher.finish()
    }

    fn placed(&self, place: usize) -> (ObjectHandle, &Placed) {
        self.reference.objects.live.get_index(place).map(|(&handle, placed)| (handle, placed)).unwrap()
    }

    /// The passes that have objects to draw, each with whether those are the blended ones.
    fn expected_passes(&self) -> Vec<(&'static str, bool)> {
        let opaque = [
            ("depth-first", self.is_on("depth-first")),
            ("G-buffer", self.is_deferred),
            ("opaque", !self.is_deferred),
            ("object velocity", self.is_on("motion blur")),
        ];
        let opaque = opaque.into_iter().filter_map(|(pass, runs)| runs.then_some((pass, false)));
        opaque.chain(self.is_on("transparent").then_some(("transparent", true))).collect()
    }

    pub(super) fn compare_lists(&self, views: &[View]) {
        let (mut lists, bounds) = (self.lists(), self.reference.bounds(&self.scene));
        for (number, view) in views.iter().enumerate() {
            let mut sightings = self.reference.sightings(view, &bounds);
            // Only a picture can tell whether occlusion hid the right things.
            if view.occlusion && (number > 0 || self.process.stats().occluders > 0) {
                sightings.iter_mut().for_each(|it| it.verdict = it.verdict.min(Verdict::Either));
            }
            for (pass, is_blended) in self.expected_passes() {
                let (list, name) =
                    (lists.remove(&(number, pass)).unwrap_or_default(), format!("{pass} of view {number}"));
                self.compare_members(&name, &list, &sightings, is_blended);
                self.compare_draws(&name, &list, &sightings, !matches!(pass, "depth-first" | "object velocity"));
                if is_blended {
                    self.compare_order(&name, &list, &sightings);
                }
            }
        }
        for ((view, pass), list) in lists {
            assert!(view >= views.len() && pass.ends_with("casters"), "{pass} of view {view} should draw no objects");
            for (handle, Placed { object, .. }) in list.into_iter().map(|(_, place)| self.placed(place)) {
                let is_on_layer = object.layers.0 & self.reference.lighting.shadow_layers.0 != 0;
                assert!(
                    object.visible && is_on_layer && object.casting != Casting::NoShadow,
                    "{handle:?} casts a shadow"
                );
            }
        }
    }

    fn compare_members(&self, name: &str, list: &List, sightings: &[Sighting], is_blended: bool) {
        let mut counts = vec![0; sightings.len()];
        list.iter().for_each(|&(_, place)| counts[place] += 1);
        for (place, (count, sighting)) in counts.into_iter().zip(sightings).enumerate() {
            let (handle, Placed { object, .. }) = self.placed(place);
            let belongs = self.reference.materials[object.material].is_blended() == is_blended;
            let verdict = if belongs { sighting.verdict } else { Verdict::No };
            assert!(
                matches!((verdict, count), (Verdict::No, 0) | (Verdict::Either, 0 | 1) | (Verdict::Yes, 1)),
                "{name} drew {handle:?} {count} time(s), and the reference says {verdict:?}: {object:?}"
            );
        }
    }

    /// The list does not name geometries or materials, but does tell which objects share them.
    fn compare_draws(&self, name: &str, list: &List, sightings: &[Sighting], shades: bool) {
        for draw in list.chunk_by(|a, b| a.0 == b.0) {
            let shared = draw.iter().fold(u128::MAX, |shared, &(_, place)| shared & sightings[place].geometries);
            assert_ne!(shared, 0, "draw {} of {name} mixes geometries", draw[0].0);

            let objects = draw.iter().map(|&(_, place)| &self.placed(place).1.object);
            let paint = |object: &Object| &self.reference.materials[object.material];
            let first = shader_of(paint(&self.placed(draw[0].1).1.object));
            let is_alike = !shades || objects.clone().all(|object| shader_of(paint(object)) == first);
            assert!(is_alike, "draw {} of {name} mixes materials", draw[0].0);

            let one_sided = objects.filter(|it| !matches!(paint(it), Paint::Standard(it) if it.double_sided));
            let volumes = one_sided.map(|object| object.transform.matrix3.determinant());
            let is_mixed = volumes.clone().any(|it| it > 0.0) && volumes.clone().any(|it| it < 0.0);
            assert!(!is_mixed, "draw {} of {name} mixes windings", draw[0].0);
        }
    }

    /// From back to front, and at one depth in the order of insertion.
    fn compare_order(&self, name: &str, list: &List, sightings: &[Sighting]) {
        let (mut nearest, mut last_at_depth) = (f64::INFINITY, HashMap::new());
        for &(_, place) in list {
            let (Sighting { depth, slack, tie, .. }, (handle, placed)) = (&sightings[place], self.placed(place));
            assert!(depth - slack <= nearest, "{name} drew {handle:?} at depth {depth} after one at {nearest}");
            nearest = nearest.min(depth + slack);
            let earlier = last_at_depth.insert(tie, placed.serial);
            assert!(earlier < Some(placed.serial), "{name} drew {handle:?} after a newer object at its depth");
        }
    }
}
