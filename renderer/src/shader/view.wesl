// The view being drawn. Positions are relative to its eye, which keeps them precise.

struct View {
    clip_from_relative: mat4x4f,
    // The eye in world space.
    eye: vec3f,
    exposure: f32,
    // Zero under a perspective projection. Under a parallel one, the way to the viewer.
    parallel_to_eye: vec3f,
    tone_mapping: u32,
    to_sun: vec3f,
    // Whether the target stores sRGB values but does not encode them itself.
    encodes_srgb: u32,
    sun_light: vec3f,
    sky_light: vec3f,
    ground_light: vec3f,
}

@group(0) @binding(0) var<uniform> view: View;

// The unit vector from a point to the viewer.
fn to_eye(relative: vec3f) -> vec3f {
    return normalize(select(view.parallel_to_eye, -relative, all(view.parallel_to_eye == vec3f(0))));
}

// What to write so that the target shows this linear colour, whatever its format.
fn for_target(color: vec3f) -> vec3f {
    if view.encodes_srgb == 0 {
        return color;
    }
    return select(1.055 * pow(color, vec3f(1 / 2.4)) - 0.055, 12.92 * color, color <= vec3f(0.0031308));
}
