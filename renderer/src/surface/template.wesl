// The entry points around a material's `surface` and `displace` functions, for one purpose:
// COLOR, GBUFFER, VELOCITY, PICK or DEPTH.

import renderq::atmosphere::through_fog;
import renderq::gbuffer::{GBuffer, pack_lit, pack_unlit};
import renderq::lighting::{mirrored_direction, shade_in, sky_around};
import renderq::object::{
    Transform, instance_tint, instance_transform, object_material, object_parameters, object_receives_shadows,
    object_tint, object_transform, previous_transform, relative_position, world_normal, world_tangent,
};
import renderq::pose::{Binding, Local, posed};
import renderq::surface::{Point, Surface, Vertex, unit};
import renderq::view::{BRIGHTEST, for_target, screen_velocity, to_eye, unshifted, view};

struct Attributes {
    @location(0) object: u32,
    @location(1) position: vec3f,
    @if(NORMALS) @location(2) normal: vec4f,
    @if(TANGENTS) @location(3) tangent: vec4f,
    @if(UVS) @location(4) uv: vec2f,
    @if(SHADED || DISPLACED) @location(5) color: vec4f,
    @if(EXTRA_0) @location(6) extra_0: vec4f,
    @if(EXTRA_1) @location(7) extra_1: vec4f,
    @if(EXTRA_2) @location(8) extra_2: vec4f,
    @if(EXTRA_3) @location(9) extra_3: vec4f,
    @if(POSABLE) @location(10) joints: vec4u,
    @if(POSABLE) @location(11) weights: vec4f,
    @if(POSABLE) @location(12) morphs: vec2u,
    @if(UVS && SECOND_UVS) @location(13) second_uv: vec2f,
    @if(INSTANCED) @location(14) place: vec4f,
    @if(INSTANCED) @location(15) packed: vec3u,
}

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    // The material, and twice the object plus 1 if it receives shadows.
    @if(SHADED) @location(0) @interpolate(flat) numbers: vec2u,
    @if(SHADED) @location(1) color: vec4f,
    @if(SHADED) @location(2) relative: vec3f,
    @if(SHADED && NORMALS) @location(3) normal: vec3f,
    @if(SHADED && TANGENTS) @location(4) tangent: vec4f,
    @if(SHADED && UVS) @location(5) uv: vec2f,
    @if(SHADED && CUSTOM) @location(6) @interpolate(flat) parameters: vec4f,
    @if(EXTRA_0) @location(7) extra_0: vec4f,
    @if(EXTRA_1) @location(8) extra_1: vec4f,
    @if(EXTRA_2) @location(9) extra_2: vec4f,
    @if(EXTRA_3) @location(10) extra_3: vec4f,
    @if(VELOCITY) @location(11) now: vec4f,
    @if(VELOCITY) @location(12) before: vec4f,
    @if(PICK) @location(11) @interpolate(flat) object: u32,
    @if(SHADED && UVS && SECOND_UVS) @location(13) second_uv: vec2f,
    @if(REFRACTS && NORMALS) @location(14) scale: f32,
}

@vertex
fn vertex(in: Attributes) -> Varyings {
    let transform = of_copy(in, object_transform(in.object));
    let local = in_pose(in, false);
    let relative = placed(in, local, transform, view.time);
    var out: Varyings;
    out.clip = view.clip_from_relative * vec4f(relative, 1);
    @if(SHADED) {
        out.numbers = vec2u(object_material(in.object), 2 * in.object + u32(object_receives_shadows(in.object)));
        out.color = in.color * object_tint(in.object);
        out.relative = relative;
    }
    @if(SHADED && INSTANCED) { out.color *= instance_tint(in.packed); }
    @if(SHADED && NORMALS) { out.normal = world_normal(transform, local.normal); }
    @if(SHADED && TANGENTS) { out.tangent = world_tangent(transform, vec4f(local.tangent, in.tangent.w)); }
    @if(SHADED && UVS) { out.uv = in.uv; }
    @if(SHADED && UVS && SECOND_UVS) { out.second_uv = in.second_uv; }
    @if(REFRACTS && NORMALS) {
        out.scale = length(transform.linear * select(unit(local.normal), vec3f(0.57735), all(local.normal == vec3f(0))));
    }
    @if(PICK) { out.object = in.object; }
    @if(SHADED && CUSTOM) { out.parameters = object_parameters(in.object); }
    @if(EXTRA_0) { out.extra_0 = in.extra_0; }
    @if(EXTRA_1) { out.extra_1 = in.extra_1; }
    @if(EXTRA_2) { out.extra_2 = in.extra_2; }
    @if(EXTRA_3) { out.extra_3 = in.extra_3; }
    @if(VELOCITY) {
        out.now = out.clip;
        let before = placed(in, in_pose(in, true), of_copy(in, previous_transform(in.object)), view.previous_time);
        out.before = view.previous_clip_from_relative * vec4f(before, 1);
    }
    return out;
}

fn of_copy(in: Attributes, of_object: Transform) -> Transform {
    var transform = of_object;
    @if(INSTANCED) { transform = instance_transform(of_object, in.place, in.packed); }
    return transform;
}

fn in_pose(in: Attributes, is_previous: bool) -> Local {
    var local = Local(in.position, vec3f(0), vec3f(0));
    @if(NORMALS) { local.normal = in.normal.xyz; }
    @if(TANGENTS) { local.tangent = in.tangent.xyz; }
    @if(POSABLE) { local = posed(in.object, local, Binding(in.joints, in.weights, in.morphs), is_previous); }
    return local;
}

