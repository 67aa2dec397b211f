import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, relative_at, view_depth};

@if(HAS_SOURCE) @fragment
fn copy(pixel: Pixel) -> @location(0) vec4f {
    return min(renderq::inputs::source_texel(vec2i(pixel.position.xy)), vec4f(BRIGHTEST));
}

@if(HAS_DEPTH) @fragment
fn measure(pixel: Pixel) -> @location(0) vec4f {
    return vec4f(view_depth(relative_at(pixel.uv, renderq::inputs::depth_texel(vec2i(pixel.position.xy)))));
}

// To a quarter of the size, with a bell over 8×8 texels.
@if(HAS_SOURCE) @fragment
fn shrink(pixel: Pixel) -> @location(0) vec4f {
    let weights = vec4f(2, 3, 3, 2) / 10;
    var sum = vec4f(0);
    for (var tap = 0; tap < 16; tap++) {
        let offset = 2 * vec2f(vec2i(tap % 4, tap / 4)) - 3;
        sum += renderq::inputs::source_at(pixel.uv + offset / renderq::inputs::source_size()) * (weights[tap % 4] * weights[tap / 4]);
    }
    return sum;
}
