//! A steady frame allocates nothing in this project's own code, and no kind of frame leaks.
//!
//! Every allocation is traced outwards until it meets the libraries' source files, or a dependency
//! that allocates on its own account. Collections don't count as one: they allocate for their caller.

#![expect(unsafe_code, reason = "a global allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering};

use backtrace::Backtrace;
use renderq::glam::{Affine3A, Vec3, Vec4};
use renderq::*;

const DEPENDENCIES: [&str; 4] = ["wgpu", "rayon", "crossbeam", "parking_lot"];

struct Tracing;

#[global_allocator]
static ALLOCATOR: Tracing = Tracing;
static IS_WATCHING: AtomicBool = AtomicBool::new(false);
/// The noop backend keeps its buffers on the heap, so this counts device memory too.
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
/// Each of its resources is a few of them.
static LIVE_BLOCKS: AtomicIsize = AtomicIsize::new(0);
/// The allocator is shared, so tests take turns.
static TURN: Mutex<()> = Mutex::new(());
static TRACES: Mutex<Vec<Backtrace>> = Mutex::new(Vec::new());

// SAFETY: the system allocator does all the work, with the caller's arguments.
unsafe impl GlobalAlloc for Tracing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        thread_local!(static IS_TRACING: Cell<bool> = const { Cell::new(false) });
        if IS_WATCHING.load(Ordering::Relaxed) && !IS_TRACING.replace(true) {
            TRACES.lock().unwrap().push(Backtrace::new_unresolved());
            IS_TRACING.set(false);
        }
        LIVE_BLOCKS.fetch_add(1, Ordering::Relaxed);
        LIVE_BYTES.fetch_add(layout.size().cast_signed(), Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BLOCKS.fetch_sub(1, Ordering::Relaxed);
        LIVE_BYTES.fetch_sub(layout.size().cast_signed(), Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The places in the libraries that allocate while `work` runs.
fn our_allocations(work: impl FnOnce()) -> BTreeSet<String> {
    IS_WATCHING.store(true, Ordering::Relaxed);
    work();
    IS_WATCHING.store(false, Ordering::Relaxed);

    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let is_ours = |file: &Path| {
        ["culling/src", "renderer/src", "engine/src"].iter().any(|src| file.starts_with(workspace.join(src)))
    };
    let is_theirs = |symbol: &backtrace::BacktraceSymbol| {
        let name = symbol.name().map(|name| format!("{name:#}")).unwrap_or_default();
        let file = symbol.filename().map(Path::to_string_lossy).unwrap_or_default();
        // Dependencies have file names only where they were inlined into our code.
        DEPENDENCIES
            .iter()
            .any(|root| name.trim_start_matches('<').starts_with(root) || file.contains(&format!("/{root}-")))
    };
    let caller = |mut trace: Backtrace| {
        trace.resolve();
        let symbols = trace.frames().iter().flat_map(|frame| frame.symbols());
        let ours =
            symbols.take_while(|symbol| !is_theirs(symbol)).find(|symbol| symbol.filename().is_some_and(is_ours))?;
        Some(format!("{}:{}", ours.filename()?.display(), ours.lineno().unwrap_or(0)))
    };
    let traces = std::mem::take(&mut *TRACES.lock().unwrap());
    traces.into_iter().filter_map(caller).collect()
}

/// Returns the lights.
fn add_lights_and_reflections(scene: &mut Scene, mesh: GeometryHandle) -> Vec<LightHandle> {
    scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() }).unwrap();
    scene.set_sky(Some(Sky::new(Atmosphere::default()))).unwrap();
    let descriptor = ProbeDescriptor { layers: Layers(2), refresh: ProbeRefresh::FacePerFrame, ..Default::default() };
    let (probe, feed) =
        (Probe::new(scene, &descriptor), LiveTexture::new(scene, glam::UVec2::splat(2), Camera::default()));
    let glass = StandardMaterial {
        refraction: Some(Refraction::default()),
        base_color_map: Some(feed.unwrap().texture().into()),
        ..Default::default()
    };
    for material in [probe.unwrap().on(glass).unwrap(), Water::default().into()] {
        let (material, place) = (scene.add_material(material).unwrap(), Affine3A::from_translation(Vec3::Z * -60.0));
        scene.insert(Object::new(mesh, material, place)).unwrap();
    }
    let light = Light::point(Vec3::ZERO, 1.0, 4.0);
    (0..300).map(|index| scene.add_light(if index == 100 { light.with_shadow() } else { light }).unwrap()).collect()
}

