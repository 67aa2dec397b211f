//! Sorts a view's lights into the cells of a grid, so that a pixel shades only those near it.
//!
//! A cell's lights are those that touch its column, its row and its slice of depth. So only those
//! bands are stored, each with one bit for each light, and a shader takes the AND of three. No list
//! can overflow, and a light costs the same whatever it covers. Lights come in the order of the
//! graph, so most words are zero, and a summary with one bit for each word skips them.
//!
//! ```text
//! | summaries | for each 1,024 lights, a summary word per band | for each 32 lights, a word per band |
//! ```

use glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::{Cone, Light, LightHandle, Node, Output, PassPlan, PerView, RenderingPass, Resources, Supply};

/// As in `lights.wesl`.
const COLUMNS: usize = 64;
const SLICES: usize = 128;
const BANDS: usize = 2 * COLUMNS + SLICES;
const LIGHTS_PER_WORD: usize = u32::BITS as usize;

/// What a pass that draws shadows leaves for [`LightsPass`] in a view's [`Memory`](crate::Memory), in each frame: the
/// lights that have maps, in the order of [`Sight::lights`](crate::Sight::lights), each with the number that
/// `renderq::shadows::light_visibility` finds them by.
#[derive(Default)]
pub struct ShadowedLights(pub Vec<(LightHandle, u32)>);

/// Finds the lights of each cell of a view. It supplies the buffers that `renderq::lights` reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct LightsPass;

impl LightsPass {
    /// The node `lights`, which runs for scenes that have any. It comes after `shadows`.
    pub fn node(resources: &mut Resources) -> Node {
        const OUTPUTS: [&str; 2] = ["lights", "light cells"];
        OUTPUTS.into_iter().for_each(|name| resources.add(name, PerView::Buffer));
        Node::pass("lights", Self).writes(OUTPUTS).only_if(|scene| scene.light_count() > 0)
    }
}

impl RenderingPass for LightsPass {
    fn plan(&self) -> PassPlan {
        PassPlan { outputs: vec![Output::PerView; 2], ..PassPlan::default() }
    }

    fn supply(&self, Supply { sight, own, outputs, .. }: &mut Supply<'_>) {
        let [rows, cells] = outputs else { return };
        let (eye, grid) = (sight.eye(), Grid::new(sight.clip_from_relative(), sight.depth_axis()));
        let mut shadowed = own.of_this_frame::<ShadowedLights>().map_or(&[][..], |it| &it.0).iter().peekable();
        let mut lights = sight.lights();
        let words = lights.len().div_ceil(LIGHTS_PER_WORD);
        let summaries = words.div_ceil(LIGHTS_PER_WORD);
        cells.push(&[summaries as u32]);
        cells.words.resize(1 + summaries * BANDS, 0);

        for word in 0..words {
            // A light flips its bit at its first band and after its last, and a running XOR fills in.
            let mut bands = [0u32; BANDS + 1];
            for (bit, (handle, light)) in lights.by_ref().take(LIGHTS_PER_WORD).enumerate() {
                let maps = shadowed.next_if(|(light, _)| *light == handle).map_or(-1.0, |&(_, maps)| maps as f32);
                rows.push(&row(light, eye, maps));
                let (center, radius) = light.bounding_sphere();
                grid.edges(center - eye, radius).into_iter().for_each(|edge| bands[edge] ^= 1 << bit);
            }
            bands.iter_mut().fold(0, |running, band| {
                *band ^= running;
                *band
            });
            let summary = &mut cells.words[1 + word / LIGHTS_PER_WORD * BANDS..][..BANDS];
            summary.iter_mut().zip(bands).for_each(|(summary, band)| *summary |= u32::from(band != 0) << (word % 32));
            cells.push(&bands[..BANDS]);
        }
    }
}

/// A light as `lights.wesl` reads it.
#[inline]
fn row(light: &Light, eye: Vec3, maps: f32) -> [Vec4; 3] {
    let beam = light.cone.map_or(Vec4::W, |Cone { direction, inner_angle, outer_angle }| {
        direction.normalize().extend(-outer_angle.cos()) / (inner_angle.cos() - outer_angle.cos()).max(0.001)
    });
    [(light.position - eye).extend(light.range.recip()), (light.color * light.intensity).extend(maps), beam]
}

/// Finds the bands that a ball touches.
struct Grid {
    clip_from_relative: Mat4,
    depth_axis: Vec3,
    /// Dot products of the rows of that matrix: x and y with themselves and with w, and w with w.
    own: Vec2,
    mixed: Vec2,
    of_w: f32,
}

impl Grid {
    fn new(clip_from_relative: Mat4, depth_axis: Vec3) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_relative.row(row).truncate());
        let (own, mixed) = (Vec2::new(x.dot(x), y.dot(y)), Vec2::new(x.dot(w), y.dot(w)));
        Self { clip_from_relative, depth_axis, own, mixed, of_w: w.dot(w) }
    }

    /// The first of its columns, rows and slices, and those after its last.
    #[inline]
    fn edges(&self, center: Vec3, radius: f32) -> [usize; 6] {
        let Self { own, mixed, of_w, .. } = *self;
        let (clip, squared) = (self.clip_from_relative * center.extend(1.0), radius * radius);
        let (at, w) = (clip.xy(), clip.w);
        // The planes of equal x or y on the screen that graze the ball are the roots of a quadratic.
        let leading = w * w - squared * of_w;
        let spread = at * at * of_w - 2.0 * w * at * mixed + w * w * own - squared * (own * of_w - mixed * mixed);
        let (middle, reach) = (at * w - squared * mixed, radius * spread.max(Vec2::ZERO).map(f32::sqrt));
        let (mut least, mut most) = ((middle - reach) / leading, (middle + reach) / leading);
        // A ball that crosses the plane of the eye has no such planes.
        if !(leading > 0.0 && (least + most).is_finite()) {
            (least, most) = (Vec2::NEG_ONE, Vec2::ONE);
        }
        let column = |at: f32| (((at + 1.0) * (COLUMNS / 2) as f32) as u32).min(COLUMNS as u32 - 1) as usize;
        let depth = center.dot(self.depth_axis);
        [
            column(least.x),
            column(most.x) + 1,
            COLUMNS + column(least.y),
            COLUMNS + column(most.y) + 1,
            2 * COLUMNS + slice(depth - radius),
            2 * COLUMNS + slice(depth + radius) + 1,
        ]
    }
}

/// Eight slices for each doubling of depth, from a quarter of a unit on.
#[inline]
fn slice(depth: f32) -> usize {
    const NEAREST: f32 = 0.25;
    (((depth.max(NEAREST).to_bits() - NEAREST.to_bits()) >> 20) as usize).min(SLICES - 1)
}
