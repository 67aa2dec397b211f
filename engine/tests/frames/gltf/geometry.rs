//! Containers, accessors, primitives, nodes and scenes.

use super::*;

const SQUARE_PIXELS: usize = 32 * 32;

#[test]
fn a_model_is_the_same_however_it_is_saved() {
    let mut file = File::square();
    file.attribute("TEXCOORD_0", &[[0f32, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, 0.0]], F32, "VEC2");
    let texels = [[255; 4], [128, 0, 0, 255]];
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": file.texture(&texels) });
    let expected = file.picture();
    assert_eq!((expected.coverage(), expected.pixel(70, 64)), (SQUARE_PIXELS, texels[1]));

    let untidy = file
        .clone()
        .with("/scene", json!(0.0))
        .with("/nodes/0/extras", json!("text"))
        .with("/materials/0/doubleSided", json!(null))
        .with("/extensionsUsed", json!(["X_unknown"]));
    let untidy = untidy
        .with("/nodes/0/extensions/X_unknown", json!({ "a": 1 }))
        .with("/images/0", json!({ "uri": data_uri(&png_of(&texels)) }));
    let windows = format!("\u{feff}{}", untidy.embedded().replace(",\"", ",\r\n\t\""));
    assert_eq!(app_picture(&mut spawn(&read_bytes(windows.as_bytes()).unwrap()).0), expected);

    let root = own_folder();
    ["models", "textures"].into_iter().for_each(|folder| std::fs::create_dir(root.join(folder)).unwrap());
    std::fs::write(root.join("models/a b.bin"), &file.bytes)
        .and(std::fs::write(root.join("textures/é 1.png"), png_of(&texels)))
        .unwrap();
    for (buffer, image) in [
        ("a b.bin", "../textures/é 1.png"),
        ("./a%20b.bin", "../textures/%C3%A9%201.png"),
        ("a b.bin", "..\\textures\\é 1.png"),
    ] {
        let apart = file.clone().with("/buffers/0/uri", buffer.into()).with("/images/0", json!({ "uri": image }));
        std::fs::write(root.join("models/M.GLTF"), apart.json.to_string()).unwrap();
        let told = std::sync::Mutex::new(Vec::new());
        let data = AssetRoot::new(&root)
            .read_gltf_with_progress("models/M.GLTF", |done, total| told.lock().unwrap().push((done, total)));
        assert_eq!(app_picture(&mut spawn(&data.unwrap()).0), expected);
        assert_eq!(told.into_inner().unwrap().into_iter().max(), Some((2, 2)));
    }
}

#[test]
fn positions_of_every_component_type_interleaved_or_sparse_make_the_same_square() {
    fn stored<T: bytemuck::Pod>(component: u32, [low, high]: [T; 2], is_normalized: bool) -> File {
        let mut file = File::square();
        // Two elements of padding come before each.
        let elements = CORNERS
            .map(|[x, y, _]| [[high; 4], [high; 4], [x, y, -1.0, -1.0].map(|it| if it < 0.0 { low } else { high })]);
        let accessor = file.attribute("POSITION", &elements, component, "VEC3");
        (accessor["byteOffset"], accessor["normalized"]) = (size_of::<[T; 8]>().into(), is_normalized.into());
        file.with("/bufferViews/2/byteStride", size_of::<[T; 12]>().into())
    }
    let stretched =
        |file: File| file.with("/nodes/0/scale", json!([2, 2, 1])).with("/nodes/0/translation", json!([-1, -1, 0]));
    let mut sparse = File::square();
    let (places, values) = (sparse.view(&[0u8, 1, 2, 3]), sparse.view(&CORNERS));
    let changes = json!({ "count": 4, "indices": { "bufferView": places, "componentType": U8 }, "values": { "bufferView": values } });
    let without_view = sparse
        .clone()
        .with("/accessors/0", json!({ "componentType": F32, "type": "VEC3", "count": 4, "sparse": changes }));
    let misplaced = sparse.view(&[[9f32; 3], [9.0; 3], CORNERS[2], CORNERS[3]]);
    let over_view = sparse
        .with("/accessors/0/bufferView", misplaced.into())
        .with("/accessors/0/sparse", changes)
        .with("/accessors/0/sparse/count", json!(2));
    let (mut bytes, mut words) = (File::square(), File::square());
    bytes.primitive()["indices"] = bytes.accessor(&[0u8, 1, 2, 0, 2, 3], U8, "SCALAR").into();
    words.primitive()["indices"] = words.accessor(&[0u32, 1, 2, 0, 2, 3], U32, "SCALAR").into();

    let expected = File::square().picture();
    let files = [
        stored(F32, [-1f32, 1.0], false),
        stored(I8, [-1i8, 1], false),
        stored(I16, [-1i16, 1], false),
        stored(I8, [i8::MIN, i8::MAX], true),
        stored(I16, [i16::MIN, i16::MAX], true),
        stretched(stored(U8, [0u8, 1], false)),
        stretched(stored(U16, [0u16, 1], false)),
        stretched(stored(U8, [0, u8::MAX], true)),
        stretched(stored(U16, [0, u16::MAX], true)),
        without_view,
        over_view,
        bytes,
        words,
    ];
    for (index, file) in files.into_iter().enumerate() {
        assert!(
            file.with("/extensionsRequired", json!(["KHR_mesh_quantization"])).picture() == expected,
            "file {index}"
        );
    }
}

