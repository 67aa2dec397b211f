// Puts beside each colour the radius of its blur in pixels: negative in front of the focus.

import renderq::inputs::{depth_texel, picture_size, picture_texel, settings};
import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, relative_at, view_depth};

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    let distance = max(view_depth(relative_at(pixel.uv, depth_texel(at))), 1e-6);
    let blur = clamp(settings.far_blur * (1 - settings.focus_distance / distance), -settings.largest_blur, settings.largest_blur);
    return vec4f(min(picture_texel(at).rgb, vec3f(BRIGHTEST)), blur * picture_size().y);
}
