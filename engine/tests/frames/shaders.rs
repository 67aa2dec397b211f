//! Compiling shaders: every variant, ahead of time, in the background, and again when saved.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::custom_materials::{flat, surface};
use crate::stage::*;

#[test]
fn every_variant_of_every_standard_shader_is_valid_and_can_be_compiled_ahead() {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let map = stage.strip(ColorSpace::Srgb, &[[255; 4]]);
    let alphas = [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend];
    for (maps, alpha, shading) in (0..32)
        .flat_map(|maps| alphas.map(|alpha| [Shading::Lit, Shading::Unlit].map(|shading| (maps, alpha, shading))))
        .flatten()
    {
        let [base_color_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map] =
            [1, 2, 4, 8, 16].map(|bit| map.filter(|_| maps & bit != 0));
        let material = StandardMaterial {
            alpha,
            shading,
            base_color_map,
            metallic_roughness_map,
            normal_map,
            occlusion_map,
            emissive_map,
            ..Default::default()
        };
        stage.pane(material, at(50.0, 0.0, 0.0));
    }
    stage.pane(HeatHaze::default(), at(50.0, 0.0, 0.0));
    for (recipe, has_effects) in [(Recipe::forward(), false), (Recipe::forward(), true), (Recipe::deferred(), true)] {
        *stage.recipe() = recipe;
        if has_effects {
            stage.recipe().set_all_switches(true);
        }
        let reports = Mutex::new(Vec::new());
        stage
            .process
            .compile_ahead(&stage.scene, &stage.view, |done, total| reports.lock().unwrap().push((done, total)))
            .unwrap();
        let mut reports = reports.into_inner().unwrap();
        reports.sort_unstable();
        assert!(
            reports.len() > 60 && reports.iter().copied().eq((1..=reports.len()).map(|done| (done, reports.len())))
        );

        stage.view.camera.transform = at(50.0, 0.0, 10.0);
        let stats = stage.render();
        assert_eq!((stats.visible, stats.pipelines_compiled), (193, 0));
    }
}

#[test]
fn a_game_can_skip_what_is_not_compiled_and_is_told() {
    let mut stage = Stage::new();
    stage.pane(unlit(RED), scaled(4.0, 4.0, 1.0));
    stage.render();
    stage.process.settings.missing_pipelines = MissingPipelines::Skip;
    let late = CustomMaterial::<()>::new(Shader::new("late", surface("", "")), &flat()).unwrap();
    (0..2).for_each(|_| _ = stage.pane(late.with(&(), []), at(0.0, 0.0, 1.0)));
    stage.picture().assert_shows(0.0, 0.0, RED);
    let [skipped] = &stage.process.stats().skipped[..] else { panic!("{:?}", stage.process.stats()) };
    assert_eq!((&*skipped.pass, &*skipped.shader, skipped.objects), ("opaque", "late", 2));

    let began = Instant::now();
    while !stage.render().skipped.is_empty() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never arrived");
        std::thread::sleep(Duration::from_millis(10));
    }
    stage.picture().assert_shows(0.0, 0.0, WHITE);
}

