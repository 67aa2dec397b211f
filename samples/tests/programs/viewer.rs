//! The viewer, headless.

use serde_json::{Value, json};

use super::*;

/// Linear (1, 0.2, 0) as sRGB.
pub(crate) const ORANGE: [u8; 3] = [255, 124, 0];

/// Writes an unlit orange square that an animation takes away, and a camera that it half fills.
pub(crate) fn square(name: &str) -> PathBuf {
    let folder = folder(name);
    let numbers =
        [-1f32, -1.0, 0.0, 1.0, -1.0, 0.0, -1.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 9.0, 0.0, 0.0];
    let accessor = |first: usize, count, kind| json!({ "bufferView": 0, "byteOffset": 4 * first, "count": count, "type": kind, "componentType": 5126 });
    let file = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0 }, { "camera": 0, "translation": [0, 0, 1] }],
        "cameras": [{ "type": "orthographic", "orthographic": { "xmag": 2, "ymag": 2, "znear": 0, "zfar": 9 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.2, 0, 1] }, "extensions": { "KHR_materials_unlit": {} } }],
        "animations": [{ "samplers": [{ "input": 1, "output": 2 }], "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }] }],
        "accessors": [accessor(0, 4, "VEC3"), accessor(12, 2, "SCALAR"), accessor(14, 2, "VEC3")],
        "bufferViews": [{ "buffer": 0, "byteLength": 80 }],
        "buffers": [{ "uri": "../square.bin", "byteLength": 80 }],
    });
    std::fs::create_dir(folder.join("models")).unwrap();
    std::fs::write(folder.join("square.bin"), numbers.map(f32::to_le_bytes).as_flattened()).unwrap();
    std::fs::write(folder.join("models/square.gltf"), file.to_string()).unwrap();
    folder.join("models/square.gltf")
}

fn viewer(file: impl AsRef<Path>, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_viewer"));
    command.arg(file.as_ref()).args(flags.split_whitespace());
    command
}

pub(crate) fn of_square(name: &str, flags: &str) -> Command {
    let mut command = viewer("square.gltf", flags);
    command.current_dir(square(name).parent().unwrap());
    command
}

/// The counts that it prints, and the pixels that it draws.
fn run(command: &mut Command, picture: &Path) -> (Value, Vec<[u8; 4]>) {
    let said = printed(command.args("--json --width 64 --height 64 --screenshot".split(' ')).arg(picture));
    (serde_json::from_str(said.lines().last().unwrap()).unwrap(), read_png(picture).1)
}

#[test]
fn a_plain_picture_holds_only_the_models_own_colours() {
    let picture = folder("plain").join("picture.png");
    for (flags, share) in [
        ("", 0.4..0.8),
        ("--camera 0", 0.25..0.251),
        ("--camera 0 --process deferred --threads 1 --time 0.2222", 0.125..0.126),
        ("--camera 0 --time 5", 0.0..0.001),
    ] {
        let (counts, pixels) = run(of_square("plain file", flags).arg("--plain"), &picture);
        let [orange, black] = [ORANGE, [0; 3]].map(|color| pixels.iter().filter(|pixel| pixel[..3] == color).count());
        assert!(
            orange + black == 64 * 64 && share.contains(&(orange as f32 / 4096.0)),
            "{flags}: {orange} and {black}"
        );
        assert_eq!(counts, json!({ "primitives": 1, "triangles": 2 }));
    }
}

#[test]
fn a_file_that_cannot_be_shown_ends_it_with_one_line_that_names_the_file_and_the_cause() {
    for (flags, cause) in
        [("--camera 1", "1 camera(s)"), ("--scene 2", "1 scene(s)"), ("--root .", "outside the asset root")]
    {
        let Output { status, stderr, .. } = of_square("refused", flags).arg("--headless").output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(1) && message.lines().count() == 1, "{message}");
        assert!(message.contains("square.gltf") && message.contains(cause), "{message}");
    }
}

