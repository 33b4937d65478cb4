//! How large an input may be. Each limit is far above any real design, and past it the refusal is
//! quick.

use tracelane_board::{LayerSet, MM, Nm};

/// The size of one file, in bytes.
pub const FILE_BYTES: u64 = 256 << 20;
/// How deeply lists may nest.
pub const NESTING: usize = 100;
/// The words and lists in one file.
pub const TOKENS: usize = 30_000_000;
/// The copper layers of a board.
pub const LAYERS: usize = LayerSet::CAPACITY;
/// Any coordinate or size.
pub const LENGTH: Nm = 10_000 * MM;
/// The corners of all shapes of a board, once parts are placed and curves are flattened.
pub const CORNERS: usize = 20_000_000;
/// The net classes of a board that differ in their rules, and likewise its via sizes.
pub const CLASSES: usize = 2_000;
/// The cut-outs in one shape.
pub const WINDOWS: usize = 10_000;
/// Any coordinate or size on a chip.
pub const CHIP_LENGTH: Nm = 100 * MM;
/// The rectangles of a chip, once its cells are placed.
pub const CHIP_RECTANGLES: usize = 10_000_000;
/// The points of one polygon on a chip.
pub const CHIP_POLYGON: usize = 1_000;
/// The members of one array of cuts, vias or shapes on a chip.
pub const CHIP_ARRAY: usize = 100_000;
/// The tracks on one layer of a chip.
pub const CHIP_TRACKS: usize = 1_000_000;
/// The crossings of a chip's tracks, over all layers.
pub const CHIP_NODES: u64 = 4_000_000_000;

/// The rows of a CSV file.
pub const ROWS: usize = 5_000_000;
/// The columns of a CSV file: as many as a spreadsheet has.
pub const COLUMNS: usize = 16_384;
/// The cells of a maze.
pub const MAZE_CELLS: usize = 25_000_000;

/// `value` times `unit` in whole nanometres, if that is finite and within [`LENGTH`].
pub fn length(value: f64, unit: f64) -> Option<Nm> {
    let length = (value * unit).round();
    (length.abs() <= LENGTH as f64).then_some(length as Nm)
}

/// Says why [`length`] refused the number written as `text`.
pub fn past_length(text: &str) -> String {
    format!("{text} is past the limit of {} m on lengths and coordinates", LENGTH / MM / 1000)
}
