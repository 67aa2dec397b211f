//! The sample programs, as scripts and people run them.

#[cfg(target_os = "linux")]
mod desktop;
mod translation;
#[cfg(target_os = "linux")]
mod validation;
mod viewer;
#[cfg(target_os = "linux")]
mod windows;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use renderq_workloads::Report;

const STRESS: &str = env!("CARGO_BIN_EXE_stress");

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn stress(flags: &str) -> Command {
    let mut command = Command::new(STRESS);
    command.args(flags.split_whitespace());
    command
}

fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// On Linux, under the validation layers.
fn validated(name: &str, command: &mut Command) -> String {
    #[cfg(target_os = "linux")]
    let validation = validation::Validation::of(name, command);
    let said = printed(command);
    #[cfg(target_os = "linux")]
    validation.assert_clean();
    said
}

fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?} ended with {}", output.status);
    String::from_utf8(output.stderr).unwrap()
}

fn report(command: &mut Command) -> Report {
    serde_json::from_str(printed(command.arg("--json")).lines().last().unwrap()).unwrap()
}

/// The size of a PNG, and its pixels.
fn read_png(path: &Path) -> ((u32, u32), Vec<[u8; 4]>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![[0; 4]; reader.output_buffer_size().unwrap() / 4];
    let info = reader.next_frame(pixels.as_flattened_mut()).unwrap();
    ((info.width, info.height), pixels)
}

/// Its size, and how many colours it has.
fn survey(path: &Path) -> ((u32, u32), usize) {
    let (size, pixels) = read_png(path);
    (size, std::collections::HashSet::<_>::from_iter(pixels).len())
}

#[test]
fn presets_see_the_check_values_at_frame_119() {
    for (preset, expected) in [("cubes", 117_551), ("swarm", 37_172), ("variety", 75_038)] {
        let report = report(&mut stress(&format!("--backend noop --preset {preset}")));
        assert!(report.visible.abs_diff(expected) * 1000 < expected, "{preset} sees {}", report.visible);
        assert!(
            report.views == 1
                && report.draws > 0
                && report.stages.cull > 0.0
                && report.timing.p99_ms >= report.timing.frame_ms
        );
    }
}

#[test]
fn occlusion_spares_most_of_the_city_and_changes_no_pixel_at_any_thread_count() {
    let folder = folder("city");
    let [all, some, same] = [("", 2), ("--occlusion", 1), ("--occlusion", 7)].map(|(flag, threads)| {
        let path = folder.join(format!("{threads}.png"));
        let flags = "--headless --layout city --objects 100000 --lod --sun-shadows --width 480 --height 270 --warmup 0 --frames 2";
        (report(stress(&format!("{flags} {flag} --threads {threads} --screenshot")).arg(&path)), read_png(&path))
    });
    assert!(all.1 == some.1 && some.1 == same.1);
    assert!(some.0.visible * 5 < all.0.visible && some.0.order_hash == same.0.order_hash);
}

#[test]
fn a_draw_distance_makes_what_is_seen_independent_of_the_size_of_the_field() {
    let [small, large] = [100_000, 400_000]
        .map(|count| report(&mut stress(&format!("--backend noop --far 100 --objects {count}"))).visible);
    assert!(small > 1000 && small.abs_diff(large) < small / 5, "{small} against {large}");
}

#[test]
fn streaming_sends_a_gigabyte_and_gives_all_memory_back() {
    let json: serde_json::Value =
        serde_json::from_str(&printed(&mut stress("--backend noop --stream --frames 1 --json"))).unwrap();
    let figure = |name: &str| json["stream"][name].as_f64().unwrap();
    assert!(figure("sent_mb") > 1024.0 && (100.0..400.0).contains(&figure("device_mb_peak")));
    assert_eq!(figure("device_mb_before"), figure("device_mb_after"));
}

