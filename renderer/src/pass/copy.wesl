import renderq::inputs::picture_at;
import renderq::screen::Pixel;
import renderq::view::for_target;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let color = picture_at(pixel.uv);
    return vec4f(for_target(color.rgb), color.a);
}

// For blending over a target that holds sRGB as plain numbers: it is encoded before it is multiplied.
@fragment
fn over(pixel: Pixel) -> @location(0) vec4f {
    let color = picture_at(pixel.uv);
    let share = max(max(color.a, color.r), max(max(color.g, color.b), 1e-6));
    return vec4f(for_target(color.rgb / share) * share, color.a);
}
