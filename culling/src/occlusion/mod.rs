//! Rejects what is hidden behind chosen occluders.

mod occluder;
mod patches;
mod pyramid;

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u32x16};
use glam::{Affine3A, DMat4, Mat4, UVec2, Vec3};

pub use occluder::{Occluder, OccluderError};

use crate::{
    Aabb, Both, Boxes, Culler, Item, Items, Layers, NodeVerdicts, Nodes, OpenTests, Reach, SpatialGraph, Viewpoint,
    set_bits,
};
use patches::Patches;
use pyramid::{LONGEST_SIDE, Pyramid};

/// The least share of the picture's height that an occluder spans, in each round.
const ROUNDS: [f32; 3] = [1.0 / 2.0, 1.0 / 8.0, 1.0 / 32.0];
const TRIANGLES_PER_ROUND: usize = 4096;
/// How much larger and nearer a box is taken to be, as a share of its distance. It is far above what
/// the device's arithmetic can differ by.
const SLACK: f32 = 1e-4;

/// Sees all but what its occluders certainly hide. Use it with a [`Frustum`](crate::Frustum).
///
/// Occluders are drawn into a depth buffer of at most 256 cells on a side, and count only in the cells that
/// they cover wholly. Nothing is carried over from earlier frames.
///
/// ```
/// use renderq_culling::glam::{Affine3A, UVec2, Vec3, camera::rh::proj::directx};
/// use renderq_culling::{Aabb, Culler, Occluder, Occlusion};
///
/// let wall = Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::new(8.0, 8.0, 1.0)));
/// let mut occlusion = Occlusion::default();
/// occlusion.begin(Vec3::Z * 10.0, directx::perspective_infinite_reverse(1.0, 1.0, 0.1), UVec2::splat(512));
/// occlusion.draw([(&wall, Affine3A::IDENTITY)]);
///
/// assert!(occlusion.sees(&Aabb::from_center_size(Vec3::Z * 5.0, Vec3::ONE)));
/// assert!(!occlusion.sees(&Aabb::from_center_size(Vec3::Z * -5.0, Vec3::ONE)));
/// ```
pub struct Occlusion {
    simd: Level,
    viewpoint: Viewpoint,
    /// To homogeneous columns and rows, and depth.
    cells_from_relative: Mat4,
    is_mirrored: bool,
    pyramid: Pyramid,
    patches: Patches,
    /// Each with its size on the screen.
    candidates: Vec<(f32, Item)>,
    drawn: usize,
}

impl Default for Occlusion {
    fn default() -> Self {
        Self::with_simd(Level::new())
    }
}

impl Occlusion {
    /// One that hides nothing yet, and uses the given SIMD instructions. All levels give the same results.
    pub fn with_simd(simd: Level) -> Self {
        let (viewpoint, cells_from_relative, is_mirrored, pyramid, patches, candidates, drawn) = Default::default();
        Self { simd, viewpoint, cells_from_relative, is_mirrored, pyramid, patches, candidates, drawn }
    }

    /// Starts a picture of so many pixels, with no occluders. The matrix takes positions relative to `eye`
    /// to wgpu's clip space, and its depth must be reversed: 1 at the near plane.
    pub fn begin(&mut self, eye: Vec3, clip_from_relative: Mat4, pixels: UVec2) {
        let shrinking = pixels.max_element().div_ceil(LONGEST_SIDE).max(1);
        self.pyramid.clear((pixels / shrinking).max(UVec2::ONE));
        let half = (self.pyramid.size.as_vec2() / 2.0).extend(0.0);
        self.cells_from_relative =
            Mat4::from_translation(half) * Mat4::from_scale(half.with_z(1.0)) * clip_from_relative;
        self.is_mirrored = clip_from_relative.as_dmat4().determinant() < 0.0;
        (self.viewpoint, self.drawn) = (Viewpoint::new(eye, clip_from_relative), 0);
    }

