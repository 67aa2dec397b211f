//! A shader is drawn or gives a `ShaderError`, as a screen effect or as a custom material.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use renderq::glam::{Affine3A, Vec3};
use renderq::*;
use renderq_fuzz::{Studio, words};

// The fields are those that the project's own shaders read, so that some of them compile as they are.
shader_struct! {
    #[derive(Default)]
    struct Values { color: Vec3, slab: f32, threshold: f32, softness: f32, focus_distance: f32, far_blur: f32, largest_blur: f32 }
}

fn draw(studio: &mut Studio) {
    match studio.draw() {
        Ok(()) | Err(FrameError::Shader(_)) => {}
        Err(error) => panic!("{error}"),
    }
}

fn as_screen_effect(studio: &mut Studio, shader: Shader) {
    let inputs = ["picture", "source", "depth"].map(Input::texture).into_iter();
    let effect = ScreenEffect::new(shader, inputs.chain([Input::constants::<Values>("settings")]));
    let node = Node::pass("mine", effect).reads(["hdr", "hdr", "depth", "values"]).filters("hdr");
    studio.process.recipe.resources.add("values", Values::default());
    studio.process.recipe.insert_before("display", node).unwrap();
    draw(studio);
}

fn as_material(studio: &mut Studio, shader: Shader, displacement: Option<f32>) {
    let descriptor = CustomMaterialDescriptor { textures: &["bark"], displacement, ..Default::default() };
    let Ok(kind) = CustomMaterial::new(shader, &descriptor) else { return };
    let scene = &mut studio.world.scene;
    let mesh = scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap();
    let material = scene.add_material(kind.with(&Values::default(), [])).unwrap();
    let object = scene.insert(Object::new(mesh, material, Affine3A::IDENTITY)).unwrap();
    draw(studio);
    let scene = &mut studio.world.scene;
    scene.remove(object).unwrap();
    scene.remove_material(material).and(scene.remove_geometry(mesh)).unwrap();
}

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    let shader = Shader::new("mine", text.to_string());
    Studio::with(|studio| {
        if text.contains("fn surface") {
            as_material(studio, shader, text.contains("fn displace").then_some(1.0));
        } else {
            as_screen_effect(studio, shader);
        }
    });
    // Otherwise the corpus fills with ways to fail the parser, and little reaches what comes after.
    if wgsl_parse::parse_str(&text).is_ok() { Corpus::Keep } else { Corpus::Reject }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { words::mutate(data, size, most, seed) });
