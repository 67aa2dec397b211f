//! Occluders spare a view work, and change nothing in its picture.

use fastrand::Rng;

use crate::custom_materials::{flat, plain};
use crate::shadows::{assert_shadow, sunlit_wall};
use crate::stage::*;

fn make_occluders(stage: &mut Stage) {
    let square = MeshData::rectangle(Vec2::ONE);
    stage.scene.set_occluder(stage.square, Some(Occluder::mesh(&square.positions, &square.indices).unwrap())).unwrap();
    stage
        .scene
        .set_occluder(stage.cube, Some(Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::ONE))))
        .unwrap();
}

/// Returns the picture, and how many objects occlusion has spared it.
#[track_caller]
fn same_picture_either_way(stage: &mut Stage) -> (Picture, usize) {
    let [(without, all), (with, some)] = [false, true].map(|occlusion| {
        stage.view.occlusion = occlusion;
        (stage.picture(), stage.process.stats().visible)
    });
    assert!(with == without, "{} pixels differ", with.differences(&without));
    (with, all - some)
}

#[test]
fn random_scenes_and_camera_cuts_give_the_same_picture_with_it_as_without() {
    let (mut rng, mut spared) = (Rng::with_seed(1), 0);
    for mut stage in both_recipes() {
        make_occluders(&mut stage);
        stage.scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() }).unwrap();
        let ball = stage.mesh(MeshData::sphere(0.5, 6));
        for index in 0..600 {
            let (geometry, size) =
                [(stage.cube, 14.0), (stage.square, 30.0)].get(index % 25).copied().unwrap_or((ball, 1.5));
            let color = any_point(&mut rng, 1.0).abs().extend(if rng.u8(..6) == 0 { 0.5 } else { 1.0 });
            let material = stage.material(StandardMaterial { shading: Shading::Lit, ..unlit(color) });
            let (scale, place) = (any_point(&mut rng, size), any_point(&mut rng, 20.0));
            stage.place(
                geometry,
                material,
                Affine3A::from_scale_rotation_translation(scale, any_rotation(&mut rng), place),
            );
        }
        for _ in 0..25 {
            let scale = Vec3::new(if rng.bool() { 1.0 } else { -1.0 }, 1.0, 1.0);
            let transform =
                Camera::looking_at(any_point(&mut rng, 20.0), Vec3::ZERO).transform * Affine3A::from_scale(scale);
            let projection = match rng.u8(..3) {
                0 => Projection::Orthographic { height: 20.0, near: 0.0, far: 80.0 },
                1 => Projection::Perspective { vertical_fov: 1.6, near: 3.0, far: 50.0 },
                _ => Projection::default(),
            };
            stage.view.camera = Camera { transform, projection };
            let normal = transform.transform_vector3(any_point(&mut rng, 0.5) - Vec3::Z);
            stage.view.clip_plane =
                (rng.u8(..4) == 0).then(|| Plane { point: transform.transform_point3(Vec3::Z * -5.0), normal });
            spared += same_picture_either_way(&mut stage).1;
        }
    }
    assert!(spared > 2000, "{spared} objects are too few to test anything");
}

/// A wall, and a green ball behind it.
fn wall_and_ball() -> (Stage, ObjectHandle, ObjectHandle) {
    let mut stage = Stage::new();
    let (ball, green) = (stage.mesh(MeshData::sphere(1.0, 12)), stage.material(unlit(GREEN)));
    let (wall, ball) = (stage.pane(unlit(RED), scaled(6.0, 6.0, 1.0)), stage.place(ball, green, at(0.0, 0.0, -5.0)));
    make_occluders(&mut stage);
    (stage, wall, ball)
}

#[test]
fn only_an_object_that_is_drawn_and_solid_hides_anything() {
    type Edit = fn(&mut Stage, ObjectHandle) -> Result<(), SceneError>;
    fn with(stage: &mut Stage, wall: ObjectHandle, material: impl Into<Material>) -> Result<(), SceneError> {
        stage.scene.replace_material(stage.scene.object(wall)?.material, material)
    }
    let edits: [Edit; 9] = [
        |stage, wall| stage.scene.set_visible(wall, false),
        |stage, wall| stage.scene.set_casting(wall, Casting::ShadowOnly),
        |stage, wall| stage.scene.set_layers(wall, Layers::NONE),
        |stage, wall| stage.scene.set_transform(wall, Affine3A::from_rotation_y(3.0) * scaled(6.0, 6.0, 1.0)),
        |stage, wall| with(stage, wall, unlit(RED.with_w(0.5))),
        |stage, wall| with(stage, wall, StandardMaterial { alpha: AlphaMode::Mask(0.5), ..unlit(RED.with_w(0.0)) }),
        |stage, wall| with(stage, wall, StandardMaterial { refraction: Some(Default::default()), ..matt() }),
        |stage, _| stage.scene.replace_mesh(stage.square, &MeshData::rectangle(Vec2::splat(0.1))),
        |stage, wall| {
            let levels = stage.scene.add_levels(&[Level { geometry: stage.square, least_size: 50.0 }])?;
            stage.scene.set_geometry(wall, levels)
        },
    ];
    for (number, edit) in edits.into_iter().enumerate() {
        let (mut stage, wall, ball) = wall_and_ball();
        assert_eq!(same_picture_either_way(&mut stage).1, 1);
        assert_eq!(stage.process.why_not_drawn(&stage.scene, &stage.view, ball), Ok(Some(NotDrawn::Occluded)));
        edit(&mut stage, wall).unwrap();
        assert_eq!(same_picture_either_way(&mut stage).1, 0, "edit {number}");
    }
}

