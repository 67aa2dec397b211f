//! Whole CPU frames on the noop backend: recording on one thread and on all, and each way of
//! editing.

use divan::Bencher;
use renderq::glam::{Affine3A, Vec3, Vec3Swizzles, Vec4};
use renderq::*;

use crate::field::{COUNTS, Field};

/// A blended field with direct draws, so that recording is most of the frame.
mod recording {
    use super::*;

    fn time(bencher: Bencher, objects: u32, threads: usize) {
        let (mut field, pool) = (Field::new(objects, AlphaMode::Blend), crate::pool(threads));
        field.process.settings.multi_draw = false;
        // Ten frames per sample, so that entering the pool does not count for much.
        let mut ten_frames = || pool.install(|| (0..10).for_each(|_| field.frame()));
        ten_frames();
        bencher.bench_local(ten_frames);
    }

    #[divan::bench(args = [5000, 20_000, 100_000], sample_count = 30)]
    fn ten_frames_on_one_thread(bencher: Bencher, objects: u32) {
        time(bencher, objects, 1);
    }

    #[divan::bench(args = [5000, 20_000, 100_000], sample_count = 30)]
    fn ten_frames_on_all_threads(bencher: Bencher, objects: u32) {
        time(bencher, objects, 0);
    }
}

/// A frame of a field in which one object in a hundred moves, with one kind of light or view added.
mod views {
    use super::*;

    /// Spread over the part of the field that is seen.
    fn place(index: usize) -> Vec3 {
        (glam::Vec2::from_angle(2.4 * index as f32) * (index as f32).sqrt() * 0.5).extend(0.0).xzy() + Vec3::Y * 12.0
    }

    fn time(bencher: Bencher, objects: u32, set_up: impl FnOnce(&mut Field)) {
        let mut field = Field::new(objects, AlphaMode::Opaque);
        set_up(&mut field);
        field.time(bencher, Field::move_one_in_a_hundred);
    }

    fn add(field: &mut Field, material: impl Into<Material>, transform: Affine3A) {
        let material = field.scene.add_material(material).unwrap();
        let mesh = field.scene.add_mesh(&MeshData::rectangle(glam::Vec2::splat(10.0))).unwrap();
        field.scene.insert(Object::new(mesh, material, transform)).unwrap();
    }

    #[divan::bench(args = COUNTS)]
    fn plain(bencher: Bencher, objects: u32) {
        time(bencher, objects, |_| ());
    }

    #[divan::bench(args = COUNTS)]
    fn sun_shadows(bencher: Bencher, objects: u32) {
        let lighting = Lighting { sun_shadows: true, ..Default::default() };
        time(bencher, objects, |field| field.scene.set_lighting(lighting).unwrap());
    }

    #[divan::bench(args = COUNTS)]
    fn hundred_shadowed_point_lights(bencher: Bencher, objects: u32) {
        let light = |index: usize| Light::point(place(100 * index), 10.0, 15.0).with_shadow();
        time(bencher, objects, |field| (0..100).for_each(|index| _ = field.scene.add_light(light(index)).unwrap()));
    }

    #[divan::bench(args = COUNTS)]
    fn water(bencher: Bencher, objects: u32) {
        time(bencher, objects, |field| add(field, Water::default(), Affine3A::from_rotation_x(-1.57)));
    }

    #[divan::bench(args = COUNTS)]
    fn probe_with_a_face_per_frame(bencher: Bencher, objects: u32) {
        time(bencher, objects, |field| {
            let descriptor = ProbeDescriptor { refresh: ProbeRefresh::FacePerFrame, ..Default::default() };
            let material = Probe::new(&mut field.scene, &descriptor).unwrap().on(StandardMaterial::default());
            add(field, material.unwrap(), Affine3A::IDENTITY);
        });
    }

    #[divan::bench(args = [1, 100])]
    fn procedural_textures(bencher: Bencher, textures: u32) {
        let shader = Shader::new("white", "@fragment fn fragment() -> @location(0) vec4f { return vec4f(1); }");
        time(bencher, 100, |field| {
            for _ in 0..textures {
                let texture = LiveTexture::procedural(&mut field.scene, glam::UVec2::splat(256), shader.clone());
                let base_color_map = Some(texture.unwrap().texture().into());
                add(field, StandardMaterial { base_color_map, ..Default::default() }, Affine3A::IDENTITY);
            }
        });
    }

    #[divan::bench(args = [100, 10_000], consts = [0, 1, 2])]
    fn lights_moved_in_bulk_singly_and_queued<const WAY: u8>(bencher: Bencher, lights: usize) {
        let mut field = Field::new(10_000, AlphaMode::Opaque);
        let (places, editor): (Vec<_>, _) = ((0..lights).map(place).collect(), field.scene.editor());
        let light = |position| Light::point(position, 1.0, 4.0);
        let handles: Vec<_> = places.iter().map(|&place| field.scene.add_light(light(place)).unwrap()).collect();
        field.time(bencher, |Field { scene, .. }, step| {
            let moved = |index: usize| step.transform_point3(places[index]);
            let mut each = handles.iter().enumerate().map(|(index, &handle)| (handle, light(moved(index))));
            match WAY {
                0 => scene.move_lights(&handles, moved).unwrap(),
                1 => each.try_for_each(|(handle, light)| scene.replace_light(handle, light)).unwrap(),
                _ => each.try_for_each(|(handle, light)| editor.replace_light(handle, light)).unwrap(),
            }
        });
    }
}

