//! When shadow maps are drawn again.

use crate::shadows::{SLANTED_SUN, assert_shadow, sunlit_wall};
use crate::stage::*;

fn maps_drawn(stage: &mut Stage) -> usize {
    stage.render().views - 1
}

#[test]
fn with_nothing_moving_a_hundred_lights_redraw_no_map_and_a_change_only_its_own() {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let place = |index: usize| Vec3::new((index % 10) as f32 * 10.0 - 45.0, (index / 10) as f32 * 10.0 - 45.0, 0.0);
    let spot = |index| Light::point(place(index) + Vec3::Z * 3.0, 9.0, 4.0).aimed(Vec3::NEG_Z, 0.4, 0.5).with_shadow();
    let lights: Vec<_> = (0..100).map(|index| stage.scene.add_light(spot(index)).unwrap()).collect();
    let casters: Vec<_> = (0..100).map(|index| stage.pane(matt(), Affine3A::from_translation(place(index)))).collect();
    let bystander = stage.pane(matt(), Affine3A::IDENTITY);
    stage.view.camera = Camera::looking_at(Vec3::Z * 150.0, Vec3::ZERO);
    assert_eq!([maps_drawn(&mut stage), maps_drawn(&mut stage)], [100, 0]);
    assert_eq!(stage.process.stats().views_kept, 100);

    stage.view.camera = Camera::looking_at(Vec3::new(20.0, 0.0, 160.0), Vec3::ZERO);
    stage.scene.set_transform(bystander, at(0.5, 0.0, 0.0)).unwrap();
    stage.scene.replace_light(lights[0], Light { intensity: 1.0, ..spot(0) }).unwrap();
    assert_eq!(maps_drawn(&mut stage), 0, "none of that changes a map");

    stage.scene.move_lights(&lights[..1], |_| place(0) + Vec3::Z * 2.0).unwrap();
    assert_eq!([maps_drawn(&mut stage), maps_drawn(&mut stage)], [1, 0]);
    stage.scene.set_transform(casters[5], Affine3A::from_translation(place(6))).unwrap();
    assert_eq!(
        [maps_drawn(&mut stage), maps_drawn(&mut stage)],
        [2, 0],
        "the one that it left, and the one that it entered"
    );

    // Lights that leave the view keep their maps.
    let camera = std::mem::replace(&mut stage.view.camera, Camera::looking_at(Vec3::Z * 150.0, Vec3::Z * 200.0));
    (0..5).for_each(|_| assert_eq!(stage.render().views + stage.process.stats().views_kept, 1));
    stage.view.camera = camera;
    assert_eq!(maps_drawn(&mut stage), 0);
}

