//! Couples again the links that negotiation has parted, in the room that tidying has won back.

use super::displace::weighted_cost;
use super::make_way;
use super::pair_conflicts;
use crate::engine::JobId;
use crate::pcb::fabric::PcbEngine;
use crate::pcb::job::Job;
use crate::pcb::optimize;
use crate::pcb::view::BoardView;
use crate::tuning::{
    DISPLACING_PRICES, RECOUPLING_BUDGET, RECOUPLING_LINK_BUDGET, UNCOUPLED_FACTOR,
};

#[derive(Clone, Copy, PartialEq)]
enum Ends {
    Coupled,
    /// With leads at each end that is in conflict: a gain only for a link that is not coupled at all.
    Loose,
}

/// Each link that congestion has uncoupled, or given leads, takes the route that it wants if the
/// others can make way.
pub(crate) fn recouple(engine: &mut PcbEngine) {
    let last_work = engine.work() + RECOUPLING_BUDGET;
    let [modest, bold] = DISPLACING_PRICES;
    for (price, ends) in [(modest, Ends::Coupled), (modest, Ends::Loose), (bold, Ends::Coupled)] {
        for link in engine.fabric.parted_links() {
            if engine.work() > last_work || engine.observer.should_stop() {
                return;
            }
            if ends == Ends::Coupled || !engine.fabric.view().jobs[link.id].is_pair() {
                let changed = try_link(engine, &link, price, ends);
                optimize::tidy(engine, &changed);
            }
        }
    }
}

/// Returns the jobs that have changed, which are none unless the board has gained.
fn try_link(engine: &mut PcbEngine, link: &Job, price: f32, ends: Ends) -> Vec<JobId> {
    let (trial, view) = (engine.begin(), engine.fabric.view());
    let (open, cost) = (view.shortfall(), board_cost(&view, link));
    let is_gain = |view: &BoardView| {
        view.open_count(link.id) == 0 && cost - board_cost(view, link) > view.costs.pair_via()
    };
    let mut jobs = engine.recouple(link);
    let ideal =
        engine.in_parallel(&[link.id], |pcb, worker, &job| pcb.ideal_route(worker, job, price));
    engine.commit(link.id, ideal.into_iter().next().unwrap_or_default());
    if is_gain(&engine.fabric.view()) {
        for end in (0..2).filter(|_| ends == Ends::Loose) {
            let reach = pair_conflicts::reaches(engine, link.id)[end];
            let leads = reach.and_then(|reach| super::leads::loosen(engine, link.id, end, reach));
            jobs.extend(leads.into_iter().flatten());
        }
        jobs.push(link.id);
        let fits = make_way(engine, link.id, &jobs, RECOUPLING_LINK_BUDGET);
        let view = engine.fabric.view();
        if fits && view.shortfall() <= open && is_gain(&view) {
            let changed = engine.changed_in(&trial);
            engine.keep(trial);
            return changed;
        }
    }
    engine.roll_back(trial);
    Vec::new()
}

/// The cost of all routes, and of the skew of the link's pair, which bumps must later make up.
fn board_cost(view: &BoardView, link: &Job) -> f64 {
    let jobs = 0..view.jobs.len();
    let wires = jobs.clone().flat_map(|job| &view.route(job).wires);
    let [positive, negative] = link.nets().map(|net| {
        wires.clone().filter(|wire| wire.owner.net == net).map(|wire| wire.length()).sum::<f64>()
    });
    jobs.map(|job| weighted_cost(view, job, view.route(job))).sum::<f64>()
        + UNCOUPLED_FACTOR * (positive - negative).abs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pcb::fabric::Pcb;
    use crate::pcb::negotiate::route_in_order;
    use crate::pcb::pair;
    use crate::pcb::plan::survey::Survey;
    use crate::{Options, Uncoupled};

    #[test]
    fn a_link_that_congestion_has_uncoupled_is_coupled_once_there_is_room() {
        let board = pair::lone_pair(9);
        let options = Options::default();
        let survey = Survey::of(&board, &options, Vec::new());
        for (why, is_coupled) in [(Uncoupled::Congestion, true), (Uncoupled::NoWay, false)] {
            let mut engine = Pcb::new(&board, &options, &(), &survey, false).into_engine();
            route_in_order(&mut engine);
            let link = engine.fabric.view().jobs.iter().position(Job::is_pair).unwrap();
            let nets = engine.uncouple(&[link], why);
            engine.route_in_order(&nets);

            recouple(&mut engine);
            let view = engine.fabric.view();
            assert_eq!(view.all_open(), 0);
            assert_eq!(view.route(link).wires.len(), if is_coupled { 2 } else { 0 });
            assert_eq!(view.route(nets[0]).wires.is_empty(), is_coupled);
            assert_eq!(engine.fabric.uncoupled().next().is_none(), is_coupled);
        }
    }
}
