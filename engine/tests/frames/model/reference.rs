//! A scene as plain tables, and what each edit does to them.

use super::assets::{Image, Owner, Paint, Pose, Workshop, needs_of};
use super::edit::{Edit, Made};
use super::naive::Extent;
use super::table::Table;
use crate::stage::*;

/// Bytes for a frame that hold no edit back. A scene starts with at least as many.
pub(super) const AMPLE_BUDGET: u64 = 2 << 20;

pub(super) struct Placed {
    pub(super) object: Object,
    /// It counts up with each insertion.
    pub(super) serial: usize,
}

pub(super) enum Geometry {
    /// An update can leave the bounds larger than the mesh.
    Mesh {
        mesh: Box<MeshData>,
        bounds: Extent,
    },
    Instances {
        mesh: GeometryHandle,
        copies: Vec<Placement>,
    },
    Levels(Vec<Level>),
    /// The size is the one that the renderable claimed when it was last asked.
    Marker {
        renderable: RenderableHandle,
        size: f32,
    },
}

impl Geometry {
    fn of_mesh(mesh: &MeshData) -> Self {
        Self::Mesh { bounds: Extent::around(mesh.positions.iter().map(|it| it.as_dvec3())), mesh: mesh.clone().into() }
    }

    pub(super) fn parts(&self) -> Vec<GeometryHandle> {
        match self {
            Self::Instances { mesh, .. } => vec![*mesh],
            Self::Levels(levels) => levels.iter().map(|level| level.geometry).collect(),
            _ => Vec::new(),
        }
    }
}

pub(super) struct Reference {
    pub(super) objects: Table<ObjectHandle, Placed>,
    pub(super) geometries: Table<GeometryHandle, Geometry>,
    /// The size that each claims.
    pub(super) renderables: Table<RenderableHandle, f32>,
    pub(super) materials: Table<MaterialHandle, Paint>,
    pub(super) textures: Table<TextureHandle, (Image, Owner)>,
    pub(super) poses: Table<PoseHandle, Pose>,
    pub(super) lights: Table<LightHandle, Light>,
    pub(super) lighting: Lighting,
    pub(super) sky: Option<Sky>,
    pub(super) time: f32,
    pub(super) origin: Vec3,
    pub(super) upload_budget: u64,
    insertions: usize,
}

impl Reference {
    pub(super) fn new(workshop: &Workshop) -> Result<Self, SceneError> {
        let mut other = Scene::new(&workshop.gpu.device, &workshop.gpu.queue);
        let (geometry, material) = (other.add_mesh(&MeshData::default())?, other.add_material(matt())?);
        let image = Image { side: 1, pixels: vec![[0; 4]] };
        Ok(Self {
            objects: Table::new(HandleKind::Object, other.insert(Object::new(geometry, material, Affine3A::IDENTITY))?),
            geometries: Table::new(HandleKind::Geometry, geometry),
            renderables: Table::new(HandleKind::Renderable, other.add_renderable(workshop.markers(1.0))?),
            materials: Table::new(HandleKind::Material, material),
            textures: Table::new(HandleKind::Texture, other.add_texture(&image.data())?),
            poses: Table::new(HandleKind::Pose, other.add_pose(1, 1)?),
            lights: Table::new(HandleKind::Light, other.add_light(Light::point(Vec3::ZERO, 1.0, 1.0))?),
            lighting: Lighting::default(),
            sky: None,
            time: 0.0,
            origin: Vec3::ZERO,
            upload_budget: AMPLE_BUDGET,
            insertions: 0,
        })
    }

    pub(super) fn mesh(&self, geometry: GeometryHandle) -> Option<&MeshData> {
        if let Geometry::Mesh { mesh, .. } = self.geometries.get(geometry).ok()? { Some(mesh) } else { None }
    }

    /// The objects that are `wanted`.
    pub(super) fn objects_with(&self, wanted: impl Fn(&Object) -> bool) -> impl Iterator<Item = ObjectHandle> {
        self.objects.live.iter().filter(move |(_, placed)| wanted(&placed.object)).map(|(&handle, _)| handle)
    }

    pub(super) fn note_issued(&mut self, made: &Made) {
        match *made {
            Made::Nothing => {}
            Made::Objects(ref handles) => self.objects.issued.extend(handles),
            Made::Geometry(handle) => self.geometries.issued.push(handle),
            Made::Renderable(handle) => self.renderables.issued.push(handle),
            Made::Material(handle) => self.materials.issued.push(handle),
            Made::Texture(handle) => self.textures.issued.push(handle),
            Made::Pose(handle) => self.poses.issued.push(handle),
            Made::Light(handle) => self.lights.issued.push(handle),
        }
    }

