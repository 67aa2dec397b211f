import renderq::lighting::{Surface, shade};
import renderq::material::material_parameter;
import renderq::object::{
    clip_position, object_material, object_tint, object_transform, relative_position, world_normal, world_tangent,
};
import renderq::textures::{sample_0, sample_1, sample_2, sample_3, sample_4};
import renderq::view::{for_target, to_eye};

// The material's parameters.
const BASE_COLOR = 0u;
const METALLIC_ROUGHNESS_NORMAL_OCCLUSION = 1u;
const EMISSIVE_CUTOFF = 2u;

// The most that a half float holds.
const BRIGHTEST = 65504.0;

struct Vertex {
    @location(0) object: u32,
    @location(1) position: vec3f,
    @if(LIT) @location(2) normal: vec4f,
    @if(NORMAL_MAP) @location(3) tangent: vec4f,
    @if(TEXTURED) @location(4) uv: vec2f,
    @location(5) color: vec4f,
}

struct Point {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat) material: u32,
    @location(1) color: vec4f,
    @if(LIT) @location(2) relative: vec3f,
    @if(LIT) @location(3) normal: vec3f,
    @if(NORMAL_MAP) @location(4) tangent: vec4f,
    @if(TEXTURED) @location(5) uv: vec2f,
}

@vertex
fn depth_vertex(@location(0) object: u32, @location(1) position: vec3f) -> @builtin(position) @invariant vec4f {
    return clip_position(object_transform(object), position);
}

@vertex
fn vertex(in: Vertex) -> Point {
    let transform = object_transform(in.object);
    var out: Point;
    out.clip = clip_position(transform, in.position);
    out.material = object_material(in.object);
    out.color = in.color * object_tint(in.object) * material_parameter(out.material, BASE_COLOR);
    @if(LIT) { out.relative = relative_position(transform, in.position); }
    @if(LIT) { out.normal = world_normal(transform, in.normal.xyz); }
    @if(NORMAL_MAP) { out.tangent = world_tangent(transform, in.tangent); }
    @if(TEXTURED) { out.uv = in.uv; }
    return out;
}

@fragment
fn depth_fragment(in: Point) {
    cut_out(in, base_color(in).a);
}

@fragment
fn fragment(in: Point, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let base = base_color(in);
    var light = base.rgb;
    @if(LIT) { light = lit(in, base.rgb, is_front); }
    // Last, because derivatives are not reliable after a discard.
    @if(MASKED) { cut_out(in, base.a); }
    @if(ENCODES_SRGB) { light = for_target(light); }

    var opacity = 1.0;
    @if(BLENDED) { opacity = saturate(base.a); }
    return vec4f(clamp(light, vec3f(0), vec3f(BRIGHTEST)), 1) * opacity;
}

fn base_color(in: Point) -> vec4f {
    var color = in.color;
    @if(BASE_COLOR_MAP) { color *= sample_0(in.material, in.uv); }
    return color;
}

fn cut_out(in: Point, alpha: f32) {
    if alpha < material_parameter(in.material, EMISSIVE_CUTOFF).w {
        discard;
    }
}

@if(LIT)
fn lit(in: Point, base: vec3f, is_front: bool) -> vec3f {
    let factors = material_parameter(in.material, METALLIC_ROUGHNESS_NORMAL_OCCLUSION);
    let side = select(-1.0, 1.0, is_front);
    var surface = Surface(base, factors.x, factors.y, 1, vec3f(0), to_eye(in.relative));
    surface.normal = front_normal(in, surface.to_eye * side);
    @if(NORMAL_MAP) { surface.normal = bent_normal(in, surface.normal, factors.z); }
    surface.normal *= side;
    @if(METALLIC_ROUGHNESS_MAP) {
        let texel = sample_1(in.material, in.uv);
        surface.metallic *= texel.b;
        surface.roughness *= texel.g;
    }
    surface.metallic = saturate(surface.metallic);
    surface.roughness = saturate(surface.roughness);
    @if(OCCLUSION_MAP) { surface.occlusion = mix(1, sample_3(in.material, in.uv).r, factors.w); }

    var emissive = material_parameter(in.material, EMISSIVE_CUTOFF).rgb;
    @if(EMISSIVE_MAP) { emissive *= sample_4(in.material, in.uv).rgb; }
    return shade(surface) + emissive;
}

// The normal of the front side. A mesh without normals gets that of its triangle.
@if(LIT)
fn front_normal(in: Point, outwards: vec3f) -> vec3f {
    let plane = cross(dpdx(in.relative), dpdy(in.relative));
    return unit(select(in.normal, plane * sign(dot(plane, outwards)), all(in.normal == vec3f(0))));
}

@if(NORMAL_MAP)
fn bent_normal(in: Point, normal: vec3f, scale: f32) -> vec3f {
    // Without tangents, solve for the ways in which U grows and V shrinks across the triangle.
    let along_x = dpdx(in.relative);
    let along_y = dpdy(in.relative);
    let uv_x = dpdx(in.uv);
    let uv_y = dpdy(in.uv);
    let orientation = sign(uv_x.x * uv_y.y - uv_y.x * uv_x.y);
    let rightwards = (along_x * uv_y.y - along_y * uv_x.y) * orientation;
    let upwards = (along_x * uv_y.x - along_y * uv_x.x) * orientation;
    let derived = vec4f(rightwards, sign(dot(cross(normal, unit(rightwards)), upwards)));
    let given = select(in.tangent, derived, all(in.tangent.xyz == vec3f(0)));

    let tangent = unit(given.xyz - normal * dot(normal, given.xyz));
    let bitangent = cross(normal, tangent) * sign(given.w);
    let bend = (sample_2(in.material, in.uv).xyz * 2 - 1) * vec3f(scale, scale, 1);
    return unit(mat3x3f(tangent, bitangent, normal) * bend);
}

// `normalize`, but zero stays zero.
fn unit(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-37));
}
