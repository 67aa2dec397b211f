//! Levels of detail, the draw distance and the smallest size.

use crate::shadows::{assert_shadow, sunlit_wall};
use crate::stage::*;

/// Squares of side 2 in red, green and blue, for sizes down to 0.4, 0.2 and 0.1.
fn colored_levels(stage: &mut Stage) -> [Level; 3] {
    [(RED, 0.4), (GREEN, 0.2), (BLUE, 0.1)].map(|(color, least_size)| {
        let geometry = stage.mesh(MeshData { colors: vec![color; 4], ..MeshData::rectangle(Vec2::splat(2.0)) });
        Level { geometry, least_size }
    })
}

fn with_levels(stage: &mut Stage, levels: &[Level], transform: Affine3A) -> ObjectHandle {
    let (geometry, white) = (stage.scene.add_levels(levels).unwrap(), stage.material(unlit(WHITE)));
    stage.place(geometry, white, transform)
}

/// One to which such a square at the origin spans `size`.
fn camera_for(size: f32) -> Camera {
    let projection = Projection::Perspective { vertical_fov: std::f32::consts::FRAC_PI_2, near: 0.1, far: 100.0 };
    Camera { transform: at(0.0, 0.0, 2f32.sqrt() / size), projection }
}

#[test]
fn the_level_goes_by_screen_size_and_changes_only_beyond_the_hysteresis() {
    let mut stage = Stage::new();
    let levels = colored_levels(&mut stage);
    let object = with_levels(&mut stage, &levels, Affine3A::IDENTITY);
    let there = [(0.39, GREEN), (0.43, GREEN), (0.45, RED), (0.37, RED), (0.36, GREEN), (0.15, BLUE), (0.095, BLUE)];
    for (size, color) in
        there.into_iter().chain([(0.09, BLACK), (0.105, BLACK), (0.115, BLUE), (0.9, RED), (0.05, BLACK)])
    {
        stage.view.camera = camera_for(size);
        stage.picture().assert_shows(0.0, 0.0, color);
        assert_eq!(stage.process.stats().visible, usize::from(color != BLACK));
    }
    assert_eq!(stage.process.why_not_drawn(&stage.scene, &stage.view, object), Ok(Some(NotDrawn::TooSmall)));

    stage.view.detail.scale = 5.0;
    stage.picture().assert_shows(0.0, 0.0, GREEN);
    stage.scene.set_transform(object, scaled(-2.0, 2.0, 2.0)).unwrap();
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn turning_changes_no_level_and_each_view_remembers_its_own() {
    let mut stage = Stage::new();
    let levels = colored_levels(&mut stage);
    let object = with_levels(&mut stage, &levels, Affine3A::IDENTITY);
    let other = Target::offscreen(&GPU.device, SIDE, SIDE).unwrap();
    for (sizes, turn) in [([0.3, 0.6], 0.0), ([0.4, 0.4], 0.0), ([0.4, 0.4], 0.8)] {
        stage.scene.set_transform(object, Affine3A::from_rotation_z(turn)).unwrap();
        let views = [(sizes[0], &stage.view.target), (sizes[1], &other)]
            .map(|(size, it)| View::new(camera_for(size), it.clone()));
        stage.process.render(&mut stage.scene, &views).unwrap();
        stage.read(&views[0].target).assert_shows(0.0, 0.0, GREEN);
        stage.read(&views[1].target).assert_shows(0.0, 0.0, RED);
    }
}

#[test]
fn shadows_take_the_choice_of_their_view_and_are_cached_until_that_changes() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    let [wide, tall] = [Vec2::new(3.0, 1.0), Vec2::new(1.0, 3.0)].map(|size| stage.mesh(MeshData::rectangle(size)));
    let levels = [Level { geometry: wide, least_size: 0.3 }, Level { geometry: tall, least_size: 0.1 }];
    with_levels(&mut stage, &levels, at(-2.0, 0.0, 3.0));
    let (beside, above) = ((2.0, 0.0), (1.0, 1.0));
    assert_shadow(&stage.picture(), &[beside], &[above]);
    for (scale, dark, lit) in
        [(0.4, &[above][..], &[beside][..]), (0.1, &[], &[beside, above]), (1.0, &[beside], &[above])]
    {
        stage.view.detail.scale = scale;
        assert_shadow(&stage.picture(), dark, lit);
        stage.view.detail.scale *= 1.01;
        assert_eq!(stage.render().views, 1, "the same choice needs no new map");
    }
}

#[test]
fn a_lamp_beyond_the_draw_distance_is_left_out_and_a_shared_map_leaves_no_caster_out() {
    let mut stage = Stage::new();
    stage.scene.set_lighting(DARK).unwrap();
    stage.pane(matt(), scaled(8.0, 8.0, 1.0));
    stage.pane(matt(), at(-2.0, 0.0, 2.0));
    stage.scene.add_light(Light::point(Vec3::new(-4.0, 0.0, 4.0), 90.0, 12.0).with_shadow()).unwrap();
    let mut scope =
        View::new(Camera::looking_at(Vec3::Z * 9.0, Vec3::ZERO), Target::offscreen(&GPU.device, 64, 64).unwrap());
    scope.detail.draw_distance = 1.0;
    stage.process.render(&mut stage.scene, &[scope.clone(), stage.view.clone()]).unwrap();
    assert_shadow(&stage.read(&stage.view.target.clone()), &[(0.0, 0.0)], &[(0.0, 2.0)]);

    assert_eq!(stage.process.stats().visible_lights, 1);
    scope.camera.transform.translation.z = 18.0;
    assert_eq!(stage.process.render(&mut stage.scene, &[scope]).unwrap().visible_lights, 0);
}

