// Each level is blurred as it shrinks, and again as it is mixed back into the one above.

import renderq::inputs::{settings, source_at, source_size, source_texel};
import renderq::screen::Pixel;
import renderq::view::BRIGHTEST;

// Texel by texel, because an average would dim a small light below the threshold.
@fragment
fn extract(pixel: Pixel) -> @location(0) vec4f {
    let corner = vec2i(round(pixel.uv * source_size())) - 2;
    let weights = vec4f(1, 3, 3, 1) / 8;
    var sum = vec3f(0);
    for (var tap = 0; tap < 16; tap++) {
        let light = clamp(source_texel(corner + vec2i(tap % 4, tap / 4)).rgb, vec3f(0), vec3f(BRIGHTEST));
        let peak = max(light.r, max(light.g, light.b));
        sum += light * (max(peak - settings.threshold, 0) / max(peak, 1e-4) * weights[tap % 4] * weights[tap / 4]);
    }
    return vec4f(sum, 1);
}

@fragment
fn shrink(pixel: Pixel) -> @location(0) vec4f {
    return vec4f(tent(pixel.uv, 1.5), 1);
}

@fragment
fn widen(pixel: Pixel) -> @location(0) vec4f {
    return vec4f(tent(pixel.uv, 1), saturate(settings.spread));
}

@fragment
fn glow(pixel: Pixel) -> @location(0) vec4f {
    return vec4f(tent(pixel.uv, 1) * settings.intensity, 0);
}

// Nine bilinear taps, `spacing` texels apart.
fn tent(uv: vec2f, spacing: f32) -> vec3f {
    var sum = vec3f(0);
    for (var tap = 0; tap < 9; tap++) {
        let offset = vec2f(vec2i(tap % 3, tap / 3) - 1);
        let weight = (2 - abs(offset)) / 4;
        sum += source_at(uv + offset * spacing / source_size()).rgb * (weight.x * weight.y);
    }
    return sum;
}
