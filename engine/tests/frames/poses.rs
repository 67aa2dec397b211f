//! Skins and morph targets.

use crate::shadows::{assert_shadow, sunlit_wall};
use crate::stage::*;

const ON_JOINT_1: Influence = Influence { joints: [1, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] };

/// A square of side 2 that rests far to the right. Joint 1 moves it, and so does each of 13 morph targets:
/// the last by 50 to the left.
fn absent_square() -> MeshData {
    let mut mesh = MeshData::rectangle(Vec2::splat(2.0));
    mesh.positions.iter_mut().for_each(|position| position.x += 50.0);
    let target = |shift: Vec3| MorphTarget { positions: vec![shift; 4], ..Default::default() };
    let morph_targets = (0..13).map(|index| target(if index == 12 { Vec3::X * -50.0 } else { Vec3::Y })).collect();
    MeshData { skin: vec![ON_JOINT_1; 4], morph_targets, ..mesh }
}

fn posed(
    stage: &mut Stage,
    mesh: MeshData,
    material: StandardMaterial,
    transform: Affine3A,
) -> (ObjectHandle, PoseHandle) {
    let (mesh, material, pose) = (stage.mesh(mesh), stage.material(material), stage.scene.add_pose(2, 13).unwrap());
    (stage.scene.insert(Object { pose: Some(pose), ..Object::new(mesh, material, transform) }).unwrap(), pose)
}

