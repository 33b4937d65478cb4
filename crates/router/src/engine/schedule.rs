//! Runs searches in parallel, with a result that does not depend on the number of threads.
//!
//! Nets are taken in batches that depend on the design alone. A batch searches a frozen fabric,
//! and its routes are committed in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::transaction::Journal;
use super::{Fabric, JobId, Overlap, Turn, Worker};
use crate::tuning::{BATCH_BALANCE, TIDYING_BATCHES, least_batch};
use crate::{Observer, Progress, Stage};

/// A fabric, and the threads that work on it.
pub(crate) struct Engine<'a, F: Fabric> {
    pub fabric: F,
    pub observer: &'a dyn Observer,
    /// How often each net has been ripped up.
    pub rip_ups: Vec<u32>,
    pub(super) journal: Journal<F::Route>,
    workers: Vec<Mutex<Worker<F::Scratch>>>,
    /// What is added to the work of its threads, with wrapping: that of other engines, less what does not count.
    other_work: u64,
    /// A copy's progress is not the run's.
    is_copy: bool,
}

impl<'a, F: Fabric> Engine<'a, F> {
    pub fn new(fabric: F, jobs: usize, observer: &'a dyn Observer) -> Self {
        let workers = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self {
            fabric,
            observer,
            rip_ups: vec![0; jobs],
            journal: Vec::new(),
            workers,
            other_work: 0,
            is_copy: false,
        }
    }

    /// The fabric, without the threads' memory.
    pub fn into_fabric(self) -> F {
        self.fabric
    }

    /// The work done so far, in nodes expanded.
    pub fn work(&self) -> u64 {
        let lock = |worker| Mutex::lock(worker).unwrap_or_else(PoisonError::into_inner);
        self.workers
            .iter()
            .map(|worker| lock(worker).wave.expansions())
            .fold(self.other_work, u64::wrapping_add)
    }

    /// Makes `total` the work so far.
    pub fn count_work_as(&mut self, total: u64) {
        self.other_work = self.other_work.wrapping_add(total.wrapping_sub(self.work()));
    }

