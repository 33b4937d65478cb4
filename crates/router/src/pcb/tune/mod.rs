//! Makes nets meet their length rules, and evens out the two halves of each pair.
//!
//! The longest nets of a group are shortened first (`shorten`). The others get meanders where there
//! is room. Those that stay short are rerouted as wide `bands`, which reserve it, and all is tried again.

mod bands;
mod meander;
mod needs;
mod shorten;
mod skew;
mod teeth;

use bands::Bands;
use meander::{Meander, Room};
use needs::{Need, Purpose};

use tracelane_board::LayerId;

use super::fabric::PcbEngine;
use super::negotiate::displace;
use super::optimize;
use super::route::Route;
use super::turn::Concessions;
use crate::Strategy;
use crate::engine::JobId;
use crate::tuning::{
    FEW_SHORT_NETS, IDLE_PLANS, PLANS_WITH_PLANES_WHOLE, PUSH_BUDGET, SAME_PLANS, TUNING_BUDGET,
    TUNING_EXTENSION, TUNING_GAIN, TUNING_PLANS, TUNING_ROUNDS, UNREACHABLE_LACK,
};

/// Does all that it can, but nothing that costs a connection.
pub(super) fn tune(engine: &mut PcbEngine) {
    let view = engine.fabric.view();
    let may_push = view.options.strategy == Strategy::Negotiate;
    let mut last_work = engine.work() + TUNING_BUDGET;
    if !may_push || view.board.constraints.paths.is_empty() {
        lengthen_all(
            engine,
            if may_push { last_work.min(engine.work() + TUNING_BUDGET / 8) } else { 0 },
            |_| true,
        );
        return;
    }
    let mut bands = Bands::default();
    let mut best: Option<(f64, Vec<Route>)> = None;
    let mut plans = TUNING_PLANS;
    let (mut idle_plans, mut same_plans, mut last_miss) = (0, 0, f64::MAX);
    for plan in 0.. {
        shorten::shorten(engine, last_work);
        let trial = engine.begin();
        let share = |engine: &PcbEngine| last_work.min(engine.work() + TUNING_BUDGET / 16);
        // Pairs have no bands, so they choose first.
        lengthen_all(engine, share(engine), |need| matches!(need.purpose, Purpose::PairLength));
        bands.fill(engine);
        lengthen_all(engine, share(engine), |_| true);
        let (view, unmet) = (engine.fabric.view(), needs::of(&engine.fabric));
        let lack: f64 = unmet.iter().map(|need| need.length).sum();
        tracing::debug!(
            "{} nets lack {:.1} mm, work {}k",
            unmet.len(),
            lack / 1e6,
            engine.work() / 1000
        );
        let miss = lack + shorten::excess(&engine.fabric).length;
        let has_gained = best.as_ref().is_none_or(|best| miss < best.0 * (1.0 - TUNING_GAIN));
        idle_plans = if has_gained { 0 } else { idle_plans + 1 };
        same_plans =
            if miss == std::mem::replace(&mut last_miss, miss) { same_plans + 1 } else { 0 };
        if best.as_ref().is_none_or(|best| miss < best.0) {
            best = Some((miss, (0..view.jobs.len()).map(|job| view.route(job).clone()).collect()));
        }
        engine.roll_back(trial);
        let board = engine.fabric.board();
        let mut ruled = unmet.iter().filter(|need| needs::is_ruled(board, need.path.net));
        let short = ruled.clone().count();
        let is_hopeless = same_plans >= SAME_PLANS
            || idle_plans >= IDLE_PLANS && ruled.all(|need| need.length > UNREACHABLE_LACK as f64);
        if short <= FEW_SHORT_NETS && plans == TUNING_PLANS {
            plans += TUNING_EXTENSION * TUNING_PLANS;
            last_work += u64::from(TUNING_EXTENSION) * TUNING_BUDGET;
        }
        if short == 0
            || is_hopeless
            || plan + 1 == plans
            || engine.work() > last_work
            || engine.observer.should_stop()
        {
            break;
        }
        let has_conceded = concede(engine, plan);
        if !bands.reserve(engine, &unmet) && !has_conceded && plan >= PLANS_WITH_PLANES_WHOLE {
            break;
        }
    }
    for (job, route) in best.into_iter().flat_map(|best| best.1).enumerate() {
        engine.commit(job, route);
    }
}

