//! Holds all the wiring of a chip to the rules, one metal or cut layer at a time.

use std::collections::BTreeSet;

use rayon::prelude::*;
use tracelane_board::geometry::{Area, BoxIndex, ROUNDING};
use tracelane_board::{CutRules, Metal, Nm, Rect, Shape};

use super::cut::cut_breaches;
use super::gap::Breach;
use super::layout::{Layout, Part};
use super::merge::{Merger, Shapes, merged_existing};
use super::metal::metal_breaches;
use super::nets::via_faults;
use super::piece::{Piece, Placed, Role};
use super::shape::flaws;
use crate::{Fault, FaultKind};

/// Fewer pieces than this are not worth handing to another thread.
const PIECES_PER_TASK: usize = 1024;

/// Every rule that the wiring breaks. One pair of things may break several.
pub(crate) fn faults(layout: &Layout) -> Vec<Fault> {
    let (mut faults, of_vias) =
        rayon::join(|| layer_faults(layout, |_| true), || via_faults(layout));
    faults.extend(of_vias);
    let hidden = faults_hidden_by_rounding(layout, &faults);
    faults.extend(hidden);
    faults
}

/// Wiring that only abuts a shape which was rounded outwards leaves a slit, and a neck there is
/// narrower than it seems. So the nets of such shapes are tested again, with those rounded inwards.
fn faults_hidden_by_rounding(layout: &Layout, known: &[Fault]) -> Vec<Fault> {
    let inner_rects = &layout.technology.inner_rects;
    if inner_rects.is_empty() {
        return Vec::new();
    }
    let mut rounded = BTreeSet::new();
    layout.for_each(|_, Placed { layer, piece, .. }| {
        if piece.net.is_some() && inner_rects.contains_key(&piece.rect) {
            rounded.insert((piece.net, layer));
        }
    });
    let mut faults = layer_faults(&Layout { rounds_inwards: true, ..*layout }, |placed| {
        !placed.is_cut && rounded.contains(&(placed.piece.net, placed.layer))
    });
    let known: BTreeSet<_> = known.iter().map(|fault| (fault.thing, fault.other)).collect();
    faults.retain(|fault| !known.contains(&(fault.thing, fault.other)));
    faults
}

/// The faults within each metal and cut layer, among the pieces that are `wanted`.
fn layer_faults(layout: &Layout, wanted: impl Fn(&Placed) -> bool) -> Vec<Fault> {
    let technology = layout.technology;
    let mut parts = vec![[Vec::new(), Vec::new()]; technology.metals.len()];
    layout.for_each(|part, placed| {
        if wanted(&placed) {
            parts[usize::from(placed.layer)][usize::from(placed.is_cut)].push(part);
        }
    });
    let given = match layout.tests_existing {
        true => Vec::new(),
        false => merged_existing(technology, &layout.board.existing),
    };
    let layers = technology.metals.par_iter().zip(parts).enumerate().with_max_len(1);
    let by_layer = layers.flat_map(|(layer, (metal, [wires, cuts]))| {
        let given = given.iter().filter(|placed| usize::from(placed.layer) == layer);
        let given = given.map(|placed| placed.piece).collect();
        let (wires, cuts) = rayon::join(
            || {
                Level::new(layout, wires)
                    .map(|level| [level.off_die(), level.metal_faults(metal, given)].concat())
            },
            || Level::new(layout, cuts).map(|level| level.cut_faults(&metal.cut)),
        );
        [wires, cuts].into_par_iter().flatten().flatten()
    });
    by_layer.collect()
}

/// The pieces of one metal or cut layer, and which part each is. The wiring comes last.
struct Level<'a> {
    layout: &'a Layout<'a>,
    pieces: Vec<Piece>,
    parts: Vec<Part>,
    first_wiring: usize,
}

impl<'a> Level<'a> {
    /// `None` if there is no wiring.
    fn new(layout: &'a Layout, parts: Vec<Part>) -> Option<Self> {
        let first_wiring = parts.partition_point(|part| !layout.is_tested(part.thing));
        (first_wiring < parts.len()).then(|| {
            let pieces = parts
                .par_iter()
                .with_min_len(PIECES_PER_TASK)
                .map(|&part| layout.placed(part).piece);
            Self { layout, pieces: pieces.collect(), parts, first_wiring }
        })
    }

    fn off_die(&self) -> Vec<Fault> {
        let (rings, wiring) = (&self.layout.board.outline, self.first_wiring..self.pieces.len());
        let outline = Area::new(rings);
        let is_box = matches!(&rings[..], [ring] if *ring == outline.bounds.corners());
        let is_off = |&place: &usize| {
            let middle = self.pieces[place].rect.centre();
            let is_plainly_on = rings.is_empty() || is_box && outline.bounds.contains(middle);
            !is_plainly_on && !outline.is_near(&Shape::disc(middle, 0), ROUNDING as Nm)
        };
        wiring
            .filter(is_off)
            .map(|place| self.layout.fault(self.parts[place], FaultKind::OffBoard))
            .collect()
    }