// Where a vertex is at a time, relative to the eye.
fn placed(in: Attributes, local: Local, transform: Transform, time: f32) -> vec3f {
    var relative = relative_position(transform, local.position);
    @if(DISPLACED) {
        var extra: array<vec4f, 4>;
        @if(EXTRA_0) { extra[0] = in.extra_0; }
        @if(EXTRA_1) { extra[1] = in.extra_1; }
        @if(EXTRA_2) { extra[2] = in.extra_2; }
        @if(EXTRA_3) { extra[3] = in.extra_3; }
        relative += renderq::user::displace(Vertex(
            local.position, unshifted(relative), world_normal(transform, local.normal), in.uv, in.color, extra,
            transform.world_origin + view.origin, object_parameters(in.object), object_material(in.object), time,
        ));
    }
    return relative;
}

@if(SHADED)
fn evaluate(in: Varyings, is_front: bool) -> Surface {
    var point: Point;
    point.position = unshifted(in.relative);
    point.relative = in.relative;
    point.color = in.color;
    point.material = in.numbers.x;
    point.is_front = is_front;
    @if(NORMALS) {
        // A mesh without normals gets those of its triangles.
        let plane = cross(dpdx(in.relative), dpdy(in.relative));
        let flat = plane * sign(dot(plane, to_eye(in.relative)));
        point.normal = unit(select(in.normal * select(-1.0, 1.0, is_front), flat, all(in.normal == vec3f(0))));
    }
    @if(TANGENTS) { point.tangent = in.tangent; }
    @if(UVS) { point.uv = in.uv; }
    @if(UVS && SECOND_UVS) { point.second_uv = in.second_uv; }
    @if(CUSTOM) { point.object_parameters = in.parameters; }
    @if(EXTRA_0) { point.extra[0] = in.extra_0; }
    @if(EXTRA_1) { point.extra[1] = in.extra_1; }
    @if(EXTRA_2) { point.extra[2] = in.extra_2; }
    @if(EXTRA_3) { point.extra[3] = in.extra_3; }

    var surface: Surface = renderq::user::surface(point);
    @if(MASKED) {
        if surface.opacity < surface.cutoff {
            discard;
        }
    }
    surface.receives_shadows = surface.receives_shadows && in.numbers.y % 2 == 1;
    @if(REFRACTS) {
        surface.transmission = saturate(surface.transmission);
        surface.thickness = max(surface.thickness, 0);
    }
    @if(REFRACTS && NORMALS) { surface.thickness *= in.scale; }
    surface.index = clamp(surface.index, 1, BRIGHTEST);
    surface.metallic = saturate(surface.metallic);
    surface.roughness = saturate(surface.roughness);
    surface.emissive = clamp(surface.emissive, vec3f(0), vec3f(BRIGHTEST));
    // No surface reflects more light than it gets, and the G-buffer could not hold one that did.
    @if(LIT) { surface.base_color = saturate(surface.base_color); }
    return surface;
}

@if(COLOR) @fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var surface = evaluate(in, is_front);
    var from_behind = vec4f(0, 0, 0, 1);
    @if(REFRACTS) {
        let passage = renderq::refraction::pass_through(surface, in.relative);
        from_behind = vec4f(passage.light, passage.alpha);
        surface.base_color = passage.base_color;
    }
    var light = surface.base_color + surface.emissive;
    @if(LIT) {
        var around = sky_around(surface, in.relative);
        @if(PROBE) {
            around.mirrored = renderq::reflection::in_probe(around.mirrored, mirrored_direction(surface, in.relative), surface.roughness);
            around.scattered = renderq::reflection::in_probe(around.scattered, surface.normal, 1);
        }
        @if(MIRROR && HAS_MIRROR_TABLE) {
            around.mirrored = renderq::reflection::in_mirror(around.mirrored, in.numbers.y / 2, surface, in.relative);
        }
        light = shade_in(around, surface, in.relative, in.clip.xy);
    }
    var opacity = 1.0;
    @if(BLENDED) { opacity = saturate(surface.opacity); }
    light = through_fog(clamp(light, vec3f(0), vec3f(BRIGHTEST)), in.relative) + from_behind.rgb;
    return vec4f(for_target(min(light, vec3f(BRIGHTEST))), from_behind.a) * opacity;
}

@if(GBUFFER) @fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) -> GBuffer {
    let surface = evaluate(in, is_front);
    var packed = pack_unlit(clamp(surface.base_color + surface.emissive, vec3f(0), vec3f(BRIGHTEST)));
    @if(LIT) { packed = pack_lit(surface); }
    return packed;
}

@if(VELOCITY) @fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    @if(MASKED) { _ = evaluate(in, is_front); }
    return vec4f(screen_velocity(in.now, in.before), 0, 1);
}

@if(PICK) @fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    @if(MASKED) { _ = evaluate(in, is_front); }
    return vec4f(unpack4x8unorm(in.object + 1).rgb, 1);
}

// Only shadows ask for the depth of what is translucent. It leaves holes, which their filter blurs.
@if(DEPTH && SHADED) @fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) {
    let surface = evaluate(in, is_front);
    var opacity = 1.0;
    @if(BLENDED) { opacity = surface.opacity; }
    @if(REFRACTS) {
        let kept = surface.base_color * exp(-surface.absorption * surface.thickness);
        opacity *= 1 - 0.8 * surface.transmission * renderq::screen::luminance(kept);
    }
    @if(BLENDED || REFRACTS) {
        if opacity < renderq::noise::dither(in.clip.xy) {
            discard;
        }
    }
}
