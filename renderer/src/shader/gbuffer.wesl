// A surface, packed into the three targets of the deferred recipe.

import renderq::surface::Surface;

struct GBuffer {
    // Base colour, and occlusion.
    @location(0) color: vec4f,
    // The normal as a point of an unfolded octahedron, roughness, and metalness.
    @location(1) shape: vec4f,
    // Emitted light, and 1 for a lit surface, -1 for an unlit one, or 0 for none.
    @location(2) light: vec4f,
}

fn pack_lit(surface: Surface) -> GBuffer {
    let n = surface.normal / max(dot(abs(surface.normal), vec3f(1)), 1e-20);
    let unfolded = select(fold(n.xy), n.xy, n.z >= 0);
    let shape = vec4f(unfolded, surface.roughness, surface.metallic);
    return GBuffer(vec4f(surface.base_color, surface.occlusion), shape, vec4f(surface.emissive, 1));
}

fn pack_unlit(light: vec3f) -> GBuffer {
    return GBuffer(vec4f(0), vec4f(0), vec4f(light, -1));
}

fn unpack(packed: GBuffer) -> Surface {
    let z = 1 - abs(packed.shape.x) - abs(packed.shape.y);
    let normal = normalize(vec3f(select(fold(packed.shape.xy), packed.shape.xy, z >= 0), z));
    return Surface(packed.color.rgb, 1, 0, packed.shape.w, packed.shape.z, packed.color.a, normal, packed.light.rgb);
}

fn fold(point: vec2f) -> vec2f {
    return (1 - abs(point.yx)) * select(vec2f(-1), vec2f(1), point >= vec2f(0));
}
