// One triangle that covers the output, at the far plane.

struct Pixel {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> Pixel {
    let uv = vec2f(f32(corner & 1), f32(corner >> 1)) * 2;
    return Pixel(vec4f(uv.x * 2 - 1, 1 - uv.y * 2, 0, 1), uv);
}
