// `shrink` makes a chain of ever smaller copies, and `blur` averages directions out of those.

import renderq::environment::{LAST_LEVEL, environment_taps, octahedral_direction, unturned};
import renderq::lighting::PI;
import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, linear_sampler, view};

// Its parameters are a brightness and a turn.
@fragment
fn shrink(pixel: Pixel) -> @location(0) vec4f {
    let weights = vec4f(1, 3, 3, 1) / 8;
    var sum = vec3f(0);
    for (var tap = 0; tap < 16; tap++) {
        let direction = direction_at(pixel.position.xy + (vec2f(vec2i(tap % 4, tap / 4)) - 1.5) / 2);
        sum += source(unturned(direction, view.parameters.y), 0) * (weights[tap % 4] * weights[tap / 4]);
    }
    return vec4f(min(sum * view.parameters.x, vec3f(BRIGHTEST)), 1);
}

// GGX, seen head on. Its parameters are the level and the number of samples. At a roughness of 1
// this is exactly the light on a matt surface.
@fragment
fn blur(pixel: Pixel) -> @location(0) vec4f {
    let normal = direction_at(pixel.position.xy);
    let across = normalize(cross(normal, select(vec3f(0, 1, 0), vec3f(1, 0, 0), abs(normal.y) > 0.9)));
    let frame = mat3x3f(across, cross(normal, across), normal);
    let alpha_2 = max(pow(max(view.parameters.x / LAST_LEVEL, 1e-3), 8), 1e-12);
    let samples = view.parameters.y;
    let texel_angle = 4 * PI / pow(view.size.x * exp2(view.parameters.x), 2);
    var sum = vec4f(0);
    for (var sample = 0.0; sample < samples; sample += 1) {
        let share = (sample + 0.5) / samples;
        let spread = alpha_2 / (1 - share + share * alpha_2);
        // The halfway vector leans by an angle whose squared sine is this, and the light by twice as much.
        let lean = share * spread;
        let around = sample * 2.39996323;
        let way = vec3f(vec2f(cos(around), sin(around)) * 2 * sqrt(saturate(lean * (1 - lean))), 1 - 2 * lean);
        // A rare direction stands for a wide patch, so it is read from a smaller copy.
        let patch_angle = 4 * PI * spread * spread / (alpha_2 * samples);
        let level = clamp(0.5 * log2(patch_angle / texel_angle) + 1, 0, LAST_LEVEL);
        sum += vec4f(source(frame * way, level), 1) * saturate(way.z);
    }
    return vec4f(sum.rgb / sum.a, 1);
}

fn direction_at(position: vec2f) -> vec3f {
    var point = 2 * (position - 0.5) / (view.size - 2) - 1;
    // Over an edge lies the other half of that edge.
    let is_over = abs(point) > vec2f(1);
    point = select(point, 2 * sign(point) - point, is_over);
    return octahedral_direction(select(point, -point, is_over.yx));
}

@if(HAS_CUBE)
fn source(direction: vec3f, level: f32) -> vec3f {
    return renderq::inputs::cube_at(direction, level).rgb;
}

@if(HAS_SOURCE)
fn source(direction: vec3f, level: f32) -> vec3f {
    let taps = environment_taps(direction, level, textureDimensions(renderq::inputs::source));
    var light = textureSampleLevel(renderq::inputs::source, linear_sampler, taps.sharper.xy, taps.sharper.z);
    if taps.blend > 0 {
        light = mix(light, textureSampleLevel(renderq::inputs::source, linear_sampler, taps.softer.xy, taps.softer.z), taps.blend);
    }
    return light.rgb;
}
