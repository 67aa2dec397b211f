//! Occlusion against rays through the occluders' triangles.

use fastrand::Rng;
use renderq_culling::glam::camera::rh::proj::directx;
use renderq_culling::glam::{Affine3A, DMat4, DVec3, Mat4, Quat, UVec2, Vec3};
use renderq_culling::*;

use crate::{point, simd_levels};

const PIXELS: UVec2 = UVec2::new(1280, 720);

/// Squares of a grid from −1 to 1 that face +Z, with their corners at the given heights.
fn sheet(has_square: impl Fn(i8, i8) -> bool, height: impl Fn(f32, f32) -> f32) -> Vec<Vec3> {
    let squares = (-2..2).flat_map(|x| (-2..2).map(move |y| (x, y))).filter(|&(x, y)| has_square(x, y));
    let corners =
        squares.flat_map(|(x, y)| [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(a, b)| (x + a, y + b)));
    corners.map(|(x, y)| (f32::from(x) / 2.0, f32::from(y) / 2.0)).map(|(x, y)| Vec3::new(x, y, height(x, y))).collect()
}

fn cube() -> Vec<Vec3> {
    let turns = [0.0, 1.0, 2.0, 3.0].map(|quarters| Vec3::Y * quarters).into_iter().chain([Vec3::X, Vec3::NEG_X]);
    let turns = turns.map(|quarters| Quat::from_scaled_axis(quarters * std::f32::consts::FRAC_PI_2));
    turns
        .flat_map(|turn| sheet(|_, _| true, |_, _| 1.0).into_iter().map(move |at| (turn * at * 2.0).round() / 2.0))
        .collect()
}

/// A box, a flat wall, a wall with a doorway, and a crumpled sheet with holes.
fn shapes() -> [(Occluder, Vec<Vec3>); 4] {
    let mesh = |corners: Vec<Vec3>| (Occluder::mesh(&corners, &[]).unwrap(), corners);
    [
        (Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::splat(2.0))), cube()),
        mesh(sheet(|_, _| true, |_, _| 0.0)),
        mesh(sheet(|x, y| x != 0 || y > 0, |_, _| 0.0)),
        mesh(sheet(|x, y| (x + 3 * y) % 7 != 2, |x, y| 0.5 * (7.0 * x + 4.0 * y * y).sin())),
    ]
}

/// Whether a front face lies between the near plane and a point, on the ray that shows it.
fn is_covered(at: DVec3, clip_from_world: DMat4, faces: &[[DVec3; 3]]) -> bool {
    let start = clip_from_world.inverse().project_point3(clip_from_world.project_point3(at).with_z(1.0));
    faces.iter().any(|&[a, b, c]| {
        let (normal, path) = ((b - a).cross(c - a), at - start);
        let share = normal.dot(a - start) / normal.dot(path);
        let is_inside =
            |(from, to): (DVec3, DVec3)| (to - from).cross(start + path * share - from).dot(normal) >= -1e-9;
        normal.dot(path) < 0.0 && (0.0..1.0).contains(&share) && [(a, b), (b, c), (c, a)].into_iter().all(is_inside)
    })
}

#[test]
fn every_point_of_a_hidden_box_is_behind_a_front_face_at_every_simd_level() {
    let (shapes, mut hidden) = (shapes(), 0);
    for mut rng in (0..300).map(Rng::with_seed) {
        let rng = &mut rng;
        let projection = match rng.u8(..4) {
            0 => directx::perspective(1.2, 1.8, 60.0, 2.0),
            1 => directx::orthographic(-16.0, 16.0, -9.0, 9.0, 50.0, -2.0),
            2 => directx::perspective_infinite_reverse(1.0, 1.8, 0.5) * Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0)),
            _ => directx::perspective_infinite_reverse(2.0, 1.8, 0.01),
        };
        let (eye, turn) = (point(rng, 2000.0), Quat::from_scaled_axis(point(rng, 3.0)));
        let clip_from_relative = projection * Mat4::from_quat(turn.inverse());
        let clip_from_world = clip_from_relative.as_dmat4() * DMat4::from_translation(-eye.as_dvec3());
        // Many reach through the near plane, or behind the eye.
        let placed = Vec::from_iter((0..rng.usize(1..6)).map(|_| {
            let (size, own_turn) = (point(rng, 12.0), Quat::from_scaled_axis(point(rng, 2.0)));
            let place = eye + turn * (point(rng, 7.0) - Vec3::Z * 6.0);
            (&shapes[rng.usize(..4)], Affine3A::from_scale_rotation_translation(size, own_turn, place))
        }));
        let faces = Vec::from_iter(placed.iter().flat_map(|&((_, corners), transform)| {
            let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
            corners.chunks(3).map(move |it| order.map(|at| transform.as_daffine3().transform_point3(it[at].as_dvec3())))
        }));
        let cullers = Vec::from_iter(simd_levels().into_iter().map(|simd| {
            let mut occlusion = Occlusion::with_simd(simd);
            occlusion.begin(eye, clip_from_relative, PIXELS);
            occlusion.draw(placed.iter().map(|&((occluder, _), transform)| (occluder, transform)));
            occlusion
        }));
        for _ in 0..300 {
            let size = point(rng, 10f32.powf(3.0 * rng.clone().f32() - 2.0));
            let bounds = Aabb::from_center_size(eye + turn * (point(rng, 14.0) - Vec3::Z * 14.0), size);
            let is_seen = cullers[0].sees(&bounds);
            assert!(cullers.iter().all(|culler| culler.sees(&bounds) == is_seen));
            let inner = [(); 8].map(|()| bounds.center + bounds.half_size * point(rng, 1.0));
            for at in bounds.corners().into_iter().chain(inner).map(|at| at.as_dvec3()).filter(|_| !is_seen) {
                let clip = clip_from_world * at.extend(1.0);
                if clip.x.abs().max(clip.y.abs()) < clip.w && (0.0..clip.w).contains(&clip.z) {
                    assert!(is_covered(at, clip_from_world, &faces), "{bounds:?} shows at {at}");
                    hidden += 1;
                }
            }
        }
    }
    assert!(hidden > 50_000, "{hidden} points are too few to test anything");
}

