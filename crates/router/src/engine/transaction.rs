//! Trying changes, and then keeping them or rolling them back.

use std::collections::BTreeMap;

use super::{Engine, Fabric, JobId};

/// All that has changed since [`Engine::begin`]: the copper, the counts of rip-ups, and the fabric's
/// own state, such as its jobs and history. Transactions nest, and end in reverse order.
#[must_use = "a transaction ends with `keep` or `roll_back`"]
pub(crate) struct Transaction<S> {
    mark: Mark,
    state: S,
    rip_ups: Vec<u32>,
}

/// What a rolled-back transaction had made, for [`Engine::redo`].
pub(crate) struct Undone<F: Fabric> {
    routes: Vec<(JobId, F::Route)>,
    state: F::State,
    rip_ups: Vec<u32>,
}

/// A place in the journal of the copper alone, which is enough while nothing else changes.
#[must_use = "a mark ends with `release` or `rewind`"]
pub(super) struct Mark {
    depth: usize,
}

/// For each open mark, the route that each changed job had when it was set.
pub(super) type Journal<R> = Vec<BTreeMap<JobId, R>>;

impl<F: Fabric> Engine<'_, F> {
    /// Puts `route` in place of the job's present one.
    pub fn commit(&mut self, job: JobId, route: F::Route) {
        let previous = self.fabric.commit(job, route);
        if let Some(replaced) = self.journal.last_mut() {
            replaced.entry(job).or_insert(previous);
        }
    }

    /// The same for several jobs, which a fabric may do in parallel.
    pub fn commit_all(&mut self, mut routes: Vec<(JobId, F::Route)>) {
        self.fabric.commit_all(&mut routes);
        self.record(routes);
    }

    pub fn begin(&mut self) -> Transaction<F::State> {
        Transaction { mark: self.mark(), state: self.fabric.state(), rip_ups: self.rip_ups.clone() }
    }

    /// Makes the transaction's changes part of whatever it began in.
    pub fn keep(&mut self, transaction: Transaction<F::State>) {
        self.release(transaction.mark);
    }

    /// Keeps the changes if they `are_good`, and else rolls them back. Says which.
    pub fn end(&mut self, transaction: Transaction<F::State>, are_good: bool) -> bool {
        if are_good {
            self.keep(transaction);
        } else {
            self.roll_back(transaction);
        }
        are_good
    }

    /// Keeps the transaction's changes so far, and goes on from here.
    pub fn advance(&mut self, transaction: &mut Transaction<F::State>) {
        self.move_mark(&transaction.mark);
        (transaction.state, transaction.rip_ups) = (self.fabric.state(), self.rip_ups.clone());
    }

    pub fn roll_back(
        &mut self,
        Transaction { mark, state, rip_ups }: Transaction<F::State>,
    ) -> Undone<F> {
        let undone = Undone {
            routes: self.rewind(mark),
            state: self.fabric.state(),
            rip_ups: std::mem::replace(&mut self.rip_ups, rip_ups),
        };
        self.fabric.restore(state);
        undone
    }

    /// Makes again what was rolled back. All must be as that left it.
    pub fn redo(&mut self, undone: Undone<F>) {
        self.fabric.restore(undone.state);
        self.rip_ups = undone.rip_ups;
        self.commit_all(undone.routes);
    }

    /// The jobs that have been given a route in the transaction, each with the one that it had before.
    pub fn replaced_in(&self, transaction: &Transaction<F::State>) -> Vec<(JobId, &F::Route)> {
        self.journal[transaction.mark.depth - 1].iter().map(|(&job, route)| (job, route)).collect()
    }

    /// Those jobs alone.
    pub fn changed_in(&self, transaction: &Transaction<F::State>) -> Vec<JobId> {
        self.journal[transaction.mark.depth - 1].keys().copied().collect()
    }

    pub(super) fn mark(&mut self) -> Mark {
        self.journal.push(BTreeMap::new());
        Mark { depth: self.journal.len() }
    }

    /// Keeps the copper that has changed since `mark`.
    pub(super) fn release(&mut self, mark: Mark) {
        let replaced = self.close(mark);
        self.record(replaced);
    }

    /// The same, and sets it again here.
    pub(super) fn move_mark(&mut self, mark: &Mark) {
        self.release(Mark { depth: mark.depth });
        self.journal.push(BTreeMap::new());
    }

    /// Puts back the copper as it was at `mark`, and returns what that replaces.
    pub(super) fn rewind(&mut self, mark: Mark) -> Vec<(JobId, F::Route)> {
        let earlier = self.close(mark).into_iter();
        earlier.map(|(job, route)| (job, self.fabric.commit(job, route))).collect()
    }

    fn record(&mut self, replaced: impl IntoIterator<Item = (JobId, F::Route)>) {
        if let Some(journal) = self.journal.last_mut() {
            for (job, route) in replaced {
                journal.entry(job).or_insert(route);
            }
        }
    }

    fn close(&mut self, mark: Mark) -> BTreeMap<JobId, F::Route> {
        debug_assert_eq!(mark.depth, self.journal.len(), "an inner transaction is still open");
        self.journal.pop().unwrap_or_default()
    }
}
