//! A benchmark workload, played through the public API.

use std::collections::VecDeque;

use anyhow::Result;
use renderq::glam::{Affine3A, Mat3A, Quat, Vec3};
use renderq::*;
use renderq_workloads::{Crowd, LightSpec, Motion, Workload};

use crate::{Savings, Script};

pub(crate) struct WorkloadScript {
    workload: Workload,
    meshes: Vec<GeometryHandle>,
    opaque: Vec<MaterialHandle>,
    blended: Vec<MaterialHandle>,
    /// Each with whether it moves. It is kept only under churn.
    oldest_first: VecDeque<(ObjectHandle, bool)>,
    /// The moving objects and their paths, oldest first.
    movers: VecDeque<ObjectHandle>,
    motions: VecDeque<Motion>,
    /// The moving lights, and their paths.
    lights: (Vec<LightHandle>, Vec<Motion>),
}

impl WorkloadScript {
    pub(crate) fn new(scene: &mut Scene, workload: Workload, savings: &Savings) -> Result<Self> {
        let meshes = (0..workload.meshes).map(|mesh| Vec3::from(workload.mesh_edges(mesh))).map(|edges| {
            let mesh = scene.add_mesh(&MeshData::cuboid(edges))?;
            if savings.occlusion {
                scene.set_occluder(mesh, Some(Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, edges))))?;
            }
            Ok(mesh)
        });
        let meshes = meshes.collect::<Result<_>>()?;
        let textures = (0..workload.textures).map(|texture| {
            let side = Workload::TEXTURE_SIZE;
            scene.add_texture(&TextureData::new(side, side, ColorSpace::Srgb, &workload.texture_pixels(texture))?)
        });
        let textures: Vec<_> = textures.collect::<Result<_, _>>()?;
        let mut materials = |used: bool, opacity, alpha| {
            let material = |index| {
                scene.add_material(StandardMaterial {
                    base_color: Vec3::from(workload.material_color(index)).extend(opacity),
                    base_color_map: workload.material_texture(index).map(|at| textures[at as usize].into()),
                    roughness: Workload::ROUGHNESS,
                    alpha,
                    ..Default::default()
                })
            };
            (0..if used { workload.materials } else { 0 }).map(material).collect::<Result<_, _>>()
        };
        let opaque = materials(workload.transparent < 1.0, 1.0, AlphaMode::Opaque)?;
        let blended = materials(workload.transparent > 0.0, Workload::BLENDED_ALPHA, AlphaMode::Blend)?;

        let mut script = Self { meshes, opaque, blended, ..Self::without_objects(scene, workload)? };
        (0..workload.objects.into()).try_for_each(|index| script.insert(scene, index))?;
        Ok(script)
    }

    /// The world plays the crowd's animations.
    pub(crate) fn of_crowd(world: &mut World, crowd: &Crowd) -> Result<Self> {
        let file = std::path::absolute(&crowd.model)?;
        let model = world.add_model(&AssetRoot::new(file.with_file_name("..")).read_gltf(&file)?)?;
        for (pose, time) in crowd.members() {
            let (scale, turn) = (Vec3::splat(crowd.scale), Quat::from_rotation_y(pose.yaw));
            let member =
                world.spawn(&model, Affine3A::from_scale_rotation_translation(scale, turn, pose.position.into()))?;
            world.instance_mut(member)?.play(Playback { time, ..Playback::new(Clip(0)) })?;
        }
        Self::without_objects(&mut world.scene, crowd.workload)
    }

    pub(crate) fn without_objects(scene: &mut Scene, workload: Workload) -> Result<Self> {
        let (meshes, opaque, blended, oldest_first, movers, motions) = Default::default();
        Ok(Self {
            lights: add_lights(scene, &workload)?,
            workload,
            meshes,
            opaque,
            blended,
            oldest_first,
            movers,
            motions,
        })
    }

    fn insert(&mut self, scene: &mut Scene, index: u64) -> Result<(), SceneError> {
        let spec = self.workload.object(index);
        let materials = if spec.blended { &self.blended } else { &self.opaque };
        let transform =
            Affine3A { matrix3: Mat3A::from_rotation_y(spec.pose.yaw), translation: spec.pose.position.into() };
        let object =
            scene.insert(Object::new(self.meshes[spec.mesh as usize], materials[spec.material as usize], transform))?;
        if self.workload.churn > 0 {
            self.oldest_first.push_back((object, spec.motion.is_some()));
        }
        if let Some(motion) = spec.motion {
            self.movers.push_back(object);
            self.motions.push_back(motion);
        }
        Ok(())
    }
}

/// Returns those that move.
fn add_lights(scene: &mut Scene, workload: &Workload) -> Result<(Vec<LightHandle>, Vec<Motion>), SceneError> {
    let (sun_direction, sun_shadows) = (Workload::SUN_DIRECTION.into(), workload.sun_shadows);
    scene.set_lighting(Lighting { sun_direction, sun_shadows, ..Default::default() })?;
    let sun = scene.lighting().sun.x;
    let lamp = |position: [f32; 3]| Light::point(position.into(), Workload::LAMP_INTENSITY * sun, Workload::LAMP_RANGE);
    let shadow = Some(LightShadow { size: Workload::LAMP_SHADOW_SIZE, ..Default::default() });
    for index in 0..workload.lamps {
        scene.add_light(Light { shadow, ..lamp(workload.lamp_position(index)) })?;
    }
    let [inner, outer] = Workload::SPOT_ANGLES;
    for index in 0..workload.spots {
        scene.add_light(lamp(workload.spot_position(index)).aimed(Vec3::NEG_Y, inner, outer).with_shadow())?;
    }
    let add = |LightSpec { motion, color }| {
        let light = Light::point(motion.position(0.0).into(), Workload::LIGHT_INTENSITY * sun, Workload::LIGHT_RANGE);
        Ok((scene.add_light(Light { color: color.into(), ..light })?, motion))
    };
    (0..workload.lights).map(|index| workload.light(index)).map(add).collect()
}

impl Script for WorkloadScript {
    fn advance(&mut self, scene: &mut Scene, frame: u32) -> Result<()> {
        for index in self.workload.arrivals(frame) {
            let Some((oldest, moves)) = self.oldest_first.pop_front() else { break };
            scene.remove(oldest)?;
            if moves {
                self.movers.pop_front();
                self.motions.pop_front();
            }
            self.insert(scene, index)?;
        }
        let (swing, yaw) = Motion::swing_and_yaw(frame);
        scene.move_lights(&self.lights.0, |index| self.lights.1[index].position(swing).into())?;
        let (matrix3, motions) = (Mat3A::from_rotation_y(yaw), &*self.motions.make_contiguous());
        let transform_of = |index: usize| Affine3A { matrix3, translation: motions[index].position(swing).into() };
        Ok(scene.set_transforms(self.movers.make_contiguous(), transform_of)?)
    }

    fn view(&self, frame: u32, target: Target) -> View {
        let viewpoint = self.workload.viewpoint(frame);
        let rotation = Quat::from_rotation_y(viewpoint.yaw) * Quat::from_rotation_x(viewpoint.pitch);
        let camera = Camera {
            transform: Affine3A::from_rotation_translation(rotation, viewpoint.position.into()),
            projection: Projection::Perspective {
                vertical_fov: Workload::VERTICAL_FOV,
                near: Workload::NEAR,
                far: f32::INFINITY,
            },
        };
        View::new(camera, target)
    }
}