#[test]
fn a_joint_or_a_morph_target_carries_a_mesh_into_view_and_it_casts_its_shadow() {
    let ways: [fn(PoseValues<'_>, f32); 2] =
        [|pose, share| pose.joints[1] = at(-50.0 * share, 0.0, 0.0), |pose, share| pose.weights[12] = share];
    for (mut stage, way) in ways.into_iter().flat_map(|way| both_recipes().map(|stage| (stage, way))) {
        sunlit_wall(&mut stage);
        let (_, pose) = posed(&mut stage, absent_square(), unlit(RED), at(-2.0, 0.0, 3.0));
        assert_shadow(&stage.picture(), &[], &[(1.0, 0.0)]);
        assert_eq!(stage.process.stats().visible, 1);

        stage.scene.set_poses(&[pose], |_, pose| way(pose, 1.0)).unwrap();
        let picture = stage.picture();
        picture.assert_shows(-2.0, 0.0, RED);
        assert_shadow(&picture, &[(1.0, 0.0)], &[(2.5, 0.0), (-0.5, 0.0)]);

        stage.scene.set_poses(&[pose], |_, pose| way(pose, 0.0)).unwrap();
        assert_shadow(&stage.picture(), &[], &[(1.0, 0.0)]);
    }
}

#[test]
fn a_posed_mesh_looks_like_one_that_was_bent_beforehand_and_stays_in_its_bounds() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut vector = || Vec3::from([(); 3].map(|()| rng.f32() - 0.5));
    for mut stage in both_recipes() {
        let mut mesh = MeshData::sphere(2.0, 24);
        let share = |position: &Vec3| (position.y / 4.0 + 0.5).clamp(0.0, 1.0);
        mesh.skin = mesh
            .positions
            .iter()
            .map(|it| Influence { joints: [0, 1, 0, 0], weights: [2.0 - 2.0 * share(it), 2.0 * share(it), 0.0, 0.0] })
            .collect();
        let (bulge, tilt) = (vector(), vector());
        let positions = mesh.positions.iter().map(|it| bulge * it.x).collect();
        mesh.morph_targets =
            vec![MorphTarget { positions, normals: vec![tilt; mesh.positions.len()], tangents: Vec::new() }];
        let joints = [(); 2].map(|()| {
            Affine3A::from_scale_rotation_translation(1.0 + vector(), Quat::from_scaled_axis(vector()), vector())
        });

        let mut bent = MeshData { skin: Vec::new(), morph_targets: Vec::new(), ..mesh.clone() };
        for (position, normal) in bent.positions.iter_mut().zip(&mut bent.normals) {
            let joint =
                glam::Mat4::from(joints[0]) * (1.0 - share(position)) + glam::Mat4::from(joints[1]) * share(position);
            *normal = joint.inverse().transpose().transform_vector3(*normal - 0.7 * tilt);
            *position = joint.transform_point3(*position - 0.7 * bulge * position.x);
        }
        let (object, pose) = posed(&mut stage, mesh, StandardMaterial::default(), Affine3A::IDENTITY);
        stage
            .scene
            .set_poses(&[pose], |_, pose| {
                (pose.joints[0], pose.joints[1], pose.weights[0]) = (joints[0], joints[1], -0.7)
            })
            .unwrap();
        assert!(
            stage
                .scene
                .bounds(object)
                .unwrap()
                .contains(&Aabb::around(bent.positions.iter().map(|&it| it * 0.9999)).unwrap())
        );
        let picture = stage.picture();

        let bent = stage.mesh(bent);
        stage.scene.set_object_pose(object, None).and(stage.scene.set_geometry(object, bent)).unwrap();
        assert!(picture.coverage() > 1500 && picture.differences(&stage.picture()) < 8);
    }
}

#[test]
fn meshes_share_a_pose_and_poses_share_a_draw() {
    let mut stage = Stage::new();
    let (first, pose) = posed(&mut stage, absent_square(), unlit(RED), at(0.0, 2.0, 0.0));
    let first = stage.scene.object(first).unwrap();
    let other_pose = stage.scene.add_pose(2, 13).unwrap();
    stage.scene.insert(Object { transform: at(0.0, -2.0, 0.0), ..first }).unwrap();
    stage.scene.insert(Object { pose: Some(other_pose), ..first }).unwrap();
    stage
        .scene
        .set_poses(&[other_pose, pose], |index, pose| pose.joints[1] = at([-48.0, -52.0][index], 0.0, 0.0))
        .unwrap();
    let picture = stage.picture();
    [(-2.0, 2.0, RED), (-2.0, -2.0, RED), (2.0, 2.0, RED), (2.0, -2.0, BLACK)]
        .into_iter()
        .for_each(|(x, y, color)| picture.assert_shows(x, y, color));
    assert_eq!(stage.draws_of("opaque"), 1);
}

#[test]
fn a_pose_that_changes_has_a_velocity_for_one_frame() {
    let mut stage = Stage::new();
    let (_, pose) = posed(&mut stage, absent_square(), unlit(RED), Affine3A::IDENTITY);
    stage.recipe().show(Some("velocity"));
    stage.switch("motion blur", true);
    let mut velocity_after = |joint: f32, weight: f32| {
        stage
            .scene
            .set_poses(&[pose], |_, pose| (pose.joints[1], pose.weights[0]) = (at(joint, 0.0, 0.0), weight))
            .unwrap();
        stage.picture().color_at(joint + 50.0, weight).truncate()
    };
    velocity_after(-50.0, 0.0);
    for (joint, weight, expected) in
        [(-48.0, 0.0, Vec2::X / 4.0), (-48.0, 1.0, Vec2::Y / 8.0), (-48.0, 1.0, Vec2::ZERO)]
    {
        let found = velocity_after(joint, weight);
        assert!(found.abs_diff_eq(expected, 0.01), "{found}, not {expected}");
    }
}

#[test]
fn misused_poses_are_refused_and_keep_their_values() {
    let mut stage = Stage::new();
    let (object, pose) = posed(&mut stage, absent_square(), unlit(RED), Affine3A::IDENTITY);
    let (scene, needs) = (&mut stage.scene, [2, 13]);
    let small = scene.add_pose(1, 13).unwrap();
    assert_eq!(scene.set_object_pose(object, Some(small)), Err(SceneError::PoseTooSmall { has: [1, 13], needs }));
    assert_eq!(scene.remove_pose(pose), Err(SceneError::InUse { kind: HandleKind::Pose, users: 1 }));
    assert_eq!(scene.add_pose(1 << 16, 0), Err(SceneError::PoseTooLarge));
    scene.remove_pose(small).unwrap();
    assert_eq!(scene.set_poses(&[pose, small], |_, _| unreachable!()).unwrap_err().index, 1);

    scene.set_poses(&[pose], |_, pose| pose.weights[12] = 1.0).unwrap();
    let refusal =
        scene.set_poses(&[pose], |_, pose| (pose.weights[12], pose.joints[0].translation.x) = (0.0, f32::NAN));
    assert_eq!(refusal.unwrap_err().cause, SceneError::OutOfRange("pose"));
    stage.picture().assert_shows(0.0, 0.0, RED);
}