    /// Runs `task` on each of `batch` against the frozen fabric. A task must not itself use rayon.
    pub fn in_parallel<I: Sync, T: Send>(
        &self,
        batch: &[I],
        task: impl Fn(&F, &mut Worker<F::Scratch>, &I) -> T + Sync,
    ) -> Vec<T> {
        let (fabric, workers) = (&self.fabric, &self.workers);
        let run = |input: &I| {
            let worker = &workers[rayon::current_thread_index().unwrap_or(0) % workers.len()];
            task(fabric, &mut worker.lock().unwrap_or_else(PoisonError::into_inner), input)
        };

        let threads = workers.len().min(batch.len());
        if threads <= 1 {
            return batch.iter().map(run).collect();
        }
        // Threads take the tasks strictly in order, so that a heavy one at the front starts first.
        let next = AtomicUsize::new(0);
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            batch.get(index).map(|input| (index, run(input)))
        };
        let mut done: Vec<(usize, T)> =
            (0..threads).into_par_iter().flat_map_iter(|_| std::iter::from_fn(take)).collect();
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, output)| output).collect()
    }

    /// The same, with an engine of one thread for each task, on its own copy of the fabric. A task is
    /// left out unless it `is_needed` when its turn comes.
    pub fn on_copies<I: Sync, T: Send>(
        &self,
        batch: &[I],
        is_needed: impl Fn(&I) -> bool + Sync,
        task: impl Fn(&mut Self, &I) -> T + Sync,
    ) -> Vec<Option<T>>
    where
        F: Clone,
    {
        let (observer, rip_ups) = (self.observer, &self.rip_ups);
        self.in_parallel(batch, |fabric, worker, input| {
            let mut copy = is_needed(input).then(|| Self {
                fabric: fabric.clone(),
                observer,
                rip_ups: rip_ups.clone(),
                journal: Vec::new(),
                other_work: worker.wave.expansions().wrapping_neg(),
                workers: vec![Mutex::new(std::mem::take(worker))],
                is_copy: true,
            })?;
            let output = task(&mut copy, input);
            *worker = copy.workers.pop()?.into_inner().unwrap_or_else(PoisonError::into_inner);
            Some(output)
        })
    }

    /// How many of `waiting` to take at once, in a pass over `jobs` nets: enough to keep the other
    /// threads busy while one works on the first.
    pub(super) fn batch_size(&self, waiting: &VecDeque<JobId>, jobs: usize) -> usize {
        let least = least_batch(jobs, self.rip_ups.len());
        let mut wanted =
            waiting.front().map_or(0, |&job| self.fabric.weight(job) * BATCH_BALANCE as u64);
        let fits = |job: &&JobId| {
            let short = wanted > 0;
            wanted = wanted.saturating_sub(self.fabric.weight(**job));
            short
        };
        let balanced = waiting.iter().take(BATCH_BALANCE * least).take_while(fits).count();
        let largest = waiting.front().map_or(0, |&job| self.fabric.largest_batch(job));
        balanced.max(least).min(largest).min(waiting.len())
    }

    pub fn report(&self, stage: Stage, waiting: usize) {
        if self.is_copy {
            return;
        }
        let total = self.rip_ups.len();
        let snapshot = || self.fabric.routing();
        let done = total.saturating_sub(waiting);
        self.observer.progress(&Progress { stage, done, total, snapshot: &snapshot });
    }

    /// Lee's way: routes `jobs` in order, each an obstacle to the next.
    pub fn route_in_order(&mut self, jobs: &[JobId]) {
        let rip_ups = self.rip_ups.clone();
        self.apply_legal(jobs, Stage::Routing, |fabric, worker, job| {
            let turn = Turn { overlap: Overlap::Forbidden, conflicts: &[], rip_ups: rip_ups[job] };
            Some(fabric.search(worker, job, turn))
        });
    }

    /// Commits each route that `propose` makes and that breaks no rule; returns the nets changed.
    pub fn improve(
        &mut self,
        jobs: &[JobId],
        propose: impl Fn(&F, &mut Worker<F::Scratch>, JobId) -> Option<F::Route> + Sync,
    ) -> Vec<JobId> {
        self.apply_legal(jobs, Stage::Tidying, propose)
    }

    /// Proposals are speculative: one that a route from its own batch has hit is made again. Any
    /// other that breaks a rule is cut back while routing, and dropped while tidying.
    fn apply_legal(
        &mut self,
        jobs: &[JobId],
        stage: Stage,
        propose: impl Fn(&F, &mut Worker<F::Scratch>, JobId) -> Option<F::Route> + Sync,
    ) -> Vec<JobId> {
        let mut waiting: VecDeque<JobId> = jobs.iter().copied().collect();
        let pass_size = jobs.len() * if stage == Stage::Tidying { TIDYING_BATCHES } else { 1 };
        let mut changed = Vec::new();
        while !waiting.is_empty() && !self.observer.should_stop() {
            let size = self.batch_size(&waiting, pass_size);
            let batch: Vec<JobId> = waiting.drain(..size).collect();
            let routes =
                self.in_parallel(&batch, |fabric, worker, &job| propose(fabric, worker, job));
            let batch_start = changed.len();
            let mut again = Vec::new();
            for (&job, route) in batch.iter().zip(routes) {
                let Some(route) = route else { continue };
                let trial = self.mark();
                self.commit(job, route);
                let conflicts = self.fabric.conflicts(job);
                let mut rivals = conflicts.iter().filter_map(|conflict| conflict.rival);
                if rivals.any(|rival| changed[batch_start..].contains(&rival)) {
                    self.rewind(trial);
                    again.push(job);
                } else if conflicts.is_empty() || stage == Stage::Routing {
                    if !conflicts.is_empty() {
                        self.strip(job);
                    }
                    self.release(trial);
                    changed.push(job);
                } else {
                    self.rewind(trial);
                }
            }
            for job in again.into_iter().rev() {
                waiting.push_front(job);
            }
            self.report(stage, waiting.len());
        }
        changed
    }

    /// Takes away whatever of a net's route breaks a rule; says whether there was any.
    pub fn strip(&mut self, job: JobId) -> bool {
        let mut stripped = false;
        loop {
            let conflicts = self.fabric.conflicts(job);
            if conflicts.is_empty() {
                return stripped;
            }
            let sound = self.fabric.without(job, &conflicts);
            self.commit(job, sound);
            stripped = true;
        }
    }
}
