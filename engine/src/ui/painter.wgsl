// egui's meshes. All colours are sRGB and premultiplied, and are blended as they are, which egui expects.

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

@vertex
fn vertex(@location(0) clip: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Corner {
    return Corner(vec4f(clip, 0, 1), uv, color);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    return in.color * textureSample(image, image_sampler, in.uv);
}
