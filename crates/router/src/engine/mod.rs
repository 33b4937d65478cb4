//! What boards and chips share: the parallel schedule and the negotiation.
//!
//! Both work through [`Fabric`], which hides how a grid is laid and what makes a step legal.

mod negotiate;
mod schedule;
#[cfg(test)]
mod tests;
mod transaction;

pub(crate) use negotiate::{Negotiation, PriceSchedule, Standing, clash_count};
pub(crate) use schedule::Engine;
use tracelane_board::{LayerId, Point, Routing};
use tracelane_maze::Wave;
pub(crate) use transaction::Transaction;

/// A job's place among those of a fabric. A job is a set of connections, most often one net's.
pub(crate) type JobId = usize;

/// A place where a net's new copper breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conflict {
    /// Whose new copper it meets; `None` for something fixed, or the net's own.
    pub rival: Option<JobId>,
    pub place: Point,
    pub layer: LayerId,
    /// The fabric's own number for the offending part of the route.
    pub part: u32,
    pub at_via: bool,
}

/// What other jobs' copper is to a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overlap {
    /// It may be overlapped, at this price.
    Priced(f32),
    /// It is a wall.
    Forbidden,
}

impl Overlap {
    /// What an overlap costs, if one is allowed.
    #[inline]
    pub fn price(self) -> Option<f32> {
        match self {
            Self::Priced(price) => Some(price),
            Self::Forbidden => None,
        }
    }
}

/// The terms on which a job is routed once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn<'a> {
    pub overlap: Overlap,
    /// The parts of the present route to replace.
    pub conflicts: &'a [Conflict],
    /// How often the net has been ripped up. Fabrics search wider and finer as it grows.
    pub rip_ups: u32,
}

/// One thread's reusable memory. Results must not depend on what it did before.
#[derive(Default)]
pub(crate) struct Worker<S> {
    pub wave: Wave,
    pub scratch: S,
}

/// A routing surface and the copper on it.
///
/// Searches share a frozen fabric across threads; all changes come afterwards, in a fixed order.
pub(crate) trait Fabric: Sync {
    /// All the new copper of one net; the default is none.
    type Route: Send + Default;
    type Scratch: Send + Default;
    /// What else a trial may change, and a transaction rolls back.
    type State;

    fn state(&self) -> Self::State;

    fn restore(&mut self, state: Self::State);

    /// Keeps what is sound of the net's route, and joins up as much of the rest as it can.
    /// The net's present route is still in place, and must not count as an obstacle.
    fn search(&self, worker: &mut Worker<Self::Scratch>, job: JobId, turn: Turn) -> Self::Route;

    /// A guess at the work of a net's search, against that of other nets.
    fn weight(&self, _job: JobId) -> u64 {
        1
    }

    /// Whether the job should lose its copper before others do, if not all can keep theirs.
    fn is_expendable(&self, _job: JobId) -> bool {
        false
    }

    /// Puts `route` in place, and returns the one that it replaces.
    fn commit(&mut self, job: JobId, route: Self::Route) -> Self::Route;

    /// The same for several jobs, whose `routes` are swapped for those that they replace.
    fn commit_all(&mut self, routes: &mut [(JobId, Self::Route)]) {
        for (job, route) in routes {
            *route = self.commit(*job, std::mem::take(route));
        }
    }

    /// The most jobs that should search at once, of which `first` is typical.
    fn largest_batch(&self, _first: JobId) -> usize {
        usize::MAX
    }

    /// Numbers for the places that the job's next search is likely to take room in, each once. Jobs
    /// that have many of them in common do not share a batch.
    fn lanes(&self, _job: JobId, _conflicts: &[Conflict]) -> Vec<u32> {
        Vec::new()
    }

    /// Every rule that the net's present route breaks, by exact geometry. Rivalry is mutual.
    fn conflicts(&self, job: JobId) -> Vec<Conflict>;

    /// Makes the places of `conflicts` dearer from now on.
    fn remember(&mut self, job: JobId, conflicts: &[Conflict]);

    /// The net's present route, less the parts in `conflicts`.
    fn without(&self, job: JobId, conflicts: &[Conflict]) -> Self::Route;

    /// All the new copper.
    fn routing(&self) -> Routing;
}
