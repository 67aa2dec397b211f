//! Chooses the next edits, by what the reference holds.

use super::Plan;
use super::dice::Dice;
use super::edit::{Change, Edit};
use super::reference::{AMPLE_BUDGET, Reference};
use crate::stage::*;

pub(super) struct Chooser<'a> {
    pub(super) dice: &'a mut Dice,
    pub(super) reference: &'a Reference,
    pub(super) plan: &'a Plan,
}

impl Chooser<'_> {
    pub(super) fn any_edits(&mut self) -> Vec<Edit> {
        let objects = &self.reference.objects;
        vec![match self.dice.rng.u8(..100) {
            0..8 => Edit::Insert(self.any_object()),
            8..14 => Edit::Remove(objects.any(&mut self.dice.rng)),
            14..46 => Edit::Change(objects.any(&mut self.dice.rng), self.change()),
            46..52 => self.bulk_edit(),
            52..92 => return self.asset_edits(),
            _ => self.surroundings_edit(),
        }]
    }

    /// They can all be inserted, if there is any geometry and material.
    pub(super) fn objects(&mut self, count: usize) -> Vec<Object> {
        let Reference { geometries, materials, poses, origin, .. } = self.reference;
        let object = |_| {
            let (transform, rng) = (self.dice.transform(*origin), &mut self.dice.rng);
            let object = Object {
                visible: rng.u8(..16) > 0,
                receives_shadows: rng.u8(..8) > 0,
                user_data: rng.u64(..3),
                ..Object::new(geometries.any_live(rng), materials.any_live(rng), transform)
            };
            let posed = Object { pose: rng.bool().then(|| poses.any_live(rng)), ..object };
            let object = if self.reference.object_faults(&posed) == [None; 5] { posed } else { object };
            let tint = if self.dice.one_in(4) { self.dice.color() } else { WHITE };
            Object { tint, layers: self.dice.layers(), casting: self.dice.casting(), ..object }
        };
        (0..count).map(object).collect()
    }

    fn any_object(&mut self) -> Object {
        let object = self.objects(1)[0];
        (0..3).fold(object, |object, _| self.change().applied_to(object))
    }

    fn change(&mut self) -> Change {
        let (Reference { geometries, materials, poses, origin, .. }, dice) = (self.reference, &mut *self.dice);
        let (color, mut transform) = (dice.color(), dice.transform(*origin));
        transform.y_axis.z = dice.spoil(transform.y_axis.z);
        match dice.rng.u8(..14) {
            0..3 => Change::Transform(transform),
            3..5 => Change::Geometry(geometries.any(&mut dice.rng)),
            5..7 => Change::Material(materials.any(&mut dice.rng)),
            7 => Change::Pose((!dice.one_in(3)).then(|| poses.any(&mut dice.rng))),
            8 => Change::Tint(color.with_y(dice.spoil(color.y))),
            9 => Change::Parameters(color.with_w(dice.spoil(color.w))),
            10 => Change::Layers(dice.layers()),
            11 => Change::Visible(dice.rng.bool()),
            12 => Change::Casting(dice.casting()),
            _ => Change::ReceivesShadows(dice.rng.bool()),
        }
    }

    pub(super) fn bulk_edit(&mut self) -> Edit {
        let (objects, kind) = (&self.reference.objects, self.dice.rng.u8(..4));
        let most = self.plan.objects / self.dice.among(&[2, 4, 20]);
        let count = self.dice.rng.usize(..=most);
        if kind == 0 && objects.live.len() <= self.plan.objects {
            let mut new = self.objects(count);
            new.insert(self.dice.rng.usize(..=count), self.any_object());
            return Edit::InsertMany(new);
        }
        // Some come twice, and one may be bad.
        let rng = &mut self.dice.rng;
        let mut handles = Vec::from_iter((0..count).map(|_| objects.any_live(rng)));
        handles.insert(rng.usize(..=count), objects.any(rng));
        if kind == 0 {
            return Edit::RemoveMany(handles);
        } else if rng.bool() {
            handles.sort();
        }
        let mut moves = Vec::from_iter(handles.into_iter().map(|it| (it, self.dice.transform(self.reference.origin))));
        for _ in 0..if self.dice.one_in(5) { 2 } else { 0 } {
            moves[self.dice.rng.usize(..=count)].1.translation.y = self.dice.bad_number();
        }
        if kind == 1 { Edit::MoveWhatCan(moves) } else { Edit::SetTransforms(moves) }
    }

    fn surroundings_edit(&mut self) -> Edit {
        let (dice, origin) = (&mut *self.dice, self.reference.origin);
        match dice.rng.u8(..10) {
            0..2 => Edit::SetLighting(dice.lighting()),
            // A software driver takes seconds to light a scene with a sky.
            2 if !self.plan.takes_pictures && dice.one_in(3) => {
                Edit::SetSky(Some(Sky { brightness: dice.spoil(1.0), ..Sky::new(Atmosphere::default()) }))
            }
            2 => Edit::SetSky(None),
            3 => Edit::SetTime(dice.spoil(self.reference.time + 1.0)),
            4..6 => {
                let new_origin = dice.position().round() * dice.among(&[1.0, 1.0, 1.0, 64.0]);
                Edit::ShiftOrigin(dice.spoil_x(new_origin - origin))
            }
            6 => Edit::SetUploadBudget(if dice.one_in(3) { 2000 } else { AMPLE_BUDGET }),
            _ => Edit::Query,
        }
    }
}