#[test]
fn the_order_hash_and_the_screenshot_are_the_same_at_1_2_and_7_threads() {
    let scene =
        "--headless --objects 60000 --meshes 30 --materials 40 --textures 5 --moving 0.3 --transparent 0.3 --churn 500";
    let folder = folder("threads");
    let [one, two, seven, other] = [(1, 1), (2, 1), (7, 1), (2, 2)].map(|(threads, seed)| {
        let flags = format!("{scene} --threads {threads} --seed {seed} --width 320 --height 180 --warmup 1 --frames 2");
        let hash = report(stress(&flags).args(["--screenshot", "frame.png"]).current_dir(&folder)).order_hash;
        (hash, std::fs::read(folder.join("frame.png")).unwrap())
    });
    assert!(one == two && one == seven);
    assert!(one.0 != other.0 && one.1 != other.1);
}

#[test]
fn shadow_maps_are_redrawn_while_things_move_and_not_otherwise() {
    let views = |flags| report(&mut stress(&format!("--backend noop --warmup 0 --frames 2 {flags}"))).views;
    assert_eq!(views("--spots 100 --lights 1000"), 1);
    assert!(views("--spots 100 --moving 0.5") > 30 && views("--preset lamps") > 30);
}

#[test]
fn a_crowd_is_made_of_copies_of_a_model() {
    let mut crowd = stress("--backend noop --objects 300 --frames 2 --model-scale 2 --model");
    assert!((50..300).contains(&report(crowd.arg(viewer::square("crowd"))).visible));
}

#[test]
fn the_showcase_is_drawn_by_both_recipes() {
    let path = folder("showcase").join("picture.png");
    let showcase = |flags: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_showcase"));
        command.args("--headless --width 160 --height 90 --screenshot".split(' ')).arg(&path).args(flags.split(' '));
        command
    };
    for flags in ["--process forward", "--process deferred --split"] {
        translation::of_sample("showcase", &mut showcase(flags), |command| _ = validated("showcase", command));
        let (size, colors) = survey(&path);
        assert!(size == (160, 90) && colors > 5000, "{flags}: {colors} colours");
    }
    assert!(complaint(&mut showcase("--sky missing.hdr")).contains("missing.hdr"));
}

#[test]
fn flags_that_cannot_be_honoured_are_refused_by_name() {
    for (flags, hint) in [
        ("--effects blom", "did you mean \"bloom\""),
        ("--meshes 0", "--meshes"),
        ("--layout city --churn 5", "--churn"),
        ("--moving 2", "from 0 to 1"),
        ("--width 100000", "limit"),
        ("--objects 1 --frames 1 --screenshot x.png", "noop"),
    ] {
        let message = complaint(stress(flags).args(["--backend", "noop"]));
        assert!(message.contains(hint), "{flags}: {message}");
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;

    #[test]
    fn without_a_display_it_writes_a_picture_and_says_where() {
        let folder = folder("no display");
        let said =
            validated("stress", stress("").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").current_dir(&folder));
        assert!(said.contains("no display/stress.png"), "{said}");
        let (size, colors) = survey(&folder.join("stress.png"));
        assert!(size == (1280, 720) && colors > 10_000);
    }

    #[test]
    fn each_way_of_extending_the_engine_draws_its_picture() {
        let folder = folder("samples");
        for program in [
            env!("CARGO_BIN_EXE_custom_material"),
            env!("CARGO_BIN_EXE_custom_pass"),
            env!("CARGO_BIN_EXE_screen_effect"),
        ] {
            let (name, mut command) =
                (Path::new(program).file_name().unwrap().to_str().unwrap(), Command::new(program));
            command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").current_dir(&folder);
            translation::of_sample(name, &mut command, |command| _ = validated(name, command));
            assert!(survey(&folder.join(name).with_extension("png")).1 > 1000, "{name}");
        }
    }

    #[test]
    fn without_an_adapter_it_says_what_to_install() {
        let no_drivers = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, "none.json"));
        assert!(complaint(stress("--headless").envs(no_drivers)).contains("mesa-vulkan-drivers"));
    }
}
