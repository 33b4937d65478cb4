//! Lays the neighbours of blocked connections anew. Each place is a window of the router's solver, and
//! takes up no more copper than it needs itself.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use tracelane_board::geometry::{Sets, spanning_tree};
use tracelane_board::{Board, MM, NetId, Nm, Point, Routing};
use tracelane_router::window::{self, Batch, Task, Windows};
use tracelane_router::{Cause, Open, Outcome, Unseen};

use crate::graph::CopperGraph;
use crate::piece::{Piece, difference, routing_of};
use crate::run::Edit;
use crate::scope::Scope;

/// How far round a blocked connection its neighbours are laid anew, in one variant after another.
const REACHES: [Nm; 3] = [MM / 2, 3 * MM / 2, 3 * MM];
/// Each window is a run of the router, so with more places than this the nearest share one.
const MOST_WINDOWS: usize = 8;

/// A board with its new copper among its own, what may change on it, and what the router last said of it.
#[derive(Clone)]
pub(crate) struct Draft {
    pub board: Board,
    pub scope: Scope,
    pub outcome: Outcome,
}

/// Makes as many of the draft's open connections as moving their neighbours will.
pub(crate) fn make_way(edit: &Edit, mut best: Draft) -> Draft {
    let mut blocked =
        Vec::from_iter(best.outcome.open.iter().filter(|open| may_yield(open)).cloned());
    while !blocked.is_empty() && !best.outcome.stopped {
        let mut places =
            Places { edit, windows: by_place(&best.board, &blocked), draft: best.clone() };
        let count = places.windows.len();
        let has_gained = window::solve_all(&mut places, count);
        best.outcome.stopped = edit.run.observer.should_stop();
        if !has_gained.contains(&true) {
            break;
        }
        // A window routes only its own nets, and may have cut another's pour.
        let Draft { mut board, scope, outcome: mut so_far } = places.draft;
        let mut outcome = edit.route(&mut board, &scope, &scope.nets_to_route(edit.original));
        if outcome.open.len() >= best.outcome.open.len()
            || is_any_net_worse(&best.outcome.open, &outcome.open)
        {
            break;
        }
        outcome.necks.append(&mut so_far.necks);
        outcome.small_vias.append(&mut so_far.small_vias);
        let gainers = places.windows.iter().zip(has_gained).filter(|(_, has_gained)| *has_gained);
        let hopeful = BTreeSet::from_iter(gainers.flat_map(|(window, _)| nets_of(window)));
        blocked.clone_from(&outcome.open);
        blocked.retain(|open| may_yield(open) && hopeful.contains(&open.net));
        best = Draft { board, scope, outcome };
    }
    best
}

pub(crate) fn is_any_net_worse(before: &[Open], after: &[Open]) -> bool {
    let mut growth = BTreeMap::new();
    nets_of(before).for_each(|net| *growth.entry(net).or_insert(0) -= 1);
    nets_of(after).for_each(|net| *growth.entry(net).or_insert(0) += 1);
    growth.values().any(|&more| more > 0)
}

fn nets_of(open: &[Open]) -> impl Iterator<Item = NetId> {
    open.iter().map(|open| open.net)
}

fn may_yield(open: &Open) -> bool {
    !matches!(open.cause, Cause::OffBoard(_) | Cause::NoLayer(_))
}

/// Its two ends, and where it fails.
fn places_of(board: &Board, open: &Open) -> [Point; 3] {
    let [from, to] = open.pads.map(|pad| board.pads[pad.index()].centre);
    [from, to, open.place]
}

/// The `blocked` connections, with those together that could take up the same copper.
fn by_place(board: &Board, blocked: &[Open]) -> Vec<Vec<Open>> {
    let places = blocked
        .iter()
        .zip(0..)
        .flat_map(|(open, index)| places_of(board, open).map(|at| (at, index)));
    let places: Vec<(Point, usize)> = places.collect();
    let link =
        |[a, b]: [usize; 2]| (places[a].0.distance(places[b].0) as Nm, places[a].1, places[b].1);
    let mut pairs = Vec::from_iter(spanning_tree(&places).into_iter().map(link));
    pairs.sort_unstable();
    let (mut sets, mut count) = (Sets::new(blocked.len()), blocked.len());
    for (gap, a, b) in pairs {
        if gap < 2 * REACHES[1] || count > MOST_WINDOWS {
            count -= usize::from(sets.join(a, b));
        }
    }
    let mut windows: BTreeMap<usize, Vec<Open>> = BTreeMap::new();
    for (index, open) in blocked.iter().enumerate() {
        windows.entry(sets.find(index)).or_default().push(open.clone());
    }
    windows.into_values().collect()
}

