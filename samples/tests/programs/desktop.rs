//! A display of its own, with a keyboard and a mouse.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::validation::Validation;

/// Ends with the test, even one that fails.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub(crate) fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub(crate) struct Desktop {
    _server: Running,
    name: String,
    display: String,
    folder: PathBuf,
}

impl Desktop {
    /// Of 800×600.
    pub(crate) fn new(name: &str) -> Self {
        let (folder, mut server) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), Command::new("Xvfb"));
        std::fs::create_dir_all(&folder).unwrap();
        server.args("-displayfd 1 -nolisten tcp -noreset -screen 0 800x600x24 -fbdir".split(' ')).arg(&folder);
        let mut server =
            Running(server.stdout(Stdio::piped()).spawn().expect("Xvfb is missing: ./dev test installs it"));
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { _server: server, name: name.into(), display: format!(":{number}"), folder }
    }

    /// Runs a program under the validation layers, and returns it with its window once that has a matching title and the keyboard.
    pub(crate) fn start(&self, command: &mut Command, title: &str) -> (Running, String, Validation) {
        let validation = Validation::of(&self.name, command);
        let program = Running(command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").spawn().unwrap());
        let search = || Some(self.xdotool(&format!("search --onlyvisible --name {title}"))).filter(|id| !id.is_empty());
        let window = eventually("the window is there", search);
        self.xdotool(&format!("windowfocus --sync {window}"));
        (program, window, validation)
    }

    pub(crate) fn xdotool(&self, words: &str) -> String {
        let output = Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.expect("xdotool is missing: ./dev test installs it").stdout).unwrap().trim().into()
    }

    /// Red, green and blue, from the screen dump that Xvfb keeps up to date.
    pub(crate) fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        let dump = std::fs::read(self.folder.join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]) as usize;
        let (header_bytes, row_bytes, palette_entries) = (field(0), field(12), field(19));
        let [b, g, r] = *dump[header_bytes + 12 * palette_entries + y * row_bytes + 4 * x..].first_chunk().unwrap();
        [r, g, b]
    }

    pub(crate) fn wait_for(&self, what: &str, (x, y): (usize, usize), is_right: impl Fn([u8; 3]) -> bool) {
        eventually(what, || is_right(self.pixel(x, y)).then_some(()));
    }
}
