//! Adds the metal that the rules ask for beside a net's wires and vias: it fills notches, widens
//! necks, and lengthens short pieces and line ends.

use tracelane_board::manhattan::{area_of, covered_area, is_covered, touching_pairs, transposed};
use tracelane_board::{LayerId, Metal, NetId, Nm, Point, Rect};
use tracelane_check::FaultKind;
use tracelane_check::chip::{Flaw, Merger, Piece, Role, Shapes, flaws, metal_breaches};

use super::checker::Checker;
use super::grid::by_axis;
use super::store::Store;

/// A patch can leave a notch or a flaw of its own, but seldom many times over.
const PATCH_ROUNDS: usize = 6;
/// A line end is lengthened by at most this many half widths to clear the ends beside it.
const MOST_EXTENSION: Nm = 10;

/// Lists that are reused from one net to the next.
#[derive(Default)]
pub(super) struct PatchTools {
    pub checker: Checker,
    merger: Merger,
    shapes: Shapes,
    /// What the wiring of the last layer that was patched comes to.
    pub merged: Vec<Piece>,
}

/// One net's metal on one layer. Patches are added at the end.
pub(super) struct Patcher<'a, 'b> {
    pub store: &'a Store<'b>,
    pub tools: &'a mut PatchTools,
    pub net: NetId,
    pub layer: u8,
    pub pieces: &'a mut Vec<Piece>,
}

