import renderq::inputs::{picture_at, picture_texel, settings, shift_at};
import renderq::screen::Pixel;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let shift = shift_at(pixel.uv).xy * settings.strength;
    return select(picture_at(pixel.uv + shift), picture_texel(vec2i(pixel.position.xy)), all(shift == vec2f(0)));
}
