//! Negotiates a board. Where that stalls with many conflicts it makes a concession, and with few
//! it turns to the `hot_spots`.

pub(super) mod displace;
mod escalation;
mod hot_spots;
mod leads;
pub(super) mod order;

mod pair_conflicts;
pub(super) mod recouple;
mod window;

use tracelane_board::LayerSet;
use tracelane_circuit::Role;

use super::fabric::PcbEngine;
use super::fan_out;
use super::forecast::Forecast;
use super::job::{Job, JobKind};
use super::shove;
use super::turn::LONG_ENDGAME;
use super::view::BoardView;
use crate::Uncoupled;
use crate::engine::{Fabric, JobId, Negotiation, PriceSchedule, Standing};
use crate::progress::timed;
use crate::tuning::{
    EARLY_TURNS, FADING_INTERVAL, FADING_START, HOT_SPOT_WORK_FACTOR, LOOSE_PAIR_ROUNDS,
    LOOSENING_ROUNDS, MAKING_ROOM_PATIENCE, MAKING_ROOM_PRICE, MOST_BUDGETS, PAIR_BUDGET_PARTS,
    PAIR_ROUNDS, ROOMY_GROWTH, ROOMY_ROUNDS,
};
use escalation::{Concession, Progress, Step};
use order::{critical_first, order};

use pair_conflicts::PairConflicts;

/// Lee's way: pairs and then nets, each an obstacle to the next.
pub(super) fn route_in_order(engine: &mut PcbEngine) {
    let (pairs, others) = critical_first(&engine.fabric.view());
    engine.route_in_order(&pairs);
    let nets = engine.uncouple(&broken_links(&engine.fabric.view()), Uncoupled::NoWay);
    engine.route_in_order(&[nets, others].concat());
}

/// Negotiates the whole board on the terms of its `forecast`, and leaves it legal.
pub(super) fn negotiate(engine: &mut PcbEngine, forecast: Forecast) {
    engine.fabric.set_directions(forecast.directions);
    engine.fabric.concessions_mut().small_sizes |= forecast.small_vias;
    if forecast.rails_on_planes {
        put_rails_on_planes(engine);
    }
    let view = engine.fabric.view();
    let (pairs, others) = critical_first(&view);
    let schedule =
        escalation::price_schedule(view.options.effort, forecast.directions, view.all_open());
    fan_out::draft(engine);
    timed!("critical nets and pairs", lay_pairs(engine, &pairs, schedule));
    engine.fabric.draw_shadows();
    let order = order(&engine.fabric.view());
    let budget = MOST_BUDGETS * schedule.budget;
    let mut negotiation = Negotiation::new(engine, &order, PriceSchedule { budget, ..schedule });
    negotiation.set_price_growth(1.0 + (schedule.price_growth - 1.0) * ROOMY_GROWTH);
    negotiation
        .admit(order.iter().copied().filter(|&job| !engine.fabric.conflicts(job).is_empty()));
    negotiation.admit(others);
    let mut progress = Progress::new(forecast.connections);
    let first_work = engine.work();
    let mut pair_conflicts = PairConflicts::default();
    while !negotiation.is_over(engine) {
        let may_shove =
            engine.fabric.concessions().congested || negotiation.latest().round >= ROOMY_ROUNDS;
        negotiation.play_round(engine, |engine: &mut PcbEngine, jobs: &[JobId]| {
            if may_shove { shove::settle(engine, jobs) } else { Vec::new() }
        });
        let Standing { round, ref contested, .. } = negotiation.latest().clone();
        if round > FADING_START && round.is_multiple_of(FADING_INTERVAL) {
            engine.fabric.history_mut().fade();
        }
        let spent = (engine.work() - first_work) as f64 / schedule.budget as f64;
        progress.note(negotiation.latest(), spent);
        let has_length_rules = !engine.fabric.board().constraints.paths.is_empty();
        let (spare, made) = (engine.fabric.survey().planes.spare, engine.fabric.concessions_mut());
        made.endgame_rounds = progress.endgame_rounds;
        if progress.is_congested {
            (made.congested, made.planes) = (true, made.planes | spare);
            // A signal that goes round a supply makes its whole group longer, and lengths are rules.
            made.equal_priorities |= has_length_rules;
            negotiation.set_price_growth(schedule.price_growth);
        }
        match progress.step(&engine.fabric.view(), &negotiation, engine.fabric.concessions()) {
            Step::GoOn => {}
            Step::End => break,
            Step::Concede(concession) => {
                tracing::debug!("conceding {concession:?}");
                engine.fabric.concessions_mut().make(concession);
                let pairs = pair_conflicts.lasting(contested);
                if concession == Concession::PartedPairs && !pairs.is_empty() {
                    let longest = &pairs[..pairs.len().div_ceil(4)];
                    negotiation.admit(engine.uncouple(longest, Uncoupled::Congestion));
                }
            }
        }
        if engine.fabric.concessions().tight_pairs || round > LOOSENING_ROUNDS[1] {
            pair_conflicts.loosen_if_due(engine, &mut negotiation, LOOSENING_ROUNDS[1]);
        }
    }
    let Standing { clashes, mut contested, .. } = negotiation.revert_to_best(engine);
    if progress.suits_hot_spots(clashes) {
        let work = HOT_SPOT_WORK_FACTOR * (engine.work() - first_work) + schedule.budget / 3;
        let last_work = engine.work() + work.min(3 * schedule.budget / 2);
        contested = timed!("hot spots", hot_spots::settle(engine, last_work));
    }
    let stripped = engine.strip_offenders(contested);
    if engine.observer.should_stop() {
        fan_out::drop_unused(engine);
    }
    route_leftovers(engine, &stripped);
}

