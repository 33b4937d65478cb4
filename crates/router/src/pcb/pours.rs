//! Mends the pours that routing has cut apart.
//!
//! Routing starts from the fill of the bare board. Afterwards the fill is worked out again, and
//! what is cut off is stitched or routed to it, for a few rounds at most.

use std::sync::Arc;

use tracelane_board::Routing;
use tracelane_check::Island;

use super::attempts::finish;
use super::fabric::Pcb;
use super::net::NetJob;
use super::route::Route;
use super::{PcbEngine, tidy_up};
use crate::Strategy;
use crate::engine::{Fabric, Job};
use crate::tuning::{POUR_ROUNDS, TRUSTING_ROUNDS};

/// The routes at the start of a round, and what they leave.
struct Snapshot {
    open: usize,
    routes: Vec<Route>,
    poured: Vec<NetJob>,
    islands: Vec<Island>,
}

/// Leaves the routes of the round that had the fewest open connections. Returns their fill, if
/// that is known.
pub(super) fn mend(engine: &mut PcbEngine) -> Option<Vec<Island>> {
    let jobs = 0..engine.fabric.jobs.len();
    let poured: Vec<Job> = jobs.clone().filter(|&job| engine.fabric.jobs[job].is_poured).collect();
    poured.first()?;
    let mut hopeless = vec![0; jobs.len()];
    let mut best: Option<Snapshot> = None;
    for round in 0.. {
        let pcb = &mut engine.fabric;
        let islands = tracelane_check::fill(pcb.board, &pcb.routing());
        retarget(pcb, &poured, &islands);
        let open = pcb.total_open(jobs.clone());
        let before = pcb.routes.clone();
        if best.as_ref().is_none_or(|best| open <= best.open) {
            let poured = poured.iter().map(|&job| pcb.jobs[job].clone()).collect();
            best =
                Some(Snapshot { open, routes: before.clone(), poured, islands: islands.clone() });
        }
        if round == POUR_ROUNDS || engine.observer.should_stop() {
            break;
        }
        rejoin(engine, &poured, &mut hopeless, (round >= TRUSTING_ROUNDS).then_some(&islands));
        engine.improve(&poured, |pcb, _, job| needed_wires(pcb, job));
        let changed: Vec<Job> = jobs
            .clone()
            .filter(|&job| !same_copper(&before[job], &engine.fabric.routes[job]))
            .collect();
        if changed.is_empty() {
            break;
        }
        tidy_up(engine, &changed);
    }
    let best = best?;
    for (job, net) in poured.iter().zip(best.poured) {
        engine.fabric.jobs[*job] = net;
    }
    engine.fabric.restore(best.routes);
    let trimmed = engine.improve(&poured, |pcb, _, job| needed_wires(pcb, job));
    trimmed.is_empty().then_some(best.islands)
}

/// Routes each poured net that has more open connections than it was left with last time.
/// Of `distrusted` islands, only those on plane layers count.
fn rejoin(
    engine: &mut PcbEngine,
    poured: &[Job],
    hopeless: &mut [usize],
    distrusted: Option<&[Island]>,
) {
    let is_cut = |pcb: &Pcb, job: Job| pcb.open_count(job, &pcb.routes[job]) > hopeless[job];
    let pcb = &mut engine.fabric;
    let cut: Vec<Job> = poured.iter().copied().filter(|&job| is_cut(pcb, job)).collect();
    if let Some(islands) = distrusted {
        // Pours that keep cutting one another settle once their nets rely on tracks.
        let on_plane = |island: &&Island| pcb.board.layers[island.layer.index()].is_plane;
        let planes: Vec<Island> = islands.iter().filter(on_plane).cloned().collect();
        retarget(pcb, &cut, &planes);
    }
    engine.route_in_order(&cut);
    if engine.fabric.options.strategy == Strategy::Negotiate {
        let still_cut: Vec<Job> =
            cut.iter().copied().filter(|&job| is_cut(&engine.fabric, job)).collect();
        finish(engine, &still_cut);
    }
    for job in cut {
        hopeless[job] = engine.fabric.open_count(job, &engine.fabric.routes[job]);
    }
}

fn same_copper(a: &Route, b: &Route) -> bool {
    a.wires.iter().map(|wire| &wire.corners).eq(b.wires.iter().map(|wire| &wire.corners))
}

/// Gives `jobs` the terminals that `islands` make of their pads.
fn retarget(pcb: &mut Pcb, jobs: &[Job], islands: &[Island]) {
    let groups = tracelane_check::groups(pcb.board, &Routing::default(), islands);
    let islands: Vec<Arc<Island>> = islands.iter().cloned().map(Arc::new).collect();
    for &job in jobs {
        let net = &mut pcb.jobs[job];
        let old_sites = std::mem::take(&mut net.sites);
        net.set_terminals(pcb.board, &pcb.space, &groups[net.net.index()], &islands);
        net.refit(&mut pcb.routes[job], &old_sites);
    }
}

/// The net's route without the loose ends and the wires that the fill makes needless.
fn needed_wires(pcb: &Pcb, job: Job) -> Option<Route> {
    let mut route = pcb.routes[job].without(|_| false);
    let open = pcb.open_count(job, &route);
    let mut index = 0;
    while index < route.wires.len() && !pcb.observer.should_stop() {
        let fewer = route.without(|wire| wire == index);
        if pcb.open_count(job, &fewer) == open {
            route = fewer;
        } else {
            index += 1;
        }
    }
    (route != pcb.routes[job]).then_some(route)
}