#[test]
fn a_steady_frame_with_motion_churn_and_queued_edits_allocates_nothing_of_ours() {
    const OBJECTS: usize = 30_000;
    const PERIOD: usize = 60;

    let (_turn, pool) = (TURN.lock(), rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let gpu = Gpu::noop().unwrap();
    let (mut scene, mut process) = (Scene::new(&gpu.device, &gpu.queue), RenderingProcess::forward(&gpu.device));
    process.settings.draws_per_worker = 16;
    process.recipe.set_all_switches(true);
    let mut meshes = [0.5, 0.7, 0.9, 12.0].map(|size| scene.add_mesh(&MeshData::cuboid(Vec3::splat(size))).unwrap());
    let levels = [Level { geometry: meshes[2], least_size: 0.015 }, Level { geometry: meshes[1], least_size: 0.0 }];
    meshes[2] = scene.add_levels(&levels).unwrap();
    scene
        .set_occluder(meshes[3], Some(Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::splat(12.0)))))
        .unwrap();
    let alphas = [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend, AlphaMode::Opaque];
    let materials = alphas.map(|alpha| scene.add_material(StandardMaterial { alpha, ..Default::default() }).unwrap());
    let pose = |index: usize, frame: usize| {
        let sway = (frame % PERIOD) as f32 / PERIOD as f32 * std::f32::consts::TAU + index as f32;
        Affine3A::from_translation(Vec3::new(
            (index % 173) as f32 - 86.0 + 3.0 * sway.sin(),
            0.0,
            -((index / 173) as f32),
        ))
    };
    let object = |index: usize| Object::new(meshes[index % 3], materials[index % 4], pose(index, 0));
    scene.insert(Object::new(meshes[3], materials[3], Affine3A::IDENTITY)).unwrap();
    let mut movers = scene.insert_many((0..OBJECTS / 2).map(object)).unwrap();
    movers.reverse();
    let mut visitors: VecDeque<_> =
        (OBJECTS / 2..OBJECTS).map(|index| (scene.insert(object(index)).unwrap(), index)).collect();
    let (editor, target) = (scene.editor(), Target::offscreen(&gpu.device, 640, 360).unwrap());

    let lights = add_lights_and_reflections(&mut scene, meshes[0]);

    let mut frame = |number: usize| {
        scene.move_lights(&lights, |index| Vec3::from(pose(index * 97, number).translation) + Vec3::Y * 2.0).unwrap();
        scene.set_transforms(&movers, |index| pose(index, number)).unwrap();
        for _ in 0..OBJECTS / 2 / PERIOD {
            let (oldest, index) = visitors.pop_front().unwrap();
            scene.remove(oldest).unwrap();
            visitors.push_back((editor.insert(object(index)).unwrap(), index));
        }
        editor.set_tint(movers[0], Vec4::splat(number as f32)).unwrap();
        scene
            .replace_material(
                materials[0],
                StandardMaterial { roughness: 1.0 / (1 + number) as f32, ..Default::default() },
            )
            .unwrap();
        let camera = Camera::looking_at(Vec3::new((number % PERIOD) as f32, 40.0, 60.0), Vec3::Z * -60.0);
        let stats = process.render(&mut scene, &[View::new(camera, target.clone())]).unwrap();
        assert!(stats.visible > OBJECTS / 2 && stats.command_buffers > 2 && stats.commit.refused.is_empty());
        assert_eq!(stats.occluders, 1);
    };

    let control = our_allocations(|| drop(std::hint::black_box(MeshData::cuboid(Vec3::ONE))));
    assert!(!control.is_empty(), "our allocations cannot be told apart: this test needs line tables");
    pool.install(|| (0..20 * PERIOD).for_each(&mut frame));
    assert_eq!(our_allocations(|| pool.install(|| (20 * PERIOD..21 * PERIOD).for_each(&mut frame))), BTreeSet::new());
}

