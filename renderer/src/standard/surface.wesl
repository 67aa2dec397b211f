// The standard material's surface function. A map that is absent is compiled out.

import renderq::own::{
    base_color_map_at, emissive_map_at, metallic_roughness_map_at, normal_map_at, occlusion_map_at, parameters,
};
import renderq::surface::{Point, Surface, bent_normal, plain_surface};

fn surface(point: Point) -> Surface {
    let factors = parameters(point.material);
    var base = point.color * factors.base_color;
    @if(BASE_COLOR_MAP) { base *= base_color_map_at(point.material, point.uv); }
    var out = plain_surface(point);
    out.base_color = base.rgb;
    out.opacity = base.a;
    out.cutoff = factors.cutoff;
    out.metallic = factors.metallic;
    out.roughness = factors.roughness;
    out.emissive = factors.emissive;
    @if(REFRACTS) {
        out.transmission = factors.refraction.x;
        out.index = factors.refraction.y;
        out.thickness = factors.refraction.z;
        out.is_round = factors.refraction.w != 0;
        out.absorption = factors.absorption;
    }
    @if(METALLIC_ROUGHNESS_MAP) {
        let texel = metallic_roughness_map_at(point.material, point.uv);
        out.metallic *= texel.b;
        out.roughness *= texel.g;
    }
    @if(NORMAL_MAP) {
        let bend = normal_map_at(point.material, point.uv).xyz * 2 - 1;
        out.normal = bent_normal(point, bend * vec3f(factors.normal_scale, factors.normal_scale, 1));
    }
    @if(OCCLUSION_MAP) { out.occlusion = mix(1, occlusion_map_at(point.material, point.uv).r, factors.occlusion_strength); }
    @if(EMISSIVE_MAP) { out.emissive *= emissive_map_at(point.material, point.uv).rgb; }
    return out;
}
