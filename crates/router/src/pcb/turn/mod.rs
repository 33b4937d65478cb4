//! One job's turn: what it keeps of its route, and the terms on which it searches for the rest.

mod tactics;

use tactics::Tactics;
pub(crate) use tactics::{Concessions, LONG_ENDGAME};
use tracelane_board::Nm;
use tracelane_circuit::Priority;

use crate::engine::{Conflict, JobId, Overlap, Turn, Worker};
use crate::pcb::db::SoftRules;
use crate::pcb::job::{Job, JobKind, Terminal};
use crate::pcb::pair::{self, Cuts};
use crate::pcb::pair_link::PairLink;
use crate::pcb::route::Route;
use crate::pcb::search::{Aim, CostMap, Request, SearchMode, TreeBuilder};
use crate::pcb::view::BoardView;
use crate::tuning::{
    HOME_LEVEL, LONG_LINK, OFF_COURSE_SURCHARGE, OWN_VIA_TURNS, PAIR_HIGHEST_PRICE, PAIR_MARGIN,
    PAIR_PATIENCE, PAIR_REPAIR_REACH, WHOLE_LINK_TURNS,
};

/// The job's route after its turn, starting from its `present` one.
pub(crate) fn take(
    view: &BoardView,
    worker: &mut Worker<CostMap>,
    (job, present): (&Job, &Route),
    turn: Turn,
    concessions: Concessions,
) -> Route {
    let is_patient = !concessions.equal_priorities
        && job.priority > Priority::Normal
        && !job.is_paired
        && !turn.conflicts.is_empty();
    let waits = is_patient
        && tactics::is_waiting_turn(turn.rip_ups)
        && outranks_rivals(view, job, turn)
        && job.open_count(present) == 0;
    let turn = Turn {
        rip_ups: if is_patient { tactics::turns_taken(turn.rip_ups) } else { turn.rip_ups },
        ..turn
    };
    let has_margins = view.board.rules.unstated.edge > 0;
    let mut tactics =
        tactics::tactics(turn.rip_ups, concessions, view.costs.directions, has_margins);
    if job.off_course >= OFF_COURSE_SURCHARGE
        && present
            .wires
            .iter()
            .all(|wire| wire.length() < tactics.margin as f64 * view.grid.pitch as f64)
    {
        // The line may lead anywhere.
        tactics.margin = view.grid.area.long_side() / view.grid.natural_pitch;
    }
    let route = match &job.kind {
        _ if waits => present.clone(),
        JobKind::Pair(_) if !present.wires.is_empty() && waits_for_singles(view, turn) => {
            present.clone()
        }
        JobKind::Pair(link) => pair_route(view, worker, (job, link, present), turn, tactics)
            .unwrap_or_else(|| present.clone()),
        _ => tree_route(view, worker, (job, present), turn, tactics),
    };
    worker.wave.charge(std::mem::take(&mut worker.scratch.work));
    route
}

fn tree_route(
    view: &BoardView,
    worker: &mut Worker<CostMap>,
    (job, present): (&Job, &Route),
    turn: Turn,
    tactics: Tactics,
) -> Route {
    let pitch = view.grid.natural_pitch;
    let places = |wire: usize| {
        let on_wire = turn.conflicts.iter().filter(|conflict| conflict.part as usize == wire);
        on_wire.map(|conflict| conflict.place).collect()
    };
    let mut route = present.cut(tactics.cut * pitch, places);
    let own_vias = matches!(job.kind, JobKind::Drops(_)) && turn.rip_ups < OWN_VIA_TURNS;
    if let JobKind::Drops(arrays) = &job.kind
        && own_vias
        && turn.overlap != Overlap::Forbidden
    {
        route.wires.retain(|wire| !arrays.contains(wire));
        route.wires.extend(arrays.iter().cloned());
    }
    let request = Request {
        mode: tactics.mode.permitted(view, job),
        aim: turn.overlap.price().map_or(Aim::Avoid, Aim::Negotiate),
        margin: tactics.margin * pitch,
        inflation: tactics.inflation,
        own_vias,
    };
    let mut builder = TreeBuilder::new(view, job, worker);
    let is_first = job.open_count(present) + 1
        >= job.terminals.iter().filter(|terminal| **terminal != Terminal::Pour).count();
    if is_first
        && matches!(job.kind, JobKind::Net)
        && job.sizes.reserved.is_some()
        && turn.overlap != Overlap::Forbidden
    {
        builder.lay_trunks(&mut route, request);
    }
    builder.join_up(&mut route, request);
    route.prune();
    route
}

fn outranks_rivals(view: &BoardView, job: &Job, turn: Turn) -> bool {
    let is_lower =
        |rival: JobId| view.jobs[rival].priority < job.priority && !view.jobs[rival].is_paired;
    turn.conflicts.iter().all(|conflict| conflict.rival.is_some_and(is_lower))
}

/// A pair that meets only single tracks leaves it to them to move, on most of its turns.
fn waits_for_singles(view: &BoardView, turn: Turn) -> bool {
    let is_single =
        |conflict: &Conflict| conflict.rival.is_some_and(|rival| !view.jobs[rival].is_pair());
    match turn.conflicts {
        [] => turn.rip_ups > 0 || turn.overlap == Overlap::Forbidden,
        conflicts => {
            conflicts.iter().all(is_single) && !(turn.rip_ups + 1).is_multiple_of(PAIR_PATIENCE)
        }
    }
}

/// A long link is repaired where it can be. One with no `present` wires tries harder, since it is
/// uncoupled if it fails.
fn pair_route(
    view: &BoardView,
    worker: &mut Worker<CostMap>,
    (job, link, present): (&Job, &PairLink, &Route),
    turn: Turn,
    tactics: Tactics,
) -> Option<Route> {
    let overlap = turn
        .overlap
        .price()
        .map_or(Overlap::Forbidden, |price| Overlap::Priced(price.min(PAIR_HIGHEST_PRICE)));
    let pitch = view.grid.natural_pitch;
    let mut attempt = |cuts: Cuts, level: u8, tight: bool, margin: Nm| {
        let mode = SearchMode { level, soft_rules: SoftRules::Relaxed, ..tactics.mode };
        let terms = (mode, overlap);
        Some(pair::coupled_route(view, worker, (job, link, cuts), terms, margin * pitch, tight))
            .filter(|route| !route.wires.is_empty())
    };
    let (level, tight) = (tactics.mode.level.min(HOME_LEVEL), tactics.tight_pairs);
    let mut usual = |cuts: Cuts| attempt(cuts, level, tight, PAIR_MARGIN + tactics.margin);
    let reach = (PAIR_REPAIR_REACH * pitch) as f64;
    let is_long = link.length() > LONG_LINK * reach;
    let repaired = (is_long && turn.rip_ups >= WHOLE_LINK_TURNS)
        .then(|| pair::repaired(view, present, turn.conflicts, reach, &mut usual));
    let found = repaired.flatten().or_else(|| usual([None; 2]));

    let may_resort = present.wires.is_empty() && overlap != Overlap::Forbidden;
    let mut resorts = [false, true].into_iter().skip(usize::from(tight)).filter(|_| may_resort);
    found.or_else(|| {
        resorts.find_map(|tight| attempt([None; 2], HOME_LEVEL, tight, 4 * tactics.margin))
    })
}
