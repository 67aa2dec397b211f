//! A small scene with a camera, and ways to ask about its picture.

use std::cell::Cell;
use std::sync::LazyLock;

pub(crate) use renderq::effects::*;
pub(crate) use renderq::glam::{Affine3A, Quat, Vec2, Vec3, Vec4};
pub(crate) use renderq::*;

pub(crate) static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap_or_else(|error| panic!("{error}")));

pub(crate) const SIDE: u32 = 128;
pub(crate) const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);
pub(crate) const GREEN: Vec4 = Vec4::new(0.0, 1.0, 0.0, 1.0);
pub(crate) const BLUE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);
pub(crate) const WHITE: Vec4 = Vec4::ONE;
pub(crate) const BLACK: Vec4 = Vec4::W;

/// At first its camera is at z = 10 and shows x and y from −4 to 4, without perspective or tone
/// mapping. So an unlit colour arrives as it is.
pub(crate) struct Stage {
    pub(crate) gpu: Gpu,
    pub(crate) scene: Scene,
    pub(crate) process: RenderingProcess,
    pub(crate) view: View,
    pub(crate) square: GeometryHandle,
    pub(crate) cube: GeometryHandle,
}

impl Stage {
    pub(crate) fn new() -> Self {
        Self::on(GPU.clone())
    }

    pub(crate) fn on(gpu: Gpu) -> Self {
        let mut scene = Scene::new(&gpu.device, &gpu.queue);
        let view = View::new(first_camera(), Target::offscreen(&gpu.device, SIDE, SIDE).unwrap());
        let [square, cube] =
            [MeshData::rectangle(Vec2::ONE), MeshData::cuboid(Vec3::ONE)].map(|mesh| scene.add_mesh(&mesh).unwrap());
        Self { process: RenderingProcess::new(&gpu.device, untoned(Recipe::forward())), gpu, scene, view, square, cube }
    }

    pub(crate) fn recipe(&mut self) -> &mut Recipe {
        &mut self.process.recipe
    }

    pub(crate) fn switch(&mut self, name: &str, enabled: bool) {
        self.recipe().set_enabled(name, enabled).unwrap();
    }

    pub(crate) fn tune<T: 'static>(&mut self, name: &str) -> &mut T {
        self.recipe().resources.get_mut(name).unwrap()
    }

    pub(crate) fn material(&mut self, material: impl Into<Material>) -> MaterialHandle {
        self.scene.add_material(material).unwrap()
    }

    pub(crate) fn mesh(&mut self, mesh: MeshData) -> GeometryHandle {
        self.scene.add_mesh(&mesh).unwrap()
    }

    /// A texture of one row, sampled without filtering.
    pub(crate) fn strip(&mut self, space: ColorSpace, texels: &[[u8; 4]]) -> Option<TextureBinding> {
        let data = TextureData::new(texels.len() as u32, 1, space, texels.as_flattened()).unwrap();
        let sampler = Sampler { magnify: wgpu::FilterMode::Nearest, ..Default::default() };
        Some(TextureBinding { sampler, ..self.scene.add_texture(&data).unwrap().into() })
    }

    pub(crate) fn place(
        &mut self,
        geometry: GeometryHandle,
        material: MaterialHandle,
        transform: Affine3A,
    ) -> ObjectHandle {
        self.scene.insert(Object::new(geometry, material, transform)).unwrap()
    }

    /// A square with a material of its own.
    pub(crate) fn pane(&mut self, material: impl Into<Material>, transform: Affine3A) -> ObjectHandle {
        let material = self.material(material);
        self.place(self.square, material, transform)
    }

    pub(crate) fn try_render(&mut self) -> Result<FrameStats, FrameError> {
        self.process.render(&mut self.scene, std::slice::from_ref(&self.view)).cloned()
    }

    pub(crate) fn render(&mut self) -> FrameStats {
        self.try_render().unwrap_or_else(|error| panic!("{error}"))
    }

    pub(crate) fn picture(&mut self) -> Picture {
        self.render();
        self.read(&self.view.target.clone())
    }

    pub(crate) fn read(&mut self, target: &Target) -> Picture {
        read(&self.gpu, target)
    }

    /// What a pass drew in the last frame, in order.
    pub(crate) fn drawn_by(&self, pass: &str) -> Vec<ObjectHandle> {
        self.process.drawn(&self.scene).filter(|drawn| drawn.pass == pass).map(|drawn| drawn.object).collect()
    }

    pub(crate) fn draws_of(&self, pass: &str) -> usize {
        self.process.drawn(&self.scene).filter(|drawn| drawn.pass == pass).last().map_or(0, |drawn| drawn.draw + 1)
    }
}

fn first_camera() -> Camera {
    Camera {
        transform: at(0.0, 0.0, 10.0),
        projection: Projection::Orthographic { height: 8.0, near: 0.0, far: 100.0 },
    }
}

