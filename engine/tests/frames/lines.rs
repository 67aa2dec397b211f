//! Debug lines, and paths.

use crate::stage::*;

fn across(y: f32, pen: Pen) -> Lines {
    let mut lines = Lines::default();
    lines.line(Vec3::new(-2.0, y, 0.0), Vec3::new(2.0, y, 0.0), pen);
    lines
}

#[test]
fn a_line_has_its_width_and_colour_and_may_show_through() {
    for mut stage in both_recipes() {
        let (set, pen) = (LineSet::new(&mut stage.scene).unwrap(), Pen { width: 6.0, ..Pen::new(Vec3::X) });
        set.keep(&mut stage.scene, &across(0.0, pen)).unwrap();
        assert_eq!(stage.picture().coverage(), 70 * 6);
        stage.pane(unlit(BLUE), at(1.0, 0.0, 1.0));
        let picture = stage.picture();
        picture.assert_shows(-1.0, 0.0, RED);
        picture.assert_shows(1.0, 0.0, BLUE);

        set.submit(&mut stage.scene, &mut across(0.0, Pen { tests_depth: false, color: RED.with_w(0.5), ..pen }))
            .unwrap();
        stage.picture().assert_shows(1.0, 0.0, (RED + BLUE) / 2.0);
        let bad = set.keep(&mut stage.scene, &across(f32::NAN, pen));
        assert_eq!(bad, Err(SceneError::OutOfRange("line")));
        set.remove(&mut stage.scene).unwrap();
        assert_eq!(stage.picture().coverage(), 16 * 16);
    }
}

#[test]
fn a_line_that_passes_the_eye_is_cut_at_the_near_plane() {
    let mut stage = Stage::new();
    stage.view.camera = Camera::default();
    let mut lines = Lines::default();
    lines.line(Vec3::new(0.0, -1.0, 50.0), Vec3::new(0.0, -1.0, -1e4), Pen::new(Vec3::Y));
    LineSet::new(&mut stage.scene).unwrap().keep(&mut stage.scene, &lines).unwrap();
    let picture = stage.picture();
    picture.assert_shows(0.0, -3.9, GREEN);
    assert_eq!(picture.coverage(), 2 * 65);
}

#[test]
fn an_apps_lines_last_one_frame_and_its_shapes_are_where_they_belong() {
    let (mut app, pen) = (staged_app(), Pen { width: 4.0, ..Pen::new(Vec3::ONE) });
    app.lines.aabb(Aabb::from_center_size(Vec3::new(-2.0, 2.0, 0.0), Vec3::splat(2.0)), pen);
    app.lines.sphere(Vec3::new(2.0, 2.0, 0.0), 1.0, pen);
    app.lines.axes(at(-3.0, -3.0, 0.0), 2.0);
    let projection = Projection::Perspective { vertical_fov: std::f32::consts::FRAC_PI_2, near: 0.1, far: 9.0 };
    app.lines.frustum(&Camera { transform: at(2.0, -2.0, 0.0), projection }, 1.5, 1.0, pen).unwrap();
    let picture = app_picture(&mut app);
    [(-3.0, 2.0), (-2.0, 1.0), (2.707, 2.707), (3.5, -2.0), (2.0, -3.0)]
        .into_iter()
        .for_each(|(x, y)| picture.assert_shows(x, y, WHITE));
    [(-2.0, 2.0), (2.4, 2.4), (3.0, -2.0)].into_iter().for_each(|(x, y)| picture.assert_shows(x, y, BLACK));
    picture.assert_shows(-2.0, -3.0, RED);
    picture.assert_shows(-3.0, -2.0, GREEN);
    assert!(app_picture(&mut app).coverage() == 0 && app.world.scene.is_empty());
}

#[test]
fn a_path_is_followed_at_an_even_speed() {
    // The parabola y = x² from 0 to 1, after a straight of 2.
    let path = Path::new(Vec3::X * -2.0)
        .line_to(Vec3::ZERO)
        .line_to(Vec3::ZERO)
        .curve_to(Vec3::X * 0.5, Vec3::new(1.0, 1.0, 0.0));
    let arc = |x: f32| x * (1.0 + 4.0 * x * x).sqrt() / 2.0 + (2.0 * x).asinh() / 4.0;
    assert!((path.length() - 2.0 - arc(1.0)).abs() < 1e-3);
    for x in [0.0, 0.1, 0.5, 0.77, 1.0] {
        let PathPoint { position, direction } = path.at(2.0 + arc(x));
        assert!(
            position.abs_diff_eq(Vec3::new(x, x * x, 0.0), 1e-3)
                && direction.abs_diff_eq(Vec3::new(1.0, 2.0 * x, 0.0).normalize(), 1e-2)
        );
    }
    assert_eq!([-5.0, 50.0].map(|distance| path.at(distance).position), [Vec3::X * -2.0, Vec3::new(1.0, 1.0, 0.0)]);
    assert_eq!(Path::new(Vec3::ONE).at(1.0), PathPoint { position: Vec3::ONE, direction: Vec3::ZERO });
}
