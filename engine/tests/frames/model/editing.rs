//! Makes each edit in both the scene and the reference, at once or through the queue.

use super::Run;
use super::assets::needs_of;
use super::dice::CORE;
use super::edit::{Change, Edit, Made};
use super::refusals::{Fault, Refusal};
use crate::stage::*;

/// The reference's side of the scene's editors.
#[derive(Default)]
pub(super) struct Queue {
    /// Each with its editor's anchor.
    edits: Vec<(Edit, Made, Option<Vec3>)>,
    /// Of the edits that have been applied since the last report.
    outcomes: Vec<Option<Refusal>>,
}

fn anchor(edit: &mut Edit, offset: Vec3) {
    let shift = Affine3A::from_translation(offset).translation;
    match edit {
        Edit::Insert(Object { transform, .. }) | Edit::Change(_, Change::Transform(transform)) => {
            transform.translation += shift;
        }
        Edit::MoveWhatCan(moves) => moves.iter_mut().for_each(|(_, transform)| transform.translation += shift),
        Edit::AddLight(light) | Edit::ReplaceLight(_, light) => light.position += offset,
        _ => {}
    }
}

/// Whether it is a cuboid, all of whose faces are still there and around the core.
fn holds_core(mesh: &MeshData) -> bool {
    let (Some(bounds), whole) = (Aabb::around(mesh.positions.iter().copied()), MeshData::cuboid(Vec3::ONE)) else {
        return false;
    };
    let is_at_corner =
        |(position, unit): (&Vec3, &Vec3)| position.abs_diff_eq(bounds.center + unit * bounds.size(), 1e-5);
    mesh.indices == whole.indices
        && mesh.positions.iter().zip(&whole.positions).all(is_at_corner)
        && bounds.contains(&Aabb::from_center_size(Vec3::ZERO, Vec3::splat(CORE)))
}

impl Run {
    pub(super) fn make_edits(&mut self, edits: Vec<Edit>) {
        let is_queued = self.dice.one_in(3);
        for edit in edits {
            match edit {
                // An occluder must lie within its mesh, so nothing may change that while the occluder waits.
                Edit::SetOccluder(geometry, core) => {
                    self.commit();
                    let core = core.filter(|_| self.reference.mesh(geometry).is_some_and(holds_core));
                    self.send(Edit::SetOccluder(geometry, core), is_queued);
                    self.commit();
                }
                // Whether poses fit a mesh that is on its way depends on when it arrives, which the reference ignores.
                Edit::ReplaceMesh(geometry, ref mesh) | Edit::UpdateMesh(geometry, ref mesh, _)
                    if self.may_change_needs(geometry, mesh) =>
                {
                    self.commit();
                    self.make_now(edit);
                }
                Edit::MoveWhatCan(_) => self.enqueue(edit),
                _ => self.send(edit, is_queued),
            }
        }
    }

    fn may_change_needs(&self, geometry: GeometryHandle, new: &MeshData) -> bool {
        let may_exist = self.reference.geometries.get(geometry).is_ok() || !self.queue.edits.is_empty();
        self.reference.mesh(geometry).map_or(may_exist, |old| needs_of(old) != needs_of(new))
    }

    fn send(&mut self, edit: Edit, is_queued: bool) {
        if is_queued && edit.can_be_queued() { self.enqueue(edit) } else { self.make_now(edit) }
    }

    pub(super) fn make_now(&mut self, edit: Edit) {
        self.journal.note_edit("now", &edit);
        let (refusal, result) = (self.reference.refusal(&edit), edit.make(&mut self.scene, &self.workshop));
        match (&refusal, &result) {
            (None, Ok(made)) => self.reference.note_issued(made),
            (Some(Refusal { index, faults }), Err(error))
                if *index == error.index && faults.contains(&Fault::of(&error.cause)) => {}
            _ => panic!("the scene said {:?}, and the reference {refusal:?}", result.map(drop)),
        }
        if matches!((&edit, &refusal), (Edit::ShiftOrigin(_), None)) {
            self.apply_queued();
        }
        self.follow(edit, result.unwrap_or(Made::Nothing), refusal.as_ref());
        if refusal.is_some() {
            self.compare_contents();
        }
    }

