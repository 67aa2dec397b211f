//! Assets from other threads, changes of assets, and memory.

use std::time::{Duration, Instant};

use crate::custom_materials::{flat, plain};
use crate::shadows::{assert_shadow, sunlit_wall};
use crate::stage::*;

const BUDGET: usize = 1 << 20;

fn budgeted_stage() -> (Stage, SceneEditor) {
    let mut stage = Stage::new();
    stage.scene.set_upload_budget(BUDGET as u64);
    stage.process.settings.missing_pipelines = MissingPipelines::Wait;
    let editor = stage.scene.editor();
    (stage, editor)
}

fn filled(side: u32, color: Vec4) -> TextureData {
    let texel = color.to_array().map(|it| (it * 255.0) as u8);
    TextureData::new(side, side, ColorSpace::Srgb, &texel.repeat((side * side) as usize)).unwrap()
}

fn showing(texture: TextureHandle) -> StandardMaterial {
    StandardMaterial { base_color_map: Some(texture.into()), ..unlit(WHITE) }
}

/// Draws until a fence is passed, and returns what the middle showed in each frame.
fn frames_until_sent(stage: &mut Stage, editor: &SceneEditor) -> Vec<Vec4> {
    let (fence, mut shown) = (editor.fence().unwrap(), Vec::new());
    while !fence.is_passed() {
        shown.push(stage.picture().color_at(0.0, 0.0).round().extend(1.0));
        assert!(stage.process.stats().asset_bytes <= BUDGET && shown.len() < 99);
        assert_eq!(stage.process.stats().commit.refused, []);
    }
    shown
}

#[track_caller]
fn assert_changes_at_last(shown: &[Vec4], from: Vec4, to: Vec4) {
    let (last, earlier) = shown.split_last().unwrap();
    assert!(earlier.len() >= 3 && earlier.iter().all(|&it| it == from) && *last == to, "{shown:?}");
}

#[test]
fn an_object_appears_whole_once_its_data_is_there_and_holds_up_no_other_edit() {
    let (mut stage, editor) = budgeted_stage();
    let mover = stage.pane(unlit(RED), at(-3.0, 0.0, 0.0));
    stage.render();
    let (mesh, texture) =
        (editor.add_mesh(&MeshData::sphere(2.0, 256)).unwrap(), editor.add_texture(&filled(1024, GREEN)).unwrap());
    let material = editor.add_material(showing(texture)).unwrap();
    let object = editor.insert(Object::new(mesh, material, Affine3A::IDENTITY)).unwrap();
    editor.set_transform(mover, at(3.0, 0.0, 0.0)).unwrap();
    stage.picture().assert_shows(3.0, 0.0, RED);
    let all = [Streamed::from(mesh), texture.into(), material.into(), object.into()];
    assert!(all.iter().all(|&it| !stage.scene.is_resident(it)));
    assert_eq!(stage.process.why_not_drawn(&stage.scene, &stage.view, object), Ok(Some(NotDrawn::NotResident)));
    assert!(stage.scene.memory().in_transit > 5_000_000);

    assert_changes_at_last(&frames_until_sent(&mut stage, &editor), BLACK, GREEN);
    assert!(all.iter().all(|&it| stage.scene.is_resident(it)));
}

#[test]
fn sets_and_levels_wait_for_what_they_are_made_of() {
    let (mut stage, editor) = budgeted_stage();
    let green = stage.material(unlit(GREEN));
    stage.render();
    let mesh = editor.add_mesh(&MeshData::sphere(2.0, 400)).unwrap();
    stage.scene.commit();
    let geometry = stage.scene.add_instances(mesh, &[Placement::at(Vec3::ZERO)]).unwrap();
    let levels = stage.scene.add_levels(&[Level { geometry, least_size: 0.0 }]).unwrap();
    stage.place(levels, green, Affine3A::IDENTITY);
    assert_changes_at_last(&frames_until_sent(&mut stage, &editor), BLACK, GREEN);
}

#[test]
fn a_streamed_object_waits_for_its_pipelines_and_the_frame_does_not() {
    let mut stage = Stage::new();
    let (editor, material) = (stage.scene.editor(), plain(GREEN, flat()));
    stage.render();
    let object =
        editor.insert(Object::new(stage.square, editor.add_material(material).unwrap(), Affine3A::IDENTITY)).unwrap();
    assert_eq!(stage.picture().coverage(), 0);
    let (started, fence) = (Instant::now(), editor.fence().unwrap());
    while !fence.is_passed() {
        assert!(stage.render().pipelines_compiled == 0 && started.elapsed() < Duration::from_secs(120));
    }
    assert!(stage.scene.is_resident(object));
    stage.picture().assert_shows(0.0, 0.0, GREEN);
}

