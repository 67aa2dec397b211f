// Averages the 4×4 pixels over which the kernel is turned, but not across an edge in depth.

import renderq::inputs::{depth_texel, noisy_texel};
import renderq::screen::Pixel;
import renderq::view::{relative_at, view_depth};

// Pixels are on one surface while their depths differ by less than this share.
const TOLERANCE = 0.05;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    let own = view_depth(relative_at(pixel.uv, depth_texel(at)));
    var sum = vec2f(0);
    for (var tap = 0; tap < 16; tap++) {
        let other = at + vec2i(tap % 4, tap / 4) - 2;
        let gap = abs(view_depth(relative_at(pixel.uv, depth_texel(other))) - own);
        sum += vec2f(noisy_texel(other).r, 1) * saturate(2 - 2 * gap / max(TOLERANCE * abs(own), 1e-10));
    }
    return vec4f(sum.x / max(sum.y, 1e-3));
}
