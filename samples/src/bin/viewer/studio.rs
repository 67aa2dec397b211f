//! What surrounds a model: neutral light, and a grid to stand on.

use anyhow::Result;
use renderq::effects::{ToneCurve, ToneMapping};
use renderq::glam::{UVec2, Vec2, Vec3, Vec4};
use renderq::*;
use renderq_samples::Process;

use crate::Flags;

pub(crate) fn recipe(flags: &Flags) -> Result<Recipe> {
    let mut recipe = flags.process.recipe();
    if flags.plain {
        recipe.resources.get_mut::<ToneMapping>("tone mapping")?.curve = ToneCurve::None;
    } else {
        recipe.set_enabled(if flags.process == Process::Forward { "msaa" } else { "fxaa" }, true)?;
    }
    Ok(recipe)
}

pub(crate) fn surround(App { gpu: Gpu { device, .. }, world, .. }: &mut App, flags: &Flags) -> Result<()> {
    const SIZE: UVec2 = UVec2::new(256, 128);

    let map = match &flags.sky {
        _ if flags.plain => return Ok(()),
        Some(path) => load_panorama(device, path)?,
        None => {
            let texel =
                |index| grey_room((UVec2::new(index % SIZE.x, index / SIZE.x).as_vec2() + 0.5) / SIZE.as_vec2());
            EnvironmentMap::from_panorama(device, SIZE, &Vec::from_iter((0..SIZE.element_product()).map(texel)))?
        }
    };
    Ok(world.scene.set_sky(Some(Sky::new(map)))?)
}

/// Dark below and ahead, with soft lamps above and behind the viewer for metals to mirror.
fn grey_room(uv: Vec2) -> Vec3 {
    let lamp = |at: Vec2, size: Vec2| 1.0 / (1.0 + ((uv - at) / size).abs().powf(6.0).element_sum()).powi(2);
    let lamps = lamp(Vec2::new(0.12, 0.33), Vec2::new(0.07, 0.1)) + lamp(Vec2::new(0.83, 0.38), Vec2::new(0.05, 0.14));
    let walls = 0.07 + 0.75 * (1.0 - uv.y).powi(3) + 0.9 * (uv.x - 0.5).powi(2) * (std::f32::consts::PI * uv.y).sin();
    Vec3::new(0.97, 1.0, 1.06) * walls + 2.5 * lamps
}

/// A model's own lights take the place of the sun, and may be of any brightness.
pub(crate) fn light(app: &mut App, bounds: Aabb, has_own_lights: bool, flags: &Flags) -> Result<()> {
    let sun = if has_own_lights {
        0.0
    } else if flags.plain {
        3.0
    } else {
        1.8
    };
    let (sun_direction, sun_shadows) = (Vec3::new(-0.45, -0.7, -0.6), !flags.plain && !has_own_lights);
    app.world.scene.set_lighting(Lighting {
        sun_direction,
        sun: Vec3::splat(sun),
        sun_shadows,
        ..Default::default()
    })?;
    let reach = bounds.center.distance(app.view.camera.transform.translation.into()) + bounds.half_size.length();
    let recipe = &mut app.plugin_mut::<Renderer>()?.process.recipe;
    recipe.resources.get_mut::<Shadows>("shadows")?.distance = 2.0 * reach;
    Ok(recipe.set_enabled("auto exposure", has_own_lights && !flags.plain)?)
}

/// Squares whose side is a power of ten, just below the model.
pub(crate) fn grid(bounds: Aabb) -> Lines {
    let radius = bounds.half_size.length();
    let side = 10f32.powf((radius / 1.5).log10().floor());
    let (middle, squares) =
        (((bounds.center / side).round() * side).with_y(bounds.min().y - radius / 200.0), (1.5 * radius / side).ceil());
    let (mut lines, pen) =
        (Lines::default(), Pen { color: Vec4::new(0.6, 0.6, 0.6, 0.2), width: 1.0, tests_depth: true });
    for step in -squares as i32..=squares as i32 {
        for (across, along) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)] {
            let center = middle + across * step as f32 * side;
            lines.line(center - along * squares * side, center + along * squares * side, pen);
        }
    }
    lines
}
