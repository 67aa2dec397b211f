//! Point and spot lights.

use std::f32::consts::{FRAC_PI_2, PI};

use wgpu::util::DeviceExt;

use crate::stage::*;

/// A matt wall that fills the picture, in the dark.
fn wall(stage: &mut Stage, material: StandardMaterial) {
    stage.scene.set_lighting(DARK).unwrap();
    stage.pane(material, scaled(8.0, 8.0, 1.0));
}

#[test]
fn a_light_is_in_candela_and_fades_as_gltf_says() {
    let blended = StandardMaterial { alpha: AlphaMode::Blend, ..matt() };
    for (mut stage, material) in both_recipes().into_iter().zip([matt(); 2]).chain([(Stage::new(), blended)]) {
        wall(&mut stage, material);
        stage.scene.set_lighting(Lighting { sun: Vec3::splat(2.0), ..DARK }).unwrap();
        let under_two_lux = stage.picture().color_at(0.0, 0.0).x;
        stage.scene.set_lighting(DARK).unwrap();

        let light = stage.scene.add_light(Light::point(Vec3::Z * 2.0, 8.0, 1000.0)).unwrap();
        stage.picture().assert_shows(0.0, 0.0, Vec4::splat(under_two_lux));
        stage.scene.move_lights(&[light], |_| Vec3::Z * 4.0).unwrap();
        stage.picture().assert_shows(0.0, 0.0, Vec4::splat(under_two_lux / 4.0));

        let near = Light { color: Vec3::X, ..Light::point(Vec3::Z * 2.0, 8.0, 2.5) };
        stage.scene.replace_light(light, near).unwrap();
        let picture = stage.picture();
        picture.assert_shows(0.0, 0.0, RED * under_two_lux * (1.0 - 0.8f32.powi(4)));
        picture.assert_shows(1.6, 0.0, BLACK);
        stage.scene.remove_light(light).unwrap();
        assert_eq!(stage.picture().coverage(), 0);
    }
}

#[test]
fn a_spot_is_full_within_its_inner_angle_and_dark_beyond_its_outer() {
    let mut stage = Stage::new();
    wall(&mut stage, matt());
    let point = Light::point(Vec3::Z * 2.0, 8.0, 100.0);
    let light = stage.scene.add_light(point).unwrap();
    let all_round = stage.picture();
    for (inner, outer) in [(0.3f32, 0.7f32), (0.8, 1.05)] {
        stage.scene.replace_light(light, point.aimed(Vec3::NEG_Z * 5.0, inner, outer)).unwrap();
        let picture = stage.picture();
        let halfway = ((inner.cos() + outer.cos()) / 2.0).acos();
        for (angle, share) in [(0.0, 1.0), (inner - 0.03, 1.0), (halfway, 0.25), (outer + 0.02, 0.0)] {
            let x = 2.0 * angle.tan();
            let found = picture.color_at(x, 0.0).x / all_round.color_at(x, 0.0).x;
            assert!((found - share).abs() < 0.06, "{found} at {angle}");
        }
    }
}

shader_struct! {
    struct Count { lights: u32 }
}

/// Shades a white surface with each light of a buffer in turn, by glTF's formulas and with no cells.
const EVERY_LIGHT: &str = "
    import renderq::own::{all_lights, parameters};
    import renderq::surface::{Point, Surface, plain_surface};

    fn surface(point: Point) -> Surface {
        var out = plain_surface(point);
        var sum = vec3f(0);
        for (var index = 0u; index < parameters(point.material).lights; index++) {
            let light = all_lights[index];
            let way = light[0].xyz - point.position;
            let fade = saturate(1 - pow(length(way) / light[0].w, 4)) / dot(way, way);
            let beam = saturate((dot(light[2].xyz, -normalize(way)) - light[2].w) / (light[1].w - light[2].w));
            let share = renderq::lighting::reflected(out, renderq::view::to_eye(point.relative), normalize(way));
            sum += share * light[1].rgb * fade * beam * beam;
        }
        out.base_color = sum;
        return out;
    }
";

