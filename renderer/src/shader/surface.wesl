// What a material's `surface` and `displace` functions take and give. World space is here as if the origin
// had never been shifted. In the scene's present coordinates, a point is at `relative + view.eye`.

// A vertex before displacement. Attributes that its mesh lacks are zero.
struct Vertex {
    // In the mesh's own space, as posed.
    local: vec3f,
    // In world space.
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    color: vec4f,
    extra: array<vec4f, 4>,
    // The object's origin in world space, and its values for shaders.
    origin: vec3f,
    object_parameters: vec4f,
    material: u32,
    // Use this and not the view's time: the velocity pass also asks about the previous frame.
    time: f32,
}

// A point of a surface, in world space.
struct Point {
    position: vec3f,
    // The position less the eye's, which is more precise.
    relative: vec3f,
    // A unit vector out of the side that is seen.
    normal: vec3f,
    tangent: vec4f,
    uv: vec2f,
    second_uv: vec2f,
    // The vertex colour times the object's tint.
    color: vec4f,
    extra: array<vec4f, 4>,
    object_parameters: vec4f,
    material: u32,
    is_front: bool,
}

struct Surface {
    base_color: vec3f,
    opacity: f32,
    // A masked material is cut away where opacity is below this.
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    // How much ambient light reaches it.
    occlusion: f32,
    normal: vec3f,
    emissive: vec3f,
    receives_shadows: bool,
    // Its index of refraction, which also sets how much a dielectric mirrors.
    index: f32,
    // For a material that refracts: the share of light that enters it, and the farthest that light
    // travels in it, which the object's scale multiplies.
    transmission: f32,
    thickness: f32,
    // Whether it bends light as a ball of that diameter does, and not as a slab.
    is_round: bool,
    // The share of each colour that is lost per unit of that, and the colour that shows instead.
    absorption: vec3f,
    murk: vec3f,
}

// A fairly rough dielectric in the point's colour.
fn plain_surface(point: Point) -> Surface {
    return Surface(point.color.rgb, point.color.a, 0.5, 0, 0.5, 1, point.normal, vec3f(0), true, 1.5, 0, 0, false, vec3f(0), vec3f(0));
}

// The normal at a point, bent by one in tangent space.
fn bent_normal(point: Point, bend: vec3f) -> vec3f {
    let side = select(-1.0, 1.0, point.is_front);
    let normal = point.normal * side;

    // Without tangents, solve for the ways in which U grows and V shrinks across the triangle.
    let along_x = dpdx(point.relative);
    let along_y = dpdy(point.relative);
    let uv_x = dpdx(point.uv);
    let uv_y = dpdy(point.uv);
    let orientation = sign(uv_x.x * uv_y.y - uv_y.x * uv_x.y);
    let rightwards = (along_x * uv_y.y - along_y * uv_x.y) * orientation;
    let upwards = (along_x * uv_y.x - along_y * uv_x.x) * orientation;
    let derived = vec4f(rightwards, sign(dot(cross(normal, unit(rightwards)), upwards)));
    let given = select(point.tangent, derived, all(point.tangent.xyz == vec3f(0)));

    let tangent = unit(given.xyz - normal * dot(normal, given.xyz));
    return unit(mat3x3f(tangent, cross(normal, tangent) * sign(given.w), normal) * bend) * side;
}

// `normalize`, but zero stays zero.
fn unit(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-37));
}
