//! glTF files, which the tests write themselves.

mod animation;
mod faults;
mod geometry;
mod limits;
mod looks;

use std::path::PathBuf;

use base64::Engine;
use serde_json::{Value, json};

use crate::stage::*;

const I8: u32 = 5120;
const U8: u32 = 5121;
const I16: u32 = 5122;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;

/// From the bottom left, anticlockwise.
const CORNERS: [[f32; 3]; 4] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];

#[derive(Clone)]
struct File {
    json: Value,
    bytes: Vec<u8>,
}

impl File {
    /// An unlit red square of side 2: node, mesh and material 0, with accessors 0 and 1.
    fn square() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0, "name": "square" }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "material": 0 }] }],
            "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] }, "extensions": { "KHR_materials_unlit": {} } }],
        });
        let mut file = Self { json, bytes: Vec::new() };
        file.accessor(&CORNERS, F32, "VEC3");
        file.accessor(&[0u16, 1, 2, 0, 2, 3], U16, "SCALAR");
        file
    }

    /// Appends to one of the file's lists, and returns the place.
    fn add(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    fn view<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(bytemuck::cast_slice::<_, u8>(values));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.bytes.len().into();
        self.add("bufferViews", json!({ "buffer": 0, "byteOffset": start, "byteLength": size_of_val(values) }))
    }

    fn accessor<T: bytemuck::Pod>(&mut self, values: &[T], component: u32, kind: &str) -> usize {
        if self.json["buffers"].is_null() {
            self.add("buffers", json!({}));
        }
        let view = self.view(values);
        self.add(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "type": kind, "count": values.len() }),
        )
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Returns the accessor.
    fn attribute<T: bytemuck::Pod>(&mut self, name: &str, values: &[T], component: u32, kind: &str) -> &mut Value {
        let accessor = self.accessor(values, component, kind);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    /// A texture of one row, without filtering.
    fn texture(&mut self, texels: &[[u8; 4]]) -> usize {
        let view = self.view(&png_of(texels));
        let (source, sampler) =
            (self.add("images", json!({ "bufferView": view })), self.add("samplers", json!({ "magFilter": 9728 })));
        self.add("textures", json!({ "source": source, "sampler": sampler }))
    }

    /// With the value at a JSON pointer replaced or added.
    fn with(mut self, pointer: &str, value: Value) -> Self {
        *pointer.split('/').skip(1).fold(&mut self.json, |at, key| match key.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[key],
        }) = value;
        self
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let number = |value: usize| (value as u32).to_le_bytes();
        let length = number(28 + text.len() + self.bytes.len());
        [
            &b"glTF"[..],
            &number(2),
            &length,
            &number(text.len()),
            b"JSON",
            &text,
            &number(self.bytes.len()),
            b"BIN\0",
            &self.bytes,
        ]
        .concat()
    }

    fn embedded(&self) -> String {
        self.clone().with("/buffers/0/uri", data_uri(&self.bytes).into()).json.to_string()
    }

    fn read(&self) -> Result<ModelData, LoadError<GltfFault>> {
        read_bytes(&self.glb())
    }

    /// An app that shows it, its model and its root.
    fn spawn(&self) -> (App, Model, NodeHandle) {
        spawn(&self.read().unwrap_or_else(|error| panic!("{error}")))
    }

    fn picture(&self) -> Picture {
        app_picture(&mut self.spawn().0)
    }
}

fn spawn(data: &ModelData) -> (App, Model, NodeHandle) {
    let mut app = staged_app();
    let model = app.world.add_model(data).unwrap();
    let root = app.world.spawn(&model, Affine3A::IDENTITY).unwrap();
    (app, model, root)
}

fn own_folder() -> PathBuf {
    folder(&std::thread::current().name().unwrap().replace("::", "-"))
}

fn read_bytes(bytes: &[u8]) -> Result<ModelData, LoadError<GltfFault>> {
    let folder = own_folder();
    std::fs::write(folder.join("model.glb"), bytes).unwrap();
    AssetRoot::new(folder).read_gltf("model.glb")
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))
}

fn png_of(texels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, texels.len() as u32, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(texels.as_flattened()).unwrap();
    bytes
}
