// Finds the edge through a pixel, follows it to its next step, and blends across it by how near
// that step is.

import renderq::inputs::{picture_at, picture_size, picture_texel, settings};
import renderq::screen::{Pixel, luminance};
import renderq::view::for_target;

// Less contrast than this is noise, however dark the place.
const FAINTEST = 0.03;
const SEARCH_STEPS = 10;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = pixel.position.xy;
    let offset = blend_offset(at);
    let color = select(picture_at((at + offset) / picture_size()), picture_texel(vec2i(at)), all(offset == vec2f(0)));
    return vec4f(for_target(color.rgb), color.a);
}

// About as the eye sees it.
fn lightness(at: vec2f) -> f32 {
    return sqrt(saturate(luminance(picture_at(at / picture_size()).rgb)));
}

// Lightness to the left, here and to the right.
fn row(at: vec2f) -> vec3f {
    return vec3f(lightness(at - vec2f(1, 0)), lightness(at), lightness(at + vec2f(1, 0)));
}

fn blend_offset(at: vec2f) -> vec2f {
    let above = row(at - vec2f(0, 1));
    let level = row(at);
    let below = row(at + vec2f(0, 1));
    let here = level.y;
    let brightest = max(max(above.y, below.y), max(here, max(level.x, level.z)));
    let contrast = brightest - min(min(above.y, below.y), min(here, min(level.x, level.z)));
    if contrast < max(FAINTEST, settings.threshold * brightest) {
        return vec2f(0);
    }

    let tent = vec3f(1, 2, 1);
    let bend = vec3f(1, -2, 1);
    let is_horizontal = dot(abs(above - 2 * level + below), tent) >= dot(abs(vec3f(dot(above, bend), dot(level, bend), dot(below, bend))), tent);
    let sides = select(level.xz, vec2f(above.y, below.y), is_horizontal);
    let is_first = abs(sides.x - here) >= abs(sides.y - here);
    let other = select(sides.y, sides.x, is_first);
    let along = select(vec2f(0, 1), vec2f(1, 0), is_horizontal);
    let across = along.yx * select(1.0, -1.0, is_first);

    let on_edge = sqrt((here * here + other * other) / 2);
    let ends = mat2x2f(edge_end(at + across / 2, -along, on_edge, other - here), edge_end(at + across / 2, along, on_edge, other - here));
    let nearer = select(ends[1], ends[0], ends[0].x < ends[1].x);
    // Only on the side of the step where this pixel's colour gives way to the other's.
    let step_blend = select(0, 0.5 - nearer.x / (ends[0].x + ends[1].x), nearer.y * (other - here) > 0);

    let surroundings = (dot(above + below, tent) + 2 * (level.x + level.z)) / 12;
    let speck = smoothstep(0, 1, abs(surroundings - here) / contrast);
    return across * max(step_blend, speck * speck * saturate(settings.softness));
}

// How far away the edge ends, and how the lightness changes there.
fn edge_end(start: vec2f, direction: vec2f, on_edge: f32, jump: f32) -> vec2f {
    var end = vec2f(0);
    for (var step = 0; step < SEARCH_STEPS && abs(end.y) < abs(jump) / 4; step++) {
        end.x += f32(1 + step / 4);
        end.y = lightness(start + direction * end.x) - on_edge;
    }
    return end;
}
