//! Two custom materials from one shader: splat-mapped terrain, and grass that sways in the wind.
//! Edit `meadow.wesl` while it runs.

use renderq::effects::Fog;
use renderq::glam::{Affine3A, Quat, Vec2, Vec3, Vec4};
use renderq::*;

shader_struct! {
    /// One material's parameters.
    struct Ground { tiles_per_metre: f32 }
}

shader_struct! {
    struct Grass { root: Vec3, tip: Vec3 }
}

shader_struct! {
    /// Shared by all grass, and set in each frame.
    struct Wind { push: Vec2 }
}

/// The farthest that the wind bends a blade.
const SWAY: f32 = 0.5;

fn main() -> anyhow::Result<()> {
    let mut recipe = Recipe::forward();
    ["msaa", "fog"].into_iter().try_for_each(|effect| recipe.set_enabled(effect, true))?;
    *recipe.resources.get_mut("fog")? = Fog { color: Vec3::new(0.72, 0.8, 0.9), density: 0.008, ..Default::default() };
    renderq_samples::show(
        "custom_material",
        0,
        App::standard(recipe).plugin(window::FlyCamera::default()).set_up(build_meadow),
    )
}

fn build_meadow(app: &mut App) -> Result<(), Failure> {
    let device = &app.gpu.device;
    let shader = Shader::load(concat!(env!("CARGO_MANIFEST_DIR"), "/src/bin/custom_material/meadow.wesl"))?;
    let wind = Globals::<Wind>::new(device);
    let ground = CustomMaterialDescriptor { textures: &["soil", "turf", "rock"], ..Default::default() };
    let ground = CustomMaterial::<Ground>::new(shader.clone(), &ground)?;
    let grass = CustomMaterialDescriptor {
        features: &["GRASS"],
        globals: Some(&wind),
        displacement: Some(SWAY),
        double_sided: true,
        ..Default::default()
    };
    let grass = CustomMaterial::<Grass>::new(shader, &grass)?;

    let (scene, mut rng) = (&mut app.world.scene, fastrand::Rng::with_seed(1));
    let mut speckled = |color: Vec3| -> Result<TextureBinding, SceneError> {
        let texel = |_| (color * (200.0 + 55.0 * rng.f32())).extend(255.0).to_array().map(|value| value as u8);
        let pixels: Vec<_> = (0..64 * 64).flat_map(texel).collect();
        Ok(scene.add_texture(&TextureData::new(64, 64, ColorSpace::Srgb, &pixels)?)?.into())
    };
    let layers = [
        speckled(Vec3::new(0.62, 0.5, 0.36))?,
        speckled(Vec3::new(0.36, 0.5, 0.2))?,
        speckled(Vec3::new(0.56, 0.55, 0.54))?,
    ];
    let (mesh, material) =
        (scene.add_mesh(&terrain())?, scene.add_material(ground.with(&Ground { tiles_per_metre: 0.5 }, layers))?);
    scene.insert(Object::new(mesh, material, Affine3A::IDENTITY))?;

    let colors = Grass { root: Vec3::new(0.05, 0.13, 0.02), tip: Vec3::new(0.42, 0.52, 0.12) };
    let (mesh, material) = (scene.add_mesh(&blade())?, scene.add_material(grass.with(&colors, []))?);
    for _ in 0..70_000 {
        let at = Vec2::new(rng.f32() * 36.0 - 20.0, rng.f32() * 34.0 - 20.0);
        if rng.f32() < splat(at).y.powi(4) {
            let (size, turn) = (Vec3::splat(0.4 + 0.4 * rng.f32()), Quat::from_rotation_y(rng.f32() * 6.3));
            scene.insert(Object::new(
                mesh,
                material,
                Affine3A::from_scale_rotation_translation(size, turn, on_ground(at)),
            ))?;
        }
    }

    let sky = Vec3::new(0.5, 0.66, 0.88);
    scene.set_lighting(Lighting { sun_direction: Vec3::new(0.6, -0.6, -0.3), sky: sky * 0.5, ..Default::default() })?;
    app.view.background = (sky * 0.8).extend(1.0);
    app.view.camera = Camera::looking_at(on_ground(Vec2::Y * 14.0) + Vec3::Y * 2.2, Vec3::new(-3.0, 0.5, -10.0));
    app.each_frame(move |app| {
        let push = Vec2::from_angle(0.3 * (0.2 * app.world.scene.time()).sin()) * SWAY;
        Ok(wind.set(&Wind { push })?)
    });
    Ok(())
}

fn height(at: Vec2) -> f32 {
    let hills = (0.21 * at.x).sin() * (0.17 * at.y).cos() + 0.3 * (0.5 * at.x + 0.4 * at.y).sin();
    hills * (1.0 + (at.length() / 24.0).powi(2).min(7.0))
}

fn on_ground(at: Vec2) -> Vec3 {
    Vec3::new(at.x, height(at), at.y)
}

fn normal(at: Vec2) -> Vec3 {
    (on_ground(at + Vec2::Y * 0.1) - on_ground(at)).cross(on_ground(at + Vec2::X * 0.1) - on_ground(at)).normalize()
}

/// The shares of soil, turf and rock: a winding path, and bare slopes.
fn splat(at: Vec2) -> Vec4 {
    let soil = (2.2 - (at.x + 3.0 * (0.2 * at.y - 2.8).sin()).abs()).clamp(0.0, 1.0);
    let rock = ((0.85 - normal(at).y) * 9.0).clamp(0.0, 1.0);
    Vec4::new(soil * (1.0 - rock), (1.0 - soil) * (1.0 - rock), rock, 0.0)
}

/// The splat weights travel as an extra vertex attribute.
fn terrain() -> MeshData {
    const SIDE: u32 = 300;
    let places = || {
        (0..SIDE * SIDE)
            .map(|index| (Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) - SIDE as f32 / 2.0) * 0.6)
    };
    let corners = (0..SIDE * (SIDE - 1)).filter(|corner| corner % SIDE != SIDE - 1);
    MeshData {
        positions: places().map(on_ground).collect(),
        normals: places().map(normal).collect(),
        extras: vec![places().map(splat).collect()],
        indices: corners.flat_map(|corner| [0, SIDE, SIDE + 1, 0, SIDE + 1, 1].map(|step| corner + step)).collect(),
        ..Default::default()
    }
}

/// V runs from the root to the tip.
fn blade() -> MeshData {
    let points = [(-0.04, 0.0), (0.04, 0.0), (-0.035, 0.45), (0.035, 0.45), (-0.02, 0.8), (0.02, 0.8), (0.0, 1.0)]
        .map(Vec2::from);
    let indices = vec![0, 1, 3, 0, 3, 2, 2, 3, 5, 2, 5, 4, 4, 5, 6];
    MeshData {
        positions: points.map(|point| point.extend(0.0)).into(),
        uvs: points.into(),
        indices,
        ..Default::default()
    }
}
