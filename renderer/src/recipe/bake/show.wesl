// Shows any target. Negative values show as their size.

import renderq::inputs::source_at;
import renderq::screen::Pixel;
import renderq::view::for_target;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let value = abs(vec4f(source_at(pixel.uv)).rgb);
    return vec4f(for_target(saturate(value)), 1);
}
