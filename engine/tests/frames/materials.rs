//! What each part of the standard material does to the picture.

use std::f32::consts::PI;

use crate::stage::*;

const EVEN: Lighting = Lighting { sky: Vec3::splat(0.5), ground: Vec3::splat(0.5), ..DARK };
const HEAD_ON: Lighting = Lighting { sun: Vec3::splat(PI * 0.5), ..DARK };

fn lit_by(lighting: Lighting) -> Stage {
    let mut stage = Stage::new();
    stage.scene.set_lighting(lighting).unwrap();
    stage
}

fn matt() -> StandardMaterial {
    StandardMaterial { roughness: 1.0, ..Default::default() }
}

/// Spans x from −2 to 2, so that the halves of a two-texel strip are around −1 and 1.
fn wide() -> Affine3A {
    scaled(4.0, 2.0, 1.0)
}

#[test]
fn sunlight_follows_the_gltf_model() {
    let mut stage = lit_by(HEAD_ON);
    stage.pane(StandardMaterial { base_color: RED, ..matt() }, at(-2.0, 0.0, 0.0));
    stage.pane(StandardMaterial { base_color: RED, metallic: 1.0, ..matt() }, Affine3A::IDENTITY);
    stage.pane(StandardMaterial { base_color: BLACK, roughness: 0.5, ..matt() }, at(2.0, 0.0, 0.0));
    // Head on, radiance is E/π · ((1 − F)·diffuse + F / (4·roughness⁴)).
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, (RED * 0.96 + 0.01) * 0.5);
    picture.assert_shows(0.0, 0.0, RED * 0.25 * 0.5);
    picture.assert_shows(2.0, 0.0, WHITE * 0.16 * 0.5);

    stage.scene.set_lighting(Lighting { sun_direction: Vec3::Z, ..HEAD_ON }).unwrap();
    assert_eq!(stage.picture().coverage(), 0);
}

#[test]
fn white_spheres_under_even_light_vanish_into_it() {
    let mut stage = lit_by(EVEN);
    stage.view.background = Vec3::splat(0.5).extend(1.0);
    let (empty, ball) = (stage.picture(), stage.mesh(MeshData::sphere(0.9, 32)));
    for (x, metallic, roughness) in [(-3.0, 0.0, 1.0), (-1.0, 0.0, 0.1), (1.0, 1.0, 0.0), (3.0, 1.0, 0.7)] {
        let material = stage.material(StandardMaterial { metallic, roughness, ..matt() });
        stage.place(ball, material, at(x, 0.0, 0.0));
    }
    assert_eq!((stage.picture().differences(&empty), stage.process.stats().visible), (0, 4));
}

#[test]
fn base_colour_is_factor_times_map_times_vertex_colour_times_tint() {
    let mut stage = Stage::new();
    let base_color_map = stage.strip(ColorSpace::Srgb, &[[255; 4], [188, 188, 188, 255]]);
    let mesh =
        stage.mesh(MeshData { colors: vec![Vec4::new(1.0, 0.5, 1.0, 1.0); 4], ..MeshData::rectangle(Vec2::ONE) });
    let material = stage.material(StandardMaterial { base_color_map, ..unlit(Vec4::new(0.8, 1.0, 1.0, 1.0)) });
    stage.scene.insert(Object { tint: Vec4::new(1.0, 1.0, 0.2, 1.0), ..Object::new(mesh, material, wide()) }).unwrap();
    let picture = stage.picture();
    picture.assert_shows(-1.0, 0.0, Vec4::new(0.8, 0.5, 0.2, 1.0));
    picture.assert_shows(1.0, 0.0, Vec4::new(0.4, 0.25, 0.1, 1.0));
}

#[test]
fn the_metallic_roughness_map_has_roughness_in_green_and_metal_in_blue() {
    let mut stage = lit_by(HEAD_ON);
    let metallic_roughness_map = stage.strip(ColorSpace::Linear, &[[0, 255, 255, 0], [255, 128, 0, 255]]);
    stage.pane(StandardMaterial { base_color: RED, metallic: 1.0, metallic_roughness_map, ..matt() }, wide());
    let picture = stage.picture();
    picture.assert_shows(-1.0, 0.0, RED * 0.25 * 0.5);
    picture.assert_shows(1.0, 0.0, (RED * 0.96 + 0.16) * 0.5);
}