/// A frame of 10,000 objects, with the recipe changed or not.
mod recipes {
    use super::*;

    fn with_all_effects() -> Field {
        let mut field = Field::new(10_000, AlphaMode::Opaque);
        field.process.recipe.set_all_switches(true);
        field
    }

    #[divan::bench]
    fn no_effects(bencher: Bencher) {
        Field::new(10_000, AlphaMode::Opaque).time(bencher, |_, _| ());
    }

    #[divan::bench]
    fn all_effects(bencher: Bencher) {
        with_all_effects().time(bencher, |_, _| ());
    }

    /// The frame bakes again, and rebuilds its targets and bind groups.
    #[divan::bench(args = ["ambient occlusion", "bloom", "fog", "fxaa", "motion blur", "msaa"])]
    fn switching(bencher: Bencher, effect: &str) {
        with_all_effects()
            .time(bencher, |field, _| field.process.recipe.set_enabled(effect, field.frames % 2 == 0).unwrap());
    }
}

/// Each benchmark edits every object, and draws a frame.
#[divan::bench_group(sample_count = 20)]
mod editing {
    use super::*;

    fn opaque(count: u32) -> Field {
        Field::new(count, AlphaMode::Opaque)
    }

    fn move_in_bulk(Field { scene, handles, objects, .. }: &mut Field, step: Affine3A) {
        scene.set_transforms(handles, |index| step * objects[index].transform).unwrap();
    }

    #[divan::bench(args = COUNTS)]
    fn nothing(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |_, _| ());
    }

    #[divan::bench(args = COUNTS)]
    fn transforms_in_bulk(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, move_in_bulk);
    }

    #[divan::bench(args = COUNTS)]
    fn transforms_in_bulk_shuffled(bencher: Bencher, count: u32) {
        let mut field = opaque(count);
        fastrand::Rng::with_seed(1).shuffle(&mut field.handles);
        fastrand::Rng::with_seed(1).shuffle(&mut field.objects);
        field.time(bencher, move_in_bulk);
    }

    #[divan::bench(args = COUNTS)]
    fn transforms_singly(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, objects, .. }, step| {
            handles
                .iter()
                .zip(objects)
                .for_each(|(&handle, object)| scene.set_transform(handle, step * object.transform).unwrap());
        });
    }

    #[divan::bench(args = COUNTS)]
    fn transforms_queued(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, objects, .. }, step| {
            let editor = scene.editor();
            handles
                .iter()
                .zip(objects)
                .for_each(|(&handle, object)| editor.set_transform(handle, step * object.transform).unwrap());
        });
    }

    #[divan::bench(args = COUNTS)]
    fn transforms_queued_in_bulk(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, objects, .. }, step| {
            let moves = handles.iter().zip(objects).map(|(&handle, object)| (handle, step * object.transform));
            scene.editor().set_transforms(moves).unwrap();
        });
    }

    #[divan::bench(args = COUNTS)]
    fn tints(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, .. }, step| {
            handles.iter().for_each(|&handle| scene.set_tint(handle, Vec4::splat(step.translation.x)).unwrap());
        });
    }

    #[divan::bench(args = COUNTS)]
    fn visibility(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, frames, .. }, _| {
            let mut each = handles.iter().zip(*frames..);
            each.try_for_each(|(&handle, turn)| scene.set_visible(handle, turn % 2 == 0)).unwrap();
        });
    }

    #[divan::bench(args = COUNTS, sample_count = 5)]
    fn materials(bencher: Bencher, count: u32) {
        let mut field = opaque(count);
        let materials = [(); 2].map(|()| field.scene.add_material(StandardMaterial::default()).unwrap());
        field.time(bencher, |Field { scene, handles, frames, .. }, _| {
            handles.iter().for_each(|&handle| scene.set_material(handle, materials[*frames as usize % 2]).unwrap());
        });
    }

    #[divan::bench(args = COUNTS, sample_count = 5)]
    fn removal_and_insertion_queued(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, objects, .. }, _| {
            let editor = scene.editor();
            for (handle, &object) in handles.iter_mut().zip(&*objects) {
                *handle = editor.remove(*handle).and(editor.insert(object)).unwrap();
            }
        });
    }

    #[divan::bench(args = COUNTS, sample_count = 5)]
    fn removal_and_insertion(bencher: Bencher, count: u32) {
        opaque(count).time(bencher, |Field { scene, handles, objects, .. }, _| {
            scene.remove_many(handles).unwrap();
            *handles = scene.insert_many(objects.iter().copied()).unwrap();
        });
    }
}
