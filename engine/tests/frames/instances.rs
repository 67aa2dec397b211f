//! An instance set looks like the objects that it stands for.

use fastrand::Rng;

use crate::shadows::sunlit_wall;
use crate::stage::*;

#[test]
fn a_set_equals_its_copies_as_objects_in_every_pass() {
    let mut rng = Rng::with_seed(1);
    let copies = Vec::from_iter((0..40).map(|_| Placement {
        position: any_point(&mut rng, 3.0) * Vec3::new(1.0, 1.0, 0.2),
        rotation: any_rotation(&mut rng),
        scale: 0.3 + 0.5 * rng.f32(),
        tint: ((any_point(&mut rng, 255.0).abs().round()) / 255.0).extend(1.0),
    }));
    let places = [0.0, 0.5].map(|x| at(x, 0.0, 1.5) * Affine3A::from_rotation_z(0.3) * scaled(-1.0, 0.8, 1.0));
    for (mut together, mut apart) in both_recipes().into_iter().zip(both_recipes()) {
        let set = together.scene.add_instances(together.cube, &copies).unwrap();
        let one = [(set, Affine3A::IDENTITY, WHITE)];
        let many = Vec::from_iter(copies.iter().map(|it| {
            (
                apart.cube,
                Affine3A::from_scale_rotation_translation(Vec3::splat(it.scale), it.rotation, it.position),
                it.tint,
            )
        }));
        let [with_set, with_objects] = [(&mut together, &one[..]), (&mut apart, &many)].map(|(stage, parts)| {
            sunlit_wall(stage);
            stage.switch("motion blur", true);
            let material = stage.material(matt());
            let object = |&(geometry, own, tint)| Object { tint, ..Object::new(geometry, material, places[0] * own) };
            let objects = stage.scene.insert_many(parts.iter().map(object)).unwrap();
            let still = stage.picture();
            stage.scene.set_transforms(&objects, |index| places[1] * parts[index].1).unwrap();
            [still, stage.picture()]
        });
        assert_eq!(together.process.stats().visible, 2);
        for (found, expected) in with_set.iter().zip(&with_objects) {
            assert!(expected.coverage() > 8000 && found.differences(expected) < 30, "{}", found.differences(expected));
        }
    }
}

#[test]
fn objects_share_a_set_and_are_culled_picked_and_removed_as_wholes() {
    let mut stage = Stage::new();
    let before = stage.scene.memory();
    let row = stage.scene.add_instances(stage.square, &[-9.0, -2.0, 2.0].map(|x| Placement::at(Vec3::X * x))).unwrap();
    let white = stage.material(unlit(WHITE));
    let objects = [(2.0, RED), (0.0, GREEN), (40.0, BLUE)]
        .map(|(y, tint)| stage.scene.insert(Object { tint, ..Object::new(row, white, at(0.0, y, 0.0)) }).unwrap());
    stage.pane(unlit(BLUE), at(0.0, -2.0, 0.0));
    let picture = stage.picture();
    for (x, y, color) in [(-2.0, 2.0, RED), (2.0, 2.0, RED), (2.0, 0.0, GREEN), (0.0, 0.0, BLACK), (0.0, -2.0, BLUE)] {
        picture.assert_shows(x, y, color);
    }
    assert_eq!((stage.process.stats().visible, stage.scene.memory().instances), (3, 3 * 28));
    let pick = Picker::new(&GPU.device).pick(&mut stage.scene, &stage.view, glam::UVec2::new(96, 64));
    assert_eq!(pick.unwrap(), Some(objects[1]));
    let elsewhere = Camera { transform: at(50.0, 0.0, 10.0), ..stage.view.camera }.frustum(1.0).unwrap();
    stage.view.culler = Some(std::sync::Arc::new(elsewhere));
    assert_eq!(Picker::new(&GPU.device).pick(&mut stage.scene, &stage.view, glam::UVec2::new(96, 64)).unwrap(), None);
    stage.view.culler = None;

    // The new mesh is of another class, and reaches much farther.
    let long = MeshData { extras: vec![Vec::new()], ..MeshData::rectangle(Vec2::new(0.5, 90.0)) };
    stage.scene.replace_mesh(stage.square, &long).unwrap();
    stage.scene.remove_many(&objects[..2]).unwrap();
    stage.picture().assert_shows(2.0, 0.0, BLUE);
    stage.scene.remove(objects[2]).and(stage.scene.remove_geometry(row)).unwrap();
    stage.picture().assert_shows(2.0, 0.0, BLACK);
    assert_eq!(stage.scene.memory().instances, before.instances);
}

