import renderq::material::material_parameter;
import renderq::noise::noise;
import renderq::object::{clip_position, object_material, object_tint, object_transform, relative_position, world_normal};
import renderq::surface::unit;
import renderq::view::{to_eye, unshifted, view};

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) relative: vec3f,
    @location(1) normal: vec3f,
    // Shift, frequency and speed. The object's opacity scales the shift.
    @location(2) @interpolate(flat) haze: vec3f,
}

@vertex
fn vertex(
    @location(0) object: u32, @location(1) position: vec3f, @location(2) normal: vec4f,
    @if(INSTANCED) @location(14) place: vec4f, @if(INSTANCED) @location(15) packed: vec3u,
) -> Point {
    var transform = object_transform(object);
    @if(INSTANCED) { transform = renderq::object::instance_transform(transform, place, packed); }
    let haze = material_parameter(object_material(object), 0).xyz * vec3f(object_tint(object).a, 1, 1);
    return Point(clip_position(transform, position), relative_position(transform, position), world_normal(transform, normal.xyz), haze);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let ripple = noise((unshifted(point.relative) - vec3f(0, point.haze.z * view.time, 0)) * point.haze.y).xy;
    let facing = select(dot(unit(point.normal), to_eye(point.relative)), 1, all(point.normal == vec3f(0)));
    return vec4f(ripple * vec2f(view.size.y / view.size.x, 1) * (point.haze.x * facing * facing), 0, 0);
}
