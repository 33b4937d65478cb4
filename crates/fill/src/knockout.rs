//! Obstacles as the polygons that `geo` cuts out of a pour.

use std::f64::consts::TAU;

use geo::{Coord, LineString, MultiPolygon, Polygon, Simplify};
use tracelane_board::geometry::ring_edges;
use tracelane_board::{Nm, Point, Rect, Shape, UM};

use crate::polylines::polylines;
use crate::stacks::merge_stacks;

/// Curves that lie outside KiCad's, whose polygons stand up to 5 µm outside a curve.
pub(crate) const CAUTIOUS: Curves = Curves { bulge: 10.0 * UM as f64, push: 5.0 * UM as f64 };
/// The least angle of one side, which bounds the sides of a huge curve.
const FINEST_STEP: f64 = TAU / 256.0;
/// A line of many short pieces is straightened by up to this much, and kept away from by that much more.
const STRAIGHTENING: f64 = 2.0 * UM as f64;
/// A line of up to this many points stays exact: a micrometre decides whether a spoke passes a track.
const SHORT_LINE: usize = 64;
/// Straightening works on this many pieces at a time, which bounds its time and its depth.
const LONGEST_LINE: usize = 512;

/// How a curve becomes a polygon. Straight sides are exact.
#[derive(Clone, Copy)]
pub(crate) struct Curves {
    /// How far the corners may stand outside the sides' own curve. Time grows with the number of sides.
    pub bulge: f64,
    /// How far the sides stand outside the true curve.
    pub push: f64,
}

/// A shape that a pour's core stays `reach` away from.
#[derive(Clone, PartialEq)]
pub(crate) struct Wall {
    pub shape: Shape,
    pub reach: Nm,
}

impl Wall {
    pub fn bounds(&self) -> Rect {
        self.shape.bounds().grown(self.reach)
    }

    /// Whether it is sure to cover `other`, going by the corners of a convex core.
    pub fn covers(&self, other: &Self) -> bool {
        let spare = (self.reach - other.radius()) as f64;
        self.shape.with_core(|core| core.len() <= 4 && is_convex(core))
            && other
                .shape
                .with_core(|core| core.iter().all(|&point| self.shape.gap_to_point(point) <= spare))
    }

    fn radius(&self) -> Nm {
        self.shape.radius() + self.reach
    }
}

/// Counter-clockwise rings that together cover the grown `walls`, by the non-zero rule.
pub(crate) fn polygons_of<'a>(walls: impl Iterator<Item = &'a Wall>) -> MultiPolygon {
    polygons_with(walls, CAUTIOUS)
}

pub(crate) fn polygons_with<'a>(
    walls: impl Iterator<Item = &'a Wall>,
    curves: Curves,
) -> MultiPolygon {
    let (mut cuts, mut segments) = (Vec::new(), Vec::new());
    for wall in walls {
        let mut core = counter_clockwise(&wall.shape);
        if let [from, to] = core[..] {
            segments.push((wall.radius(), [from, to]));
            continue;
        }
        if is_convex(&core) {
            cuts.push(Polygon::new(
                LineString(grown(&core, wall.radius() as f64, curves)),
                Vec::new(),
            ));
        } else {
            cuts.push(polygon(&core));
            core.push(core[0]);
            cuts.extend(around_line(&core, wall.radius(), curves));
        }
    }
    for (radius, line) in polylines(&segments) {
        cuts.extend(around_line(&line, radius, curves));
    }
    merge_stacks(cuts)
}

/// The corners of a shape's core, each once.
pub(crate) fn counter_clockwise(shape: &Shape) -> Vec<Point> {
    let mut core = shape.with_core(<[Point]>::to_vec);
    core.dedup();
    if ring_edges(&core).map(|(a, b)| (a - core[0]).cross(b - core[0])).sum::<f64>() < 0.0 {
        core.reverse();
    }
    core
}

/// Covers a polyline with a ring that runs out along one side and back along the other.
fn around_line(points: &[Point], radius: Nm, curves: Curves) -> impl Iterator<Item = Polygon> {
    (0..points.len() - 1).step_by(LONGEST_LINE).map(move |first| {
        let part = &points[first..points.len().min(first + LONGEST_LINE + 1)];
        let (mut core, error) = straightened(part);
        core.dedup();
        let back: Vec<Point> = core.iter().skip(1).rev().skip(1).copied().collect();
        core.extend(back);
        Polygon::new(LineString(grown(&core, radius as f64 + error, curves)), Vec::new())
    })
}

/// The line with fewer points, if it can do without many, and how far that strays from it.
fn straightened(points: &[Point]) -> (Vec<Point>, f64) {
    if points.len() > SHORT_LINE {
        let line: LineString = points.iter().map(|&point| coord(point)).collect();
        let fewer = line.simplify(STRAIGHTENING);
        if fewer.0.len() * 2 < points.len() {
            return (fewer.coords().map(|at| Point::rounded(at.x, at.y)).collect(), STRAIGHTENING);
        }
    }
    (points.to_vec(), 0.0)
}

pub(crate) fn corners(ring: &[Point]) -> impl Iterator<Item = (Point, Point, Point)> + '_ {
    ring_edges(ring).zip(1..).map(|((before, at), next)| (before, at, ring[next % ring.len()]))
}

