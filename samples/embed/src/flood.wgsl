// A sheet of blue squares at height 0.

@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) ground: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> Corner {
    let ground = (vec2f(f32(corner & 1), f32(corner >> 1)) - 0.5) * 1000;
    return Corner(clip_from_world * vec4f(ground.x, 0, ground.y, 1), ground);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    let to_line = abs(fract(in.ground) - 0.5) / fwidth(in.ground);
    return vec4f(mix(vec3f(0.1, 0.5, 0.9), vec3f(0.01, 0.08, 0.3), saturate(min(to_line.x, to_line.y))), 0.9);
}