#[test]
fn further_edits_of_an_asset_on_its_way_stay_within_the_budget() {
    let (mut stage, editor) = budgeted_stage();
    stage.render();
    let (mut image, middle) = (filled(1024, RED), Rect::new(480, 480, 64, 64));
    let texture = editor.add_texture(&filled(1024, BLUE)).unwrap();
    let material = editor.add_material(showing(texture)).unwrap();
    editor.insert(Object::new(stage.square, material, scaled(90.0, 90.0, 1.0))).unwrap();
    for (before, color) in [(BLACK, GREEN), (GREEN, WHITE)] {
        editor.replace_texture(texture, &filled(2048, BLUE)).and(editor.replace_texture(texture, &image)).unwrap();
        image.paint(middle, &color.to_array().map(|it| it as u8 * 255).repeat(64 * 64)).unwrap();
        editor.update_texture(texture, &image, middle).unwrap();
        let shown = frames_until_sent(&mut stage, &editor);
        assert_changes_at_last(&shown, before, color);
        assert!(shown.len() < 9, "what was superseded is not sent");
    }
}

#[test]
fn a_held_back_object_appears_at_once_with_a_placeholder_and_dropped_frames_pass_no_fence() {
    let (mut stage, editor) = budgeted_stage();
    let material = editor.add_material(showing(editor.add_texture(&filled(1024, GREEN)).unwrap())).unwrap();
    editor.insert(Object::new(stage.square, material, Affine3A::IDENTITY)).unwrap();
    let fence = editor.fence().unwrap();
    (0..20).for_each(|_| drop(stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view))));
    assert!(stage.render().asset_bytes < 2 * BUDGET && !fence.is_passed());
    stage.scene.replace_material(material, unlit(RED)).unwrap();
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn the_old_texture_or_mesh_shows_until_the_new_one_is_there() {
    let (mut stage, editor) = budgeted_stage();
    let [texture, neighbour] = [RED, BLUE].map(|color| stage.scene.add_texture(&filled(4, color)).unwrap());
    stage.pane(showing(texture), Affine3A::IDENTITY);
    stage.pane(showing(neighbour), at(2.0, 0.0, 0.0));
    stage.render();
    editor.replace_texture(texture, &filled(1024, GREEN)).unwrap();
    assert_changes_at_last(&frames_until_sent(&mut stage, &editor), RED, GREEN);
    stage.scene.replace_texture(texture, &filled(4, WHITE)).unwrap();
    let picture = stage.picture();
    picture.assert_shows(0.0, 0.0, WHITE);
    picture.assert_shows(2.0, 0.0, BLUE);

    let ball = MeshData::sphere(0.5, 400);
    editor.replace_mesh(stage.square, &MeshData { colors: vec![RED; ball.positions.len()], ..ball }).unwrap();
    assert_changes_at_last(&frames_until_sent(&mut stage, &editor), WHITE, RED);
}

#[test]
fn an_object_that_has_appeared_never_vanishes_and_the_last_edit_wins() {
    let (mut stage, editor) = budgeted_stage();
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    stage.render();
    let [green, blue] = [GREEN, BLUE].map(|color| editor.add_texture(&filled(1024, color)).unwrap());
    let material = editor.add_material(showing(green)).unwrap();
    editor.queue(move |scene| scene.set_material(pane, material)).unwrap();
    stage.picture().assert_shows(0.0, 0.0, GREEN);
    stage.scene.replace_material(material, showing(blue)).unwrap();
    stage.picture().assert_shows(0.0, 0.0, BLUE);

    editor.replace_texture(blue, &filled(1024, RED)).unwrap();
    stage.render();
    stage.scene.replace_texture(blue, &filled(2, WHITE)).unwrap();
    (0..8).for_each(|_| stage.picture().assert_shows(0.0, 0.0, WHITE));
}

#[test]
fn updating_a_part_sends_only_that_and_equals_a_new_texture_at_every_size() {
    let (mut stage, editor) = budgeted_stage();
    let mut data = TextureData::new(301, 200, ColorSpace::Srgb, &[255, 0, 0, 255].repeat(301 * 200)).unwrap();
    let texture = stage.scene.add_texture(&data).unwrap();
    for (x, size) in [(-1.5, 5.0), (2.0, 1.0), (3.0, 0.25), (3.5, 0.07)] {
        stage.pane(showing(texture), at(x, 0.0, 0.0) * scaled(size, size, 1.0));
    }
    let before = stage.picture();
    for (part, color) in [(Rect::new(33, 17, 60, 41), [0, 255, 0, 255]), (Rect::new(250, 170, 51, 30), [255; 4])] {
        data.paint(part, &color.repeat(part.size.element_product() as usize)).unwrap();
        editor.update_texture(texture, &data, part).unwrap();
        assert!((1..40_000).contains(&stage.render().asset_bytes));
    }
    let updated = stage.picture();
    stage.scene.replace_texture(texture, &data).unwrap();
    assert!(updated != before && updated == stage.picture());

    let update = |stage: &mut Stage, data, part| stage.scene.update_texture(texture, data, part).unwrap_err();
    assert!(matches!(
        update(&mut stage, &data, Rect::new(300, 0, 2, 1)),
        SceneError::Texture(TextureError::PartOutside { .. })
    ));
    assert_eq!(update(&mut stage, &filled(8, RED), Rect::new(0, 0, 1, 1)), TextureError::NotAlike.into());
}

