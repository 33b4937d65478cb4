//! Rigid motions and arcs.

use super::{Nm, Point};

/// A rotation or reflection followed by a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    matrix: [[f64; 2]; 2],
    shift: Point,
}

impl Transform {
    /// Leaves every point where it is.
    pub const IDENTITY: Self = Self { matrix: [[1.0, 0.0], [0.0, 1.0]], shift: Point::new(0, 0) };
    /// Negates x.
    pub const MIRROR_X: Self = Self { matrix: [[-1.0, 0.0], [0.0, 1.0]], ..Self::IDENTITY };

    /// Moves every point by `shift`.
    pub fn shift(shift: Point) -> Self {
        Self { shift, ..Self::IDENTITY }
    }

    /// Turns about the origin, from +x towards +y. Right angles are exact.
    pub fn rotation(degrees: f64) -> Self {
        let degrees = degrees.rem_euclid(360.0);
        let (mut sin, mut cos) = libm::sincos(degrees.to_radians());
        if degrees % 90.0 == 0.0 {
            (sin, cos) = (sin.round(), cos.round());
        }
        Self { matrix: [[cos, -sin], [sin, cos]], ..Self::IDENTITY }
    }

    /// This motion, and then `next`.
    pub fn then(&self, next: &Self) -> Self {
        let (a, b) = (next.matrix, self.matrix);
        let cell = |row: usize, column: usize| a[row][0] * b[0][column] + a[row][1] * b[1][column];
        Self {
            matrix: [[cell(0, 0), cell(0, 1)], [cell(1, 0), cell(1, 1)]],
            shift: next.apply(self.shift),
        }
    }

    /// Where `point` goes.
    pub fn apply(&self, point: Point) -> Point {
        let [x, y] = self.matrix.map(|row| row[0] * point.x as f64 + row[1] * point.y as f64);
        Point::rounded(x, y) + self.shift
    }

    /// Whether axis-aligned boxes stay axis-aligned.
    pub fn keeps_axes(&self) -> bool {
        self.matrix[0].iter().any(|entry| entry.abs() < 1e-12)
    }
}

/// Points along the arc that turns `start` about `centre` by `degrees` (from +x towards +y), both
/// ends included. No chord strays further than `tolerance` from the arc.
pub fn arc_points(centre: Point, start: Point, degrees: f64, tolerance: Nm) -> Vec<Point> {
    const MOST_CHORDS: f64 = 1024.0;
    let radius = centre.distance(start).max(1.0);
    let step = 2.0 * libm::acos((1.0 - tolerance as f64 / radius).max(0.0)).to_degrees();
    let chords = ((degrees.abs() / step).ceil().min(MOST_CHORDS) as usize).max(1);
    (0..=chords)
        .map(|index| Transform::rotation(degrees * index as f64 / chords as f64))
        .map(|turn| centre + turn.apply(start - centre))
        .collect()
}
