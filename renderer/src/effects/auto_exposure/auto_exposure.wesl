// Brightness travels as a pair: the sum of log luminances, and how many there are.

import renderq::inputs::{source_size, source_texel};
import renderq::screen::{Pixel, luminance};
import renderq::view::{BRIGHTEST, view};

const MIDDLE_GREY = 0.18;
const BLACK = 1e-5;

@fragment
fn meter(pixel: Pixel) -> @location(0) vec4f {
    var total = vec2f(0);
    for (var tap = 0; tap < 16; tap++) {
        let offset = (vec2f(vec2i(tap % 4, tap / 4)) - 1.5) / (4 * 64);
        let light = min(luminance(source_texel(vec2i((pixel.uv + offset) * source_size())).rgb), BRIGHTEST);
        total += select(vec2f(0), vec2f(log2(max(light, BLACK)), 1), light > BLACK);
    }
    return vec4f(total, 0, 1);
}

@fragment
fn sum(pixel: Pixel) -> @location(0) vec4f {
    return vec4f(block_total(vec2i(pixel.position.xy)), 0, 1);
}

fn block_total(block: vec2i) -> vec2f {
    var total = vec2f(0);
    for (var tap = 0; tap < 64; tap++) {
        total += source_texel(8 * block + vec2i(tap % 8, tap / 8)).xy;
    }
    return total;
}

@if(HAS_PREVIOUS) @fragment
fn adapt() -> @location(0) vec4f {
    let settings = renderq::inputs::settings;
    let previous = renderq::inputs::previous_texel(vec2i(0)).x;
    let total = block_total(vec2i(0));
    let wanted = clamp(log2(MIDDLE_GREY) - total.x / max(total.y, 1), -settings.most_darkening, settings.most_brightening);
    let kept = select(0, exp(-settings.speed * abs(view.time - view.previous_time)), view.has_history != 0);
    // An overlay takes the exposure of the view beneath it.
    return vec4f(select(previous, mix(wanted, previous, kept), total.y > 0 && view.is_overlay == 0));
}

@fragment
fn keep() -> @location(0) vec4f {
    return source_texel(vec2i(0));
}
