//! A board's windows, each of which is solved on its own copy of the board.
//!
//! A window's concessions and history stay on its copy, so they bind nothing elsewhere.

use crate::engine::{Fabric, JobId};
use crate::pcb::fabric::{PcbEngine, State};
use crate::pcb::route::Route;
use crate::window::{self, Batch, Windows};

/// A place, or a job, that could be better than it is.
pub(crate) trait Window: Sync {
    /// The jobs that it will surely change. Windows that share one are not solved at once.
    fn jobs(&self) -> &[JobId];

    /// How many ways there are to try. The first that gains is kept.
    fn variants(&self) -> usize {
        1
    }

    /// Changes the `copy`, and says whether that is a gain.
    fn solve(&self, copy: &mut PcbEngine, variant: usize) -> bool;
}

/// What a window has changed.
struct Patch {
    changes: Vec<Change>,
    /// The copy's at first and at last, if it has changed any job.
    jobs: Option<[State; 2]>,
}

struct Change {
    job: JobId,
    before: Route,
    after: Route,
    /// How many conflicts the job had on the copy, with that route.
    conflicts: usize,
}

/// Solves `windows` until `last_work`, and says of each whether it has gained.
pub(crate) fn solve_all(
    engine: &mut PcbEngine,
    windows: &[impl Window],
    last_work: u64,
) -> Vec<bool> {
    window::solve_all(&mut OnCopies { engine, windows, last_work }, windows.len())
}

struct OnCopies<'e, 'a, W> {
    engine: &'e mut PcbEngine<'a>,
    windows: &'e [W],
    last_work: u64,
}

impl<W: Window> Windows for OnCopies<'_, '_, W> {
    type Patch = Patch;

    fn claims(&self, window: usize) -> Vec<JobId> {
        self.windows[window].jobs().to_vec()
    }

    fn variants(&self, window: usize) -> usize {
        self.windows[window].variants()
    }

    fn solve(&mut self, batch: &Batch) -> Vec<Option<Patch>> {
        let (mut work, windows) = (self.engine.work(), self.windows);
        let results = self.engine.on_copies(
            &batch.tasks,
            |task| batch.is_needed(task),
            |copy, task| {
                (
                    batch.attempt(task, || patch(copy, &windows[task.window], task.variant)),
                    copy.work(),
                )
            },
        );
        // The work of a variant that idle threads began in vain does not count.
        let needed = batch.tasks.iter().zip(results).map(|(task, result)| {
            let (patch, spent) = result.filter(|_| batch.is_needed(task))?;
            work += spent;
            patch
        });
        let patches = needed.collect();
        self.engine.count_work_as(work);
        patches
    }

    fn commit(&mut self, _: usize, Patch { changes, jobs }: Patch) -> bool {
        let engine = &mut *self.engine;
        if changes.iter().any(|change| change.before != *engine.fabric.view().route(change.job))
            || jobs.as_ref().is_some_and(|[start, _]| !engine.fabric.state().has_same_jobs(start))
        {
            return false;
        }
        let trial = engine.begin();
        jobs.into_iter().for_each(|[_, jobs]| engine.adopt_jobs(jobs));
        let expected = Vec::from_iter(changes.iter().map(|change| (change.job, change.conflicts)));
        engine.commit_all(changes.into_iter().map(|change| (change.job, change.after)).collect());
        let copper = engine.fabric.view().copper;
        let fits = expected.iter().all(|&(job, most)| copper.conflicts(job).len() <= most);
        engine.end(trial, fits)
    }

    fn should_stop(&self) -> bool {
        self.engine.work() > self.last_work || self.engine.observer.should_stop()
    }
}

fn patch(copy: &mut PcbEngine, window: &impl Window, variant: usize) -> Option<Patch> {
    let (start, trial) = (copy.fabric.state(), copy.begin());
    let has_gained = window.solve(copy, variant);
    let view = copy.fabric.view();
    let change = |(job, before): (JobId, &Route)| Change {
        job,
        before: before.clone(),
        after: view.route(job).clone(),
        conflicts: view.copper.conflicts(job).len(),
    };
    let patch = has_gained.then(|| {
        let jobs =
            Some([start, copy.fabric.state()]).filter(|[start, end]| !end.has_same_jobs(start));
        let replaced = copy.replaced_in(&trial).into_iter();
        // A job that is changed has a route to suit, even if that looks the same.
        let changes = replaced
            .filter(|&(job, before)| jobs.is_some() || before != view.route(job))
            .map(change)
            .collect();
        Patch { changes, jobs }
    });
    copy.keep(trial);
    patch
}
