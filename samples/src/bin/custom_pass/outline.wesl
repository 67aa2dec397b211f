import renderq::object::{clip_position, object_parameters, object_transform};
import renderq::screen::Pixel;
import renderq::view::for_target;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

// The mask pass, which has no inputs.

@if(!HAS_MASK) @vertex
fn vertex(@location(0) object: u32, @location(1) position: vec3f) -> Point {
    return Point(clip_position(object_transform(object), position), object_parameters(object));
}

@if(!HAS_MASK) @fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return point.color;
}

// The screen effect: outside the mask, takes the colour of any of it within the pen's reach.
@if(HAS_MASK) @fragment
fn trace(pixel: Pixel) -> @location(0) vec4f {
    let reach = renderq::inputs::pen.width_in_pixels / renderq::inputs::mask_size();
    var near = vec4f(0);
    for (var tap = 0; tap < 16; tap++) {
        let angle = f32(tap) * radians(22.5);
        near += renderq::inputs::mask_at(pixel.uv + reach * vec2f(cos(angle), sin(angle)));
    }
    return vec4f(for_target(near.rgb / max(near.a, 1e-3)), saturate(near.a) * (1 - renderq::inputs::mask_at(pixel.uv).a));
}
