// Glowing cracks that creep between dark coals.

import renderq::noise::fractal_noise;
import renderq::screen::Pixel;
import renderq::view::view;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    // On a cylinder, so that it wraps around.
    let angle = radians(360) * pixel.uv.x;
    let noise = fractal_noise(vec3f(2 * cos(angle), 2 * sin(angle), 7 * pixel.uv.y + 0.15 * view.time), 3);
    let heat = saturate(1 - 9 * abs(noise.x)) * (0.75 + noise.y);
    return vec4f(0.02 + heat, 0.28 * pow(heat, 2), 0.04 * pow(heat, 4), 1);
}
