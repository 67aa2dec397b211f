// Noise that is the same on every device, since it comes from integers.

// Three numbers from 0 to 1 for a cell of a grid.
fn hash(cell: vec3i) -> vec3f {
    var bits = bitcast<vec3u>(cell) * vec3u(0x9e3779b1, 0x85ebca77, 0xc2b2ae3d);
    bits = vec3u(bits.x ^ bits.y ^ bits.z) + vec3u(0x27d4eb2f, 0x165667b1, 0x68e31da4);
    bits = (bits ^ (bits >> vec3u(16))) * 0x7feb352d;
    bits = (bits ^ (bits >> vec3u(15))) * 0x846ca68b;
    return vec3f(bits >> vec3u(8)) / 16777216;
}

// Three smooth, independent noises from -1 to 1, with features one unit apart.
fn noise(at: vec3f) -> vec3f {
    let cell = vec3i(floor(at));
    let blend = smoothstep(vec3f(0), vec3f(1), fract(at));
    var sum = vec3f(0);
    for (var corner = 0; corner < 8; corner++) {
        let step = vec3i(corner & 1, (corner >> 1) & 1, corner >> 2);
        let weight = select(1 - blend, blend, step == vec3i(1));
        sum += hash(cell + step) * (weight.x * weight.y * weight.z);
    }
    return sum * 2 - 1;
}

// Octaves of `noise`, each twice as fine and half as strong as the last.
fn fractal_noise(at: vec3f, octaves: u32) -> vec3f {
    var sum = vec3f(0);
    for (var octave = 0u; octave < octaves; octave++) {
        let frequency = f32(1u << octave);
        sum += noise(at * frequency + f32(octave) * 17.3) * (0.5 / frequency);
    }
    return sum;
}

// A number from 0 to 1 for a pixel. Any 4×4 pixels have each of 16 steps once.
fn dither(position: vec2f) -> f32 {
    let pixel = vec2u(position);
    let odd = pixel.x ^ pixel.y;
    return (f32(((odd & 1) << 3) | ((pixel.y & 1) << 2) | (odd & 2) | ((pixel.y >> 1) & 1)) + 0.5) / 16;
}
