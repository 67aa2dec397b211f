// Cards of leaves, cut out by noise, that sway in the wind.

import renderq::noise::noise;
import renderq::surface::{Point, Surface, Vertex, plain_surface};

fn surface(point: Point) -> Surface {
    let pattern = noise(vec3f(point.uv * 7, 40 * point.color.g));
    var out = plain_surface(point);
    out.opacity = 1.05 - 1.5 * distance(point.uv, vec2f(0.5)) + 0.7 * pattern.x;
    out.base_color *= 1 + 0.5 * pattern.y;
    // The normals are those of the whole crown, whichever side of a card is seen.
    out.normal = select(-point.normal, point.normal, point.is_front);
    out.roughness = 0.9;
    return out;
}

fn displace(vertex: Vertex) -> vec3f {
    return noise(vertex.position * 0.25 + vec3f(0.6 * vertex.time, 0, 0)) * vec3f(0.25, 0.05, 0.25) * saturate(vertex.local.y);
}
