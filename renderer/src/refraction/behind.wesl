import renderq::inputs::{source_at, source_size, source_texel};
import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, relative_at, view_depth};

@if(HAS_DEPTH) @fragment
fn copy(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    let depth = view_depth(relative_at(pixel.uv, renderq::inputs::depth_texel(at)));
    return clamp(vec4f(source_texel(at).rgb, depth), vec4f(-BRIGHTEST), vec4f(BRIGHTEST));
}

// To a quarter of the size, with a bell over 8×8 texels.
@fragment
fn shrink(pixel: Pixel) -> @location(0) vec4f {
    let weights = vec4f(2, 3, 3, 2) / 10;
    var sum = vec4f(0);
    for (var tap = 0; tap < 16; tap++) {
        let offset = 2 * vec2f(vec2i(tap % 4, tap / 4)) - 3;
        sum += source_at(pixel.uv + offset / source_size()) * (weights[tap % 4] * weights[tap / 4]);
    }
    return sum;
}
