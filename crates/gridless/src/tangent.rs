//! The circles that a taut path bends around, and the lines that touch two of them.

use std::f64::consts::TAU;

use tracelane_board::Point;

use crate::scene::Wall;

/// A turn this close to a full one is rounding error around no turn at all.
const NO_TURN: f64 = 1e-7;

/// A line may lean this far into a wall and still be tried; the exact test has the last word.
const GRAZE: f64 = 1e-4;

/// A unit vector.
pub(crate) type Direction = [f64; 2];

/// A corner of a wall's core, passed on one side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pivot {
    pub centre: Point,
    /// Positive if the path turns from +x towards +y around it, otherwise negative.
    pub radius: f64,
    /// The offsets to the neighbouring corners, which hide a part of the circle.
    sides: [Point; 2],
}

impl Pivot {
    /// An end of a path.
    pub fn at(centre: Point) -> Self {
        Self { centre, radius: 0.0, sides: [Point::default(); 2] }
    }

    /// Each corner of `wall` twice in a row, once for either side.
    pub fn all_of(wall: &Wall) -> Vec<Self> {
        // One more nanometre keeps rounded points outside.
        let radius = (wall.shape.radius() + wall.reach + 1) as f64;
        let mut core = wall.shape.with_core(<[Point]>::to_vec);
        core.dedup();
        let count = core.len();
        let corners = core.iter().enumerate().flat_map(|(index, &centre)| {
            let sides = [count - 1, 1].map(|step| core[(index + step) % count] - centre);
            [radius, -radius].map(|radius| Self { centre, radius, sides })
        });
        corners.collect()
    }

    /// The heading and length of the line that leaves this pivot and arrives at `next`.
    #[inline]
    pub fn tangent(&self, next: &Self) -> Option<(Direction, f64)> {
        let between = next.centre - self.centre;
        let (squared, across) = (between.dot(between), next.radius - self.radius);
        // An end may lie on a circle, or by rounding just within it.
        let slack = if self.radius == 0.0 || next.radius == 0.0 { 8.0 * across.abs() } else { 0.0 };
        if squared == 0.0 || squared + slack < across * across {
            return None;
        }
        let length = (squared - across * across).max(0.0).sqrt();
        let (x, y, scale) =
            (between.x as f64, between.y as f64, squared.max(across.abs() * squared.sqrt()));
        let heading = [(x * length + y * across) / scale, (y * length - x * across) / scale];
        (self.is_exposed(heading) && next.is_exposed(heading)).then_some((heading, length))
    }

    #[inline]
    fn is_exposed(&self, [x, y]: Direction) -> bool {
        let outwards =
            |side: &Point| (side.x as f64 * y - side.y as f64 * x) * self.radius.signum();
        self.sides.iter().all(|side| outwards(side) <= GRAZE * (side.x.abs() + side.y.abs()) as f64)
    }

    /// Where a path with this heading touches the circle, scaled about its centre.
    #[inline]
    pub fn touch(&self, [x, y]: Direction, scale: f64) -> Point {
        self.centre + Point::rounded(y * self.radius * scale, -x * self.radius * scale)
    }

    /// The angle that a path turns through around this pivot, between two headings.
    #[inline]
    pub fn turn(&self, from: Direction, to: Direction) -> f64 {
        let (cross, dot) = (from[0] * to[1] - from[1] * to[0], from[0] * to[0] + from[1] * to[1]);
        let angle = libm::atan2(cross * self.radius.signum(), dot);
        if angle < -NO_TURN { angle + TAU } else { angle.max(0.0) }
    }

    /// The heading after turning by `angle` around this pivot.
    pub fn turned(&self, [x, y]: Direction, angle: f64) -> Direction {
        let (sin, cos) = libm::sincos(angle * self.radius.signum());
        [x * cos - y * sin, x * sin + y * cos]
    }

    /// Three points: where the path has turned by `start`, a corner outside the circle, and where
    /// it has turned by `end`.
    pub fn bend(&self, heading: Direction, start: f64, end: f64) -> [Point; 3] {
        let outside = 1.0 / libm::cos((end - start) / 2.0);
        [(start, 1.0), ((start + end) / 2.0, outside), (end, 1.0)]
            .map(|(angle, scale)| self.touch(self.turned(heading, angle), scale))
    }
}