#[test]
fn a_saved_shader_reloads_and_a_broken_one_keeps_the_last_good_version() {
    let path = crate::settings::scratch_file("reloaded.wesl");
    let save = |statements: &str| {
        std::fs::write(&path, format!("\u{feff}{}", surface(statements, "").replace('\n', "\r\n"))).unwrap()
    };
    save("out.base_color = vec3f(1, 0, 0);");
    let mut stage = Stage::new();
    stage.process.settings.shader_reload = Some(Duration::ZERO);
    let kind = CustomMaterial::<()>::new(Shader::load(&path).unwrap(), &flat()).unwrap();
    stage.pane(kind.with(&(), []), Affine3A::IDENTITY);
    stage.picture().assert_shows(0.0, 0.0, RED);
    save("out.base_color = vec3f(0, 1.0, 0);");
    stage.picture().assert_shows(0.0, 0.0, GREEN);

    for (broken, line) in
        [("\nout.base_color = vec2f(0, 1);", 6), ("out.base_color = (", 6), ("out.base_color = colour;", 5)]
    {
        save(broken);
        stage.picture().assert_shows(0.0, 0.0, GREEN);
        let [error] = &stage.process.stats().shader_errors[..] else { panic!("{broken} was not reported") };
        assert!(error.shader.ends_with("reloaded.wesl") && error.line == Some(line), "{error}");
        assert_eq!(stage.render().shader_errors, []);
    }
    // A variant that is first needed now is made from the last good version too.
    *stage.recipe() = untoned(Recipe::deferred());
    stage.picture().assert_shows(0.0, 0.0, GREEN);
    std::fs::remove_file(&path).unwrap();
    stage.picture().assert_shows(0.0, 0.0, GREEN);
    save("out.base_color = vec3f(0, 0, 1);");
    stage.picture().assert_shows(0.0, 0.0, BLUE);
}

#[test]
fn a_broken_save_is_caught_while_its_objects_are_out_of_view() {
    let (path, mut stage) = (crate::settings::scratch_file("unseen.wesl"), Stage::new());
    std::fs::write(&path, surface("", "")).unwrap();
    stage.process.settings.shader_reload = Some(Duration::ZERO);
    let kind = CustomMaterial::<()>::new(Shader::load(&path).unwrap(), &flat()).unwrap();
    let pane = stage.pane(kind.with(&(), []), at(50.0, 0.0, 0.0));
    stage.render();
    std::fs::write(&path, surface("oops", "")).unwrap();
    assert_eq!(stage.render().shader_errors.len(), 1);
    stage.scene.set_transform(pane, Affine3A::IDENTITY).unwrap();
    stage.picture().assert_shows(0.0, 0.0, WHITE);
}

/// Registers and draws a material on the noop backend.
fn drawn(source: String) -> Result<(), ShaderError> {
    let kind = CustomMaterial::<()>::new(Shader::new("mine", source), &flat())?;
    let mut stage = Stage::on(Gpu::noop().unwrap());
    stage.pane(kind.with(&(), []), Affine3A::IDENTITY);
    assert_eq!(stage.render().visible, 1);
    Ok(())
}

#[test]
fn a_shader_that_is_too_long_or_too_deep_is_refused_by_name() {
    let nested = |depth| surface(&("{".repeat(depth) + &"}".repeat(depth)), "");
    drawn(nested(120)).unwrap();
    assert_eq!(drawn(nested(100_000)).unwrap_err().to_string(), "mine:5: brackets nest deeper than the limit of 127");

    let (path, long) = (crate::settings::scratch_file("long.wesl"), surface("", &" ".repeat(256 << 10)));
    std::fs::write(&path, &long).unwrap();
    for error in [Shader::load(&path).unwrap_err(), drawn(long).unwrap_err()] {
        assert!(error.cause.contains("the limit is 262144"), "{error}");
    }
    assert!(Shader::load(path.parent().unwrap()).unwrap_err().cause.contains("not a regular file"));
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    drawn(surface(&format!("if point.uv.x > 0 {{}}{}", " else if true {}".repeat(15_000)), "")).unwrap();
}

#[cfg(debug_assertions)]
#[test]
fn a_panic_in_the_compiler_is_the_shaders_error() {
    // With overflow checks, wesl's number parser panics at this exponent.
    assert_eq!(drawn(surface("let a = 0x1p2002147483647;", "")).unwrap_err().shader, "mine");
}

#[test]
fn a_byte_order_mark_crlf_and_accents_leave_a_fault_on_its_line() {
    let source = |value| surface(&format!("// Größe\nlet é = {value};\nout.opacity = é;"), "");
    for save in [|text| text, |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        drawn(save(source("1.0"))).unwrap();
        assert_eq!(drawn(save(source("1.0 + true"))).unwrap_err().line, Some(6));
    }
}
