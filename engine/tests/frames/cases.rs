//! Scenes that renderers are known to get wrong.

use std::f32::consts::FRAC_PI_4;

use crate::stage::*;

#[test]
fn a_mirrored_object_shows_its_outside_lit_alike_in_the_frame_of_the_flip() {
    let mut stage = Stage::new();
    let white = stage.material(StandardMaterial::default());
    let pose = |x, sign: f32| {
        at(x, 0.0, 0.0)
            * Affine3A::from_quat(Quat::from_scaled_axis(Vec3::new(0.5, 0.6, 0.0)))
            * scaled(2.0 * sign, 2.0, 2.0)
    };
    let cubes = [-2.0, 2.0].map(|x| stage.place(stage.cube, white, pose(x, 1.0)));
    let plain = stage.picture();
    assert!(plain.coverage() > 2000);

    // A cube is its own mirror image, so any change is a fault.
    for signs in [[-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
        stage.scene.set_transform(cubes[0], pose(-2.0, signs[0])).unwrap();
        stage.scene.set_transforms(&cubes[1..], |_| pose(2.0, signs[1])).unwrap();
        assert_eq!(stage.picture().differences(&plain), 0, "{signs:?}");
    }
    stage.scene.remove_many(&cubes).unwrap();
    stage.place(stage.cube, white, pose(-2.0, -1.0));
    let flipped_before_its_first_frame = stage.place(stage.cube, white, pose(2.0, 1.0));
    stage.scene.set_transform(flipped_before_its_first_frame, pose(2.0, -1.0)).unwrap();
    assert_eq!(stage.picture().differences(&plain), 0);
}

#[test]
fn a_mirrored_camera_sees_the_fronts_of_plain_and_mirrored_objects() {
    let mut stage = Stage::new();
    stage.pane(unlit(RED), at(-2.0, 0.0, 0.0));
    stage.pane(unlit(GREEN), at(2.0, 0.0, 0.0) * scaled(-1.0, 1.0, 1.0));
    stage.view.camera.transform *= scaled(-1.0, 1.0, 1.0);
    let picture = stage.picture();
    picture.assert_shows(2.0, 0.0, RED);
    picture.assert_shows(-2.0, 0.0, GREEN);
}

#[test]
fn spheres_of_negative_and_positive_size_both_reach_in_from_the_edge() {
    let mut stage = Stage::new();
    let (sphere, red) = (stage.mesh(MeshData::sphere(1.0, 64)), stage.material(unlit(RED)));
    for size in [-13.0, 13.0] {
        stage.place(sphere, red, at(size * 16.5 / 13.0, 0.0, -20.0) * scaled(size, size, size));
    }
    let picture = stage.picture();
    for (x, color) in [(-3.8, RED), (0.0, BLACK), (3.8, RED)] {
        picture.assert_shows(x, 0.0, color);
    }
}

#[test]
fn the_tip_of_a_sheared_cube_is_drawn() {
    let mut stage = Stage::new();
    let red = stage.material(unlit(RED));
    stage.place(stage.cube, red, at(9.5, 0.0, 0.0) * scaled(10.0, 1.0, 1.0) * Affine3A::from_rotation_z(FRAC_PI_4));
    stage.picture().assert_shows(3.8, 0.0, RED);
}

#[test]
fn an_edited_mesh_that_reaches_into_view_is_drawn_in_that_frame() {
    let mut stage = Stage::new();
    let (mesh, red) = (stage.mesh(MeshData::rectangle(Vec2::ONE)), stage.material(unlit(RED)));
    stage.place(mesh, red, at(50.0, 0.0, 0.0));
    assert_eq!(stage.picture().coverage(), 0);

    stage.scene.replace_mesh(mesh, &MeshData::rectangle(Vec2::new(100.0, 1.0))).unwrap();
    stage.picture().assert_shows(1.0, 0.0, RED);
    // So large that it moves to a page of its own.
    stage.scene.replace_mesh(mesh, &MeshData::sphere(52.0, 400)).unwrap();
    stage.picture().assert_shows(-1.0, 3.0, RED);
}

#[test]
fn translucent_cubes_with_one_centre_keep_their_order_of_creation() {
    for threads in [1, 2, 7] {
        let (mut stage, pool, mut rng) = (Stage::new(), pool(threads), fastrand::Rng::with_seed(1));
        stage.view.camera.projection = Projection::default();
        let glass = stage.material(unlit(RED.with_w(0.5)));
        // The later cube gets the lower slot, and both have another size.
        let placeholder = stage.place(stage.cube, glass, Affine3A::IDENTITY);
        let first = stage.place(stage.cube, glass, Affine3A::IDENTITY);
        stage.scene.remove(placeholder).unwrap();
        let pair = [first, stage.place(stage.cube, glass, Affine3A::IDENTITY)];
        let mut others = std::collections::VecDeque::new();
        for frame in 0..60 {
            let center = at(0.1 + 0.013 * frame as f32, 0.3, 0.7 - 0.017 * frame as f32);
            stage
                .scene
                .set_transforms(&pair, |cube| center * Affine3A::from_scale(Vec3::splat([3.1, 1.3][cube])))
                .unwrap();
            for _ in 0..40 {
                others.push_back(stage.place(
                    stage.cube,
                    glass,
                    at(rng.f32(), rng.f32(), rng.f32()) * scaled(0.1, 0.1, 0.1),
                ));
            }
            others.drain(..others.len().saturating_sub(300)).for_each(|old| stage.scene.remove(old).unwrap());
            stage.view.camera = Camera::looking_at(Vec3::new(rng.f32(), rng.f32(), 4.0), Vec3::ZERO);
            pool.install(|| stage.render());
            let order: Vec<_> =
                stage.drawn_by("transparent").into_iter().filter(|object| pair.contains(object)).collect();
            assert_eq!(order, pair, "frame {frame} on {threads} threads");
        }
    }
}

#[test]
fn panes_are_sorted_by_their_vertices_and_not_their_origins() {
    let mut stage = Stage::new();
    for (z, color) in [(2.0, RED), (-2.0, BLUE)] {
        let mut pane = MeshData::rectangle(Vec2::splat(4.0));
        pane.positions.iter_mut().for_each(|position| position.z = z);
        let (pane, glass) = (stage.mesh(pane), stage.material(unlit(color.with_w(0.5))));
        stage.place(pane, glass, Affine3A::IDENTITY);
    }
    stage.picture().assert_shows(0.0, 0.0, RED * 0.5 + BLUE * 0.25);
}

#[test]
fn the_nearer_pane_is_on_top_though_its_centre_is_far_to_the_side() {
    let mut stage = Stage::new();
    stage.pane(unlit(RED.with_w(0.5)), at(49.0, 0.0, 1.0) * scaled(100.0, 2.0, 1.0));
    stage.pane(unlit(BLUE.with_w(0.5)), scaled(4.0, 4.0, 1.0));
    stage.picture().assert_shows(0.0, 0.0, RED * 0.5 + BLUE * 0.25);
}

#[test]
fn meshes_interleaved_in_depth_under_one_blended_material_keep_their_shapes() {
    let mut stage = Stage::new();
    let glass = stage.material(unlit(WHITE.with_w(0.5)));
    let wide_tall_small = [(1.8, 0.4), (0.4, 1.8), (0.4, 0.4)].map(|size| stage.mesh(MeshData::rectangle(size.into())));
    let place_of = |index: usize| ((index % 4) as f32 * 2.0 - 3.0, (index / 4) as f32 * 2.0 - 3.0);
    for index in 0..16 {
        stage.place(wide_tall_small[index % 3], glass, at(place_of(index).0, place_of(index).1, -(index as f32)));
    }
    for multi_draw in [true, false] {
        stage.process.settings.multi_draw = multi_draw;
        let picture = stage.picture();
        let is_offered = stage.gpu.device.features().contains(wgpu::Features::MULTI_DRAW_INDIRECT_COUNT);
        assert_eq!(stage.process.stats().indirect_draws, if multi_draw && is_offered { 16 } else { 0 });
        for (index, (x, y)) in (0..16).map(place_of).enumerate() {
            picture.assert_shows(x, y, WHITE * 0.5);
            picture.assert_shows(x + 0.7, y, if index % 3 == 0 { WHITE * 0.5 } else { BLACK });
            picture.assert_shows(x, y + 0.7, if index % 3 == 1 { WHITE * 0.5 } else { BLACK });
        }
    }
}

#[test]
fn a_transform_that_is_not_a_number_is_refused_and_all_else_is_drawn() {
    let mut stage = Stage::new();
    let (red, nothing) = (stage.material(unlit(RED)), stage.mesh(MeshData::default()));
    let squares = [-2.0, 2.0].map(|x| stage.place(stage.square, red, at(x, 0.0, 0.0)));
    stage.place(nothing, red, Affine3A::IDENTITY);
    let refusal = SceneError::OutOfRange("transform");
    for bad in
        [at(f32::NAN, 0.0, 0.0), at(0.0, f32::INFINITY, 0.0), scaled(1.0, 1.0, f32::NAN), scaled(1e38, 1e38, 1e38)]
    {
        assert_eq!(stage.scene.insert(Object::new(stage.square, red, bad)), Err(refusal.clone()));
        assert_eq!(stage.scene.set_transform(squares[0], bad), Err(refusal.clone()));
        let result = stage.scene.set_transforms(&squares, |square| [bad, at(2.0, 2.0, 0.0)][square]);
        assert_eq!(result, Err(BulkError { index: 0, cause: refusal.clone() }));
    }
    stage.place(stage.cube, red, scaled(0.0, 0.0, 0.0));
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, RED);
    picture.assert_shows(2.0, 2.0, RED);
    assert_eq!(picture.coverage(), 2 * 16 * 16);
}

