// The light that comes through glass or a liquid.

import renderq::atmosphere::through_fog;
import renderq::lighting::{mirrored_share, sky_light};
import renderq::surface::Surface;
import renderq::view::{half_height_at, screen_uv, to_eye, view, view_depth};

// How far the roughest glass smears, as a share of the picture's height.
const WIDEST_BLUR = 0.2;

struct Passage {
    // What reaches the eye from behind the surface. It has been through the fog already.
    light: vec3f,
    // The colour that is left to be lit.
    base_color: vec3f,
    // Below 1 where the picture behind is clear, as that of an overlay is.
    alpha: f32,
}

fn pass_through(surface: Surface, relative: vec3f) -> Passage {
    let to_eye = to_eye(relative);
    let inwards = refract(-to_eye, surface.normal, 1 / surface.index);
    var light = vec4f(sky_light(select(inwards, -to_eye, surface.thickness == 0), surface.roughness), 1);
    var path = crossing(surface, inwards);
    @if(HAS_BEHIND) {
        let straight = screen_uv(relative);
        let bent = screen_uv(landing(surface, relative, inwards, max(gap_at(straight, relative), 0)));
        // What stands in front cannot be seen through it, and what is off the picture is not known.
        let to_edge = min(min(bent.x, bent.y), 1 - max(bent.x, bent.y));
        let uv = select(straight, mix(straight, bent, saturate(10 * to_edge + 0.5)), gap_at(bent, relative) > 0);
        // The light's path ends early at what is behind, such as the bed of a lake.
        path = min(path, max(gap_at(uv, relative), 0));
        let blur = surface.roughness * surface.roughness * saturate(2 * surface.index - 2) * WIDEST_BLUR;
        light = blurred(uv, blur * view.size.y);
        light = max(light - vec4f(through_fog(vec3f(0), relative), 0), vec4f(0));
    }
    let kept = exp(-surface.absorption * path);
    let share = surface.transmission * (1 - surface.metallic);
    let passing = surface.base_color * kept * share * (1 - mirrored_share(surface, to_eye));
    let alpha = 1 - renderq::screen::luminance(passing) * saturate(1 - light.a);
    return Passage(light.rgb * passing, mix(surface.base_color, surface.murk * (1 - kept), share), alpha);
}

// The length of a ray in the material: its thickness, or a chord of a ball.
fn crossing(surface: Surface, inwards: vec3f) -> f32 {
    return surface.thickness * select(1, abs(dot(surface.normal, inwards)), surface.is_round);
}

// Where a ray that enters at a point ends, if the opaque picture is `gap` behind that.
fn landing(surface: Surface, relative: vec3f, inwards: vec3f, gap: f32) -> vec3f {
    // Any farther, and it would mostly leave the picture.
    let reach = min(gap, 1.2 * half_height_at(relative));
    let inside = min(crossing(surface, inwards), reach);
    // It leaves a slab the way that it came, and a ball turned once more by as much.
    let ahead = -to_eye(relative);
    let onwards = select(ahead, -reflect(ahead, inwards), surface.is_round);
    return relative + inwards * inside + onwards * (reach - inside) * select(1, 0.5, surface.is_round);
}

// How much farther from the eye than a point the opaque picture is.
@if(HAS_BEHIND)
fn gap_at(uv: vec2f, relative: vec3f) -> f32 {
    let depth = renderq::inputs::depth_behind_at(uv).x;
    return (depth - view_depth(relative)) / max(-dot(to_eye(relative), view.depth_axis), 1e-3);
}

// Over a width in pixels.
@if(HAS_BEHIND)
fn blurred(uv: vec2f, width: f32) -> vec4f {
    var light = renderq::inputs::behind_at(uv);
    if width > 0.5 {
        var softer = mat2x4f();
        for (var tap = 0; tap < 4; tap++) {
            let offset = (vec2f(vec2i(tap % 2, tap / 2)) - 0.5) / view.size;
            softer[0] += renderq::inputs::blurred_behind_at(uv + offset * clamp(width / 3, 2, 8)) / 4;
            softer[1] += renderq::inputs::murky_behind_at(uv + offset * max(width / 3, 12)) / 4;
        }
        light = mix(mix(light, softer[0], saturate(width / 8)), softer[1], smoothstep(16, 48, width));
    }
    return light;
}
