//! The sample, in a real window.
#![cfg(target_os = "linux")]

#[path = "../../tests/programs/desktop.rs"]
mod desktop;
#[path = "../../tests/programs/validation.rs"]
mod validation;

#[test]
fn the_hosts_pass_covers_what_is_below_it_and_not_what_is_above() {
    let desktop = desktop::Desktop::new("embed window");
    let (_program, window, validation) =
        desktop.start(&mut std::process::Command::new(env!("CARGO_BIN_EXE_embed")), "embed");
    for (width, height) in [(800, 600), (320, 240)] {
        desktop.xdotool(&format!("windowsize {window} {width} {height}"));
        desktop.wait_for("a pillar stands out", (width / 2, height / 2), |[r, _, b]| r > b.saturating_add(80));
        desktop.wait_for("the flood is drawn", (width * 2 / 3, height * 9 / 10), |[r, _, b]| b > r.saturating_add(30));
    }
    validation.assert_clean();
}