#[test]
fn empty_sets_draw_nothing_and_bad_ones_are_refused() {
    let mut stage = Stage::new();
    let (one, nothing, white) =
        (Placement::at(Vec3::ZERO), stage.mesh(MeshData::default()), stage.material(unlit(WHITE)));
    let sets =
        [(stage.cube, &[][..]), (nothing, &[one])].map(|(mesh, all)| stage.scene.add_instances(mesh, all).unwrap());
    sets.iter().for_each(|&set| _ = stage.place(set, white, Affine3A::IDENTITY));
    assert_eq!(stage.picture().coverage(), 0);

    let crowded =
        MeshData { extras: vec![Vec::new(); 4], second_uvs: vec![Vec2::ZERO; 4], ..MeshData::rectangle(Vec2::ONE) };
    let (scene, cube) = (&mut stage.scene, stage.cube);
    assert_eq!(scene.add_instances(cube, &[Placement::at(Vec3::NAN)]), Err(SceneError::OutOfRange("placement")));
    assert_eq!(scene.add_instances(sets[0], &[one]), Err(SceneError::WrongGeometry("a mesh")));
    assert!(matches!(scene.add_instances(cube, &[Placement { scale: -1.0, ..one }]), Err(SceneError::Instances(_))));
    assert!(matches!(scene.replace_mesh(cube, &crowded), Err(SceneError::Instances(_))));
    assert!(matches!(scene.remove_geometry(cube), Err(SceneError::InUse { .. })));
}

#[test]
fn sets_of_one_mesh_share_pages_and_reuse_each_others_places() {
    let (mut stage, mut rng) = (Stage::new(), Rng::with_seed(2));
    let white = stage.material(unlit(WHITE));
    // A set fills the start of a row of a grid.
    let place = |column: usize, row: usize| Vec3::new(column as f32 - 3.5, row as f32 - 3.5, 0.0);
    let mut rows: [Option<(GeometryHandle, ObjectHandle, usize)>; 8] = Default::default();
    for round in 0..30 {
        for row in [(); 3].map(|()| rng.usize(..8)) {
            if let Some((set, object, _)) = rows[row].take() {
                stage.scene.remove(object).and(stage.scene.remove_geometry(set)).unwrap();
            }
            let copies = Vec::from_iter((0..rng.usize(..=8)).map(|column| Placement::at(place(column, row))));
            let set = stage.scene.add_instances(stage.square, &copies).unwrap();
            rows[row] = Some((set, stage.place(set, white, Affine3A::IDENTITY), copies.len()));
        }
        if round % 7 == 0 {
            stage.scene.replace_mesh(stage.square, &MeshData::rectangle(Vec2::splat(0.5))).unwrap();
        }
        let picture = stage.picture();
        for (column, row) in (0..64).map(|cell| (cell % 8, cell / 8)) {
            let (at, is_filled) = (place(column, row), rows[row].is_some_and(|(_, _, count)| column < count));
            picture.assert_shows(at.x, at.y, if is_filled { WHITE } else { BLACK });
        }
        assert_eq!(stage.process.stats().runs, 2, "one for each pass");
        assert!(stage.scene.memory().instances <= 3 * 64 * 28);
    }
}
