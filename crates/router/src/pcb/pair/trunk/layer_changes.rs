//! Takes a trunk to another layer, through two vias side by side.

use tracelane_board::{LayerId, LayerSet, Point, ViaStyleId};
use tracelane_maze::{Cost, Reached, Wave};

use super::{CHANGED_LAYER, State, TrunkSearch};
use crate::pcb::grid::{STEPS, VIA_SHEET};
use crate::pcb::pair_link::drafter::{Legs, along};
use crate::pcb::search::PLAIN;
use crate::tuning::{TILE_WORK, UNCOUPLED_FACTOR, UNITS_PER_PITCH, VIA_TOLL_LENGTH};

/// In steps: how far back a layer change is tested against the path that led to it.
const LONGEST_U_TURN: usize = 40;

impl TrunkSearch<'_> {
    pub(super) fn offer_layer_changes(
        &mut self,
        from: Reached,
        style: ViaStyleId,
        wave: &mut Wave,
    ) -> Option<()> {
        let state = State::of(from.node);
        let (layer, (column, row), (right, up)) =
            (self.layer_of(state.node), self.lines_of(state.node), STEPS[state.heading]);
        let span = Some(self.context.view.board.rules.via_style(style).layers)
            .filter(|span| span.contains(layer))?;
        let steps = self.change_steps(state.heading);
        let vias = self.via_cost()
            + self.via_tolls((column + steps / 2 * right, row + steps / 2 * up), state.heading)?;
        for below in (self.layers & span).without(LayerSet::only(layer)).iter() {
            let Some(node) = self.node_at((column + steps * right, row + steps * up), below) else {
                continue;
            };
            let tolls = Cost::from(self.map.toll(node)) + Cost::from(self.map.toll(state.node));
            let legs = self.step_costs[below.index()][state.heading]
                * steps as Cost
                * (tolls / 2 + UNCOUPLED_FACTOR as Cost / 2 * Cost::from(PLAIN))
                / Cost::from(PLAIN);
            let next = State { node, ..state };
            let step = Reached {
                node: next.id(),
                cost: from.cost + vias + legs,
                tag: CHANGED_LAYER | layer.0,
            };
            wave.offer(from.node, step, || self.estimate(next));
        }
        Some(())
    }

    /// The layer change that led to `arrival`, if it breaks no rule. The test is exact, and so it
    /// is put off until the wave has got that far.
    pub(super) fn sound_change(&mut self, arrival: Reached, wave: &Wave) -> Option<Legs> {
        let (state, grid) = (State::of(arrival.node), self.context.grid);
        let layers = [LayerId(arrival.tag - CHANGED_LAYER), self.layer_of(state.node)];
        let ((column, row), (right, up), steps) =
            (self.lines_of(state.node), STEPS[state.heading], self.change_steps(state.heading));
        let start = self.node_at((column - steps * right, row - steps * up), layers[0])?;
        let at = self.map.position(&grid, start).towards(self.map.position(&grid, state.node), 0.5);
        let (legs, _) =
            self.drafter.layer_change(at, state.heading, state.positive_left, layers, self.via?);
        self.map.work += TILE_WORK;
        let is_sound = self.drafter.are_legal(&legs, [0; 2])
            && (self.context.overlap.price().is_some() || self.legs_cost(&legs).is_some());
        let legs = is_sound.then(|| self.drafter.legs(legs))?;
        let before =
            std::iter::successors(Some(arrival.node), |&state| Some(wave.parent_of(state)));
        let is_clear =
            before.skip(1).take(LONGEST_U_TURN).all(|state| self.clears(State::of(state), &legs));
        (is_clear && self.is_apart_from_trail(arrival.node, &legs)).then_some(legs)
    }

    /// How many steps along `heading` a layer change takes.
    fn change_steps(&self, heading: usize) -> i32 {
        let (right, up) = STEPS[heading];
        let stride = Point::new(right.into(), up.into()).length() * self.context.grid.pitch as f64;
        2 * (self.change_extent.0 / stride).ceil() as i32
    }

    /// What two vias abreast of a node add for overlaps and history, going by the nearest nodes.
    fn via_tolls(&mut self, (column, row): (i32, i32), heading: usize) -> Option<Cost> {
        let aside = along(heading, 0.0, self.change_extent.1 / self.context.grid.pitch as f64);
        let tolls = [-1, 1].map(|side| {
            let node = self.node_at(
                (column + side * aside.x as i32, row + side * aside.y as i32),
                LayerId(VIA_SHEET),
            )?;
            Some(Cost::from(self.map.via_toll(self.context, node)?) - Cost::from(PLAIN))
        });
        Some(
            (tolls[0]? + tolls[1]?) * (VIA_TOLL_LENGTH * UNITS_PER_PITCH) as Cost
                / Cost::from(PLAIN),
        )
    }
}
