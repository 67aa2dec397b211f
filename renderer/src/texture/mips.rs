//! Halves images. Colours are averaged as light, and weighted by opacity so that the hidden colour
//! of clear texels does not darken the edges of cut-outs.

use std::sync::LazyLock;

use glam::{UVec2, Vec4};

use super::{ColorSpace, level_size};
use crate::Rect;
use crate::color::{linear_to_srgb, srgb_to_linear};

/// The weight of a clear texel. It is not zero, because opaque materials show its colour.
const CLEAR_WEIGHT: f32 = 1.0 / 256.0;
/// Fine enough to tell the darkest sRGB values apart.
const LINEAR_STEPS: usize = 1 << 14;

struct SrgbTables {
    to_linear: [f32; 256],
    from_linear: Vec<u8>,
}

static SRGB: LazyLock<SrgbTables> = LazyLock::new(|| {
    let encode = |step| (linear_to_srgb(step as f32 / LINEAR_STEPS as f32) * 255.0).round() as u8;
    SrgbTables {
        to_linear: std::array::from_fn(|byte| srgb_to_linear(byte as f32 / 255.0)),
        from_linear: (0..=LINEAR_STEPS).map(encode).collect(),
    }
});

/// What the next smaller mipmap shows of a part of an image of `size`.
pub(super) fn halved(part: Rect, size: UVec2) -> Rect {
    let start = part.origin.saturating_sub(size & 1) / 2;
    Rect::between(start, ((part.end() + 1) / 2).min(level_size(size, 1)))
}

/// Computes a part of the next smaller mipmap.
pub(super) fn halve(texels: &[[u8; 4]], size: UVec2, color_space: ColorSpace, part: Rect, half: &mut [[u8; 4]]) {
    match color_space {
        ColorSpace::Linear => box_filter(
            (texels, size),
            (half, part),
            |texel| Vec4::from(texel.map(f32::from)),
            |mean| (mean + 0.5).to_array().map(|value| value as u8),
        ),
        ColorSpace::Srgb => {
            let tables = &*SRGB;
            let decode = |[r, g, b, alpha]: [u8; 4]| {
                let [r, g, b] = [r, g, b].map(|byte| tables.to_linear[usize::from(byte)]);
                Vec4::new(r, g, b, 1.0) * (f32::from(alpha) / 255.0 + CLEAR_WEIGHT)
            };
            let encode = |mean: Vec4| {
                let steps = (mean.truncate() * (LINEAR_STEPS as f32 / mean.w) + 0.5).to_array();
                let [r, g, b] = steps.map(|step| tables.from_linear[(step as usize).min(LINEAR_STEPS)]);
                [r, g, b, ((mean.w - CLEAR_WEIGHT) * 255.0 + 0.5) as u8]
            };
            box_filter((texels, size), (half, part), decode, encode)
        }
    }
}

fn box_filter(
    (texels, size): (&[[u8; 4]], UVec2),
    (half, part): (&mut [[u8; 4]], Rect),
    decode: impl Fn([u8; 4]) -> Vec4,
    encode: impl Fn(Vec4) -> [u8; 4],
) {
    let (width, half_width, left) = (size.x as usize, level_size(size, 1).x as usize, part.origin.x as usize);
    let mut line = vec![Vec4::ZERO; (2 * part.size.x as usize + 1).min(width - 2 * left)];
    for y in part.origin.y..part.end().y {
        line.fill(Vec4::ZERO);
        for (row, weight) in footprint(y, size.y) {
            let row = &texels[row * width + 2 * left..];
            line.iter_mut().zip(row).for_each(|(sum, &texel)| *sum += decode(texel) * weight);
        }
        for (x, texel) in (part.origin.x..part.end().x).zip(&mut half[y as usize * half_width + left..]) {
            *texel = encode(footprint(x, size.x).map(|(at, weight)| line[at - 2 * left] * weight).sum());
        }
    }
}

/// The texels along one axis that a halved texel covers, and their shares. An odd length makes
/// it reach into a third, so that none is left out.
#[inline]
fn footprint(index: u32, length: u32) -> impl Iterator<Item = (usize, f32)> {
    let half = length / 2;
    let (weights, count) = match length {
        1 => ([1.0; 3], 1),
        _ if length.is_multiple_of(2) => ([0.5; 3], 2),
        _ => ([half - index, half, index + 1].map(|share| share as f32 / length as f32), 3),
    };
    (2 * index as usize..).zip(weights).take(count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TextureData;

    fn halve(texels: &[[u8; 4]], size: UVec2, color_space: ColorSpace) -> Vec<[u8; 4]> {
        TextureData::new(size.x, size.y, color_space, texels.as_flattened()).unwrap().levels[1].as_chunks().0.to_vec()
    }

    #[test]
    fn painting_a_part_gives_the_mipmaps_of_the_whole() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (width, height) = (rng.u32(1..40), rng.u32(1..40));
            let (x, y) = (rng.u32(..width), rng.u32(..height));
            let part = Rect::new(x, y, rng.u32(1..=width - x), rng.u32(1..=height - y));
            let mut noise = |pixels: u32| Vec::from_iter((0..4 * pixels).map(|_| rng.u8(..)));
            let mut data = TextureData::new(width, height, ColorSpace::Srgb, &noise(width * height)).unwrap();
            data.paint(part, &noise(part.size.element_product())).unwrap();
            assert_eq!(data.levels, TextureData::new(width, height, ColorSpace::Srgb, &data.levels[0]).unwrap().levels);
        }
    }

    #[test]
    fn black_and_white_average_as_light_only_in_srgb() {
        let texels = [[0, 0, 0, 255], [255; 4]];
        assert_eq!(halve(&texels, UVec2::new(2, 1), ColorSpace::Srgb), [[188, 188, 188, 255]]);
        assert_eq!(halve(&texels, UVec2::new(1, 2), ColorSpace::Linear), [[128, 128, 128, 255]]);
    }

    #[test]
    fn clear_texels_do_not_darken_their_neighbours() {
        assert_eq!(halve(&[[0; 4], [255, 0, 0, 254]], UVec2::new(2, 1), ColorSpace::Srgb), [[255, 0, 0, 127]]);
    }

    #[test]
    fn odd_sizes_lose_no_texel() {
        let texels = [0, 0, 0, 0, 250].map(|value| [value; 4]);
        assert_eq!(halve(&texels, UVec2::new(5, 1), ColorSpace::Linear), [[0; 4], [100; 4]]);
    }

    #[test]
    fn an_even_colour_stays_as_it_is() {
        for value in 0..=255 {
            assert_eq!(halve(&[[value; 4]; 9], UVec2::splat(3), ColorSpace::Srgb), [[value; 4]]);
        }
    }
}
