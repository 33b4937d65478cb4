//! Pin access: the exact ways from a terminal's metal onto the grid.
//!
//! A tap is a via up from the pin, a short wire, or both. Vias are tried where tracks cross, then
//! off the grid along a track, then beside one, until the pin has enough that break no rule.

use tracelane_board::{LayerId, NetId, Nm, PadId, Point, Rect, Routing, Track, Via, ViaStyleId};
use tracelane_check::FaultKind;
use tracelane_check::chip::{Piece, Role, cut_breach, metal_breaches};
use tracelane_maze::Cost;

use super::grid::{Grid, Spot, ViaChoice, by_axis, girth};
use super::shadow::Placed;
use super::store::Store;
use super::tuning::{ENOUGH_TAPS, MOST_TAPS, MOST_VIA_STYLES, PLAIN, WRONG_WAY};
use super::wiring::pieces_of;

/// Fixed metal that is one conductor: a pin, with any wiring that it already has.
pub(super) struct Terminal {
    pub pads: Vec<PadId>,
    pub shapes: Vec<Placed>,
    pub taps: Vec<Tap>,
    /// Whether `taps` holds all that can be found.
    pub is_exhausted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tap {
    /// Where it joins the grid.
    pub spot: Spot,
    /// Where it leaves the terminal.
    pub from: Point,
    /// The via at `from`, if the terminal is a layer below `spot`.
    pub via: Option<ViaStyleId>,
    /// How often nets have fought over it.
    pub history: u8,
}

impl Tap {
    /// Adds its copper: the via, a wire across to the track, and a wire along it.
    pub fn draw(&self, grid: &Grid, net: NetId, routing: &mut Routing) {
        let (net, to, metal) = (Some(net), grid.point(self.spot), grid.plane(self.spot).metal);
        routing.vias.extend(self.via.map(|style| Via { net, at: self.from, style, locked: false }));
        let corner = if metal.horizontal {
            Point::new(self.from.x, to.y)
        } else {
            Point::new(to.x, self.from.y)
        };
        let legs = [(self.from, corner), (corner, to)].into_iter().filter(|(from, to)| from != to);
        let (layer, width) = (LayerId(self.spot.layer), metal.width);
        routing.tracks.extend(legs.map(|(from, to)| Track {
            net,
            layer,
            from,
            to,
            width,
            locked: false,
        }));
    }

    pub fn cost(&self, grid: &Grid) -> Cost {
        let offset =
            by_axis(grid.point(self.spot) - self.from).map(|length| grid.cost_of(length.abs()));
        let along = grid.plane(self.spot).along();
        offset[along]
            + offset[1 - along] * WRONG_WAY / PLAIN
            + self.via.map_or(0, |_| grid.via_cost)
    }
}

/// Tests candidate metal against what is on the chip, reusing its lists from one test to the next.
#[derive(Default)]
pub(super) struct Inspector {
    routing: Routing,
    pieces: Vec<Placed>,
    near: Vec<Piece>,
}

impl Inspector {
    /// Whether `tap` is too close to a piece that `counts`. The tap's own notches can be filled.
    pub fn clashes(
        &mut self,
        store: &Store,
        net: NetId,
        tap: &Tap,
        counts: impl Fn(&Piece, FaultKind) -> bool,
    ) -> bool {
        self.routing.tracks.clear();
        self.routing.vias.clear();
        tap.draw(store.grid, net, &mut self.routing);
        let mut pieces = std::mem::take(&mut self.pieces);
        pieces.clear();
        pieces.extend(pieces_of(store.grid, &self.routing));
        let clashes =
            pieces.iter().any(|placed| self.piece_clashes(store, placed, &pieces, &counts));
        self.pieces = pieces;
        clashes
    }

