//! After a device is lost, a new one shows the same picture.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use renderq::glam::UVec2;

use crate::stage::*;

/// On a device of its own, which may be destroyed.
fn doomed_stage() -> Stage {
    Stage::on(GPU.reopen().unwrap())
}

/// As a driver's fault does it: without unmapping what a frame is writing to.
fn lose(device: &wgpu::Device) {
    device.as_core().unwrap().destroy();
}

fn recover(stage: &mut Stage) -> Recovery {
    assert_eq!(stage.try_render(), Err(FrameError::DeviceLost));
    stage.gpu = stage.gpu.reopen().unwrap();
    let recovery = stage.scene.recover(&stage.gpu.device, &stage.gpu.queue).unwrap();
    stage.process.recover(&recovery);
    stage.view.target = Target::new(&recovery.view(stage.view.target.view()));
    recovery
}

fn showing(texture: TextureHandle) -> StandardMaterial {
    StandardMaterial { base_color_map: Some(texture.into()), ..unlit(WHITE) }
}

fn plain(side: u32, texel: [u8; 4]) -> TextureData {
    TextureData::new(side, side, ColorSpace::Srgb, vec![texel; (side * side) as usize].as_flattened()).unwrap()
}

shader_struct! {
    struct Paint { color: Vec4 }
}

/// Its colour is the globals' plus the buffer's.
fn painted(device: &wgpu::Device, globals: &Globals<Paint>, buffer: &wgpu::Buffer) -> Material {
    let text = "import renderq::own::{globals, more}; import renderq::surface::{Point, Surface, plain_surface};
        fn surface(point: Point) -> Surface { var out = plain_surface(point); out.base_color = globals.color.rgb + more.rgb; return out; }";
    let (buffers, globals) = (Some((device, &[("more", "vec4f", buffer)][..])), Some(&**globals));
    let descriptor = CustomMaterialDescriptor { buffers, globals, shading: Shading::Unlit, ..Default::default() };
    CustomMaterial::new(Shader::new("painted", text), &descriptor).unwrap().with(&(), [])
}

fn storage(device: &wgpu::Device) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false })
}

