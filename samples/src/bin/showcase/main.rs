//! A lakeside rotunda at sunset, built from formulas. It shows shadows, lights, water, a mirror, a
//! probe, glass, a procedural texture, a sky, several cameras and the screen effects.

mod cameras;
mod lake;
mod rotunda;
mod shapes;
mod terrace;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use renderq::effects::*;
use renderq::glam::{Affine3A, Vec2, Vec3};
use renderq::window::winit::keyboard::KeyCode;
use renderq::window::{FlyCamera, Window, WindowError};
use renderq::*;

use cameras::Cameras;
use lake::Lanterns;

/// Shows what renderq can draw.
///
/// In the window, drag to look, fly with W, A, S, D, Q and E, and leave with Escape.
#[derive(Parser)]
#[command(name = "showcase")]
struct Flags {
    /// Draw one picture, without a window
    #[arg(long)]
    headless: bool,
    /// Where that picture goes. Implies --headless [default: showcase.png]
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// The recipe
    #[arg(long, default_value = "forward")]
    process: Process,
    /// Split the screen with a second camera
    #[arg(long)]
    split: bool,
    /// An equirectangular sky, in place of the computed one
    #[arg(long, value_name = "FILE.hdr")]
    sky: Option<PathBuf>,
    /// Width in pixels
    #[arg(long, default_value_t = 1280)]
    width: u32,
    /// Height in pixels
    #[arg(long, default_value_t = 720)]
    height: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Process {
    Forward,
    Deferred,
}

struct Showcase {
    scene: Scene,
    process: RenderingProcess,
    lanterns: Lanterns,
    cameras: Cameras,
}

impl Showcase {
    fn new(gpu: &Gpu, flags: &Flags) -> Result<Self> {
        let mut scene = Scene::new(&gpu.device, &gpu.queue);
        scene.set_lighting(Lighting {
            sun_direction: Vec3::new(-0.95, -0.19, 0.05),
            sun: Vec3::new(4.2, 2.3, 1.05),
            sun_shadows: true,
            shadow_layers: cameras::WORLD,
            ground: Vec3::new(0.03, 0.035, 0.03),
            ..Default::default()
        })?;
        scene.set_sky(Some(match &flags.sky {
            Some(path) => Sky::new(load_panorama(&gpu.device, &gpu.queue, path)?),
            None => Sky::new(Atmosphere { haze: 1.5, clouds: 0.42, cloud_drift: Vec2::new(3.0, 1.0) }),
        }))?;
        let stone =
            CustomMaterial::new(&gpu.device, Shader::new("stone", include_str!("stone.wesl")), &Default::default())?;
        rotunda::build(&mut scene, &stone)?;
        terrace::build(&mut scene, &stone)?;
        lake::build(&mut scene)?;
        let (lanterns, cameras) = (Lanterns::new(&mut scene)?, Cameras::new(&mut scene, flags.split)?);
        Ok(Self { scene, process: RenderingProcess::new(&gpu.device, recipe(flags.process)?), lanterns, cameras })
    }

    fn draw(&mut self, seconds: f32, camera: Camera, target: &Target) -> Result<&FrameStats> {
        self.scene.set_time(seconds)?;
        self.lanterns.drift(&mut self.scene, seconds)?;
        let views = self.cameras.views(&mut self.scene, camera, target)?;
        Ok(self.process.render(&mut self.scene, &views)?)
    }
}

fn recipe(process: Process) -> Result<Recipe> {
    let mut recipe = match process {
        Process::Forward => Recipe::forward(),
        Process::Deferred => Recipe::deferred(),
    };
    recipe.set_all_switches(true);
    let settings = &mut recipe.resources;
    *settings.get_mut("fog")? = Fog { color: Vec3::new(0.2, 0.19, 0.22), density: 0.0028, height: 0.0, falloff: 0.06 };
    *settings.get_mut("depth of field")? = DepthOfField { focus_distance: 11.0, far_blur: 0.001, largest_blur: 0.001 };
    *settings.get_mut("bloom")? = Bloom { threshold: 0.8, intensity: 0.25, ..Default::default() };
    settings.get_mut::<Shadows>("shadows")?.distance = 120.0;
    Ok(recipe)
}

/// Adds an object, and returns it.
fn place(scene: &mut Scene, mesh: &MeshData, material: impl Into<Material>, at: Affine3A) -> Result<ObjectHandle> {
    let (mesh, material) = (scene.add_mesh(mesh)?, scene.add_material(material)?);
    Ok(scene.insert(Object::new(mesh, material, at))?)
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    renderq::profiling::start()?;
    renderq::start_workers(None)?;
    if !flags.headless && flags.screenshot.is_none() {
        match Window::open("renderq showcase", flags.width, flags.height) {
            Err(WindowError::NoDisplay(_)) => eprintln!("There is no display, so drawing headless."),
            window => return windowed(window?, &flags),
        }
    }
    let (gpu, path) = (Gpu::new()?, flags.screenshot.clone().unwrap_or("showcase.png".into()));
    let target = Target::offscreen(&gpu.device, flags.width, flags.height)?;
    let mut showcase = Showcase::new(&gpu, &flags)?;
    let &FrameStats { views, visible, visible_lights, .. } = showcase.draw(0.0, cameras::first_camera(), &target)?;
    Picture::read(&gpu, &target)?.save(&path)?;
    println!(
        "{visible} objects, {visible_lights} lights, {views} views. Wrote {}",
        std::path::absolute(path)?.display()
    );
    Ok(())
}

fn windowed(mut window: Window, flags: &Flags) -> Result<()> {
    let mut showcase = Showcase::new(window.gpu(), flags)?;
    let (mut eye, opened) = (FlyCamera { speed: 4.0, ..FlyCamera::new(cameras::first_camera()) }, Instant::now());
    while let Some(frame) = window.next_frame()?
        && !frame.input().was_pressed(KeyCode::Escape)
    {
        eye.steer(frame.input());
        showcase.draw(opened.elapsed().as_secs_f32(), eye.camera, &frame.target())?;
        frame.present();
    }
    Ok(())
}