#[test]
fn every_mode_is_drawn_with_or_without_indices() {
    let modes: [(u8, &[u16], usize, usize); 7] = [
        (0, &[0, 1, 2], 3, 0),
        (1, &[0, 1, 2, 3, 0], 64, 0),
        (2, &[0, 1, 2, 3], 128, 0),
        (3, &[0, 1, 2, 3], 96, 0),
        (4, &[0, 1, 2, 0, 2, 3, 1], SQUARE_PIXELS, 2),
        (5, &[0, 1, 3, 2], SQUARE_PIXELS, 2),
        (6, &[0, 1, 2, 3], SQUARE_PIXELS, 2),
    ];
    for (mode, corners, pixels, triangles) in modes {
        // On pixel centres, and lit, which points and lines without normals cannot be.
        let mut indexed = File::square()
            .with("/nodes/0/translation", json!([0.03125, 0.03125, 0]))
            .with("/materials/0/extensions", json!({}));
        indexed.primitive()["mode"] = mode.into();
        let mut plain = indexed.clone();
        indexed.primitive()["indices"] = indexed.accessor(corners, U16, "SCALAR").into();
        plain.attribute("POSITION", &Vec::from_iter(corners.iter().map(|&it| CORNERS[usize::from(it)])), F32, "VEC3");
        plain.primitive()["indices"] = Value::Null;
        for file in [indexed, plain] {
            let (mut app, _, root) = file.spawn();
            let picture = app_picture(&mut app);
            assert!(
                picture.coverage().abs_diff(pixels) <= usize::from(mode > 0),
                "mode {mode}: {}",
                picture.coverage()
            );
            assert_eq!(picture.pixels().contains(&[255, 0, 0, 255]), triangles == 0);
            assert_eq!(app.world.instance(root).unwrap().triangles(), triangles);
        }
    }
}