#[test]
fn occlusion_dims_ambient_light_and_not_the_sun() {
    let mut stage = lit_by(EVEN);
    let occlusion_map = stage.strip(ColorSpace::Linear, &[[0, 255, 255, 255], [255, 0, 0, 0]]);
    stage.pane(StandardMaterial { occlusion_map, occlusion_strength: 0.8, ..matt() }, wide());
    let picture = stage.picture();
    picture.assert_shows(-1.0, 0.0, WHITE * 0.1);
    picture.assert_shows(1.0, 0.0, WHITE * 0.5);

    stage.scene.set_lighting(HEAD_ON).unwrap();
    stage.picture().assert_shows(-1.0, 0.0, WHITE * 0.97 * 0.5);
}

#[test]
fn emission_shows_in_the_dark() {
    let mut stage = lit_by(DARK);
    let emissive_map = stage.strip(ColorSpace::Srgb, &[[255, 0, 0, 255], [0, 0, 255, 255]]);
    stage.pane(StandardMaterial { emissive: Vec3::new(0.5, 1.0, 1.0), emissive_map, ..matt() }, wide());
    let picture = stage.picture();
    picture.assert_shows(-1.0, 0.0, RED * 0.5);
    picture.assert_shows(1.0, 0.0, BLUE);
}

#[test]
fn a_normal_map_leans_right_with_red_and_up_with_green_with_or_without_tangents() {
    let given = MeshData::rectangle(Vec2::ONE);
    let meshes =
        [MeshData { tangents: Vec::new(), ..given.clone() }, MeshData { normals: Vec::new(), ..given.clone() }, given];
    for (mesh, mirror) in meshes.iter().flat_map(|mesh| [(mesh, 1.0), (mesh, -1.0)]) {
        let mut stage = Stage::new();
        let normal_map = stage.strip(ColorSpace::Linear, &[[218, 128, 218, 255], [128, 218, 218, 255]]);
        let (mesh, material) = (stage.mesh(mesh.clone()), stage.material(StandardMaterial { normal_map, ..matt() }));
        stage.place(mesh, material, scaled(mirror, 1.0, 1.0) * wide());
        for (to_sun, lit_x) in [(Vec3::X * mirror, -mirror), (Vec3::Y, mirror)] {
            stage.scene.set_lighting(Lighting { sun_direction: -to_sun, ..HEAD_ON }).unwrap();
            let picture = stage.picture();
            picture.assert_shows(lit_x, 0.0, WHITE * 0.345);
            picture.assert_shows(-lit_x, 0.0, BLACK);
        }
    }
}

#[test]
fn normals_stay_upright_on_a_stretched_or_tiny_object() {
    let reference = |stage: &mut Stage, mesh, transform| {
        let (mesh, white) = (stage.mesh(mesh), stage.material(matt()));
        stage.place(mesh, white, transform);
        stage.picture()
    };
    let turned = Affine3A::from_quat(Quat::from_scaled_axis(Vec3::new(0.5, 0.7, 0.0)));
    let cube = MeshData::cuboid(Vec3::ONE);
    let flat_shaded =
        reference(&mut Stage::new(), MeshData { normals: Vec::new(), ..cube.clone() }, scaled(4.0, 1.5, 0.3) * turned);
    let stretched = reference(&mut Stage::new(), cube, scaled(4.0, 1.5, 0.3) * turned);
    let shrunk = reference(
        &mut Stage::new(),
        MeshData::cuboid(Vec3::splat(2f32.powi(40))),
        scaled(4.0, 1.5, 0.3) * turned * Affine3A::from_scale(Vec3::splat(2f32.powi(-40))),
    );
    assert!(stretched.coverage() > 1000);
    assert_eq!((stretched.differences(&flat_shaded), stretched.differences(&shrunk)), (0, 0));
}

#[test]
fn a_mask_cuts_holes_in_colour_and_depth() {
    let mut stage = Stage::new();
    let base_color_map = stage.strip(ColorSpace::Srgb, &[[255, 0, 0, 100], [255, 0, 0, 150]]);
    stage.pane(StandardMaterial { base_color_map, alpha: AlphaMode::Mask(0.5), ..unlit(WHITE) }, wide());
    stage.pane(unlit(GREEN), at(0.0, 0.0, -1.0) * wide());
    let picture = stage.picture();
    picture.assert_shows(-1.0, 0.0, GREEN);
    picture.assert_shows(1.0, 0.0, RED);
}

