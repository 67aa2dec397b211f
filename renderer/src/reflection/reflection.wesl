// Reads the pictures of mirrors and probes. `pictures.rs` lays out the table of mirrors.

import renderq::environment::{environment_taps, level_for};
import renderq::surface::Surface;
import renderq::view::{half_height_at, linear_sampler, screen_uv, to_eye};

// For ripples, what is mirrored is taken to be this far from the mirror, in half heights of the picture.
const REACH = 0.6;

// What an object mirrors at a point. Without a picture of its own, it mirrors `sky`.
@if(HAS_MIRROR_TABLE)
fn in_mirror(sky: vec3f, object: u32, surface: Surface, relative: vec3f) -> vec3f {
    let count = renderq::inputs::mirror_table[0].x;
    var range = vec2u(0, count);
    while range.x + 1 < range.y {
        let middle = (range.x + range.y) / 2;
        range = select(vec2u(range.x, middle), vec2u(middle, range.y), renderq::inputs::mirror_table[1 + 3 * middle].x <= object);
    }
    let at = 1 + 3 * range.x;
    let entry = renderq::inputs::mirror_table[at];
    let outline = bitcast<vec4f>(renderq::inputs::mirror_table[at + 1]);
    let flat = bitcast<vec4f>(renderq::inputs::mirror_table[at + 2]).xyz;
    // The sides and the back of a thick mirror are not part of it.
    let share = smoothstep(0.5, 0.7, dot(surface.normal, flat)) * (1 - smoothstep(0.15, 0.6, surface.roughness));
    if count == 0 || entry.x != object || share == 0 {
        return sky;
    }
    // Off a flat surface the ray goes straight on into the picture. A ripple bends it.
    let onwards = reflect(reflect(-to_eye(relative), surface.normal), flat);
    let uv = screen_uv(relative + onwards * (REACH * half_height_at(relative)));
    let inset = 0.5 / vec2f(textureDimensions(renderq::inputs::mirror_pictures));
    let inside = min(max(uv, outline.xy + inset), outline.zw - inset);
    return mix(sky, textureSampleLevel(renderq::inputs::mirror_pictures, linear_sampler, inside, entry.y, 0).rgb, share);
}

// What a probe, in the material's last texture slot, has in a direction. Its alpha is 0 until it is drawn.
fn in_probe(sky: vec3f, direction: vec3f, roughness: f32) -> vec3f {
    let taps = environment_taps(direction, level_for(roughness), textureDimensions(renderq::textures::page_7));
    let light = mix(
        textureSampleLevel(renderq::textures::page_7, linear_sampler, taps.sharper.xy, 0, taps.sharper.z),
        textureSampleLevel(renderq::textures::page_7, linear_sampler, taps.softer.xy, 0, taps.softer.z),
        taps.blend,
    );
    return mix(sky, light.rgb, light.a);
}
