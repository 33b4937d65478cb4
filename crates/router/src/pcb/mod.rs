//! The router for circuit boards. [`route`] shows the whole pipeline.

mod attempts;
mod explain;
mod fabric;
mod grid;
mod history;
mod net;
mod polish;
mod pours;
mod route;
mod runway;
mod search;
mod space;
mod tariff;
mod tidy;

use std::sync::Arc;

use tracelane_board::{Board, Routing};

use crate::engine::{Engine, Job};
use crate::{Observer, Options, Outcome, Strategy, tuning};
use fabric::Pcb;
pub(crate) use search::Plan;
pub(crate) use space::Manners;
pub(crate) use tariff::Regime;

type PcbEngine<'a> = Engine<'a, Pcb<'a>>;

pub(crate) fn route(board: &Board, options: &Options, observer: &dyn Observer) -> Outcome {
    let nothing = Routing::default();
    let islands = tracelane_check::fill(board, &nothing);
    let groups = tracelane_check::groups(board, &nothing, &islands);
    let islands: Vec<_> = islands.into_iter().map(Arc::new).collect();
    let pcb = Pcb::new(board, options, observer, &groups, &islands);
    let order = order(&pcb);
    let mut engine = Engine::new(pcb, order.len(), observer);
    match options.strategy {
        Strategy::Lee => engine.route_in_order(&order),
        Strategy::Negotiate => attempts::negotiate_board(&mut engine, &order),
    }
    for _ in 0..tuning::polish_passes(options.effort) {
        engine.improve(&order, polish::polished);
    }
    tidy_up(&mut engine, &order);
    if options.strategy == Strategy::Negotiate {
        // Tight copper may have left room for what did not fit before.
        let beaten: Vec<Job> =
            order.iter().copied().filter(|&job| engine.fabric.is_beaten(job)).collect();
        engine.route_in_order(&beaten);
        tidy_up(&mut engine, &beaten);
    }
    let islands = pours::mend(&mut engine);
    explain::outcome(&engine, &groups, islands)
}

pub(crate) fn draw_whole_grid(board: &Board, options: &Options) -> usize {
    let groups = tracelane_check::groups(board, &Routing::default(), &[]);
    let pcb = Pcb::new(board, options, &(), &groups, &[]);
    pcb.jobs.first().map_or(0, |job| search::Field::default().draw_all(&pcb, job))
}

fn tidy_up(engine: &mut PcbEngine, jobs: &[Job]) {
    for _ in 0..tuning::TIDY_PASSES {
        engine.improve(jobs, |pcb, _, job| tidy::tidied(pcb, job));
    }
    engine.improve(jobs, |pcb, _, job| tidy::widened(pcb, job));
}

/// Under Lee's rule small nets go first, since they have the fewest ways round. In negotiation the
/// order matters little, and large nets go first, which keeps threads busy.
fn order(pcb: &Pcb) -> Vec<Job> {
    let Options { seed, strategy, .. } = *pcb.options;
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut jitter = || if seed == 0 { 1 } else { rng.u64(32..96) };
    let mut jobs: Vec<(u64, Job)> =
        pcb.jobs.iter().zip(0..).map(|(net, job)| (net.weight * jitter(), job)).collect();
    jobs.sort_unstable();
    if strategy == Strategy::Negotiate {
        jobs.reverse();
    }
    jobs.into_iter().map(|(_, job)| job).collect()
}
