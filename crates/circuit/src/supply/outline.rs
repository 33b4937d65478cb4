//! The outline of all of a net's copper on one layer.

use std::borrow::Cow;
use std::collections::HashSet;
use std::f64::consts::PI;

use geo::bool_ops::FillRule;
use geo::buffer::{BufferStyle, LineJoin};
use geo::orient::{Direction, Orient};
use geo::{BooleanOps, Buffer, Coord, LineString, MultiPolygon, Polygon, Simplify};
use tracelane_board::geometry::ring_edges;
use tracelane_board::{LayerId, NetId, Nm, Point, Rect, Shape, UM};
use tracelane_fill::{Form, Island};

use crate::Scene;

/// A round end is drawn with this many sides.
const SIDES_OF_AN_END: u32 = 4;
/// How far a fill's outline may be straightened. Its many small holes decide the size of the mesh.
pub(super) const STRAIGHTENING: f64 = 15.0 * UM as f64;
/// Two pours of one net stop this short of each other, with what straightening takes.
const SEAM: f64 = STRAIGHTENING + 2.0 * UM as f64;

/// The fills of `net` on `layer`.
pub(super) fn fills(scene: &Scene, net: NetId, layer: LayerId) -> Vec<Polygon> {
    let own =
        scene.islands.iter().copied().filter(|island| (island.net, island.layer) == (net, layer));
    let thinned: Vec<Cow<Island>> = own.map(without_stacked_spokes).collect();
    let own: Vec<&Island> = thinned.iter().map(Cow::as_ref).collect();
    let pours = own.chunk_by(|a, b| a.pour == b.pour);
    let has_seams = pours.clone().count() > 1;
    let pieces = pours.flat_map(|islands| {
        tracelane_fill::polygons(scene.board, scene.routing, islands[0].pour, islands, Form::Exact)
    });
    let piece = |rings: Vec<Vec<Point>>| {
        Polygon::new(line(&rings[0]), rings[1..].iter().map(|ring| line(ring)).collect())
    };
    let fills: MultiPolygon = pieces.map(piece).collect();
    if !has_seams {
        return fills.simplify(STRAIGHTENING).0;
    }
    let style = BufferStyle::new(SEAM / 2.0).line_join(LineJoin::Bevel);
    fills.simplify(STRAIGHTENING / 2.0).buffer_with_style(style).simplify(STRAIGHTENING).0
}

/// The spokes of stacked pads add nothing, but each would cross all the others.
fn without_stacked_spokes(island: &Island) -> Cow<'_, Island> {
    let mut seen = HashSet::new();
    let is_new = |spoke: &&Shape| {
        let Rect { min, max } = spoke.bounds();
        seen.insert([min.x, min.y, max.x, max.y].map(|part| part / STRAIGHTENING as Nm))
    };
    let spokes: Vec<Shape> = island.spokes.iter().filter(is_new).cloned().collect();
    if spokes.len() == island.spokes.len() {
        return Cow::Borrowed(island);
    }
    let mut thinned = island.clone();
    thinned.spokes = spokes;
    // Their gaps leave as many tiny edges.
    for ring in thinned.rings.iter_mut() {
        let straight = line(ring).simplify(UM as f64);
        *ring = straight.coords().map(|at| Point::rounded(at.x, at.y)).collect();
    }
    Cow::Owned(thinned)
}

/// Polygons that together cover `shape`, nearly.
pub(super) fn polygons_of(shape: &Shape) -> Vec<Polygon> {
    let radius = shape.radius();
    shape.with_core(|core| match *core {
        [from, to] => vec![stroke(from, to, radius)],
        _ => {
            let rims =
                ring_edges(core).filter(|_| radius > 0).map(|(from, to)| stroke(from, to, radius));
            rims.chain([Polygon::new(line(core), Vec::new())]).collect()
        }
    })
}

pub(super) fn merged(mut polygons: Vec<Polygon>) -> MultiPolygon {
    // Stacked pads add nothing, but each would cross all the others.
    let mut seen = HashSet::new();
    polygons.retain(|polygon| {
        let cell = |at: &Coord| [at.x, at.y].map(|part| (part / STRAIGHTENING) as Nm);
        !polygon.interiors().is_empty()
            || seen.insert(Vec::from_iter(polygon.exterior().coords().map(cell)))
    });
    let all = MultiPolygon::new(polygons).orient(Direction::Default);
    all.union_with_fill_rule(&MultiPolygon::empty(), FillRule::NonZero)
}

fn stroke(from: Point, to: Point, radius: Nm) -> Polygon {
    let heading = libm::atan2((to - from).y as f64, (to - from).x as f64);
    let end = |centre: Point, start: f64| {
        (0..=SIDES_OF_AN_END).map(move |side| {
            let (sin, cos) =
                libm::sincos(start + PI * f64::from(side) / f64::from(SIDES_OF_AN_END));
            centre + Point::rounded(radius as f64 * cos, radius as f64 * sin)
        })
    };
    let ring: Vec<Point> =
        end(to, heading - PI / 2.0).chain(end(from, heading + PI / 2.0)).collect();
    Polygon::new(line(&ring), Vec::new())
}

pub(crate) fn line(ring: &[Point]) -> LineString {
    ring.iter().map(|point| Coord { x: point.x as f64, y: point.y as f64 }).collect()
}

/// The rings of `polygons`, in none of which the first point is repeated.
pub(crate) fn rings(polygons: &MultiPolygon) -> Vec<Vec<Point>> {
    let lines = polygons
        .iter()
        .flat_map(|polygon| [polygon.exterior()].into_iter().chain(polygon.interiors()));
    lines.map(|line| line.coords().skip(1).map(|at| Point::rounded(at.x, at.y)).collect()).collect()
}
