//! Mending a board after an edit, with as little change as will do.

use std::collections::{BTreeSet, HashSet};

use tracelane_board::{Board, NetId};
use tracelane_check::Fault;
use tracelane_formats::counted;
use tracelane_router::Outcome;

use crate::connectivity::stray_copper;
use crate::faulty::cure_in_place;
use crate::make_way::{Draft, is_any_net_worse, make_way};
use crate::pairs;
use crate::piece::{Piece, difference, remove};
use crate::pour_vias;
use crate::run::{Edit, Routed};

use crate::standard::nets_of;
use crate::waivers::ignores_stub;

/// How often a repair starts again with more nets taken up whole.
const RELAYINGS: usize = 2;

/// A board after one try, with its new copper among its own.
struct Mended {
    board: Board,
    outcome: Outcome,
    nets: Option<Vec<NetId>>,
    /// The pairs that are worse than they came.
    degraded: Vec<[NetId; 2]>,
    /// The pairs that were laid anew with their old tracks still in the way.
    replaced: Vec<[NetId; 2]>,
    /// The rules about whole nets that those in the scope miss.
    missed: Vec<Fault>,
}

impl Mended {
    fn is_better_than(&self, other: &Self) -> bool {
        let flaws = |mended: &Self| (mended.missed.len(), mended.degraded.len());
        let rank = |mended: &Self| (flaws(mended), mended.board.existing.length());
        let is_worth_the_change =
            flaws(self) < flaws(other) || (!other.replaced.is_empty() && rank(self) < rank(other));
        is_worth_the_change && !is_any_net_worse(&other.outcome.open, &self.outcome.open)
    }
}

/// Mends the board. A pair that is the worse for being patched, and a net that misses a rule on its
/// length or vias, is laid anew if that does better.
pub fn repair<'a>(edit: &Edit) -> Routed<'a> {
    let mut board = edit.working_board();
    let faulty = cure_in_place(edit, &mut board);
    let mut best = mend(edit, board.clone(), &faulty);
    let mut relaid = BTreeSet::new();
    for _ in 0..RELAYINGS {
        let count = relaid.len();
        relaid.extend(best.degraded.iter().chain(&best.replaced).flatten().copied());
        relaid.extend(best.missed.iter().flat_map(nets_of));
        if relaid.len() == count || best.outcome.stopped {
            break;
        }
        let is_relaid = |&piece: &Piece| {
            edit.run.scope.may_change(piece)
                && !edit.is_bared(piece)
                && !edit.is_free(piece)
                && piece.net().is_some_and(|net| relaid.contains(&net))
        };
        let pieces = Piece::all(&board.existing).filter(is_relaid).chain(faulty.iter().copied());
        let next = mend(edit, board.clone(), &pieces.collect::<Vec<_>>());
        best.outcome.stopped = next.outcome.stopped;
        if next.is_better_than(&best) {
            best = next;
        }
    }
    let lost = pour_vias::replace_lost(edit, &mut best.board, &best.outcome);
    let mut routed = edit.finish(best.board, best.outcome, best.nets);
    routed.notes.extend((lost > 0).then(|| {
        format!("{} to pours had to go, with no room nearby for another", counted(lost, "via"))
    }));
    routed
}

/// Removes the `faulty` copper, and reconnects. Loose ends stay until then, since the shortest way
/// to a part that has moved a little is from where its tracks now end.
fn mend(edit: &Edit, mut board: Board, faulty: &[Piece]) -> Mended {
    let mut scope = edit.run.scope.clone();
    scope.take_up(&mut board, faulty);
    let outcome = edit.route(&mut board, &scope, &scope.nets_to_route(edit.original));
    let Draft { mut board, scope, outcome } = make_way(edit, Draft { board, scope, outcome });
    // What a net that is still open has is worth keeping for the next try.
    let (nets, unfinished) = (
        scope.nets_to_route(edit.original),
        BTreeSet::from_iter(outcome.open.iter().map(|open| open.net)),
    );
    let is_finished =
        |net| !unfinished.contains(&net) && nets.as_ref().is_none_or(|nets| nets.contains(&net));
    let old_stubs = edit.old_stubs();
    let changed: HashSet<_> =
        Piece::all(&difference(&board.existing, &edit.original.existing)).map(Piece::net).collect();
    // A stub that this run has made goes wherever it is.
    let is_asked = |piece: Piece| {
        scope.region.is_none_or(|region| region.intersects(piece.bounds(edit.original)))
            && (changed.contains(&piece.net()) || !ignores_stub(edit.waivers, piece))
    };
    let may_go = |piece| {
        scope.may_change(piece)
            && piece.net().is_some_and(is_finished)
            && (is_asked(piece) || changed.contains(&piece.net()) && !old_stubs.contains(&piece))
    };
    let mut strays = stray_copper(&board, &outcome.islands);
    strays.retain(|&piece| may_go(piece) && !edit.is_free(piece));
    remove(&mut board, &strays);
    edit.clear_stubs(&mut board, may_go);
    let pairs: Vec<[NetId; 2]> = outcome.pairs.iter().map(|pair| pair.nets).collect();
    let degraded = pairs::degraded(edit.original, &board, &pairs);
    let replaced = pairs::replaced(edit.original, &board, &pairs);
    let mut missed = edit.missed_rules(&board);
    missed.retain(|fault| nets_of(fault).any(is_finished));
    Mended { board, outcome, nets, degraded, replaced, missed }
}
