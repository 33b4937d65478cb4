//! Turns a route's links into wires and vias, and adds the patches that the rules ask for.

use tracelane_board::{LayerId, NetId, Nm, Point, Rect, Routing, Track, Via};
use tracelane_check::chip::{Piece, Role, connected_pieces, covered_area, metal_breaches};
use tracelane_check::meeting_pairs;

use super::grid::{Grid, UP, by_axis};
use super::shadow::Placed;
use super::store::Store;
use super::taps::{Inspector, Terminal};
use super::tree::Link;

/// A patch can leave a notch of its own, but seldom twice over.
const PATCH_ROUNDS: usize = 3;

/// The copper of one link.
pub(super) fn draw_link(
    grid: &Grid,
    net: NetId,
    terminals: &[Terminal],
    link: Link,
    routing: &mut Routing,
) {
    let Link::Step(spot, way) = link else {
        return link.tap(terminals).into_iter().for_each(|tap| tap.draw(grid, net, routing));
    };
    let (net, plane, from) = (Some(net), grid.plane(spot), grid.point(spot));
    if usize::from(way) == UP {
        routing.vias.push(Via { net, at: from, style: plane.vias[0].style, locked: false });
    } else {
        let (layer, to) = (LayerId(spot.layer), grid.point(grid.beyond(spot, way.into())));
        routing.tracks.push(Track {
            net,
            layer,
            from,
            to,
            width: plane.metal.width,
            locked: false,
        });
    }
}

/// The rectangles of new copper.
pub(super) fn pieces_of<'a>(
    grid: &'a Grid,
    routing: &'a Routing,
) -> impl Iterator<Item = Placed> + 'a {
    let placed = |layer: LayerId, is_cut, rect, net| Placed {
        layer: layer.0,
        is_cut,
        piece: Piece { rect, net, role: Role::Wiring },
    };
    let tracks =
        routing.tracks.iter().map(move |track| placed(track.layer, false, track.rect(), track.net));
    tracks.chain(routing.vias.iter().flat_map(move |via| {
        let shapes = &grid.technology.vias[via.style.0 as usize];
        [(&shapes.metal, false), (&shapes.cuts, true)].into_iter().flat_map(
            move |(rects, is_cut)| {
                rects
                    .iter()
                    .map(move |&(layer, rect)| placed(layer, is_cut, rect.shifted(via.at), via.net))
            },
        )
    }))
}

/// All the copper of a route.
pub(super) fn draw(
    store: &Store,
    net: NetId,
    terminals: &[Terminal],
    links: &[Link],
    inspector: &mut Inspector,
) -> Routing {
    let mut routing = Routing::default();
    links.iter().for_each(|&link| draw_link(store.grid, net, terminals, link, &mut routing));
    join_straight_runs(&mut routing.tracks);
    routing.vias.sort_unstable_by_key(|via| (via.at, via.style));
    routing.vias.dedup();

    let mut metal: Vec<Placed> =
        pieces_of(store.grid, &routing).filter(|placed| !placed.is_cut).collect();
    let wired = metal.len();
    metal.extend(terminals.iter().flat_map(|terminal| &terminal.shapes));
    let mut layers: Vec<u8> = metal[..wired].iter().map(|placed| placed.layer).collect();
    layers.sort_unstable();
    layers.dedup();
    for layer in layers {
        let pieces: Vec<Piece> = metal
            .iter()
            .filter(|placed| placed.layer == layer)
            .map(|placed| placed.piece)
            .collect();
        let before = pieces.len();
        let mut patcher = Patcher { store, net, layer, pieces };
        patcher.fill_notches(0);
        let filled = patcher.pieces.len();
        patcher.enlarge_small_shapes(inspector);
        patcher.fill_notches(filled);
        let patches = patcher.pieces[before..].iter();
        routing
            .tracks
            .extend(patches.map(|patch| Track::filling(patch.rect, Some(net), LayerId(layer))));
    }
    routing
}

fn join_straight_runs(tracks: &mut Vec<Track>) {
    for track in tracks.iter_mut() {
        (track.from, track.to) = (track.from.min(track.to), track.from.max(track.to));
    }
    let line = |track: &Track| {
        let level = track.from.y == track.to.y;
        (track.layer, level, if level { track.from.y } else { track.from.x })
    };
    tracks.sort_unstable_by_key(|track| (line(track), track.from, track.to));
    tracks.dedup_by(|next, run| {
        let joins = line(next) == line(run) && next.from <= run.to;
        if joins {
            run.to = run.to.max(next.to);
        }
        joins
    });
}

/// One net's metal on one layer. Patches are added at the end.
struct Patcher<'a, 'b> {
    store: &'a Store<'b>,
    net: NetId,
    layer: u8,
    pieces: Vec<Piece>,
}

impl Patcher<'_, '_> {
    fn patch(&self, rect: Rect) -> Piece {
        Piece { rect, net: Some(self.net), role: Role::Wiring }
    }

