// What lies between a surface and the eye.

import renderq::view::{to_eye, unshifted, view, view_depth};

// The light that arrives from a point, through the pass's fog if it has any.
fn through_fog(light: vec3f, relative: vec3f) -> vec3f {
    var seen = light;
    @if(HAS_FOG) { seen = mix(light, renderq::inputs::fog.color, fog_opacity(relative)); }
    return seen;
}

// Density falls off exponentially with height, so its integral along a ray has a closed form.
@if(HAS_FOG)
fn fog_opacity(relative: vec3f) -> f32 {
    let fog = renderq::inputs::fog;
    let is_parallel = any(view.parallel_to_eye != vec3f(0));
    var ray = select(relative, -to_eye(relative) * max(view_depth(relative), 0), is_parallel);
    // A mirror's view has only the fog on its own side of the mirror.
    let crossing = dot(view.clip_plane.xyz, ray);
    ray *= select(1, saturate(dot(view.clip_plane, vec4f(relative, 1)) / crossing), crossing > 0);
    let end = unshifted(relative).y;
    let lowest = min(end, end - ray.y);
    let densest = fog.density * exp(min(fog.falloff * (fog.height - lowest), 40));
    let thinning = fog.falloff * abs(ray.y);
    let mean = select((1 - exp(-thinning)) / max(thinning, 1e-3), 1 - thinning / 2, thinning < 1e-3);
    return 1 - exp(-densest * mean * length(ray));
}
