//! Negotiated congestion (McMurchie and Ebeling's PathFinder).
//!
//! Nets may overlap at a price that rises each round, and places that stay in conflict grow
//! dearer for good, until the nets that have another way take it.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::transaction::Mark;
use super::{Conflict, Engine, Fabric, JobId, Overlap, Turn};
use crate::Stage;

/// Jobs that only cross have a few lanes in common, and those that run side by side have many.
fn most_shared_lanes(lanes: usize) -> usize {
    (lanes / 4).min(8)
}

/// How many times a part of a route meets a rival, among its `conflicts`.
pub(crate) fn clash_count(conflicts: &[Conflict]) -> usize {
    let mut meetings: Vec<_> =
        conflicts.iter().map(|conflict| (conflict.part, conflict.rival)).collect();
    meetings.sort_unstable();
    meetings.dedup();
    meetings.len()
}

/// How the price rises, and when to give up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PriceSchedule {
    pub first_price: f32,
    pub price_growth: f32,
    pub highest_price: f32,
    /// Rounds without a new best after which it stops.
    pub patience: u32,
    /// Expansions after which it stops.
    pub budget: u64,
}

/// A way to end conflicts of some jobs without a search. It returns the jobs that it has changed.
pub(crate) trait Settle<'a, F: Fabric>:
    FnMut(&mut Engine<'a, F>, &[JobId]) -> Vec<JobId>
{
}

impl<'a, F: Fabric, T: FnMut(&mut Engine<'a, F>, &[JobId]) -> Vec<JobId>> Settle<'a, F> for T {}

/// A negotiation in progress. Between rounds its owner may change the terms on which jobs search.
pub(crate) struct Negotiation {
    schedule: PriceSchedule,
    price: f32,
    last_work: u64,
    /// Each job's place in the order of turns.
    rank: Vec<usize>,
    /// Jobs that take their next turn whether they are in conflict or not.
    newcomers: Vec<JobId>,
    latest: Standing,
    best: Standing,
    since_best: Mark,
}

/// How things stood after a round.
#[derive(Clone)]
pub(crate) struct Standing {
    /// How many rounds had been played.
    pub round: u32,
    /// How many times a part of a route met a rival. A large net with many conflicts counts many.
    pub clashes: usize,
    pub contested: Vec<JobId>,
}

impl Negotiation {
    /// Jobs take their turns in the order of `jobs`, once they are admitted.
    pub fn new<F: Fabric>(engine: &mut Engine<F>, jobs: &[JobId], schedule: PriceSchedule) -> Self {
        let mut rank = vec![usize::MAX; engine.rip_ups.len()];
        for (place, &job) in jobs.iter().enumerate() {
            rank[job] = place;
        }
        let start = Standing { round: 0, clashes: usize::MAX, contested: Vec::new() };
        Self {
            schedule,
            price: schedule.first_price,
            last_work: engine.work().saturating_add(schedule.budget),
            rank,
            newcomers: Vec::new(),
            latest: start.clone(),
            best: start,
            since_best: engine.mark(),
        }
    }

    pub fn latest(&self) -> &Standing {
        &self.latest
    }

    /// Gives `jobs` a turn in the next round. Their terminals may have changed, so no earlier round
    /// can be gone back to.
    pub fn admit(&mut self, jobs: impl IntoIterator<Item = JobId>) {
        self.newcomers.extend(jobs);
        self.best.clashes = usize::MAX;
    }

    /// Makes the price grow by this factor from now on.
    pub fn set_price_growth(&mut self, growth: f32) {
        self.schedule.price_growth = growth;
    }

    /// How many rounds have been played since the best.
    pub fn rounds_since_best(&self) -> u32 {
        self.latest.round - self.best.round
    }

    /// Whether the conflicts are gone, or the patience or the budget is.
    pub fn is_over<F: Fabric>(&self, engine: &Engine<F>) -> bool {
        self.newcomers.is_empty()
            && (self.latest.contested.is_empty()
                || self.rounds_since_best() >= self.schedule.patience
                || engine.work() > self.last_work
                || engine.observer.should_stop())
    }

    /// Gives every job in conflict a turn. After each batch, `settle` may end its conflicts in some
    /// other way, and returns the jobs that it has changed.
    pub fn play_round<'a, F: Fabric>(
        &mut self,
        engine: &mut Engine<'a, F>,
        mut settle: impl Settle<'a, F>,
    ) {
        let newcomers = std::mem::take(&mut self.newcomers);
        let contested = std::mem::take(&mut self.latest.contested);
        let mut played = engine.take_turns(&newcomers, self.price, Stage::Routing, &mut settle);
        played.extend(engine.take_turns(&contested, self.price, Stage::Negotiating, &mut settle));
        played.sort_unstable();
        played.dedup();
        let (mut contested, clashes) = engine.still_contested(&played);
        contested.sort_by_key(|&job| (self.rank.get(job), job));
        self.latest = Standing { round: self.latest.round + 1, clashes, contested };
        tracing::debug!(
            "round {} price {:.1} jobs {} score {clashes} work {}k",
            self.latest.round,
            self.price,
            self.latest.contested.len(),
            engine.work() / 1000
        );
        // A round that was cut short may have few clashes for want of copper.
        let is_complete = !engine.observer.should_stop() || self.best.clashes == usize::MAX;
        if clashes < self.best.clashes && is_complete {
            self.best = self.latest.clone();
            engine.move_mark(&self.since_best);
        }
        self.price = (self.price * self.schedule.price_growth).min(self.schedule.highest_price);
    }

    /// What an overlap will cost in the next round.
    pub fn price(&self) -> f32 {
        self.price
    }

    /// The fewest clashes after any round that can be gone back to.
    pub fn fewest_clashes(&self) -> usize {
        self.best.clashes
    }

    /// Goes back to the best round, conflicts and all, and says how things stood then.
    pub fn revert_to_best<F: Fabric>(self, engine: &mut Engine<F>) -> Standing {
        engine.rewind(self.since_best);
        self.best
    }

    /// Goes back to the best round and leaves the fabric legal: what was not settled is taken
    /// away, and the jobs that lost copper that way are returned.
    pub fn finish<F: Fabric>(self, engine: &mut Engine<F>) -> Vec<JobId> {
        let best = self.revert_to_best(engine);
        engine.strip_offenders(best.contested)
    }
}

