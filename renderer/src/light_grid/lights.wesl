// The point and spot lights of the view. `clusters.rs` explains their cells.

import renderq::lighting::reflected;
import renderq::surface::Surface;
import renderq::view::{view, view_depth};

const COLUMNS = 64u;
const SLICES = 128u;
const BANDS = 2 * COLUMNS + SLICES;

// What all the lights that reach a point make it send to the eye.
@if(HAS_LIGHTS)
fn from_lights(surface: Surface, relative: vec3f, to_eye: vec3f) -> vec3f {
    let bands = bands_at(relative);
    let summaries = renderq::inputs::light_cells[0];
    var light = vec3f(0);
    for (var summary = 0u; summary < summaries; summary++) {
        for (var words = in_cell(summary, bands); words != 0; words &= words - 1) {
            let word = 32 * summary + firstTrailingBit(words);
            for (var bits = in_cell(summaries + word, bands); bits != 0; bits &= bits - 1) {
                light += from_light(32 * word + firstTrailingBit(bits), surface, relative, to_eye);
            }
        }
    }
    return light;
}

// The same for one of the view's lights, by the formulas of glTF's KHR_lights_punctual.
@if(HAS_LIGHTS)
fn from_light(index: u32, surface: Surface, relative: vec3f, to_eye: vec3f) -> vec3f {
    // Position and 1 / range; intensity and shadow maps; and the beam, as a linear function of direction.
    let light = renderq::inputs::lights[index];
    let way = light[0].xyz - relative;
    let squared = max(dot(way, way), 1e-8);
    let to_light = way * inverseSqrt(squared);
    let share_of_range = squared * light[0].w * light[0].w;
    let in_beam = saturate(light[2].w - dot(light[2].xyz, to_light));
    var strength = saturate(1 - share_of_range * share_of_range) * in_beam * in_beam / squared;
    if strength == 0 || dot(surface.normal, to_light) <= 0 {
        return vec3f(0);
    }
    @if(HAS_SHADOW_MAPS) {
        if light[1].w >= 0 && surface.receives_shadows {
            strength *= renderq::shadows::light_visibility(u32(light[1].w), relative, surface.normal, to_light);
        }
    }
    return reflected(surface, to_eye, to_light) * light[1].rgb * strength;
}

// The column, row and slice of a point.
fn bands_at(relative: vec3f) -> vec3u {
    let clip = view.clip_from_relative * vec4f(relative, 1);
    let place = min(vec2u(max(clip.xy / clip.w + 1, vec2f(0)) * f32(COLUMNS / 2)), vec2u(COLUMNS - 1));
    let slice = min((bitcast<u32>(max(view_depth(relative), 0.25)) - bitcast<u32>(0.25f)) >> 20, SLICES - 1);
    return vec3u(place, slice) + vec3u(0, COLUMNS, 2 * COLUMNS);
}

@if(HAS_LIGHTS)
fn in_cell(word: u32, bands: vec3u) -> u32 {
    let at = 1 + word * BANDS + bands;
    return renderq::inputs::light_cells[at.x] & renderq::inputs::light_cells[at.y] & renderq::inputs::light_cells[at.z];
}
