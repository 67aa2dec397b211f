//! Keys, the mouse and resizing, in real windows.

use super::desktop::{Desktop, Running, eventually};
use super::validation::Validation;
use super::*;

const BLACK: [u8; 3] = [0; 3];

fn leave(desktop: &Desktop, mut program: Running, validation: Validation) {
    desktop.xdotool("key Escape");
    assert!(eventually("it has closed", || program.0.try_wait().unwrap()).success());
    validation.assert_clean();
}

#[test]
fn the_stress_window_draws_resizes_flies_and_closes() {
    let desktop = Desktop::new("stress window");
    let (program, window, validation) = desktop.start(&mut stress("--width 320 --height 240"), "objects.*visible");
    let visible =
        || desktop.xdotool(&format!("getwindowname {window}")).split(' ').nth(3).unwrap().parse::<u32>().unwrap();
    desktop.wait_for("the window is drawn", (310, 230), |pixel| pixel != BLACK);
    assert_eq!(desktop.pixel(630, 400), BLACK);
    for size in ["1 1", "8 8", "640 410"] {
        desktop.xdotool(&format!("windowsize {window} {size} sleep 0.5"));
    }
    desktop.wait_for("the larger window is drawn", (630, 400), |pixel| pixel != BLACK);

    assert!(visible() > 5000);
    desktop.xdotool("keydown shift keydown e");
    eventually("the camera has risen away from the rings", || (visible() < 1000).then_some(()));
    desktop.xdotool("keyup e keyup shift mousemove 100 20 mousedown 1 mousemove 100 390 mouseup 1");
    eventually("the camera looks down at them", || (visible() > 2000).then_some(()));
    leave(&desktop, program, validation);
}

#[test]
fn the_viewer_orbits_and_zooms_except_under_the_inspector() {
    let desktop = Desktop::new("viewer window");
    let mut viewer = viewer::of_square("viewer file", "--plain --width 800 --height 600 --time 0");
    let (program, _, validation) = desktop.start(&mut viewer, "2.triangles");
    let [middle, edge, panel] = [(420, 300), (760, 300), (20, 480)];
    desktop.wait_for("the square is shown", middle, |pixel| pixel == viewer::ORANGE);
    assert_eq!(desktop.pixel(edge.0, edge.1), BLACK);
    desktop.xdotool("mousemove 700 500 click --repeat 4 4");
    desktop.wait_for("it has come closer", edge, |pixel| pixel == viewer::ORANGE);

    desktop.xdotool("key F1");
    desktop.wait_for("the inspector is open", panel, |[r, _, b]| r == b && r > 0);
    desktop.xdotool("mousemove 200 450 sleep 1 click --repeat 9 5 sleep 1 key F1");
    desktop.wait_for("the inspector is closed", panel, |[r, _, b]| r != b || r == 0);
    assert_eq!(desktop.pixel(edge.0, edge.1), viewer::ORANGE);
    desktop.xdotool("mousemove 750 550 mousedown 1 mousemove 450 550 mouseup 1");
    desktop.wait_for("it is seen from behind", middle, |pixel| pixel == BLACK);
    leave(&desktop, program, validation);
}

#[test]
fn the_game_is_played_with_the_keys() {
    let desktop = Desktop::new("game window");
    let (program, window, validation) = desktop.start(&mut Command::new(env!("CARGO_BIN_EXE_game")), "game");
    desktop.xdotool(&format!("windowsize {window} 320 240"));
    desktop.wait_for("the arena is drawn", (160, 120), |pixel| pixel != BLACK);
    desktop.xdotool("keydown w");
    eventually("a gem is gathered", || {
        desktop.xdotool(&format!("getwindowname {window}")).starts_with("Gems").then_some(())
    });
    leave(&desktop, program, validation);
}
