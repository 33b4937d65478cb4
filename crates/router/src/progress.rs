//! Watching and stopping a run.

use std::time::Duration;

use tracelane_board::Routing;

/// What the router is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Routing each net for the first time.
    Routing,
    /// Rerouting nets that overlap.
    Negotiating,
    /// Shedding vias and detours, and pulling tracks tight.
    Tidying,
}

/// A report from a run.
pub struct Progress<'a> {
    /// What the router is doing.
    pub stage: Stage,
    /// How many nets are through this stage.
    pub done: usize,
    /// How many nets there are to route.
    pub total: usize,
    /// Builds a picture of the copper so far, which may still overlap. Costs time, so ask rarely.
    pub snapshot: &'a dyn Fn() -> Routing,
}

/// Follows a run. `()` is the observer that does nothing.
pub trait Observer: Sync {
    /// Called after every batch of nets.
    fn progress(&self, _progress: &Progress) {}

    /// Polled often, from any thread. Once true, the router returns its best legal result.
    fn should_stop(&self) -> bool {
        false
    }

    /// How long the run may still take, if it has a limit. A chip stops early enough to keep to it.
    fn time_left(&self) -> Option<Duration> {
        None
    }
}

impl Observer for () {}

/// Runs one `stage` of a run in a span of that name, by which a subscriber can time it.
macro_rules! timed {
    ($stage:literal, $work:expr) => {
        tracing::info_span!($stage).in_scope(|| $work)
    };
}
pub(crate) use timed;

/// Lets a trial be stopped, but keeps it out of the run's progress.
pub struct Unseen<'a>(pub &'a dyn Observer);

impl Observer for Unseen<'_> {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}
