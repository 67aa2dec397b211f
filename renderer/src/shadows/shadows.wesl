// How much of the sun or of a light reaches a point.
//
// `shadow_maps` begins with where each cascade ends, and (first depth, cascades, normal bias). Then
// come the maps, as `MapRow` lays them out, the four cascades first.

import renderq::view::{depth_sampler, view, view_depth};

// From this share of its end, a cascade fades into the next.
const FADE_FROM = 0.85;

@if(HAS_SHADOW_MAPS)
fn sun_visibility(relative: vec3f, normal: vec3f) -> f32 {
    let ends = renderq::inputs::shadow_maps[0];
    let header = renderq::inputs::shadow_maps[1];
    let depth = view_depth(relative) - header.x;
    var shade = 0.0;
    var left = step(0, depth);
    for (var cascade = u32(dot(step(ends, vec4f(depth)), vec4f(1))); cascade < u32(header.y) && left > 0; cascade++) {
        let share = min(left, saturate((1 - depth / ends[cascade]) / (1 - FADE_FROM)));
        shade += share * (1 - visibility(cascade, relative, normal));
        left -= share;
    }
    return 1 - shade;
}

// `maps` is twice the number of the light's first map, plus 1 if it has a cube of them.
@if(HAS_SHADOW_MAPS)
fn light_visibility(maps: u32, relative: vec3f, normal: vec3f, to_light: vec3f) -> f32 {
    let size = abs(to_light);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let face = 2 * axis + u32(to_light[axis] > 0);
    return visibility(maps / 2 + maps % 2 * face, relative, normal);
}

@if(HAS_SHADOW_MAPS)
fn visibility(map: u32, relative: vec3f, normal: vec3f) -> f32 {
    let at = 2 + 6 * map;
    let facts = renderq::inputs::shadow_maps[at + 5];
    if facts.y == 0 {
        return 1;
    }
    let page_from_relative = mat4x4f(
        renderq::inputs::shadow_maps[at], renderq::inputs::shadow_maps[at + 1],
        renderq::inputs::shadow_maps[at + 2], renderq::inputs::shadow_maps[at + 3],
    );
    // The filter compares a disc of one depth, which has to be lifted clear of a slanted surface.
    let w_row = transpose(page_from_relative)[3];
    let facing = dot(normal, select(w_row.xyz, view.to_sun, map < 4));
    let texels = 0.5 + renderq::inputs::shadow_maps[1].z * sqrt(saturate(1 - facing * facing));
    let lifted = relative + normal * (texels * facts.y * dot(w_row, vec4f(relative, 1)));

    let place = page_from_relative * vec4f(lifted, 1);
    let limits = renderq::inputs::shadow_maps[at + 4];
    return filtered(clamp(place.xy / place.w, limits.xy, limits.zw), u32(facts.x), saturate(place.z / place.w));
}

// A tent over 6×6 texels. Each bilinear tap weighs two of them along each axis.
@if(HAS_SHADOW_MAPS)
fn filtered(texel: vec2f, layer: u32, depth: f32) -> f32 {
    let size = vec2f(textureDimensions(renderq::inputs::shadow_atlas));
    let center = floor(texel - 0.5) + 0.5;
    let f = texel - center;
    let weights = array(3 - 2 * f, vec2f(5), 1 + 2 * f);
    let a = (center - 2 + (2 - f) / weights[0]) / size;
    let b = (center + (2 + f) / 5) / size;
    let c = (center + 2 + f / weights[2]) / size;
    let xs = vec3f(a.x, b.x, c.x);
    let rows = mat3x3f(taps(xs, a.y, layer, depth), taps(xs, b.y, layer, depth), taps(xs, c.y, layer, depth))
        * vec3f(weights[0].y, weights[1].y, weights[2].y);
    return dot(rows, vec3f(weights[0].x, weights[1].x, weights[2].x)) / 81;
}

@if(HAS_SHADOW_MAPS)
fn taps(xs: vec3f, y: f32, layer: u32, depth: f32) -> vec3f {
    return vec3f(tap(vec2f(xs.x, y), layer, depth), tap(vec2f(xs.y, y), layer, depth), tap(vec2f(xs.z, y), layer, depth));
}

@if(HAS_SHADOW_MAPS)
fn tap(uv: vec2f, layer: u32, depth: f32) -> f32 {
    return textureSampleCompareLevel(renderq::inputs::shadow_atlas, depth_sampler, uv, layer, depth);
}
