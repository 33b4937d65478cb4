//! Negotiates a board. Where that stalls with many conflicts it makes a concession, and with few
//! it turns to the `hot_spots`.

pub(super) mod attempts;
pub(super) mod displace;
mod escalation;
mod hot_spots;
mod leads;
pub(super) mod order;
mod pace;
mod pair_conflicts;
pub(super) mod recouple;
mod window;

use super::cost::Directions;
use super::fabric::PcbEngine;
use super::fan_out;
use super::job::{Job, JobKind};
use super::shove;
use super::view::BoardView;
use crate::Uncoupled;
use crate::engine::{Fabric, JobId, Negotiation, PriceSchedule, Standing};
use crate::progress::timed;
use crate::tuning::{
    EARLY_TURNS, ENDGAME_CLASHES, FADING_INTERVAL, FADING_START, HOT_SPOT, HOT_SPOT_BUDGET_PARTS,
    HOT_SPOT_WORK_FACTOR, LOOSE_PAIR_ROUNDS, LOOSENING_ROUNDS, MAKING_ROOM_PATIENCE,
    MAKING_ROOM_PRICE, PAIR_BUDGET_PARTS, PAIR_ROUNDS, RESTART_CLASHES, ROOMY_GROWTH, ROOMY_ROUNDS,
};
use escalation::Concession;
use order::{critical_first, order};
use pace::{Pace, Stall};
use pair_conflicts::PairConflicts;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// A fresh start with narrower tracks is better than a struggle.
    MayGiveUp,
    ToTheEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    GivenUp,
    SeenThrough,
}

/// Lee's way: pairs and then nets, each an obstacle to the next.
pub(super) fn route_in_order(engine: &mut PcbEngine) {
    let (pairs, others) = critical_first(&engine.fabric.view());
    engine.route_in_order(&pairs);
    let nets = engine.uncouple(&broken_links(&engine.fabric.view()), Uncoupled::NoWay);
    engine.route_in_order(&[nets, others].concat());
}

/// Negotiates the whole board, whose tracks must make so many `connections`, and leaves it legal.
pub(super) fn negotiate(
    engine: &mut PcbEngine,
    directions: Directions,
    connections: usize,
    patience: Patience,
) -> Ending {
    engine.fabric.set_directions(directions);
    let view = engine.fabric.view();
    let (pairs, others) = critical_first(&view);
    let schedule = escalation::price_schedule(view.options.effort, directions, view.all_open());
    fan_out::draft(engine);
    timed!("critical nets and pairs", lay_pairs(engine, &pairs, schedule));
    engine.fabric.draw_shadows();
    let order = order(&engine.fabric.view());
    let mut negotiation = Negotiation::new(engine, &order, schedule);
    negotiation.set_price_growth(1.0 + (schedule.price_growth - 1.0) * ROOMY_GROWTH);
    negotiation
        .admit(order.iter().copied().filter(|&job| !engine.fabric.conflicts(job).is_empty()));
    negotiation.admit(others);
    let mut pace = Pace::new(connections, engine.work(), schedule.budget);
    let first_work = engine.work();
    let mut pair_conflicts = PairConflicts::default();
    while !negotiation.is_over(engine) {
        let may_shove =
            engine.fabric.concessions().congested || negotiation.latest().round >= ROOMY_ROUNDS;
        negotiation.play_round(engine, |engine: &mut PcbEngine, jobs: &[JobId]| {
            if may_shove { shove::settle(engine, jobs) } else { Vec::new() }
        });
        let Standing { round, clashes, ref contested } = negotiation.latest().clone();
        if round > FADING_START && round.is_multiple_of(FADING_INTERVAL) {
            engine.fabric.history_mut().fade();
        }
        let stall =
            pace.after(negotiation.latest(), engine.work(), engine.fabric.concessions_mut());
        let made = engine.fabric.concessions();
        if made.congested {
            // A signal that goes round a supply makes its whole group longer, and lengths are rules.
            engine.fabric.concessions_mut().equal_priorities |=
                !engine.fabric.board().constraints.paths.is_empty();
            negotiation.set_price_growth(schedule.price_growth);
            engine.fabric.concessions_mut().planes =
                made.planes | engine.fabric.survey().planes.spare;
        }
        let needs_restart =
            clashes > if made.small_sizes { ENDGAME_CLASHES } else { RESTART_CLASHES };
        if stall != Stall::None && patience == Patience::MayGiveUp && needs_restart {
            tracing::debug!("starting again with narrower tracks");
            negotiation.finish(engine);
            return Ending::GivenUp;
        } else if negotiation.fewest_clashes() <= pace.few_clashes() {
            if negotiation.rounds_since_best() >= HOT_SPOT.idle_rounds
                && negotiation.price() >= schedule.highest_price
            {
                break;
            }
        } else if stall != Stall::None {
            concede(engine, &mut negotiation, &pair_conflicts.lasting(contested), stall);
        }
        if engine.fabric.concessions().tight_pairs || round > LOOSENING_ROUNDS[1] {
            pair_conflicts.loosen_if_due(engine, &mut negotiation, LOOSENING_ROUNDS[1]);
        }
    }
    let Standing { clashes, mut contested, .. } = negotiation.revert_to_best(engine);
    if clashes <= HOT_SPOT.last_chance_factor * pace.few_clashes() {
        let work = (1 + HOT_SPOT_WORK_FACTOR) * (engine.work() - first_work)
            + schedule.budget / HOT_SPOT_BUDGET_PARTS;
        let last_work = first_work + work.min(2 * schedule.budget);
        contested = timed!("hot spots", hot_spots::settle(engine, last_work));
    }
    let stripped = engine.strip_offenders(contested);
    if engine.observer.should_stop() {
        fan_out::drop_unused(engine);
    }
    route_leftovers(engine, &stripped);
    tracing::debug!("attempt {directions:?} leaves {} open", engine.fabric.view().all_open());
    Ending::SeenThrough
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

/// Gives up the next thing, on the whole board, if the `stall` is bad enough for that. `pairs` are
/// those that would be parted, the first of them first.
fn concede(engine: &mut PcbEngine, negotiation: &mut Negotiation, pairs: &[JobId], stall: Stall) {
    let view = engine.fabric.view();
    let next = escalation::concessions(&view, engine.fabric.concessions())[0];
    let least_stall = match next {
        Concession::SmallSizes => Stall::Crowded,
        Concession::Plane(layer) if view.planes.is_essential(layer, view.board.layers.len()) => {
            Stall::Desperate
        }
        Concession::Plane(_) => Stall::Long,
        Concession::TightPairs | Concession::PlainCosts => Stall::Short,
        Concession::PartedPairs => Stall::Desperate,
        Concession::ViasInPads => return,
    };
    engine.fabric.concessions_mut().equal_priorities |= stall >= Stall::Long;
    if stall >= least_stall {
        tracing::debug!("conceding {next:?}");
        engine.fabric.concessions_mut().make(next);
        if next == Concession::PartedPairs && !pairs.is_empty() {
            negotiation
                .admit(engine.uncouple(&pairs[..pairs.len().div_ceil(4)], Uncoupled::Congestion));
        }
    }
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
    engine.fabric.concessions_mut().endgame_rounds = u32::MAX / 2;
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
