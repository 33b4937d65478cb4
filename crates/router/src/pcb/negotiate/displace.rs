//! Gives one job of a routed board the route that it wants, and has the others make way.

use super::make_way;
use super::window::{self, Window};
use crate::engine::{JobId, Overlap, Transaction};
use crate::pcb::fabric::{PcbEngine, State};
use crate::pcb::pair;
use crate::pcb::route::Route;
use crate::pcb::view::BoardView;
use crate::tuning::{
    DISPLACING_BATCH, DISPLACING_PRICES, SHORTCUT_BUDGET, STRAIGHTENING_BUDGET, UNCOUPLED_FACTOR,
};

/// Lays `route` over whatever is there, has that make way within a `budget`, and returns the jobs that
/// have changed. The copper is restored if a connection stays open, or if `is_gain` finds no gain.
pub(crate) fn displace(
    engine: &mut PcbEngine,
    (job, route): (JobId, Route),
    budget: u64,
    is_gain: impl FnOnce(&PcbEngine, &[(JobId, &Route)]) -> bool,
) -> Vec<JobId> {
    let trial = engine.begin();
    engine.commit(job, route);
    if make_way(engine, job, &[job], budget)
        && is_as_connected(engine, &trial)
        && is_gain(engine, &engine.replaced_in(&trial))
    {
        let changed = engine.changed_in(&trial);
        engine.keep(trial);
        changed
    } else {
        engine.roll_back(trial);
        Vec::new()
    }
}

/// Whether no job has more connections open than it had when the `trial` began.
pub(crate) fn is_as_connected(engine: &PcbEngine, trial: &Transaction<State>) -> bool {
    let view = engine.fabric.view();
    engine
        .replaced_in(trial)
        .into_iter()
        .all(|(job, before)| view.open_count(job) <= view.jobs[job].open_count(before))
}

/// Undoes the detours and layer changes that negotiation has forced on pairs.
pub(crate) fn straighten_pairs(engine: &mut PcbEngine) {
    let last_work = engine.work() + STRAIGHTENING_BUDGET;
    for price in DISPLACING_PRICES {
        let view = engine.fabric.view();
        let mut jobs: Vec<JobId> =
            (0..view.jobs.len()).filter(|&job| pair::is_roundabout(&view, job)).collect();
        jobs.sort_by_cached_key(|&job| {
            -weighted_cost(&view, job, view.route(job)) as i64 / view.jobs[job].weight as i64
        });
        for batch in jobs.chunks(DISPLACING_BATCH) {
            if engine.work() > last_work || engine.observer.should_stop() {
                return;
            }
            let shortcuts = engine.in_parallel(batch, |pcb, worker, &job| {
                Shortcut::new(&pcb.view(), job, pcb.ideal_route(worker, job, price))
            });
            window::solve_all(engine, &Vec::from_iter(shortcuts.into_iter().flatten()), last_work);
        }
    }
}

/// Reroutes each link round all that is there, now that the others are tight, and keeps what is better.
pub(crate) fn polish_pairs(engine: &mut PcbEngine) {
    let view = engine.fabric.view();
    let is_chosen = |&job: &JobId| view.jobs[job].is_pair() && pair::is_roundabout(&view, job);
    let links: Vec<JobId> = (0..view.jobs.len()).filter(is_chosen).collect();
    engine.improve(&links, |pcb, worker, job| {
        let (view, route) = (pcb.view(), pcb.afresh(worker, job, Overlap::Forbidden));
        let cost = |route: &Route| weighted_cost(&view, job, route);
        (!route.wires.is_empty() && cost(&route) < cost(view.route(job))).then_some(route)
    });
}

/// A better route for one job, over other jobs' copper.
struct Shortcut {
    job: JobId,
    route: Route,
    /// The job and its rivals.
    jobs: Vec<JobId>,
}

impl Shortcut {
    /// `None` unless `route` is whole, and clearly better than the job's present one.
    fn new(view: &BoardView, job: JobId, route: Route) -> Option<Self> {
        let is_whole = view.jobs[job].open_count(&route) <= view.open_count(job);
        (is_whole && gain(view, job, view.route(job), &route) > view.costs.pair_via()).then(|| {
            let rivals = view
                .copper
                .conflicts_of(job, &route)
                .into_iter()
                .filter_map(|conflict| conflict.rival);
            Self { job, jobs: rivals.chain([job]).collect(), route }
        })
    }
}

impl Window for Shortcut {
    fn jobs(&self) -> &[JobId] {
        &self.jobs
    }

    fn solve(&self, copy: &mut PcbEngine, _: usize) -> bool {
        let is_gain = |copy: &PcbEngine, replaced: &[(JobId, &Route)]| {
            total_gain(&copy.fabric.view(), replaced) > 0.0
        };
        !displace(copy, (self.job, self.route.clone()), SHORTCUT_BUDGET, is_gain).is_empty()
    }
}

/// How much better the jobs' routes are than those that they have `replaced`.
fn total_gain(view: &BoardView, replaced: &[(JobId, &Route)]) -> f64 {
    replaced.iter().map(|&(job, before)| gain(view, job, before, view.route(job))).sum()
}

fn gain(view: &BoardView, job: JobId, before: &Route, after: &Route) -> f64 {
    weighted_cost(view, job, before) - weighted_cost(view, job, after)
}

/// A pair's length counts double, and where it is not coupled, many times.
pub(crate) fn weighted_cost(view: &BoardView, job: JobId, route: &Route) -> f64 {
    let uncoupled = match &view.jobs[job] {
        job if job.is_pair() => pair::uncoupled_length(view, route) + 2.0 * pair::skew(route),
        job if job.is_paired => route.length(),
        _ => return view.cost(job, route),
    };
    let steps = route.wires.iter().flat_map(|wire| wire.steps());
    let tracks: f64 =
        steps.map(|(from, to)| view.costs.pair_track(to.layer, to.at - from.at)).sum();
    let surcharge: f64 = route.wires.iter().map(|wire| view.surcharge(&view.jobs[job], wire)).sum();
    surcharge
        + 2.0 * (tracks + route.vias().len() as f64 * view.costs.pair_via())
        + UNCOUPLED_FACTOR * uncoupled
}
