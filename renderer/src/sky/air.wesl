// Sunlight that the air scatters towards the eye, and a layer of clouds. Lengths are in kilometres.
// The view's parameters are the clouds' drift, their cover, and the haze.

import renderq::lighting::PI;
import renderq::noise::fractal_noise;
import renderq::screen::{Pixel, luminance};
import renderq::view::{BRIGHTEST, relative_at, view};

const EARTH = 6360.0;
const TOP = 60.0;
// What molecules scatter at sea level and what clear-day dust does, and the heights at which they have thinned by e.
const MOLECULES = vec3f(5.8e-3, 13.5e-3, 33.1e-3);
const DUST = 6e-3;
const HEIGHTS = vec2f(8, 1.2);
// What the ozone layer absorbs from straight above. It keeps the sky blue at dusk.
const OZONE = vec3f(0.010, 0.028, 0.001);
const STEPS = 12.0;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let direction = normalize(relative_at(pixel.uv, 0));
    let above = normalize(vec3f(direction.x, max(direction.y, 0.01), direction.z));
    let sun = luminance(view.sun_light);
    let cloud = clouds(above);
    let sky = mix(air(above), cloud.rgb, cloud.a) * sun;
    let below = 1 - smoothstep(-0.2, 0, direction.y);
    let clearness = (1 - cloud.a) * (1 - cloud.a) * step(0, direction.y);
    return vec4f(clamp(mix(sky, view.ground_light, below), vec3f(0), vec3f(BRIGHTEST)), clearness);
}

// For each lux of sunlight.
fn air(direction: vec3f) -> vec3f {
    let rise = EARTH * direction.y;
    let span = sqrt(rise * rise + TOP * (2 * EARTH + TOP)) - rise;
    let alignment = dot(direction, view.to_sun);
    let by_molecules = MOLECULES * (3 / (16 * PI) * (1 + alignment * alignment));
    let by_dust = dust() * forwards(alignment, 0.76);
    var light = vec3f(0);
    var passing = vec3f(1);
    for (var step = 0.0; step < STEPS; step += 1) {
        // Steps grow with distance, as the air thins.
        let along = span * pow((step + 0.5) / STEPS, 2);
        let height = along * (direction.y + along / (2 * EARTH));
        let density = exp(-height / HEIGHTS);
        let direct = sunlight_at(height, view.to_sun.y + alignment * along / EARTH);
        let lost = extinction(density);
        // What has been scattered more than once comes from all round, and is less red.
        let scattered = direct * (by_molecules * density.x + by_dust * density.y) + pow(direct, vec3f(0.25)) * lost * 0.1;
        let kept = exp(-lost * span * (2 * step + 1) / (STEPS * STEPS));
        light += passing * scattered * (1 - kept) / lost;
        passing *= kept;
    }
    return light;
}

// Their light for each lux of sunlight, and their opacity.
fn clouds(direction: vec3f) -> vec4f {
    let cover = saturate(view.parameters.z);
    if cover == 0 {
        return vec4f(0);
    }
    let at = direction.xz / (direction.y + 0.15) * 1.5 - view.parameters.xy;
    let thickness = fractal_noise(vec3f(at, 0.5), 6).x + 1.2 * cover - 0.55;
    let sunwards = fractal_noise(vec3f(at + view.to_sun.xz * 0.15, 0.5), 4).x + 1.2 * cover - 0.55;
    let lit = exp(-4 * max(sunwards, 0)) * (0.25 + 0.6 * forwards(dot(direction, view.to_sun), 0.6));
    let sunlight = sunlight_at(2, view.to_sun.y);
    let light = sunlight * lit + pow(sunlight, vec3f(0.1)) * vec3f(0.07, 0.08, 0.11);
    return vec4f(light, smoothstep(0, 0.3, thickness) * smoothstep(0.01, 0.15, direction.y));
}

// The share of it that is left at a height, where the sine of the sun's elevation is `sine`.
fn sunlight_at(height: f32, sine: f32) -> vec3f {
    // Rozenberg's air mass, which also fades the light smoothly below the horizon.
    let air_mass = select(1 / (sine + 0.025 * exp(-11 * sine)), 40 * exp(-30 * sine), sine < 0);
    return exp(-min(extinction(HEIGHTS * exp(-height / HEIGHTS)) * air_mass + OZONE * min(air_mass, 14), vec3f(80)));
}

fn extinction(density: vec2f) -> vec3f {
    return MOLECULES * density.x + dust() * density.y;
}

fn dust() -> f32 {
    return DUST * clamp(view.parameters.w, 0, 1000);
}

// Henyey and Greenstein's phase function.
fn forwards(alignment: f32, g: f32) -> f32 {
    return (1 - g * g) / (4 * PI * pow(1 + g * g - 2 * g * alignment, 1.5));
}
