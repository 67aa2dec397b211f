//! Every edit of a scene as a value, and the calls that make it.

use super::assets::{Image, Markers, Owner, Paint, Pose, Workshop};
use crate::stage::*;

#[derive(Clone, Debug)]
pub(super) enum Edit {
    Insert(Object),
    InsertMany(Vec<Object>),
    Remove(ObjectHandle),
    RemoveMany(Vec<ObjectHandle>),
    Change(ObjectHandle, Change),
    SetTransforms(Vec<(ObjectHandle, Affine3A)>),
    /// The editor's `set_transforms`, which passes over what it cannot move.
    MoveWhatCan(Vec<(ObjectHandle, Affine3A)>),

    AddMesh(Box<MeshData>),
    ReplaceMesh(GeometryHandle, Box<MeshData>),
    UpdateMesh(GeometryHandle, Box<MeshData>, MeshPart),
    AddInstances(GeometryHandle, Vec<Placement>),
    AddLevels(Vec<Level>),
    SetOccluder(GeometryHandle, Option<Aabb>),
    RemoveGeometry(GeometryHandle),

    AddRenderable(f32),
    ResizeRenderable(RenderableHandle, f32),
    AddGeometry(RenderableHandle, Shape),
    RefreshBounds(GeometryHandle),
    RemoveRenderable(RenderableHandle),

    AddMaterial(Box<Paint>),
    ReplaceMaterial(MaterialHandle, Box<Paint>),
    RemoveMaterial(MaterialHandle),

    AddTexture(Image, Owner),
    ReplaceTexture(TextureHandle, Image),
    UpdateTexture(TextureHandle, Image, Rect),
    RemoveTexture(TextureHandle),

    AddPose {
        joints: usize,
        weights: usize,
    },
    SetPoses(Vec<(PoseHandle, Pose)>),
    RemovePose(PoseHandle),

    AddLight(Light),
    ReplaceLight(LightHandle, Light),
    MoveLights(Vec<(LightHandle, Vec3)>),
    RemoveLight(LightHandle),

    SetLighting(Lighting),
    SetSky(Option<Sky>),
    SetTime(f32),
    ShiftOrigin(Vec3),
    SetUploadBudget(u64),
    /// It changes nothing that can be seen, but refits ahead of the frame.
    Query,
}

/// One field of an object.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Transform(Affine3A),
    Geometry(GeometryHandle),
    Material(MaterialHandle),
    Pose(Option<PoseHandle>),
    Tint(Vec4),
    Parameters(Vec4),
    Layers(Layers),
    Visible(bool),
    Casting(Casting),
    ReceivesShadows(bool),
}

/// The handles that an edit returned.
#[derive(Clone, Debug)]
pub(super) enum Made {
    Nothing,
    Objects(Vec<ObjectHandle>),
    Geometry(GeometryHandle),
    Renderable(RenderableHandle),
    Material(MaterialHandle),
    Texture(TextureHandle),
    Pose(PoseHandle),
    Light(LightHandle),
}

fn handles<H: Copy, T>(entries: &[(H, T)]) -> Vec<H> {
    entries.iter().map(|entry| entry.0).collect()
}

impl Edit {
    /// A single edit is refused as entry 0.
    pub(super) fn make(&self, scene: &mut Scene, workshop: &Workshop) -> Result<Made, BulkError> {
        let in_bulk = match self {
            Self::InsertMany(objects) => return scene.insert_many(objects.iter().copied()).map(Made::Objects),
            Self::RemoveMany(objects) => scene.remove_many(objects),
            Self::SetTransforms(moves) => scene.set_transforms(&handles(moves), |index| moves[index].1),
            Self::SetPoses(poses) => scene.set_poses(&handles(poses), |index, values| poses[index].1.write(values)),
            Self::MoveLights(moves) => scene.move_lights(&handles(moves), |index| moves[index].1),
            _ => return self.make_single(scene, workshop).map_err(|cause| BulkError { index: 0, cause }),
        };
        in_bulk.map(|()| Made::Nothing)
    }

