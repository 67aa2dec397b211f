// Mottled stone, with joints between slabs and a dark line where the lake wets it.

import renderq::noise::{fractal_noise, hash};
import renderq::own::parameters;
import renderq::surface::{Point, Surface, plain_surface};

fn surface(point: Point) -> Surface {
    let stone = parameters(point.material);
    let grain = fractal_noise(point.position * 2.5, 4);
    var shade = 1 + 0.35 * grain.x;
    if stone.slab > 0 {
        let at = point.position / stone.slab + 0.37;
        // A joint shows only on the faces that it crosses.
        let to_joint = (0.5 - abs(fract(at) - 0.5)) * stone.slab + abs(point.normal);
        shade *= (0.8 + 0.35 * hash(vec3i(floor(at))).x) * mix(0.3, 1, smoothstep(0.004, 0.016, min(to_joint.x, min(to_joint.y, to_joint.z))));
    }
    let dryness = smoothstep(0.02, 0.16, point.position.y + 0.08 * grain.y);
    var out = plain_surface(point);
    out.base_color = stone.color * shade * mix(vec3f(0.3, 0.36, 0.25), vec3f(1), dryness);
    out.normal = normalize(point.normal + 0.08 * grain);
    out.roughness = mix(0.35, 0.75, dryness);
    return out;
}
