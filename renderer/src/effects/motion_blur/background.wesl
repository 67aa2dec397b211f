// Where nothing was drawn, only the camera moves.

import renderq::screen::Pixel;
import renderq::view::{screen_velocity, unproject, view};

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    let far = unproject(pixel.uv, 0);
    return vec4f(screen_velocity(view.clip_from_relative * far, view.previous_clip_from_relative * far), 0, 1);
}
