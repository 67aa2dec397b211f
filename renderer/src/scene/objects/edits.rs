//! Edits of one object at a time.

use glam::{Affine3A, Vec4};
use renderq_culling::ItemId;

use super::{Casting, Object, Record};
use crate::arena::grown_to;
use crate::batch::{Look, Tag};
use crate::range::check_range;
use crate::scene::rows::{MaterialChoice, Outline, TransformRow, mirrors};
use crate::{GeometryHandle, Layers, MaterialHandle, ObjectHandle, Scene, SceneError};

impl Scene {
    /// Adds an object.
    pub fn insert(&mut self, object: Object) -> Result<ObjectHandle, SceneError> {
        let handle = self.objects.slots.reserve()?;
        self.insert_reserved(handle, &object, false).map(|()| handle)
    }

    /// Removes an object.
    pub fn remove(&mut self, object: ObjectHandle) -> Result<(), SceneError> {
        let slot = self.objects.slots.check(object)?;
        self.leave_users(slot);
        if self.objects.outlines[slot as usize].is_posed() {
            self.poses.assign(slot, None);
        }
        self.batches.release(self.objects.records[slot as usize].tag);
        self.changes.forget(slot);
        self.revisions.touch_objects([slot]);
        // An object joins the graph at the commit after its insertion.
        _ = self.graph.remove(ItemId(slot));
        self.objects.slots.vacate(object);
        Ok(())
    }

    /// Whether an object is in the scene.
    #[inline]
    pub fn contains(&self, object: ObjectHandle) -> bool {
        self.objects.slots.check(object).is_ok()
    }

    /// The object that shaders know by this number.
    pub fn object_numbered(&self, number: u32) -> Option<ObjectHandle> {
        self.objects.slots.handle_at(number)
    }

    /// An object as it is now.
    pub fn object(&self, object: ObjectHandle) -> Result<Object, SceneError> {
        let (objects, slot) = (&self.objects, self.objects.slots.check(object)?);
        let Record { layers, visible, casting, .. } = objects.records[slot as usize];
        Ok(Object {
            geometry: self.geometries.arena.handle_in_use(objects.outlines[slot as usize].geometry()),
            material: self.materials.arena.handle_in_use(objects.material(slot)),
            transform: objects.transforms.get(slot).unpack(),
            pose: self.poses.of_object(slot),
            tint: objects.values.get(slot)[0],
            parameters: objects.values.get(slot)[1],
            layers,
            visible,
            casting,
            receives_shadows: objects.materials.get(slot).receives_shadows(),
            user_data: objects.user_data(slot),
        })
    }

    /// Moves an object. For many, [`set_transforms`](Self::set_transforms) is faster.
    #[inline]
    pub fn set_transform(&mut self, object: ObjectHandle, transform: Affine3A) -> Result<(), SceneError> {
        let slot = self.objects.slots.check(object)?;
        self.objects.transforms.rows[slot as usize] = TransformRow::new(transform)?;
        self.changes.moved.insert(slot);
        Ok(())
    }

    /// Changes an object's [tint](Object::tint).
    pub fn set_tint(&mut self, object: ObjectHandle, tint: Vec4) -> Result<(), SceneError> {
        let slot = self.objects.slots.check(object)?;
        check_range("tint", tint.as_ref())?;
        self.objects.values.update(slot, [tint, self.objects.values.get(slot)[1]]);
        self.revisions.touch_objects([slot]);
        Ok(())
    }

    /// Changes an object's [values for shaders](Object::parameters).
    pub fn set_parameters(&mut self, object: ObjectHandle, parameters: Vec4) -> Result<(), SceneError> {
        let slot = self.objects.slots.check(object)?;
        check_range("parameters", parameters.as_ref())?;
        self.objects.values.update(slot, [self.objects.values.get(slot)[0], parameters]);
        self.revisions.touch_objects([slot]);
        Ok(())
    }

