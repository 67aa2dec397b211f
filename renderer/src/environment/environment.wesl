// All directions on one square: an octahedron, unfolded. The last row and column of texels are spare.
// That puts texels exactly on its creases and on its edges, where each has an equal twin, so that
// filtering shows no seam.

const LAST_LEVEL = 4.0;

// From -1 to 1.
fn octahedral_point(direction: vec3f) -> vec2f {
    let n = direction / max(dot(abs(direction), vec3f(1)), 1e-20);
    return select(fold(n.xy), n.xy, n.z >= 0);
}

fn octahedral_direction(point: vec2f) -> vec3f {
    let z = 1 - abs(point.x) - abs(point.y);
    return normalize(vec3f(select(fold(point), point, z >= 0), z));
}

fn fold(point: vec2f) -> vec2f {
    return (1 - abs(point.yx)) * select(vec2f(-1), vec2f(1), point >= vec2f(0));
}

// The two levels to read, each as a UV and its number, and the share of the second.
struct Taps {
    sharper: vec3f,
    softer: vec3f,
    blend: f32,
}

fn environment_taps(direction: vec3f, level: f32, size: vec2u) -> Taps {
    let point = octahedral_point(direction);
    let sharper = min(floor(level), LAST_LEVEL - 1);
    return Taps(tap(point, sharper, size), tap(point, sharper + 1, size), level - sharper);
}

fn tap(point: vec2f, level: f32, size: vec2u) -> vec3f {
    let texel = exp2(level) / f32(size.x);
    return vec3f(0.5 * texel + (0.5 + 0.5 * point) * (1 - 2 * texel), level);
}

// So spaced, each level's blur is about as wide as a few of its texels.
fn level_for(roughness: f32) -> f32 {
    return LAST_LEVEL * sqrt(roughness);
}

// The direction that shows along `direction` once an environment is turned about Y.
fn unturned(direction: vec3f, angle: f32) -> vec3f {
    let flat = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle)) * direction.xz;
    return vec3f(flat.x, direction.y, flat.y);
}
