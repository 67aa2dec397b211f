//! The shortest way to look at a scene.

use std::error::Error;

use super::{FlyCamera, Window, WindowError};
use crate::{Camera, Gpu, Picture, Target, View};

type Failure = Box<dyn Error>;

/// Opens a window with a fly camera. `set_up` builds a scene, and returns the function that draws
/// a view of it. With no display, one frame is saved as `name`.png instead.
pub fn preview<Draw>(
    name: &str,
    camera: Camera,
    set_up: impl FnOnce(&Gpu) -> Result<Draw, Failure>,
) -> Result<(), Failure>
where
    Draw: FnMut(View) -> Result<(), Failure>,
{
    const WIDTH: u32 = 1280;
    const HEIGHT: u32 = 720;

    let mut window = match Window::open(name, WIDTH, HEIGHT) {
        Err(WindowError::NoDisplay(_)) => {
            let (gpu, path) = (Gpu::new()?, std::path::absolute(format!("{name}.png"))?);
            let target = Target::offscreen(&gpu.device, WIDTH, HEIGHT)?;
            set_up(&gpu)?(View::new(camera, target.clone()))?;
            Picture::read(&gpu, &target)?.save(&path)?;
            println!("There is no display. Wrote {}", path.display());
            return Ok(());
        }
        window => window?,
    };
    let (mut draw, mut eye) = (set_up(window.gpu())?, FlyCamera::new(camera));
    while let Some(frame) = window.next_frame()? {
        eye.steer(frame.input());
        draw(View::new(eye.camera, frame.target()))?;
        frame.present();
    }
    Ok(())
}
