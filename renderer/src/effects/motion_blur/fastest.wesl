// The longest velocity in each square block of the source.

import renderq::inputs::source_texel;
import renderq::screen::Pixel;
import renderq::view::view;

@fragment
fn of_8(pixel: Pixel) -> @location(0) vec4f {
    return fastest(vec2i(pixel.position.xy), 8);
}

@fragment
fn of_4(pixel: Pixel) -> @location(0) vec4f {
    return fastest(vec2i(pixel.position.xy), 4);
}

fn fastest(block: vec2i, side: i32) -> vec4f {
    var longest = vec2f(0);
    for (var tap = 0; tap < side * side; tap++) {
        let velocity = source_texel(block * side + vec2i(tap % side, tap / side)).xy;
        longest = select(longest, velocity, length(velocity * view.size) > length(longest * view.size));
    }
    return vec4f(longest, 0, 1);
}