#[cfg(feature = "meshopt")]
#[test]
fn packed_views_are_unpacked_and_damaged_ones_refused() {
    let mut file = File::square().with("/extensionsRequired", json!(["EXT_meshopt_compression"]));
    // Each is a mantissa of 24 bits, here with an exponent of -1.
    let halves = CORNERS.map(|corner| corner.map(|it| (2.0 * it) as i32 as u32 & 0xff_ffff | 0xff00_0000));
    let vertices = (
        meshopt::encode_vertex_buffer(&halves).unwrap(),
        json!({ "mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "byteStride": 12, "count": 4 }),
    );
    let indices = (
        meshopt::encode_index_buffer(&[0, 1, 2, 0, 2, 3], 4).unwrap(),
        json!({ "mode": "TRIANGLES", "byteStride": 2, "count": 6 }),
    );
    let fallback = file.add("buffers", json!({ "byteLength": 60 }));
    for (view, (bytes, mut packed)) in [vertices, indices].into_iter().enumerate() {
        let stored = file.view(&bytes);
        ["buffer", "byteOffset", "byteLength"]
            .into_iter()
            .for_each(|key| packed[key] = file.json["bufferViews"][stored][key].clone());
        (
            file.json["bufferViews"][view]["buffer"],
            file.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"],
        ) = (fallback.into(), packed);
    }
    assert_eq!(file.picture(), File::square().picture());
    for (key, value, hint) in
        [("byteLength", 20, "damaged"), ("byteStride", 13, "13 bytes"), ("count", 1u64 << 40, "more than")]
    {
        let broken =
            file.clone().with(&format!("/bufferViews/0/extensions/EXT_meshopt_compression/{key}"), json!(value));
        assert!(broken.read().err().unwrap().to_string().contains(hint), "{key}");
    }
}

#[test]
fn nodes_nest_and_are_instanced_and_each_scene_can_be_spawned() {
    let mut file = File::square();
    let moves = file.accessor(&[[-4f32, 0.0, 0.0], [0.0; 3], [4.0, 0.0, 0.0]], F32, "VEC3");
    let sizes = file.accessor(&[[1f32; 3], [1.0, 3.0, 1.0], [1.0; 3]], F32, "VEC3");
    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": moves, "SCALE": sizes } } });
    let copies = file.add("nodes", json!({ "mesh": 0, "scale": [0.5, 0.5, 0.5], "extensions": copies }));
    let quarter_turn =
        file.add("nodes", json!({ "children": [copies], "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 2, 0, 0, 1] }));
    file.json["scene"] = file.add("scenes", json!({ "name": "copies", "nodes": [quarter_turn] })).into();
    file.add("scenes", json!({}));

    let (mut app, model, root) = file.spawn();
    assert!(model.scenes().eq([None, Some("copies"), None]));
    assert_eq!(app.world.instance(root).map(|it| (it.objects().len(), it.triangles())), Ok((3, 6)));
    app.world.spawn_scene(&model, 0, at(-2.0, 0.0, 0.0)).unwrap();
    let picture = app_picture(&mut app);
    [(2.0, 2.0), (2.0, -2.0), (3.3, 0.0), (-2.0, 0.0)].into_iter().for_each(|(x, y)| picture.assert_shows(x, y, RED));
    assert_eq!(picture.coverage(), SQUARE_PIXELS * 9 / 4);
    assert!(matches!(
        app.world.spawn_scene(&model, 3, Affine3A::IDENTITY),
        Err(WorldError::NoSuchNumber { count: 3, .. })
    ));
}

#[test]
fn a_model_is_spawned_many_times_in_one_draw_and_removed_whole() {
    let (mut app, model, first) = super::animation::arm().spawn();
    let roots = Vec::from_iter((0..50).map(|_| app.world.spawn(&model, Affine3A::IDENTITY).unwrap()));
    app.world.hierarchy.set_visible(roots[0], false).and(app.world.remove(first)).unwrap();
    app.step().unwrap();
    let opaque = process_of(&mut app).passes().find(|it| it.pass == "opaque").map(|it| (it.pairs, it.draws));
    assert_eq!((opaque, app.world.instance(first).err()), (Some((49, 1)), Some(WorldError::StaleNode)));

    let object = app.world.scene.object(app.world.instance(roots[1]).unwrap().objects()[0]).unwrap();
    app.world.remove_model(&model).unwrap();
    assert_eq!(app.world.scene.remove_pose(object.pose.unwrap()), Err(SceneError::StaleHandle(HandleKind::Pose)));
    assert_eq!(app.world.spawn(&model, Affine3A::IDENTITY), Err(SceneError::StaleHandle(HandleKind::Geometry).into()));
    assert!(app.world.scene.is_empty() && app.world.hierarchy.is_empty());
}

#[test]
fn cameras_are_where_their_nodes_put_them_without_their_scale() {
    let mut file = File::square();
    file.add("cameras", json!({ "type": "perspective", "perspective": { "yfov": 0.5, "znear": 0.25 } }));
    file.add(
        "cameras",
        json!({ "type": "orthographic", "orthographic": { "xmag": 2, "ymag": 2, "znear": 0, "zfar": 9 } }),
    );
    let child = file.add("nodes", json!({ "camera": 1, "translation": [0, 0, 2] }));
    let (app, _, root) = file.with("/nodes/0", json!({ "camera": 0, "children": [child], "scale": [3, 3, 3] })).spawn();
    let camera = |index| app.world.instance(root).unwrap().camera(&app.world.hierarchy, index);
    assert_eq!(
        camera(0).unwrap().projection,
        Projection::Perspective { vertical_fov: 0.5, near: 0.25, far: f32::INFINITY }
    );
    assert_eq!(
        camera(1),
        Ok(Camera {
            transform: at(0.0, 0.0, 6.0),
            projection: Projection::Orthographic { height: 4.0, near: 0.0, far: 9.0 }
        })
    );
    assert!(camera(2).is_err());
}

#[test]
fn a_models_material_can_be_replaced() {
    let (mut app, model, _) = File::square().spawn();
    app.world.scene.replace_material(model.materials()[0], unlit(BLUE)).unwrap();
    app_picture(&mut app).assert_shows(0.0, 0.0, BLUE);
}
