//! The window solver: mends a design place by place, with the same result on any number of threads.
//!
//! Windows that claim nothing in common form a batch. Each is solved against the design as it was when
//! the batch began, and the results are committed in order. One that another has overtaken is solved again.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::tuning::WINDOW_BATCH;

/// A design, and some local problems of it, which are known by number.
pub trait Windows {
    /// What solving one of them changes.
    type Patch;

    /// Numbers for what the window will surely change. Windows that share one are not solved at once.
    fn claims(&self, window: usize) -> Vec<usize>;

    /// How many ways there are to solve it. The first that gains is kept.
    fn variants(&self, window: usize) -> usize;

    /// Makes each of the batch's [attempts](Batch::attempt), and leaves the design as it was.
    fn solve(&mut self, batch: &Batch) -> Vec<Option<Self::Patch>>;

    /// Applies the patch, unless another has made that impossible. Says whether it has.
    fn commit(&mut self, window: usize, patch: Self::Patch) -> bool;

    /// Whether to leave the rest unsolved.
    fn should_stop(&self) -> bool;
}

/// One way to solve one window.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    /// Which way.
    pub variant: usize,
    /// Which window.
    pub window: usize,
    /// The window's place in its batch.
    slot: usize,
}

/// Windows that are solved at once.
pub struct Batch {
    /// All first variants come first, so that later ones are started only by threads that would be idle.
    pub tasks: Vec<Task>,
    /// By slot: the first variant that is known to gain.
    winners: Vec<AtomicUsize>,
}

impl Batch {
    fn new(design: &impl Windows, windows: &[usize]) -> Self {
        let tasks = windows.iter().enumerate().flat_map(|(slot, &window)| {
            (0..design.variants(window)).map(move |variant| Task { variant, window, slot })
        });
        let mut tasks: Vec<Task> = tasks.collect();
        tasks.sort_unstable();
        Self { tasks, winners: windows.iter().map(|_| AtomicUsize::new(usize::MAX)).collect() }
    }

    /// Whether no earlier variant has gained. Once all tasks are done, threads make no difference to that.
    pub fn is_needed(&self, task: &Task) -> bool {
        task.variant <= self.winners[task.slot].load(Ordering::Relaxed)
    }

    /// Calls `solve` if the task is still needed. That gives a patch only if it gains.
    pub fn attempt<P>(&self, task: &Task, solve: impl FnOnce() -> Option<P>) -> Option<P> {
        let patch = self.is_needed(task).then(solve)??;
        self.winners[task.slot].fetch_min(task.variant, Ordering::Relaxed);
        Some(patch)
    }
}

/// Solves so many windows of `design`, and says of each whether it has gained.
pub fn solve_all(design: &mut impl Windows, count: usize) -> Vec<bool> {
    let mut has_gained = vec![false; count];
    let mut waiting: VecDeque<usize> = (0..count).collect();
    while !waiting.is_empty() && !design.should_stop() {
        let batch = Batch::new(design, &take_apart(design, &mut waiting));
        let results = batch.tasks.iter().zip(design.solve(&batch));
        let winners = results.filter(|(task, _)| batch.is_needed(task));
        let mut patches = Vec::from_iter(winners.filter_map(|(task, patch)| Some((task, patch?))));
        patches.sort_by_key(|(task, _)| task.slot);
        let mut has_changed = false;
        for (&Task { window, .. }, patch) in patches {
            has_gained[window] = design.commit(window, patch);
            waiting.extend((has_changed && !has_gained[window]).then_some(window));
            has_changed |= has_gained[window];
        }
    }
    has_gained
}

/// Takes the first windows off `waiting` that claim nothing in common.
fn take_apart(design: &impl Windows, waiting: &mut VecDeque<usize>) -> Vec<usize> {
    let (mut batch, mut claimed) = (Vec::new(), BTreeSet::new());
    waiting.retain(|&window| {
        if batch.len() == WINDOW_BATCH {
            return true;
        }
        let claims = design.claims(window);
        let waits = claims.iter().any(|claim| claimed.contains(claim));
        if !waits {
            batch.push(window);
            claimed.extend(claims);
        }
        waits
    });
    batch
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each window takes the first free seat among its choices, which are its variants.
    struct Seats {
        choices: Vec<Vec<usize>>,
        taken: Vec<Option<usize>>,
        is_backwards: bool,
    }

    impl Windows for Seats {
        type Patch = usize;

        fn claims(&self, _: usize) -> Vec<usize> {
            Vec::new()
        }

        fn variants(&self, window: usize) -> usize {
            self.choices[window].len()
        }

        fn solve(&mut self, batch: &Batch) -> Vec<Option<usize>> {
            let attempt = |task: &Task| {
                let seat = self.choices[task.window][task.variant];
                batch.attempt(task, || self.taken[seat].is_none().then_some(seat))
            };
            if !self.is_backwards {
                return batch.tasks.iter().map(attempt).collect();
            }
            let mut patches = Vec::from_iter(batch.tasks.iter().rev().map(attempt));
            patches.reverse();
            patches
        }

        fn commit(&mut self, window: usize, seat: usize) -> bool {
            *self.taken[seat].get_or_insert(window) == window
        }

        fn should_stop(&self) -> bool {
            false
        }
    }

    #[test]
    fn the_first_variant_wins_in_any_order_and_an_overtaken_window_is_solved_again() {
        for is_backwards in [false, true] {
            let choices = vec![vec![0, 3], vec![0, 1, 3], vec![0], vec![2, 3]];
            let mut seats = Seats { choices, taken: vec![None; 4], is_backwards };
            assert_eq!(solve_all(&mut seats, 4), [true, true, false, true]);
            assert_eq!(seats.taken, [Some(0), Some(1), Some(3), None]);
        }
    }
}
