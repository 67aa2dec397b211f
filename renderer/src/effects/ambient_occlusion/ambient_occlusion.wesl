// For points on a disc around the pixel: how far above its tangent plane does the scene rise there?

import renderq::inputs::{depth_size, depth_texel, kernel, settings};
import renderq::noise::dither;
import renderq::screen::Pixel;
import renderq::surface::unit;
import renderq::view::{relative_at, to_eye, view};

// Rises below this sine are taken for the facets of a smooth surface, or for rounding.
const FLAT = 0.15;
// The widest disc, as a share of the picture's height, which bounds the cost up close.
const WIDEST = 0.15;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    if depth_texel(at) == 0 {
        return vec4f(1);
    }
    let center = point_at(at);
    var normal = unit(cross(slope(at, vec2i(1, 0)), slope(at, vec2i(0, 1))));
    normal *= sign(dot(normal, to_eye(center)));

    let clip_y = transpose(view.clip_from_relative)[1].xyz;
    let clip_w = (view.clip_from_relative * vec4f(center, 1)).w;
    let pixels = min(settings.radius * length(clip_y) / (2 * clip_w), WIDEST) * depth_size().y;
    let angle = dither(pixel.position.xy) * radians(360);
    let turn = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle)) * pixels;

    var blocked = 0.0;
    for (var tap = 0; tap < 32; tap += 2) {
        let other = at + vec2i(round(turn * kernel.taps[tap].xy));
        if all(other >= vec2i(0)) && all(other < vec2i(depth_size())) {
            let toward = point_at(other) - center;
            let nearness = saturate(2 - 2 * length(toward) / max(1.5 * settings.radius, 1e-10));
            blocked += saturate(dot(normal, unit(toward)) - FLAT) * nearness;
        }
    }
    return vec4f(saturate(1 - 3 * settings.strength * blocked / 16));
}

fn point_at(at: vec2i) -> vec3f {
    return relative_at((vec2f(at) + 0.5) / depth_size(), depth_texel(at));
}

// The step along the surface to a neighbouring pixel. Depth is linear across a plane on the screen,
// so the side that extrapolates to this pixel is the one on its surface.
fn slope(at: vec2i, step: vec2i) -> vec3f {
    let here = depth_texel(at);
    var miss = vec2f(
        abs(2 * depth_texel(at + step) - depth_texel(at + 2 * step) - here),
        abs(2 * depth_texel(at - step) - depth_texel(at - 2 * step) - here),
    );
    miss += select(vec2f(0), vec2f(9), vec2(any(at + 2 * step >= vec2i(depth_size())), any(at - 2 * step < vec2i(0))));
    return point_at(at + select(-step, step, miss.x < miss.y)) - point_at(at);
}