#[test]
fn clustered_lighting_equals_a_loop_over_all_lights() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut vector = || Vec3::from_array([(); 3].map(|()| 2.0 * random.f32() - 1.0));
    let light = |index: usize| {
        let (range, color) =
            (if index.is_multiple_of(300) { 60.0 } else { 1.0 + 4.0 * vector().x.abs() }, vector().abs());
        let point = Light { color, ..Light::point(vector() * Vec3::new(25.0, 2.0, 25.0), 0.1 * range, range) };
        let outer = 0.2 + 1.3 * vector().x.abs();
        if index % 3 == 1 { point.aimed(vector(), outer / 2.0, outer) } else { point }
    };
    let lights: Vec<_> = (0..2500).map(light).collect();
    let boxes: Vec<_> = (0..60).map(|_| Affine3A::from_translation(vector() * Vec3::new(20.0, 1.0, 20.0))).collect();
    let rows = lights.iter().map(|light| {
        let (axis, [inner, outer]) = light.cone.map_or((Vec3::ZERO, [-1.0, -2.0]), |cone| {
            (cone.direction.normalize(), [cone.inner_angle, cone.outer_angle].map(f32::cos))
        });
        [light.position.extend(light.range), (light.color * light.intensity).extend(inner), axis.extend(outer)]
    });
    let contents = bytemuck::cast_slice(&rows.collect::<Vec<_>>()).to_vec();
    let usage = wgpu::BufferUsages::STORAGE;
    let buffer =
        GPU.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents: &contents, usage });
    let buffers = Some((&GPU.device, &[("all_lights", "array<mat3x4f>", &buffer)][..]));
    let descriptor = CustomMaterialDescriptor { buffers, shading: Shading::Unlit, ..Default::default() };
    let looping = CustomMaterial::new(Shader::new("every light", EVERY_LIGHT), &descriptor).unwrap();

    let furnished = |mut stage: Stage, material: Material| {
        stage.scene.set_lighting(DARK).unwrap();
        let material = stage.material(material);
        stage.place(stage.cube, material, at(0.0, -2.0, 0.0) * scaled(60.0, 1.0, 60.0));
        boxes.iter().for_each(|&place| _ = stage.place(stage.cube, material, place * scaled(1.5, 3.0, 1.5)));
        stage.view.target = Target::offscreen(&GPU.device, 128, 80).unwrap();
        stage
    };
    let mut oracle = furnished(Stage::new(), looping.with(&Count { lights: lights.len() as u32 }, []));
    let mut stages = both_recipes().map(|stage| furnished(stage, StandardMaterial::default().into()));
    for stage in &mut stages {
        lights.iter().for_each(|&light| _ = stage.scene.add_light(light).unwrap());
    }
    let from_above = Camera::looking_at(Vec3::new(5.0, 25.0, 45.0), Vec3::ZERO);
    let among_them = Camera::looking_at(Vec3::new(0.0, 1.9, 3.0), Vec3::new(-9.0, -1.0, -9.0));
    let cameras = [
        from_above,
        Camera { transform: among_them.transform * scaled(-1.0, 1.0, 1.0), ..among_them },
        Camera { projection: Projection::Orthographic { height: 30.0, near: -20.0, far: 200.0 }, ..from_above },
    ];
    for camera in cameras {
        oracle.view.camera = camera;
        let expected = oracle.picture();
        assert!(expected.coverage() > 4000);
        for stage in &mut stages {
            stage.view.camera = camera;
            let differences = stage.picture().differences(&expected);
            assert!(differences <= 2, "{differences} pixels differ");
        }
    }
    assert!((1100..2500).contains(&stages[0].process.stats().visible_lights));
}

#[test]
fn bad_lights_are_refused_by_cause_and_change_nothing() {
    let (mut stage, good) = (Stage::new(), Light::point(Vec3::ZERO, 1.0, 1.0));
    let light = stage.scene.add_light(good).unwrap();
    let bad = [
        (Light { position: Vec3::NAN, ..good }, "not a number"),
        (Light { range: f32::INFINITY, ..good }, "not a number"),
        (Light { range: 0.0, ..good }, "range"),
        (Light { intensity: -1.0, ..good }, "negative"),
        (good.aimed(Vec3::ZERO, 0.1, 0.2), "direction"),
        (good.aimed(Vec3::X, 0.3, 0.2), "angles"),
        (good.aimed(Vec3::X, 0.0, PI), "angles"),
        (good.aimed(Vec3::X, f32::NAN, 1.0), "angles"),
        (Light { shadow: Some(LightShadow { near: 0.0, size: 64 }), ..good }, "near"),
    ];
    for (bad, hint) in bad {
        for error in [stage.scene.add_light(bad).map(drop), stage.scene.replace_light(light, bad)] {
            assert!(error.as_ref().is_err_and(|error| error.to_string().contains(hint)), "{error:?}");
        }
    }
    assert_eq!(stage.scene.move_lights(&[light], |_| Vec3::INFINITY).unwrap_err().index, 0);
    assert_eq!((stage.scene.light(light), stage.scene.light_count()), (Ok(good), 1));

    // Extremes that are allowed are also drawn.
    let odd = [Light { range: 1e-30, ..good }, Light { range: 1e15, ..good }, good.aimed(Vec3::X * 1e-15, 0.0, 1e-30)];
    for odd in odd.into_iter().chain([good.aimed(Vec3::Y, FRAC_PI_2, FRAC_PI_2)]) {
        stage.scene.replace_light(light, odd.with_shadow()).unwrap();
        stage.render();
    }
    stage.scene.remove_light(light).unwrap();
    assert_eq!(stage.scene.remove_light(light), Err(SceneError::StaleHandle(HandleKind::Light)));
}

#[test]
fn lights_are_queued_from_other_threads_and_go_by_layers() {
    let mut stage = Stage::new();
    wall(&mut stage, matt());
    let (editor, light) = (stage.scene.editor(), Light::point(Vec3::Z, 1.0, 3.0));
    let handle = editor.add_light(light).unwrap();
    stage.view.layers = Layers::DEFAULT;
    assert!(stage.picture().coverage() > 0);
    editor.replace_light(handle, Light { layers: Layers(2), ..light }).unwrap();
    assert_eq!((stage.picture().coverage(), stage.process.stats().visible_lights), (0, 0));
}
