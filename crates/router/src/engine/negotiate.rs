//! Negotiated congestion (McMurchie and Ebeling's PathFinder).
//!
//! Nets may overlap at a price that rises each round, and places that stay in conflict grow
//! dearer for good, until the nets that have another way take it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::{Conflict, Engine, Fabric, Job, Turn};
use crate::Stage;

/// How the price rises, and when to give up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub first_price: f32,
    pub price_growth: f32,
    pub highest_price: f32,
    /// Rounds without a new best after which it stops.
    pub patience: u32,
    /// Expansions after which it stops.
    pub budget: u64,
}

/// What is needed to go back to the round that had the fewest nets in conflict.
struct Best<R> {
    contested: Vec<Job>,
    round: u32,
    replaced_since: BTreeMap<Job, R>,
}

impl<F: Fabric> Engine<'_, F> {
    /// Routes `jobs` and settles their conflicts. The fabric is left legal: what could not be
    /// settled is taken away, and the nets that lost copper that way are returned.
    pub fn negotiate(&mut self, jobs: &[Job], terms: &Terms) -> Vec<Job> {
        let last_work = self.work().saturating_add(terms.budget);
        let mut rank = vec![usize::MAX; self.rip_ups.len()];
        for (place, &job) in jobs.iter().enumerate() {
            rank[job] = place;
        }
        let mut best: Option<Best<F::Route>> = None;
        let mut contested = jobs.to_vec();
        let mut price = terms.first_price;
        for round in 0.. {
            let replaced = self.play_round(&contested, price, round == 0);
            contested = self.still_contested(&contested);
            contested.sort_by_key(|&job| (rank[job], job));

            match &mut best {
                Some(best) if best.contested.len() <= contested.len() => {
                    for (job, route) in replaced {
                        best.replaced_since.entry(job).or_insert(route);
                    }
                }
                _ => {
                    let contested = contested.clone();
                    best = Some(Best { contested, round, replaced_since: BTreeMap::new() });
                }
            }
            let stale = best.as_ref().is_some_and(|best| round - best.round >= terms.patience);
            if contested.is_empty()
                || stale
                || self.work() > last_work
                || self.observer.should_stop()
            {
                break;
            }
            price = (price * terms.price_growth).min(terms.highest_price);
        }
        best.map_or_else(Vec::new, |best| self.settle_for(best))
    }

    /// Reroutes each of `jobs` that is still in conflict when its turn comes, or all of them in
    /// the first round. Returns the routes that were replaced.
    fn play_round(&mut self, jobs: &[Job], price: f32, first: bool) -> Vec<(Job, F::Route)> {
        let stage = if first { Stage::Routing } else { Stage::Negotiating };
        let mut waiting: VecDeque<Job> = jobs.iter().copied().collect();
        let mut replaced = Vec::new();
        while !waiting.is_empty() && !self.observer.should_stop() {
            let size = self.batch_size(&waiting, jobs.len());
            let batch = self.next_batch(&mut waiting, size, first);
            let rip_ups = &self.rip_ups;
            let routes = self.in_parallel(&batch, |fabric, worker, (job, conflicts)| {
                let turn = Turn { price: Some(price), conflicts, rip_ups: rip_ups[*job] };
                fabric.search(worker, *job, turn)
            });
            for ((job, _), route) in batch.into_iter().zip(routes) {
                replaced.push((job, self.fabric.commit(job, route)));
                self.rip_ups[job] += u32::from(!first);
            }
            self.report(stage, if first { waiting.len() } else { jobs.len() });
        }
        replaced
    }

    /// Two rivals never share a batch: blind to each other, both would dodge to the same place.
    fn next_batch(
        &self,
        waiting: &mut VecDeque<Job>,
        size: usize,
        first: bool,
    ) -> Vec<(Job, Vec<Conflict>)> {
        let mut batch: Vec<(Job, Vec<Conflict>)> = Vec::new();
        let mut deferred = Vec::new();
        while batch.len() < size && deferred.len() < 2 * size && !waiting.is_empty() {
            let candidates: Vec<Job> =
                waiting.drain(..(size - batch.len()).min(waiting.len())).collect();
            let found = self.in_parallel(&candidates, |fabric, _, &job| fabric.conflicts(job));
            for (job, conflicts) in candidates.into_iter().zip(found) {
                let mut rivals = conflicts.iter().filter_map(|conflict| conflict.rival);
                if rivals.any(|rival| batch.iter().any(|(other, _)| *other == rival)) {
                    deferred.push(job);
                } else if first || !conflicts.is_empty() {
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

    /// The nets in conflict after `played` have had their turns. Their conflicts become history.
    fn still_contested(&mut self, played: &[Job]) -> Vec<Job> {
        let found = self.in_parallel(played, |fabric, _, &job| fabric.conflicts(job));
        let mut contested = Vec::new();
        for (&job, conflicts) in played.iter().zip(found).filter(|(_, found)| !found.is_empty()) {
            self.fabric.remember(job, &conflicts);
            contested.push(job);
            contested.extend(conflicts.iter().filter_map(|conflict| conflict.rival));
        }
        contested.sort_unstable();
        contested.dedup();
        contested
    }

    /// Goes back to the best round, and strips the worst offenders until the rest is legal.
    fn settle_for(&mut self, mut best: Best<F::Route>) -> Vec<Job> {
        for (job, route) in best.replaced_since {
            self.fabric.commit(job, route);
        }
        best.contested.sort_by_cached_key(|&job| Reverse(self.fabric.conflicts(job).len()));
        best.contested.retain(|&job| self.strip(job));
        best.contested
    }
}
