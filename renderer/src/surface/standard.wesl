// The standard material's surface function. A map that is absent is compiled out.

import renderq::own::{
    base_color_map_at, emissive_map_at, metallic_roughness_map_at, normal_map_at, occlusion_map_at, parameters,
    thickness_map_at, transmission_map_at,
};
import renderq::surface::{Point, Surface, bent_normal, plain_surface};

fn surface(point: Point) -> Surface {
    let factors = parameters(point.material);
    var base = point.color * factors.base_color;
    @if(BASE_COLOR_MAP) { base *= base_color_map_at(point.material, uv_for(0, point)); }
    var out = plain_surface(point);
    out.base_color = base.rgb;
    out.opacity = base.a;
    out.cutoff = factors.cutoff;
    out.metallic = factors.metallic;
    out.roughness = factors.roughness;
    out.emissive = factors.emissive;
    out.index = factors.refraction.y;
    @if(REFRACTS) {
        out.transmission = factors.refraction.x;
        out.thickness = factors.refraction.z;
        out.is_round = factors.refraction.w != 0;
        out.absorption = factors.absorption;
    }
    @if(METALLIC_ROUGHNESS_MAP) {
        let texel = metallic_roughness_map_at(point.material, uv_for(1, point));
        out.metallic *= texel.b;
        out.roughness *= texel.g;
    }
    @if(NORMAL_MAP) {
        var bend = normal_map_at(point.material, uv_for(2, point)).xyz * 2 - 1;
        // A format of two channels, such as BC5, reads as no blue.
        bend.z = select(bend.z, sqrt(saturate(1 - dot(bend.xy, bend.xy))), bend.z == -1);
        var mapped = point;
        mapped.uv = uv_for(2, point);
        out.normal = bent_normal(mapped, bend * vec3f(factors.normal_scale, factors.normal_scale, 1));
    }
    @if(OCCLUSION_MAP) { out.occlusion = mix(1, occlusion_map_at(point.material, uv_for(3, point)).r, factors.occlusion_strength); }
    @if(EMISSIVE_MAP) { out.emissive *= emissive_map_at(point.material, uv_for(4, point)).rgb; }
    @if(TRANSMISSION_MAP) { out.transmission *= transmission_map_at(point.material, uv_for(5, point)).r; }
    @if(THICKNESS_MAP) { out.thickness *= thickness_map_at(point.material, uv_for(6, point)).g; }
    return out;
}

fn uv_for(slot: u32, point: Point) -> vec2f {
    var uv = point.uv;
    @if(MAPPED_UVS) { uv = renderq::material::mapped_uv(point.material, slot, point.uv, point.second_uv); }
    return uv;
}
