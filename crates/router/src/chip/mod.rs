//! Routes a chip on its tracks.
//!
//! `grid` lays the graph, and `store` holds the metal on it. `access` finds the access points of
//! each pin, and `global` the guides of each net. `fabric` offers all that to the engine: `search`
//! grows a tree, `wiring` turns it into wires, vias and patches, and `conflicts` tests those.

mod access;
mod axis;
mod blocking;
mod checker;
mod conflicts;
mod corridor;
mod deadline;
mod diodes;
mod explain;
mod fabric;
mod faulted;
mod fixed;
mod global;
mod grid;
mod guide;
mod jumpers;
mod net;
mod nets;
mod occupancy;
mod patches;
mod redundant;
mod reroute;
mod reserve;
mod rounds;
mod route;
mod runs;
mod search;
mod shields;
mod state;
mod step_shapes;
mod store;
mod target;
mod terrain;
#[cfg(test)]
mod tests;
mod tidy;
mod tile;
mod tree;
mod tuning;
mod verify;
mod vias;
mod window;
mod wiring;

use tracelane_board::{Board, Routing, Technology};
use tracelane_check::{Fault, Missing, new_faults_and_missing};

use crate::engine::Engine;
use crate::progress::timed;
use crate::{Effort, Observer, Options, Outcome, Strategy};
use deadline::Deadline;
use explain::{blocked_pads, congestion, explain};
use fixed::Fixed;
use grid::Grid;
use rounds::Terms;
use state::Chip;
use store::Store;
use verify::Verified;

pub(crate) fn route(
    board: &Board,
    technology: &Technology,
    options: &Options,
    observer: &dyn Observer,
) -> Outcome {
    let observer = &Deadline::new(observer);
    let roomy = shields::with_room(technology);
    let mut outcome = route_nets(board, &roomy, options, observer, new_faults_and_missing);
    if !technology.shields.is_empty() && !outcome.stopped {
        let board = diodes::with_diodes(board, &outcome.diodes);
        let shields = shields::shields(&board, &outcome.routing, options, |board, options| {
            route_nets(board, technology, options, observer, new_faults_and_missing).routing
        });
        outcome.routing.extend(&shields);
    }
    outcome
}

/// Joins the pads of the chosen nets, with wiring that passes `check`.
fn route_nets(
    board: &Board,
    technology: &Technology,
    options: &Options,
    observer: &dyn Observer,
    check: impl FnMut(&Board, &Routing) -> (Vec<Fault>, Vec<Missing>),
) -> Outcome {
    let grid = Grid::new(board, technology, options);
    let ((fixed, store), unjoined) = rayon::join(
        || {
            let fixed = Fixed::of(board, technology);
            let store = Store::new(&grid, &fixed.pieces);
            (fixed, store)
        },
        || nets::unjoined(board, options),
    );
    let mut nets =
        timed!("pin access", nets::with_access(board, &store, &fixed, &unjoined, observer));
    let order = nets::order(&grid, &nets, options.seed);
    let global = timed!(
        "global routing",
        nets::lay_corridors(&grid, &fixed, &mut nets, &order, options, observer)
    );
    drop((fixed, unjoined));

    let pins = nets.iter().map(|net| net.terminals.len()).sum();
    let terms = Terms { order: &order, schedule: tuning::price_schedule(options.effort, pins) };
    let chip = Chip::new(board, store, nets, global.spare_layers, observer);
    let mut engine = Engine::new(chip, order.len(), observer);
    let blocked = if options.strategy == Strategy::Lee {
        engine.route_in_order(&order);
        Vec::new()
    } else {
        reserve::reserve_pins(&mut engine);
        timed!("negotiate", rounds::negotiate(&mut engine, &order, terms))
    };
    for _ in 0..tuning::tidy_passes(options.effort) {
        let mut untidy = order.clone();
        untidy
            .retain(|&job| engine.fabric.routes[job].is_untidy() || options.effort == Effort::Max);
        timed!("tidy", tidy::tidy(&mut engine, &untidy));
        tracing::debug!("{} nets tidied, work {}k", untidy.len(), engine.work() / 1000);
    }
    if options.strategy != Strategy::Lee {
        timed!("antennas", rounds::mend_antennas(&mut engine, terms));
    }
    if let Some(cell) = options.diode {
        diodes::drain_antennas(&mut engine, cell, terms);
    }
    if options.redundant_vias {
        redundant::double_vias(&mut engine, &order);
    }

    let (stopped, expansions, chip) = (observer.should_stop(), engine.work(), engine.into_fabric());
    let (congestion, blocked_pins) = (congestion(&chip), blocked_pads(&chip, &blocked));
    let chosen: Vec<_> = chip.nets.iter().map(|net| net.id).collect();
    let Verified { routing, diodes, mut missing, dropped } =
        timed!("check", verify::verified(chip, board, terms, check));
    let guides = nets::guide_boxes(board, &grid, &chosen, global.guides);
    missing.retain(|open| chosen.binary_search(&open.net).is_ok());
    let open = explain(
        &diodes::with_diodes(board, &diodes),
        &grid,
        &routing,
        &missing,
        &blocked_pins,
        stopped,
    );
    Outcome {
        routing,
        open,
        congestion,
        guides,
        diodes,
        expansions,
        dropped,
        stopped,
        ..Outcome::default()
    }
}
