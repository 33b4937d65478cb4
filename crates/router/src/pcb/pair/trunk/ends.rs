//! Where a trunk may start and end, and what the legs from there to the pads cost.

use tracelane_board::{Nm, Point};
use tracelane_maze::{Cost, Node, Reached};

use super::{State, TrunkSearch};
use crate::pcb::grid::VIA_SHEET;
use crate::pcb::pair_link::drafter::{BEND_SHORTENING, along, resolved};
use crate::pcb::pair_link::gateway::Gateway;
use crate::pcb::piece::Piece;
use crate::pcb::route::{Corner, Step, acute_corners};
use crate::pcb::search::PLAIN;
use crate::tuning::{
    HISTORY_TOLL, PAIR_CORNER, PAIR_VIA_FACTOR, SKEW_FACTOR, SMALL_LEG_FACTOR, TILE_WORK,
    UNCOUPLED_FACTOR, VIA_TOLL_LENGTH,
};

impl TrunkSearch<'_> {
    /// The states just ahead of `gateway`, each with what it costs from the pads.
    pub(super) fn entries(&mut self, gateway: &Gateway) -> Vec<(State, Cost)> {
        let grid = self.context.grid;
        let mut entries = Vec::new();
        if !self.layers.contains(gateway.layer) {
            return entries;
        }
        let Some(legs) = self.legs_cost(&gateway.legs.halves) else { return entries };
        for turn in [0, 1, 7] {
            let heading = (gateway.heading + turn) % 8;
            let Some((node, at)) = self.entry_node(gateway, heading) else { continue };
            let stub = self.units(gateway.start.distance(at)) * Cost::from(self.map.toll(node))
                / Cost::from(PLAIN);
            let corner =
                self.units(if turn == 0 { 0.0 } else { PAIR_CORNER * grid.natural_pitch as f64 });
            entries.push((
                State { node, heading, positive_left: gateway.positive_left },
                legs + stub + corner,
            ));
        }
        entries
    }

    /// The nearest node that the centre line can reach from `gateway`, to go on along `heading`.
    fn entry_node(&mut self, gateway: &Gateway, heading: usize) -> Option<(Node, Point)> {
        let (grid, offset) =
            (self.context.grid, self.drafter.sections[gateway.layer.index()].offset);
        let half_step = grid.pitch as f64 / 2.0;
        let bend = if heading == gateway.heading { 0.0 } else { BEND_SHORTENING * offset };
        let aim = gateway.at
            + along(gateway.heading, half_step, 0.0)
            + along(heading, half_step + bend, 0.0)
            - grid.area.min;
        let [column, row] = [aim.x, aim.y].map(|offset| offset.div_euclid(grid.pitch) as i32);
        let reachable = [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().filter_map(|(right, up)| {
            let node = self.node_at((column + right, row + up), gateway.layer)?;
            let at = self.map.position(&grid, node);
            gateway.elbow(at, heading, offset)?;
            let aside = resolved(heading, at - gateway.at).1.abs() as Nm;
            Some((self.map.toll(node), aside, node, at))
        });
        reachable.min().map(|(.., node, at)| (node, at))
    }

    /// The cheapest gateway that `path` leads into without having crossed its legs, and its cost
    /// with that of the skew.
    pub(super) fn arrival(&self, path: &[Reached]) -> Option<(Cost, usize)> {
        let last = path.last()?.node;
        let (state, start) = (State::of(last), &self.gateways[0][self.trail.gateway(last)]);
        let left_turn = |from: usize, to: usize| f64::from((to as i32 - from as i32 + 12) % 8 - 4);
        let (mut heading, mut turns) = (start.heading, 0.0);
        for step in path {
            turns += left_turn(heading, State::of(step.node).heading);
            heading = State::of(step.node).heading;
        }
        let offset = self.drafter.positive_offset(self.layer_of(state.node), state.positive_left);
        let skew_per_turn = -2.0 * BEND_SHORTENING * offset;
        let priced = self.goals.get(&last)?.iter().map(|&(cost, index)| {
            let end = &self.gateways[1][index];
            let turns = turns + left_turn(heading, (end.heading + 4) % 8);
            let skew = start.legs.skew() + turns * skew_per_turn + end.legs.skew();
            (cost + self.units(SKEW_FACTOR * skew.abs()), index)
        });
        let mut priced: Vec<(Cost, usize)> = priced.collect();
        priced.sort_unstable();
        priced.into_iter().find(|&(_, index)| {
            let legs = &self.gateways[1][index].legs;
            path.iter().rev().all(|step| self.clears(State::of(step.node), legs))
                && self.is_apart_from_trail(last, legs)
        })
    }

    /// What two uncoupled legs cost, with their vias, their overlaps and their history.
    pub(super) fn legs_cost(&mut self, legs: &[Vec<Corner>; 2]) -> Option<Cost> {
        let mut cost = 0.0;
        for (half, leg) in legs.iter().enumerate() {
            for (piece, corner) in self.drafter.pieces(half, leg).zip(&leg[1..]) {
                let known = self.piece_costs.get(&piece).copied().unwrap_or_else(|| {
                    self.map.work += TILE_WORK / 2;
                    self.piece_cost(piece, corner.step)
                });
                self.piece_costs.insert(piece, known);
                cost += known?;
            }
        }
        let acute = legs.iter().flat_map(|leg| acute_corners(leg)).count() as f64;
        let cost = cost + acute * 4.0 * self.context.view.costs.pair_via();
        Some(self.units(cost.min(self.context.view.grid.pitch as f64 * 1e5)))
    }

    fn piece_cost(&self, piece: Piece, step: Step) -> Option<f64> {
        let (view, pitch) = (self.context.view, self.context.view.grid.pitch as f64);
        let (length, layer) = (piece.from.distance(piece.to), piece.aperture.first_layer());
        let (sheet, plain, tolled) = match step {
            Step::Via(style) => {
                let factor =
                    if Some(&style) == self.drafter.vias.first() { 1.0 } else { SMALL_LEG_FACTOR };
                (
                    VIA_SHEET,
                    PAIR_VIA_FACTOR / 2.0 * view.costs.pair_via() * factor,
                    VIA_TOLL_LENGTH * pitch,
                )
            }
            Step::Line(width) => {
                let factor = if width < self.drafter.sections[layer.index()].width {
                    SMALL_LEG_FACTOR
                } else {
                    1.0
                };
                (layer.0, length * UNCOUPLED_FACTOR / 2.0 * factor, length)
            }
        };
        let mut rivals = Vec::new();
        view.copper.routed_against(self.context.job.id, piece, |routed| rivals.push(routed.job));
        rivals.sort_unstable();
        rivals.dedup();
        let overlap = if rivals.is_empty() {
            0.0
        } else {
            f64::from(self.context.overlap.price()?) * rivals.len() as f64
        };
        let past =
            [0.25, 0.75].map(|share| view.history.at(sheet, piece.from.towards(piece.to, share)));
        let history = f64::from(past[0].max(past[1])) * f64::from(HISTORY_TOLL) / f64::from(PLAIN);
        let surcharge = view.surcharges.at(
            self.context.job.payer(sheet),
            sheet,
            piece.from.towards(piece.to, 0.5),
        ) / 2.0;
        Some(
            plain
                + tolled * (history + surcharge)
                + (tolled + 3.0 * pitch) * (1.0 + history) * overlap,
        )
    }
}
