//! Replaces the vias to pours that a repair has taken away.
//!
//! No connection asks for them, since the fill often joins their pads anyway. But a capacitor without
//! its via has a long way back to the plane, and an array that lacks one carries less.

use tracelane_board::{Board, MM, NetId, Nm, Point};
use tracelane_router::{Options, Outcome, Stitching};

use crate::piece::difference;
use crate::run::Edit;

/// A new via this near an old one stands in for it.
const STAND_IN_REACH: Nm = 4 * MM;

/// Adds them to the mended `board`, and returns how many found no room.
pub(crate) fn replace_lost(edit: &Edit, board: &mut Board, outcome: &Outcome) -> usize {
    let mut lost_vias = lost(edit.original, board);
    lost_vias.retain(|&(net, _)| outcome.open.iter().all(|open| open.net != net));
    if !lost_vias.is_empty() && !outcome.stopped {
        let nets = Some(lost_vias.iter().map(|lost| lost.0).collect());
        let options = Options {
            lost_vias,
            stitching: Stitching::Off,
            ..edit.run.settings_in(&edit.run.scope, nets)
        };
        let vias = tracelane_router::route(board, &options, edit.run.observer).routing;
        board.existing.extend(&vias);
    }
    lost(edit.original, board).len()
}

/// The vias that stood in a pour of their net on the `original`, and for which `board` has no stand-in.
fn lost(original: &Board, board: &Board) -> Vec<(NetId, Point)> {
    let mut new = difference(&board.existing, &original.existing).vias;
    let is_in_pour = |net: NetId, at: Point| {
        original.pours.iter().any(|pour| pour.net == Some(net) && pour.bounds().contains(at))
    };
    let gone = difference(&original.existing, &board.existing)
        .vias
        .into_iter()
        .filter_map(|via| Some((via.net?, via.at)));
    let has_no_stand_in = |&(net, at): &(NetId, Point)| {
        let distance = |&index: &usize| new[index].at.distance(at) as Nm;
        let nearest = (0..new.len())
            .filter(|index| new[*index].net == Some(net) && distance(index) < STAND_IN_REACH)
            .min_by_key(distance);
        nearest.map(|index| new.swap_remove(index)).is_none()
    };
    gone.filter(|&(net, at)| is_in_pour(net, at)).filter(has_no_stand_in).collect()
}
