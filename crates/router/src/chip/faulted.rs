//! Each net that the last check has faulted is a window. A chip is too large to copy, so a window is
//! solved in place and rolled back.

use super::rounds::{Terms, negotiate_once};
use super::route::ChipRoute;
use super::state::Chip;
use super::tuning::FAULT_RIP_UPS;
use crate::engine::{Engine, Fabric, JobId};
use crate::window::{Batch, Task, Windows};

pub(super) struct FaultedNets<'e, 'a> {
    pub engine: &'e mut Engine<'a, Chip<'a>>,
    pub jobs: &'e [JobId],
    pub terms: Terms<'e>,
}

impl FaultedNets<'_, '_> {
    /// New routes for the net and those that make way for it, unless one of them loses a connection.
    fn patch(&mut self, task: &Task) -> Option<Vec<(JobId, ChipRoute)>> {
        let (engine, job) = (&mut *self.engine, self.jobs[task.window]);
        let trial = engine.begin();
        engine.rip_ups[job] = FAULT_RIP_UPS[task.variant];
        negotiate_once(engine, &[job], self.terms);
        let whole = |(job, before): (JobId, &ChipRoute)| {
            let after = &engine.fabric.routes[job];
            (after.score.pieces <= before.score.pieces).then(|| (job, after.clone()))
        };
        let patch = engine.replaced_in(&trial).into_iter().map(whole).collect();
        engine.roll_back(trial);
        patch
    }
}

impl Windows for FaultedNets<'_, '_> {
    type Patch = Vec<(JobId, ChipRoute)>;

    fn claims(&self, window: usize) -> Vec<JobId> {
        vec![self.jobs[window]]
    }

    fn variants(&self, _: usize) -> usize {
        FAULT_RIP_UPS.len()
    }

    fn solve(&mut self, batch: &Batch) -> Vec<Option<Self::Patch>> {
        batch.tasks.iter().map(|task| batch.attempt(task, || self.patch(task))).collect()
    }

    fn commit(&mut self, _: usize, routes: Self::Patch) -> bool {
        let trial = self.engine.begin();
        self.engine.commit_all(routes);
        let changed = self.engine.changed_in(&trial);
        let fits = changed.iter().all(|&job| self.engine.fabric.conflicts(job).is_empty());
        self.engine.end(trial, fits)
    }

    fn should_stop(&self) -> bool {
        self.engine.observer.should_stop()
    }
}
