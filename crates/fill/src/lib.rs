//! Fills copper pours as KiCad's zone filler would. Internal to Tracelane: no stable API.
//!
//! KiCad cuts the obstacles out of a pour, shrinks the rest by half the minimum width and grows it
//! again. Growing each obstacle by that much more gives the shrunken fill, the *core*, in one
//! boolean operation. The fill is then all that lies within that half width of the core. Where
//! this differs from KiCad it errs towards less copper, so what it joins stays joined after a refill.

mod cache;
mod copper;
mod filler;
mod hatch;
mod island;
mod knockout;
mod polylines;
mod relief;
mod spokes;
mod stacks;
mod window;

pub use cache::FillCache;
pub use copper::{Form, polygons};

pub use island::Island;

pub use relief::{Piece, Reading, Relief, reliefs};
use tracelane_board::{Board, Routing};

/// The islands of every pour that has a net, in the order of the pours.
///
/// Islands that nothing joins are kept, although KiCad removes them: a via could still use them.
pub fn fill(board: &Board, routing: &Routing) -> Vec<Island> {
    FillCache::default().fill(board, routing)
}
