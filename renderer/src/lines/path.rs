//! Ways through waypoints.

use glam::Vec3;

/// The straight pieces that a curve is measured and drawn as.
const PIECES_PER_CURVE: u8 = 64;

/// A way made of straight lines and quadratic Bézier curves, which can be followed at an even speed.
///
/// ```
/// use renderq_renderer::{Path, glam::Vec3};
///
/// let path = Path::new(Vec3::ZERO).line_to(Vec3::X * 3.0).curve_to(Vec3::X * 5.0, Vec3::new(5.0, 0.0, 2.0));
/// assert_eq!(path.at(1.5).position, Vec3::X * 1.5);
/// assert_eq!(path.at(path.length()).direction, Vec3::Z);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Path {
    start: Vec3,
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Piece {
    end: Vec3,
    /// How far along the path its end is.
    distance: f32,
    /// The path's direction at its start and at its end.
    directions: [Vec3; 2],
}

/// A place on a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathPoint {
    /// Where it is.
    pub position: Vec3,
    /// The way that the path goes there. It is zero on a path of no length.
    pub direction: Vec3,
}

impl Path {
    /// A path of no length.
    pub fn new(start: Vec3) -> Self {
        Self { start, pieces: Vec::new() }
    }

    /// Goes on in a straight line.
    pub fn line_to(mut self, end: Vec3) -> Self {
        self.push(end, [end - self.end(); 2]);
        self
    }

    /// Goes on in a curve that sets out towards `control`, and arrives as if from there.
    pub fn curve_to(mut self, control: Vec3, end: Vec3) -> Self {
        let start = self.end();
        let heading = |share: f32| (control - start).lerp(end - control, share);
        for piece in 0..PIECES_PER_CURVE {
            let [from, to] = [piece, piece + 1].map(|step| f32::from(step) / f32::from(PIECES_PER_CURVE));
            self.push(start.lerp(control, to).lerp(control.lerp(end, to), to), [heading(from), heading(to)]);
        }
        self
    }

    /// How long it is.
    pub fn length(&self) -> f32 {
        self.pieces.last().map_or(0.0, |last| last.distance)
    }

    /// The place so far along it. Before its start and after its end, those are the place.
    pub fn at(&self, distance: f32) -> PathPoint {
        let index =
            self.pieces.partition_point(|piece| piece.distance < distance).min(self.pieces.len().saturating_sub(1));
        let Some(piece) = self.pieces.get(index) else {
            return PathPoint { position: self.start, direction: Vec3::ZERO };
        };
        let (start, before) =
            index.checked_sub(1).map_or((self.start, 0.0), |at| (self.pieces[at].end, self.pieces[at].distance));
        let share = ((distance - before) / (piece.distance - before)).clamp(0.0, 1.0);
        let direction =
            piece.directions[0].lerp(piece.directions[1], share).normalize_or((piece.end - start).normalize_or_zero());
        PathPoint { position: start.lerp(piece.end, share), direction }
    }

    /// Points along it, close enough to draw it by.
    pub(super) fn points(&self) -> impl Iterator<Item = Vec3> {
        [self.start].into_iter().chain(self.pieces.iter().map(|piece| piece.end))
    }

    fn end(&self) -> Vec3 {
        self.pieces.last().map_or(self.start, |last| last.end)
    }

    fn push(&mut self, end: Vec3, directions: [Vec3; 2]) {
        let distance = self.length() + self.end().distance(end);
        if distance != self.length() {
            self.pieces.push(Piece { end, distance, directions });
        }
    }
}
