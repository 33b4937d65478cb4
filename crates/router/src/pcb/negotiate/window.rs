//! Solves local problems, each on its own copy of the board, and commits the results in order.
//!
//! A window's concessions and history stay on its copy, so they bind nothing elsewhere.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::engine::{Fabric, JobId};
use crate::pcb::fabric::{PcbEngine, State};
use crate::pcb::route::Route;
use crate::tuning::WINDOW_BATCH;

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
    /// The copy's, if it has changed any job.
    jobs: Option<State>,
}

struct Change {
    job: JobId,
    before: Route,
    after: Route,
    /// How many conflicts the job had on the copy, with that route.
    conflicts: usize,
}

/// Solves `windows` until `last_work`. Returns for each the jobs that it has changed, if it has gained.
pub(crate) fn solve_all(
    engine: &mut PcbEngine,
    windows: &[impl Window],
    last_work: u64,
) -> Vec<Option<Vec<JobId>>> {
    let mut changed = vec![None; windows.len()];
    let mut waiting: VecDeque<usize> = (0..windows.len()).collect();
    while !waiting.is_empty() && engine.work() <= last_work && !engine.observer.should_stop() {
        let (batch, start) = (next_batch(&mut waiting, windows), engine.fabric.state());
        let patches = patches(engine, &Vec::from_iter(batch.iter().map(|&index| &windows[index])));
        let gains =
            batch.into_iter().zip(patches).filter_map(|(index, patch)| Some((index, patch?)));
        // The first of a batch is never overtaken, so this ends.
        for (index, patch) in gains {
            changed[index] = commit(engine, patch, &start);
            waiting.extend(changed[index].is_none().then_some(index));
        }
    }
    changed
}

fn next_batch(waiting: &mut VecDeque<usize>, windows: &[impl Window]) -> Vec<usize> {
    let (mut batch, mut claimed) = (Vec::new(), BTreeSet::new());
    waiting.retain(|&index| {
        let jobs = windows[index].jobs();
        let waits = batch.len() == WINDOW_BATCH || jobs.iter().any(|job| claimed.contains(job));
        if !waits {
            batch.push(index);
            claimed.extend(jobs.iter().copied());
        }
        waits
    });
    batch
}

/// For each of `windows`, what its first variant that gains has changed. Later variants are started
/// only by threads that would be idle, and their work does not count.
fn patches(engine: &mut PcbEngine, windows: &[&impl Window]) -> Vec<Option<Patch>> {
    let mut tasks: Vec<(usize, usize)> = (0..windows.len())
        .flat_map(|index| (0..windows[index].variants()).map(move |variant| (variant, index)))
        .collect();
    tasks.sort_unstable();
    let winners: Vec<AtomicUsize> = windows.iter().map(|_| AtomicUsize::new(usize::MAX)).collect();
    let is_needed =
        |&(variant, index): &(usize, usize)| variant <= winners[index].load(Ordering::Relaxed);
    let mut work = engine.work();
    let results = engine.on_copies(&tasks, is_needed, |copy, &(variant, index)| {
        let patch = patch(copy, windows[index], variant);
        if patch.is_some() {
            winners[index].fetch_min(variant, Ordering::Relaxed);
        }
        (patch, copy.work())
    });
    let mut patches: Vec<Option<Patch>> = windows.iter().map(|_| None).collect();
    for (task, result) in tasks.iter().zip(results) {
        if let Some((patch, spent)) = result.filter(|_| is_needed(task)) {
            patches[task.1] = patch;
            work += spent;
        }
    }
    engine.count_work_as(work);
    patches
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
        let jobs = Some(copy.fabric.state()).filter(|state| !state.has_same_jobs(&start));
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

/// Returns the jobs that have changed, unless another window has overtaken it since the `start`.
fn commit(
    engine: &mut PcbEngine,
    Patch { changes, jobs }: Patch,
    start: &State,
) -> Option<Vec<JobId>> {
    let view = engine.fabric.view();
    if changes.iter().any(|change| change.before != *view.route(change.job))
        || jobs.is_some() && !engine.fabric.state().has_same_jobs(start)
    {
        return None;
    }
    let trial = engine.begin();
    jobs.into_iter().for_each(|jobs| engine.adopt_jobs(jobs));
    let expected: Vec<(JobId, usize)> =
        changes.iter().map(|change| (change.job, change.conflicts)).collect();
    engine.commit_all(changes.into_iter().map(|change| (change.job, change.after)).collect());
    if expected
        .iter()
        .all(|&(job, conflicts)| engine.fabric.view().copper.conflicts(job).len() <= conflicts)
    {
        engine.keep(trial);
        Some(expected.into_iter().map(|(job, _)| job).collect())
    } else {
        engine.roll_back(trial);
        None
    }
}
