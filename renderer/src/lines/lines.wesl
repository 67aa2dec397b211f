// Each line is a rectangle on the screen, with a pixel to spare for its soft edge.

import renderq::object::{clip_position, object_tint, object_transform};
import renderq::view::{for_target, view};

struct Corner {
    @builtin(position) clip: vec4f,
    // How far from the line's middle, in pixels.
    @location(0) across: f32,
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
    let along = (to_b.xy - from_a.xy) * view.size;
    let ahead = select(vec2f(1, 0), normalize(along), dot(along, along) > 1e-12);
    let across = (f32(corner & 1) * 2 - 1) * (abs(start.w) / 2 + 0.5);
    // Square ends close the gaps at bends. Translucent ones would show where they overlap.
    let beyond = select(-0.5, 0.5, corner > 1) * abs(start.w) * f32(color.a >= 1);

    let own = select(from_a, to_b, corner > 1);
    // A hair nearer than it is, so that it shows on the surface that it lies in.
    let depth = select(min(own.z * 1.0005, 1), 0.999999, start.w < 0);
    let clip = vec4f(own.xy + (vec2f(-ahead.y, ahead.x) * across + ahead * beyond) * 2 / view.size, depth, 1);
    let is_behind = a.z > a.w && b.z > b.w;
    return Corner(select(clip, vec4f(0, 0, -1, 1), is_behind), across, abs(start.w), color * object_tint(object));
}

// One end of a line on the screen, moved along it to the near plane if it is behind that.
fn in_front(end: vec4f, other: vec4f) -> vec3f {
    let behind = end.z - end.w;
    let moved = select(end, mix(end, other, behind / (behind - (other.z - other.w))), behind > 0);
    return moved.xyz / moved.w;
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    let coverage = min(saturate(in.width / 2 + 0.5 - abs(in.across)), in.width);
    // It keeps its colour whatever the view's exposure.
    return vec4f(for_target(in.color.rgb / max(view.exposure, 1e-4)), 1) * (saturate(in.color.a) * coverage);
}
