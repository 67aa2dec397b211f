//! A lakeside rotunda at sunset, built from formulas. It shows shadows, lights, water, a mirror, a
//! probe, glass, a procedural texture, a sky, several cameras and the screen effects.

mod cameras;
mod lake;
mod rotunda;
mod shapes;
mod terrace;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use renderq::effects::*;
use renderq::glam::{Affine3A, Vec2, Vec3};
use renderq::window::FlyCamera;
use renderq::*;
use renderq_samples::Process;

use cameras::Cameras;
use lake::Lanterns;

/// Shows what renderq can draw.
///
/// In the window, drag to look, fly with W, A, S, D, Q and E, inspect with F1, and leave with Escape.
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

struct Showcase {
    lanterns: Lanterns,
    cameras: Cameras,
}

impl Showcase {
    fn new(App { gpu, world: World { scene, .. }, .. }: &mut App, flags: &Flags) -> Result<Self> {
        scene.set_lighting(Lighting {
            sun_direction: Vec3::new(-0.95, -0.19, 0.05),
            sun: Vec3::new(4.2, 2.3, 1.05),
            sun_shadows: true,
            shadow_layers: cameras::WORLD,
            ground: Vec3::new(0.03, 0.035, 0.03),
            ..Default::default()
        })?;
        scene.set_sky(Some(match &flags.sky {
            Some(path) => Sky::new(load_panorama(&gpu.device, path)?),
            None => Sky::new(Atmosphere { haze: 1.5, clouds: 0.42, cloud_drift: Vec2::new(3.0, 1.0) }),
        }))?;
        let stone = CustomMaterial::new(Shader::new("stone", include_str!("stone.wesl")), &Default::default())?;
        rotunda::build(scene, &stone)?;
        terrace::build(scene, &stone)?;
        lake::build(scene)?;
        let (lanterns, cameras) = (Lanterns::new(scene)?, Cameras::new(scene, flags.split)?);
        Ok(Self { lanterns, cameras })
    }
}

impl Plugin for Showcase {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Late]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        let seconds = app.world.scene.time();
        self.lanterns.drift(&mut app.world.scene, seconds)?;
        self.cameras.arrange(app)
    }
}

fn recipe(process: Process) -> Result<Recipe> {
    let mut recipe = process.recipe();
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
    let (is_headless, [width, height]) = (flags.headless || flags.screenshot.is_some(), [flags.width, flags.height]);
    let path = flags.screenshot.clone().unwrap_or("showcase.png".into());
    let app = App::standard(recipe(flags.process)?).plugin(FlyCamera { speed: 4.0 }).set_up(move |app| {
        let showcase = Showcase::new(app, &flags)?;
        app.view.camera = cameras::first_camera();
        Ok(app.add(showcase)?)
    });
    if !is_headless && let Some(window) = renderq_samples::open_window("renderq showcase", width, height)? {
        return renderq_samples::run_in(window, app);
    }
    let mut app = app.size(width, height).build()?;
    app.step()?;
    let FrameStats { views, visible, visible_lights, .. } = app.plugin::<Renderer>()?.process.stats();
    println!("{visible} objects, {visible_lights} lights, {views} views");
    renderq_samples::save_screen(&app, &path)
}
