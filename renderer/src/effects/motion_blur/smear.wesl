// Gathers along the fastest motion nearby, so that a moving object blurs past its own outline.

import renderq::inputs::{depth_texel, picture_texel, settings, tiles_texel, velocity_texel};
import renderq::noise::dither;
import renderq::screen::Pixel;
import renderq::view::view;

// The side of a tile, and so the farthest that a blur can be noticed from.
const TILE = 32;
const TAPS = 16;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    let center = picture_texel(at);
    var path = vec2f(0);
    for (var tile = 0; tile < 9; tile++) {
        let other = reach(tiles_texel(at / TILE + vec2i(tile % 3, tile / 3) - 1).xy);
        path = select(path, other, length(other) > length(path));
    }
    if length(path) < 0.5 {
        return center;
    }

    let own_reach = length(reach(velocity_texel(at).xy));
    let own_depth = depth_texel(at);
    var sum = vec4f(0);
    for (var tap = 0; tap < TAPS; tap++) {
        let offset = path * (2 * (f32(tap) + dither(pixel.position.xy)) / TAPS - 1);
        let other = at + vec2i(round(offset));
        // The nearer of the two decides: it passes over the other, or lets it show through.
        let covers = select(own_reach, length(reach(velocity_texel(other).xy)), depth_texel(other) > own_depth);
        sum += select(center, picture_texel(other), covers >= max(length(offset) - 0.5, 0.5));
    }
    return sum / TAPS;
}

// How far a point travels each way while the shutter is open, in pixels.
fn reach(velocity: vec2f) -> vec2f {
    let pixels = velocity * view.size * (settings.shutter / 2);
    return pixels * min(1, TILE / max(length(pixels), 1e-6));
}