    fn make_single(&self, scene: &mut Scene, workshop: &Workshop) -> Result<Made, SceneError> {
        match *self {
            Self::Insert(object) => return Ok(Made::Objects(vec![scene.insert(object)?])),
            Self::AddMesh(ref mesh) => return scene.add_mesh(mesh).map(Made::Geometry),
            Self::AddInstances(mesh, ref copies) => return scene.add_instances(mesh, copies).map(Made::Geometry),
            Self::AddLevels(ref levels) => return scene.add_levels(levels).map(Made::Geometry),
            Self::AddRenderable(size) => return scene.add_renderable(workshop.markers(size)).map(Made::Renderable),
            Self::AddGeometry(renderable, shape) => return scene.add_geometry(renderable, shape).map(Made::Geometry),
            Self::AddMaterial(ref paint) => return scene.add_material(workshop.material(**paint)).map(Made::Material),
            Self::AddTexture(ref image, owner) => return workshop.add_texture(scene, image, owner).map(Made::Texture),
            Self::AddPose { joints, weights } => return scene.add_pose(joints, weights).map(Made::Pose),
            Self::AddLight(light) => return scene.add_light(light).map(Made::Light),

            Self::Remove(object) => scene.remove(object)?,
            Self::Change(object, change) => change.make(scene, object)?,
            Self::ReplaceMesh(geometry, ref mesh) => scene.replace_mesh(geometry, mesh)?,
            Self::UpdateMesh(geometry, ref mesh, ref part) => scene.update_mesh(geometry, mesh, part.clone())?,
            Self::SetOccluder(geometry, core) => scene.set_occluder(geometry, core.map(Occluder::cuboid))?,
            Self::RemoveGeometry(geometry) => scene.remove_geometry(geometry)?,
            Self::ResizeRenderable(markers, size) => scene.renderable_mut::<Markers>(markers)?.claimed_size = size,
            Self::RefreshBounds(geometry) => scene.refresh_bounds(geometry)?,
            Self::RemoveRenderable(renderable) => scene.remove_renderable(renderable)?,
            Self::ReplaceMaterial(material, ref paint) => {
                scene.replace_material(material, workshop.material(**paint))?
            }
            Self::RemoveMaterial(material) => scene.remove_material(material)?,
            Self::ReplaceTexture(texture, ref image) => scene.replace_texture(texture, &image.data())?,
            Self::UpdateTexture(texture, ref image, part) => scene.update_texture(texture, &image.data(), part)?,
            Self::RemoveTexture(texture) => scene.remove_texture(texture)?,
            Self::RemovePose(pose) => scene.remove_pose(pose)?,
            Self::ReplaceLight(handle, light) => scene.replace_light(handle, light)?,
            Self::RemoveLight(light) => scene.remove_light(light)?,
            Self::SetLighting(lighting) => scene.set_lighting(lighting)?,
            Self::SetSky(ref sky) => scene.set_sky(sky.clone())?,
            Self::SetTime(seconds) => scene.set_time(seconds)?,
            Self::ShiftOrigin(offset) => scene.shift_origin(offset)?,
            Self::SetUploadBudget(bytes) => scene.set_upload_budget(bytes),
            Self::Query => _ = scene.queries(),
            _ => unreachable!("it is a bulk edit"),
        }
        Ok(Made::Nothing)
    }

    /// A closure cannot hand back what it adds, so these need a method that editors lack.
    pub(super) fn can_be_queued(&self) -> bool {
        use Edit::*;
        let is_external = matches!(self, AddTexture(_, Owner::Game | Owner::Effect));
        !is_external && !matches!(self, InsertMany(_) | AddRenderable(_) | AddGeometry(..) | AddPose { .. })
    }

