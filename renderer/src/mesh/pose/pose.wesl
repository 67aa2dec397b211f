// Morphs and skins a vertex. For a mesh that can be posed, the flag POSABLE is on, and its `Binding`
// is at locations 10 to 12.
//
// A pose is a run of rows in the table of transforms: its joints, and then its weights, twelve to a row.

import renderq::object::{Transform, previous_transforms, transforms, unpack, world_normal};

// For each object: its pose's first row, and how many joints that has plus 1. Zero is no pose.
@group(1) @binding(3) var<storage> poses: array<vec2u>;
@group(1) @binding(7) var morphs: texture_2d<f32>;

const MORPHS_WIDTH = 2048u;

struct Binding {
    joints: vec4u,
    weights: vec4f,
    // The first texel of the vertex's offsets; and in 16 bits each, the targets and the texels of each.
    morphs: vec2u,
}

// In the object's own space.
struct Local {
    position: vec3f,
    normal: vec3f,
    tangent: vec3f,
}

// The previous pose is there only for a pass whose visit asks for `previous_transforms`.
fn posed(object: u32, rest: Local, binding: Binding, is_previous: bool) -> Local {
    if object >= arrayLength(&poses) || poses[object].y == 0 {
        return rest;
    }
    let pose = poses[object];
    var out = rest;
    let texels = binding.morphs.y >> 16;
    for (var morph = 0u; morph < (binding.morphs.y & 0xffff); morph++) {
        let weight = row(pose.x + pose.y - 1 + morph / 12, is_previous)[morph % 12 / 4][morph % 4];
        if weight != 0 {
            let first = binding.morphs.x + morph * texels;
            out.position += weight * offset(first);
            out.normal += weight * offset(first + 1) * f32(texels > 1);
            out.tangent += weight * offset(first + 2) * f32(texels > 2);
        }
    }
    let total = dot(binding.weights, vec4f(1));
    if total > 0 {
        let at = pose.x + binding.joints;
        let weights = binding.weights / total;
        let joint = unpack(row(at.x, is_previous) * weights.x + row(at.y, is_previous) * weights.y
            + row(at.z, is_previous) * weights.z + row(at.w, is_previous) * weights.w);
        out = Local(joint.linear * out.position + joint.world_origin, world_normal(joint, out.normal), joint.linear * out.tangent);
    }
    return out;
}

fn row(index: u32, is_previous: bool) -> mat3x4f {
    if is_previous {
        return previous_transforms[index];
    }
    return transforms[index];
}

fn offset(texel: u32) -> vec3f {
    return textureLoad(morphs, vec2u(texel % MORPHS_WIDTH, min(texel / MORPHS_WIDTH, textureDimensions(morphs).y - 1)), 0).xyz;
}
