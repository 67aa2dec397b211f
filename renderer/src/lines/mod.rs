//! Lines of a width in pixels, for debugging and for paths.

mod path;
mod set;

use std::f32::consts::TAU;

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4};
use half::f16;

pub use path::{Path, PathPoint};
pub use set::LineSet;

use crate::Aabb;

/// How lines are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    /// Their linear colour and opacity.
    pub color: Vec4,
    /// Their width in pixels.
    pub width: f32,
    /// Whether what is in front hides them.
    pub tests_depth: bool,
}

impl Pen {
    /// An opaque pen two pixels wide, whose lines are hidden by what is in front.
    pub const fn new(color: Vec3) -> Self {
        Self { color: Vec4::new(color.x, color.y, color.z, 1.0), width: 2.0, tests_depth: true }
    }
}

/// A line as `lines.wesl` reads it.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Segment {
    start: Vec3,
    /// Negative if it shows through everything.
    width: f32,
    end: Vec3,
    color: [f16; 4],
}

/// A list of lines, for a [`LineSet`] to show.
///
/// ```
/// use renderq_renderer::{glam::*, *};
///
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let (debug, mut lines) = (LineSet::new(&mut scene)?, Lines::default());
///
/// // In each frame:
/// lines.sphere(Vec3::ZERO, 2.0, Pen::new(Vec3::Y));
/// lines.axes(Affine3A::IDENTITY, 1.0);
/// debug.submit(&mut scene, &mut lines)?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Lines(Vec<Segment>);

impl Lines {
    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes them all out.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Moves them all.
    pub fn translate(&mut self, offset: Vec3) {
        self.0.iter_mut().for_each(|line| (line.start, line.end) = (line.start + offset, line.end + offset));
    }

    /// Adds straight lines, each from one point to another.
    #[inline]
    pub fn lines(&mut self, ends: impl IntoIterator<Item = [Vec3; 2]>, pen: Pen) {
        let color = pen.color.clamp(Vec4::ZERO, Vec4::splat(f16::MAX.into())).to_array().map(f16::from_f32);
        let width = pen.width.max(0.0) * if pen.tests_depth { 1.0 } else { -1.0 };
        self.0.extend(ends.into_iter().map(|[start, end]| Segment { start, width, end, color }));
    }

    /// Adds one.
    #[inline]
    pub fn line(&mut self, start: Vec3, end: Vec3, pen: Pen) {
        self.lines([[start, end]], pen);
    }

    /// Adds lines from each point to the next.
    pub fn strip(&mut self, points: impl IntoIterator<Item = Vec3>, pen: Pen) {
        let mut last = None;
        self.lines(points.into_iter().filter_map(|point| Some([last.replace(point)?, point])), pen);
    }

    /// Adds the edges of a box.
    pub fn aabb(&mut self, bounds: Aabb, pen: Pen) {
        self.edges(|corner| bounds.center + bounds.half_size * corner, pen);
    }

    /// Adds three circles around a ball.
    pub fn sphere(&mut self, center: Vec3, radius: f32, pen: Pen) {
        const SEGMENTS: u8 = 48;
        for (across, up) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::Z), (Vec3::Z, Vec3::X)] {
            let turns =
                (0..=SEGMENTS).map(|step| Vec2::from_angle(TAU * f32::from(step) / f32::from(SEGMENTS)) * radius);
            self.strip(turns.map(|turn| center + across * turn.x + up * turn.y), pen);
        }
    }

    /// Adds the edges of what a camera shows on a target of this aspect, as far as `reach` ahead of it.
    pub fn frustum(
        &mut self,
        camera: &crate::Camera,
        aspect: f32,
        reach: f32,
        pen: Pen,
    ) -> Result<(), crate::ViewError> {
        let projection = camera.projection.matrix(aspect)?;
        let (far, inverse): (_, Mat4) =
            (projection.project_point3(Vec3::NEG_Z * reach).z.clamp(0.0, 1.0), projection.inverse());
        let in_camera_space =
            |corner: Vec3| inverse.project_point3(corner.with_z(if corner.z < 0.0 { far } else { 1.0 }));
        self.edges(|corner| camera.transform.transform_point3(in_camera_space(corner)), pen);
        Ok(())
    }

    /// Adds a transform's X, Y and Z in red, green and blue. They show through everything.
    pub fn axes(&mut self, transform: Affine3A, length: f32) {
        for axis in Vec3::AXES {
            let [start, end] = [Vec3::ZERO, axis * length].map(|point| transform.transform_point3(point));
            self.line(start, end, Pen { tests_depth: false, ..Pen::new(axis) });
        }
    }

    /// Adds a path.
    pub fn path(&mut self, path: &Path, pen: Pen) {
        self.strip(path.points(), pen);
    }

    /// `place` is given the corners of a cube from −1 to 1.
    fn edges(&mut self, place: impl Fn(Vec3) -> Vec3, pen: Pen) {
        let corner = |bits: u8| place(Vec3::from([1, 2, 4].map(|axis| if bits & axis == 0 { -1.0 } else { 1.0 })));
        let edges = (0..8).flat_map(|bits| [1, 2, 4].map(|axis| (bits, bits | axis))).filter(|(from, to)| from != to);
        self.lines(edges.map(|(from, to)| [corner(from), corner(to)]), pen);
    }
}
