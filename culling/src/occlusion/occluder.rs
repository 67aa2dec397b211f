//! Shapes that hide what is behind them, prepared for the rasteriser.
//!
//! A cell of the depth buffer counts only if it is wholly covered, so triangles drawn one by one would
//! leave a crack along each edge that they share. They are drawn in groups instead: whatever is inside
//! all the outline edges of a group's front faces is covered by one of them.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use crate::Aabb;

/// Of a box, by [its corners](Aabb::corners).
const FACES: [[usize; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// Why triangles do not make an occluder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum OccluderError {
    #[error("an occluder takes at most {most} triangles, and this has {0}", most = Occluder::MOST_TRIANGLES)]
    TooManyTriangles(usize),
    #[error("{0} corners do not make whole triangles")]
    PartialTriangle(usize),
    #[error("index {0} names no vertex, or one that is not finite")]
    BadVertex(u32),
}

/// A box or a simple mesh that hides what is behind its front faces.
#[derive(Clone, Debug)]
pub struct Occluder {
    pub(super) vertices: Vec<DVec3>,
    /// A triangle in each distinct plane.
    pub(super) planes: Vec<[usize; 3]>,
    pub(super) groups: Vec<Group>,
    /// It is then one group, and of the planes that face a viewer the farthest is the surface.
    pub(super) is_convex: bool,
    is_closed: bool,
    /// The planes of the box around the real surface, if that is known.
    pub(super) hull: Option<Vec<usize>>,
    pub(super) triangles: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Group {
    pub(super) planes: Vec<usize>,
    pub(super) edges: Vec<Edge>,
    pub(super) vertices: Vec<usize>,
}

/// It is part of the outline while its own plane faces the viewer and the one beyond it does not.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) ends: [usize; 2],
    pub(super) plane: usize,
    pub(super) beyond: Option<usize>,
}

struct Triangle {
    corners: [usize; 3],
    normal: DVec3,
    plane: usize,
    /// Beyond the edge that starts at each corner.
    neighbours: [Option<usize>; 3],
}

impl Triangle {
    fn edge(&self, side: usize) -> [usize; 2] {
        [self.corners[side], self.corners[(side + 1) % 3]]
    }
}

impl Occluder {
    /// Preparing one takes time in proportion to the square of this.
    pub const MOST_TRIANGLES: usize = 1024;

    /// A solid box. One that is not finite hides nothing.
    pub fn cuboid(bounds: Aabb) -> Self {
        let triangles = FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let corners = Aabb { half_size: bounds.half_size.abs(), ..bounds }.corners();
        Self::new(triangles.map(|triangle| triangle.map(|corner| corners[corner])))
    }

    /// Triangles that wind anticlockwise seen from the front. They need not be closed or convex, though
    /// convex ones are the cheapest. Without indices, the positions are taken in order.
    pub fn mesh(positions: &[Vec3], indices: &[u32]) -> Result<Self, OccluderError> {
        let count = if indices.is_empty() { positions.len() } else { indices.len() };
        if !count.is_multiple_of(3) {
            return Err(OccluderError::PartialTriangle(count));
        } else if count / 3 > Self::MOST_TRIANGLES {
            return Err(OccluderError::TooManyTriangles(count / 3));
        }
        let corner = |place: usize| {
            let index = indices.get(place).copied().unwrap_or(place as u32);
            positions.get(index as usize).copied().filter(|at| at.is_finite()).ok_or(OccluderError::BadVertex(index))
        };
        let corners: Vec<_> = (0..count).map(corner).collect::<Result<_, _>>()?;
        Ok(Self::new(corners.as_chunks().0.iter().copied()))
    }

    /// Says that it stands for a solid within `bounds`. Where the near plane cuts that open, a box or another
    /// closed, convex occluder then hides nothing, though it is whole itself.
    #[must_use]
    pub fn inside(mut self, bounds: Aabb) -> Self {
        if self.is_convex && self.is_closed {
            let (first_vertex, first_plane) = (self.vertices.len(), self.planes.len());
            self.vertices.extend(bounds.corners().map(|corner| corner.as_dvec3()));
            self.planes.extend(FACES.map(|[a, b, c, _]| [a, b, c].map(|corner| first_vertex + corner)));
            self.hull = Some((first_plane..self.planes.len()).collect());
        }
        self
    }

    fn new(corners: impl Iterator<Item = [Vec3; 3]>) -> Self {
        let (mut vertices, mut planes, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
        let (mut vertex_numbers, mut plane_numbers) = (HashMap::new(), HashMap::new());
        for corners in corners {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            let corners = [a, b, c].map(|at| number(&mut vertex_numbers, at.extend(0.0), &mut vertices, at));
            let plane = number(&mut plane_numbers, normal.extend(normal.dot(a)), &mut planes, corners);
            triangles.push(Triangle { corners, normal, plane, neighbours: [None; 3] });
        }
        find_neighbours(&mut triangles);
        let is_convex = is_convex(&triangles, &vertices);
        let groups = if is_convex {
            vec![Group::new(&triangles, &Vec::from_iter(0..triangles.len()))]
        } else {
            small_groups(&triangles, vertices.len())
        };
        let is_closed = triangles.iter().all(|triangle| !triangle.neighbours.contains(&None));
        Self { vertices, planes, groups, is_convex, is_closed, hull: None, triangles: triangles.len() }
    }
}

/// The place in `list` of what has this key. If nothing has, `value` is added.
fn number<T>(known: &mut HashMap<[u64; 4], usize>, key: glam::DVec4, list: &mut Vec<T>, value: T) -> usize {
    // Adding zero takes the sign off a negative zero.
    *known.entry((key + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
        list.push(value);
        list.len() - 1
    })
}

/// Pairs each edge with at most one that runs the other way.
fn find_neighbours(triangles: &mut [Triangle]) {
    let mut unpaired = HashMap::new();
    for (own, side) in (0..triangles.len()).flat_map(|own| [0, 1, 2].map(|side| (own, side))) {
        let [from, to] = triangles[own].edge(side);
        match unpaired.remove(&[to, from]) {
            Some((other, other_side)) => {
                triangles[own].neighbours[side] = Some(other);
                triangles[other].neighbours[other_side] = Some(own);
            }
            None => _ = unpaired.insert([from, to], (own, side)),
        }
    }
}

/// Whether no vertex is in front of a face, or outside an open edge.
fn is_convex(triangles: &[Triangle], vertices: &[DVec3]) -> bool {
    let tolerance = 1e-6 * vertices.iter().fold(0.0, |most, vertex| vertex.abs().max_element().max(most));
    let has_all_behind = |point: DVec3, normal: DVec3| vertices.iter().all(|&at| normal.dot(at - point) <= tolerance);
    triangles.iter().all(|triangle| {
        let mut open_edges = (0..3).filter(|&side| triangle.neighbours[side].is_none()).map(|side| triangle.edge(side));
        has_all_behind(vertices[triangle.corners[0]], triangle.normal)
            && open_edges.all(|[from, to]| {
                has_all_behind(vertices[from], (vertices[to] - vertices[from]).normalize().cross(triangle.normal))
            })
    })
}

/// Each triangle, the pair along each shared edge, and the fan around each vertex.
fn small_groups(triangles: &[Triangle], vertices: usize) -> Vec<Group> {
    let (mut groups, mut fans) = (Vec::new(), vec![Vec::new(); vertices]);
    for (own, triangle) in triangles.iter().enumerate() {
        groups.push(Group::new(triangles, &[own]));
        for side in 0..3 {
            fans[triangle.corners[side]].push(own);
            let other = triangle.neighbours[side].filter(|&other| other > own);
            groups.extend(other.map(|other| Group::new(triangles, &[own, other])));
        }
    }
    groups.extend(fans.iter().filter(|fan| fan.len() > 2).map(|fan| Group::new(triangles, fan)));
    groups
}

impl Group {
    /// `members` are in order.
    fn new(triangles: &[Triangle], members: &[usize]) -> Self {
        let mut group = Self { planes: Vec::new(), edges: Vec::new(), vertices: Vec::new() };
        for triangle in members.iter().map(|&member| &triangles[member]) {
            group.planes.push(triangle.plane);
            group.vertices.extend(triangle.corners);
            for (side, other) in triangle.neighbours.iter().enumerate() {
                let beyond = other.filter(|other| members.binary_search(other).is_ok()).map(|it| triangles[it].plane);
                if beyond != Some(triangle.plane) {
                    group.edges.push(Edge { ends: triangle.edge(side), plane: triangle.plane, beyond });
                }
            }
        }
        for list in [&mut group.planes, &mut group.vertices] {
            list.sort_unstable();
            list.dedup();
        }
        group
    }
}