    /// Takes an edit that has no fault.
    pub(super) fn apply(&mut self, edit: Edit, made: Made) {
        match (edit, made) {
            (Edit::Insert(object), made) => self.apply(Edit::InsertMany(vec![object]), made),
            (Edit::InsertMany(objects), Made::Objects(handles)) => {
                assert_eq!(handles.len(), objects.len());
                for (handle, object) in handles.into_iter().zip(objects) {
                    self.objects.add(handle, Placed { object, serial: self.insertions });
                    self.insertions += 1;
                }
            }
            (Edit::AddMesh(mesh), Made::Geometry(handle)) => self.geometries.add(handle, Geometry::of_mesh(&mesh)),
            (Edit::AddInstances(mesh, copies), Made::Geometry(handle)) => {
                self.geometries.add(handle, Geometry::Instances { mesh, copies });
            }
            (Edit::AddLevels(levels), Made::Geometry(handle)) => self.geometries.add(handle, Geometry::Levels(levels)),
            (Edit::AddGeometry(renderable, _), Made::Geometry(handle)) => {
                self.geometries.add(handle, Geometry::Marker { renderable, size: self.renderables[renderable] });
            }
            (Edit::AddRenderable(size), Made::Renderable(handle)) => self.renderables.add(handle, size),
            (Edit::AddMaterial(paint), Made::Material(handle)) => self.materials.add(handle, *paint),
            (Edit::AddTexture(image, owner), Made::Texture(handle)) => self.textures.add(handle, (image, owner)),
            (Edit::AddPose { joints, weights }, Made::Pose(handle)) => {
                self.poses.add(handle, Pose { joints: vec![Affine3A::IDENTITY; joints], weights: vec![0.0; weights] });
            }
            (Edit::AddLight(light), Made::Light(handle)) => self.lights.add(handle, light),
            (edit, _) => self.change(edit),
        }
    }

    fn change(&mut self, edit: Edit) {
        match edit {
            Edit::Remove(object) => self.objects.remove(object),
            Edit::RemoveMany(objects) => objects.into_iter().for_each(|object| self.objects.remove(object)),
            Edit::Change(handle, change) => {
                self.objects[handle].object = change.applied_to(self.objects[handle].object)
            }
            Edit::SetTransforms(moves) | Edit::MoveWhatCan(moves) => {
                moves.into_iter().for_each(|(handle, transform)| self.objects[handle].object.transform = transform);
            }
            Edit::UpdateMesh(geometry, new, part) if needs_of(&new) == [0; 2] => self.update_mesh(geometry, &new, part),
            Edit::ReplaceMesh(geometry, mesh) | Edit::UpdateMesh(geometry, mesh, _) => {
                self.geometries[geometry] = Geometry::of_mesh(&mesh);
            }
            Edit::RemoveGeometry(geometry) => self.geometries.remove(geometry),
            Edit::ResizeRenderable(renderable, size) => self.renderables[renderable] = size,
            Edit::RefreshBounds(geometry) => {
                if let Geometry::Marker { renderable, size } = &mut self.geometries[geometry] {
                    *size = self.renderables[*renderable];
                }
            }
            Edit::RemoveRenderable(renderable) => self.renderables.remove(renderable),
            Edit::ReplaceMaterial(material, paint) => self.materials[material] = *paint,
            Edit::RemoveMaterial(material) => self.materials.remove(material),
            Edit::ReplaceTexture(texture, image) => self.textures[texture].0 = image,
            Edit::UpdateTexture(texture, new, part) => {
                for y in part.origin.y..part.end().y {
                    let row = (y * new.side + part.origin.x) as usize..(y * new.side + part.end().x) as usize;
                    self.textures[texture].0.pixels[row.clone()].copy_from_slice(&new.pixels[row]);
                }
            }
            Edit::RemoveTexture(texture) => self.textures.remove(texture),
            Edit::SetPoses(poses) => {
                for (handle, new) in poses {
                    let Pose { joints, weights } = &mut self.poses[handle];
                    new.write(PoseValues { joints, weights });
                }
            }
            Edit::RemovePose(pose) => self.poses.remove(pose),
            Edit::ReplaceLight(handle, light) => self.lights[handle] = light,
            Edit::MoveLights(moves) => moves.into_iter().for_each(|(light, to)| self.lights[light].position = to),
            Edit::RemoveLight(light) => self.lights.remove(light),
            Edit::SetLighting(lighting) => self.lighting = lighting,
            Edit::SetSky(sky) => self.sky = sky,
            Edit::SetTime(seconds) => self.time = seconds,
            Edit::ShiftOrigin(offset) => {
                self.origin += offset;
                let shift = Affine3A::from_translation(-offset).translation;
                self.objects.live.values_mut().for_each(|placed| placed.object.transform.translation += shift);
                self.lights.live.values_mut().for_each(|light| light.position -= offset);
            }
            Edit::SetUploadBudget(bytes) => self.upload_budget = bytes,
            Edit::SetOccluder(..) | Edit::Query => {}
            edit => panic!("{edit:?} returned no handle"),
        }
    }

    fn update_mesh(&mut self, geometry: GeometryHandle, new: &MeshData, MeshPart { vertices, indices }: MeshPart) {
        let Geometry::Mesh { mesh, bounds } = &mut self.geometries[geometry] else { unreachable!("that is a fault") };
        for vertex in vertices {
            (mesh.positions[vertex], mesh.normals[vertex]) = (new.positions[vertex], new.normals[vertex]);
            (mesh.tangents[vertex], mesh.uvs[vertex]) = (new.tangents[vertex], new.uvs[vertex]);
            mesh.colors[vertex] = new.colors[vertex];
            *bounds = Extent::around([bounds.min, bounds.max, new.positions[vertex].as_dvec3()]);
        }
        mesh.indices[indices.clone()].copy_from_slice(&new.indices[indices]);
    }
}
