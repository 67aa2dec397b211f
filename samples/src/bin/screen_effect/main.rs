//! A tilt-shift lens, which makes a town look like a model. One screen effect is added twice, to
//! blur across and then down. Edit `tilt_shift.wesl` while it runs.

use renderq::glam::{Affine3A, Vec2, Vec3, Vec4};
use renderq::*;

shader_struct! {
    struct Blur { direction: Vec2, radius_at_edge: f32 }
}

shader_struct! {
    /// Each tap's offset from −1 to 1, and its weight.
    struct Kernel { taps: [Vec4; 17] }
}

fn main() -> anyhow::Result<()> {
    let shader = Shader::load(concat!(env!("CARGO_MANIFEST_DIR"), "/src/bin/screen_effect/tilt_shift.wesl"))?;
    let blur = ScreenEffect::new(
        shader,
        [Input::texture("picture"), Input::constants::<Blur>("blur"), Input::constants::<Kernel>("kernel")],
    );

    let mut recipe = Recipe::forward();
    let gaussian = |tap| Vec4::new(tap, (-3.0 * tap * tap).exp(), 0.0, 0.0);
    recipe.resources.add("gaussian", Kernel { taps: std::array::from_fn(|tap| gaussian(tap as f32 / 8.0 - 1.0)) });
    for (name, direction) in [("across", Vec2::X), ("down", Vec2::Y)] {
        recipe.resources.add(name, Blur { direction, radius_at_edge: 0.016 });
        recipe
            .insert_before("bloom", Node::pass(name, blur.clone()).reads(["hdr", name, "gaussian"]).filters("hdr"))?;
    }
    ["msaa", "ambient occlusion"].into_iter().try_for_each(|effect| recipe.set_enabled(effect, true))?;
    let app = App::standard(recipe).plugin(window::OrbitCamera::default()).set_up(build_town);
    renderq_samples::show("screen_effect", 0, app)
}

fn build_town(app: &mut App) -> Result<(), Failure> {
    app.view.camera = Camera::looking_at(Vec3::new(16.0, 20.0, 26.0), Vec3::ZERO);
    let (scene, mut rng) = (&mut app.world.scene, fastrand::Rng::with_seed(2));
    let light = Lighting {
        sun_direction: Vec3::new(0.5, -0.8, -0.6),
        sun: Vec3::new(2.2, 2.0, 1.7),
        sky: Vec3::new(0.35, 0.42, 0.55),
        ..Default::default()
    };
    scene.set_lighting(light)?;
    let (cube, paint) = (
        scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?,
        scene.add_material(StandardMaterial { roughness: 0.8, ..Default::default() })?,
    );
    let block = |at: Vec2, size: Vec3, color: Vec3| {
        let transform = Affine3A::from_translation(Vec3::new(at.x, size.y / 2.0, at.y)) * Affine3A::from_scale(size);
        Object { tint: color.extend(1.0), ..Object::new(cube, paint, transform) }
    };
    scene.insert(block(Vec2::ZERO, Vec3::new(200.0, 0.01, 200.0), Vec3::splat(0.25)))?;
    let colors = [
        (0.85, 0.78, 0.62),
        (0.75, 0.28, 0.16),
        (0.25, 0.5, 0.62),
        (0.88, 0.6, 0.2),
        (0.8, 0.8, 0.8),
        (0.25, 0.5, 0.18),
    ];
    for (x, z) in (-40i8..20).flat_map(|x| (-40i8..20).map(move |z| (x, z))).filter(|(x, z)| x % 5 != 0 && z % 4 != 0) {
        let size = Vec3::new(1.3, 0.5 + 3.5 * rng.f32().powi(4), 1.3);
        scene.insert(block(Vec2::new(x.into(), z.into()) * 1.5, size, colors[rng.usize(..colors.len())].into()))?;
    }
    Ok(())
}