    /// Puts an object on other layers.
    pub fn set_layers(&mut self, object: ObjectHandle, layers: Layers) -> Result<(), SceneError> {
        self.edit_visibility(object, |record| record.layers = layers)
    }

    /// Shows or hides an object.
    pub fn set_visible(&mut self, object: ObjectHandle, visible: bool) -> Result<(), SceneError> {
        self.edit_visibility(object, |record| record.visible = visible)
    }

    /// Changes whether an object [casts a shadow](Casting).
    pub fn set_casting(&mut self, object: ObjectHandle, casting: Casting) -> Result<(), SceneError> {
        self.edit_visibility(object, |record| record.casting = casting)
    }

    /// Changes whether shadows fall on an object.
    pub fn set_receives_shadows(&mut self, object: ObjectHandle, receives: bool) -> Result<(), SceneError> {
        let slot = self.objects.slots.check(object)?;
        self.objects.materials.update(slot, MaterialChoice::new(self.objects.material(slot), receives));
        Ok(())
    }

    /// Gives an object another material.
    pub fn set_material(&mut self, object: ObjectHandle, material: MaterialHandle) -> Result<(), SceneError> {
        let (slot, material) = (self.objects.slots.check(object)?, self.materials.arena.slots.check(material)?);
        if self.materials.margin(material) != self.materials.margin(self.objects.material(slot)) {
            self.changes.moved.insert(slot);
        }
        self.reassign(slot, self.objects.outlines[slot as usize].geometry(), material);
        Ok(())
    }

    /// Gives an object another geometry.
    pub fn set_geometry(&mut self, object: ObjectHandle, geometry: GeometryHandle) -> Result<(), SceneError> {
        let (slot, geometry) = (self.objects.slots.check(object)?, self.geometries.arena.slots.check(geometry)?);
        self.check_pose(self.poses.of_object(slot), geometry)?;
        self.reassign(slot, geometry, self.objects.material(slot));
        self.changes.moved.insert(slot);
        Ok(())
    }

    /// Inserts `object` behind a reserved handle, or gives the handle up. One that lacks data is held back in any case.
    pub(in crate::scene) fn insert_reserved(
        &mut self,
        handle: ObjectHandle,
        object: &Object,
        is_held_back: bool,
    ) -> Result<(), SceneError> {
        let (geometry, material, transform) =
            self.check_object(object).inspect_err(|_| self.objects.slots.reservations.release(handle))?;
        let (slot, outline) =
            (handle.index(), Outline::default().mirrored(mirrors(&object.transform)).posed(object.pose.is_some()));
        let outline = self.outline_showing(slot, outline, geometry);
        let record = Record {
            tag: self.acquire_batches(outline, material),
            layers: object.layers,
            visible: object.visible,
            is_held_back,
            casting: object.casting,
            among_geometry_users: self.geometries.arena[geometry].users.add(slot),
            among_material_users: self.materials.arena[material].users.add(slot),
            serial: self.objects.insertions,
        };
        let objects = &mut self.objects;
        objects.insertions += 1;
        objects.slots.occupy(handle);
        *grown_to(&mut objects.records, slot, || record) = record;
        *grown_to(&mut objects.outlines, slot, || outline) = outline;
        if objects.user_data(slot) != object.user_data {
            *grown_to(&mut objects.user_data, slot, || 0) = object.user_data;
        }
        objects.transforms.set(slot, transform);
        objects.materials.set(slot, MaterialChoice::new(material, object.receives_shadows));
        objects.values.update(slot, [object.tint, object.parameters]);
        if object.pose.is_some() {
            self.poses.assign(slot, object.pose);
        }
        self.changes.arrived.insert(slot);
        if is_held_back || self.missing_data(slot).is_some() {
            self.objects.records[slot as usize].is_held_back = true;
            self.streaming.applicants.push(handle);
        }
        Ok(())
    }

