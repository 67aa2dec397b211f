// Copies chosen rows of one table of transforms to another, or shifts them where they are.

struct Rows {
    offset: vec3f,
    count: u32,
    shifts: u32,
    // A group is its mask, in two words, and its index.
    groups: array<vec4u>,
}

@group(0) @binding(0) var<storage> rows: Rows;
@group(0) @binding(1) var<storage> current: array<mat3x4f>;
@group(0) @binding(2) var<storage, read_write> previous: array<mat3x4f>;

@compute @workgroup_size(64)
fn copy(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) count: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var index = id.x; index < rows.count; index += count.x) {
        let group = rows.groups[index];
        let row = group.z * 64 + lane;
        if ((group[lane / 32] >> (lane % 32)) & 1) == 0 || row >= arrayLength(&previous) {
            continue;
        } else if rows.shifts == 0 {
            previous[row] = current[row];
        } else {
            previous[row] -= mat3x4f(0, 0, 0, rows.offset.x, 0, 0, 0, rows.offset.y, 0, 0, 0, rows.offset.z);
        }
    }
}