struct Places<'a> {
    edit: &'a Edit<'a>,
    draft: Draft,
    windows: Vec<Vec<Open>>,
}

struct Patch {
    taken_up: Vec<Piece>,
    /// In order.
    nets: Vec<NetId>,
    /// Of routing those.
    outcome: Outcome,
}

impl Places<'_> {
    fn patch(&self, &Task { window, variant, .. }: &Task) -> Option<Patch> {
        let (blocked, Draft { mut board, mut scope, outcome: before }) =
            (&self.windows[window], self.draft.clone());
        let taken_up = in_the_way(self.edit, &board, blocked, REACHES[variant]);
        scope.take_up(&mut board, &taken_up);
        let nets = taken_up.iter().filter_map(|piece| piece.net()).chain(nets_of(blocked));
        let nets = Vec::from_iter(BTreeSet::from_iter(nets));
        let options = self.edit.run.settings_in(&scope, Some(nets.clone()));
        let outcome = tracelane_router::route(&board, &options, &Unseen(self.edit.run.observer));
        let [before, after] = [&before, &outcome].map(|outcome| {
            Vec::from_iter(outcome.open.iter().filter(|open| nets.contains(&open.net)).cloned())
        });
        (after.len() < before.len() && !is_any_net_worse(&before, &after)).then_some(Patch {
            taken_up,
            nets,
            outcome,
        })
    }
}

impl Windows for Places<'_> {
    type Patch = Patch;

    fn claims(&self, window: usize) -> Vec<usize> {
        nets_of(&self.windows[window]).map(NetId::index).collect()
    }

    fn variants(&self, _: usize) -> usize {
        REACHES.len()
    }

    fn solve(&mut self, batch: &Batch) -> Vec<Option<Patch>> {
        let attempt = |task: &Task| batch.attempt(task, || self.patch(task));
        let variants = batch.tasks.chunk_by(|a, b| a.variant == b.variant);
        variants.flat_map(|tasks| tasks.par_iter().map(attempt).collect::<Vec<_>>()).collect()
    }

    fn commit(&mut self, _: usize, Patch { taken_up, nets, mut outcome }: Patch) -> bool {
        let mut draft = self.draft.clone();
        let gone = difference(&routing_of(taken_up.iter().copied()), &draft.board.existing);
        draft.scope.take_up(&mut draft.board, &taken_up);
        let is_overtaken = gone != Routing::default()
            || !tracelane_check::new_faults(&draft.board, &outcome.routing).is_empty();
        if !is_overtaken {
            draft.board.existing.extend(&outcome.routing);
            draft.outcome.open.retain(|open| !nets.contains(&open.net));
            draft
                .outcome
                .open
                .extend(outcome.open.drain(..).filter(|open| nets.contains(&open.net)));
            draft.outcome.necks.append(&mut outcome.necks);
            draft.outcome.small_vias.append(&mut outcome.small_vias);
            self.draft = draft;
        }
        !is_overtaken
    }

    fn should_stop(&self) -> bool {
        self.edit.run.observer.should_stop()
    }
}

/// The copper near where `blocked` connections fail, and their nets' loose ends.
fn in_the_way(edit: &Edit, board: &Board, blocked: &[Open], reach: Nm) -> Vec<Piece> {
    let scope = &edit.run.scope;
    let may_go = |piece| {
        scope.may_change(piece)
            && scope.covers(board, piece)
            && !edit.is_free(piece)
            && !edit.is_bared(piece)
    };
    let is_blocked = |piece: Piece| blocked.iter().any(|open| Some(open.net) == piece.net());
    let mut pieces = CopperGraph::new(board).prune(|piece| may_go(piece) && is_blocked(piece));
    let places = Vec::from_iter(blocked.iter().flat_map(|open| places_of(board, open)));
    pieces.extend(Piece::all(&board.existing).filter(|&piece| {
        let copper = piece.copper(board);
        may_go(piece)
            && places.iter().any(|&place| {
                copper.iter().any(|(_, shape)| shape.gap_to_point(place) < reach as f64)
            })
    }));
    pieces
}
