//! Routes a board or chip. Internal to Tracelane: no stable API.
//!
//! This crate knows nothing of files or terminals. It runs on the caller's rayon pool, and its
//! result does not depend on that pool's size.

mod boxes;
mod chip;
mod engine;
mod frontier;
mod global;
mod options;
mod outcome;
mod pcb;
mod progress;
mod teardrops;
mod tuning;
pub mod window;

pub use options::{Angles, Axis, Course, Effort, Options, Stitching, Strategy, Widening};
pub use outcome::{Bottleneck, Cause, Neck, Open, Outcome, PairOutcome, SmallVia, Uncoupled};
pub use pcb::{drilled_pads, gain_of_vias_in_pads};
pub use progress::{Observer, Progress, Stage, Unseen};
pub use teardrops::add_teardrops;

/// Routes the chosen nets of `board`. The result has passed the exact check.
pub fn route(
    board: &tracelane_board::Board,
    options: &Options,
    observer: &dyn Observer,
) -> Outcome {
    match &board.technology {
        Some(technology) => chip::route(board, technology, options, observer),
        None => pcb::route(board, options, observer),
    }
}

/// For benchmarks: draws every tile of a board's grid as its first net sees it, which routing only
/// does on demand. Returns the number of nodes.
pub fn draw_whole_grid(board: &tracelane_board::Board, options: &Options) -> usize {
    pcb::draw_whole_grid(board, options)
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
