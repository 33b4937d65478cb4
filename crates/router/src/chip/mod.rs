//! Routes a chip on its tracks.
//!
//! `grid` lays the graph, and `store` holds the metal on it. `access` finds the `taps` of each pin,
//! and `plan` a corridor for each net. `fabric` offers all that to the engine: `search` grows a
//! tree over the `terrain`, and `wiring` turns it into wires, vias and patches.

mod access;
mod corridor;
mod fabric;
mod grid;
mod nets;
mod plan;
mod search;
mod shadow;
mod store;
mod taps;
mod terrain;
mod tree;
mod tuning;
mod window;
mod wiring;

use tracelane_board::{Board, Point, Rect, Routing, Technology};
use tracelane_check::Missing;
use tracelane_check::chip::Role;

use crate::engine::{Engine, Fabric, Terms};
use crate::{Cause, Effort, Observer, Open, Options, Outcome, Stage, Strategy};
use fabric::Chip;
use grid::Grid;
use nets::Fixed;
use store::Store;

pub(crate) fn route(
    board: &Board,
    technology: &Technology,
    options: &Options,
    observer: &dyn Observer,
) -> Outcome {
    let grid = Grid::new(board, technology, options);
    let ((fixed, store), unjoined) = rayon::join(
        || {
            let fixed = Fixed::of(board);
            let store = Store::new(&grid, &fixed.pieces);
            (fixed, store)
        },
        || nets::unjoined(board, options),
    );
    let mut nets = nets::tapped(board, &store, &fixed, &unjoined, observer);
    let order = nets::order(&grid, &nets, options.seed);
    nets::lay_corridors(&grid, &fixed, &mut nets, &order, options, observer);
    drop(fixed);

    let pins = nets.iter().map(|net| net.terminals.len()).sum();
    let mut engine = Engine::new(Chip::new(store, nets, observer), order.len(), observer);
    if options.strategy == Strategy::Lee {
        engine.route_in_order(&order);
    } else {
        let terms = tuning::terms(options.effort, pins);
        engine.negotiate(&order, &terms);
        let open = engine.fabric.reopen(&order);
        engine.negotiate(&open, &Terms { budget: terms.budget / 4, ..terms });
        let open = engine.fabric.reopen(&order);
        engine.route_in_order(&open);
    }
    // Only a net that was ripped up has paid for history, and so may have a needless detour.
    let mut untidy = order.clone();
    untidy.retain(|&job| engine.rip_ups[job] > 0 || options.effort == Effort::Max);
    for _ in 0..tuning::tidy_passes(options.effort) {
        engine.apply_legal(&untidy, Stage::Tidying, Chip::improve);
    }

    let stopped = observer.should_stop();
    let (routing, missing) = verified(board, engine.fabric.routing());
    let chip = &engine.fabric;
    Outcome {
        routing,
        open: missing
            .into_iter()
            .filter_map(|missing| explain(board, chip, missing, stopped))
            .collect(),
        necks: Vec::new(),
        congestion: congestion(chip),
        expansions: engine.work(),
        stopped,
    }
}

/// Takes away the wiring of every net that the exact check faults, and says what is not joined.
fn verified(board: &Board, mut routing: Routing) -> (Routing, Vec<Missing>) {
    loop {
        let (faults, groups) = rayon::join(
            || tracelane_check::new_faults(board, &routing),
            || tracelane_check::groups(board, &routing, &[]),
        );
        if faults.is_empty() {
            return (routing, tracelane_check::missing(board, &groups));
        }
        let mut nets: Vec<_> = faults.iter().map(|fault| fault.net).collect();
        nets.sort_unstable();
        routing.tracks.retain(|track| nets.binary_search(&track.net).is_err());
        routing.vias.retain(|via| nets.binary_search(&via.net).is_err());
    }
}

/// Says why a connection is open; `None` for one of a net that was not chosen.
fn explain(
    board: &Board,
    chip: &Chip,
    Missing { net, pads }: Missing,
    stopped: bool,
) -> Option<Open> {
    let terminals =
        &chip.nets[chip.nets.binary_search_by_key(&net, |known| known.id).ok()?].terminals;
    let centres = pads.map(|pad| board.pads[pad.index()].centre);
    let has_no_tap = |pad| {
        terminals.iter().any(|terminal| terminal.taps.is_empty() && terminal.pads.contains(pad))
    };
    let walled = pads.iter().position(has_no_tap);
    let mut rivals = Vec::new();
    for layer in board.all_layers().iter() {
        for window in centres.map(|centre| Rect::at(centre).grown(2 * chip.store.grid.pitch)) {
            chip.store.for_near(layer.0, false, window, |piece| {
                rivals
                    .extend(piece.net.filter(|&other| other != net && piece.role == Role::Wiring));
            });
        }
    }
    rivals.sort_unstable();
    rivals.dedup();
    let end = walled.unwrap_or(0);
    let cause = if stopped {
        Cause::Stopped
    } else if !chip.store.grid.die.contains(centres[end]) {
        Cause::OffBoard(pads[end])
    } else if walled.is_some() || rivals.is_empty() {
        Cause::WalledIn { pad: pads[end], walls: vec!["fixed metal and obstructions".to_owned()] }
    } else {
        Cause::Congestion(rivals)
    };
    Some(Open { net, pads, cause, place: centres[end] })
}

fn congestion(chip: &Chip) -> Vec<(Point, f32)> {
    let (grid, most) = (chip.store.grid, chip.fights.values().copied().max().unwrap_or(1));
    let middle = |line: usize| line as i64 * grid.cell_size + grid.cell_size / 2;
    let cells = chip.fights.iter();
    cells
        .map(|(&[column, row], &fights)| {
            (grid.die.min + Point::new(middle(column), middle(row)), fights as f32 / most as f32)
        })
        .collect()
}
