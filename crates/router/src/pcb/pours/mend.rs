//! Mends the pours that routing has cut apart.
//!
//! Routing starts from the fill of the bare board. Afterwards the fill is worked out again, and
//! what is cut off is stitched or routed to it, for a few rounds at most.

use std::sync::Arc;

use tracelane_board::Routing;
use tracelane_check::Island;
use tracelane_circuit::Role;

use super::{refill, unless_it_cuts};
use crate::Strategy;
use crate::engine::JobId;
use crate::pcb::cost::Directions;
use crate::pcb::fabric::PcbEngine;
use crate::pcb::job::{Job, JobKind};
use crate::pcb::negotiate::connect;
use crate::pcb::optimize;
use crate::pcb::route::{Route, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{
    FEW_OPEN, FRUGAL_ROUNDS, MENDING_BUDGET, MENDING_ROUND_BUDGET, POUR_ROUNDS, TRIMMING_ROUNDS,
    TRUSTING_ROUNDS,
};

/// What the routes at the start of a round leave.
struct Round {
    open: usize,
    islands: Vec<Island>,
}

/// Leaves the routes of the round that had the fewest open connections. Returns their fill, if
/// that is known. Nets that must make way do so in the `directions` that they were routed in.
pub(crate) fn mend(engine: &mut PcbEngine, directions: Directions) -> Option<Vec<Island>> {
    let view = engine.fabric.view();
    let poured: Vec<JobId> = (0..view.jobs.len())
        .filter(|&job| view.jobs[job].is_poured && matches!(view.jobs[job].kind, JobKind::Net))
        .collect();
    poured.first()?;
    poured.iter().for_each(|&job| absorb(engine, job));
    let view = engine.fabric.view();
    let is_nearly_finished = view.all_open() <= FEW_OPEN;
    let mut left_open: Vec<usize> = view
        .jobs
        .iter()
        .map(|job| if job.is_poured || is_nearly_finished { 0 } else { view.open_count(job.id) })
        .collect();
    let last_work = engine.work() + MENDING_BUDGET;
    let mut best: Option<Round> = None;
    let mut since_best = engine.begin();
    for round in 0.. {
        let Some(islands) = refill(engine) else { break };
        retarget(engine, &poured, &islands);
        let view = engine.fabric.view();
        let open = view.all_open();
        let before: Vec<Route> = (0..view.jobs.len()).map(|job| view.route(job).clone()).collect();
        tracing::debug!("mend {round} open {open} work {}k", engine.work() / 1000);
        if best.as_ref().is_none_or(|best| open <= best.open) {
            best = Some(Round { open, islands: islands.clone() });
            engine.advance(&mut since_best);
        }
        if open == 0 || round == POUR_ROUNDS || engine.observer.should_stop() {
            break;
        }
        let trusted = (round >= TRUSTING_ROUNDS[0])
            .then(|| still_trusted(&engine.fabric.view(), &islands, round));
        if round == FRUGAL_ROUNDS {
            engine.fabric.concessions_mut().small_sizes = true;
        }
        let budget = MENDING_ROUND_BUDGET
            .min(last_work.saturating_sub(engine.work()).max(MENDING_ROUND_BUDGET / 8));
        rejoin(engine, &mut left_open, trusted.as_deref(), (directions, budget));
        // Another pour may flow in where a wire was, and cut the fill that made it needless.
        let trim = if round < TRIMMING_ROUNDS { needed_wires } else { without_loose_ends };
        engine.improve(&poured, |pcb, _, job| trim(&pcb.view(), job));
        let view = engine.fabric.view();
        let changed: Vec<JobId> = (0..view.jobs.len())
            .filter(|&job| before.get(job).is_none_or(|old| !same_copper(old, view.route(job))))
            .collect();
        if changed.is_empty() {
            break;
        }
        optimize::tidy(engine, &changed);
        optimize::enlarge(engine, &changed);
    }
    engine.roll_back(since_best);
    let best = best?;
    Some([needed_wires, without_loose_ends].into_iter().fold(best.islands, |islands, trim| {
        unless_it_cuts(engine, islands, |engine, _| {
            engine.improve(&poured, |pcb, _, job| trim(&pcb.view(), job));
        })
    }))
}

/// Hands each link that has found no way back to its net, which may join the pin elsewhere.
pub(crate) fn release_open_links(engine: &mut PcbEngine) {
    let (view, survey) = (engine.fabric.view(), engine.fabric.survey());
    let is_open = |job: &&Job| {
        matches!(job.kind, JobKind::Link) && !job.is_poured && view.open_count(job.id) > 0
    };
    let mut nets: Vec<JobId> =
        view.jobs.iter().filter(is_open).filter_map(|job| survey.job_of(job.owner.net)).collect();
    nets.dedup();
    if !nets.is_empty() {
        nets.iter().for_each(|&net| absorb(engine, net));
        retarget(engine, &nets, &[]);
        engine.route_in_order(&nets);
    }
}

/// Makes the links of a net, and the vias from its pads to its pours, part of its own job `id`.
fn absorb(engine: &mut PcbEngine, id: JobId) {
    let view = engine.fabric.view();
    let is_own = |job: &&Job| {
        job.owner.net == view.jobs[id].owner.net
            && matches!(job.kind, JobKind::Drops(_) | JobKind::Link)
    };
    let own: Vec<Job> = view.jobs.iter().filter(is_own).cloned().collect();
    let mut route = view.route(id).clone();
    for job in &own {
        let mut wires = view.route(job.id).clone();
        view.jobs[id].refit(&mut wires, &job.sites);
        route.wires.extend(wires.wires.into_iter().map(|wire| Wire { kept: true, ..wire }));
    }
    for job in own {
        engine.commit(job.id, Route::default());
        engine.fabric.replace_job(job.retired());
    }
    engine.commit(id, route);
}

/// Pours that keep cutting one another settle once their nets rely on tracks: first on those and the
/// planes, and then on those and the ground planes.
fn still_trusted(view: &BoardView, islands: &[Island], round: u32) -> Vec<Island> {
    let is_trusted = |island: &&Island| {
        view.planes.reference.contains(island.layer)
            && (round < TRUSTING_ROUNDS[1] || view.survey.circuit.role(island.net) == Role::Ground)
    };
    islands.iter().filter(is_trusted).cloned().collect()
}

/// Routes each net that has more open connections than it was left with last time, while others
/// make way within the `budget`. It may rely on `trusted` islands alone, if those are given.
fn rejoin(
    engine: &mut PcbEngine,
    left_open: &mut Vec<usize>,
    trusted: Option<&[Island]>,
    (directions, budget): (Directions, u64),
) {
    // A pair that has made way may have got leads, which are new jobs.
    left_open.resize(engine.fabric.view().jobs.len(), 0);
    let cut_now = |engine: &PcbEngine| -> Vec<JobId> {
        let view = engine.fabric.view();
        (0..view.jobs.len()).filter(|&job| view.open_count(job) > left_open[job]).collect()
    };
    let cut = cut_now(engine);
    if let Some(islands) = trusted {
        let view = engine.fabric.view();
        let poured: Vec<JobId> =
            cut.iter().copied().filter(|&job| view.jobs[job].is_poured).collect();
        retarget(engine, &poured, islands);
    }
    engine.route_in_order(&cut);
    if engine.fabric.view().options.strategy == Strategy::Negotiate {
        let still_cut = cut_now(engine);
        engine.fabric.set_directions(directions);
        connect(engine, &still_cut, budget);
        engine.fabric.set_directions(Directions::Free);
    }
    for job in cut {
        let view = engine.fabric.view();
        left_open[job] = if view.is_blocked(job) && budget == MENDING_ROUND_BUDGET {
            left_open[job]
        } else {
            view.open_count(job)
        };
    }
}

fn same_copper(a: &Route, b: &Route) -> bool {
    a.wires.iter().map(|wire| &wire.corners).eq(b.wires.iter().map(|wire| &wire.corners))
}

/// Gives `jobs` the terminals that `islands` make of their pads.
fn retarget(engine: &mut PcbEngine, jobs: &[JobId], islands: &[Island]) {
    let groups = tracelane_check::groups(engine.fabric.view().board, &Routing::default(), islands);
    let islands: Vec<Arc<Island>> = islands.iter().cloned().map(Arc::new).collect();
    for &id in jobs {
        let view = engine.fabric.view();
        let (old, mut route) = (&view.jobs[id], view.route(id).clone());
        let job = engine.fabric.job_list().refilled(
            old,
            view.jobs,
            &groups[old.owner.net.index()],
            &islands,
        );
        job.refit(&mut route, &old.sites);
        engine.fabric.replace_job(job);
        engine.commit(id, route);
    }
}

fn without_loose_ends(view: &BoardView, id: JobId) -> Option<Route> {
    Some(view.route(id).without(|_| false)).filter(|route| route != view.route(id))
}

/// The job's route without the loose ends and the wires that the fill makes needless.
fn needed_wires(view: &BoardView, id: JobId) -> Option<Route> {
    let (job, mut route) = (&view.jobs[id], view.route(id).without(|_| false));
    let open = job.open_count(&route);
    let mut index = 0;
    while index < route.wires.len() && !view.observer.should_stop() {
        let fewer = (!route.wires[index].kept).then(|| route.without(|wire| wire == index));
        match fewer.filter(|fewer| job.open_count(fewer) == open) {
            Some(fewer) => route = fewer,
            None => index += 1,
        }
    }
    (route != *view.route(id)).then_some(route)
}
