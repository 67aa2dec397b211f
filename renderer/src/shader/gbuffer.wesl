// A surface, packed into the three targets of the deferred recipe.

import renderq::environment::{octahedral_direction, octahedral_point};
import renderq::surface::{Point, Surface, plain_surface};

struct GBuffer {
    // Base colour, and occlusion.
    @location(0) color: vec4f,
    // The normal as a point of an unfolded octahedron, roughness, and metalness.
    @location(1) shape: vec4f,
    // Emitted light, and the index of refraction, negative if it receives no shadows; 0.5 if it is unlit, or 0 for no surface.
    @location(2) light: vec4f,
}

fn pack_lit(surface: Surface) -> GBuffer {
    let shape = vec4f(octahedral_point(surface.normal), surface.roughness, surface.metallic);
    let light = vec4f(surface.emissive, select(-surface.index, surface.index, surface.receives_shadows));
    return GBuffer(vec4f(surface.base_color, surface.occlusion), shape, light);
}

fn pack_unlit(light: vec3f) -> GBuffer {
    return GBuffer(vec4f(0), vec4f(0), vec4f(light, 0.5));
}

fn unpack(packed: GBuffer) -> Surface {
    var surface = plain_surface(Point());
    surface.base_color = packed.color.rgb;
    surface.occlusion = packed.color.a;
    surface.normal = octahedral_direction(packed.shape.xy);
    surface.roughness = packed.shape.z;
    surface.metallic = packed.shape.w;
    surface.emissive = packed.light.rgb;
    surface.index = abs(packed.light.a);
    surface.receives_shadows = packed.light.a > 0;
    return surface;
}