#[test]
fn only_a_double_sided_back_is_drawn_and_it_is_lit_as_a_front() {
    let mut stage = lit_by(HEAD_ON);
    let turned = Affine3A::from_rotation_y(PI);
    stage.pane(matt(), at(-2.0, 0.0, 0.0) * turned);
    stage.pane(StandardMaterial { double_sided: true, ..matt() }, turned);
    stage.pane(StandardMaterial { double_sided: true, ..matt() }, at(2.0, 0.0, 0.0) * turned * scaled(-1.0, 1.0, 1.0));
    let picture = stage.picture();
    picture.assert_shows(-2.0, 0.0, BLACK);
    picture.assert_shows(0.0, 0.0, WHITE * 0.97 * 0.5);
    picture.assert_shows(2.0, 0.0, WHITE * 0.97 * 0.5);
}

#[test]
fn a_fine_pattern_seen_from_afar_averages_out() {
    let mut stage = Stage::new();
    let checks: Vec<_> = (0..512 * 512)
        .flat_map(|index| if (index + index / 512) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] })
        .collect();
    let texture = stage.scene.add_texture(&TextureData::new(512, 512, ColorSpace::Srgb, &checks).unwrap()).unwrap();
    // Without filtering inside a level, only the mipmaps can make it grey.
    let sampler = Sampler { minify: wgpu::FilterMode::Nearest, ..Default::default() };
    stage.pane(
        StandardMaterial { base_color_map: Some(TextureBinding { sampler, ..texture.into() }), ..unlit(WHITE) },
        scaled(3.3, 3.3, 1.0),
    );
    let picture = stage.picture();
    (-10i8..10).for_each(|step| picture.assert_shows(f32::from(step) / 10.0, 0.3, WHITE * 0.5));
}

#[test]
fn samplers_repeat_mirror_and_clamp() {
    let mut stage = Stage::new();
    let strip = stage.strip(ColorSpace::Srgb, &[[255, 0, 0, 255], [0, 0, 255, 255]]).unwrap();
    let mut twice = MeshData::rectangle(Vec2::new(4.0, 1.0));
    twice.uvs.iter_mut().for_each(|uv| uv.x *= 2.0);
    let (twice, rows) = (
        stage.mesh(twice),
        [(Wrap::Repeat, 2.0, [RED, BLUE]), (Wrap::Mirror, 0.0, [BLUE, RED]), (Wrap::Clamp, -2.0, [BLUE, BLUE])],
    );
    for (wrap, y, _) in rows {
        let base_color_map = Some(TextureBinding { sampler: Sampler { wrap: [wrap; 2], ..strip.sampler }, ..strip });
        let material = stage.material(StandardMaterial { base_color_map, ..unlit(WHITE) });
        stage.place(twice, material, at(0.0, y, 0.0));
    }
    let picture = stage.picture();
    for (_, y, [left, right]) in rows {
        picture.assert_shows(0.5, y, left);
        picture.assert_shows(1.5, y, right);
    }
}

#[test]
fn textures_of_one_size_share_a_draw_and_survive_the_reuse_of_their_pages() {
    let mut stage = Stage::new();
    let mut panes = Vec::new();
    // Four of these fill a page, and then pages double.
    for (round, x) in (0..3).flat_map(|round| (-3i8..4).map(move |x| (round, x))) {
        let color = [(x + 3) as u8 * 40, round * 100, 255, 255];
        let data = TextureData::new(128, 96, ColorSpace::Srgb, &color.repeat(128 * 96)).unwrap();
        let texture = stage.scene.add_texture(&data).unwrap();
        let pane = stage.pane(
            StandardMaterial { base_color_map: Some(texture.into()), ..unlit(WHITE) },
            at(x.into(), round.into(), 0.0),
        );
        panes.push((pane, texture, x, round, color));
        if x == 3 {
            let picture = stage.picture();
            panes
                .iter()
                .for_each(|&(_, _, x, y, color)| picture.assert_shows(x.into(), y.into(), linear(color).extend(1.0)));
            assert!(stage.draws_of("opaque") <= 3);
            for (pane, texture, ..) in panes.drain(..5) {
                let material = stage.scene.object(pane).unwrap().material;
                stage
                    .scene
                    .remove(pane)
                    .and(stage.scene.remove_material(material))
                    .and(stage.scene.remove_texture(texture))
                    .unwrap();
            }
        }
    }
}