#[test]
fn updated_vertices_and_masks_reach_the_picture_and_cached_shadows() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    let [mut mesh, second] = [(); 2].map(|()| MeshData::rectangle(Vec2::splat(2.0)));
    mesh.indices.extend(second.indices.iter().map(|index| index + 4));
    mesh.positions.extend(&second.positions);
    mesh.uvs.extend(&second.uvs);
    (mesh.normals, mesh.tangents) = Default::default();
    let mut mask = filled(4, RED);
    let (geometry, texture) = (stage.mesh(mesh.clone()), stage.scene.add_texture(&mask).unwrap());
    let material = stage.material(StandardMaterial { alpha: AlphaMode::Mask(0.5), ..showing(texture) });
    stage.place(geometry, material, at(-2.0, 20.0, 3.0));
    assert_shadow(&stage.picture(), &[], &[(1.0, 0.0)]);

    mesh.positions[4..].iter_mut().for_each(|position| position.y -= 20.0);
    stage.scene.update_mesh(geometry, &mesh, MeshPart { vertices: 4..8, ..Default::default() }).unwrap();
    let picture = stage.picture();
    assert_eq!(stage.process.stats().asset_bytes, 4 * 44);
    picture.assert_shows(-2.0, 0.0, RED);
    assert_shadow(&picture, &[(1.0, 0.5), (1.0, -0.5)], &[]);

    mask.paint(Rect::new(0, 0, 4, 2), &[0; 32]).unwrap();
    stage.scene.update_texture(texture, &mask, Rect::new(0, 0, 4, 2)).unwrap();
    assert_shadow(&stage.picture(), &[(1.0, -0.5)], &[(1.0, 0.5)]);
    mesh.indices[6..].fill(0);
    stage.scene.update_mesh(geometry, &mesh, MeshPart { indices: 6..12, ..Default::default() }).unwrap();
    assert_shadow(&stage.picture(), &[], &[(1.0, -0.5)]);

    let mut update =
        |mesh, vertices| stage.scene.update_mesh(geometry, mesh, MeshPart { vertices, ..Default::default() });
    assert!(matches!(update(&mesh, 5..9), Err(SceneError::Mesh(MeshError::PartOutside { .. }))));
    assert_eq!(update(&second, 0..1), Err(MeshError::NotAlike.into()));
}

#[test]
fn a_dropped_frame_loses_no_data_and_its_data_overwrites_nothing_later() {
    let mut stage = Stage::new();
    let texture = stage.scene.add_texture(&filled(4, RED)).unwrap();
    stage.pane(showing(texture), Affine3A::IDENTITY);
    let lost: Vec<_> = stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap().collect();
    stage.scene.update_texture(texture, &filled(4, GREEN), Rect::new(0, 0, 4, 4)).unwrap();
    stage.render();
    drop(lost);
    stage.picture().assert_shows(0.0, 0.0, GREEN);
}

#[test]
fn memory_is_reused_and_returned_even_if_assets_go_before_they_arrive() {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let (editor, image, ball) = (stage.scene.editor(), filled(512, RED), MeshData::sphere(1.0, 300));
    let morphing = MeshData {
        morph_targets: vec![MorphTarget { positions: ball.positions.clone(), ..Default::default() }],
        ..ball.clone()
    };
    let settled = |stage: &mut Stage| {
        (0..3).for_each(|_| _ = stage.render());
        stage.scene.memory()
    };
    let (mut peaks, mut ends) = (Vec::new(), vec![settled(&mut stage)]);
    for frames in [40, 0, 3, 40] {
        let meshes = [&ball, &morphing, &ball].map(|mesh| editor.add_mesh(mesh).unwrap());
        let textures = [(); 4].map(|()| editor.add_texture(&image).unwrap());
        let set = editor.add_instances(meshes[0], &vec![Placement::at(Vec3::ZERO); 50_000]).unwrap();
        editor.replace_texture(textures[0], &image).and(editor.replace_mesh(meshes[2], &ball)).unwrap();
        (0..frames).for_each(|_| _ = stage.render());
        peaks.push(stage.scene.memory());
        [set].into_iter().chain(meshes).try_for_each(|mesh| editor.remove_geometry(mesh)).unwrap();
        textures.into_iter().try_for_each(|texture| editor.remove_texture(texture)).unwrap();
        assert_eq!(stage.scene.commit().refused, []);
        ends.push(settled(&mut stage));
    }
    assert_eq!((peaks[0].textures.used, peaks[0].instances, peaks[0].in_transit), (4 * 1_398_100, 1_400_000, 0));
    assert_eq!(peaks[0], peaks[3]);
    assert!(ends.iter().all(|&end| end == ends[0]), "{ends:#?}");
}

#[test]
fn a_fence_is_passed_when_its_scene_goes() {
    let (stage, editor) = budgeted_stage();
    let fence = editor.fence().unwrap();
    assert!(!fence.wait(Duration::from_millis(1)));
    drop(stage);
    assert!(fence.is_passed());
    assert_eq!(editor.fence().unwrap_err(), SceneError::SceneDropped);
}