impl<'a, F: Fabric> Engine<'a, F> {
    /// Reroutes each of `jobs` that is still in conflict when its turn comes, or all of them
    /// while routing. Returns the jobs that may be in conflict afterwards.
    fn take_turns(
        &mut self,
        jobs: &[JobId],
        price: f32,
        stage: Stage,
        settle: &mut impl Settle<'a, F>,
    ) -> Vec<JobId> {
        let mut played = jobs.to_vec();
        let first = stage == Stage::Routing;
        let mut waiting: VecDeque<JobId> = jobs.iter().copied().collect();

        while !waiting.is_empty() && !self.observer.should_stop() {
            let size = self.batch_size(&waiting, jobs.len());
            let batch = self.next_batch(&mut waiting, size, first);
            let rip_ups = &self.rip_ups;
            let routes = self.in_parallel(&batch, |fabric, worker, (job, conflicts)| {
                let turn =
                    Turn { overlap: Overlap::Priced(price), conflicts, rip_ups: rip_ups[*job] };
                fabric.search(worker, *job, turn)
            });
            let batch: Vec<JobId> = batch.into_iter().map(|(job, _)| job).collect();
            batch.iter().for_each(|&job| self.rip_ups[job] += u32::from(!first));
            self.commit_all(batch.iter().copied().zip(routes).collect());
            played.extend(settle(self, &batch));
            self.report(stage, if first { waiting.len() } else { jobs.len() });
        }
        played
    }

    /// Two rivals never share a batch: blind to each other, both would dodge to the same place.
    fn next_batch(
        &self,
        waiting: &mut VecDeque<JobId>,
        size: usize,
        first: bool,
    ) -> Vec<(JobId, Vec<Conflict>)> {
        let mut batch: Vec<(JobId, Vec<Conflict>)> = Vec::new();
        let mut deferred = Vec::new();
        let (mut members, mut taken_lanes) = (FxHashSet::default(), FxHashSet::default());
        while batch.len() < size && deferred.len() < 2 * size && !waiting.is_empty() {
            let candidates: Vec<JobId> =
                waiting.drain(..(size - batch.len()).min(waiting.len())).collect();
            let found = self.in_parallel(&candidates, |fabric, _, &job| {
                let conflicts = fabric.conflicts(job);
                (fabric.lanes(job, &conflicts), conflicts)
            });
            for (job, (lanes, conflicts)) in candidates.into_iter().zip(found) {
                let mut rivals = conflicts.iter().filter_map(|conflict| conflict.rival);
                let shared = lanes.iter().filter(|lane| taken_lanes.contains(*lane)).count();
                if shared > most_shared_lanes(lanes.len())
                    || rivals.any(|rival| members.contains(&rival))
                {
                    deferred.push(job);
                } else if first || !conflicts.is_empty() {
                    members.insert(job);
                    taken_lanes.extend(lanes);
                    batch.push((job, conflicts));
                }
            }
        }
        for job in deferred.into_iter().rev() {
            waiting.push_front(job);
        }
        // The longest searches should start first.
        batch.sort_by_key(|(_, conflicts)| Reverse(conflicts.len()));
        batch
    }

    /// The jobs in conflict after `played` have had their turns, and their clashes. Their conflicts
    /// become history.
    fn still_contested(&mut self, played: &[JobId]) -> (Vec<JobId>, usize) {
        let found = self.in_parallel(played, |fabric, _, &job| fabric.conflicts(job));
        let (mut contested, mut clashes) = (Vec::new(), 0);
        for (&job, conflicts) in played.iter().zip(found).filter(|(_, found)| !found.is_empty()) {
            self.fabric.remember(job, &conflicts);
            contested.push(job);
            clashes += clash_count(&conflicts);
            contested.extend(conflicts.iter().filter_map(|conflict| conflict.rival));
        }
        contested.sort_unstable();
        contested.dedup();
        (contested, clashes)
    }

    /// Strips the worst of `contested` until the rest is legal, and returns those.
    pub fn strip_offenders(&mut self, mut contested: Vec<JobId>) -> Vec<JobId> {
        contested.sort_by_cached_key(|&job| {
            (!self.fabric.is_expendable(job), Reverse(self.fabric.conflicts(job).len()))
        });
        let stripped = contested.iter().copied().filter(|&job| self.strip(job)).collect();
        debug_assert!(contested.iter().all(|&job| self.fabric.conflicts(job).is_empty()));
        stripped
    }
}
