//! The scene that most benchmarks start from.

use std::sync::LazyLock;

use divan::Bencher;
use renderq::glam::{Affine3A, Vec3};
use renderq::*;
use renderq_workloads::Workload;

pub(crate) const COUNTS: [u32; 3] = [100, 10_000, 1_000_000];

/// It has wgpu's default flags, so indirect calls are validated.
pub(crate) static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::noop().unwrap());

/// A field of objects, seen from above its edge.
pub(crate) struct Field {
    pub(crate) scene: Scene,
    pub(crate) process: RenderingProcess,
    pub(crate) views: Vec<View>,
    pub(crate) handles: Vec<ObjectHandle>,
    pub(crate) objects: Vec<Object>,
    pub(crate) frames: u32,
}

pub(crate) fn boxes(scene: &mut Scene, count: u32) -> Vec<GeometryHandle> {
    let edges = (0..count).map(|mesh| Workload::default().mesh_edges(mesh));
    edges.map(|edges| scene.add_mesh(&MeshData::cuboid(edges.into())).unwrap()).collect()
}

impl Field {
    /// Of 16 meshes and one material.
    pub(crate) fn new(count: u32, alpha: AlphaMode) -> Self {
        let mut scene = Scene::new(&GPU.device, &GPU.queue);
        let material = scene.add_material(StandardMaterial { alpha, ..Default::default() }).unwrap();
        let meshes = boxes(&mut scene, 16);
        Self::of(scene, count, &meshes, &[material])
    }

    /// Where there are as many meshes or materials as objects, each has its own.
    pub(crate) fn of(mut scene: Scene, count: u32, meshes: &[GeometryHandle], materials: &[MaterialHandle]) -> Self {
        let (mesh_count, material_count) = (meshes.len() as u32, materials.len() as u32);
        // Not the presets' seed.
        let workload =
            Workload { objects: count, meshes: mesh_count, materials: material_count, seed: 7, ..Workload::default() };
        let object = |index: u32| {
            let (spec, pick) =
                (workload.object(index.into()), |any, of| if of == count { index } else { any } as usize);
            let (mesh, material) =
                (meshes[pick(spec.mesh, mesh_count)], materials[pick(spec.material, material_count)]);
            let transform = Affine3A::from_translation(spec.pose.position.into());
            Object { user_data: index.into(), ..Object::new(mesh, material, transform) }
        };
        let (objects, device) = (Vec::from_iter((0..count).map(object)), scene.device().clone());
        let camera = Camera::looking_at(workload.viewpoint(0).position.into(), Vec3::ZERO);
        let views = vec![View::new(camera, Target::offscreen(&device, 1280, 720).unwrap())];
        let handles = scene.insert_many(objects.iter().copied()).unwrap();
        Self { scene, process: RenderingProcess::forward(&device), views, handles, objects, frames: 0 }
    }

    pub(crate) fn frame(&mut self) {
        self.process.render(&mut self.scene, &self.views).unwrap();
        self.frames += 1;
    }

    pub(crate) fn move_one_in_a_hundred(&mut self, step: Affine3A) {
        let Self { scene, handles, objects, .. } = self;
        scene.set_transforms(&handles[..handles.len() / 100], |index| step * objects[index].transform).unwrap();
    }

    /// Times `edit` and a frame, once both have settled. `edit` is given a small, changing step.
    pub(crate) fn time(mut self, bencher: Bencher, mut edit: impl FnMut(&mut Self, Affine3A)) {
        let mut run = || {
            let step = Affine3A::from_translation(Vec3::X * (self.frames as f32 / 10.0).sin());
            edit(&mut self, step);
            self.frame();
        };
        (0..10).for_each(|_| run());
        bencher.bench_local(run);
    }
}
