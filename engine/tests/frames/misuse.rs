//! Misuse is a typed error that leaves the scene as it was.

use crate::hosting::{target, texture};
use crate::stage::*;

/// Runs `misuse` on a scene with a red pane, which must come out unchanged.
fn harmless(misuse: impl FnOnce(&mut Stage, ObjectHandle, Object)) {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    let (before, object, view) = (stage.picture(), stage.scene.object(pane).unwrap(), stage.view.clone());
    misuse(&mut stage, pane, object);
    stage.view = view;
    assert_eq!((stage.picture(), stage.scene.object(pane), stage.scene.len()), (before, Ok(object), 1));
}

fn stale<T>(kind: HandleKind) -> Result<T, SceneError> {
    Err(SceneError::StaleHandle(kind))
}

#[test]
fn a_stale_object_is_refused_even_after_its_slot_is_reused() {
    harmless(|Stage { scene, .. }, pane, object| {
        let gone = scene.insert(object).unwrap();
        scene.remove(gone).unwrap();
        let heir = scene.insert(object).unwrap();
        let results = [
            scene.remove(gone),
            scene.object(gone).map(drop),
            scene.set_transform(gone, at(1.0, 0.0, 0.0)),
            scene.set_tint(gone, BLUE),
            scene.set_parameters(gone, BLUE),
            scene.set_layers(gone, Layers::NONE),
            scene.set_visible(gone, false),
            scene.set_material(gone, object.material),
            scene.set_geometry(gone, object.geometry),
        ];
        assert!(results.iter().all(|result| *result == stale(HandleKind::Object)), "{results:?}");
        let second_is_stale = Err(BulkError { index: 1, cause: SceneError::StaleHandle(HandleKind::Object) });
        assert_eq!(scene.set_transforms(&[pane, gone], |_| at(1.0, 0.0, 0.0)), second_is_stale);
        assert_eq!(scene.remove_many(&[pane, gone]), second_is_stale);
        assert_eq!(scene.object(heir), Ok(object));
        scene.remove(heir).unwrap();
    });
}

#[test]
fn stale_assets_are_refused() {
    harmless(|stage, pane, object| {
        let (geometry, material, map) =
            (stage.cube, stage.material(unlit(BLUE)), stage.strip(ColorSpace::Srgb, &[[0; 4]]));
        let scene = &mut stage.scene;
        scene
            .remove_geometry(geometry)
            .and(scene.remove_material(material))
            .and(scene.remove_texture(map.unwrap().texture))
            .unwrap();

        assert_eq!(scene.insert(Object { geometry, ..object }), stale(HandleKind::Geometry));
        assert_eq!(scene.set_geometry(pane, geometry), stale(HandleKind::Geometry));
        assert_eq!(scene.replace_mesh(geometry, &MeshData::default()), stale(HandleKind::Geometry));
        assert_eq!(scene.set_material(pane, material), stale(HandleKind::Material));
        assert_eq!(
            scene.replace_material(object.material, StandardMaterial { base_color_map: map, ..unlit(BLUE) }),
            stale(HandleKind::Texture)
        );
        let cause = SceneError::StaleHandle(HandleKind::Material);
        assert_eq!(
            scene.insert_many([object, object, Object { material, ..object }]),
            Err(BulkError { index: 2, cause })
        );
    });
}

#[test]
fn handles_of_another_scene_are_refused() {
    harmless(|stage, _, object| {
        let mut other = Stage::new();
        let stranger = other.pane(unlit(BLUE), Affine3A::IDENTITY);
        assert_eq!(stage.scene.remove(stranger), Err(SceneError::ForeignHandle(HandleKind::Object)));
        assert_eq!(other.scene.insert(object), Err(SceneError::ForeignHandle(HandleKind::Geometry)));
    });
}