/// One of each thing that has data on the device, in a row.
fn furnish(stage: &mut Stage) {
    let (device, mut rng) = (stage.gpu.device.clone(), fastrand::Rng::with_seed(1));
    let mut places = (0..16).map(|index| at(index as f32 % 4.0 * 2.0 - 3.0, (index / 4) as f32 * 2.0 - 3.0, 0.0));
    let (scene, mut next) = (&mut stage.scene, || places.next().unwrap());
    let sky = Vec::from_iter((0..6 * 16).map(|_| any_point(&mut rng, 0.3).abs()));
    scene.set_sky(Some(Sky::new(EnvironmentMap::from_faces(&device, 4, &sky).unwrap()))).unwrap();
    scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() }).unwrap();
    scene.add_light(Light::point(Vec3::Z * 2.0, 4.0, 10.0).with_shadow()).unwrap();
    scene.set_time(1.0).unwrap();

    // Both are several loads long, and their updates cross from one to the next.
    let mut ball = MeshData::sphere(0.6, 320);
    let dented = scene.add_mesh(&ball).unwrap();
    ball.positions[20_000..40_000].iter_mut().for_each(|position| *position *= 1.4);
    scene.update_mesh(dented, &ball, MeshPart { vertices: 20_000..40_000, ..Default::default() }).unwrap();
    let (mut snow, track) = (plain(700, [255; 4]), Rect::new(101, 250, 300, 333));
    let texture = scene.add_texture(&snow).unwrap();
    snow.paint(track, vec![[255, 0, 0, 255]; 300 * 333].as_flattened()).unwrap();
    scene.update_texture(texture, &snow, track).unwrap();

    let morph_targets = vec![MorphTarget { positions: vec![Vec3::X * 0.4; 4], ..Default::default() }];
    let morphed = scene.add_mesh(&MeshData { morph_targets, ..MeshData::rectangle(Vec2::ONE) }).unwrap();
    let pose = scene.add_pose(0, 1).unwrap();
    scene.set_poses(&[pose], |_, values| values.weights[0] = 1.0).unwrap();
    let copies = [-0.4, 0.4].map(|x| Placement { scale: 0.4, ..Placement::at(Vec3::X * x) });
    let set = scene.add_instances(stage.cube, &copies).unwrap();

    let live = LiveTexture::new(
        scene,
        UVec2::splat(32),
        Camera::looking_at(Vec3::new(-3.0, -3.0, 3.0), Vec3::new(-3.0, -3.0, 0.0)),
    )
    .unwrap();
    let probe =
        Probe::new(scene, &ProbeDescriptor { position: Vec3::Z * 4.0, size: 16, ..Default::default() }).unwrap();
    let (globals, silver) =
        (Globals::new(&device), StandardMaterial { metallic: 1.0, roughness: 0.0, ..Default::default() });
    globals.set(&Paint { color: GREEN }).unwrap();
    let moved = UvMapping { transform: glam::Affine2::from_angle(0.5), ..Default::default() };
    let shown: [(_, Material); _] = [
        (dented, matt().into()),
        (set, matt().into()),
        (stage.square, showing(texture).into()),
        (
            stage.square,
            StandardMaterial { base_color_map: Some(TextureBinding { mapping: moved, ..texture.into() }), ..matt() }
                .into(),
        ),
        (stage.square, showing(live.texture()).into()),
        (dented, probe.on(silver).unwrap()),
        (stage.square, Mirror::default().on(silver)),
        (stage.square, painted(&device, &globals, &storage(&device))),
    ];
    for (geometry, material) in shown {
        let material = scene.add_material(material).unwrap();
        scene.insert(Object::new(geometry, material, next())).unwrap();
    }
    let white = scene.add_material(matt()).unwrap();
    scene.insert(Object { pose: Some(pose), tint: BLUE, ..Object::new(morphed, white, next()) }).unwrap();

    let (particles, mut lines) = (Particles::new(scene).unwrap(), Lines::default());
    particles.add(scene, Emitter { position: next().translation.into(), ..Default::default() }).unwrap();
    particles.advance(scene, 0.5).unwrap();
    lines.sphere(next().translation.into(), 0.7, Pen::new(Vec3::X));
    LineSet::new(scene).unwrap().keep(scene, &lines).unwrap();
    for name in ["motion blur", "bloom"] {
        stage.switch(name, true);
    }
    *stage.tune("shadows") = Shadows { cascade_size: 256, ..Default::default() };
}

#[test]
fn everything_that_the_renderer_made_comes_back_after_each_loss() {
    let mut stage = doomed_stage();
    furnish(&mut stage);
    let (first, memory) = (stage.picture(), stage.scene.memory());
    assert!(memory.backups > 4 << 20 && memory.backups < memory.total(), "{memory:?}");
    for lose in [wgpu::Device::destroy, lose] {
        lose(&stage.gpu.device);
        recover(&mut stage);
        assert_eq!(stage.picture().differences(&first), 0);
        assert_eq!((stage.scene.blank_assets().count(), stage.scene.memory().backups), (0, memory.backups));
    }
}

#[test]
fn a_scene_can_be_built_while_its_device_is_lost() {
    let mut stages = [doomed_stage(), doomed_stage()];
    lose(&stages[1].gpu.device);
    stages.iter_mut().for_each(furnish);
    recover(&mut stages[1]);
    let [sound, recovered] = stages.map(|mut stage| stage.picture());
    assert_eq!(recovered.differences(&sound), 0);
}

/// Loses the device at the call with this number, of all that a frame makes.
#[derive(Clone)]
struct Saboteur(wgpu::Device, Arc<AtomicUsize>);

impl Saboteur {
    fn count(&self) {
        if self.1.fetch_sub(1, Ordering::Relaxed) == 0 {
            lose(&self.0);
        }
    }
}

impl RenderingPass for Saboteur {
    fn plan(&self) -> PassPlan {
        PassPlan { outputs: vec![Output::Color], own_draws: 1, ..PassPlan::default() }
    }

    fn request_views(&self, _: &mut ViewRequests<'_>) {
        self.count();
    }

    fn record(&self, _: &mut PassRecorder<'_>) {
        self.count();
    }
}

