//! Rings with many sides, indexed so that a question does not visit them all.

use tracelane_board::geometry::ring_edges;
use tracelane_board::{Nm, Point, Rect, Shape};

use crate::BoxIndex;

/// What lies inside some rings, by the even-odd rule.
#[derive(Clone, Debug, Default)]
pub(crate) struct Area {
    sides: Vec<(Point, Point)>,
    index: BoxIndex,
    pub bounds: Rect,
}

impl Area {
    pub fn new(rings: &[Vec<Point>]) -> Self {
        let sides: Vec<_> = rings.iter().flat_map(|ring| ring_edges(ring)).collect();
        let index = BoxIndex::new(sides.iter().map(|&(a, b)| Rect::spanning(a, b)));
        let bounds = Rect::around(rings.iter().flatten().copied()).unwrap_or_default();
        Self { sides, index, bounds }
    }

    pub fn contains(&self, point: Point) -> bool {
        if !self.bounds.contains(point) {
            return false;
        }
        let mut inside = false;
        self.index.for_each(Rect::spanning(point, Point::new(self.bounds.max.x, point.y)), |id| {
            let (a, b) = self.sides[id];
            inside ^= (a.y > point.y) != (b.y > point.y)
                && ((b - a).cross(point - a) > 0.0) == (b.y > a.y);
        });
        inside
    }

    /// Whether `shape` comes within `reach` of the area.
    pub fn is_near(&self, shape: &Shape, reach: Nm) -> bool {
        self.has_side_near(shape, reach) || self.contains(shape.with_core(|core| core[0]))
    }

    /// Whether the two areas come within `reach` of each other.
    pub fn is_near_area(&self, other: &Self, reach: Nm) -> bool {
        let (small, large) =
            if self.sides.len() < other.sides.len() { (self, other) } else { (other, self) };
        let holds = |outer: &Self, inner: &Self| {
            inner.sides.first().is_some_and(|side| outer.contains(side.0))
        };
        let mut sides = small.sides.iter().map(|&(from, to)| Shape::Stroke { from, to, radius: 0 });
        holds(large, small) || holds(small, large) || sides.any(|s| large.has_side_near(&s, reach))
    }

    fn has_side_near(&self, shape: &Shape, reach: Nm) -> bool {
        self.index.any(shape.bounds().grown(reach), |id| {
            let (a, b) = self.sides[id];
            shape.gap_to_segment(a, b) <= reach as f64
        })
    }
}
