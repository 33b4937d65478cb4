//! Mends the pours that routing has cut apart.
//!
//! Routing starts from the fill of the bare board. Afterwards the fill is worked out again, and
//! what is cut off is stitched or routed to it, until a round changes nothing.

use std::sync::Arc;

use tracelane_board::Routing;
use tracelane_check::Island;

use super::attempts::finish;
use super::fabric::Pcb;
use super::route::Route;
use super::{PcbEngine, tidy_up};
use crate::engine::{Fabric, Job};
use crate::tuning::{POUR_ROUNDS, TRUSTING_ROUNDS};
use crate::{Stage, Strategy};

/// Returns the final fill, if the last round left it as it was.
pub(super) fn mend(engine: &mut PcbEngine) -> Option<Vec<Island>> {
    let poured: Vec<Job> =
        (0..engine.fabric.jobs.len()).filter(|&job| engine.fabric.jobs[job].is_poured).collect();
    let mut hopeless = vec![0; engine.fabric.jobs.len()];
    for round in 0..POUR_ROUNDS {
        if poured.is_empty() || engine.observer.should_stop() {
            break;
        }
        let pcb = &mut engine.fabric;
        let before = pcb.routes.clone();
        let islands = tracelane_check::fill(pcb.board, &pcb.routing());
        retarget(pcb, &poured, &islands);
        let is_cut = |pcb: &Pcb, job: Job| pcb.open_count(job, &pcb.routes[job]) > hopeless[job];
        let cut: Vec<Job> = poured.iter().copied().filter(|&job| is_cut(pcb, job)).collect();
        if round >= TRUSTING_ROUNDS {
            // Pours that keep cutting one another settle once their nets rely on tracks.
            let planes: Vec<Island> = islands
                .iter()
                .filter(|island| pcb.board.layers[island.layer.index()].is_plane)
                .cloned()
                .collect();
            retarget(pcb, &cut, &planes);
        }
        engine.route_in_order(&cut);
        if engine.fabric.options.strategy == Strategy::Negotiate {
            let still_cut: Vec<Job> =
                cut.iter().copied().filter(|&job| is_cut(&engine.fabric, job)).collect();
            finish(engine, &still_cut);
        }
        for &job in &cut {
            hopeless[job] = engine.fabric.open_count(job, &engine.fabric.routes[job]);
        }
        engine.apply_legal(&poured, Stage::Tidying, |pcb, _, job| needed_wires(pcb, job));
        let changed: Vec<Job> = (0..before.len())
            .filter(|&job| !same_copper(&before[job], &engine.fabric.routes[job]))
            .collect();
        if changed.is_empty() {
            return Some(islands);
        }
        tidy_up(engine, &changed);
    }
    None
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
    while index < route.wires.len() {
        let fewer = route.without(|wire| wire == index);
        if pcb.open_count(job, &fewer) == open {
            route = fewer;
        } else {
            index += 1;
        }
    }
    (route != pcb.routes[job]).then_some(route)
}