#[test]
fn a_loss_at_any_stage_of_a_first_frame_or_a_later_one_is_survived() {
    for (call, frames_before) in [0, 1, 2].into_iter().flat_map(|call| [(call, 0), (call, 2)]) {
        let mut stage = doomed_stage();
        let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
        (0..frames_before).for_each(|_| _ = stage.render());
        let saboteur = Saboteur(stage.gpu.device.clone(), Arc::new(call.into()));
        stage.recipe().insert_after("opaque", Node::pass("saboteur", saboteur.clone())).unwrap();
        let edit = move |_: &mut Scene| {
            saboteur.count();
            Ok(())
        };
        stage.scene.editor().queue(edit).unwrap();
        stage.scene.set_transform(pane, at(2.0, 0.0, 0.0)).unwrap();
        let texture = stage.scene.add_texture(&plain(600, [0, 0, 255, 255])).unwrap();
        stage.pane(showing(texture), at(-2.0, 0.0, 0.0));

        assert!(matches!(stage.try_render(), Ok(_) | Err(FrameError::DeviceLost)));
        assert!(matches!(Picture::read(&stage.gpu.device, &stage.view.target), Err(PictureError::DeviceLost)));
        recover(&mut stage);
        let picture = stage.picture();
        picture.assert_shows(2.0, 0.0, RED);
        picture.assert_shows(-2.0, 0.0, BLUE);
    }
}

#[test]
fn what_was_streaming_or_queued_arrives_and_editors_go_on() {
    let mut stage = doomed_stage();
    let (editor, square) = (stage.scene.editor(), stage.square);
    let add = |texel, x| {
        let texture = editor.add_texture(&plain(1024, texel)).unwrap();
        editor.insert(Object::new(square, editor.add_material(showing(texture)).unwrap(), at(x, 0.0, 0.0))).unwrap();
        texture
    };
    let replaced = add([255; 4], -3.0);
    while !stage.scene.is_resident(replaced) {
        stage.render();
    }
    editor.replace_texture(replaced, &plain(1024, [255, 0, 0, 255])).unwrap();
    add([0, 255, 0, 255], -1.0);
    stage.picture().assert_shows(-3.0, 0.0, WHITE);
    add([0, 0, 255, 255], 1.0);

    lose(&stage.gpu.device);
    recover(&mut stage);
    add([255; 4], 3.0);
    let fence = editor.fence().unwrap();
    while !fence.is_passed() {
        assert_eq!(stage.render().commit.refused, []);
    }
    let picture = stage.picture();
    [-3.0, -1.0, 1.0, 3.0]
        .into_iter()
        .zip([RED, GREEN, BLUE, WHITE])
        .for_each(|(x, it)| picture.assert_shows(x, 0.0, it));
}

#[test]
fn assets_without_backups_are_listed_and_blank_until_they_are_replaced() {
    let mut stage = doomed_stage();
    let (kept, rectangle, green) =
        (stage.scene.memory().backups, MeshData::rectangle(Vec2::ONE), plain(8, [0, 255, 0, 255]));
    stage.scene.set_keeps_backups(false);
    let (mesh, texture) = (stage.mesh(rectangle.clone()), stage.scene.add_texture(&green).unwrap());
    let red = stage.material(unlit(RED));
    stage.place(mesh, red, at(-2.0, 0.0, 0.0));
    stage.pane(showing(texture), at(2.0, 0.0, 0.0));
    let first = stage.picture();
    assert_eq!((first.coverage(), stage.scene.memory().backups), (2 * 16 * 16, kept));
    assert_eq!(stage.scene.blank_assets().count(), 0);

    lose(&stage.gpu.device);
    recover(&mut stage);
    assert_eq!(stage.picture().coverage(), 0);
    assert_eq!(Vec::from_iter(stage.scene.blank_assets()), [mesh.into(), texture.into()]);
    stage.scene.replace_mesh(mesh, &rectangle).and(stage.scene.replace_texture(texture, &green)).unwrap();
    assert_eq!((stage.picture(), stage.scene.blank_assets().count()), (first, 0));
}

