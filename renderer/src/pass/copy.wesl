import renderq::inputs::picture_at;
import renderq::screen::Pixel;
import renderq::view::for_target;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let color = picture_at(pixel.uv);
    return vec4f(for_target(color.rgb), color.a);
}
