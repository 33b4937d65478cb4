//! Pours and planes.

mod arrays;
mod bypass;
mod mend;
mod stitch;
mod stitcher;
mod thermals;

pub(super) use bypass::bypass_necks;
pub(super) use mend::{mend, release_open_links};
pub(super) use stitch::stitch;
pub(super) use thermals::feed_starved;
use tracelane_board::{Board, Routing};
use tracelane_check::Group;
use tracelane_fill::Island;

use super::fabric::PcbEngine;
use crate::engine::Fabric;

/// The fill that the present routes leave, unless the run is stopped first.
fn refill(engine: &PcbEngine) -> Option<Vec<Island>> {
    engine.fabric.survey().fills.fill_until(
        engine.fabric.board(),
        &engine.fabric.routing(),
        &|| engine.observer.should_stop(),
    )
}

/// Makes a `change` to a board whose fill is `islands`, and undoes it if it cuts pads from their
/// pour. Returns the fill.
pub(super) fn unless_it_cuts(
    engine: &mut PcbEngine,
    islands: Vec<Island>,
    change: impl FnOnce(&mut PcbEngine, &[Island]),
) -> Vec<Island> {
    let (board, before) = (engine.fabric.board(), engine.fabric.routing());
    let trial = engine.begin();
    change(engine, &islands);
    if board.pours.is_empty() || engine.replaced_in(&trial).is_empty() {
        engine.keep(trial);
        return islands;
    }
    let after = engine.fabric.routing();
    match refill(engine).filter(|refilled| {
        open_count(board, &after, refilled) <= open_count(board, &before, &islands)
    }) {
        Some(refilled) => {
            engine.keep(trial);
            refilled
        }
        None => {
            engine.roll_back(trial);
            islands
        }
    }
}

/// How many connections are missing with `routing` and its `islands`.
pub(super) fn open_count(board: &Board, routing: &Routing, islands: &[Island]) -> usize {
    let pieces = |groups: &Vec<Group>| groups.iter().filter(|group| !group.pads.is_empty()).count();
    tracelane_check::groups(board, routing, islands)
        .iter()
        .map(|groups| pieces(groups).saturating_sub(1))
        .sum()
}
