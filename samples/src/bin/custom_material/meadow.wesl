import renderq::noise::{fractal_noise, noise};
import renderq::own::{globals, parameters, rock_at, soil_at, turf_at};
import renderq::surface::{Point, Surface, Vertex, plain_surface};

@if(!GRASS)
fn surface(point: Point) -> Surface {
    let uv = point.position.xz * parameters(point.material).tiles_per_metre;
    // Noise frays the borders between the layers.
    let frayed = max(point.extra[0].xyz * (1 + 1.5 * fractal_noise(point.position * 1.5, 3)), vec3f(1e-3));
    let shares = frayed * frayed / dot(frayed, frayed);
    var out = plain_surface(point);
    out.base_color = mat3x3f(soil_at(point.material, uv).rgb, turf_at(point.material, uv).rgb, rock_at(point.material, uv).rgb) * shares;
    out.roughness = 0.95;
    return out;
}

@if(GRASS)
fn surface(point: Point) -> Surface {
    let grass = parameters(point.material);
    var out = plain_surface(point);
    out.base_color = mix(grass.root, grass.tip, point.uv.y) * (1 + 0.3 * noise(point.position * 0.4).x);
    // Lit mostly as the ground is, which reads as a soft carpet.
    out.normal = normalize(vec3f(0, 2, 0) + point.normal);
    out.roughness = 0.8;
    return out;
}

// Returns how far to move the vertex, in world space. Gusts travel downwind.
@if(GRASS)
fn displace(vertex: Vertex) -> vec3f {
    let push = vec3f(globals.push.x, 0, globals.push.y);
    let gust = 0.45 + 0.55 * noise(vertex.origin * 0.35 - vec3f(1.2 * vertex.time, 0, 0)).x;
    return push * gust * vertex.uv.y * vertex.uv.y;
}