impl<'b> Patcher<'_, 'b> {
    /// Adds the patches, if it `may`, and returns the flaws that are left.
    pub fn patch_all(&mut self, may: bool) -> Vec<Flaw> {
        let (mut shapes, mut left) = (std::mem::take(&mut self.tools.shapes), Vec::new());
        for rounds_left in (0..=if may { PATCH_ROUNDS } else { 0 }).rev() {
            let (first_new, PatchTools { merger, merged, .. }) =
                (self.pieces.len(), &mut *self.tools);
            merged.clear();
            merger.merge_all(self.pieces, &mut shapes, merged);
            left.clear();
            if merged.is_empty() {
                break;
            } else if rounds_left > 0 && self.fill_notches() {
                continue;
            }
            for shape in shapes.iter() {
                let found = flaws(self.metal(), shape);
                match found.first() {
                    _ if rounds_left == 0 => {}
                    Some(_) => found.iter().for_each(|flaw| self.mend(shape, flaw, found.len())),
                    None => self.extend_ends(shape),
                }
                left.extend(found);
            }
            if self.pieces.len() == first_new {
                break;
            }
        }
        self.tools.shapes = shapes;
        left
    }

    /// The same with the pins rounded inwards, if any was rounded at all: to abut one would leave a slit.
    pub fn patch_rounded_pins(&mut self, may: bool) -> Vec<Flaw> {
        let technology = self.store.grid.technology;
        let is_rounded = |piece: &Piece| {
            piece.role == Role::Fixed && technology.inner_rects.contains_key(&piece.rect)
        };
        if !self.pieces.iter().any(is_rounded) {
            return Vec::new();
        }
        let outer = self.pieces.clone();
        for pin in self.pieces.iter_mut().filter(|piece| is_rounded(piece)) {
            pin.rect = technology.inner_rect(pin.rect);
        }
        let left = self.patch_all(may);
        self.pieces[..outer.len()].copy_from_slice(&outer);
        left
    }

    fn metal(&self) -> &'b Metal {
        &self.store.grid.layers[usize::from(self.layer)].patch_rules
    }

    /// A piece that holds `rect` and lies on the manufacturing grid.
    fn patch(&self, rect: Rect) -> Piece {
        let grid = self.store.grid;
        let snapped = grid.snapped_outwards(rect);
        Piece::wiring(grid.technology, Some(self.net), (LayerId(self.layer), false, snapped))
    }

    /// Fills the gaps that are too narrow beside the merged wiring, and says whether there were any.
    fn fill_notches(&mut self) -> bool {
        let (metal, end, merged) = (self.metal(), self.pieces.len(), &self.tools.merged);
        let pins = self.pieces.iter().filter(|piece| piece.role != Role::Wiring);
        if merged.len() + pins.clone().count() == 1 {
            return false;
        }
        let all: Vec<Piece> = merged.iter().chain(pins).copied().collect();
        let halos: Vec<Rect> = all.iter().map(|piece| piece.halo(metal)).collect();
        let (mut pairs, mut near) = (Vec::new(), Vec::new());
        touching_pairs(&halos, |a, b| {
            pairs.extend([(a, b), (b, a)].into_iter().filter(|pair| pair.0 < merged.len()))
        });
        pairs.sort_unstable();
        for neighbours in pairs.chunk_by(|a, b| a.0 == b.0) {
            let piece = all[neighbours[0].0];
            near.clear();
            near.extend(neighbours.iter().map(|&(_, other)| all[other]).chain([piece]));
            metal_breaches(metal, &piece, &near, |other, breach| {
                let bridge =
                    self.patch(bridge(piece.rect, near[other].rect, breach.gap, metal.width));
                let is_in_line = bridge.width() > 0
                    && self.along_x(piece.rect.union(near[other].rect)).height() == metal.width;
                let is_known =
                    self.pieces[end..].iter().any(|known| known.rect.covers(bridge.rect));
                if !is_known && (is_in_line || metal.allows_jogs()) {
                    self.pieces.push(bridge);
                }
            });
        }
        self.pieces.len() > end
    }

    /// `rect` turned so that the preferred direction is along x, or turned back.
    fn along_x(&self, rect: Rect) -> Rect {
        if self.metal().horizontal { rect } else { transposed(rect) }
    }

    /// Adds the patches that mend `flaw`, which is one of `count` in `shape`, and are least in the
    /// way.
    fn mend(&mut self, shape: &[Piece], flaw: &Flaw, count: usize) {
        let tries: Vec<Vec<Piece>> = if flaw.kind == FaultKind::MinArea {
            [0.5, 0.0, 1.0, 0.25, 0.75].map(|share| self.tails(shape, share)).to_vec()
        } else {
            let patches = self.fillers(shape, flaw).into_iter().map(|rect| self.patch(rect));
            let helps =
                |patch: &Piece| flaws(self.metal(), &[shape, &[*patch]].concat()).len() < count;
            patches.filter(helps).map(|patch| vec![patch]).collect()
        };
        let fixed = |other: &Piece, _| other.role != Role::Wiring;
        let free = tries.iter().find(|patches| self.is_free(shape, patches, |_, _| true));
        let chosen =
            free.or_else(|| tries.iter().find(|patches| self.is_free(shape, patches, fixed)));
        self.pieces.extend(chosen.or(tries.first()).into_iter().flatten());
    }

    /// Whether `patches` on `shape` are on the die, and clear of all that `counts`.
    fn is_free(
        &mut self,
        shape: &[Piece],
        patches: &[Piece],
        counts: impl Fn(&Piece, FaultKind) -> bool,
    ) -> bool {
        // A notch in the net's own wiring is filled in its turn.
        let net = Some(self.net);
        let counts = |other: &Piece, kind| {
            (other.net, other.role) != (net, Role::Wiring) && counts(other, kind)
        };
        let (store, new) = (self.store, patches.iter().copied());
        patches.iter().all(|patch| store.grid.die.covers(patch.rect))
            && !self.tools.checker.metal_clashes(store, self.layer, new, shape, counts)
    }

    /// Rectangles that may mend a neck, a hole or a step, the smallest first.
    fn fillers(&self, shape: &[Piece], flaw: &Flaw) -> Vec<Rect> {
        let Rect { min, max } = flaw.place;
        let least = match flaw.kind {
            FaultKind::MinWidth | FaultKind::MinStep => flaw.required,
            FaultKind::MaxWidth => return Vec::new(),
            _ => return vec![flaw.place],
        };
        let spans = |low: Nm, high: Nm| {
            [
                (low, high),
                (low, high.max(low + least)),
                (low.min(high - least), high),
                (low - least, high),
                (low, high + least),
            ]
        };
        let mut fillers = Vec::new();
        for (left, right) in spans(min.x, max.x) {
            fillers.extend(spans(min.y, max.y).map(|(bottom, top)| {
                Rect::spanning(Point::new(left, bottom), Point::new(right, top))
            }));
        }
        // A via's pad that stands a little out of its wire is grown until the step is long enough.
        let pads = shape
            .iter()
            .filter(|piece| piece.role == Role::Wiring && flaw.kind == FaultKind::MinStep);
        for pad in pads.map(|piece| piece.rect).filter(|rect| rect.intersects(flaw.place)) {
            let by = least - flaw.actual;
            fillers.extend(
                [Point::new(by, 0), Point::new(0, by)]
                    .map(|by| Rect { min: pad.min - by, max: pad.max + by }),
            );
        }
        fillers.retain(|&rect| {
            area_of(rect) > 0 && !is_covered(rect, shape.iter().map(|piece| &piece.rect))
        });
        fillers.sort_unstable_by_key(|&rect| (area_of(rect), rect));
        fillers.dedup();
        fillers
    }

    /// Patches on the two ends of `shape` that bring it up to the least area, a `share` at the
    /// lower end.
    fn tails(&self, shape: &[Piece], share: f64) -> Vec<Piece> {
        let Metal { min_area, width, .. } = *self.metal();
        let rects: Vec<Rect> = shape.iter().map(|piece| piece.rect).collect();
        let length = (min_area - covered_area(&rects, min_area) + width - 1) / width;
        let lower = (length as f64 * share) as Nm;
        [-lower, length - lower].into_iter().filter_map(|reach| self.tail(shape, reach)).collect()
    }

    /// A wire that carries `shape` on along its track: at its lower end if `reach` is negative.
    fn tail(&self, shape: &[Piece], reach: Nm) -> Option<Piece> {
        let (width, rects) =
            (self.metal().width, shape.iter().map(|piece| self.along_x(piece.rect)));
        let (edge, middle) = match reach.signum() {
            0 => None,
            -1 => rects.map(|rect| (rect.min.x, rect.centre().y)).min(),
            _ => rects.map(|rect| (rect.max.x, rect.centre().y)).max(),
        }?;
        let side = middle - width / 2;
        let rect = Rect::spanning(
            Point::new(edge - reach.signum() * width, side),
            Point::new(edge + reach, side + width),
        );
        Some(self.patch(self.along_x(rect)))
    }

    /// Where wires cannot jog, an end that is too near one on the next track is carried on past it.
    fn extend_ends(&mut self, shape: &[Piece]) {
        let metal = self.metal();
        if metal.allows_jogs()
            || metal.end_reach() == 0
            || shape.iter().any(|piece| piece.role != Role::Wiring)
        {
            return;
        }
        for side in [-1, 1] {
            let Some(tip) = self.tail(shape, side) else { continue };
            // The last square of the shape as it is.
            let tip = Piece { rect: tip.rect.intersection(hull(shape)).unwrap_or(tip.rect), ..tip };
            let is_about_ends =
                |_: &Piece, kind| matches!(kind, FaultKind::EndOfLine | FaultKind::CornerSpacing);
            if !self.is_free(shape, &[tip], is_about_ends) {
                let tails = (1..=MOST_EXTENSION)
                    .filter_map(|halves| self.tail(shape, side * halves * metal.width / 2));
                let free = tails
                    .collect::<Vec<_>>()
                    .into_iter()
                    .find(|&tail| self.is_free(shape, &[tail], |_, _| true));
                self.pieces.extend(free);
            }
        }
    }
}