fn read(gpu: &Gpu, target: &Target) -> Picture {
    let picture = Picture::read(&gpu.device, target).unwrap();
    thread_local!(static PICTURES: Cell<u32> = const { Cell::new(0) });
    PICTURES.set(PICTURES.get() + 1);
    if let Some(folder) = std::env::var_os("RENDERQ_PICTURES") {
        let test = std::thread::current().name().unwrap_or_default().replace("::", "-");
        picture.save(std::path::Path::new(&folder).join(format!("{test}-{}.png", PICTURES.get()))).unwrap();
    }
    picture
}

/// A headless app that shows what a [`Stage`] does.
pub(crate) fn staged_app() -> App {
    let mut app = App::standard(untoned(Recipe::forward())).gpu(GPU.clone()).size(SIDE, SIDE).build().unwrap();
    app.view.camera = first_camera();
    app
}

pub(crate) fn app_picture(app: &mut App) -> Picture {
    app.step().unwrap();
    read(&app.gpu, &app.screen)
}

pub(crate) fn process_of(app: &mut App) -> &mut RenderingProcess {
    &mut app.plugin_mut::<Renderer>().unwrap().process
}

/// An empty one.
pub(crate) fn folder(name: &str) -> std::path::PathBuf {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

pub(crate) fn untoned(mut recipe: Recipe) -> Recipe {
    recipe.resources.get_mut::<ToneMapping>("tone mapping").unwrap().curve = ToneCurve::None;
    recipe
}

/// A pass that is only its plan.
pub(crate) struct Planned(pub(crate) PassPlan);

impl RenderingPass for Planned {
    fn plan(&self) -> PassPlan {
        self.0.clone()
    }
}

pub(crate) fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

pub(crate) fn scaled(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_scale(Vec3::new(x, y, z))
}

/// Blended if `color` is not opaque.
pub(crate) fn unlit(color: Vec4) -> StandardMaterial {
    let alpha = if color.w < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    StandardMaterial { shading: Shading::Unlit, base_color: color, alpha, ..Default::default() }
}

/// A point within `reach` of the origin along each axis.
pub(crate) fn any_point(rng: &mut fastrand::Rng, reach: f32) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

pub(crate) fn any_rotation(rng: &mut fastrand::Rng) -> Quat {
    Quat::from_scaled_axis(any_point(rng, 3.0))
}

pub(crate) fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

pub(crate) fn linear([r, g, b, _]: [u8; 4]) -> Vec3 {
    Vec3::from([r, g, b].map(|byte| color::srgb_to_linear(f32::from(byte) / 255.0)))
}

/// Questions about a picture from the first camera of a [`Stage`].
pub(crate) trait Look {
    /// The linear colour at a place in the world.
    fn color_at(&self, x: f32, y: f32) -> Vec3;

    #[track_caller]
    fn assert_shows(&self, x: f32, y: f32, expected: Vec4) {
        let found = self.color_at(x, y);
        assert!(found.abs_diff_eq(expected.truncate(), 0.012), "({x}, {y}) is {found}, not {}", expected.truncate());
    }

    /// The pixels that are not black.
    fn coverage(&self) -> usize;

    /// The pixels that differ by more than rounding.
    fn differences(&self, other: &Picture) -> usize;
}

impl Look for Picture {
    fn color_at(&self, x: f32, y: f32) -> Vec3 {
        linear(
            self.pixel(((4.0 + x) / 8.0 * self.width() as f32) as u32, ((4.0 - y) / 8.0 * self.height() as f32) as u32),
        )
    }

    fn coverage(&self) -> usize {
        self.pixels().iter().filter(|pixel| pixel[..3] != [0; 3]).count()
    }

    fn differences(&self, other: &Picture) -> usize {
        let differ = |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 2);
        self.pixels().iter().zip(other.pixels()).filter(differ).count()
    }
}

/// No light at all.
pub(crate) const DARK: Lighting = Lighting {
    sun_direction: Vec3::NEG_Z,
    sun: Vec3::ZERO,
    sun_shadows: false,
    shadow_layers: Layers::ALL,
    sky: Vec3::ZERO,
    ground: Vec3::ZERO,
};

/// White, and with so little sheen that it shows about its illuminance over π.
pub(crate) fn matt() -> StandardMaterial {
    StandardMaterial { roughness: 1.0, ..Default::default() }
}

/// A stage with the forward recipe, and one with the deferred.
pub(crate) fn both_recipes() -> [Stage; 2] {
    [Recipe::forward(), Recipe::deferred()].map(|recipe| {
        let mut stage = Stage::new();
        stage.process.recipe = untoned(recipe);
        stage
    })
}

/// The linear colour of the pixel where `view` shows a point.
pub(crate) fn seen_at(picture: &Picture, view: &View, point: Vec3) -> Vec3 {
    let clip_from_relative = view.camera.clip_from_relative(view.target.aspect()).unwrap();
    let place = clip_from_relative.project_point3(point - Vec3::from(view.camera.transform.translation));
    let pixel = (place.truncate() * Vec2::new(0.5, -0.5) + 0.5) * view.target.size().as_vec2();
    assert!(pixel.min_element() >= 0.0, "{point} is out of view");
    linear(picture.pixel(pixel.x as u32, pixel.y as u32))
}
