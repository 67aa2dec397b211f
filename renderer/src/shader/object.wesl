// The object table, for vertex shaders. An instance's object arrives at `@location(0)` as a u32.

import renderq::view::view;

// Three columns of the matrix, with the translation in their w.
@group(1) @binding(0) var<storage> transforms: array<mat3x4f>;
// The top bit marks an object that receives no shadows.
@group(1) @binding(1) var<storage> materials: array<u32>;
// Tints and parameters. It reaches only as far as the last object that has set its own.
@group(1) @binding(2) var<storage> values: array<mat2x4f>;
@group(1) @binding(5) var<storage> previous_transforms: array<mat3x4f>;

struct Transform {
    linear: mat3x3f,
    // Relative to the eye.
    origin: vec3f,
    // The same in every view.
    world_origin: vec3f,
}

fn object_transform(object: u32) -> Transform {
    return unpack(transforms[object]);
}

// Where it was in the frame before. Only for a pass whose visit asks for `previous_transforms`.
fn previous_transform(object: u32) -> Transform {
    return unpack(previous_transforms[object]);
}

fn unpack(m: mat3x4f) -> Transform {
    let origin = vec3f(m[0].w, m[1].w, m[2].w);
    return Transform(mat3x3f(m[0].xyz, m[1].xyz, m[2].xyz), origin - view.eye, origin);
}

// One copy of an instance set. For those, the flag INSTANCED is on, `place` is at location 14 and
// `packed` at 15.
fn instance_transform(of_set: Transform, place: vec4f, packed: vec3u) -> Transform {
    let q = normalize(vec4f(unpack2x16snorm(packed.x), unpack2x16snorm(packed.y)));
    let rotation = mat3x3f(turned(q, vec3f(1, 0, 0)), turned(q, vec3f(0, 1, 0)), turned(q, vec3f(0, 0, 1)));
    let offset = of_set.linear * place.xyz;
    return Transform(of_set.linear * rotation * place.w, of_set.origin + offset, of_set.world_origin + offset);
}

fn instance_tint(packed: vec3u) -> vec4f {
    return unpack4x8unorm(packed.z);
}

fn turned(quaternion: vec4f, v: vec3f) -> vec3f {
    return v + 2 * cross(quaternion.xyz, cross(quaternion.xyz, v) + quaternion.w * v);
}

fn object_material(object: u32) -> u32 {
    return materials[object] & 0x7fffffff;
}

fn object_receives_shadows(object: u32) -> bool {
    return materials[object] >> 31 == 0;
}

fn object_tint(object: u32) -> vec4f {
    if object >= arrayLength(&values) {
        return vec4f(1);
    }
    return values[object][0];
}

fn object_parameters(object: u32) -> vec4f {
    if object >= arrayLength(&values) {
        return vec4f(0);
    }
    return values[object][1];
}

fn relative_position(transform: Transform, local: vec3f) -> vec3f {
    return transform.linear * local + transform.origin;
}

// Return it as `@invariant`, so that every pass computes the same depth.
fn clip_position(transform: Transform, local: vec3f) -> vec4f {
    return view.clip_from_relative * vec4f(relative_position(transform, local), 1);
}

// The matrix scaled so that products of its columns neither overflow nor vanish.
fn rescaled(m: mat3x3f) -> mat3x3f {
    let longest = max(abs(m[0]), max(abs(m[1]), abs(m[2])));
    return m * (1 / max(max(longest.x, longest.y), max(longest.z, 1e-30)));
}

// -1 for a mirrored object, and otherwise 1.
fn handedness(transform: Transform) -> f32 {
    return select(1.0, -1.0, determinant(rescaled(transform.linear)) < 0);
}

// A unit normal under any affine transform. Zero stays zero.
fn world_normal(transform: Transform, local: vec3f) -> vec3f {
    let m = rescaled(transform.linear);
    let normal = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * local;
    return normal * (handedness(transform) * inverseSqrt(max(dot(normal, normal), 1e-36)));
}

// A tangent, with its handedness in w.
fn world_tangent(transform: Transform, local: vec4f) -> vec4f {
    return vec4f(rescaled(transform.linear) * local.xyz, local.w * handedness(transform));
}