#[test]
fn the_cached_picture_equals_the_uncached_one_after_any_edit() {
    let (mut stage, mut random) = (Stage::new(), fastrand::Rng::with_seed(11));
    sunlit_wall(&mut stage);
    stage.scene.set_lighting(Lighting { sun: Vec3::ONE, shadow_layers: Layers::DEFAULT, ..SLANTED_SUN }).unwrap();
    let masked = |alpha| StandardMaterial { alpha: AlphaMode::Mask(0.5), base_color: WHITE.with_w(alpha), ..matt() };
    let materials = [matt(), masked(1.0), unlit(RED.with_w(0.5))].map(|material| stage.material(material));
    let geometries = [stage.cube, stage.mesh(MeshData::sphere(0.5, 8))];
    let place = |random: &mut fastrand::Rng| Vec3::new(8.0 * random.f32() - 4.0, 8.0 * random.f32() - 4.0, 1.0);
    let lamp = |at: Vec3| Light {
        shadow: Some(LightShadow { size: 128, near: 0.1 }),
        ..Light::point(at + Vec3::Z * 1.5, 4.0, 4.0)
    };
    let mut lights = [(); 4].map(|()| stage.scene.add_light(lamp(place(&mut random))).unwrap());
    let object = |random: &mut fastrand::Rng| {
        Object::new(
            geometries[random.usize(..2)],
            materials[random.usize(..3)],
            Affine3A::from_translation(place(random)),
        )
    };
    let mut objects = [(); 12].map(|()| stage.scene.insert(object(&mut random)).unwrap());
    let mut uncached = RenderingProcess::new(&GPU.device, untoned(Recipe::forward()));
    let (other_scene, mut kept) = (&mut Scene::new(&GPU.device, &GPU.queue), 0);
    for round in 0..56 {
        let (index, scene) = (random.usize(..objects.len()), &mut stage.scene);
        let (it, old) = (objects[index], scene.object(objects[index]).unwrap());
        match round % 14 {
            0 => scene.set_transform(it, object(&mut random).transform),
            1 => scene.set_transforms(&[it], |_| old.transform * scaled(-1.0, 1.5, 1.0)).map_err(|error| error.cause),
            2 => scene.set_visible(it, !old.visible),
            3 => scene.set_layers(it, Layers(old.layers.0 ^ 3)),
            4 => {
                scene.set_casting(it, if old.casting == Casting::Normal { Casting::NoShadow } else { Casting::Normal })
            }
            5 => scene.set_material(it, materials[random.usize(..3)]),
            6 => scene.set_geometry(it, geometries[usize::from(old.geometry == geometries[0])]),
            7 => scene.set_tint(it, WHITE.with_w(1.2 - old.tint.w)),
            8 => scene.replace_material(materials[1], masked((round / 14 % 2) as f32)),
            // Within the same bounds.
            9 => scene
                .replace_mesh(geometries[1], &[MeshData::cuboid(Vec3::ONE), MeshData::sphere(0.5, 8)][round / 14 % 2]),
            10 => scene.remove(it).and_then(|()| scene.insert(object(&mut random))).map(|new| objects[index] = new),
            11 => scene.replace_light(lights[index % 4], lamp(place(&mut random))),
            12 => scene
                .remove_light(lights[0])
                .and_then(|()| scene.add_light(lamp(place(&mut random))))
                .map(|new| lights[0] = new),
            _ => {
                // A frame that is never submitted draws no map.
                scene.set_transform(it, object(&mut random).transform).unwrap();
                drop(stage.process.record(scene, std::slice::from_ref(&stage.view)).unwrap());
                Ok(())
            }
        }
        .unwrap();
        let cached = stage.picture();
        kept += stage.process.stats().views_kept;

        // A process forgets a scene's maps once it has drawn other scenes for long enough.
        (0..120).for_each(|_| _ = uncached.render(other_scene, &[]).unwrap());
        assert_eq!(uncached.render(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap().views_kept, 0);
        assert_eq!(stage.read(&stage.view.target.clone()).differences(&cached), 0, "in round {round}");
    }
    assert!(kept > 500, "only {kept} maps were kept");
}

/// The case "swaying caster".
#[test]
fn a_shadow_sways_with_a_shader_that_bends_its_caster_and_rests_with_one_that_does_not() {
    for (offset, sways) in [("vertex.time", true), ("1.0", false)] {
        let text = format!(
            "import renderq::surface::{{Point, Surface, Vertex, plain_surface}};
             fn surface(point: Point) -> Surface {{ return plain_surface(point); }}
             fn displace(vertex: Vertex) -> vec3f {{ return vec3f({offset}, 0, 0); }}"
        );
        let descriptor = CustomMaterialDescriptor { displacement: Some(1.0), ..Default::default() };
        let bent = CustomMaterial::<()>::new(Shader::new("bent", text), &descriptor).unwrap();
        let mut stage = Stage::new();
        stage.scene.set_lighting(DARK).unwrap();
        stage.pane(matt(), scaled(8.0, 8.0, 1.0));
        stage
            .scene
            .add_light(Light::point(Vec3::Z * 4.0, 30.0, 9.0).aimed(Vec3::NEG_Z, 0.8, 0.9).with_shadow())
            .unwrap();
        let tree = stage.pane(bent.with(&(), []), at(0.0, 0.0, 2.0));
        stage.scene.set_casting(tree, Casting::ShadowOnly).unwrap();
        for time in [1.0, -1.0] {
            stage.scene.set_time(time).unwrap();
            let x = if sways { 2.0 * time } else { 2.0 };
            assert_shadow(&stage.picture(), &[(x, 0.0)], &[(0.0, 0.0), (-x, 0.0)]);
        }
        assert_eq!(maps_drawn(&mut stage), usize::from(sways));
    }
}

#[test]
fn a_map_that_was_drawn_while_pipelines_compiled_is_not_kept() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    stage.pane(matt(), at(-2.0, 0.0, 3.0) * scaled(2.0, 2.0, 1.0));
    stage.process.settings.missing_pipelines = MissingPipelines::Skip;
    assert!(!stage.render().skipped.is_empty());
    stage.process.settings.missing_pipelines = MissingPipelines::Wait;
    assert_shadow(&stage.picture(), &[(1.0, 0.0)], &[(3.0, 0.0)]);
}

#[test]
fn a_map_that_counted_on_a_frame_which_was_then_dropped_is_drawn_again() {
    let mut stage = Stage::new();
    sunlit_wall(&mut stage);
    let [high, low] = [2.0, -2.0].map(|y| stage.pane(unlit(RED), at(-3.0, y, 3.0)));
    stage.render();
    let [dropped, kept] = [(high, 2.0), (low, -2.0)].map(|(caster, y)| {
        stage.scene.set_transform(caster, at(-1.0, y, 3.0)).unwrap();
        Vec::from_iter(stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap())
    });
    drop(dropped);
    GPU.queue.submit(kept);
    assert_shadow(&stage.picture(), &[(2.0, 2.0), (2.0, -2.0)], &[(0.0, 2.0), (0.0, -2.0)]);
    assert_eq!(maps_drawn(&mut stage), 0);
}