    /// The same for one piece, among `own` in place of the wiring that its net has in the store.
    pub fn piece_clashes(
        &mut self,
        store: &Store,
        placed: &Placed,
        own: &[Placed],
        counts: impl Fn(&Piece, FaultKind) -> bool,
    ) -> bool {
        let (near, Placed { layer, is_cut, piece }) = (&mut self.near, *placed);
        near.clear();
        store.for_near(layer, is_cut, placed.halo(store.grid), |other| {
            near.extend(
                Some(*other).filter(|other| other.role != Role::Wiring || other.net != piece.net),
            );
        });
        let (metal, stored) = (store.grid.planes[usize::from(layer)].metal, near.len());
        if !near.iter().any(|other| counts(other, FaultKind::Clearance)) {
            return false;
        }
        if is_cut {
            return near.iter().any(|cut| {
                cut_breach(metal, &piece, cut).is_some_and(|breach| counts(cut, breach.kind))
            });
        }
        near.extend(
            own.iter().filter(|own| (own.layer, own.is_cut) == (layer, false)).map(|own| own.piece),
        );
        let mut clashes = false;
        metal_breaches(metal, &piece, near, |other, breach| {
            clashes |= other < stored && counts(&near[other], breach.kind)
        });
        clashes
    }
}

impl Terminal {
    /// A terminal with its best few taps, or with all if it has no good one.
    pub fn new(
        store: &Store,
        net: NetId,
        pads: Vec<PadId>,
        shapes: Vec<Placed>,
        inspector: &mut Inspector,
    ) -> Self {
        let taps = Finder { store, net, inspector, exhaustive: false }.taps(&shapes);
        let mut terminal = Self { pads, shapes, taps, is_exhausted: false };
        if terminal.taps.iter().all(|tap| tap.spot.layer == 0) {
            terminal.exhaust(store, net, inspector);
        }
        terminal
    }

    /// Adds the taps that lie further off the tracks, or use other vias, after those that it has.
    pub fn exhaust(&mut self, store: &Store, net: NetId, inspector: &mut Inspector) {
        if !std::mem::replace(&mut self.is_exhausted, true) {
            let mut more = Finder { store, net, inspector, exhaustive: true }.taps(&self.shapes);
            more.retain(|tap| self.taps.iter().all(|known| Tap { history: 0, ..*known } != *tap));
            self.taps.append(&mut more);
        }
    }
}

/// At most `most` of `items`, evenly spread, the first and last among them.
fn thinned<T: Copy>(items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() <= most {
        return items;
    }
    (0..most).map(|index| items[index * (items.len() - 1) / (most - 1)]).collect()
}

struct Finder<'a, 'b> {
    store: &'a Store<'b>,
    net: NetId,
    inspector: &'a mut Inspector,
    /// Whether to try every place and via, and to accept a notch beside the pin for filling.
    exhaustive: bool,
}

impl Finder<'_, '_> {
    fn taps(&mut self, shapes: &[Placed]) -> Vec<Tap> {
        let mut taps = self.via_taps(shapes);
        let level: Vec<_> = shapes.iter().flat_map(|shape| self.level_taps(shape)).collect();
        taps.extend(thinned(level, 2 * self.most()));
        taps.sort_by_key(|tap| (tap.spot, tap.from));
        taps.dedup();
        taps
    }

    fn most(&self) -> usize {
        if self.exhaustive { 4 * MOST_TAPS } else { MOST_TAPS }
    }

    fn is_legal(&mut self, tap: &Tap) -> bool {
        let (net, exhaustive) = (self.net, self.exhaustive);
        !self.inspector.clashes(self.store, net, tap, |other, kind| {
            let is_notch =
                other.net == Some(net) && matches!(kind, FaultKind::Notch | FaultKind::EndOfLine);
            other.role != Role::Wiring && !(exhaustive && is_notch)
        })
    }

    fn via_taps(&mut self, shapes: &[Placed]) -> Vec<Tap> {
        let grid = self.store.grid;
        let (mut taps, most) = (Vec::new(), self.most());
        for [off_across, off_along] in [[false, false], [false, true], [true, false], [true, true]]
        {
            let mut places = Vec::new();
            for shape in shapes {
                let layer = usize::from(shape.layer);
                let Some(via) = grid.planes[layer].vias.first() else { continue };
                let along = grid.planes[layer + 1].along();
                let [xs, ys] = [0, 1].map(|axis| {
                    self.coordinates(
                        shape,
                        via,
                        axis,
                        if axis == along { off_along } else { off_across },
                    )
                });
                places.extend(
                    xs.iter()
                        .flat_map(|&x| ys.iter().map(move |&y| (shape.layer, Point::new(x, y)))),
                );
            }
            places.sort_unstable();
            places.dedup();
            let found = thinned(places, 4 * most)
                .into_iter()
                .flat_map(|(layer, at)| self.taps_at(shapes, layer, at));
            taps.extend(thinned(found.collect(), most));
            if taps.len() >= ENOUGH_TAPS && !self.exhaustive {
                break;
            }
        }
        taps
    }

