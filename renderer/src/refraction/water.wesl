import renderq::noise::noise;
import renderq::own::parameters;
import renderq::surface::{Point, Surface, plain_surface};
import renderq::view::view;

fn surface(point: Point) -> Surface {
    let water = parameters(point.material);
    let at = point.position.xz / max(water.wavelength, 1e-6);
    let pixel = max(length(dpdx(point.relative)), length(dpdy(point.relative))) / max(water.wavelength, 1e-6);
    var slope = vec2f(0);
    for (var octave = 0.0; octave < 3; octave += 1) {
        let frequency = exp2(1.3 * octave);
        let time = view.time * water.speed * sqrt(frequency);
        let turned = mat2x2f(cos(octave + 0.5), sin(octave + 0.5), -sin(octave + 0.5), cos(octave + 0.5)) * at;
        // Ripples smaller than a pixel would only sparkle.
        let strength = exp2(-0.5 * octave) * saturate(1.2 - 1.5 * pixel * frequency);
        slope += noise(vec3f(turned * frequency + 0.3 * time, time + 7 * octave)).xy * strength;
    }
    var out = plain_surface(point);
    out.normal = normalize(point.normal + vec3f(slope.x, 0, slope.y) * water.choppiness);
    out.roughness = 0.04;
    out.transmission = 1;
    out.index = 1.33;
    out.thickness = 1e4;
    out.absorption = water.absorption;
    out.murk = water.murk;
    return out;
}
