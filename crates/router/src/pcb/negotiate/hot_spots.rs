//! Settles the last conflicts place by place. Each place concedes only what it needs itself.

use std::sync::{Arc, OnceLock};

use tracelane_board::geometry::{Sets, segment_distance};
use tracelane_board::{Nm, Point, Rect};

use super::escalation::{self, Concession, VARIANTS, Variant};
use super::pair_conflicts::PairConflicts;
use super::window::{self, Window};
use crate::Uncoupled;
use crate::engine::{Conflict, JobId, Negotiation, PriceSchedule, clash_count};
use crate::pcb::cost::Directions;
use crate::pcb::fabric::{Focus, PcbEngine};
use crate::pcb::grid::History;
use crate::pcb::turn::LONG_ENDGAME;
use crate::pcb::view::BoardView;
use crate::pcb::{optimize, shove};
use crate::tuning::{HOT_SPOT, LOOSENING_ROUNDS};

/// Conflicts that lie together.
struct HotSpot {
    area: Rect,
    jobs: Vec<JobId>,
    /// How often this place has been tried with no gain.
    failures: u32,
    /// What those tries have learnt.
    history: Option<Arc<History>>,
    /// The same after this try.
    next_history: OnceLock<Arc<History>>,
}

/// Works on the board's conflicts until they are gone, all has been tried, or `last_work` is reached.
/// Returns the jobs that are still in conflict.
pub(super) fn settle(engine: &mut PcbEngine, last_work: u64) -> Vec<JobId> {
    let view = engine.fabric.view();
    let most_failures = HOT_SPOT.plain_tries
        + escalation::concessions(&view, engine.fabric.concessions()).len() as u32
        + HOT_SPOT.last_tries;
    let mut known: Vec<HotSpot> = Vec::new();
    loop {
        let (mut spots, spent): (Vec<_>, Vec<_>) = find(&engine.fabric.view(), &known)
            .into_iter()
            .partition(|spot| spot.failures < most_failures);
        if spots.is_empty() || engine.work() > last_work || engine.observer.should_stop() {
            let mut jobs: Vec<JobId> =
                conflicts(&engine.fabric.view()).map(|(job, _)| job).collect();
            jobs.dedup();
            return jobs;
        }
        tracing::debug!(
            "{} clashes, hot spots that have failed {:?} times, work {}k",
            clashes(&engine.fabric.view()),
            Vec::from_iter(spots.iter().map(|spot| spot.failures)),
            engine.work() / 1000
        );
        let has_gained = window::solve_all(engine, &spots, last_work);
        for (spot, _) in spots.iter_mut().zip(has_gained).filter(|(_, has_gained)| !has_gained) {
            spot.failures += 1;
            spot.prepare_next_try(engine);
        }
        known = spots.into_iter().chain(spent).collect();
    }
}

fn conflicts<'a>(view: &'a BoardView) -> impl Iterator<Item = (JobId, Conflict)> + 'a {
    (0..view.jobs.len())
        .flat_map(|job| view.copper.conflicts(job).into_iter().map(move |conflict| (job, conflict)))
}

fn clashes(view: &BoardView) -> usize {
    (0..view.jobs.len()).map(|job| clash_count(&view.copper.conflicts(job))).sum()
}

/// The board's conflicts, by place. A place keeps the failures that it is `known` to have had.
fn find(view: &BoardView, known: &[HotSpot]) -> Vec<HotSpot> {
    let margin = HOT_SPOT.margin * view.grid.natural_pitch;
    let zones: Vec<(JobId, Rect)> = conflicts(view)
        .map(|(job, conflict)| (job, Rect::at(conflict.place).grown(margin)))
        .collect();
    let mut sets = Sets::new(zones.len());
    tracelane_check::meeting_pairs(&Vec::from_iter(zones.iter().map(|zone| zone.1)), |a, b| {
        sets.join(a, b);
    });
    let mut members: Vec<(usize, JobId, Rect)> = zones
        .iter()
        .enumerate()
        .map(|(index, &(job, zone))| (sets.find(index), job, zone))
        .collect();
    members.sort_unstable();
    let spot = |members: &[(usize, JobId, Rect)]| {
        let area = members.iter().fold(members[0].2, |area, member| area.union(member.2));
        let mut jobs: Vec<JobId> = members.iter().map(|member| member.1).collect();
        jobs.dedup();
        let earlier =
            known.iter().filter(|other| other.area.intersects(area) || other.jobs == jobs);
        let earlier = earlier.max_by_key(|other| other.failures);
        let history = earlier.and_then(|other| other.next_history.get().cloned());
        HotSpot {
            area,
            failures: earlier.map_or(0, |other| other.failures),
            history,
            next_history: OnceLock::new(),
            jobs,
        }
    };
    members.chunk_by(|a, b| a.0 == b.0).map(spot).collect()
}

impl HotSpot {
    /// Now and then, wins back the room that slack copper round them takes.
    fn prepare_next_try(&self, engine: &mut PcbEngine) {
        if self.failures % HOT_SPOT.tightening_interval == 1 {
            let view = engine.fabric.view();
            let (directions, near) = (
                view.costs.directions,
                view.copper.jobs_over(self.area.grown(HOT_SPOT.margin * view.grid.natural_pitch)),
            );
            engine.fabric.set_directions(Directions::Free);
            optimize::polish(engine, &near);
            optimize::tidy(engine, &near);
            engine.fabric.set_directions(directions);
        }
    }

