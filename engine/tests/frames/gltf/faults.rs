//! Files that are refused.

use super::*;

/// With some of everything.
fn rich() -> File {
    let mut file = animation::arm();
    file.json["materials"][0] = json!({ "normalTexture": { "index": file.texture(&[[128, 128, 255, 255]]) } });
    file.attribute("NORMAL", &[Vec3::Z; 4], F32, "VEC3");
    file.attribute("TEXCOORD_0", &CORNERS.map(|[x, y, _]| [x, y]), F32, "VEC2");
    file.primitive()["targets"] = json!([{ "POSITION": 0 }]);
    file.add("cameras", json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }));
    let light = json!({ "lights": [{ "type": "spot", "intensity": 1, "spot": { "outerConeAngle": 1 } }] });
    let node = json!({ "KHR_lights_punctual": { "light": 0 }, "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    file.with("/extensions/KHR_lights_punctual", light)
        .with("/nodes/0/extensions", node)
        .with("/nodes/1/camera", json!(0))
}

#[test]
fn an_inconsistent_file_is_refused_with_its_name_and_the_cause() {
    let cases = [
        (
            "/extensionsRequired",
            json!(["KHR_materials_unlit", "KHR_draco_mesh_compression"]),
            "extension KHR_draco_mesh_compression,",
        ),
        ("/asset/version", json!("1.0"), "glTF 1.0"),
        ("/asset", json!(null), "not glTF"),
        ("/accessors/0/count", json!("four"), "accessors[0].count"),
        ("/accessors/0/count", json!(5), "accessor 0: it needs 60 bytes, and there are only 48"),
        ("/accessors/0/count", json!(3), "index 3 points past its 3 vertices"),
        ("/accessors/0/count", json!(u64::MAX), "accessor 0"),
        ("/accessors/0", json!({ "componentType": F32, "type": "VEC3", "count": 1u64 << 33 }), "no buffer view"),
        (
            "/accessors/0/sparse",
            json!({ "count": 5, "indices": { "bufferView": 1, "componentType": U8 }, "values": { "bufferView": 0 } }),
            "5 sparse values for 4 elements",
        ),
        ("/accessors/0/type", json!("VEC2"), "Vec2 where Vec3 is needed"),
        ("/accessors/0/componentType", json!(5124), "componentType"),
        ("/accessors/1/componentType", json!(I16), "unsigned"),
        ("/accessors/2/count", json!(3), "3 elements for 4 vertices"),
        ("/bufferViews/0/byteStride", json!(8), "stride is 8"),
        ("/bufferViews/0/byteOffset", json!(9999), "buffer view 0: it needs 10047 bytes"),
        ("/buffers/0/byteLength", json!(9999), "buffer 0: it needs 9999 bytes"),
        ("/buffers/0/uri", json!("data:;base64,?"), "base64"),
        ("/meshes/0/primitives/0/material", json!(7), "there is no material 7"),
        ("/meshes/0/primitives/0/mode", json!(7), "mode"),
        ("/images/0", json!({}), "image 0: it has neither"),
        ("/images/0/bufferView", json!(0), "cannot be decoded"),
        ("/nodes/1/children", json!([2]), "cycle"),
        ("/nodes/0/children", json!([1]), "child of both"),
        ("/nodes/0/scale", json!([1e39, 1, 1]), "node 0: it holds"),
        ("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/_ID", json!(1), "differ in length"),
        ("/scenes/0/nodes", json!([0]), "not that skin's joint"),
        ("/scene", json!(1), "there is no scene 1"),
        ("/skins/0/joints", json!([1]), "needs 2 joints"),
        (
            "/animations/0/samplers/0/interpolation",
            json!("CUBICSPLINE"),
            "animation 0: channel 0: its 2 keys need 18 numbers",
        ),
    ];
    for (pointer, value, cause) in cases {
        let message =
            rich().with(pointer, value).read().err().unwrap_or_else(|| panic!("{pointer} was read")).to_string();
        assert!(message.contains("model.glb: ") && message.contains(cause), "{pointer}: {message}");
    }
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_refused() {
    for whole in [rich().glb(), rich().embedded().into_bytes()] {
        assert!(read_bytes(&whole).is_ok());
        (0..whole.len()).step_by(7).for_each(|length| assert!(read_bytes(&whole[..length]).is_err(), "{length}"));
    }
}

#[test]
fn whatever_one_value_is_changed_to_the_model_is_drawn_or_adds_nothing() {
    fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
        value
            .as_array()
            .into_iter()
            .flatten()
            .zip(0..)
            .for_each(|(value, index)| pointers(value, format!("{own}/{index}"), all));
        value.as_object().into_iter().flatten().for_each(|(key, value)| pointers(value, format!("{own}/{key}"), all));
        all.push(own);
    }
    let (file, mut all, mut drawn) = (rich(), Vec::new(), 0);
    pointers(&file.json, String::new(), &mut all);
    let mut app = App::standard(Recipe::forward()).gpu(Gpu::noop().unwrap()).size(8, 8).build().unwrap();
    let values =
        [json!(null), json!(0), json!(1), json!(3), json!(-1), json!(u32::MAX), json!(1e30), json!([]), json!({})];
    for (pointer, value) in all.iter().flat_map(|pointer| values.iter().map(move |value| (pointer, value))) {
        let Ok(Ok(model)) = file.clone().with(pointer, value.clone()).read().map(|data| app.world.add_model(&data))
        else {
            continue;
        };
        let Ok(root) = app.world.spawn(&model, Affine3A::IDENTITY) else {
            assert!(
                app.world.scene.is_empty() && app.world.hierarchy.is_empty() && app.world.scene.light_count() == 0,
                "{pointer}"
            );
            continue;
        };
        _ = app.world.instance_mut(root).unwrap().play(Playback::new(Clip(0)));
        app.step().unwrap_or_else(|error| panic!("{pointer} = {value}: {error}"));
        app.world.remove_model(&model).unwrap();
        drawn += 1;
    }
    assert!(drawn > 200, "{drawn}");
}

#[test]
fn a_mesh_that_the_scene_refuses_takes_the_rest_of_its_model_with_it() {
    let mut file = rich();
    let broken = file.accessor(&[Vec3::NAN; 3], F32, "VEC3");
    file.add("meshes", json!({ "primitives": [{ "attributes": { "POSITION": broken } }] }));
    let mut world = staged_app().world;
    assert!(world.add_model(&file.read().unwrap()).err().unwrap().to_string().contains("positions"));
    // Handles are used again, so these are the first.
    let texture = world.scene.add_texture(&TextureData::new(1, 1, ColorSpace::Srgb, &[0; 4]).unwrap());
    assert_eq!(
        format!("{texture:?} {:?}", world.scene.add_mesh(&MeshData::default())),
        "Ok(texture 0v2) Ok(geometry 0v2)"
    );
}

#[test]
fn a_uri_must_lead_to_a_regular_file_under_the_root() {
    let (file, outside) = (File::square(), own_folder());
    let (root, secret) = (outside.join("assets"), outside.join("secret.bin"));
    std::fs::create_dir_all(root.join("folder")).and(std::fs::write(&secret, &file.bytes)).unwrap();
    let mut cases = vec![
        ("../secret.bin".to_owned(), "outside the asset root"),
        ("folder/%2E%2E/%2e%2e%2fsecret.bin".into(), "outside the asset root"),
        (secret.display().to_string(), "not a relative path"),
        (format!("file://{}", secret.display()), "not a relative path"),
        ("https://example.invalid/a.bin".into(), "not a relative path"),
        ("C:\\a.bin".into(), "not a relative path"),
        ("folder".into(), "not a regular file"),
        ("missing.bin".into(), "cannot be read"),
    ];
    #[cfg(unix)]
    cases.extend(
        std::os::unix::fs::symlink(&secret, root.join("link.bin"))
            .map(|()| ("link.bin".into(), "outside the asset root")),
    );
    for (given, hint) in cases {
        std::fs::write(
            root.join("a.gltf"),
            file.clone().with("/buffers/0/uri", given.as_str().into()).json.to_string(),
        )
        .unwrap();
        let cause = AssetRoot::new(&root).read_gltf("a.gltf").err().unwrap().cause;
        assert!(matches!(&cause, GltfFault::Uri { uri, reason } if *uri == given && reason.contains(hint)), "{cause}");
    }
}
