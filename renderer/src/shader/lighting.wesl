// glTF's metallic-roughness model, under the sun, lights and ambient light.

import renderq::environment::{environment_taps, level_for};
import renderq::surface::Surface;
import renderq::view::{linear_sampler, view};

const PI = 3.14159265;

// The ambient light that a surface mirrors, and that which it scatters.
struct Surroundings {
    mirrored: vec3f,
    scattered: vec3f,
}

// The radiance that leaves a surface for the eye, at a pixel of the view. An effect that the
// depth-first pass does not draw sets the flag UNOCCLUDED.
fn shade(surface: Surface, relative: vec3f, pixel: vec2f) -> vec3f {
    return shade_in(sky_around(surface, relative), surface, relative, pixel);
}

// The same with other surroundings than the sky.
fn shade_in(around: Surroundings, surface: Surface, relative: vec3f, pixel: vec2f) -> vec3f {
    let to_eye = renderq::view::to_eye(relative);
    var light = reflected(surface, to_eye, view.to_sun) * view.sun_light;
    @if(HAS_SHADOW_MAPS) {
        if surface.receives_shadows && dot(surface.normal, view.to_sun) > 0 {
            light *= renderq::shadows::sun_visibility(relative, surface.normal);
        }
    }
    @if(HAS_LIGHTS) { light += renderq::lights::from_lights(surface, relative, to_eye); }
    var occlusion = surface.occlusion;
    @if(HAS_OCCLUSION && !UNOCCLUDED) { occlusion *= renderq::inputs::occlusion_texel(vec2i(pixel)).r; }
    // What is not mirrored enters the surface, so a white one under even light stays white.
    let ambient = mix(diffuse_color(surface) * around.scattered, around.mirrored, mirrored_share(surface, to_eye));
    return light + ambient * occlusion + surface.emissive;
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

// The share of the ambient light that a surface mirrors.
fn mirrored_share(surface: Surface, to_eye: vec3f) -> vec3f {
    let head_on = head_on_reflectance(surface);
    let grazing = fifth_power(1 - saturate(dot(surface.normal, to_eye)));
    return mix(head_on, max(head_on, vec3f(1 - surface.roughness)), grazing);
}

// Where that comes from. On a rough surface it leans towards the normal.
fn mirrored_direction(surface: Surface, relative: vec3f) -> vec3f {
    let sharp = reflect(-renderq::view::to_eye(relative), surface.normal);
    return mix(sharp, surface.normal, surface.roughness * surface.roughness);
}

fn sky_around(surface: Surface, relative: vec3f) -> Surroundings {
    return Surroundings(sky_light(mirrored_direction(surface, relative), surface.roughness), sky_light(surface.normal, 1));
}

// The sky in a direction, as blurred as a roughness shows it.
@if(HAS_SKY_LIGHT)
fn sky_light(direction: vec3f, roughness: f32) -> vec3f {
    let taps = environment_taps(direction, level_for(roughness), textureDimensions(renderq::inputs::sky_light));
    return mix(
        textureSampleLevel(renderq::inputs::sky_light, linear_sampler, taps.sharper.xy, taps.sharper.z).rgb,
        textureSampleLevel(renderq::inputs::sky_light, linear_sampler, taps.softer.xy, taps.softer.z).rgb,
        taps.blend,
    );
}

@if(!HAS_SKY_LIGHT)
fn sky_light(direction: vec3f, roughness: f32) -> vec3f {
    return mix(view.ground_light, view.sky_light, saturate(0.5 + 0.5 * direction.y / max(roughness, 0.05)));
}

fn head_on_reflectance(surface: Surface) -> vec3f {
    let amplitude = (surface.index - 1) / (surface.index + 1);
    return mix(vec3f(amplitude * amplitude), surface.base_color, surface.metallic);
}

fn diffuse_color(surface: Surface) -> vec3f {
    return surface.base_color * (1 - surface.metallic);
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}
