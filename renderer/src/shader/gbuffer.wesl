// A surface, packed into the three targets of the deferred recipe.

import renderq::environment::{octahedral_direction, octahedral_point};
import renderq::surface::{Point, Surface, plain_surface};

struct GBuffer {
    // Base colour, and occlusion.
    @location(0) color: vec4f,
    // The normal as a point of an unfolded octahedron, roughness, and metalness.
    @location(1) shape: vec4f,
    // Emitted light, and 1 for a lit surface, 0.5 for one that receives no shadows, -1 for an unlit one, or 0 for none.
    @location(2) light: vec4f,
}

fn pack_lit(surface: Surface) -> GBuffer {
    let shape = vec4f(octahedral_point(surface.normal), surface.roughness, surface.metallic);
    let light = vec4f(surface.emissive, select(0.5, 1, surface.receives_shadows));
    return GBuffer(vec4f(surface.base_color, surface.occlusion), shape, light);
}

fn pack_unlit(light: vec3f) -> GBuffer {
    return GBuffer(vec4f(0), vec4f(0), vec4f(light, -1));
}

fn unpack(packed: GBuffer) -> Surface {
    var surface = plain_surface(Point());
    surface.base_color = packed.color.rgb;
    surface.occlusion = packed.color.a;
    surface.normal = octahedral_direction(packed.shape.xy);
    surface.roughness = packed.shape.z;
    surface.metallic = packed.shape.w;
    surface.emissive = packed.light.rgb;
    surface.receives_shadows = packed.light.a == 1;
    return surface;
}