#[test]
fn what_is_in_use_cannot_be_removed() {
    harmless(|stage, _, object| {
        let base_color_map = stage.strip(ColorSpace::Srgb, &[[0; 4]]);
        stage.material(StandardMaterial { base_color_map, ..unlit(BLUE) });
        let in_use = |kind| Err(SceneError::InUse { kind, users: 1 });
        assert_eq!(stage.scene.remove_geometry(object.geometry), in_use(HandleKind::Geometry));
        assert_eq!(stage.scene.remove_material(object.material), in_use(HandleKind::Material));
        assert_eq!(stage.scene.remove_texture(base_color_map.unwrap().texture), in_use(HandleKind::Texture));
    });
}

#[test]
fn bad_meshes_are_refused_by_every_way_in() {
    let good = || MeshData::rectangle(Vec2::ONE);
    let meshes = [
        (MeshData { indices: vec![0, 1, 4], ..good() }, MeshError::IndexOutOfRange { index: 4, vertices: 4 }),
        (
            MeshData { indices: vec![0, 0, 0], ..Default::default() },
            MeshError::IndexOutOfRange { index: 0, vertices: 0 },
        ),
        (MeshData { indices: vec![0, 1], ..good() }, MeshError::PartialPrimitive(2)),
        (
            MeshData { uvs: vec![Vec2::ZERO], ..good() },
            MeshError::AttributeCount { attribute: "UVs", found: 1, vertices: 4 },
        ),
        (
            MeshData { positions: vec![Vec3::NAN; 4], ..good() },
            MeshError::OutOfRange { attribute: "positions", vertex: 0 },
        ),
    ];
    harmless(|Stage { scene, .. }, _, object| {
        for (mesh, error) in meshes {
            let results = [
                scene.add_mesh(&mesh).map(drop),
                scene.editor().add_mesh(&mesh).map(drop),
                scene.replace_mesh(object.geometry, &mesh),
            ];
            assert_eq!(results.map(Result::unwrap_err), [(); 3].map(|()| SceneError::Mesh(error.clone())));
        }
    });
}

#[test]
fn bad_textures_are_refused() {
    let data = |width, height, bytes| TextureData::new(width, height, ColorSpace::Srgb, &vec![0; bytes]);
    assert_eq!(data(0, 4, 0).err(), Some(TextureError::Empty { width: 0, height: 4 }));
    assert_eq!(data(2, 2, 17).err(), Some(TextureError::ByteCount { width: 2, height: 2, found: 17 }));
    assert_eq!(Target::offscreen(&GPU.device, 800, 0), Err(TextureError::Empty { width: 800, height: 0 }));
    harmless(|Stage { scene, .. }, _, _| {
        let limit = GPU.device.limits().max_texture_dimension_2d;
        let too_wide = data(limit + 1, 1, 4 * (limit as usize + 1)).unwrap();
        assert_eq!(
            scene.add_texture(&too_wide),
            Err(TextureError::TooLarge { width: limit + 1, height: 1, limit }.into())
        );
        let integers = texture(wgpu::TextureFormat::R32Uint, wgpu::TextureUsages::empty(), &[]);
        assert_eq!(scene.add_external_texture(&integers), Err(TextureError::NotSampleable.into()));
    });
}

#[test]
fn colours_and_light_that_are_not_numbers_are_refused() {
    harmless(|Stage { scene, .. }, pane, object| {
        assert_eq!(scene.set_tint(pane, Vec4::NAN), Err(SceneError::OutOfRange("tint")));
        assert_eq!(scene.set_parameters(pane, Vec4::INFINITY), Err(SceneError::OutOfRange("parameters")));
        assert_eq!(scene.replace_material(object.material, unlit(Vec4::NAN)), Err(SceneError::OutOfRange("material")));
        assert_eq!(
            scene.set_lighting(Lighting { sun: Vec3::NAN, ..scene.lighting() }),
            Err(SceneError::OutOfRange("lighting"))
        );
    });
}

#[test]
fn refused_queued_edits_are_in_the_frames_report() {
    harmless(|stage, pane, object| {
        let editor = stage.scene.editor();
        let never = editor.insert(Object { transform: at(f32::NAN, 0.0, 0.0), ..object }).unwrap();
        editor.set_tint(never, BLUE).and(editor.set_parameters(pane, Vec4::ZERO)).unwrap();
        let report = stage.render().commit;
        assert_eq!(report.refused, [SceneError::OutOfRange("transform"), SceneError::StaleHandle(HandleKind::Object)]);
        assert_eq!(report.applied, 1);
        let orphan = Stage::new().scene.editor();
        assert_eq!(orphan.remove(pane), Err(SceneError::SceneDropped));
    });
}

