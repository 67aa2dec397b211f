// The material table, for both stages.

struct Material {
    // For each texture slot, 16 bits: the layer of its page.
    layers: vec4u,
    parameters: array<vec4u, 7>,
}

@group(1) @binding(4) var<storage> materials: array<Material>;

// Sixteen bytes of a material's parameters.
fn material_words(material: u32, index: u32) -> vec4u {
    return materials[material].parameters[index];
}

fn material_parameter(material: u32, index: u32) -> vec4f {
    return bitcast<vec4f>(material_words(material, index));
}

fn material_layer(material: u32, slot: u32) -> u32 {
    return (materials[material].layers[slot / 2] >> (slot % 2 * 16)) & 0xffff;
}

// For fragment shaders. It reaches only as far as the last material that has a mapping of its own.
@group(1) @binding(6) var<storage> mappings: array<array<mat2x4f, 8>>;

// Where the texture in a slot is read, by its `UvMapping`.
fn mapped_uv(material: u32, slot: u32, uv: vec2f, second_uv: vec2f) -> vec2f {
    let mapping = mappings[min(material, arrayLength(&mappings) - 1)][slot];
    let chosen = select(uv, second_uv, mapping[1].z != 0);
    return select(uv, mat2x2f(mapping[0].xy, mapping[0].zw) * chosen + mapping[1].xy, material < arrayLength(&mappings));
}