/// One cube for each pixel, each with a material of its own.
struct Mosaic {
    stage: Stage,
    materials: Vec<MaterialHandle>,
}

impl Mosaic {
    const WIDTH: u32 = 350;
    const HEIGHT: u32 = 200;

    /// Distinct colours, two sRGB steps apart so that rounding cannot confuse them.
    fn color(index: usize) -> [u8; 4] {
        [index % 64 * 4, index / 64 % 64 * 4, index / 4096 * 4, 255].map(|value| value as u8)
    }

    fn material(index: usize) -> StandardMaterial {
        unlit(linear(Self::color(index)).extend(1.0))
    }

    fn new() -> Self {
        let mut stage = Stage::new();
        stage.view.target = Target::offscreen(&stage.gpu.device, Self::WIDTH, Self::HEIGHT).unwrap();
        stage.view.camera.transform = at(Self::WIDTH as f32 / 2.0, Self::HEIGHT as f32 / -2.0, 10.0);
        stage.view.camera.projection = Projection::Orthographic { height: Self::HEIGHT as f32, near: 0.0, far: 100.0 };
        let add = |index: u32| {
            let material = stage.material(Self::material(index as usize));
            stage.place(
                stage.cube,
                material,
                at((index % Self::WIDTH) as f32 + 0.5, -((index / Self::WIDTH) as f32) - 0.5, 0.0),
            );
            material
        };
        Self { materials: (0..Self::WIDTH * Self::HEIGHT).map(add).collect(), stage }
    }

