//! Materials, textures and lights.

use std::f32::consts::{FRAC_PI_2, PI};

use super::*;

const ACROSS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];

fn with_material(material: Value) -> File {
    let mut file = File::square().with("/materials/0", material);
    file.attribute("NORMAL", &[[0f32, 0.0, 1.0]; 4], F32, "VEC3");
    file.attribute("TEXCOORD_0", &ACROSS, F32, "VEC2");
    file
}

fn lit_by(file: &File, lighting: Lighting) -> Picture {
    let mut app = file.spawn().0;
    app.world.scene.set_lighting(lighting).unwrap();
    app_picture(&mut app)
}

#[test]
fn each_texture_has_its_own_uv_set_transform_and_wrapping() {
    let mut file = with_material(
        json!({ "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 1] }, "emissiveFactor": [1, 1, 1] }),
    );
    let index = file.texture(&[[255, 0, 0, 255], [0, 255, 0, 255]]);
    ["TEXCOORD_1", "TEXCOORD_3"].into_iter().for_each(|set| {
        file.attribute(set, &ACROSS.map(|[u, v]| [v, u].map(|it| it as u8 * 255)), U8, "VEC2")["normalized"] =
            true.into()
    });
    let moved = |transform| json!({ "index": index, "extensions": { "KHR_texture_transform": transform } });
    // The top left, top right and bottom left quarters.
    let cases = [
        (json!({ "index": index }), 10497, [RED, GREEN, RED]),
        (json!({ "index": index, "texCoord": 1 }), 10497, [RED, RED, GREEN]),
        (moved(json!({ "texCoord": 3 })), 10497, [RED, RED, GREEN]),
        (moved(json!({ "rotation": FRAC_PI_2 })), 33071, [RED, RED, GREEN]),
        (moved(json!({ "offset": [1, 0] })), 10497, [RED, GREEN, RED]),
        (moved(json!({ "offset": [1, 0] })), 33071, [GREEN; 3]),
        (moved(json!({ "offset": [1, 0] })), 33648, [GREEN, RED, GREEN]),
        (moved(json!({ "scale": [0.4, 1] })), 10497, [RED; 3]),
    ];
    for (texture, wrap, colors) in cases {
        let picture = lit_by(
            &file.clone().with("/materials/0/emissiveTexture", texture).with("/samplers/0/wrapS", wrap.into()),
            DARK,
        );
        [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5)]
            .into_iter()
            .zip(colors)
            .for_each(|((x, y), color)| picture.assert_shows(x, y, color));
    }
}

#[test]
fn alpha_modes_vertex_colours_sides_and_emissive_strength_count() {
    let faint = File::square().with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([1, 1, 1, 0.4]));
    let mut colored = faint.clone();
    colored.attribute("COLOR_0", &[[0, u16::MAX, 0]; 4], U16, "VEC3")["normalized"] = true.into();
    let turned = File::square().with("/nodes/0/rotation", json!([0, 1, 0, 0]));
    let masked = faint.clone().with("/materials/0/alphaMode", "MASK".into());
    let glowing = json!({ "emissiveFactor": [0, 0, 0.1], "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 5 } } });
    let cases = [
        (faint.clone(), WHITE),
        (faint.with("/materials/0/alphaMode", "BLEND".into()), WHITE * 0.4),
        (masked.clone(), BLACK),
        (masked.with("/materials/0/alphaCutoff", json!(0.3)), WHITE),
        (colored, GREEN),
        (turned.clone(), BLACK),
        (turned.with("/materials/0/doubleSided", true.into()), RED),
        (File::square().with("/nodes/0/scale", json!([-1, 1, 1])), RED),
        (with_material(glowing), BLUE / 2.0),
    ];
    cases.into_iter().for_each(|(file, color)| lit_by(&file, DARK).assert_shows(0.0, 0.0, color));
}

#[test]
fn generated_tangents_equal_given_ones_even_where_uvs_are_mirrored() {
    let mut file =
        with_material(json!({ "pbrMetallicRoughness": { "metallicFactor": 0 }, "normalTexture": { "index": 0 } }));
    file.texture(&[[190, 190, 220, 255]]);
    let sun = |x, y| Lighting { sun_direction: Vec3::new(x, y, -1.0), sun: Vec3::splat(2.0), ..DARK };
    for (uvs, tangent) in [(ACROSS, [1f32, 0.0, 0.0, 1.0]), (ACROSS.map(|[u, v]| [-u, v]), [-1.0, 0.0, 0.0, -1.0])] {
        file.attribute("TEXCOORD_0", &uvs, F32, "VEC2");
        let mut given = file.clone();
        given.attribute("TANGENT", &[tangent; 4], F32, "VEC4");
        let [facing, across] = [-1.0, 1.0].map(|y| lit_by(&file, sun(-tangent[0], y)));
        assert!(facing.color_at(0.0, 0.0).x > 1.5 * across.color_at(0.0, 0.0).x);
        assert_eq!(facing.differences(&lit_by(&given, sun(-tangent[0], -1.0))), 0);
    }
}

#[test]
fn a_huge_fan_with_flat_triangles_gets_its_tangents_in_time() {
    let mut file = with_material(json!({ "normalTexture": { "index": 0 } }));
    file.texture(&[[128, 128, 255, 255]]);
    let rim = (0..200_000).map(|corner| Vec2::from_angle((corner / 2) as f32 * 2.0 * PI / 99_999.0));
    let points = Vec::from_iter([Vec2::ZERO].into_iter().chain(rim));
    file.attribute("POSITION", &Vec::from_iter(points.iter().map(|it| it.extend(0.0))), F32, "VEC3");
    file.attribute("NORMAL", &vec![Vec3::Z; points.len()], F32, "VEC3");
    file.attribute("TEXCOORD_0", &points, F32, "VEC2");
    (file.primitive()["indices"], file.primitive()["mode"]) = (Value::Null, 6.into());
    let (app, _, root) = file.spawn();
    assert_eq!(app.world.instance(root).unwrap().triangles(), 199_999);
}

#[test]
fn lines_without_normals_show_their_colour_and_their_own_light() {
    let material = json!({ "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 1, 1] }, "emissiveFactor": [1, 0, 0] });
    let file = File::square().with("/materials/0", material).with("/meshes/0/primitives/0/mode", json!(1));
    assert!(lit_by(&file, DARK).pixels().contains(&[255, 0, 255, 255]));
}

#[test]
fn glass_absorbs_by_its_thickness_and_the_index_sets_what_is_mirrored() {
    let smooth = |color, extensions| {
        with_material(
            json!({ "pbrMetallicRoughness": { "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": 0 }, "extensions": extensions }),
        )
    };
    let volume = json!({ "thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0.1] });
    let glass = smooth(
        [1; 4],
        json!({ "KHR_materials_transmission": { "transmissionFactor": 1 }, "KHR_materials_ior": { "ior": 1 }, "KHR_materials_volume": volume }),
    );
    let (mut app, ..) = glass.with("/nodes/0/scale", json!([2, 2, 2])).spawn();
    app.view.background = WHITE;
    app.world.scene.set_lighting(DARK).unwrap();
    app_picture(&mut app).assert_shows(0.0, 0.0, Vec4::new(1.0, 0.25, 0.01, 1.0));

    for (ior, mirrored) in [(1.5, 0.04), (3.0, 0.25), (0.0, 1.0)] {
        let (mut app, ..) = smooth([0, 0, 0, 1], json!({ "KHR_materials_ior": { "ior": ior } })).spawn();
        app.world.scene.set_lighting(Lighting { sky: Vec3::ONE, ground: Vec3::ONE, ..DARK }).unwrap();
        for recipe in [Recipe::forward(), Recipe::deferred()] {
            process_of(&mut app).recipe = untoned(recipe);
            app_picture(&mut app).assert_shows(0.0, 0.0, WHITE * mirrored);
        }
    }
}

#[test]
fn lights_of_each_type_shine_as_the_sun_of_that_illuminance_does() {
    let mut file = with_material(json!({ "pbrMetallicRoughness": { "metallicFactor": 0 } }));
    let sunlit = lit_by(&file, Lighting { sun: Vec3::new(PI / 2.0, 0.0, 0.0), ..DARK }).color_at(0.0, 0.0).extend(1.0);
    let lamp = file.add("nodes", json!({ "translation": [0, 0, 2], "scale": [5, 5, 5], "extensions": { "KHR_lights_punctual": { "light": 0 } } }));
    let file = file.with("/scenes/0/nodes", json!([0, lamp]));
    let cases = [
        (json!({ "type": "directional", "intensity": PI / 2.0 }), 1.0),
        (json!({ "type": "point", "intensity": 2.0 * PI }), 0.6),
        (
            json!({ "type": "spot", "intensity": 2.0 * PI, "range": 100, "spot": { "innerConeAngle": 0.2, "outerConeAngle": 0.3 } }),
            0.0,
        ),
    ];
    for (mut light, share_in_corner) in cases {
        light["color"] = json!([1, 0, 0]);
        let picture = lit_by(&file.clone().with("/extensions/KHR_lights_punctual/lights", json!([light])), DARK);
        picture.assert_shows(0.0, 0.0, sunlit);
        assert!((picture.color_at(0.9, 0.9).x / sunlit.x - share_in_corner).abs() < 0.04, "{light}");
    }
}