pub(crate) fn is_convex(ring: &[Point]) -> bool {
    corners(ring).all(|(before, at, after)| (at - before).cross(after - at) >= 0.0)
}

/// A ring around a core grown by `radius`: exact along the sides, outside at the curves. Unless the
/// core is convex, the ring may cross itself.
pub(crate) fn grown(core: &[Point], radius: f64, curves: Curves) -> Vec<Coord> {
    let widest_step =
        (2.0 * libm::acos(radius / (radius + curves.bulge))).clamp(FINEST_STEP, TAU / 8.0);
    let mut ring = Vec::new();
    for (before, at, after) in corners(core) {
        let (arriving, leaving) = (at - before, after - at);
        let (mut normal, turn) = match core.len() {
            1 => (Coord { x: 1.0, y: 0.0 }, TAU),
            _ => (
                outward(arriving),
                libm::atan2(arriving.cross(leaving).abs(), arriving.dot(leaving)),
            ),
        };
        if arriving.cross(leaving) < 0.0 {
            ring.extend(inside_bend(at, [arriving, leaving], radius, turn));
            continue;
        }
        let steps = (turn / widest_step).ceil().max(1.0) as usize;
        let (sin, cos) = libm::sincos(turn / steps as f64);
        // Pushing a side out further than its neighbours allow would only make a spike.
        let push = curves.push.min(radius * (1.0 - cos) * 0.9);
        let reach = |side: usize| {
            if core.len() > 1 && side.is_multiple_of(steps) { radius } else { radius + push }
        };
        for side in 0..steps {
            // Where this side meets the next.
            let across = Coord { x: -normal.y, y: normal.x };
            let along = if sin > 1e-9 { (reach(side + 1) - reach(side) * cos) / sin } else { 0.0 };
            ring.push(coord(at) + normal * reach(side) + across * along);
            normal = normal * cos + across * sin;
        }
    }
    ring
}

/// Where two grown sides meet inside a bend. Sides too short to meet are joined through the corner,
/// which keeps the ring from winding backwards round any point.
fn inside_bend(corner: Point, sides: [Point; 2], radius: f64, turn: f64) -> Vec<Coord> {
    let [first, second] = sides.map(|side| coord(corner) + outward(side) * radius);
    let overlap = radius * libm::tan(turn / 2.0);
    if sides.iter().all(|side| side.length() >= 2.0 * overlap) {
        vec![first - coord(sides[0]) * (overlap / sides[0].length())]
    } else {
        vec![first, coord(corner), second]
    }
}

/// The unit normal that points out of a counter-clockwise ring at this side.
fn outward(side: Point) -> Coord {
    coord(Point::new(side.y, -side.x)) / side.length()
}

fn coord(point: Point) -> Coord {
    Coord { x: point.x as f64, y: point.y as f64 }
}

pub(crate) fn polygon(ring: &[Point]) -> Polygon {
    Polygon::new(ring.iter().map(|&point| coord(point)).collect(), Vec::new())
}

/// Rings for an operation that fills them by the even-odd rule.
pub(crate) fn from_rings(rings: &[Vec<Point>]) -> MultiPolygon {
    rings.iter().filter(|ring| ring.len() > 2).map(|ring| polygon(ring)).collect()
}

/// The outer ring and the holes, without the repeated first points.
pub(crate) fn rings_of(polygon: &Polygon) -> Vec<Vec<Point>> {
    let open =
        |ring: &LineString| ring.coords().skip(1).map(|c| Point::rounded(c.x, c.y)).collect();
    std::iter::once(polygon.exterior()).chain(polygon.interiors()).map(open).collect()
}

#[cfg(test)]
mod tests {
    use geo::BooleanOps;
    use geo::bool_ops::FillRule;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tracelane_board::geometry::Area;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_polyline_is_covered_as_far_as_its_reach_and_little_further(
            steps in prop::collection::vec((-4..=4i64, -4..=4i64, 1..200i64), 1..12),
            reach in 20 * UM..600 * UM,
        ) {
            let mut from = Point::default();
            let walls = steps.iter().map(|&(x, y, size)| {
                let to = from + Point::new(x * size * UM, y * size * UM);
                let from = std::mem::replace(&mut from, to);
                Wall { shape: Shape::Stroke { from, to, radius: 0 }, reach }
            });
            let walls: Vec<Wall> = walls.collect();
            let cut = polygons_of(walls.iter());
            let cut = cut.union_with_fill_rule(&MultiPolygon::empty(), FillRule::NonZero);
            let area = Area::new(&cut.iter().flat_map(rings_of).collect::<Vec<_>>());
            let Rect { min, max } = walls.iter().map(Wall::bounds).reduce(Rect::union).unwrap();
            for (x, y) in (0..1600).map(|index| (index % 40, index / 40)) {
                let at = min + Point::new((max.x - min.x) * x / 39, (max.y - min.y) * y / 39);
                let gaps = walls.iter().map(|wall| wall.shape.gap_to_point(at));
                let beyond = gaps.fold(f64::MAX, f64::min) - reach as f64;
                if !(-10.0..CAUTIOUS.bulge + CAUTIOUS.push).contains(&beyond) {
                    prop_assert_eq!(area.contains(at), beyond < 0.0, "{:?}", at);
                }
            }
        }
    }
}
