//! Builds a scene that has no past from the reference. Its picture shows what lists cannot: stale data on the device.

use std::collections::HashMap;

use super::assets::{Paint, Workshop};
use super::naive::Extent;
use super::reference::{Geometry, Reference};
use crate::stage::*;

/// Two vertices that no triangle has give it the bounds that updates have left it with.
fn stretched(mesh: &MeshData, bounds: Extent) -> MeshData {
    let (mut mesh, corners) = (mesh.clone(), [bounds.min, bounds.max].map(|corner| corner.as_vec3()));
    if !mesh.positions.is_empty() && mesh.skin.is_empty() && mesh.morph_targets.is_empty() {
        mesh.positions.extend(corners);
        mesh.normals.extend([Vec3::X; 2]);
        mesh.tangents.extend([Vec4::Y; 2]);
        mesh.uvs.extend([Vec2::ZERO; 2]);
        mesh.colors.extend([WHITE; 2]);
    }
    mesh
}

impl Reference {
    /// It has no occluders, since they must not change the picture.
    pub(super) fn build(&self, workshop: &Workshop) -> Result<Scene, Box<dyn std::error::Error>> {
        let mut scene = Scene::new(&workshop.gpu.device, &workshop.gpu.queue);
        // The texels of the sun's shadows stay where they are when the origin moves.
        scene.shift_origin(self.origin)?;
        scene.set_lighting(self.lighting)?;
        scene.set_sky(self.sky.clone())?;
        scene.set_time(self.time)?;
        self.lights.live.values().try_for_each(|&light| scene.add_light(light).map(drop))?;

        let (mut textures, mut materials, mut poses) = (HashMap::new(), HashMap::new(), HashMap::new());
        for (handle, (image, owner)) in &self.textures.live {
            textures.insert(handle, workshop.add_texture(&mut scene, image, *owner)?);
        }
        for (handle, &(mut paint)) in &self.materials.live {
            if let Paint::Standard(StandardMaterial { base_color_map: Some(map), .. }) = &mut paint {
                map.texture = textures[&map.texture];
            }
            materials.insert(handle, scene.add_material(workshop.material(paint))?);
        }
        for (handle, pose) in &self.poses.live {
            poses.insert(handle, scene.add_pose(pose.joints.len(), pose.weights.len())?);
            scene.set_poses(&[poses[handle]], |_, values| pose.write(values))?;
        }
        let geometries = self.build_geometries(&mut scene, workshop)?;

        let mut objects = Vec::from_iter(self.objects.live.values());
        objects.sort_by_key(|placed| placed.serial);
        scene.insert_many(objects.into_iter().map(|placed| placed.object).map(|object| Object {
            geometry: geometries[&object.geometry],
            material: materials[&object.material],
            pose: object.pose.map(|pose| poses[&pose]),
            ..object
        }))?;
        Ok(scene)
    }

    fn build_geometries(
        &self,
        scene: &mut Scene,
        workshop: &Workshop,
    ) -> Result<HashMap<GeometryHandle, GeometryHandle>, SceneError> {
        let mut built = HashMap::new();
        let mut parts_first = Vec::from_iter(&self.geometries.live);
        parts_first
            .sort_by_key(|(_, it)| (matches!(it, Geometry::Levels(_)), matches!(it, Geometry::Instances { .. })));
        for (&handle, geometry) in parts_first {
            let new = match geometry {
                Geometry::Mesh { mesh, bounds } => scene.add_mesh(&stretched(mesh, *bounds)),
                Geometry::Instances { mesh, copies } => scene.add_instances(built[mesh], copies),
                Geometry::Levels(levels) => scene.add_levels(&Vec::from_iter(
                    levels.iter().map(|&it| Level { geometry: built[&it.geometry], ..it }),
                )),
                Geometry::Marker { size, .. } => scene
                    .add_renderable(workshop.markers(*size))
                    .and_then(|markers| scene.add_geometry(markers, Shape(0))),
            };
            built.insert(handle, new?);
        }
        Ok(built)
    }
}
