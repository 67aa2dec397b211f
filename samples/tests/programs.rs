//! The sample programs, as scripts and people run them.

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

fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?} ended with {}", output.status);
    String::from_utf8(output.stderr).unwrap()
}

fn report(command: &mut Command) -> Report {
    serde_json::from_str(printed(command.arg("--json")).lines().last().unwrap()).unwrap()
}

/// The size of a PNG, and how many colours it has.
fn survey(path: &Path) -> ((u32, u32), usize) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    ((info.width, info.height), pixels.chunks(4).collect::<std::collections::HashSet<_>>().len())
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
fn the_showcase_is_drawn_by_both_recipes() {
    let path = folder("showcase").join("picture.png");
    let showcase = |flags: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_showcase"));
        command.args("--headless --width 160 --height 90 --screenshot".split(' ')).arg(&path).args(flags.split(' '));
        command
    };
    for flags in ["--process forward", "--process deferred --split"] {
        printed(&mut showcase(flags));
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
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Stdio};
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn without_a_display_it_writes_a_picture_and_says_where() {
        let folder = folder("no display");
        let said = printed(stress("").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").current_dir(&folder));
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
            printed(Command::new(program).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").current_dir(&folder));
            let picture = folder.join(Path::new(program).file_name().unwrap()).with_extension("png");
            assert!(survey(&picture).1 > 1000, "{program}");
        }
    }

    #[test]
    fn without_an_adapter_it_says_what_to_install() {
        let no_drivers = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, "none.json"));
        assert!(complaint(stress("--headless").envs(no_drivers)).contains("mesa-vulkan-drivers"));
    }

    /// Ends with the test, even one that fails.
    struct Running(Child);

    impl Drop for Running {
        fn drop(&mut self) {
            _ = self.0.kill();
            _ = self.0.wait();
        }
    }

    fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(result) = attempt() {
                return result;
            }
            assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// The colour of a pixel in the screen dump that Xvfb keeps up to date.
    fn screen_pixel(folder: &Path, x: usize, y: usize) -> [u8; 3] {
        let dump = std::fs::read(folder.join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]) as usize;
        let (header_bytes, row_bytes, palette_entries) = (field(0), field(12), field(19));
        *dump[header_bytes + 12 * palette_entries + y * row_bytes + 4 * x..].first_chunk().unwrap()
    }

    #[test]
    fn the_window_draws_resizes_flies_and_closes() {
        let folder = folder("window");
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -nolisten tcp -screen 0 800x600x24 -fbdir".split(' ')).arg(&folder);
        let mut server =
            Running(server.stdout(Stdio::piped()).spawn().expect("Xvfb is missing: ./dev test installs it"));
        let display =
            format!(":{}", BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap());
        let xdotool = |words: &str| {
            let output = Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &display).output();
            String::from_utf8(output.expect("xdotool is missing: ./dev test installs it").stdout)
                .unwrap()
                .trim()
                .to_owned()
        };
        let mut game = Running(
            stress("--width 320 --height 240").env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").spawn().unwrap(),
        );

        let window = eventually("the title has figures", || {
            Some(xdotool("search --name objects.*visible")).filter(|id| !id.is_empty())
        });
        let visible = || xdotool(&format!("getwindowname {window}")).split(' ').nth(3).unwrap().parse::<u32>().unwrap();
        let is_drawn = |x, y| screen_pixel(&folder, x, y) != [0; 3];
        eventually("the window is drawn", || is_drawn(310, 230).then_some(()));
        assert!(!is_drawn(630, 400));
        for size in ["1 1", "8 8", "640 410"] {
            xdotool(&format!("windowsize {window} {size} sleep 0.5"));
        }
        eventually("the larger window is drawn", || is_drawn(630, 400).then_some(()));

        assert!(visible() > 5000);
        xdotool(&format!("windowfocus {window} keydown shift keydown e"));
        eventually("the camera has risen away from the rings", || (visible() < 1000).then_some(()));
        xdotool("keyup e keyup shift mousemove 100 20 mousedown 1 mousemove 100 390 mouseup 1");
        eventually("the camera looks down at them", || (visible() > 2000).then_some(()));
        xdotool("key Escape");
        assert!(eventually("it has closed", || game.0.try_wait().unwrap()).success());
    }
}