    fn assert_colors(&mut self, color_of: impl Fn(usize) -> usize) {
        for (index, found) in self.stage.picture().pixels().iter().enumerate() {
            let expected = Self::color(color_of(index));
            assert!(
                found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1),
                "cube {index} is {found:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn seventy_thousand_materials_each_show_their_colour_in_one_draw() {
    let mut mosaic = Mosaic::new();
    mosaic.assert_colors(|index| index);
    assert_eq!(mosaic.stage.draws_of("opaque"), 1);
}

#[test]
fn animated_materials_upload_only_their_rows() {
    let mut mosaic = Mosaic::new();
    mosaic.stage.render();
    assert_eq!(mosaic.stage.render().uploaded_bytes, 0);
    // Half of them are neighbours and half are scattered, since those travel differently.
    let is_animated = |index: usize| (100..5100).contains(&index) || (index >= 20_000 && index.is_multiple_of(10));
    for frame in 1..3 {
        for (index, &material) in mosaic.materials.iter().enumerate().filter(|&(index, _)| is_animated(index)) {
            mosaic.stage.scene.replace_material(material, Mosaic::material(index + 77 * frame)).unwrap();
        }
        mosaic.assert_colors(|index| if is_animated(index) { index + 77 * frame } else { index });
        assert_eq!(mosaic.stage.process.stats().uploaded_bytes, 10_000 * 128);
    }
}

#[test]
fn the_first_frame_is_complete() {
    let mut stage = Stage::new();
    let base_color_map = stage.strip(ColorSpace::Srgb, &[[0, 255, 0, 255]]);
    let materials = [
        (unlit(RED), RED),
        (unlit(BLUE.with_w(0.5)), BLUE * 0.5),
        (StandardMaterial { base_color_map, alpha: AlphaMode::Mask(0.5), ..unlit(WHITE) }, GREEN),
        (StandardMaterial { emissive: Vec3::ONE, ..Default::default() }, WHITE),
    ];
    for (x, (material, _)) in (-2i8..).zip(materials) {
        stage.pane(material, at(x.into(), 0.0, 0.0));
    }
    let first = stage.picture();
    assert!(stage.process.stats().pipelines_compiled >= materials.len());
    (-2i8..).zip(materials).for_each(|(x, (_, color))| first.assert_shows(x.into(), 0.0, color));
    assert_eq!((stage.picture(), stage.process.stats().pipelines_compiled), (first, 0));
}

#[test]
fn a_scene_far_from_the_origin_looks_the_same() {
    let [near, far] = [0.0, 100_000.0].map(|offset| {
        let mut stage = Stage::new();
        let (ball, white) = (stage.mesh(MeshData::sphere(1.0, 32)), stage.material(StandardMaterial::default()));
        stage.place(ball, white, at(offset, 0.0, offset));
        stage.view.camera =
            Camera::looking_at(Vec3::new(offset + 1.0, 2.0, offset + 2.0), Vec3::new(offset, 0.0, offset));
        stage.picture()
    });
    assert!(near.coverage() > 5000);
    assert_eq!(near, far);
}