fn looking_down_z(occluders: &[(&Occluder, Affine3A)]) -> Occlusion {
    let mut occlusion = Occlusion::default();
    occlusion.begin(Vec3::ZERO, directx::perspective_infinite_reverse(1.0, 16.0 / 9.0, 0.1), PIXELS);
    occlusion.draw(occluders.iter().copied());
    occlusion
}

#[test]
fn a_mesh_hides_across_its_own_edges_but_not_through_its_holes() {
    let placed =
        Affine3A::from_scale_rotation_translation(Vec3::splat(4.0), Quat::from_rotation_y(0.1), Vec3::Z * -10.0);
    let [_, _, (doorway, _), _] = shapes();
    let bent = Occluder::mesh(&sheet(|_, _| true, |x, y| 0.1 * (x * x - y * y)), &[]).unwrap();
    let behind = |x, y, size| Aabb::from_center_size(Vec3::new(x, y, -20.0), Vec3::new(size, size, 1.0));
    assert!(!looking_down_z(&[(&bent, placed)]).sees(&behind(0.0, 0.0, 11.0)));
    assert!(!looking_down_z(&[(&doorway, placed)]).sees(&behind(-4.0, 0.0, 5.0)));
    assert!(looking_down_z(&[(&doorway, placed)]).sees(&behind(2.0, -3.0, 0.1)));
    assert!(looking_down_z(&[(&bent, placed * Affine3A::from_rotation_y(3.1))]).sees(&behind(0.0, 0.0, 0.1)));
}

#[test]
fn a_wall_that_runs_past_the_eye_hides_and_one_around_the_eye_does_not() {
    let beside = Occluder::cuboid(Aabb::from_min_max(Vec3::new(1.0, -50.0, -100.0), Vec3::new(2.0, 50.0, 100.0)));
    let beyond = Aabb::from_center_size(Vec3::new(8.0, 0.0, -20.0), Vec3::splat(4.0));
    assert!(!looking_down_z(&[(&beside, Affine3A::IDENTITY)]).sees(&beyond));
    assert!(looking_down_z(&[(&beside, Affine3A::from_translation(Vec3::X * -1.5))]).sees(&beyond));
}

#[test]
fn whole_nodes_are_rejected_but_not_items_that_show_through() {
    let (mut rng, mut graph) = (Rng::with_seed(1), SpatialGraph::new());
    let wall = Item::new(ItemId(0), Aabb::from_center_size(Vec3::Z * -10.0, Vec3::new(100.0, 100.0, 1.0)));
    let behind = |id| {
        let bounds = Aabb::from_center_size(point(&mut rng, 100.0) - Vec3::Z * 400.0, Vec3::ONE);
        Item { shows_through: id == 77, ..Item::new(ItemId(id), bounds) }
    };
    graph.insert_many(&Vec::from_iter((1..20_000).map(behind).chain([wall]))).unwrap();
    let (occluder, mut occlusion) = (Occluder::cuboid(wall.bounds), looking_down_z(&[]));
    let everywhere = Sphere::new(Vec3::ZERO, 1e4);
    occlusion
        .draw_from(&graph, &everywhere, Layers::ALL, |it| (*it == wall).then_some((&occluder, Affine3A::IDENTITY)));
    assert_eq!(graph.visible(&occlusion, Layers::ALL), [ItemId(77), wall.id]);
    assert_eq!(graph.cluster_bounds(&occlusion, Layers::ALL).count(), 2);
}

#[test]
fn bad_meshes_are_refused_by_their_cause() {
    let refusal = |positions: &[Vec3], indices: &[u32]| Occluder::mesh(positions, indices).unwrap_err();
    assert_eq!(refusal(&Vec3::AXES, &[0, 1]), OccluderError::PartialTriangle(2));
    assert_eq!(refusal(&Vec3::AXES, &[0, 1, 3]), OccluderError::BadVertex(3));
    assert_eq!(refusal(&[Vec3::X, Vec3::NAN, Vec3::Y], &[]), OccluderError::BadVertex(1));
    assert_eq!(refusal(&Vec3::AXES, &[0; 3075]), OccluderError::TooManyTriangles(1025));
}