    /// `given` is what the wiring that is not under test makes when it is merged, by net.
    fn metal_faults(&self, metal: &Metal, given: Vec<Piece>) -> Vec<Fault> {
        let mut places: Vec<usize> = (0..self.pieces.len()).collect();
        places.retain(|&place| self.pieces[place].role != Role::Obstruction);
        places.sort_by_key(|&place| self.pieces[place].net);
        let nets = places.par_chunk_by(|&a, &b| self.pieces[a].net == self.pieces[b].net);
        let (merged, faults): (Vec<_>, Vec<_>) = nets
            .filter(|net| net[net.len() - 1] >= self.first_wiring)
            .map_init(Default::default, |(merger, shapes), net| {
                self.merge(metal, net, &given, merger, shapes)
            })
            .unzip();
        let mut added = given;
        let first_tested = self.first_wiring + added.len();
        added.extend(merged.into_iter().flatten());

        // A merged rectangle stands for the part of it that is nearest to the gap.
        let source = |place: usize, gap: Rect| {
            let Some(merged) = place.checked_sub(self.first_wiring).map(|place| added[place])
            else {
                return place;
            };
            let first = places.partition_point(|&own| self.pieces[own].net < merged.net);
            let own = places[first..].iter().take_while(|&&own| self.pieces[own].net == merged.net);
            let inside = own.filter(|&&own| {
                self.pieces[own].role == merged.role
                    && self.pieces[own].rect.intersects(merged.rect)
            });
            *inside
                .min_by_key(|&&own| self.pieces[own].rect.distance(gap) as Nm)
                .unwrap_or(&places[first])
        };
        let all =
            Neighbours { fixed: &self.pieces[..self.first_wiring], added: &added, first_tested };
        let between = all.test(
            |piece| piece.halo(metal),
            |place, near, places, faults| {
                metal_breaches(metal, all.piece(place), near, |other, breach| {
                    let actual = all.piece(place).rect.distance(near[other].rect) as Nm;
                    let sides = [place, places[other]].map(|place| source(place, breach.gap));
                    faults.push(self.fault(sides, breach, actual));
                });
            },
        );
        faults.into_iter().flatten().chain(between).collect()
    }

    /// The merged wiring of the net whose pieces are at `places`, and the faults of its shapes.
    fn merge(
        &self,
        metal: &Metal,
        places: &[usize],
        given: &[Piece],
        merger: &mut Merger,
        shapes: &mut Shapes,
    ) -> (Vec<Piece>, Vec<Fault>) {
        let mut pieces: Vec<Piece> = places.iter().map(|&place| self.pieces[place]).collect();
        let net = pieces[0].net;
        let given = given[given.partition_point(|piece| piece.net < net)..].iter();
        pieces.extend(given.take_while(|piece| piece.net == net));
        let mut merged = Vec::new();
        merger.merge_all(&pieces, shapes, &mut merged);
        let faults = shapes.iter().flat_map(|shape| flaws(metal, shape)).map(|flaw| {
            let blamed =
                pieces[..places.len()].iter().rposition(|piece| piece.rect.intersects(flaw.place));
            let part = self.parts[places[blamed.unwrap_or(places.len() - 1)]];
            Fault {
                place: flaw.place.centre(),
                required: flaw.required,
                actual: flaw.actual,
                ..self.layout.fault(part, flaw.kind)
            }
        });
        (merged, faults.collect())
    }

    fn cut_faults(&self, rules: &CutRules) -> Vec<Fault> {
        let (fixed, added) = self.pieces.split_at(self.first_wiring);
        Neighbours { fixed, added, first_tested: self.first_wiring }.test(
            |cut| cut.cut_halo(rules),
            |place, near, places, faults| {
                let (cut, thing) = (&self.pieces[place], |place: usize| self.parts[place].thing);
                cut_breaches(rules, cut, near, |other, breach| {
                    if thing(places[other]) != thing(place) {
                        let actual = cut.rect.distance(near[other].rect) as Nm;
                        faults.push(self.fault([place, places[other]], breach, actual));
                    }
                });
            },
        )
    }

    /// The later part is the one at fault, so that both sides report the same.
    fn fault(&self, [a, b]: [usize; 2], breach: Breach, actual: Nm) -> Fault {
        let (earlier, later) = (a.min(b), a.max(b));
        Fault {
            other: Some(self.parts[earlier].thing),
            other_net: self.pieces[earlier].net,
            place: breach.gap.centre(),
            required: breach.required,
            actual,
            ..self.layout.fault(self.parts[later], breach.kind)
        }
    }
}

/// Two lists of pieces, numbered as one. The last are under test.
struct Neighbours<'a> {
    fixed: &'a [Piece],
    added: &'a [Piece],
    first_tested: usize,
}

impl Neighbours<'_> {
    fn piece(&self, place: usize) -> &Piece {
        self.fixed.get(place).unwrap_or_else(|| &self.added[place - self.fixed.len()])
    }

    /// Calls `test` with each piece under test, its neighbours, their places, and a list to add to.
    fn test(
        &self,
        halo: impl Fn(&Piece) -> Rect + Sync,
        test: impl Fn(usize, &[Piece], &[usize], &mut Vec<Fault>) + Sync,
    ) -> Vec<Fault> {
        let tested = self.first_tested..self.fixed.len() + self.added.len();
        let halo_at = |place: usize| halo(self.piece(place));
        let Some(extent) = tested.clone().map(halo_at).reduce(Rect::union) else {
            return Vec::new();
        };
        let mut relevant: Vec<usize> = (0..tested.end).collect();
        relevant.retain(|&place| halo_at(place).intersects(extent));
        let index = BoxIndex::new(relevant.iter().map(|&place| halo_at(place)));
        let with_neighbours = |(places, near): &mut (Vec<usize>, Vec<Piece>), place: usize| {
            places.clear();
            index.for_each(halo_at(place), |found| places.push(relevant[found]));
            near.clear();
            near.extend(places.iter().map(|&other| self.piece(other)));
            let mut faults = Vec::new();
            test(place, near, places, &mut faults);
            faults
        };
        let tested = tested.into_par_iter().with_min_len(PIECES_PER_TASK);
        tested.map_init(Default::default, with_neighbours).flatten_iter().collect()
    }
}
