import renderq::screen::{hdr_color, screen_corner};
import renderq::view::{for_target, view};

const NEUTRAL = 1u;
// Blending can take a half float to infinity.
const BRIGHTEST = 65504.0;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let lit = hdr_color(position);
    var color = clamp(lit.rgb * view.exposure, vec3f(0), vec3f(BRIGHTEST));
    if view.tone_mapping == NEUTRAL {
        color = khronos_neutral(color);
    }
    return vec4f(for_target(color), saturate(lit.a));
}

// Khronos PBR Neutral: takes away the 4% that every dielectric mirrors, leaves what is then below
// the knee alone, and bends the rest towards white.
fn khronos_neutral(light: vec3f) -> vec3f {
    const MIRRORED = 0.04;
    const KNEE = 0.8 - MIRRORED;
    const DESATURATION = 0.15;

    let darkest = min(min(light.r, light.g), min(light.b, 2 * MIRRORED));
    let color = light - (darkest - darkest * darkest / (4 * MIRRORED));
    let peak = max(color.r, max(color.g, color.b));
    if peak <= KNEE {
        return color;
    }
    let new_peak = 1 - (1 - KNEE) * (1 - KNEE) / (peak + 1 - 2 * KNEE);
    return mix(vec3f(new_peak), color * (new_peak / peak), 1 / (DESATURATION * (peak - new_peak) + 1));
}