    /// By the editor's own method if there is one, and otherwise as a closure.
    pub(super) fn queue(&self, editor: &SceneEditor, workshop: &Workshop) -> Result<Made, SceneError> {
        match *self {
            Self::Insert(object) => return Ok(Made::Objects(vec![editor.insert(object)?])),
            Self::AddMesh(ref mesh) => return editor.add_mesh(mesh).map(Made::Geometry),
            Self::AddInstances(mesh, ref copies) => return editor.add_instances(mesh, copies).map(Made::Geometry),
            Self::AddLevels(ref levels) => return editor.add_levels(levels).map(Made::Geometry),
            Self::AddMaterial(ref paint) => return editor.add_material(workshop.material(**paint)).map(Made::Material),
            Self::AddTexture(ref image, _) => return editor.add_texture(&image.data()).map(Made::Texture),
            Self::AddLight(light) => return editor.add_light(light).map(Made::Light),

            Self::Remove(object) => editor.remove(object)?,
            Self::Change(object, Change::Transform(transform)) => editor.set_transform(object, transform)?,
            Self::Change(object, Change::Tint(tint)) => editor.set_tint(object, tint)?,
            Self::Change(object, Change::Parameters(parameters)) => editor.set_parameters(object, parameters)?,
            Self::MoveWhatCan(ref moves) => editor.set_transforms(moves.iter().copied())?,
            Self::ReplaceMesh(geometry, ref mesh) => editor.replace_mesh(geometry, mesh)?,
            Self::UpdateMesh(geometry, ref mesh, ref part) => editor.update_mesh(geometry, mesh, part.clone())?,
            Self::SetOccluder(geometry, core) => editor.set_occluder(geometry, core.map(Occluder::cuboid))?,
            Self::RemoveGeometry(geometry) => editor.remove_geometry(geometry)?,
            Self::RemoveMaterial(material) => editor.remove_material(material)?,
            Self::ReplaceTexture(texture, ref image) => editor.replace_texture(texture, &image.data())?,
            Self::UpdateTexture(texture, ref image, part) => editor.update_texture(texture, &image.data(), part)?,
            Self::RemoveTexture(texture) => editor.remove_texture(texture)?,
            Self::ReplaceLight(handle, light) => editor.replace_light(handle, light)?,
            Self::RemoveLight(light) => editor.remove_light(light)?,
            _ => {
                let (edit, workshop) = (self.clone(), workshop.clone());
                editor.queue(move |scene| edit.make(scene, &workshop).map(drop).map_err(|error| error.cause))?;
            }
        }
        Ok(Made::Nothing)
    }
}

impl Change {
    fn make(self, scene: &mut Scene, object: ObjectHandle) -> Result<(), SceneError> {
        match self {
            Self::Transform(transform) => scene.set_transform(object, transform),
            Self::Geometry(geometry) => scene.set_geometry(object, geometry),
            Self::Material(material) => scene.set_material(object, material),
            Self::Pose(pose) => scene.set_object_pose(object, pose),
            Self::Tint(tint) => scene.set_tint(object, tint),
            Self::Parameters(parameters) => scene.set_parameters(object, parameters),
            Self::Layers(layers) => scene.set_layers(object, layers),
            Self::Visible(visible) => scene.set_visible(object, visible),
            Self::Casting(casting) => scene.set_casting(object, casting),
            Self::ReceivesShadows(receives) => scene.set_receives_shadows(object, receives),
        }
    }

    pub(super) fn applied_to(self, object: Object) -> Object {
        match self {
            Self::Transform(transform) => Object { transform, ..object },
            Self::Geometry(geometry) => Object { geometry, ..object },
            Self::Material(material) => Object { material, ..object },
            Self::Pose(pose) => Object { pose, ..object },
            Self::Tint(tint) => Object { tint, ..object },
            Self::Parameters(parameters) => Object { parameters, ..object },
            Self::Layers(layers) => Object { layers, ..object },
            Self::Visible(visible) => Object { visible, ..object },
            Self::Casting(casting) => Object { casting, ..object },
            Self::ReceivesShadows(receives_shadows) => Object { receives_shadows, ..object },
        }
    }
}
