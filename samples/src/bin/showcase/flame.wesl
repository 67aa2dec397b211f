// Tongues of flame, on a rounded mesh that fades towards its outline.

import renderq::noise::fractal_noise;
import renderq::surface::{Point, Surface, plain_surface};
import renderq::view::{to_eye, view};

fn surface(point: Point) -> Surface {
    let lick = fractal_noise(point.position * vec3f(11, 4, 11) - vec3f(0, 6 * view.time, 0), 3).x;
    let heat = saturate(abs(dot(point.normal, to_eye(point.relative))) * (0.25 + 1.3 * point.uv.y) + 1.3 * lick - 0.45);
    var out = plain_surface(point);
    out.base_color = vec3f(0.7 + 1.2 * heat, 0.12 + 1.0 * heat * heat, 0.15 * pow(heat, 4));
    out.opacity = smoothstep(0, 0.6, heat);
    return out;
}
