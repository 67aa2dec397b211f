// For a pass's screen shader, which runs once for each pixel of the target.

@group(2) @binding(0) var hdr: texture_2d<f32>;

// The corners of one triangle that covers the target.
fn screen_corner(vertex_index: u32) -> vec4f {
    return vec4f(f32(vertex_index & 1) * 4 - 1, f32(vertex_index >> 1) * 4 - 1, 0, 1);
}

// The lit picture at a fragment's position.
fn hdr_color(position: vec4f) -> vec4f {
    return textureLoad(hdr, vec2u(position.xy), 0);
}
