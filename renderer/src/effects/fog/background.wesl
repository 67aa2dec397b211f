import renderq::atmosphere::fog_opacity;
import renderq::inputs::fog;
import renderq::screen::Pixel;
import renderq::view::{for_target, relative_at};

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    return vec4f(for_target(fog.color), 1) * fog_opacity(relative_at(pixel.uv, 0));
}
