import renderq::atmosphere::through_fog;
import renderq::gbuffer::{GBuffer, unpack};
import renderq::inputs::{color_texel, depth_texel, light_texel, shape_texel};
import renderq::lighting::shade;
import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, for_target, relative_at};

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    let packed = GBuffer(color_texel(at), shape_texel(at), light_texel(at));
    // The background and the backdrop stay as they are.
    if packed.light.a == 0 {
        discard;
    }
    let relative = relative_at(pixel.uv, depth_texel(at));
    var light = packed.light.rgb;
    if abs(packed.light.a) >= 1 {
        light = shade(unpack(packed), relative, pixel.position.xy);
    }
    return vec4f(for_target(through_fog(clamp(light, vec3f(0), vec3f(BRIGHTEST)), relative)), 1);
}
