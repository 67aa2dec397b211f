// For a screen effect, whose fragment shader takes a `Pixel`.

struct Pixel {
    // In pixels of the output.
    @builtin(position) position: vec4f,
    // From 0 at the top left to 1 at the bottom right.
    @location(0) uv: vec2f,
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}
