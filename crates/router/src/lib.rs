//! Routes a board or chip. Internal to Tracelane: no stable API.
//!
//! This crate knows nothing of files or terminals. It runs on the caller's rayon pool, and its
//! result does not depend on that pool's size.

mod engine;
mod options;
mod outcome;
mod progress;
mod tuning;

pub use options::{Angles, Axis, Effort, Options, Strategy};
pub use outcome::{Cause, Neck, Open, Outcome};
pub use progress::{Observer, Progress, Stage};
