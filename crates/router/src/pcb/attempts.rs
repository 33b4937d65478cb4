//! Negotiates a whole board, and starts afresh in another manner if connections stay open.

use tracelane_board::geometry::segment_distance;
use tracelane_board::{Point, Rect};
use tracelane_check::{BoxIndex, spanning_tree};

use super::PcbEngine;
use super::fabric::Pcb;
use super::route::Route;
use super::tariff::{Regime, Tariff};
use crate::engine::{Fabric, Job};
use crate::tuning;

/// Routes `order`, which lists every job, and leaves the best attempt in place.
pub(super) fn negotiate_board(engine: &mut PcbEngine, order: &[Job]) {
    let pcb = &engine.fabric;
    let (board, options, pitch) = (pcb.board, pcb.options, pcb.grid.pitch);
    let layers = pcb.jobs.iter().map(|job| job.layers.len()).max().unwrap_or(0);
    let (connections, crossings) = tangle(pcb);
    let mut best: Option<(usize, Vec<Route>)> = None;

    for (attempt, regime) in
        tuning::regimes(options.effort, layers, connections, crossings).into_iter().enumerate()
    {
        if attempt > 0 {
            for &job in order {
                engine.fabric.commit(job, Route::default());
            }
            engine.fabric.history.clear();
            engine.rip_ups.fill(0);
        }
        engine.fabric.tariff = Tariff::new(board, options, pitch, regime);
        let stripped = finish(engine, order);
        let pcb = &engine.fabric;
        let open = pcb.total_open(order.iter().copied());

        let could_gain =
            stripped.iter().any(|&job| pcb.is_beaten(job)) && !engine.observer.should_stop();
        if best.as_ref().is_none_or(|best| open < best.0) {
            best = Some((open, pcb.routes.clone()));
        }
        if !could_gain {
            break;
        }
    }
    if let Some((_, routes)) = best {
        engine.fabric.restore(routes);
    }
    engine.fabric.tariff = Tariff::new(board, options, pitch, Regime::Free);
}

/// Joins up `jobs`, moving other nets as needed. Returns the nets that lost a contest.
pub(super) fn finish(engine: &mut PcbEngine, jobs: &[Job]) -> Vec<Job> {
    let pcb = &engine.fabric;
    let connections = pcb.total_open(jobs.iter().copied());
    let stripped =
        engine.negotiate(jobs, &tuning::terms(pcb.options.effort, pcb.tariff.regime, connections));
    engine.route_in_order(&stripped);
    stripped
}

/// The number of connections, and how often one would cross another if all were straight.
fn tangle(pcb: &Pcb) -> (usize, usize) {
    let mut links: Vec<[Point; 2]> = Vec::new();
    for job in pcb.jobs.iter().filter(|job| !job.is_poured) {
        let sites: Vec<(Point, usize)> =
            job.sites.iter().map(|site| (site.bounds.centre(), site.terminal as usize)).collect();
        links.extend(spanning_tree(&sites).into_iter().map(|link| link.map(|site| sites[site].0)));
    }
    let index = BoxIndex::new(links.iter().map(|&[a, b]| Rect::spanning(a, b)));
    let mut crossings = 0;
    for &[a, b] in &links {
        index.for_each(Rect::spanning(a, b), |other| {
            let [c, d] = links[other];
            let is_neighbour = [c, d].iter().any(|end| [a, b].contains(end));
            crossings += usize::from(!is_neighbour && segment_distance(a, b, c, d) == 0.0);
        });
    }
    (links.len(), crossings)
}
