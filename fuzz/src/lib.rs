//! What the fuzz targets share. `./dev fuzz TARGET` runs one.

pub mod json;
pub mod words;

use std::cell::RefCell;
use std::path::PathBuf;

use renderq::glam::Vec3;
use renderq::*;

/// A process never forgets a pipeline, so one that was kept for good would pass for a leak.
const RUNS_PER_STUDIO: usize = 500;

/// A world and a camera on the noop backend. Runs share one, since its shaders take long to compile.
pub struct Studio {
    pub world: World,
    pub process: RenderingProcess,
    view: View,
    runs: usize,
}

impl Studio {
    /// Lends it, with the forward recipe. `work` takes out all that it puts into the world.
    pub fn with(work: impl FnOnce(&mut Self)) {
        thread_local!(static KEPT: RefCell<Option<Studio>> = const { RefCell::new(None) });
        let mut studio = KEPT.take().filter(|it| it.runs < RUNS_PER_STUDIO).unwrap_or_else(Self::new);
        studio.process.recipe = Recipe::forward();
        studio.runs += 1;
        work(&mut studio);
        KEPT.set(Some(studio));
    }

    fn new() -> Self {
        let gpu = Gpu::noop().unwrap();
        let mut world = World::new(Scene::new(&gpu.device, &gpu.queue)).unwrap();
        world.scene.set_lighting(Lighting { sun_shadows: true, ..Default::default() }).unwrap();
        let camera = Camera::looking_at(Vec3::new(1.0, 1.0, 5.0), Vec3::ZERO);
        let view = View::new(camera, Target::offscreen(&gpu.device, 16, 16).unwrap());
        Self { process: RenderingProcess::forward(&gpu.device), world, view, runs: 0 }
    }

    pub fn draw(&mut self) -> Result<(), FrameError> {
        self.process.render(&mut self.world.scene, std::slice::from_ref(&self.view)).map(drop)
    }
}

/// Writes a file in a folder of this process's own, and returns its path.
pub fn scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("renderq-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).and(std::fs::write(folder.join(name), bytes)).unwrap();
    folder.join(name)
}

/// Puts a changed input where libFuzzer wants it, and returns its size.
fn deliver(changed: &[u8], room: &mut [u8]) -> usize {
    let size = changed.len().min(room.len());
    room[..size].copy_from_slice(&changed[..size]);
    size
}
