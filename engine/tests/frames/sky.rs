//! Skies, and the light that they give.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use renderq::glam::UVec2;

use crate::stage::*;

const DIRECTIONS: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// A colour that tells the direction.
fn color_of(direction: Vec3) -> Vec3 {
    direction * 0.4 + 0.5
}

pub(crate) fn six_colors(gpu: &Gpu) -> Sky {
    let pixels: Vec<_> = DIRECTIONS.into_iter().flat_map(|direction| [color_of(direction); 64]).collect();
    Sky::new(EnvironmentMap::from_faces(&gpu.device, 8, &pixels).unwrap())
}

fn panorama_pixels(size: UVec2, light_from: impl Fn(Vec3) -> Vec3) -> Vec<Vec3> {
    let pixel = |index: u32| {
        let uv = (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
        let ((east, north), (outwards, up)) = ((TAU * (uv.x - 0.5)).sin_cos(), (PI * uv.y).sin_cos());
        light_from(Vec3::new(east * outwards, up, -north * outwards))
    };
    (0..size.element_product()).map(pixel).collect()
}

fn panorama(light_from: impl Fn(Vec3) -> Vec3) -> Sky {
    let size = UVec2::new(512, 256);
    Sky::new(EnvironmentMap::from_panorama(&GPU.device, size, &panorama_pixels(size, light_from)).unwrap())
}

fn ball_under(stage: &mut Stage, sky: Sky) -> MaterialHandle {
    stage.scene.set_lighting(DARK).unwrap();
    stage.scene.set_sky(Some(sky)).unwrap();
    let (ball, material) = (stage.mesh(MeshData::sphere(3.0, 64)), stage.material(matt()));
    stage.place(ball, material, Affine3A::IDENTITY);
    material
}

#[test]
fn a_white_ball_under_an_even_sky_vanishes() {
    for mut stage in both_recipes() {
        let material = ball_under(&mut stage, panorama(|_| Vec3::splat(0.5)));
        for (roughness, metallic) in [(1.0, 0.0), (0.5, 0.0), (0.7, 1.0), (0.0, 1.0)] {
            stage.scene.replace_material(material, StandardMaterial { roughness, metallic, ..matt() }).unwrap();
            let picture = stage.picture();
            assert!(picture.pixels().iter().all(|&pixel| linear(pixel).abs_diff_eq(Vec3::splat(0.5), 0.008)));
        }
        assert_eq!(stage.process.stats().views, 1, "the sky is filtered once");
    }
}

#[test]
fn a_sky_shows_each_direction_behind_the_scene_and_in_a_chrome_ball() {
    let mut stage = Stage::new();
    let material = ball_under(&mut stage, six_colors(&GPU));
    stage.scene.replace_material(material, StandardMaterial { roughness: 0.0, metallic: 1.0, ..matt() }).unwrap();
    let turned = Sky { rotation: FRAC_PI_2, brightness: 0.5, ..panorama(color_of) };
    for sky in [six_colors(&GPU), panorama(color_of), turned] {
        let expected =
            |direction| (color_of(Quat::from_rotation_y(-sky.rotation) * direction) * sky.brightness).extend(1.0);
        stage.scene.set_sky(Some(sky.clone())).unwrap();
        for direction in DIRECTIONS {
            stage.view.camera.transform = Camera::looking_at(direction * 10.0, Vec3::ZERO).transform;
            let picture = stage.picture();
            picture.assert_shows(3.5, 3.5, expected(-direction));
            let mirrored = picture.color_at(0.0, 0.0);
            assert!(mirrored.abs_diff_eq(expected(direction).truncate(), 0.02), "{mirrored} from {direction}");
        }
    }
    stage.scene.set_sky(None).unwrap();
    assert_eq!(stage.picture().coverage(), 0);
}

#[test]
fn a_small_bright_patch_of_sky_lights_a_matt_ball_by_the_cosine_law() {
    let (mut stage, radius) = (Stage::new(), 0.06f32);
    let to_patch = Vec3::new(0.6, 0.48, 0.64);
    // An illuminance of 2.
    let radiance = 2.0 / (TAU * (1.0 - radius.cos()));
    ball_under(&mut stage, panorama(|way| Vec3::splat(if way.dot(to_patch) > radius.cos() { radiance } else { 0.0 })));
    let picture = stage.picture();
    for (x, y) in (-3..=3).flat_map(|x| (-3..=3).map(move |y| (x as f32 * 0.6, y as f32 * 0.6))) {
        let normal = Vec3::new(x, y, (9.0 - x * x - y * y).sqrt()) / 3.0;
        let (found, expected) = (picture.color_at(x, y).x, 2.0 / PI * normal.dot(to_patch).max(0.0));
        assert!((found - expected).abs() < 0.03 + 0.02 * expected, "{found} and not {expected} at ({x}, {y})");
    }
}

#[test]
fn an_atmosphere_is_blue_by_day_red_towards_a_low_sun_and_dark_by_night() {
    let mut stage = Stage::new();
    stage.scene.set_sky(Some(Sky::new(Atmosphere::default()))).unwrap();
    stage.view.camera = Camera::looking_at(Vec3::ZERO, Vec3::new(0.0, 0.35, -1.0));
    let [day, dusk, night] = [1.0, 0.03, -0.5].map(|height| {
        stage
            .scene
            .set_lighting(Lighting { sun_direction: Vec3::new(-0.2, -height, 1.0), ..Default::default() })
            .unwrap();
        stage.picture()
    });
    let (high, low) = (day.color_at(-2.0, 3.0), dusk.color_at(0.0, -2.8));
    assert!(high.z > 1.5 * high.x && high.z > 0.1 && low.x > 1.5 * low.z, "{high} and {low}");
    assert!(night.color_at(0.0, 0.0).max_element() < 0.002);
    assert_eq!(stage.render().views, 1);
}

#[test]
fn a_radiance_file_loads_whoever_signed_it_and_a_bad_one_is_refused_by_name() {
    let (folder, size) = (std::path::Path::new(env!("CARGO_TARGET_TMPDIR")), UVec2::new(64, 32));
    let pixels = panorama_pixels(size, color_of).into_iter().flat_map(|light| (light * 256.0).extend(128.0).to_array());
    let body: Vec<_> = pixels.map(|byte| byte as u8).collect();
    let load = |name: &str, header: &str, body: &[u8]| {
        std::fs::write(folder.join(name), [header.as_bytes(), body].concat()).unwrap();
        load_panorama(&GPU.device, folder.join(name))
    };
    let mut stage = Stage::new();
    for signature in ["#?RADIANCE", "#?RGBE\n# Made with a program"] {
        let map = load("ciel étoilé.HDR", &format!("{signature}\nFORMAT=32-bit_rle_rgbe\n\n-Y 32 +X 64\n"), &body);
        stage.scene.set_sky(Some(Sky::new(map.unwrap()))).unwrap();
        stage.picture().assert_shows(0.0, 0.0, color_of(Vec3::NEG_Z).extend(1.0));
    }
    let bad =
        [("short.hdr", "-Y 64 +X 64", ""), ("huge.hdr", "-Y 50000 +X 100000", "16384"), ("none.hdr", "-Y 0 +X 0", "")];
    for (name, size, hint) in bad {
        let error =
            load(name, &format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n{size}\n"), &body).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(hint), "{error}");
    }
}

#[test]
fn bad_skies_are_refused() {
    let mut stage = Stage::new();
    let flat = EnvironmentMap::from(stage.view.target.view().clone());
    assert_eq!(stage.scene.set_sky(Some(Sky::new(flat))), Err(TextureError::NotACube.into()));
    assert_eq!(
        stage.scene.set_sky(Some(Sky { brightness: f32::NAN, ..six_colors(&GPU) })),
        Err(SceneError::OutOfRange("sky"))
    );
    assert!(matches!(
        EnvironmentMap::from_faces(&GPU.device, 2, &[Vec3::ONE; 4]),
        Err(TextureError::PixelCount { .. })
    ));
    assert_eq!(stage.scene.sky(), None);
}
