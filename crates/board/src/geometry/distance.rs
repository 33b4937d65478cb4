//! Distances between points, segments and rings.

use super::Point;

#[inline]
fn share_along(point: Point, a: Point, b: Point) -> f64 {
    let (along, squared) = ((point - a).dot(b - a), (b - a).dot(b - a));
    if along <= 0.0 {
        0.0
    } else if along >= squared {
        1.0
    } else {
        along / squared
    }
}

/// The point of the segment `a`-`b` that is nearest to `point`.
#[inline]
pub fn nearest_on_segment(point: Point, a: Point, b: Point) -> Point {
    a.towards(b, share_along(point, a, b))
}

#[inline]
pub(super) fn squared_to_segment(point: Point, a: Point, b: Point) -> f64 {
    let share = share_along(point, a, b);
    let x = (point.x - a.x) as f64 - (b.x - a.x) as f64 * share;
    let y = (point.y - a.y) as f64 - (b.y - a.y) as f64 * share;
    x * x + y * y
}

#[inline]
pub(super) fn squared_between_segments(a: Point, b: Point, c: Point, d: Point) -> f64 {
    let straddles = |p: Point, q: Point, from: Point, to: Point| {
        (to - from).cross(p - from) * (to - from).cross(q - from) < 0.0
    };
    if straddles(a, b, c, d) && straddles(c, d, a, b) {
        return 0.0;
    }
    let first = squared_to_segment(a, c, d).min(squared_to_segment(b, c, d));
    first.min(squared_to_segment(c, a, b)).min(squared_to_segment(d, a, b))
}

/// The distance between the segments `a`-`b` and `c`-`d`; zero if they cross.
#[inline]
pub fn segment_distance(a: Point, b: Point, c: Point, d: Point) -> f64 {
    squared_between_segments(a, b, c, d).sqrt()
}

/// The sides of a ring, the closing one included.
#[inline]
pub fn ring_edges(ring: &[Point]) -> impl Iterator<Item = (Point, Point)> + '_ {
    (0..ring.len()).map(|index| (ring[index.checked_sub(1).unwrap_or(ring.len() - 1)], ring[index]))
}

/// Whether `point` lies inside a ring, by the even-odd rule.
pub fn ring_contains(ring: &[Point], point: Point) -> bool {
    let crossings = ring_edges(ring).filter(|&(a, b)| {
        (a.y > point.y) != (b.y > point.y) && ((b - a).cross(point - a) > 0.0) == (b.y > a.y)
    });
    crossings.count() % 2 == 1
}