    /// Draws occluders, each with its transform to world space, in parallel.
    pub fn draw<'a>(&mut self, occluders: impl IntoIterator<Item = (&'a Occluder, Affine3A)>) {
        let cells_from_world =
            self.cells_from_relative.as_dmat4() * DMat4::from_translation(-self.viewpoint.eye.as_dvec3());
        self.patches.clear();
        for (occluder, transform) in occluders {
            let winding = if (transform.matrix3.determinant() < 0.0) == self.is_mirrored { 1.0 } else { -1.0 };
            let before = self.patches.all.len();
            self.patches.add(occluder, cells_from_world * Mat4::from(transform).as_dmat4(), winding, self.pyramid.size);
            self.drawn += usize::from(self.patches.all.len() > before);
        }
        if !self.patches.all.is_empty() {
            self.pyramid.draw(self.simd, &self.patches);
        }
    }

    /// Draws the occluders that matter most, among the items on `layers` that `culler` sees.
    ///
    /// It goes in rounds from large on the screen to small, and each passes over what the earlier ones hide.
    /// So the cost follows what is seen, and it is bounded.
    pub fn draw_from<'a>(
        &mut self,
        graph: &SpatialGraph,
        culler: &dyn Culler,
        layers: Layers,
        occluder_of: impl Fn(&Item) -> Option<(&'a Occluder, Affine3A)>,
    ) {
        let _span = tracing::info_span!("draw occluders").entered();
        let (mut candidates, viewpoint) = (std::mem::take(&mut self.candidates), self.viewpoint);
        let mut earlier: Option<Reach> = None;
        for reach in ROUNDS.map(|size| Reach::new(viewpoint, f32::INFINITY, size)) {
            graph.for_each(&Both(&Both(culler, &reach), self), layers, |item| {
                if !earlier.is_some_and(|earlier| earlier.sees(&item.bounds)) && occluder_of(&item).is_some() {
                    candidates.push((viewpoint.screen_size(item.bounds.center, item.bounds.half_size.length()), item));
                }
            });
            candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.id.cmp(&b.1.id)));
            let mut triangles = 0;
            self.draw(candidates.drain(..).filter_map(|(_, item)| occluder_of(&item)).take_while(|(occluder, _)| {
                triangles += occluder.triangles;
                triangles <= TRIANGLES_PER_ROUND
            }));
            earlier = Some(reach);
        }
        self.candidates = candidates;
    }

    /// How many occluders have been drawn since it began.
    pub fn occluders(&self) -> usize {
        self.drawn
    }

    /// Those of `lanes` that are not hidden.
    #[inline(always)]
    fn shown<S: Simd>(&self, simd: S, boxes: &Boxes, lanes: u16) -> u16 {
        let (eye, zero) = (self.viewpoint.eye, f32x16::splat(simd, 0.0));
        let (mut centers, mut slack) = ([zero; 3], zero + 2.0 * f32::EPSILON * eye.abs().max_element());
        for axis in 0..3 {
            centers[axis] = f32x16::load_array_ref(simd, &boxes.center[axis]) - eye[axis];
            slack += (centers[axis].abs() + f32x16::load_array_ref(simd, &boxes.half_size[axis])) * SLACK;
        }
        // The corners in homogeneous coordinates. Each axis doubles their number.
        let (matrix, mut corners) = (self.cells_from_relative.to_cols_array_2d(), [[zero; 4]; 8]);
        for row in 0..4 {
            corners[0][row] += matrix[3][row];
            for axis in 0..3 {
                let half = f32x16::load_array_ref(simd, &boxes.half_size[axis]) + slack;
                for corner in 0..1 << axis {
                    corners[corner + (1 << axis)][row] =
                        corners[corner][row] + (centers[axis] + half) * matrix[axis][row];
                    corners[corner][row] += (centers[axis] - half) * matrix[axis][row];
                }
            }
        }
        let (mut min, mut max, mut ahead) = ([zero + f32::MAX; 2], [zero + f32::MIN; 3], lanes);
        for corner in &corners {
            ahead &= (corner[3].simd_gt(1e-20) & (corner[0] + corner[1] + corner[2]).is_finite()).to_bitmask() as u16;
            let shrinking = corner[3].recip();
            for axis in 0..3 {
                max[axis] = max[axis].max(corner[axis] * shrinking);
            }
            min = [min[0].min(corner[0] * shrinking), min[1].min(corner[1] * shrinking)];
        }
        // Points and lines reach half a pixel beyond their bounds.
        let mut cells = [[0; Boxes::LANES]; 4];
        for (side, edge) in [min[0] - 0.5, min[1] - 0.5, max[0] + 0.5, max[1] + 0.5].into_iter().enumerate() {
            cells[side] = edge.max(0.0).min((self.pyramid.size[side % 2] - 1) as f32).to_int::<u32x16<S>>().to_array();
        }
        let (depths, mut shown) = ((max[2] + max[2].abs() * 1e-6).to_array(), lanes & !ahead);
        for lane in set_bits(ahead) {
            let (min, max) = (UVec2::new(cells[0][lane], cells[1][lane]), UVec2::new(cells[2][lane], cells[3][lane]));
            shown |= u16::from(self.pyramid.shows(simd, min, max, depths[lane].max(0.0))) << lane;
        }
        shown
    }
}

impl Culler for Occlusion {
    fn sees(&self, bounds: &Aabb) -> bool {
        let mut boxes = Boxes::EMPTY;
        boxes.set(0, *bounds);
        self.test_items(self.simd, Items { blocks: &[boxes], lanes: 1, show_through: 0 }, OpenTests::ALL) != 0
    }

    fn test_items(&self, simd: Level, items: Items<'_>, _open: OpenTests) -> u64 {
        let tested = Items { lanes: if self.drawn == 0 { 0 } else { items.lanes & !items.show_through }, ..items };
        let shown =
            dispatch!(simd, simd => tested.filter(#[inline(always)] |boxes, lanes| self.shown(simd, boxes, lanes)));
        shown | items.lanes & !tested.lanes
    }

    fn test_nodes(&self, simd: Level, nodes: Nodes<'_>, open: OpenTests) -> NodeVerdicts {
        let visible = self.test_items(simd, nodes.as_items(), open) as u16;
        NodeVerdicts::new(visible, if self.drawn == 0 { u16::MAX } else { 0 })
    }
}
