//! What the samples share: a window where there is a display, and a picture where there is none.

use std::path::Path;

use anyhow::Result;
use renderq::window::winit::keyboard::KeyCode;
use renderq::window::{Input, Window, WindowError};
use renderq::{App, AppBuilder, Picture, Recipe, Renderer};

/// The `--process` flag.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Process {
    /// Shade each object as it is drawn.
    Forward,
    /// Draw surfaces, and then light each pixel once.
    Deferred,
}

impl Process {
    /// Its standard recipe.
    pub fn recipe(self) -> Recipe {
        match self {
            Self::Forward => Recipe::forward(),
            Self::Deferred => Recipe::deferred(),
        }
    }
}

/// A window, unless there is no display.
pub fn open_window(title: &str, width: u32, height: u32) -> Result<Option<Window>> {
    match Window::open(title, width, height) {
        Err(WindowError::NoDisplay(_)) => {
            eprintln!("There is no display, so drawing headless.");
            Ok(None)
        }
        window => Ok(Some(window?)),
    }
}

/// Runs an app in a window until Escape is pressed, and prints what is wrong with shaders that are saved.
pub fn run_in(window: Window, app: AppBuilder) -> Result<()> {
    let mut app = app.plugin(window).build()?;
    app.each_frame(|app| {
        app.plugin::<Renderer>()?.process.stats().shader_errors.iter().for_each(|error| eprintln!("{error}"));
        if app.plugin::<Input>()?.was_pressed(KeyCode::Escape) {
            app.exit();
        }
        Ok(())
    });
    Ok(app.run()?)
}

/// Saves the last frame of a headless app, and says where. If `RENDERQ_SHADERS` names a file, its shaders go there.
pub fn save_screen(app: &App, path: &Path) -> Result<()> {
    if let Some(dump) = std::env::var_os("RENDERQ_SHADERS") {
        std::fs::write(dump, serde_json::to_vec(&Vec::from_iter(app.plugin::<Renderer>()?.process.linked_shaders()))?)?;
    }
    Picture::read(&app.gpu.device, &app.screen)?.save(path)?;
    println!("Wrote {}", std::path::absolute(path)?.display());
    Ok(())
}

/// Runs an app in a window. With no display, its frame after `frames` others is saved as `name`.png.
pub fn show(name: &str, frames: u32, app: AppBuilder) -> Result<()> {
    if let Some(window) = open_window(name, 1280, 720)? {
        return run_in(window, app);
    }
    let mut app = app.build()?;
    (0..=frames).try_for_each(|_| app.step().map(drop))?;
    save_screen(&app, format!("{name}.png").as_ref())
}
