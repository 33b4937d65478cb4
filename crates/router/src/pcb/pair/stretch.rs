//! Pulls a centre line tight, from one gateway or layer change to the next.

use tracelane_board::{LayerId, Point, Rect};
use tracelane_gridless::{Bearings, Style, Surroundings};

use crate::pcb::db::SoftRules;
use crate::pcb::pair_link::drafter::{BEND_SHORTENING, Drafter, Legs};
use crate::pcb::piece::{Aperture, Piece};
use crate::pcb::search::SearchContext;
use crate::pcb::view::BoardView;
use crate::tuning::PAIR_CORNER;

/// The factor on the cost of a bend that the inner track cannot follow.
const SHARP_BEND: f64 = 25.0;

/// The surroundings of one stretch of a centre line.
pub(super) struct Stretch<'a> {
    context: &'a SearchContext<'a>,
    drafter: &'a Drafter<'a>,
    layer: LayerId,
    /// How far to the left the positive track runs.
    left: f64,
    /// Those of the link's gateways and layer changes.
    legs: &'a [&'a Legs],
    /// The trunk, and the trunk with the room that it likes. With each, the pieces that the searched
    /// line is too near, and that the pulled one may be too.
    apertures: [(Aperture, Vec<u32>); 2],
    /// The direction in which it must leave each end.
    leaving: [Point; 2],
    style: Style,
}

impl<'a> Stretch<'a> {
    pub fn new(
        context: &'a SearchContext<'a>,
        drafter: &'a Drafter<'a>,
        (layer, positive_left): (LayerId, bool),
        legs: &'a [&'a Legs],
        line: &[Point],
        leaving: [Point; 2],
    ) -> Self {
        let pitch = context.grid.natural_pitch as f64;
        let style =
            Style { bearings: Bearings::Diagonal, corner: PAIR_CORNER * pitch, tiny: pitch };
        let apertures = [drafter.trunk(layer), drafter.roomy_trunk(layer)].map(|aperture| {
            let mut overlapped = Vec::new();
            for two in line.windows(2) {
                let piece = Piece::new(&context.view.board.rules, aperture, two[0], two[1]);
                context
                    .view
                    .copper
                    .routed_against(context.job.id, piece, |routed| overlapped.push(routed.id));
            }
            (aperture, overlapped)
        });
        let left = drafter.positive_offset(layer, positive_left);
        Self { context, drafter, layer, left, legs, apertures, leaving, style }
    }

    pub fn pulled(&self, mut line: Vec<Point>) -> Vec<Point> {
        for _ in 0..2 {
            let Some(tighter) = self.style.pull_tight(self, &line) else { break };
            line = tighter;
        }
        line
    }

    fn passes_own_legs(&self, from: Point, to: Point) -> bool {
        let aside =
            Point::new(from.y - to.y, to.x - from.x).scaled(self.left / from.distance(to).max(1.0));
        let mut near =
            self.legs.iter().filter(|legs| legs.bounds.intersects(Rect::spanning(from, to)));
        near.all(|legs| self.drafter.passes(legs, [from, to], aside, self.layer))
    }
}

impl Surroundings for Stretch<'_> {
    fn is_clear(&self, from: Point, to: Point) -> bool {
        let BoardView { board, copper, .. } = *self.context.view;
        let piece = |aperture: Aperture| Piece::new(&board.rules, aperture, from, to);
        let keeps_its_distance = |(aperture, overlapped): &(Aperture, Vec<u32>)| {
            let mut is_clear = true;
            copper.routed_against(self.context.job.id, piece(*aperture), |routed| {
                is_clear &= overlapped.contains(&routed.id)
            });
            is_clear
        };
        copper.fixed_against(piece(self.apertures[0].0), SoftRules::Relaxed).next().is_none()
            && self.apertures.iter().all(keeps_its_distance)
            && self.passes_own_legs(from, to)
    }

    fn cost(&self, from: Point, to: Point) -> f64 {
        // Between two bends that are so near, the inner track would run backwards.
        let length = from.distance(to);
        let is_short = length < 1.1 * BEND_SHORTENING * self.left.abs();
        let surcharge = self.context.view.surcharges.along(
            self.context.job.payer(self.layer.0),
            self.layer.0,
            from,
            to,
        );
        length + surcharge + if is_short { SHARP_BEND * self.style.corner } else { 0.0 }
    }

    fn end_cost(&self, side: usize, ray: Point) -> f64 {
        // The corner at a gateway cannot be chamfered afterwards.
        let cost = self.style.turn_cost(self.leaving[side], ray);
        if cost > self.style.corner { SHARP_BEND * cost } else { cost }
    }
}
