//! The cells of the coarse plan that one net's search may enter.

use tracelane_board::{LayerId, LayerSet};

use super::grid::Grid;

/// A box of cells, as its first and last column and row, and the layers that are favoured in it.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub corners: [[u16; 2]; 2],
    pub favoured: LayerSet,
}

impl Stretch {
    pub fn new(first: [usize; 2], last: [usize; 2], favoured: LayerSet) -> Self {
        Self { corners: [first, last].map(|corner| corner.map(|line| line as u16)), favoured }
    }
}

#[derive(Default)]
pub(super) struct Corridor {
    /// For each cell, the generation that opened it and its favoured layers.
    cells: Vec<(u32, LayerSet)>,
    columns: usize,
    generation: u32,
}

impl Corridor {
    /// Opens `stretches` and `margin` cells around them, and closes all else. In the margin, the
    /// layers `beside` are favoured.
    pub fn open(&mut self, grid: &Grid, stretches: &[Stretch], margin: usize, beside: LayerSet) {
        let [columns, rows] = grid.cell_counts();
        self.cells.resize(columns * rows, (0, LayerSet::NONE));
        self.columns = columns;
        self.generation += 1;
        for stretch in stretches {
            let [[left, bottom], [right, top]] =
                stretch.corners.map(|corner| corner.map(usize::from));
            for (margin, favoured) in [(margin, beside), (0, stretch.favoured)] {
                for row in bottom.saturating_sub(margin)..rows.min(top + margin + 1) {
                    let span = left.saturating_sub(margin)..columns.min(right + margin + 1);
                    for cell in &mut self.cells[row * columns..][span] {
                        *cell = (
                            self.generation,
                            if cell.0 == self.generation { cell.1 | favoured } else { favoured },
                        );
                    }
                }
            }
        }
    }

    /// Whether `layer` is favoured in a cell, or `None` if the cell is closed.
    #[inline]
    pub fn favours(&self, column: u32, row: u32, layer: u8) -> Option<bool> {
        let (generation, favoured) = self.cells[row as usize * self.columns + column as usize];
        (generation == self.generation).then(|| favoured.contains(LayerId(layer)))
    }
}
