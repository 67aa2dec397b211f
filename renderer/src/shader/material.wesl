// The material table, for both stages.

struct Material {
    // For each texture slot, 16 bits: the layer of its page.
    layers: vec4u,
    parameters: array<vec4f, 7>,
}

@group(1) @binding(4) var<storage> materials: array<Material>;

fn material_parameter(material: u32, index: u32) -> vec4f {
    return materials[material].parameters[index];
}

fn material_layer(material: u32, slot: u32) -> u32 {
    return (materials[material].layers[slot / 2] >> (slot % 2 * 16)) & 0xffff;
}