    fn check_object(&mut self, object: &Object) -> Result<(u32, u32, TransformRow), SceneError> {
        check_range("tint", object.tint.as_ref())?;
        check_range("parameters", object.parameters.as_ref())?;
        let geometry = self.geometries.arena.slots.check(object.geometry)?;
        self.check_pose(object.pose, geometry)?;
        Ok((geometry, self.materials.arena.slots.check(object.material)?, TransformRow::new(object.transform)?))
    }

    fn edit_visibility(&mut self, object: ObjectHandle, edit: impl FnOnce(&mut Record)) -> Result<(), SceneError> {
        self.objects.slots.check(object).map(|slot| self.edit_record(slot, edit))
    }

    pub(in crate::scene) fn edit_record(&mut self, slot: u32, edit: impl FnOnce(&mut Record)) {
        let record = &mut self.objects.records[slot as usize];
        let before = *record;
        edit(record);
        // One that is not yet in the graph enters it as its record then says.
        if record.seen_on() != before.seen_on() {
            _ = self.graph.set_layers(ItemId(slot), record.seen_on());
        }
        if record.graph_tag() != before.graph_tag() {
            _ = self.graph.set_tag(ItemId(slot), record.graph_tag());
        }
        self.revisions.touch_objects([slot]);
    }

    #[inline]
    fn outline_showing(&mut self, slot: u32, outline: Outline, geometry: u32) -> Outline {
        let has_levels = self.geometries.arena[geometry].levels().is_some();
        if has_levels {
            grown_to(&mut self.objects.radii, slot, Default::default);
        }
        outline.showing(geometry, has_levels)
    }

    fn reassign(&mut self, slot: u32, geometry: u32, material: u32) {
        self.leave_users(slot);
        let record = &mut self.objects.records[slot as usize];
        record.among_geometry_users = self.geometries.arena[geometry].users.add(slot);
        record.among_material_users = self.materials.arena[material].users.add(slot);
        self.objects.outlines[slot as usize] =
            self.outline_showing(slot, self.objects.outlines[slot as usize], geometry);
        let receives_shadows = self.objects.materials.get(slot).receives_shadows();
        self.objects.materials.update(slot, MaterialChoice::new(material, receives_shadows));
        self.rebatch(slot);
        self.reconsider(slot);
    }

    /// Puts an object in the batches that its outline and material now call for.
    pub(in crate::scene) fn rebatch(&mut self, slot: u32) {
        let tag = self.acquire_batches(self.objects.outlines[slot as usize], self.objects.material(slot));
        self.batches.release(std::mem::replace(&mut self.objects.records[slot as usize].tag, tag));
        // One that is not yet in the graph enters it as its record then says.
        _ = self.graph.set_tag(ItemId(slot), self.objects.records[slot as usize].graph_tag());
        if self.materials.are_surveyed {
            _ = self.graph.set_shows_through(ItemId(slot), self.materials.shows_through(self.objects.material(slot)));
        }
        self.revisions.touch_objects([slot]);
    }

    fn acquire_batches(&mut self, outline: Outline, material: u32) -> Tag {
        let material = &self.materials.arena[material];
        let look = Look { bindings: material.bindings, geometry: outline.geometry(), mirrored: outline.is_mirrored() };
        match outline.has_levels().then(|| self.geometries.arena[look.geometry].levels()).flatten() {
            Some(levels) => self.batches.acquire_ladder(&material.effects, look, levels),
            None => self.batches.acquire(&material.effects, look),
        }
    }

    fn leave_users(&mut self, slot: u32) {
        let objects = &mut self.objects;
        let Record { among_geometry_users, among_material_users, .. } = objects.records[slot as usize];
        let geometry = objects.outlines[slot as usize].geometry();
        if let Some(moved) = self.geometries.arena[geometry].users.remove(among_geometry_users) {
            objects.records[moved as usize].among_geometry_users = among_geometry_users;
        }
        if let Some(moved) = self.materials.arena[objects.material(slot)].users.remove(among_material_users) {
            objects.records[moved as usize].among_material_users = among_material_users;
        }
    }
}
