// Copies packed rows to their places in a table.

struct Parcel {
    words_per_row: u32,
    rows: u32,
    // Each row's number, and then its words.
    data: array<u32>,
}

@group(0) @binding(0) var<storage> parcel: Parcel;
@group(0) @binding(1) var<storage, read_write> table: array<u32>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let width = parcel.words_per_row;
    for (var word = id.x; word < parcel.rows * width; word += groups.x * 64) {
        let start = word / width * (width + 1);
        table[parcel.data[start] * width + word % width] = parcel.data[start + 1 + word % width];
    }
}
