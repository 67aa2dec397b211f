//! Small files that ask for a great deal. None of these is timed, but each would take minutes or tens of
//! gigabytes if what it shares were paid for again by each entry.

use super::*;

fn many(count: usize, entry: Value) -> Value {
    vec![entry; count].into()
}

impl File {
    /// An accessor that takes no room in the file.
    fn zeros(&mut self, count: usize, kind: &str) -> usize {
        self.add("accessors", json!({ "componentType": F32, "type": kind, "count": count }))
    }

    /// With a primitive and a material for each of these images.
    fn showing(mut self, images: impl IntoIterator<Item = Value>) -> Self {
        let mut primitives = Vec::new();
        for image in images {
            let source = self.add("images", image);
            let texture = self.add("textures", json!({ "source": source }));
            let material = self.add("materials", json!({ "emissiveTexture": { "index": texture } }));
            primitives.push(json!({ "attributes": { "POSITION": 0 }, "material": material }));
        }
        self.with("/meshes/0/primitives", primitives.into())
    }

    /// An image whose header claims a size, and which has no pixels.
    fn hollow_image(&mut self, side: u32) -> Value {
        let mut bytes = Vec::new();
        png::Encoder::new(&mut bytes, side, side).write_header().unwrap().write_chunk(png::chunk::IDAT, &[]).unwrap();
        json!({ "bufferView": self.view(&bytes) })
    }

    /// With its one primitive on the last joint that there can be.
    fn on_last_joint(mut self) -> Self {
        self.attribute("JOINTS_0", &[[u16::MAX - 1, 0, 0, 0]; 4], U16, "VEC4");
        self.attribute("WEIGHTS_0", &[[1f32, 0.0, 0.0, 0.0]; 4], F32, "VEC4");
        self
    }

    fn with_primitives(mut self, count: usize) -> Self {
        let primitives = many(count, self.primitive().clone());
        self.with("/meshes/0/primitives", primitives)
    }

    #[track_caller]
    fn assert_too_large(&self, what: &'static str) {
        assert_eq!(self.read().err().map(|error| error.cause), Some(GltfFault::TooLarge { what, limit: 8 << 30 }));
    }
}

#[test]
fn accessors_primitives_and_images_are_counted_before_any_is_decoded() {
    let mut file = File::square();
    (0..50).for_each(|_| _ = file.zeros(1 << 24, "VEC3"));
    file.assert_too_large("accessors");

    let mut file = File::square();
    *file.primitive() = json!({ "attributes": { "POSITION": file.zeros(3_000_000, "VEC3") } });
    file.clone().with_primitives(1000).assert_too_large("meshes");
    file.with("/meshes/0/primitives/0/targets", many(1000, json!({ "POSITION": 2 }))).assert_too_large("meshes");

    let mut file = File::square();
    let (largest, too_large) = (file.hollow_image(16_384), file.hollow_image(16_385));
    file.clone().showing(vec![largest; 7]).assert_too_large("images");
    assert!(file.showing([too_large]).read().err().unwrap().to_string().contains("the limit is 16384 on a side"));
}

#[test]
fn what_a_spawned_copy_would_take_is_counted() {
    let skin_of = |joints| json!([{ "joints": many(joints, json!(0)) }]);
    let nodes = |file: File, count| {
        let node = file.json["nodes"][0].clone();
        file.with("/nodes", many(count, node))
    };
    nodes(File::square().with_primitives(6000), 6000).assert_too_large("nodes");
    nodes(File::square().with("/meshes/0/primitives/0/targets", many(60_000, json!({}))), 2000)
        .assert_too_large("nodes");
    let skinned = File::square().on_last_joint().with("/nodes/0/skin", json!(0));
    nodes(skinned.with("/skins", skin_of(65_535)), 2000).assert_too_large("nodes");
    File::square().on_last_joint().with_primitives(6000).assert_too_large("meshes");

    let mut file = File::square().with_primitives(100);
    let copies = json!({ "attributes": { "TRANSLATION": file.zeros(1_000_000, "VEC3") } });
    file.with("/nodes/0/extensions/EXT_mesh_gpu_instancing", copies).assert_too_large("nodes");

    let skinned = File::square().with("/nodes/0/skin", json!(0)).with("/skins", skin_of(100_000));
    skinned.with("/scenes", many(1000, json!({ "nodes": [0] }))).assert_too_large("scenes");
}