/// Plays `frame` 200 times on a scene of 20,000 objects. Memory must not grow in the second half.
fn assert_flat(mut frame: impl FnMut(&Gpu, &mut Scene, &mut RenderingProcess, &[ObjectHandle], View)) {
    let (_turn, gpu) = (TURN.lock(), Gpu::noop().unwrap());
    let (mut scene, mut process) = (Scene::new(&gpu.device, &gpu.queue), RenderingProcess::forward(&gpu.device));
    let (mesh, material) =
        (scene.add_mesh(&MeshData::cuboid(Vec3::ONE)), scene.add_material(StandardMaterial::default()));
    let objects =
        scene.insert_many(vec![Object::new(mesh.unwrap(), material.unwrap(), Affine3A::IDENTITY); 20_000]).unwrap();
    let view =
        View::new(Camera::looking_at(Vec3::Z * 5.0, Vec3::ZERO), Target::offscreen(&gpu.device, 64, 64).unwrap());
    let [settled, later] = [(); 2].map(|()| {
        (0..100).for_each(|_| frame(&gpu, &mut scene, &mut process, &objects, view.clone()));
        LIVE_BYTES.load(Ordering::Relaxed)
    });
    assert!(later - settled < 4 << 20, "memory grew by {} bytes", later - settled);
}

#[test]
fn failed_and_dropped_frames_leak_nothing() {
    assert_flat(|_, scene, process, objects, mut view| {
        scene.set_transforms(objects, |_| Affine3A::IDENTITY).unwrap();
        view.exposure = f32::NAN;
        assert!(process.render(scene, &[view]).is_err());
    });
    assert_flat(|_, scene, process, objects, view| {
        scene.set_transforms(objects, |_| Affine3A::IDENTITY).unwrap();
        drop(process.record(scene, &[view]).unwrap());
    });
}

#[test]
fn replaced_meshes_and_effects_leak_nothing() {
    /// Holds a megabyte.
    struct Heavy(EffectBindings);

    impl Effect for Heavy {
        fn step(&self) -> RenderingStep {
            RenderingStep::Opaque
        }

        fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
            Material::from(StandardMaterial::default()).effects.effects()[0].pipeline(variant)
        }

        fn bindings(&self) -> Option<EffectBindings> {
            Some(self.0.clone())
        }
    }

    let (ball, mut layout) = (MeshData::sphere(1.0, 100), None);
    assert_flat(|Gpu { device, .. }, scene, process, objects, view| {
        let ty = wgpu::BufferBindingType::Storage { read_only: true };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let entries =
            &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None }];
        let layout = layout.get_or_insert_with(|| {
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        });
        let usage = wgpu::BufferUsages::STORAGE;
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 1 << 20,
            usage,
            mapped_at_creation: false,
        });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });

        let (object, effect) =
            (scene.object(objects[0]).unwrap(), Heavy(EffectBindings { layout: layout.clone(), group }));
        scene.replace_material(object.material, Material::new(MetaEffect::new(effect))).unwrap();
        scene.replace_mesh(object.geometry, &ball).unwrap();
        process.render(scene, &[view]).unwrap();
    });
}

#[test]
fn the_memory_that_staged_many_small_meshes_is_given_back() {
    let (_turn, gpu) = (TURN.lock(), Gpu::noop().unwrap());
    let (mut scene, mut process) = (Scene::new(&gpu.device, &gpu.queue), RenderingProcess::forward(&gpu.device));
    let views = [View::new(Camera::default(), Target::offscreen(&gpu.device, 64, 64).unwrap())];
    let (before, ball) = (LIVE_BYTES.load(Ordering::Relaxed), MeshData::sphere(1.0, 24));
    (0..2000).for_each(|_| _ = scene.add_mesh(&ball).unwrap());
    (0..300).for_each(|_| _ = process.render(&mut scene, &views).unwrap());
    let (grown, MemoryReport { meshes, backups, .. }) =
        ((LIVE_BYTES.load(Ordering::Relaxed) - before) as u64, scene.memory());
    assert!(meshes.used > 32 << 20 && grown < meshes.reserved + backups + (8 << 20), "{grown} bytes for {meshes:?}");
}

/// A real one, since noop counts no resources. The validation layers would take most of the time.
fn unvalidated_device() -> (wgpu::Device, wgpu::Queue) {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    pollster::block_on(adapter.request_device(&device_descriptor(&adapter))).unwrap()
}

