// Two discs for each pixel: its own blur, and the widest one, for nearer things that spill over it.

import renderq::inputs::{kernel, picture_texel, settings, source_size, source_texel};
import renderq::screen::Pixel;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let at = vec2i(pixel.position.xy);
    let center = source_texel(at);
    let radius = abs(center.a);
    let widest = settings.largest_blur * source_size().y;

    var own = vec4f(center.rgb, 1);
    var spill = vec4f(0);
    for (var index = 0; index < 32; index++) {
        let tap = kernel.taps[index];
        // Something sharper and nearer must not bleed into what is blurred behind it.
        // Texels are not filtered, since that would mix the blur of two surfaces.
        let step = round(tap.xy * radius);
        let neighbour = source_texel(at + vec2i(step));
        let belongs = select(saturate(abs(neighbour.a) - length(step) + 0.5), 1, neighbour.a >= center.a);
        own += vec4f(neighbour.rgb, 1) * (belongs * (1 - spills(neighbour.a, center.a)));

        let near = source_texel(at + vec2i(round(tap.xy * widest)));
        let reaches = saturate(-near.a - tap.z * widest + 0.5) * spills(near.a, center.a);
        spill += vec4f(near.rgb, 1) * (reaches * widest * widest / max(near.a * near.a, 1));
    }
    let color = mix(own.rgb / own.a, spill.rgb / max(spill.a, 1e-6), saturate(spill.a / 32));
    return vec4f(select(color, center.rgb, radius < 0.5 && spill.a == 0), picture_texel(at).a);
}

// Whether something is in front of both the focus and this pixel. Then only the wide disc counts it.
fn spills(other_blur: f32, own_blur: f32) -> f32 {
    return saturate(-other_blur) * saturate(own_blur - other_blur - 1);
}
