// Copies chosen rows of one table to another. A group is its mask, in two words, and its index.

@group(0) @binding(0) var<storage> groups: array<vec4u>;
@group(0) @binding(1) var<storage> current: array<mat3x4f>;
@group(0) @binding(2) var<storage, read_write> previous: array<mat3x4f>;

// The first entry holds the number of groups.
@compute @workgroup_size(64)
fn copy(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) count: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var index = id.x; index < groups[0].z; index += count.x) {
        let group = groups[index + 1];
        if ((group[lane / 32] >> (lane % 32)) & 1) != 0 {
            previous[group.z * 64 + lane] = current[group.z * 64 + lane];
        }
    }
}
