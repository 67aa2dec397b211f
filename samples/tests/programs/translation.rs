//! Every shader translates for DirectX 12 and Metal, and needs nothing beyond WebGPU.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use renderq::glam::{Affine3A, Vec2, Vec3, Vec4};
use renderq::*;

fn translate(wgsl: &str) -> Result<(), Failure> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)?;
    let (options, per_pipeline, mut text) = (hlsl::Options::default(), Default::default(), String::new());
    for entry_point in
        hlsl::Writer::new(&mut text, &options, &per_pipeline).write(&module, &info, None)?.entry_point_names
    {
        entry_point?;
    }
    // That of macOS 10.14. `@invariant` needs it.
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    for entry_point in msl::write_string(&module, &info, &options, &Default::default())?.1.entry_point_names {
        entry_point?;
    }
    Ok(())
}

/// One of everything that brings a shader or a flag of its own, all in view.
fn furnish(scene: &mut Scene) -> Result<(), Failure> {
    scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() })?;
    scene.add_light(Light::point(Vec3::Y, 1.0, 10.0).with_shadow())?;
    let map = Some(scene.add_texture(&TextureData::new(1, 1, ColorSpace::Linear, &[255; 4])?)?.into());
    let mapped = StandardMaterial {
        alpha: AlphaMode::Mask(0.5),
        base_color_map: map,
        metallic_roughness_map: map,
        normal_map: map.map(|it| TextureBinding { mapping: UvMapping { uses_second_uvs: true, ..it.mapping }, ..it }),
        occlusion_map: map,
        emissive_map: map,
        ..Default::default()
    };
    let glass = Refraction { transmission_map: map, thickness_map: map, ..Default::default() };
    let materials = [
        mapped.into(),
        StandardMaterial { alpha: AlphaMode::Blend, shading: Shading::Unlit, ..Default::default() }.into(),
        StandardMaterial { refraction: Some(glass), ..Default::default() }.into(),
        Mirror::default().on(StandardMaterial::default()),
        Probe::new(scene, &Default::default())?.on(StandardMaterial::default())?,
        Water::default().into(),
        effects::HeatHaze::default().into(),
    ];
    let plain = scene.add_mesh(&MeshData::rectangle(Vec2::ONE))?;
    let skin = vec![Influence { joints: [0; 4], weights: Vec4::X.into() }; 4];
    let posable =
        scene.add_mesh(&MeshData { skin, second_uvs: vec![Vec2::ZERO; 4], ..MeshData::rectangle(Vec2::ONE) })?;
    let set = scene.add_instances(plain, &[Placement::at(Vec3::ZERO)])?;
    for (index, material) in materials.into_iter().enumerate() {
        let material = scene.add_material(material)?;
        for &geometry in &[plain, posable, set][..if index == 0 { 3 } else { 1 }] {
            scene.insert(Object::new(geometry, material, Affine3A::IDENTITY))?;
        }
    }
    let (particles, mut lines) = (Particles::new(scene)?, Lines::default());
    particles.add(scene, Emitter::default())?;
    particles.advance(scene, 0.5)?;
    lines.line(Vec3::ZERO, Vec3::X, Pen::new(Vec3::ONE));
    Ok(LineSet::new(scene)?.keep(scene, &lines)?)
}

/// Translates `shaders`, and the plain WGSL files below a folder of the workspace. Each WESL file there that
/// `must_be_reached` has to be among their sources.
fn assert_translate(shaders: Vec<LinkedShader>, folder: &str, must_be_reached: fn(&str) -> bool) {
    let mut modules = BTreeSet::from_iter(shaders.iter().map(|it| (it.wgsl.clone(), it.name.clone())));
    for file in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)) {
        let path = file.unwrap().into_path();
        let (text, name) = (|| std::fs::read_to_string(&path).unwrap(), path.display().to_string());
        match path.extension().and_then(|it| it.to_str()) {
            Some("wgsl") => _ = modules.insert((text(), name)),
            Some("wesl") if must_be_reached(&text()) => {
                assert!(shaders.iter().any(|it| it.sources.contains(&text())), "this test does not reach {name}");
            }
            _ => {}
        }
    }
    println!("{} modules for {folder}", modules.len());
    assert!(!modules.is_empty());
    modules.iter().for_each(|(wgsl, name)| translate(wgsl).unwrap_or_else(|error| panic!("{name}: {error}")));
}

/// Has `run` run a headless sample, and translates what that drew with.
pub(crate) fn of_sample(name: &str, command: &mut Command, run: impl FnOnce(&mut Command)) {
    let dump = super::folder(&format!("{name} shaders")).join("shaders.json");
    run(command.env("RENDERQ_SHADERS", &dump));
    let shaders = serde_json::from_slice(&std::fs::read(dump).unwrap()).unwrap();
    assert_translate(shaders, &format!("samples/src/bin/{name}"), |_| true);
}

#[test]
fn every_shader_of_the_libraries_translates_to_hlsl_and_msl() -> Result<(), Failure> {
    let Gpu { device, queue, .. } = Gpu::noop()?;
    let (mut scene, mut process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
    furnish(&mut scene)?;
    let views = [View::new(Camera::looking_at(Vec3::Z * 3.0, Vec3::ZERO), Target::offscreen(&device, 64, 64)?)];
    let picture = EnvironmentMap::from_faces(&device, 1, &[Vec3::ONE; 6])?;
    let skies = [Some(Sky::new(Atmosphere::default())), Some(Sky::new(picture)), None];
    for (mut recipe, sky) in [Recipe::forward(), Recipe::deferred(), Recipe::forward()].into_iter().zip(skies) {
        recipe.set_all_switches(true);
        recipe.show(sky.is_none().then_some("depth"));
        process.recipe = recipe;
        scene.set_sky(sky)?;
        process.render(&mut scene, &views)?;
    }
    let has_entry_point = |text: &str| ["@vertex", "@fragment", "@compute"].iter().any(|stage| text.contains(stage));
    assert_translate(process.linked_shaders().collect(), "renderer/src", has_entry_point);

    let mut app = App::standard(Recipe::forward()).gpu(Gpu::noop()?).build()?;
    app.plugin_mut::<Inspector>()?.is_open = true;
    (0..3).try_for_each(|_| app.step().map(drop))?;
    assert_translate(app.plugin::<Renderer>()?.process.linked_shaders().collect(), "engine/src", |_| true);
    assert_translate(Vec::new(), "samples/embed/src", |_| true);
    Ok(())
}