#[test]
fn the_games_own_resources_have_successors_even_if_they_were_not_in_use() {
    let mut stage = doomed_stage();
    let (device, globals) = (stage.gpu.device.clone(), Globals::new(&stage.gpu.device));
    let (buffer, feed) = (storage(&device), Target::offscreen(&device, 4, 4).unwrap());
    let (unused, sky) =
        (painted(&device, &globals, &buffer), EnvironmentMap::from_faces(&device, 1, &[Vec3::Z; 6]).unwrap());
    let texture = stage.scene.add_external_texture(feed.view().texture()).unwrap();
    stage.pane(showing(texture), at(-2.0, 0.0, 0.0));

    lose(&device);
    let recovery = recover(&mut stage);
    let mut fill = View::new(Camera::default(), Target::new(&recovery.view(feed.view())));
    (fill.background, fill.layers) = (RED, Layers::NONE);
    stage.process.render(&mut stage.scene, &[fill]).unwrap();
    stage.gpu.queue.write_buffer(&recovery.buffer(&buffer), 0, bytemuck::bytes_of(&GREEN));
    globals.set(&Paint { color: RED }).unwrap();
    stage.pane(unused, at(2.0, 0.0, 0.0));
    stage.scene.set_sky(Some(Sky::new(sky))).unwrap();

    let picture = stage.picture();
    [-2.0, 0.0, 2.0].into_iter().zip([RED, BLUE, RED + GREEN]).for_each(|(x, it)| picture.assert_shows(x, 0.0, it));
}

#[test]
fn a_material_and_a_views_own_recipe_that_missed_a_loss_find_the_latest_successor() {
    let mut stage = doomed_stage();
    let (globals, mut buffer) = (Globals::new(&stage.gpu.device), storage(&stage.gpu.device));
    let unused = painted(&stage.gpu.device, &globals, &buffer);
    let mut recipe = Recipe::default();
    let fill = Shader::new("fill", "@fragment fn fragment() -> @location(0) vec4f { return renderq::inputs::color; }");
    recipe.resources.add("color", buffer.clone());
    recipe.push(
        Node::pass("fill", ScreenEffect::new(fill, [Input::buffer("color", "vec4f")]))
            .reads(["color"])
            .writes([SCREEN]),
    );
    let recipe = Arc::new(recipe);

    for (losses, color) in [(2, GREEN), (1, BLUE)] {
        for _ in 0..losses {
            lose(&stage.gpu.device);
            buffer = recover(&mut stage).buffer(&buffer);
        }
        stage.gpu.queue.write_buffer(&buffer, 0, bytemuck::bytes_of(&color));
        stage.pane(unused.clone(), Affine3A::IDENTITY);
        for choice in [(None, Steps::ALL), (Some(recipe.clone()), Steps::NONE)] {
            (stage.view.recipe, stage.view.steps) = choice;
            stage.picture().assert_shows(0.0, 0.0, color);
        }
    }
}

#[test]
fn a_successor_is_freed_with_its_texture() {
    let mut stage = doomed_stage();
    let feed = LiveTexture::new(&mut stage.scene, UVec2::splat(1024), Camera::default()).unwrap().texture();
    lose(&stage.gpu.device);
    recover(&mut stage);
    let device = stage.gpu.device.clone();
    let bytes = || device.get_internal_counters().hal.texture_memory.read();
    let before = (stage.picture(), bytes()).1;
    stage.scene.remove_texture(feed).unwrap();
    // A worker drops it.
    let is_freed = (0..1000).any(|_| (stage.picture(), bytes()).1 <= before - (8 << 20));
    assert!(is_freed, "{before} bytes, and then {}", bytes());
}

#[test]
fn an_effect_that_panics_in_a_recovery_is_reported_and_the_rest_is_drawn() {
    struct Fragile;

    impl Effect for Fragile {
        fn step(&self) -> RenderingStep {
            RenderingStep::Opaque
        }

        fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
            None
        }

        fn recover(&self, _: &Recovery) {
            panic!("shattered");
        }
    }

    let mut stage = doomed_stage();
    stage.material(Material::new(MetaEffect::new(Fragile)));
    stage.pane(unlit(RED), Affine3A::IDENTITY);
    lose(&stage.gpu.device);
    recover(&mut stage);
    stage.picture().assert_shows(0.0, 0.0, RED);
    assert!(matches!(&stage.process.stats().commit.refused[..], [only] if only.to_string().contains("shattered")));
}

