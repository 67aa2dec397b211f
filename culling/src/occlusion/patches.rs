//! Projects occluders into patches: convex parts of the picture, each with planes of depth.
//!
//! Edges and planes are linear functions of a cell's column and row. They come from homogeneous
//! coordinates, so a face that reaches behind the eye needs no clipping.

use std::ops::Range;

use glam::{DMat4, DVec2, DVec3, DVec4, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};

use super::occluder::{Group, Occluder};

/// From a cell's middle to its side, and a little more for the rounding of the device's rasteriser.
const HALF_CELL: f64 = 0.5 + 1.0 / 16.0;

/// The columns on one side of a line.
#[derive(Clone, Copy)]
pub(super) struct Border {
    /// The line's column in row 0, and its change with each row.
    pub(super) line: Vec2,
    pub(super) keeps_right: bool,
}

impl Border {
    /// The cells in all of which `function` is at least 0.
    fn new(function: DVec3) -> Self {
        let DVec3 { x, y, z } = worst_in_cell(function / function.xy().abs().element_sum().max(1e-200));
        // A level edge is tilted by far less than the margin.
        let x = x.abs().max(1e-6).copysign(x);
        Self { line: (DVec2::new(z, y) / -x).as_vec2(), keeps_right: x > 0.0 }
    }
}

/// The least that a function of the position takes in a cell, as a function of the cell.
fn worst_in_cell(function: DVec3) -> DVec3 {
    let slopes = function.xy();
    slopes.extend(function.z + 0.5 * slopes.element_sum() - HALF_CELL * slopes.abs().element_sum())
}

pub(super) struct Patch {
    /// It is within these cells, both included.
    pub(super) corners: [Vec2; 2],
    pub(super) borders: Range<usize>,
    /// Its depth is the least of these.
    pub(super) planes: Range<usize>,
}

#[derive(Default)]
pub(super) struct Patches {
    pub(super) all: Vec<Patch>,
    pub(super) borders: Vec<Border>,
    pub(super) planes: Vec<Vec3>,
    /// Of the occluder at hand: its vertices, and the depth of each plane that faces the viewer.
    vertices: Vec<DVec4>,
    depths: Vec<Option<DVec3>>,
}

impl Patches {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.borders.clear();
        self.planes.clear();
    }

    /// `winding` is −1 where front faces appear clockwise, and otherwise 1.
    pub(super) fn add(&mut self, occluder: &Occluder, cells_from_local: DMat4, winding: f64, size: UVec2) {
        self.vertices.clear();
        self.vertices.extend(occluder.vertices.iter().map(|vertex| cells_from_local * vertex.extend(1.0)));
        self.depths.clear();
        self.depths.extend(occluder.planes.iter().map(|corners| {
            let [a, b, c] = corners.map(|corner| self.vertices[corner]);
            let across_from_a = b.xyw().cross(c.xyw());
            let determinant = a.xyw().dot(across_from_a);
            (determinant * winding > 0.0).then(|| {
                (across_from_a * a.z + c.xyw().cross(a.xyw()) * b.z + a.xyw().cross(b.xyw()) * c.z) / determinant
            })
        }));
        // The device leaves out what is nearer than the near plane, so that hides nothing.
        let is_clipped = self.vertices.iter().any(|vertex| vertex.z > vertex.w);
        for group in &occluder.groups {
            match (is_clipped, occluder.is_convex) {
                (false, _) => self.add_patch(group, &[], winding, size),
                (true, false) => self.add_patch(group, &group.planes, winding, size),
                (true, true) => {
                    let outermost = occluder.hull.as_ref().unwrap_or(&group.planes);
                    outermost.chunks(1).for_each(|plane| self.add_patch(group, plane, winding, size));
                }
            }
        }
    }

    /// The part of a group in which the `unclipped` planes are beyond the near plane.
    fn add_patch(&mut self, group: &Group, unclipped: &[usize], winding: f64, size: UVec2) {
        let Self { all, borders, planes, vertices, depths } = self;
        let facing = |planes: &[usize]| planes.iter().any(|&plane| depths[plane].is_some());
        if !facing(&group.planes) || !(unclipped.is_empty() || facing(unclipped)) {
            return;
        }
        let (mut min, mut max) = (DVec2::MAX, DVec2::MIN);
        for vertex in group.vertices.iter().map(|&vertex| vertices[vertex]) {
            let at = vertex.xy() / vertex.w;
            (min, max) = if vertex.w > 0.0 { (min.min(at), max.max(at)) } else { (DVec2::MIN, DVec2::MAX) };
        }
        let corners = [min.max(DVec2::ZERO), max.min(size.as_dvec2() - 1.0)].map(|it| it.as_vec2());
        if corners[0].cmpgt(corners[1]).any() {
            return;
        }

        let (first_border, first_plane) = (borders.len(), planes.len());
        for edge in &group.edges {
            if depths[edge.plane].is_some() && edge.beyond.is_none_or(|beyond| depths[beyond].is_none()) {
                let [from, to] = edge.ends.map(|end| vertices[end].xyw());
                borders.push(Border::new(from.cross(to) * winding));
            }
        }
        borders.extend(unclipped.iter().filter_map(|&plane| depths[plane]).map(|depth| Border::new(DVec3::Z - depth)));
        planes.extend(group.planes.iter().filter_map(|&plane| depths[plane]).map(|depth| {
            let rounding = 4.0 * f64::from(f32::EPSILON) * depth.abs().dot(size.as_dvec2().extend(1.0));
            (worst_in_cell(depth) - DVec3::Z * rounding).as_vec3()
        }));
        let is_sound = borders[first_border..].iter().all(|border| !border.line.is_nan())
            && planes[first_plane..].iter().all(|plane| plane.abs().cmplt(Vec3::splat(1e30)).all());
        if is_sound && borders.len() > first_border {
            all.push(Patch { corners, borders: first_border..borders.len(), planes: first_plane..planes.len() });
        }
    }
}