#[test]
fn degenerate_views_are_refused() {
    harmless(|stage, _, _| {
        let good = stage.view.clone();
        let mut refusal = |spoil: &dyn Fn(&mut View)| {
            let mut views = [good.clone(), good.clone()];
            spoil(&mut views[1]);
            match stage.process.render(&mut stage.scene, &views) {
                Err(FrameError::View { view: 1, cause }) => cause,
                other => panic!("{other:?}"),
            }
        };
        assert_eq!(refusal(&|view| view.camera.transform = scaled(1.0, 0.0, 1.0)), ViewError::Transform);
        assert_eq!(refusal(&|view| view.camera = Camera::looking_at(Vec3::ONE, Vec3::ONE)), ViewError::Transform);
        for projection in [
            Projection::Perspective { vertical_fov: 45.0, near: 0.1, far: 10.0 },
            Projection::Perspective { vertical_fov: 1.0, near: 0.0, far: 10.0 },
            Projection::Orthographic { height: 1.0, near: 0.0, far: f32::INFINITY },
            Projection::Custom(glam::Mat4::ZERO),
        ] {
            assert_eq!(refusal(&|view| view.camera.projection = projection), ViewError::Projection);
        }
        assert_eq!(refusal(&|view| view.exposure = f32::NAN), ViewError::Appearance);
        for (format, usage) in [
            (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::empty()),
            (wgpu::TextureFormat::R32Uint, wgpu::TextureUsages::RENDER_ATTACHMENT),
        ] {
            let target = target(&texture(format, usage, &[]), None, 0);
            assert!(matches!(refusal(&|view| view.target = target.clone()), ViewError::Target(_)));
        }
        let mipmapped = texture(wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT, &[]);
        let all_levels = Target::new(&mipmapped.create_view(&Default::default()));
        assert!(matches!(refusal(&|view| view.target = all_levels.clone()), ViewError::Target(_)));

        let depth = texture(wgpu::TextureFormat::Depth32Float, wgpu::TextureUsages::RENDER_ATTACHMENT, &[]);
        let error = stage.process.render(&mut stage.scene, &[View::new(good.camera, target(&depth, None, 0))]);
        assert!(error.unwrap_err().to_string().contains("a view with a depth target"));
    });
}

#[test]
fn a_scene_on_another_device_is_refused() {
    harmless(|stage, _, _| {
        let (device, _queue) = pollster::block_on(GPU.adapter.request_device(&Default::default())).unwrap();
        assert_eq!(
            RenderingProcess::forward(&device).render(&mut stage.scene, &[]).err(),
            Some(FrameError::ForeignScene)
        );
    });
}

#[test]
fn a_full_scene_says_how_much_it_holds_and_still_draws() {
    let mut gpu = GPU.clone();
    let required_limits = wgpu::Limits { max_storage_buffer_binding_size: 200 * 48, ..Default::default() };
    (gpu.device, gpu.queue) = pollster::block_on(
        gpu.adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }),
    )
    .unwrap();
    let mut stage = Stage::on(gpu);
    let object = Object::new(stage.square, stage.material(unlit(RED)), Affine3A::IDENTITY);
    let objects = stage.scene.insert_many([object; 200]).unwrap();
    assert_eq!(stage.scene.insert(object), Err(SceneError::Full { kind: HandleKind::Object, capacity: 200 }));
    stage.render();
    // So many scattered rows, with their numbers, are more than one binding holds.
    let nearly_all: Vec<_> = objects.chunks(64).flat_map(|group| &group[1..]).copied().collect();
    stage.scene.set_transforms(&nearly_all, |_| at(2.0, 0.0, 0.0)).unwrap();
    let picture = stage.picture();
    picture.assert_shows(0.0, 0.0, RED);
    picture.assert_shows(2.0, 0.0, RED);
}