/// A rule that is not met is an error, so it outranks small vias, empty layers and, after some
/// plans, the planes that are missed least. Says whether anything more was given up.
fn concede(engine: &mut PcbEngine, plan: u32) -> bool {
    let (view, before) = (engine.fabric.view(), engine.fabric.concessions());
    let is_expendable =
        |&layer: &LayerId| plan >= PLANS_WITH_PLANES_WHOLE && !view.planes.ground.contains(layer);
    let planes = before.planes
        | view.planes.spare
        | view.planes.expendable.iter().copied().filter(is_expendable).collect();
    *engine.fabric.concessions_mut() = Concessions { planes, small_sizes: true, ..before };
    planes != before.planes || !before.small_sizes
}

/// Makes up for what mending has changed, in the room that is free.
pub(super) fn retune(engine: &mut PcbEngine) {
    if !engine.fabric.board().pours.is_empty() {
        lengthen_all(engine, 0, |_| true);
    }
}

/// Lays meanders where there is room, and until `last_work` has other nets make room for the rest.
fn lengthen_all(engine: &mut PcbEngine, last_work: u64, is_chosen: impl Fn(&Need) -> bool) {
    for round in 0..TUNING_ROUNDS {
        let (mut has_gained, mut stale) = (false, Vec::new());
        for mut need in needs::of(&engine.fabric)
            .into_iter()
            .filter(&is_chosen)
            .take_while(|_| !engine.observer.should_stop())
        {
            if stale.contains(&need.path.net) {
                continue;
            }
            let mut is_served = lengthen(engine, &mut need, round);
            // The last round only makes up for what the pushing has moved.
            if !need.is_met() && engine.work() < last_work && round + 1 < TUNING_ROUNDS {
                has_gained |= round == 0;
                is_served |= round > 0 && push(engine, &need, round);
            }
            has_gained |= is_served;
            stale.extend(need.related.into_iter().filter(|_| is_served));
        }

        if !has_gained {
            break;
        }
    }
}

fn lengthen(engine: &mut PcbEngine, need: &mut Need, round: u32) -> bool {
    let before = need.length;
    for job in need.jobs(&engine.fabric.view()) {
        let view = engine.fabric.view();
        let Some((route, added)) = Meander::lay(&view, job, need, Room::Free, round) else {
            continue;
        };
        if view.copper.conflicts_of(job, &route).is_empty() {
            engine.commit(job, route);
            need.length -= added;
        }
    }
    need.length < before
}

/// Lays the meander over other nets and has them move.
fn push(engine: &mut PcbEngine, need: &Need, round: u32) -> bool {
    let view = engine.fabric.view();
    let overlapping =
        |job: JobId| Some((job, Meander::lay(&view, job, need, Room::Taken, round)?.0));
    let Some((job, route)) = need.jobs(&view).into_iter().find_map(overlapping) else {
        return false;
    };
    let moved = displace::displace(engine, (job, route), PUSH_BUDGET, |engine, replaced| {
        let view = engine.fabric.view();

        let is_unharmed = |&(other, before): &(JobId, &Route)| {
            let is_bound = view.jobs[other].is_pair()
                || needs::is_ruled(view.board, view.jobs[other].owner.net);
            other == job
                || !is_bound
                || (view.route(other).length() - before.length()).abs() < need.length / 2.0
        };
        replaced.iter().all(is_unharmed)
    });
    optimize::tidy(engine, &moved);
    !moved.is_empty()
}
