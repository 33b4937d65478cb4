//! Chips: libraries (`.lef`), designs (`.def`) and route guides in, routed designs out.
//!
//! Database units can be finer than a nanometre, so the readers work in picometres, and round
//! shapes outwards only as they put them on the board.

mod design;
mod figures;
mod guide;
mod layers;
mod library;
mod nets;
#[cfg(test)]
mod tests;
mod tokens;
mod wiring;
mod write;

use tracelane_board::Board;

pub use guide::read_guide;
pub use write::{DefLayout, write_def};

use crate::{Result, Source, Warnings};

/// Reads a placed design. `lefs` hold its technology and its cells, in any order. The layout is
/// what [`write_def`] needs to add wiring to the same text.
pub fn read_def(
    def: &Source,
    lefs: &[Source],
    warnings: &mut Warnings,
) -> Result<(Board, DefLayout)> {
    design::read(def, library::Library::read(def, lefs)?, warnings)
}
