import renderq::atmosphere::through_fog;
import renderq::material::material_parameter;
import renderq::object::{object_material, object_tint};
import renderq::view::{BRIGHTEST, for_target, view};

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    // Fogged, and not yet multiplied by its opacity.
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) material: u32,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) object: u32, @location(1) place: vec4f, @location(2) seed: u32) -> Corner {
    let material = object_material(object);
    let key = min(u32(3 * place.w), 2);
    let blend = 3 * place.w - f32(key);
    let sizes = material_parameter(material, 4);
    let color = mix(material_parameter(material, key), material_parameter(material, key + 1), blend) * object_tint(object);

    let uv = vec2f(f32(corner & 1), f32(corner >> 1));
    let angle = f32(seed & 255) * radians(360.0 / 256);
    let offset = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle)) * vec2f(uv.x - 0.5, 0.5 - uv.y);
    let rows = transpose(view.clip_from_relative);
    let center = place.xyz - view.eye;
    let relative = center + mat2x3f(normalize(rows[0].xyz), normalize(rows[1].xyz)) * offset * mix(sizes[key], sizes[key + 1], blend);

    // What only adds light must not add the fog's too.
    let covers = material_parameter(material, 5).x;
    let light = through_fog(clamp(color.rgb, vec3f(0), vec3f(BRIGHTEST)), center) - through_fog(vec3f(0), center) * (1 - covers);
    return Corner(view.clip_from_relative * vec4f(relative, 1), uv, vec4f(light, saturate(color.a)), material);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    let flags = material_parameter(in.material, 5);
    let texel = renderq::textures::sample_0(in.material, in.uv);
    let disc = 1 - smoothstep(0, 0.5, distance(in.uv, vec2f(0.5)));
    return vec4f(for_target(in.color.rgb * texel.rgb), flags.x) * (in.color.a * mix(disc, texel.a, flags.y));
}
