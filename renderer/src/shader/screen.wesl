// For a pass's screen shader, which runs once for each pixel of the target.

import renderq::view::view;

@group(2) @binding(0) var hdr: texture_2d<f32>;

// The corners of one triangle that covers the target.
fn screen_corner(vertex_index: u32) -> vec4f {
    return vec4f(f32(vertex_index & 1) * 4 - 1, f32(vertex_index >> 1) * 4 - 1, 0, 1);
}

// The lit picture at a fragment's position.
fn hdr_color(position: vec4f) -> vec4f {
    return textureLoad(hdr, vec2u(position.xy), 0);
}

// What to write so that the target shows this linear colour, whatever its format.
fn for_target(color: vec3f) -> vec3f {
    if view.encodes_srgb == 0 {
        return color;
    }
    return select(1.055 * pow(color, vec3f(1 / 2.4)) - 0.055, 12.92 * color, color <= vec3f(0.0031308));
}
