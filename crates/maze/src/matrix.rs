//! Lee's algorithm on its own: four neighbours in a matrix of free and blocked cells.

use std::fmt;

use crate::{Cost, Node, Reached, Terrain, Wave};

/// A place in a matrix, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// From the top.
    pub row: usize,
    /// From the left.
    pub column: usize,
}

/// Why a cell cannot be an end of a path. Messages count from 1, as users do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MazeError {
    /// The cell is off a matrix of this many rows and columns.
    Outside(Cell, usize, usize),
    /// The cell is blocked.
    Blocked(Cell),
}

impl fmt::Display for MazeError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Outside(cell, ..) | Self::Blocked(cell)) = self;
        write!(out, "cell {},{} ", cell.row.saturating_add(1), cell.column.saturating_add(1))?;
        match self {
            Self::Outside(_, rows, columns) => write!(out, "is off the {rows} x {columns} matrix"),
            Self::Blocked(_) => write!(out, "is blocked"),
        }
    }
}

impl std::error::Error for MazeError {}

/// A rectangle of free and blocked cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    /// Framed by blocked cells, so that a step needs no bounds test.
    blocked: Vec<bool>,
}

impl Matrix {
    /// A matrix whose blocked cells are those that `is_blocked` picks.
    pub fn new(rows: usize, columns: usize, mut is_blocked: impl FnMut(Cell) -> bool) -> Self {
        let mut matrix = Self { rows, columns, blocked: vec![true; (rows + 2) * (columns + 2)] };
        for cell in matrix.cells() {
            let node = matrix.node(cell);
            matrix.blocked[node as usize] = is_blocked(cell);
        }
        matrix
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many columns it has.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Every cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let columns = self.columns;
        (0..self.rows).flat_map(move |row| (0..columns).map(move |column| Cell { row, column }))
    }

    /// Whether `cell` is blocked or off the matrix.
    pub fn is_blocked(&self, cell: Cell) -> bool {
        self.free_node(cell).is_err()
    }

    /// The cells of a shortest path, both ends included, or `None` if there is no way.
    pub fn shortest_path(&self, from: Cell, to: Cell) -> Result<Option<Vec<Cell>>, MazeError> {
        let start = self.free_node(from)?;
        let mut walk = Walk { matrix: self, goal: Some((self.free_node(to)?, to)) };
        let mut wave = Wave::default();
        wave.restart(0);
        wave.seed(start, 0, 0, 0);
        let path = wave.spread(&mut walk, u64::MAX).map(|found| wave.trace_back(found.node));
        Ok(path.map(|path| path.iter().map(|step| self.cell(step.node)).collect()))
    }

    /// Lee's labels, row by row: the number of steps from `from` to each cell that it can reach.
    pub fn labels(&self, from: Cell) -> Result<Vec<Option<Cost>>, MazeError> {
        let mut wave = Wave::default();
        wave.restart(0);
        wave.seed(self.free_node(from)?, 0, 0, 0);
        wave.spread(&mut Walk { matrix: self, goal: None }, u64::MAX);
        Ok(self.cells().map(|cell| wave.cost_of(self.node(cell))).collect())
    }

    fn stride(&self) -> Node {
        self.columns as Node + 2
    }

    fn node(&self, cell: Cell) -> Node {
        (cell.row as Node + 1) * self.stride() + cell.column as Node + 1
    }

    fn cell(&self, node: Node) -> Cell {
        Cell {
            row: (node / self.stride()) as usize - 1,
            column: (node % self.stride()) as usize - 1,
        }
    }

    fn free_node(&self, cell: Cell) -> Result<Node, MazeError> {
        if cell.row >= self.rows || cell.column >= self.columns {
            Err(MazeError::Outside(cell, self.rows, self.columns))
        } else if self.blocked[self.node(cell) as usize] {
            Err(MazeError::Blocked(cell))
        } else {
            Ok(self.node(cell))
        }
    }
}

struct Walk<'a> {
    matrix: &'a Matrix,
    goal: Option<(Node, Cell)>,
}

impl Terrain for Walk<'_> {
    fn expand(&mut self, from: Reached, wave: &mut Wave) {
        let stride = self.matrix.stride();
        for node in [from.node - stride, from.node - 1, from.node + 1, from.node + stride] {
            if !self.matrix.blocked[node as usize] {
                wave.offer(from.node, Reached { node, cost: from.cost + 1, tag: 0 }, || {
                    self.goal.map_or(0, |(_, goal)| {
                        let cell = self.matrix.cell(node);
                        (cell.row.abs_diff(goal.row) + cell.column.abs_diff(goal.column)) as Cost
                    })
                });
            }
        }
    }

    fn finish(&self, at: Reached) -> Option<Cost> {
        self.goal.is_some_and(|(goal, _)| goal == at.node).then_some(0)
    }
}
