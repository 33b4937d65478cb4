//! The shape that a row of a netlist describes.

use tracelane_board::geometry::arc_points;
use tracelane_board::{Nm, Point, Rect, Shape, Transform};

use super::table::Row;
use crate::Result;
use crate::rings::{CURVE_TOLERANCE, filled};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Rect,
    Circle,
    Oval,
    Polygon,
}

const FORMS: [(&str, Form); 7] = [
    ("rect", Form::Rect),
    ("circle", Form::Circle),
    ("oval", Form::Oval),
    ("polygon", Form::Polygon),
    ("rectangle", Form::Rect),
    ("square", Form::Rect),
    ("round", Form::Circle),
];

/// What a row's `x,y` gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Centre,
    TopLeft,
}

/// The row's shape; `default_size` stands in for a missing width.
pub(super) fn shape(row: Row, anchor: Anchor, default_size: Option<Nm>) -> Result<Shape> {
    let height = row.extent("height")?;
    let form = row.choice("shape", &FORMS)?.unwrap_or(match height {
        _ if !row.text("points").is_empty() => Form::Polygon,
        None if anchor == Anchor::Centre => Form::Circle,
        _ => Form::Rect,
    });
    let coordinate = |column| match (form, anchor) {
        (Form::Polygon, _) | (_, Anchor::TopLeft) => Ok(row.length(column)?.unwrap_or(0)),
        _ => row.needed(column, Row::length),
    };
    let mut at = Point::new(coordinate("x")?, coordinate("y")?);
    let shape = if form == Form::Polygon {
        polygon(row, (anchor == Anchor::Centre).then_some(at))?
    } else {
        let width = row.needed("width", |row, column| Ok(row.extent(column)?.or(default_size)))?;
        let height = height.unwrap_or(width);
        if form == Form::Circle && height != width {
            return Err(row.error("a circle's height differs from its width; use the shape `oval`"));
        }
        if anchor == Anchor::TopLeft {
            at = at + Point::new(width / 2, height / 2);
        }
        Shape::rounded_rect(width, height, if form == Form::Rect { 0 } else { Nm::MAX })
    };
    // Angles are counter-clockwise as seen, and y points down.
    let turn = Transform::rotation(-row.number("rotation")?.unwrap_or(0.0));
    Ok(shape.transformed(&turn.then(&Transform::shift(at))))
}

/// The polygon about the origin. Its points count from `centre`, unless they plainly surround it.
fn polygon(row: Row, centre: Option<Point>) -> Result<Shape> {
    let words = row.text("points").split_whitespace();
    let numbers = words
        .filter_map(|word| row.length_in("points", word).transpose())
        .collect::<Result<Vec<_>>>()?;
    if numbers.len() < 6 || numbers.len() % 2 == 1 {
        return Err(row.error("points: a polygon needs three or more corners, written x y x y x y"));
    }
    let points = numbers.chunks(2).map(|pair| Point::new(pair[0], pair[1]));
    let bounds = Rect::around(points.clone()).unwrap_or_default();
    let origin = centre
        .filter(|&centre| bounds.contains(centre) && !bounds.contains(Point::default()))
        .unwrap_or_default();
    filled(points.map(|point| point - origin).collect(), 0)
        .ok_or_else(|| row.error("points: the polygon has no area"))
}

/// The ring round a shape that [`shape`] made.
pub(super) fn ring(shape: &Shape) -> Vec<Point> {
    let &Shape::Stroke { from, to, radius } = shape else {
        return shape.with_core(<[Point]>::to_vec);
    };
    let along = if from == to {
        Point::new(radius, 0)
    } else {
        (to - from).scaled(radius as f64 / from.distance(to))
    };
    let side = Point::new(along.y, -along.x);
    let mut ring = arc_points(to, to + side, 180.0, CURVE_TOLERANCE);
    ring.extend(arc_points(from, from - side, 180.0, CURVE_TOLERANCE));
    ring.dedup();
    ring.truncate(ring.len() - usize::from(from == to));
    ring
}
