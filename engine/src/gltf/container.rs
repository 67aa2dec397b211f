//! From a file's bytes to its JSON document and its binary chunk.

use serde_json::Value;

use super::{GltfFault, Result, invalid, json};

/// Parsed, a value of two bytes takes hundreds.
const MOST_JSON_VALUES: usize = 1 << 24;

/// The extensions that a file may require.
const EXTENSIONS: &[&str] = &[
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "EXT_mesh_gpu_instancing",
    #[cfg(feature = "meshopt")]
    super::meshopt::NAME,
];

pub(super) fn parse(bytes: &[u8]) -> Result<(json::Root, Option<&[u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    // One of these comes before each value. Strings hold too few of them to matter.
    if text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count() > MOST_JSON_VALUES {
        return Err(invalid!("its JSON has more than the limit of {MOST_JSON_VALUES} values"));
    }
    let mut document: Value =
        serde_json::from_slice(text).map_err(|error| invalid!("it is not glTF: its JSON has a fault: {error}"))?;
    match document["asset"]["version"].as_str() {
        Some(version) if version.starts_with("2.") => {}
        Some(version) => return Err(invalid!("it is glTF {version}, and this program reads 2.0")),
        None => return Err(invalid!("it is not glTF: it lacks `asset.version`")),
    }
    let required = document["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let missing: Vec<_> = required.filter(|name| !EXTENSIONS.contains(name)).collect();
    if !missing.is_empty() {
        return Err(GltfFault::NeedsExtension(missing.join(" and ")));
    }
    tidy(&mut document);
    Ok((typed(document)?, binary))
}

/// Parses a part of the document. A fault comes with its path, and quotes only the start of a long value.
pub(super) fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| invalid!("{:.400}", error.to_string()))
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let cut_short = || invalid!("it is cut short, at {} bytes", bytes.len());
    let number = |at: usize| {
        bytes.get(at..).and_then(<[u8]>::first_chunk).map(|&it| u32::from_le_bytes(it) as usize).ok_or_else(cut_short)
    };
    let (version, length) = (number(4)?, number(8)?);
    if version != 2 {
        return Err(invalid!("it is binary glTF {version}, and this program reads 2"));
    }
    let bytes = bytes.get(..length).ok_or_else(cut_short)?;
    // Its kind and its contents.
    let chunk = |at: usize| {
        let whole = bytes.get(at + 4..).and_then(|rest| rest.get(..number(at).ok()?.checked_add(4)?));
        whole.map(|whole| whole.split_at(4)).ok_or_else(|| invalid!("the chunk at byte {at} reaches past the end"))
    };
    let (b"JSON", text) = chunk(12)? else { return Err(invalid!("its first chunk is not JSON")) };
    let second = (20 + text.len() < length).then(|| chunk(20 + text.len())).transpose()?;
    Ok((text, second.filter(|(kind, _)| kind == b"BIN\0").map(|(_, binary)| binary)))
}

/// Rewrites what exporters write and `gltf-json` refuses.
fn tidy(document: &mut Value) {
    fn entries<'a>(parent: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        parent.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    fn simplify(value: &mut Value) {
        match value {
            Value::Array(values) => values.iter_mut().for_each(simplify),
            Value::Object(fields) => {
                // Some versions of three.js write an infinite number as null.
                fields.retain(|key, value| key != "extras" && !value.is_null());
                fields.values_mut().for_each(simplify);
            }
            // An integer may be written as 1.0.
            Value::Number(number) => {
                if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0 && (0.0..1e15).contains(it)) {
                    *number = (whole as u64).into();
                }
            }
            _ => {}
        }
    }
    simplify(document);
    for scene in entries(document, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    // A channel without a node belongs to some extension.
    for channels in entries(document, "animations").filter_map(|it| it.get_mut("channels")?.as_array_mut()) {
        channels.retain(|channel| !channel["target"]["node"].is_null());
    }
}
