//! Takes a route off the grid: straight runs, few corners, clean pad entries, the widest necks.

mod joints;
mod necks;
mod runs;

pub(super) use necks::widened;
use runs::Sketch;

use super::fabric::Pcb;
use super::route::Route;
use crate::engine::Job;
use crate::tuning::TIDY_ROUNDS;

/// The net's route pulled tight, unless it is already.
pub(super) fn tidied(pcb: &Pcb, job: Job) -> Option<Route> {
    let (net, mut route) = (&pcb.jobs[job], pcb.routes[job].clone());
    route
        .wires
        .iter_mut()
        .for_each(|wire| necks::smooth_beads(wire, pcb.board.rules.class(net.class)));
    let mut sketch = Sketch::new(pcb, net, &route);
    let mut improved = false;
    for _ in 0..TIDY_ROUNDS {
        improved |= sketch.pull_runs();
        if pcb.observer.should_stop() || !sketch.move_joints() {
            break;
        }
        improved = true;
    }
    improved.then(|| sketch.into_route())
}