    fn follow(&mut self, edit: Edit, made: Made, refusal: Option<&Refusal>) {
        self.journal.tally.refused += usize::from(refusal.is_some());
        let effective = match refusal {
            Some(refusal) => self.reference.remainder(edit, refusal),
            None => Some(edit),
        };
        effective.into_iter().for_each(|edit| self.reference.apply(edit, made.clone()));
    }

    fn enqueue(&mut self, edit: Edit) {
        let anchor = self.dice.rng.bool().then(|| self.reference.origin + self.dice.among(&Vec3::AXES));
        self.journal.note_edit(&format!("queued from {anchor:?}"), &edit);
        let editor = self.scene.editor();
        match edit.queue(&anchor.map_or(editor.clone(), |at| editor.anchored_at(at.as_dvec3())), &self.workshop) {
            Ok(made) => {
                self.reference.note_issued(&made);
                self.queue.edits.push((edit, made, anchor));
            }
            // An editor checks data before it queues it.
            Err(error) => {
                let refusal = self.reference.refusal(&edit);
                assert!(refusal.is_some_and(|it| it.faults.contains(&Fault::of(&error))), "the editor said {error:?}");
            }
        }
    }

    pub(super) fn fence(&mut self) -> Fence {
        self.queue.edits.push((Edit::Query, Made::Nothing, None));
        self.scene.editor().fence().unwrap()
    }

    fn apply_queued(&mut self) {
        for (mut edit, made, from) in std::mem::take(&mut self.queue.edits) {
            from.into_iter().for_each(|from| anchor(&mut edit, from - self.reference.origin));
            let refusal = self.reference.refusal(&edit);
            self.follow(edit, made, refusal.as_ref());
            self.queue.outcomes.push(refusal);
        }
    }

    pub(super) fn commit(&mut self) {
        self.journal.note("commit".into());
        let report = self.scene.commit();
        self.follow_commit(&report);
    }

    pub(super) fn follow_commit(&mut self, report: &CommitReport) {
        self.apply_queued();
        let (count, refusals) = (self.queue.outcomes.len(), Vec::from_iter(self.queue.outcomes.drain(..).flatten()));
        let agree = |(refusal, error): (&Refusal, _)| refusal.faults.contains(&Fault::of(error));
        assert!(
            (report.applied, report.refused.len()) == (count - refusals.len(), refusals.len())
                && refusals.iter().zip(&report.refused).all(agree),
            "the scene said {report:?}, and of {count} edits the reference refused {refusals:?}"
        );
    }

    /// All that the scene tells of what it holds.
    pub(super) fn compare_contents(&self) {
        let Self { scene, reference, .. } = self;
        assert_eq!((scene.len(), scene.light_count()), (reference.objects.live.len(), reference.lights.live.len()));
        for (&handle, placed) in &reference.objects.live {
            assert_eq!(scene.object(handle), Ok(placed.object), "{handle:?}");
        }
        for &handle in &reference.lights.issued {
            assert_eq!(scene.light(handle).ok().as_ref(), reference.lights.get(handle).ok(), "{handle:?}");
        }
        for &handle in &reference.poses.issued {
            assert_eq!(scene.contains_pose(handle), reference.poses.get(handle).is_ok(), "{handle:?}");
        }
        assert_eq!((scene.lighting(), scene.sky()), (reference.lighting, reference.sky.as_ref()));
        assert_eq!((scene.time(), scene.origin()), (reference.time, reference.origin.as_dvec3()));
        let has_shadowed_light = reference.lights.live.values().any(|light| light.shadow.is_some());
        assert_eq!(scene.has_shadows(), reference.lighting.sun_shadows || has_shadowed_light);
    }
}
