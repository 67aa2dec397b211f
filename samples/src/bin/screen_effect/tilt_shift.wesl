import renderq::inputs::{blur, kernel, picture_at, picture_size};
import renderq::screen::Pixel;

// Sharp in a band across the middle, and ever more blurred above and below.
@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let radius = blur.radius_at_edge * smoothstep(0.06, 0.5, abs(pixel.uv.y - 0.5));
    let reach = blur.direction * radius * picture_size().y / picture_size();
    var sum = vec4f(0);
    var total = 0.0;
    for (var index = 0; index < 17; index++) {
        let tap = kernel.taps[index];
        sum += picture_at(pixel.uv + reach * tap.x) * tap.y;
        total += tap.y;
    }
    return sum / total;
}
