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