    /// Where to try a via along one axis: on the next layer's lines, or else where its cut, or its
    /// metal, just fits on the shape.
    fn coordinates(&self, shape: &Placed, via: &ViaChoice, axis: usize, off_grid: bool) -> Vec<Nm> {
        let grid = self.store.grid;
        let lines = &grid.planes[usize::from(shape.layer) + 1].axes[axis];
        let [low, high] =
            [shape.piece.rect.min, shape.piece.rect.max].map(|corner| by_axis(corner)[axis]);
        if !off_grid {
            return thinned(lines.at[lines.around(low, high, 0)].to_vec(), MOST_TAPS);
        }
        let snap = grid.technology.grid;
        let fitting = [via.cut, via.below]
            .into_iter()
            .flat_map(|part| [low - by_axis(part.min)[axis], high - by_axis(part.max)[axis]]);
        // On a narrow shape the ends are no real choice beside the middle.
        let fitting = fitting.filter(|_| self.exhaustive || high - low > grid.pitch);
        let mut found: Vec<Nm> =
            fitting.chain([low.midpoint(high)]).map(|at| at.div_euclid(snap) * snap).collect();
        found.retain(|at| (low..=high).contains(at) && lines.around(*at, *at, 0).is_empty());
        found
    }

    /// The taps from a via at `at` to the nodes around it, with the slimmest vias that are legal.
    fn taps_at(&mut self, shapes: &[Placed], layer: u8, at: Point) -> Vec<Tap> {
        let grid = self.store.grid;
        let above = &grid.planes[usize::from(layer) + 1];
        let overhang = |via: &ViaChoice| {
            let (pad, area) = (via.below.shifted(at), |rect: Rect| rect.width() * rect.height());
            let on_pin = shapes
                .iter()
                .filter(|shape| shape.layer == layer)
                .filter_map(|shape| shape.piece.rect.intersection(pad));
            area(pad) - on_pin.map(area).max().unwrap_or(0)
        };
        let mut vias = grid.planes[usize::from(layer)].vias.clone();
        vias.sort_by_cached_key(|via| (girth(via.above, above.metal), overhang(via)));
        let [columns, rows] = [(0, at.x), (1, at.y)].map(|(axis, at)| {
            let on_line = above.axes[axis].around(at, at, 0);
            if on_line.is_empty() { above.axes[axis].around(at, at, 1) } else { on_line }
        });
        let spots = columns.flat_map(|x| {
            rows.clone().map(move |y| Spot { layer: layer + 1, at: [x as u32, y as u32] })
        });
        let styles = if self.exhaustive { MOST_VIA_STYLES } else { 1 };
        let mut taps = Vec::new();
        for spot in spots {
            let tries =
                vias.iter().map(|via| Tap { spot, from: at, via: Some(via.style), history: 0 });
            taps.extend(tries.filter(|tap| self.is_legal(tap)).take(styles));
        }
        taps
    }

    /// The nodes on a shape's own layer that lie on it, and perhaps wires to those around it.
    fn level_taps(&mut self, shape: &Placed) -> Vec<Tap> {
        // Pins on the lowest layer are mostly left upwards, so wires that reach out are little gain.
        let reaches_out = self.exhaustive || shape.layer > 0;
        let (grid, rect) = (self.store.grid, shape.piece.rect);
        let plane = &grid.planes[usize::from(shape.layer)];
        if !plane.takes_wires() && shape.layer == 0 {
            return Vec::new();
        }
        let (half, snap) = (plane.metal.width / 2, grid.technology.grid);
        // For each line near the shape, the nearest coordinate at which a wire lies well on it.
        let [columns, rows] = [0, 1].map(|axis| {
            let (low, high) = (by_axis(rect.min)[axis], by_axis(rect.max)[axis]);
            let inset = half.min((high - low) / 2);
            let extra = if !reaches_out {
                0
            } else if axis == plane.along() {
                2
            } else {
                1
            };
            let lines = thinned(plane.axes[axis].around(low, high, extra).collect(), MOST_TAPS);
            let foot = |at: Nm| {
                let on_shape = at.clamp(low + inset, high - inset);
                if on_shape == at || !reaches_out { at } else { on_shape.div_euclid(snap) * snap }
            };
            lines
                .into_iter()
                .map(|line| (line as u32, foot(plane.axes[axis].at[line])))
                .collect::<Vec<_>>()
        });
        let taps = columns.iter().flat_map(|&(column, x)| {
            rows.iter().map(move |&(row, y)| Tap {
                spot: Spot { layer: shape.layer, at: [column, row] },
                from: Point::new(x, y),
                via: None,
                history: 0,
            })
        });
        taps.filter(|tap| rect.contains(tap.from) && self.is_legal(tap)).collect()
    }
}