/// Elsewhere a file of zeros may take its whole size on the disk.
#[cfg(unix)]
#[test]
fn a_huge_file_is_refused_unread_and_only_a_buffers_own_bytes_are_read() {
    let (file, expected, folder) = (File::square(), File::square().picture(), own_folder());
    for (name, size) in [("large.bin", 4 << 30), ("huge.bin", (4 << 30) + 1)] {
        std::fs::write(folder.join(name), &file.bytes).unwrap();
        std::fs::File::options().write(true).open(folder.join(name)).unwrap().set_len(size).unwrap();
    }
    let read = |file: File| {
        std::fs::write(folder.join("a.gltf"), file.json.to_string()).unwrap();
        AssetRoot::new(&folder).read_gltf("a.gltf")
    };
    let apart = file.clone().with("/buffers/0/uri", json!("large.bin"));
    assert_eq!(app_picture(&mut spawn(&read(apart.clone()).unwrap()).0), expected);

    let too_long = "it has 4294967297 bytes, and the limit is 4294967296";
    for (result, cause) in [
        (AssetRoot::new(&folder).read_gltf("huge.bin"), too_long),
        (read(apart.clone().with("/buffers/0/uri", json!("huge.bin"))), too_long),
        (read(apart.clone().showing([json!({ "uri": "huge.bin" })])), too_long),
        (read(apart.with("/buffers", many(3, json!({ "uri": "large.bin", "byteLength": 4u64 << 30 })))), "its buffers"),
    ] {
        let message = result.err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn json_of_too_many_values_is_refused_unparsed() {
    let message = read_bytes(format!("[{}0]", "0,".repeat(1 << 24)).as_bytes()).err().unwrap().to_string();
    assert!(message.contains("limit of 16777216 values"), "{message}");
    std::fs::remove_dir_all(own_folder()).unwrap();
}

#[test]
fn a_chain_100_000_deep_is_drawn_and_removed_and_a_ring_as_long_is_refused() {
    let mut nodes = Vec::from_iter((1..100_000).map(|child| json!({ "children": [child] })));
    nodes.push(json!({ "mesh": 0 }));
    let chain = File::square().with("/nodes", nodes.into());
    let (mut app, model, _) = chain.spawn();
    assert_eq!(app_picture(&mut app), File::square().picture());
    app.world.remove_model(&model).unwrap();
    assert!(app.world.hierarchy.is_empty());
    assert!(chain.with("/nodes/99999/children", json!([0])).read().err().unwrap().to_string().contains("cycle"));
}

#[test]
fn what_many_entries_share_is_gone_through_once() {
    let mut file = File::square();
    let (times, matrices) = (file.zeros(4_000_000, "SCALAR"), file.zeros(500_000, "MAT4"));
    let (long, far_apart) = (file.zeros(4_000_000, "VEC3"), file.accessor(&[0u32, 3_999_999, 1], U32, "SCALAR"));
    let channels = many(20_000, json!({ "sampler": 0, "target": { "node": 0, "path": "scale" } }));
    file.add("animations", json!({ "samplers": [{ "input": times, "output": long }], "channels": channels }));
    let primitives = many(20_000, json!({ "attributes": { "POSITION": long }, "indices": far_apart }));
    file.add("meshes", json!({ "primitives": primitives }));
    file.with("/skins", many(20_000, json!({ "joints": [0], "inverseBindMatrices": matrices }))).read().unwrap();
}

#[test]
fn a_few_vertices_that_lie_far_apart_make_the_same_square() {
    let (mut file, mut positions) = (File::square(), vec![[9f32; 3]; 1000]);
    let places = [900u16, 3, 500, 40];
    places.into_iter().zip(CORNERS).for_each(|(place, corner)| positions[usize::from(place)] = corner);
    file.attribute("POSITION", &positions, F32, "VEC3");
    file.primitive()["indices"] = file.accessor(&[0, 1, 2, 0, 2, 3].map(|it| places[it]), U16, "SCALAR").into();
    assert_eq!(file.picture(), File::square().picture());
}
