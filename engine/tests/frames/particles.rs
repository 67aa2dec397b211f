//! Emitters.

use crate::stage::*;

/// Squares that stand still for three seconds, and come only in bursts.
fn still(stage: &mut Stage, color: Vec4, blending: ParticleBlending) -> Emitter {
    let texture = stage.strip(ColorSpace::Srgb, &[[255; 4]]);
    let (velocity, gravity) = (Vec3::ZERO, Vec3::ZERO);
    Emitter {
        rate: 0.0,
        lifetime: [3.0; 2],
        velocity,
        spread: 0.0,
        gravity,
        sizes: [2.0; 4],
        colors: [color; 4],
        blending,
        texture,
        ..Default::default()
    }
}

fn with_one(stage: &mut Stage, emitter: Emitter) -> (Particles, ObjectHandle) {
    let particles = Particles::new(&mut stage.scene).unwrap();
    let emitter = particles.add(&mut stage.scene, emitter).unwrap();
    particles.burst(&mut stage.scene, emitter, 1).and(particles.advance(&mut stage.scene, 0.0)).unwrap();
    (particles, emitter)
}

#[test]
fn size_colour_and_opacity_follow_a_particles_age() {
    for mut stage in both_recipes() {
        let emitter = still(&mut stage, WHITE, ParticleBlending::Sorted);
        let emitter = Emitter { sizes: [1.0, 2.0, 4.0, 4.0], colors: [RED, GREEN, BLUE, BLUE.with_w(0.0)], ..emitter };
        let (particles, emitter) = with_one(&mut stage, emitter);
        for (seconds, side, color) in [
            (0.0, 1.0f32, RED),
            (1.0, 2.0, GREEN),
            (0.5, 3.0, (GREEN + BLUE) / 2.0),
            (1.0, 4.0, BLUE / 2.0),
            (0.6, 0.0, BLACK),
        ] {
            particles.advance(&mut stage.scene, seconds).unwrap();
            let picture = stage.picture();
            picture.assert_shows(0.0, 0.0, color);
            assert!(((picture.coverage() as f32).sqrt() / 16.0 - side).abs() < 0.1, "{} pixels", picture.coverage());
        }
        assert_eq!(particles.count(&stage.scene, emitter), Ok(0));
    }
}

#[test]
fn an_emitter_is_culled_by_where_its_particles_are() {
    let mut stage = Stage::new();
    let emitter = Emitter {
        position: Vec3::X * 20.0,
        gravity: Vec3::X * -10.0,
        ..still(&mut stage, RED, ParticleBlending::Additive)
    };
    let (particles, _) = with_one(&mut stage, emitter);
    assert_eq!(stage.render().visible, 0);
    (0..4).for_each(|_| particles.advance(&mut stage.scene, 0.5).unwrap());
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn sorted_particles_are_ordered_for_each_view_and_additive_ones_add_up() {
    let mut stage = Stage::new();
    let emitter = Emitter {
        velocity: Vec3::Z,
        colors: [RED, GREEN, BLUE, BLUE],
        ..still(&mut stage, WHITE, ParticleBlending::Sorted)
    };
    let (particles, emitter) = with_one(&mut stage, emitter);
    particles.advance(&mut stage.scene, 2.0).and(particles.burst(&mut stage.scene, emitter, 1)).unwrap();
    particles.advance(&mut stage.scene, 0.0).unwrap();
    stage.picture().assert_shows(0.0, 0.0, BLUE);
    stage.view.camera.transform = Camera::looking_at(Vec3::Z * -10.0, Vec3::ZERO).transform;
    stage.picture().assert_shows(0.0, 0.0, RED);
    particles.edit(&mut stage.scene, emitter, |emitter| emitter.blending = ParticleBlending::Additive).unwrap();
    stage.picture().assert_shows(0.0, 0.0, RED + BLUE);
}

#[test]
fn emitters_take_their_place_among_translucent_objects_and_behind_opaque_ones() {
    let mut stage = Stage::new();
    let emitter = Emitter { sizes: [6.0; 4], ..still(&mut stage, RED.with_w(0.5), ParticleBlending::Sorted) };
    with_one(&mut stage, emitter);
    stage.pane(unlit(GREEN.with_w(0.5)), at(-1.5, 0.0, -1.0));
    stage.pane(unlit(GREEN.with_w(0.5)), at(1.5, 0.0, 1.0));
    stage.pane(unlit(BLUE), at(0.0, 1.5, 1.0));
    let picture = stage.picture();
    picture.assert_shows(-1.5, 0.0, RED / 2.0 + GREEN / 4.0);
    picture.assert_shows(1.5, 0.0, RED / 4.0 + GREEN / 2.0);
    picture.assert_shows(0.0, 1.5, BLUE);
}

#[test]
fn the_rate_holds_at_any_step_up_to_the_capacity_and_bad_emitters_are_refused() {
    let Stage { mut scene, .. } = Stage::new();
    let particles = Particles::new(&mut scene).unwrap();
    let steady = Emitter { rate: 64.0, lifetime: [1.0; 2], ..Default::default() };
    for (step, capacity, expected) in [(0.001, 1000, 64), (0.25, 1000, 64), (3.0, 1000, 64), (0.25, 10, 10)] {
        let emitter = particles.add(&mut scene, Emitter { capacity, ..steady }).unwrap();
        (0..(3.0 / step) as u32).for_each(|_| particles.advance(&mut scene, step).unwrap());
        assert!(particles.count(&scene, emitter).unwrap().abs_diff(expected) <= 1, "{step}");
        particles.remove(&mut scene, emitter).unwrap();
        assert_eq!(particles.count(&scene, emitter), Err(SceneError::NoEmitter));
    }
    assert_eq!(particles.add(&mut scene, Emitter { rate: -1.0, ..steady }), Err(SceneError::Emitter));
    assert!(particles.add(&mut scene, Emitter { sizes: [f32::NAN; 4], ..steady }).is_err() && scene.is_empty());
}