#[test]
fn what_is_too_far_or_too_small_is_left_out_and_is_not_picked() {
    let mut stage = Stage::new();
    stage.view.camera = camera_for(0.1);
    let near = stage.pane(unlit(RED), at(-4.0, 0.0, 0.0) * scaled(3.0, 3.0, 1.0));
    let small = stage.pane(unlit(GREEN), Affine3A::IDENTITY);
    let far = stage.pane(unlit(BLUE), at(0.0, 0.0, -30.0) * scaled(40.0, 40.0, 1.0));
    assert_eq!(stage.render().visible, 3);
    stage.view.detail = Detail { draw_distance: 40.0, smallest_size: 0.06, ..Default::default() };
    stage.render();
    assert_eq!(stage.drawn_by("opaque"), [near]);
    let reasons = [near, small, far].map(|it| stage.process.why_not_drawn(&stage.scene, &stage.view, it).unwrap());
    assert_eq!(reasons, [None, Some(NotDrawn::TooSmall), Some(NotDrawn::TooFar)]);
    let mut picker = Picker::new(&GPU.device);
    let picks = [46, 64].map(|x| picker.pick(&mut stage.scene, &stage.view, glam::UVec2::new(x, 64)).unwrap());
    assert_eq!(picks, [Some(near), None]);

    stage.view.detail.draw_distance = f32::NAN;
    assert_eq!(stage.try_render(), Err(FrameError::View { view: 0, cause: ViewError::Detail }));
}

#[test]
fn levels_follow_their_meshes_and_keep_them_in_the_scene() {
    let mut stage = Stage::new();
    let levels = colored_levels(&mut stage);
    let object = with_levels(&mut stage, &levels, at(9.0, 0.0, 0.0));
    assert_eq!(stage.picture().coverage(), 0);
    stage.scene.replace_mesh(levels[0].geometry, &MeshData::rectangle(Vec2::new(20.0, 1.0))).unwrap();
    stage.picture().assert_shows(0.0, 0.0, WHITE);

    let (whole, scene) = (stage.scene.object(object).unwrap().geometry, &mut stage.scene);
    assert_eq!(
        scene.remove_geometry(levels[1].geometry),
        Err(SceneError::InUse { kind: HandleKind::Geometry, users: 1 })
    );
    let nested = Level { geometry: whole, least_size: 0.0 };
    for bad in
        [&[][..], &[levels[1], levels[0]], &[nested], &[Level { least_size: f32::NAN, ..levels[0] }], &[levels[0]; 9]]
    {
        assert!(matches!(scene.add_levels(bad), Err(SceneError::Levels(_))), "{bad:?}");
    }
    assert_eq!(scene.replace_mesh(whole, &MeshData::default()), Err(SceneError::WrongGeometry("a mesh")));
    scene.remove(object).and(scene.remove_geometry(whole)).and(scene.remove_geometry(levels[1].geometry)).unwrap();
    assert_eq!(stage.picture().coverage(), 0);
}

#[test]
fn a_posed_level_is_culled_by_its_posed_bounds() {
    let mut stage = Stage::new();
    let skin = vec![Influence { joints: [1, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] }; 4];
    let skinned = stage.mesh(MeshData { skin, ..MeshData::rectangle(Vec2::ONE) });
    let levels = [Level { geometry: stage.cube, least_size: 5.0 }, Level { geometry: skinned, least_size: 0.0 }];
    let object = with_levels(&mut stage, &levels, at(20.0, 0.0, 0.0));
    let [small, pose] = [1, 2].map(|joints| stage.scene.add_pose(joints, 0).unwrap());
    assert!(matches!(stage.scene.set_object_pose(object, Some(small)), Err(SceneError::PoseTooSmall { .. })));
    stage.scene.set_object_pose(object, Some(pose)).unwrap();
    stage.scene.set_poses(&[pose], |_, values| values.joints[1] = at(-20.0, 0.0, 0.0)).unwrap();
    stage.picture().assert_shows(0.0, 0.0, WHITE);
}

#[test]
fn a_posed_objects_bounds_follow_a_level_of_the_games_own() {
    struct Cloud(f32);

    impl Renderable for Cloud {
        fn bounds(&self, _: Shape) -> Aabb {
            Aabb::from_center_size(Vec3::ZERO, Vec3::splat(self.0))
        }

        fn draw(&self, _: &mut DrawRun<'_, '_>) {}
    }

    let mut stage = Stage::on(Gpu::noop().unwrap());
    let skin = vec![Influence { joints: [0; 4], weights: Vec4::X.into() }; 4];
    let (skinned, material) = (stage.mesh(MeshData { skin, ..MeshData::rectangle(Vec2::ONE) }), stage.material(matt()));
    let scene = &mut stage.scene;
    let (cloud, pose) = (scene.add_renderable(Cloud(1.0)).unwrap(), scene.add_pose(1, 0).ok());
    let shape = scene.add_geometry(cloud, Shape(0)).unwrap();
    let levels = [(skinned, 0.1), (shape, 0.0)].map(|(geometry, least_size)| Level { geometry, least_size });
    let object = Object { pose, ..Object::new(scene.add_levels(&levels).unwrap(), material, Affine3A::IDENTITY) };
    let (object, aside) = (scene.insert(object).unwrap(), culling::Sphere::new(Vec3::X * 4.0, 0.1));
    assert_eq!(scene.queries().within(&aside, Layers::ALL), []);
    scene.renderable_mut::<Cloud>(cloud).unwrap().0 = 10.0;
    scene.refresh_bounds(shape).unwrap();
    assert_eq!(scene.queries().within(&aside, Layers::ALL), [object]);
}