/// What must stay flat, each with how much it may wander.
fn gauges(device: &wgpu::Device) -> [(&'static str, isize, isize); 10] {
    let hal = device.get_internal_counters().hal;
    [
        ("heap bytes", LIVE_BYTES.load(Ordering::Relaxed), 1 << 20),
        ("heap blocks", LIVE_BLOCKS.load(Ordering::Relaxed), 500),
        ("device bytes", hal.buffer_memory.read() + hal.texture_memory.read(), 1 << 20),
        ("buffers", hal.buffers.read(), 4),
        ("textures", hal.textures.read(), 4),
        ("texture views", hal.texture_views.read(), 4),
        ("samplers", hal.samplers.read(), 0),
        ("bind groups", hal.bind_groups.read(), 4),
        ("pipelines", hal.render_pipelines.read() + hal.compute_pipelines.read(), 0),
        ("command encoders", hal.command_encoders.read(), 4),
    ]
}

/// `RENDERQ_SOAK` is the number of frames, for a longer one.
#[test]
fn a_soak_with_churn_streaming_toggles_and_resizes_stays_flat() {
    // All that is not random repeats after so many frames.
    const CYCLE: usize = 1024;
    let cycles = std::env::var("RENDERQ_SOAK").map_or(6, |frames| frames.parse::<usize>().unwrap().div_ceil(CYCLE));
    let (_turn, (device, queue), mut rng) = (TURN.lock(), unvalidated_device(), fastrand::Rng::with_seed(1));
    let (mut scene, mut process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
    let (editor, cube) = (scene.editor(), scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap());
    let lights = add_lights_and_reflections(&mut scene, cube);
    let (mut tiles, mut target) = (VecDeque::new(), None);
    let mut anywhere = || Affine3A::from_translation(Vec3::new(rng.f32() - 0.5, 0.0, -rng.f32()) * 100.0);

    let mut frame = |number: usize| {
        let (side, ball) = (4 << (number % 4), MeshData::sphere(1.0, 4 << (number % 3)));
        let pixels = TextureData::new(side, side, ColorSpace::Srgb, &vec![99; 4 * side.pow(2) as usize])?;
        let (mesh, texture) = (editor.add_mesh(&ball)?, editor.add_texture(&pixels)?);
        let alpha = [AlphaMode::Opaque, AlphaMode::Blend][number / 4 % 2];
        let material = StandardMaterial { base_color_map: Some(texture.into()), alpha, ..Default::default() };
        let (set, material) =
            (editor.add_instances(mesh, &[Placement::at(Vec3::Y); 3])?, editor.add_material(material)?);
        let objects = [mesh, set, cube, cube].map(|it| editor.insert(Object::new(it, material, anywhere())).unwrap());
        tiles.push_back((objects, [set, mesh], material, texture));
        editor.set_transform(tiles[tiles.len() / 2].0[2], anywhere())?;
        if tiles.len() > 96 {
            let (objects, geometries, material, texture) = tiles.pop_front().unwrap();
            objects.into_iter().try_for_each(|object| editor.remove(object))?;
            geometries.into_iter().try_for_each(|geometry| editor.remove_geometry(geometry))?;
            editor.remove_material(material).and(editor.remove_texture(texture))?;
        }
        scene.move_lights(&lights[90..110], |_| anywhere().translation.into())?;

        let effect = ["bloom", "msaa", "motion blur", "ambient occlusion"][number / 16 % 4];
        process.recipe.set_enabled(effect, number / 64 % 2 == 1)?;
        if number.is_multiple_of(32) {
            target = Some(Target::offscreen(&device, 100 + (number % CYCLE) as u32, 90)?);
        }
        let view = View::new(Camera::looking_at(Vec3::Y * 20.0, Vec3::Z * -50.0), target.clone().unwrap());
        // All is recorded, but only the uploads run: a software driver would take hours over the pixels.
        queue.submit(Vec::from_iter(process.record(&mut scene, &[view])?).into_iter().take(1));
        device.poll(wgpu::PollType::wait_indefinitely())?;
        assert_eq!(process.stats().commit.refused, []);
        Ok::<_, Box<dyn std::error::Error>>(gauges(&device).map(|(_, reading, _)| reading))
    };
    let mut peak_of = |cycle: usize| {
        let all = (cycle * CYCLE..(cycle + 1) * CYCLE).map(|number| frame(number).unwrap());
        all.reduce(|peak, now| std::array::from_fn(|gauge| peak[gauge].max(now[gauge]))).unwrap()
    };
    let peaks = Vec::from_iter((0..cycles).map(&mut peak_of));
    assert!(scene.is_resident(tiles[0].0[0]), "the uploads did not arrive");
    for (gauge, (name, _, slack)) in gauges(&device).into_iter().enumerate() {
        let peaks = Vec::from_iter(peaks.iter().map(|peak| peak[gauge]));
        println!("{name} at the peak of each cycle: {peaks:?}");
        assert!((1..=peaks[2] + slack).contains(&peaks[cycles - 1]), "{name} grew, or is not counted");
    }
}
