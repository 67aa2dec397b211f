// Each line is a rectangle on the screen, with a pixel to spare for its soft edge.

import renderq::object::{clip_position, object_tint, object_transform};
import renderq::view::{for_target, view};

struct Corner {
    @builtin(position) clip: vec4f,
    // How far from the line's middle, in pixels.
    @location(0) @interpolate(linear) across: f32,
    @location(1) @interpolate(flat) width: f32,
    @location(2) @interpolate(flat) color: vec4f,
}

@vertex
fn vertex(
    @builtin(vertex_index) corner: u32, @location(0) object: u32,
    @location(1) start: vec4f, @location(2) end: vec3f, @location(3) color: vec4f,
) -> Corner {
    let transform = object_transform(object);
    let a = clip_position(transform, start.xyz);
    let b = clip_position(transform, end);
    let from_a = in_front(a, b);
    let to_b = in_front(b, a);
    let along = (to_b.xy / to_b.w - from_a.xy / from_a.w) * view.size;
    let side = select(vec2f(0, 1), normalize(vec2f(-along.y, along.x)), dot(along, along) > 1e-12);
    let across = (f32(corner & 1) * 2 - 1) * (abs(start.w) / 2 + 0.5);

    var clip = select(from_a, to_b, corner > 1);
    // A hair nearer than it is, so that it shows on the surface that it lies in.
    let depth = select(min(clip.z * 1.0005, clip.w), clip.w * 0.999999, start.w < 0);
    clip = vec4f(clip.xy + side * (2 * across * clip.w) / view.size, depth, clip.w);
    let is_behind = a.z > a.w && b.z > b.w;
    return Corner(select(clip, vec4f(0, 0, -1, 1), is_behind), across, abs(start.w), color * object_tint(object));
}

// One end of a line, moved along it to the near plane if it is behind that.
fn in_front(end: vec4f, other: vec4f) -> vec4f {
    let behind = end.z - end.w;
    return select(end, mix(end, other, behind / (behind - (other.z - other.w))), behind > 0);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    let coverage = min(saturate(in.width / 2 + 0.5 - abs(in.across)), in.width);
    // It keeps its colour whatever the view's exposure.
    return vec4f(for_target(in.color.rgb / max(view.exposure, 1e-4)), 1) * (saturate(in.color.a) * coverage);
}