fn hull(shape: &[Piece]) -> Rect {
    shape.iter().map(|piece| piece.rect).reduce(Rect::union).unwrap_or_default()
}

/// The gap between `a` and `b`, widened within their hull until it is as wide as a wire.
fn bridge(a: Rect, b: Rect, gap: Rect, width: Nm) -> Rect {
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
    wide.intersection(a.union(b)).unwrap_or(gap)
}

#[cfg(test)]
mod tests {
    use tracelane_board::manhattan::{ring_area, rings};

    use super::*;
    use crate::Options;
    use crate::chip::grid::Grid;
    use crate::chip::tests::{COUNTER, read};

    #[test]
    fn a_hole_too_small_for_a_wire_is_filled_though_the_lef_allows_it() {
        let board = read(COUNTER);
        let technology = board.technology.as_ref().unwrap();
        let grid = Grid::new(&board, technology, &Options::default());
        let (store, net) = (Store::new(&grid, &[]), NetId(2));
        let holes = |side: Nm| {
            let corners = Rect::at(Point::new(9000, 9000)).grown(side / 2 + 120).corners();
            let wire =
                |from: usize| Rect::spanning(corners[from], corners[(from + 1) % 4]).grown(120);
            let pieces = (0..4)
                .map(|from| Piece::wiring(technology, Some(net), (LayerId(1), false, wire(from))));
            let (tools, pieces) = (&mut PatchTools::default(), &mut pieces.collect());
            let mut patcher = Patcher { store: &store, tools, net, layer: 1, pieces };
            assert_eq!(patcher.patch_all(true), []);
            let metal: Vec<Rect> = patcher.pieces.iter().map(|piece| piece.rect).collect();
            rings(&metal).iter().filter(|ring| ring_area(ring) < 0).count()
        };
        assert_eq!([holes(710), holes(720)], [0, 1]);
    }
}
