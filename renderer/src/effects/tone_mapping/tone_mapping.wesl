import renderq::inputs::{picture_at, picture_size, picture_texel, settings};
import renderq::screen::Pixel;
import renderq::view::{BRIGHTEST, for_target, view};

const NEUTRAL = 1u;
const AGX = 2u;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    var lit = picture_texel(vec2i(pixel.position.xy));
    if any(picture_size() != view.size) {
        lit = picture_at(pixel.uv);
    }
    var stops = settings.exposure;
    @if(HAS_STOPS) { stops += renderq::inputs::stops_texel(vec2i(0)).x; }
    // Blending can take a half float to infinity.
    var color = min(lit.rgb, vec3f(BRIGHTEST)) * view.exposure * exp2(clamp(stops, -60, 60));
    color = clamp(color, vec3f(0), vec3f(BRIGHTEST));
    if settings.curve == NEUTRAL {
        color = khronos_neutral(color);
    } else if settings.curve == AGX {
        color = agx(color);
    }
    return vec4f(for_target(color), saturate(lit.a));
}

// Takes away the 4% that every dielectric mirrors, leaves what is then below the knee alone, and
// bends the rest towards white.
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

// Mixes a little of each primary into the others, takes each through a sigmoid over 10 stops below
// middle grey and 6.5 above, and unmixes them.
fn agx(light: vec3f) -> vec3f {
    const INSET = mat3x3f(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143);
    const OUTSET = mat3x3f(1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.099030, -0.098961, 1.151074);
    const SLOPE_PER_STOP = 2 / 16.5;

    let stops = clamp(log2(max(INSET * light, vec3f(1e-10)) / 0.18), vec3f(-10), vec3f(6.5));
    let power = select(vec3f(3), vec3f(3.25), stops > vec3f(0));
    // Scaled so that each half of the curve reaches its end exactly at the last stop.
    let span = select(vec3f(10), vec3f(6.5), stops > vec3f(0)) * SLOPE_PER_STOP;
    let straight = stops * SLOPE_PER_STOP;
    let squeeze = pow(max(abs(straight), vec3f(1e-6)), power) * (pow(vec3f(2), power) - pow(span, -power));
    let encoded = 0.5 + straight / pow(1 + squeeze, 1 / power);
    return pow(clamp(OUTSET * encoded, vec3f(1e-6), vec3f(1)), vec3f(2.2));
}