/// Lets the rails run on the power planes.
fn put_rails_on_planes(engine: &mut PcbEngine) {
    let view = engine.fabric.view();
    let planes: LayerSet = view.planes.expendable.iter().copied().collect();
    let own_planes = planes.without(view.planes.ground);
    let is_rail = |job: &&Job| {
        matches!(job.kind, JobKind::Net) && view.survey.circuit.role(job.owner.net) == Role::Rail
    };
    let rails = view.jobs.iter().filter(is_rail).map(|job| Job { own_planes, ..job.clone() });
    Vec::from_iter(rails).into_iter().for_each(|job| engine.fabric.replace_job(job));
}

/// Has the `pairs` settle among themselves, which costs little while the board is empty.
fn lay_pairs(engine: &mut PcbEngine, pairs: &[JobId], schedule: PriceSchedule) {
    if pairs.is_empty() {
        return;
    }
    let (patience, budget) = (PAIR_ROUNDS, schedule.budget / PAIR_BUDGET_PARTS);
    let mut negotiation =
        Negotiation::new(engine, pairs, PriceSchedule { patience, budget, ..schedule });
    negotiation.admit(pairs.iter().copied());
    negotiation.play_round(engine, shove::settle);
    engine.uncouple(&broken_links(&engine.fabric.view()), Uncoupled::NoWay);
    // Now that they can see one another, they keep their distance.
    negotiation.admit(pairs.iter().copied());
    let mut pair_conflicts = PairConflicts::default();
    while !negotiation.is_over(engine) {
        negotiation.play_round(engine, shove::settle);
        engine.fabric.concessions_mut().tight_pairs =
            negotiation.rounds_since_best() >= LOOSE_PAIR_ROUNDS;
        pair_conflicts.loosen_if_due(engine, &mut negotiation, LOOSENING_ROUNDS[0]);
    }
    engine.fabric.concessions_mut().tight_pairs = false;
    negotiation.revert_to_best(engine);
    engine.rip_ups.fill(0);
    let area = engine.fabric.view().grid.area;
    engine.fabric.history_mut().forget(area);
}

/// Routes the jobs that have lost copper round all others.
fn route_leftovers(engine: &mut PcbEngine, stripped: &[JobId]) {
    engine.route_in_order(stripped);
    let nets = engine.uncouple(&broken_links(&engine.fabric.view()), Uncoupled::Congestion);
    engine.route_in_order(&nets);
}

/// Joins up `jobs` on a board that is otherwise routed, at any cost to the others but a connection,
/// within a `budget` of expansions.
pub(super) fn connect(engine: &mut PcbEngine, jobs: &[JobId], budget: u64) {
    let last_work = engine.work() + budget;
    engine.fabric.concessions_mut().equal_priorities = true;
    make_room(engine, jobs, budget).revert_to_best(engine);
    let contested = hot_spots::settle(engine, last_work);
    let stripped = engine.strip_offenders(contested);
    engine.route_in_order(&stripped);
}

/// Gives `jobs` a turn on a routed board, and has others make way within a `budget` of expansions.
fn make_room(engine: &mut PcbEngine, jobs: &[JobId], budget: u64) -> Negotiation {
    engine.rip_ups.iter_mut().for_each(|rip_ups| *rip_ups = (*rip_ups).min(EARLY_TURNS));
    engine.fabric.concessions_mut().congested = true;
    let terms =
        Renegotiation { price_factor: MAKING_ROOM_PRICE, patience: MAKING_ROOM_PATIENCE, budget };
    renegotiate(engine, jobs, terms)
}

/// The terms on which a routed board is negotiated again.
#[derive(Clone, Copy)]
pub(super) struct Renegotiation {
    /// On the usual first price.
    pub price_factor: f32,
    pub patience: u32,
    pub budget: u64,
}

/// Gives `jobs` a turn, and plays on while there is hope. It makes no concession.
pub(super) fn renegotiate(
    engine: &mut PcbEngine,
    jobs: &[JobId],
    terms: Renegotiation,
) -> Negotiation {
    let (view, Renegotiation { price_factor, patience, budget }) = (engine.fabric.view(), terms);
    let usual = escalation::price_schedule(view.options.effort, view.costs.directions, 0);
    let schedule =
        PriceSchedule { budget, patience, first_price: price_factor * usual.first_price, ..usual };
    engine.fabric.concessions_mut().endgame_rounds = LONG_ENDGAME;
    let mut negotiation = Negotiation::new(engine, jobs, schedule);
    negotiation.admit(jobs.iter().copied());
    while !negotiation.is_over(engine) {
        negotiation.play_round(engine, shove::settle);
    }
    negotiation
}

/// Has the others make way for the route of `pinned`, and for `jobs`, within a `budget` of expansions.
/// Says whether they all could.
fn make_way(engine: &mut PcbEngine, pinned: JobId, jobs: &[JobId], budget: u64) -> bool {
    engine.fabric.pinned = Some(pinned);
    let terms = engine.fabric.concessions_mut();
    (terms.equal_priorities, terms.plain_costs) = (false, false);
    let best = make_room(engine, jobs, budget).revert_to_best(engine);
    engine.fabric.pinned = None;
    best.clashes == 0
}

/// The links of pairs that have no wires, or a lead that is open.
fn broken_links(view: &BoardView) -> Vec<JobId> {
    let is_broken = |job: &&Job| matches!(&job.kind, JobKind::Pair(link) if view.total_open(link.lead_jobs().chain([job.id])) > 0);
    view.jobs.iter().filter(is_broken).map(|job| job.id).collect()
}
