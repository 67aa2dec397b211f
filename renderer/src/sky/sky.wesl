import renderq::environment::unturned;
import renderq::inputs::{map_at, values};
import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, for_target, relative_at, to_eye, view};

const SUN_RADIUS = 0.008;
// Its radiance for each lux. The true figure would drown the picture in bloom.
const SUN_RADIANCE = 40.0;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let direction = -to_eye(relative_at(pixel.uv, 0));
    let sky = map_at(unturned(direction, values.y), 0);
    // An atmosphere leaves the sun out, since that lights the scene by itself. Its alpha is how clear it is.
    let in_sun = 1 - smoothstep(0.8 * SUN_RADIUS, SUN_RADIUS, distance(direction, view.to_sun));
    let light = sky.rgb * values.x + view.sun_light * (SUN_RADIANCE * in_sun * sky.a * values.z);
    return vec4f(for_target(min(light, vec3f(BRIGHTEST))), 1);
}