    /// Fills the gaps that are too narrow beside the pieces from `first` on.
    fn fill_notches(&mut self, mut first: usize) {
        let metal = self.store.grid.planes[usize::from(self.layer)].metal;
        let mut near = Vec::new();
        for _ in 0..PATCH_ROUNDS {
            let end = self.pieces.len();
            if first == end {
                return;
            }
            let halos: Vec<Rect> = self.pieces.iter().map(|piece| piece.halo(metal)).collect();
            let mut pairs = Vec::new();
            meeting_pairs(&halos, |a, b| pairs.extend([(a, b), (b, a)]));
            pairs.retain(|&(place, _)| place >= first && self.pieces[place].role == Role::Wiring);
            pairs.sort_unstable();
            for neighbours in pairs.chunk_by(|a, b| a.0 == b.0) {
                let piece = self.pieces[neighbours[0].0];
                near.clear();
                near.extend(neighbours.iter().map(|&(_, other)| self.pieces[other]).chain([piece]));
                metal_breaches(metal, &piece, &near, |other, breach| {
                    let bridge = self.bridge(piece.rect, near[other].rect, breach.gap, metal.width);
                    if !self.pieces[end..].iter().any(|known| known.rect.covers(bridge)) {
                        self.pieces.push(self.patch(bridge));
                    }
                });
            }
            first = end;
        }
    }

    /// The gap between `a` and `b`, widened within their hull until it is as wide as a wire.
    fn bridge(&self, a: Rect, b: Rect, gap: Rect, width: Nm) -> Rect {
        let shared = [0, 1].map(|axis| {
            let of = |point: Point| by_axis(point)[axis];
            of(a.max).min(of(b.max)) - of(a.min).max(of(b.min))
        });
        let [x, y] = [0, 1].map(|axis| match (shared[axis] > 0, shared[1 - axis] > 0) {
            (true, _) => (width - shared[axis]).max(0),
            (false, true) => 0,
            (false, false) => width,
        });
        let wide = Rect { min: gap.min - Point::new(x, y), max: gap.max + Point::new(x, y) };
        self.snapped(wide.intersection(a.union(b)).unwrap_or(gap))
    }

    fn snapped(&self, rect: Rect) -> Rect {
        let down = |value: Nm| self.store.grid.snapped(value);
        Rect {
            min: Point::new(down(rect.min.x), down(rect.min.y)),
            max: Point::new(-down(-rect.max.x), -down(-rect.max.y)),
        }
    }

    /// Lengthens each shape that is below the minimum area along its track, towards the freer side.
    fn enlarge_small_shapes(&mut self, inspector: &mut Inspector) {
        let grid = self.store.grid;
        let plane = &grid.planes[usize::from(self.layer)];
        if plane.metal.min_area == 0 {
            return;
        }
        let rects: Vec<Rect> = self.pieces.iter().map(|piece| piece.rect).collect();
        for members in connected_pieces(&rects) {
            if members.iter().any(|&member| self.pieces[member].role != Role::Wiring) {
                continue;
            }
            let shape: Vec<Rect> = members.iter().map(|&member| rects[member]).collect();
            let lacking = plane.metal.min_area - covered_area(&shape, plane.metal.min_area);
            if lacking == 0 {
                continue;
            }
            let tries = [0.5, 0.0, 1.0, 0.25, 0.75].map(|share| self.tails(&shape, lacking, share));
            let mut is_free = |tails: &[Placed], counts: fn(&Piece) -> bool| {
                tails.iter().all(|tail| {
                    grid.die.contains(tail.piece.rect.centre())
                        && !inspector
                            .piece_clashes(self.store, tail, tails, |other, _| counts(other))
                })
            };
            let free = (tries.iter().find(|tails| is_free(tails, |_| true))).or_else(|| {
                tries.iter().find(|tails| is_free(tails, |other| other.role != Role::Wiring))
            });
            self.pieces.extend(free.unwrap_or(&tries[0]).iter().map(|tail| tail.piece));
        }
    }

    /// Patches on the two ends of `shape` that add `area`, a `share` of it at the lower end.
    fn tails(&self, shape: &[Rect], area: i64, share: f64) -> Vec<Placed> {
        let plane = &self.store.grid.planes[usize::from(self.layer)];
        let (along, width) = (plane.along(), plane.metal.width);
        let length = (area + width - 1) / width;
        let lower = (length as f64 * share) as Nm;
        let point = |ahead: Nm, aside: Nm| {
            if along == 0 { Point::new(ahead, aside) } else { Point::new(aside, ahead) }
        };
        let first = shape.iter().map(|rect| (by_axis(rect.min)[along], rect.centre())).min();
        let last = shape.iter().map(|rect| (by_axis(rect.max)[along], rect.centre())).max();
        let ends =
            [(first, -lower), (last, length - lower)].into_iter().filter(|&(_, reach)| reach != 0);
        let tails = ends.filter_map(|(end, reach)| {
            let (edge, middle) = end?;
            let side = by_axis(middle)[1 - along] - width / 2;
            let rect = Rect::spanning(
                point(edge - reach.signum() * width, side),
                point(edge + reach, side + width),
            );
            Some(Placed { layer: self.layer, is_cut: false, piece: self.patch(self.snapped(rect)) })
        });
        tails.collect()
    }
}
