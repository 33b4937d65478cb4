//! What boards and chips share: the parallel schedule and the negotiation.
//!
//! Both work through [`Fabric`], which hides how a grid is laid and what makes a step legal.

mod negotiate;
mod schedule;

pub(crate) use negotiate::Terms;
pub(crate) use schedule::Engine;
use tracelane_board::{LayerId, Point, Routing};
use tracelane_maze::Wave;

/// A net's place among those that a fabric has to route.
pub(crate) type Job = usize;

/// A place where a net's new copper breaks a rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conflict {
    /// Whose new copper it meets; `None` for something fixed, or the net's own.
    pub rival: Option<Job>,
    pub place: Point,
    pub layer: LayerId,
    /// The fabric's own number for the offending part of the route.
    pub part: u32,
    pub at_via: bool,
}

/// The terms on which a net is routed once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn<'a> {
    /// What it costs to overlap another net; `None` makes other nets walls.
    pub price: Option<f32>,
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

    /// Keeps what is sound of the net's route, and joins up as much of the rest as it can.
    /// The net's present route is still in place, and must not count as an obstacle.
    fn search(&self, worker: &mut Worker<Self::Scratch>, job: Job, turn: Turn) -> Self::Route;

    /// A guess at the work of a net's search, against that of other nets.
    fn weight(&self, _job: Job) -> u64 {
        1
    }

    /// Puts `route` in place, and returns the one that it replaces.
    fn commit(&mut self, job: Job, route: Self::Route) -> Self::Route;

    /// Every rule that the net's present route breaks, by exact geometry. Rivalry is mutual.
    fn conflicts(&self, job: Job) -> Vec<Conflict>;

    /// Makes the places of `conflicts` dearer from now on.
    fn remember(&mut self, job: Job, conflicts: &[Conflict]);

    /// The net's present route, less the parts in `conflicts`.
    fn without(&self, job: Job, conflicts: &[Conflict]) -> Self::Route;

    /// All the new copper.
    fn routing(&self) -> Routing;
}