/// The folder's `facts.json` gives, for each file's path, its `primitiveInstances`, `triangles` and `extensionsRequired`.
#[test]
#[ignore = "needs RENDERQ_CORPUS to name a folder of glTF files"]
fn each_file_of_a_corpus_is_shown_with_its_counts_or_refused_for_an_extension() {
    let corpus = PathBuf::from(std::env::var_os("RENDERQ_CORPUS").expect("RENDERQ_CORPUS is not set"));
    let facts: serde_json::Map<_, _> =
        serde_json::from_slice(&std::fs::read(corpus.join("facts.json")).unwrap()).unwrap();
    let known = "lights_punctual unlit emissive_strength texture_transform transmission volume ior quantization gpu_instancing meshopt_compression";
    let picture = folder("corpus").join("picture.png");
    assert!(!facts.is_empty());
    for (path, facts) in facts {
        let mut required = facts["extensionsRequired"].as_array().unwrap().iter().filter_map(Value::as_str);
        let mut command = viewer(corpus.join(&path), "--plain --headless");
        if let Some(unknown) = required.find(|name| !known.split(' ').any(|known| name.ends_with(known))) {
            assert!(complaint(&mut command).contains(unknown), "{path}");
        } else {
            let (counts, pixels) = run(&mut command, &picture);
            assert_eq!(
                counts,
                json!({ "primitives": facts["primitiveInstances"], "triangles": facts["triangles"] }),
                "{path}"
            );
            assert!(pixels.iter().filter(|pixel| pixel[..3] != [0; 3]).count() > 50, "{path} shows nothing");
        }
    }
}

/// Within a gigabyte of address space and ten seconds of the processor.
#[cfg(target_os = "linux")]
fn capped(program: &str, flags: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 1000000 && ulimit -t 10 && exec "$0" "$@""#, program, "--threads", "2"]);
    // Each of glibc's arenas reserves 64 MB, and it makes more of them on more cores.
    command.args(flags.split(' ')).env("MALLOC_ARENA_MAX", "2");
    command
}

#[cfg(target_os = "linux")]
#[test]
fn a_chain_100_000_deep_is_drawn_under_the_same_caps() {
    let path = square("chain");
    let mut file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let links = (1..100_000).map(|child| json!({ "children": [child] }));
    (file["nodes"], file["scenes"]) = (links.chain([json!({ "mesh": 0 })]).collect(), json!([{ "nodes": [0] }]));
    file["buffers"][0]["uri"] = "square.bin".into();
    let path = path.parent().unwrap().with_file_name("chain.gltf");
    std::fs::write(&path, file.to_string()).unwrap();
    let mut crowd = capped(STRESS, "--backend noop --objects 3 --warmup 0 --frames 3 --model");
    assert!(report(crowd.arg(path)).visible > 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_small_file_that_asks_for_too_much_is_refused_within_a_gigabyte_and_ten_seconds() {
    let path = square("greedy");
    let folder = path.parent().unwrap();
    let square: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    printed(Command::new("mkfifo").arg(folder.join("pipe")));
    let mut image = Vec::new();
    png::Encoder::new(&mut image, 60_000, 60_000).write_header().unwrap().write_chunk(png::chunk::IDAT, &[]).unwrap();
    std::fs::write(folder.join("huge.png"), image).unwrap();

    let zeros = |count: u64| json!([{ "count": count, "type": "VEC3", "componentType": 5126 }]);
    let mesh = |primitives| json!([{ "primitives": vec![json!({ "attributes": { "POSITION": 0 } }); primitives] }]);
    let ring = Vec::from_iter((1..=100_000).map(|next| json!({ "children": [next % 100_000] })));
    let textured = json!({
        "images": [{ "uri": "huge.png" }],
        "textures": [{ "source": 0 }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
    });
    for (changes, cause) in [
        (json!({ "accessors": zeros(1 << 40) }), "more than 16777216 elements"),
        (json!({ "accessors": zeros(3_000_000), "meshes": mesh(1000) }), "with its meshes"),
        (json!({ "nodes": vec![json!({ "mesh": 0 }); 6000], "meshes": mesh(6000) }), "with its nodes"),
        (json!({ "nodes": ring }), "cycle"),
        (json!({ "buffers": [{ "uri": "pipe", "byteLength": 80 }] }), "not a regular file"),
        (textured, "60000×60000"),
    ] {
        let mut file = square.clone();
        file.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        std::fs::write(&path, file.to_string()).unwrap();
        let message = complaint(capped(env!("CARGO_BIN_EXE_viewer"), "--headless").arg(&path));
        assert!(message.contains(cause), "{message}");
    }
}