#[test]
fn what_is_drawn_through_walls_is_never_hidden() {
    let depth = DepthStencil { compare: wgpu::CompareFunction::Always, write: false, ..Default::default() };
    let x_ray = plain(BLUE, CustomMaterialDescriptor { depth, priority: 1, ..flat() });
    let mut stage = Stage::new();
    stage.pane(unlit(RED), scaled(7.0, 7.0, 1.0));
    // One is there before the scene has occluders, one comes after, and one changes its material.
    stage.pane(x_ray.clone(), at(-2.0, 0.0, -5.0));
    let changed = stage.pane(unlit(GREEN), at(2.0, 0.0, -5.0));
    stage.render();
    make_occluders(&mut stage);
    stage.pane(x_ray.clone(), at(0.0, 0.0, -5.0));
    assert_eq!(same_picture_either_way(&mut stage).1, 1);
    stage.scene.replace_material(stage.scene.object(changed).unwrap().material, x_ray).unwrap();
    let (set, mut lines) = (LineSet::new(&mut stage.scene).unwrap(), Lines::default());
    lines.line(
        Vec3::new(-1.0, 2.0, -5.0),
        Vec3::new(1.0, 2.0, -5.0),
        Pen { tests_depth: false, width: 5.0, ..Pen::new(Vec3::Y) },
    );
    set.keep(&mut stage.scene, &lines).unwrap();

    let (picture, _) = same_picture_either_way(&mut stage);
    [-2.0, 0.0, 2.0].into_iter().for_each(|x| picture.assert_shows(x, 0.0, BLUE));
    picture.assert_shows(0.0, 2.0, GREEN);
}

#[test]
fn what_the_camera_cannot_see_still_casts_its_shadow() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    let caster = stage.pane(matt(), at(-2.0, 0.0, 3.0) * scaled(2.0, 2.0, 1.0));
    let screen = stage.pane(unlit(RED), at(-2.0, 0.0, 4.0) * scaled(3.0, 3.0, 1.0));
    stage.scene.set_casting(screen, Casting::NoShadow).unwrap();
    make_occluders(&mut stage);
    assert_shadow(&same_picture_either_way(&mut stage).0, &[(1.0, 0.0)], &[(2.4, 0.0)]);
    assert!(!stage.drawn_by("opaque").contains(&caster));
}

#[test]
fn a_mirror_shows_what_is_hidden_from_the_camera() {
    let (mut stage, _, _) = wall_and_ball();
    let mirror = Mirror::default().on(StandardMaterial { metallic: 1.0, roughness: 0.0, ..Default::default() });
    stage.pane(mirror, at(7.0, 0.0, -5.0) * Affine3A::from_rotation_y(-0.93) * scaled(9.0, 9.0, 1.0));
    stage.view.camera = Camera::looking_at(Vec3::Z * 18.0, Vec3::X * 6.0);
    let (picture, spared) = same_picture_either_way(&mut stage);
    assert_eq!(spared, 1);
    assert!(picture.pixels().iter().filter(|pixel| pixel[1] > 200 && pixel[0] < 50).count() > 20);
}

#[test]
fn a_solid_that_the_near_plane_cuts_open_hides_nothing_though_its_occluder_is_whole() {
    let (mut stage, wall, _) = wall_and_ball();
    let core = Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::splat(0.8)));
    stage.scene.set_occluder(stage.cube, Some(core)).and(stage.scene.set_geometry(wall, stage.cube)).unwrap();
    for (z, spared) in [(7.9, 1), (8.1, 0)] {
        stage.scene.set_transform(wall, at(0.0, 0.0, z) * scaled(6.0, 6.0, 4.0)).unwrap();
        assert_eq!(same_picture_either_way(&mut stage).1, spared);
    }
}

#[test]
fn an_instance_set_loses_its_occluder_with_its_mesh_and_a_streamed_mesh_brings_its_own() {
    let (mut stage, wall, _) = wall_and_ball();
    let set = stage.scene.add_instances(stage.square, &[Placement::at(Vec3::ZERO)]).unwrap();
    let occluder = || Some(Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::new(0.9, 0.9, 0.0))));
    stage.scene.set_occluder(set, occluder()).and(stage.scene.set_geometry(wall, set)).unwrap();
    assert_eq!(same_picture_either_way(&mut stage).1, 1);
    stage.scene.replace_mesh(stage.square, &MeshData::rectangle(Vec2::splat(0.1))).unwrap();
    assert_eq!(same_picture_either_way(&mut stage).1, 0);

    let (editor, square) = (stage.scene.editor(), stage.square);
    stage.scene.set_geometry(wall, square).unwrap();
    editor.replace_mesh(square, &MeshData::sphere(0.7, 500)).and(editor.set_occluder(square, occluder())).unwrap();
    assert_eq!(same_picture_either_way(&mut stage).1, 0);
    (0..5).for_each(|_| _ = stage.render());
    assert_eq!(same_picture_either_way(&mut stage).1, 1);
}

#[test]
fn a_view_that_is_drawn_on_change_notices_that_an_occluder_has_gone() {
    let (mut stage, wall, _) = wall_and_ball();
    stage.view.refresh = Refresh::on_change();
    assert_eq!([stage.render().views, stage.render().views], [1, 0]);
    stage.scene.remove(wall).unwrap();
    stage.picture().assert_shows(0.0, 0.0, GREEN);
}