#[test]
fn a_lesser_device_is_refused_and_the_scene_waits_for_a_better_one() {
    let mut stage = doomed_stage();
    stage.pane(unlit(RED), Affine3A::IDENTITY);
    lose(&stage.gpu.device);
    let required_limits = wgpu::Limits::downlevel_defaults();
    let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor { required_limits, ..Default::default() });
    let refusal = stage.scene.recover(&device, &queue).err().unwrap();
    assert!(matches!(&refusal, SceneError::LesserDevice(what) if what.contains("max_")), "{refusal}");
    recover(&mut stage);
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[derive(Default)]
struct Witness(Vec<wgpu::Device>);

impl Plugin for Witness {
    fn event(&mut self, _: &mut App, event: &dyn Any) -> Result<(), Failure> {
        self.0.extend(event.downcast_ref::<Recovery>().map(|recovery| recovery.device().clone()));
        Ok(())
    }
}

#[test]
fn an_app_recovers_by_itself_with_its_ui_and_gives_up_if_each_device_fails() {
    let mut app = App::standard(Recipe::forward())
        .gpu(GPU.reopen().unwrap())
        .size(SIDE, SIDE)
        .plugin(Witness::default())
        .build()
        .unwrap();
    let (scene, mut picker) = (&mut app.world.scene, Picker::new(&app.gpu.device));
    let (mesh, red) = (scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap(), scene.add_material(unlit(RED)).unwrap());
    let cube = scene.insert(Object::new(mesh, red, at(0.0, 0.0, -5.0))).unwrap();
    let text = std::rc::Rc::new(std::cell::Cell::new("one"));
    let shown = text.clone();
    app.each_frame(move |app| {
        let painter = app.plugin::<Ui>()?.context().debug_painter();
        painter.text(
            egui::Pos2::ZERO,
            egui::Align2::LEFT_TOP,
            shown.get(),
            egui::FontId::proportional(30.0),
            egui::Color32::GREEN,
        );
        if shown.get() == "doom" {
            lose(&app.gpu.device);
        }
        Ok(())
    });
    app_picture(&mut app);
    // New letters come as a part of the font's texture.
    text.set("Quiz");
    let first = app_picture(&mut app);
    assert!(first.pixels().contains(&[0, 255, 0, 255]));

    lose(&app.gpu.device);
    assert_eq!(app_picture(&mut app), first);
    assert_eq!(app.plugin::<Witness>().unwrap().0, [app.gpu.device.clone()]);
    assert_eq!(picker.pick(&mut app.world.scene, &app.view, UVec2::splat(SIDE / 2)).unwrap(), Some(cube));

    text.set("doom");
    assert!(app.step().unwrap());
    text.set("Quiz");
    assert_eq!(app_picture(&mut app), first);
    text.set("doom");
    assert!(matches!(app.run(), Err(AppError::DeviceKeepsFailing(6))));
}

#[test]
fn a_screen_may_change_its_format_from_frame_to_frame() {
    use wgpu::TextureFormat::*;
    let (mut app, grey) = (staged_app(), Vec4::splat(0.2).with_w(1.0));
    let scene = &mut app.world.scene;
    let (mesh, material) =
        (scene.add_mesh(&MeshData::rectangle(Vec2::ONE)).unwrap(), scene.add_material(unlit(grey)).unwrap());
    scene.insert(Object::new(mesh, material, Affine3A::IDENTITY)).unwrap();
    for format in [Rgba8UnormSrgb, Bgra8Unorm, Rgba16Float, Rgba8Unorm, Bgra8UnormSrgb, Rgb10a2Unorm, Rgba8UnormSrgb] {
        let old = app.screen.view().texture();
        let (size, usage, dimension) = (old.size(), old.usage(), old.dimension());
        let texture = GPU.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        app.set_screen(Target::layer(&texture, 0, 0));
        app.step().unwrap();
        if format.remove_srgb_suffix() == Rgba8Unorm {
            Picture::read(&GPU.device, &app.screen).unwrap().assert_shows(0.0, 0.0, grey);
        }
    }
}
