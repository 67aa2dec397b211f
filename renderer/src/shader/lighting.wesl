// glTF's metallic-roughness model, under the sun and ambient light.

import renderq::surface::Surface;
import renderq::view::view;

const PI = 3.14159265;

// The radiance that leaves a surface for the eye, at a pixel of the view. An effect that the
// depth-first pass does not draw sets the flag UNOCCLUDED.
fn shade(surface: Surface, relative: vec3f, pixel: vec2f) -> vec3f {
    let to_eye = renderq::view::to_eye(relative);
    var occlusion = surface.occlusion;
    @if(HAS_OCCLUSION && !UNOCCLUDED) { occlusion *= renderq::inputs::occlusion_texel(vec2i(pixel)).r; }
    return reflected(surface, to_eye, view.to_sun) * view.sun_light + ambient(surface, to_eye) * occlusion + surface.emissive;
}

// The share of the light from one direction that reaches the eye: GGX, with height-correlated
// Smith visibility and Schlick's Fresnel, over a Lambertian base.
fn reflected(surface: Surface, to_eye: vec3f, to_light: vec3f) -> vec3f {
    let between = to_light + to_eye;
    let halfway = between * inverseSqrt(max(dot(between, between), 1e-12));
    let n_l = saturate(dot(surface.normal, to_light));
    let n_v = max(dot(surface.normal, to_eye), 1e-4);
    let n_h = saturate(dot(surface.normal, halfway));
    // Any smoother, and a light without area would have no highlight at all.
    let roughness = clamp(surface.roughness, 0.045, 1.0);
    let alpha_2 = roughness * roughness * roughness * roughness;

    let spread = n_h * n_h * (alpha_2 - 1) + 1;
    let distribution = alpha_2 / (PI * spread * spread);
    let visibility = 0.5 / (n_l * sqrt(mix(n_v * n_v, 1, alpha_2)) + n_v * sqrt(mix(n_l * n_l, 1, alpha_2)));
    let grazing = fifth_power(1 - saturate(dot(to_eye, halfway)));
    let specular = mix(head_on_reflectance(surface), vec3f(1), grazing) * (distribution * visibility);
    let diffuse = diffuse_color(surface) * ((1 - mix(0.04, 1, grazing)) / PI);
    return (diffuse + specular) * n_l;
}

// Light from a sky above and a ground below. What is not mirrored enters the surface, so a white
// one under even light stays white.
fn ambient(surface: Surface, to_eye: vec3f) -> vec3f {
    let head_on = head_on_reflectance(surface);
    let grazing = fifth_power(1 - saturate(dot(surface.normal, to_eye)));
    let mirrored = mix(head_on, max(head_on, vec3f(1 - surface.roughness)), grazing);
    let direction = mix(reflect(-to_eye, surface.normal), surface.normal, surface.roughness * surface.roughness);
    let horizon_width = max(surface.roughness, 0.05);
    return mirrored * surroundings(clamp(direction.y / horizon_width, -1, 1))
        + (1 - mirrored) * diffuse_color(surface) * surroundings(surface.normal.y);
}

fn surroundings(upness: f32) -> vec3f {
    return mix(view.ground_light, view.sky_light, upness * 0.5 + 0.5);
}

fn head_on_reflectance(surface: Surface) -> vec3f {
    return mix(vec3f(0.04), surface.base_color, surface.metallic);
}

fn diffuse_color(surface: Surface) -> vec3f {
    return surface.base_color * (1 - surface.metallic);
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}
