// Turns what egui has painted into premultiplied light.

import renderq::inputs::painted_texel;
import renderq::screen::Pixel;
import renderq::view::for_target;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let painted = painted_texel(vec2i(pixel.position.xy));
    // A colour may exceed its alpha, and then adds light.
    let share = max(max(painted.a, painted.r), max(max(painted.g, painted.b), 1e-6));
    let srgb = painted.rgb / share;
    let light = select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
    return vec4f(for_target(light * share), painted.a);
}
