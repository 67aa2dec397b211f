//! Finding a scene's objects by where they are.

use fastrand::Rng;

use crate::stage::*;

#[test]
fn queries_equal_brute_force_after_edits_that_no_frame_has_seen() {
    let (mut stage, mut rng, mut objects) = (Stage::on(Gpu::noop().unwrap()), Rng::with_seed(1), Vec::new());
    let (white, unit, mut hits) = (stage.material(matt()), Aabb::from_center_size(Vec3::ZERO, Vec3::ONE), 0);
    let anywhere = |rng: &mut Rng| {
        let scale = any_point(rng, 5.0);
        Affine3A::from_scale_rotation_translation(scale + scale.signum(), any_rotation(rng), any_point(rng, 20.0))
    };
    let (set, mut lines) = (LineSet::new(&mut stage.scene).unwrap(), Lines::default());
    lines.sphere(Vec3::ZERO, 50.0, Pen::new(Vec3::ONE));
    set.keep(&mut stage.scene, &lines).unwrap();
    for round in 0..30 {
        objects.extend((0..60).map(|_| stage.place(stage.cube, white, anywhere(&mut rng))));
        for _ in 0..10 {
            stage.scene.remove(objects.swap_remove(rng.usize(..objects.len()))).unwrap();
            stage.scene.set_transform(objects[rng.usize(..objects.len())], anywhere(&mut rng)).unwrap();
        }
        stage.scene.set_visible(objects.swap_remove(0), false).unwrap();
        (round % 3 == 0).then(|| stage.render());

        let (ray, scene) = (Ray::new(any_point(&mut rng, 20.0), any_point(&mut rng, 1.0)), &mut stage.scene);
        let in_order = |distance: &dyn Fn(ObjectHandle) -> Option<f32>| {
            let mut all = Vec::from_iter(
                objects.iter().filter_map(|&object| Some(ObjectHit { object, distance: distance(object)? })),
            );
            all.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.object.cmp(&b.object)));
            all
        };
        let along = in_order(&|it| ray.transformed(&scene.object(it).unwrap().transform.inverse()).distance_to(&unit));
        let nearest = in_order(&|it| Some(scene.bounds(it).unwrap().distance_squared(ray.origin).sqrt()));
        let queries = scene.queries();
        assert!(queries.along(ray, Layers::ALL).map(|it| it.object).eq(along.iter().map(|it| it.object)));
        assert!(queries.along(ray, Layers::ALL).zip(&along).all(|(a, b)| (a.distance - b.distance).abs() < 1e-3));
        assert!(queries.nearest(ray.origin, Layers::ALL).eq(nearest.iter().copied()));
        let mut within = queries.within(&culling::Sphere::new(ray.origin, 9.0), Layers::ALL);
        within.sort_by_key(|&it| nearest.iter().position(|hit| hit.object == it));
        assert!(within.into_iter().eq(nearest.iter().take_while(|it| it.distance <= 9.0).map(|it| it.object)));
        hits += along.len();
    }
    assert!(hits > 60);
}

#[test]
fn a_ray_through_a_pixel_finds_what_that_shows_and_querying_loses_no_edit() {
    for camera in [Stage::new().view.camera, Camera::looking_at(Vec3::new(1.0, 2.0, 9.0), Vec3::ZERO)] {
        let mut stage = Stage::new();
        let pane = stage.pane(unlit(RED), at(90.0, 0.0, 0.0));
        stage.view.camera = camera;
        stage.render();
        stage
            .scene
            .set_transform(pane, at(1.0, 1.0, 0.0) * Affine3A::from_rotation_z(0.7) * scaled(-4.0, 1.0, 1.0))
            .unwrap();
        let pixels = (0..SIDE * SIDE).map(|index| Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) + 0.5);
        let queries = stage.scene.queries();
        let hits =
            Vec::from_iter(pixels.map(|it| queries.along(stage.view.ray_through(it).unwrap(), Layers::ALL).count()));
        let picture = stage.picture();
        let wrong =
            hits.iter().zip(picture.pixels()).filter(|&(&hits, pixel)| hits != usize::from(pixel[0] > 0)).count();
        assert!(picture.coverage() > 900 && wrong < 5, "{wrong}");
    }
}