    /// Makes the concessions that are due. Returns the jobs that they leave with work to do.
    fn concede(&self, copy: &mut PcbEngine) -> Vec<JobId> {
        let terms = copy.fabric.concessions_mut();
        (terms.congested, terms.equal_priorities, terms.endgame_rounds) =
            (true, self.failures > 0, LONG_ENDGAME);
        let due = escalation::concessions(&copy.fabric.view(), copy.fabric.concessions());
        let mut jobs = Vec::new();
        for concession in
            due.into_iter().take((self.failures + 1).saturating_sub(HOT_SPOT.plain_tries) as usize)
        {
            copy.fabric.concessions_mut().make(concession);
            if concession == Concession::PartedPairs {
                let pair =
                    self.jobs.iter().copied().find(|&job| copy.fabric.view().jobs[job].is_pair());
                jobs = copy.uncouple(pair.as_slice(), Uncoupled::Congestion);
            }
        }
        jobs
    }
}

impl Window for HotSpot {
    fn jobs(&self) -> &[JobId] {
        &self.jobs
    }

    fn variants(&self) -> usize {
        VARIANTS.iter().filter(|variant| variant.first_try <= self.failures).count()
    }

    fn solve(&self, copy: &mut PcbEngine, variant: usize) -> bool {
        let (view, Variant { cleared, rip_ups, price, .. }) =
            (copy.fabric.view(), VARIANTS[variant]);
        let (clashes_before, open_before) = (clashes(&view), view.shortfall());
        let (inside, outside): (Vec<_>, Vec<_>) =
            conflicts(&view).partition(|(_, conflict)| self.area.contains(conflict.place));
        let radius = cleared * view.grid.natural_pitch * Nm::from(2 + self.failures % 5) / 2;
        let usual = escalation::price_schedule(view.options.effort, view.costs.directions, 0);
        let schedule = PriceSchedule {
            first_price: price,
            patience: HOT_SPOT.patience * (HOT_SPOT.doubling_tries + self.failures)
                / HOT_SPOT.doubling_tries,
            budget: HOT_SPOT.budget * u64::from(HOT_SPOT.doubling_tries + self.failures)
                / u64::from(HOT_SPOT.doubling_tries),
            ..usual
        };

        let excused = outside.iter().map(|(job, conflict)| (*job, conflict.rival)).collect();
        copy.fabric.focus = Some(Focus { area: self.area, excused });
        if let Some(history) = &self.history {
            copy.fabric.history_mut().clone_from(history);
            copy.fabric.history_mut().fade();
        }
        let mut jobs = self.concede(copy);
        jobs.extend(clear(
            copy,
            &Vec::from_iter(inside.iter().map(|(_, conflict)| conflict.place)),
            radius,
        ));
        jobs.extend(&self.jobs);
        jobs.sort_unstable();
        jobs.dedup();
        // Whoever moves first has the choice.
        let first = (self.failures as usize + variant) % jobs.len();
        jobs.rotate_left(first);
        copy.rip_ups.iter_mut().for_each(|count| *count = (*count).min(rip_ups));
        self.jobs.iter().for_each(|&job| copy.rip_ups[job] = rip_ups + self.failures);

        let mut negotiation = Negotiation::new(copy, &jobs, schedule);
        negotiation.admit(jobs);
        let mut pair_conflicts = PairConflicts::default();
        while !negotiation.is_over(copy) {
            negotiation.play_round(copy, shove::settle);
            if self.failures > 0 {
                pair_conflicts.loosen_if_due(copy, &mut negotiation, LOOSENING_ROUNDS[0]);
            }
        }
        negotiation.revert_to_best(copy);
        if variant == 0 {
            self.next_history.get_or_init(|| Arc::new(copy.fabric.view().history.clone()));
        }
        let view = copy.fabric.view();
        clashes(&view) < clashes_before && view.shortfall() <= open_before
    }
}

/// Rips up all single tracks within `radius` of `places`, so that they are laid out afresh. Returns
/// the jobs that have lost copper.
fn clear(engine: &mut PcbEngine, places: &[Point], radius: Nm) -> Vec<JobId> {
    let view = engine.fabric.view();
    let zones = || places.iter().filter(|_| radius > 0).map(|&place| Rect::at(place).grown(radius));
    let mut jobs: Vec<JobId> = zones().flat_map(|zone| view.copper.jobs_over(zone)).collect();
    jobs.retain(|&job| !view.jobs[job].is_pair());
    jobs.sort_unstable();
    jobs.dedup();
    for &job in &jobs {
        let route = engine.fabric.view().route(job);
        let passed = |wire: usize| {
            let is_passed = |&place: &Point| {
                route.wires[wire].steps().any(|(from, to)| {
                    segment_distance(from.at, to.at, place, place) < radius as f64
                })
            };
            places.iter().copied().filter(is_passed).collect()
        };
        engine.commit(job, route.cut(2 * radius, passed));
    }
    if let Some(area) = zones().reduce(Rect::union) {
        engine.fabric.history_mut().forget(area);
    }
    jobs
}
